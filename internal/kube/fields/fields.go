// Package fields makes patches that leave alone the fields that someone sets by server-side apply.
package fields

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// SpecPatch returns the operations that make on the live object the changes between the specs of two typed objects,
// apart from changes to applied fields. The live object must be the one that before was decoded from.
func SpecPatch(live *unstructured.Unstructured, before, after runtime.Object) ([]jsonpatch.Operation, error) {
	was, errBefore := runtime.DefaultUnstructuredConverter.ToUnstructured(before)
	is, errAfter := runtime.DefaultUnstructuredConverter.ToUnstructured(after)
	owned, errOwned := appliedTo(live)
	if err := errors.Join(errBefore, errAfter, errOwned); err != nil {
		return nil, err
	}
	return change{live: live.Object, before: was, after: is, applied: owned}.member("spec").operations(), nil
}

// change is one value in each of the three objects. It is nil in those that lack it.
type change struct {
	path                string
	live, before, after any
	applied             applied
}

func (c change) operations() (ops []jsonpatch.Operation) {
	_, liveIsObject := c.live.(map[string]any)
	after, isObject := c.after.(map[string]any)
	liveItems, _ := c.live.([]any)
	items, _ := c.after.([]any)
	switch {
	case reflect.DeepEqual(c.before, c.after), !isObject && c.applied.asWhole():
		return nil
	case c.after == nil:
		return []jsonpatch.Operation{jsonpatch.NewOperation("remove", c.path, nil)}
	case isObject && liveIsObject:
		before, _ := c.before.(map[string]any)
		names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			ops = append(ops, c.member(name).operations()...)
		}
		return ops
	case len(liveItems) > 0 && len(items) >= len(liveItems):
		for i := range items {
			ops = append(ops, c.item(i).operations()...)
		}
		return ops
	case c.live != nil:
		return []jsonpatch.Operation{jsonpatch.NewOperation("replace", c.path, c.after)}
	}
	return []jsonpatch.Operation{jsonpatch.NewOperation("add", c.path, c.after)}
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (c change) member(name string) change {
	in := func(value any) any {
		object, _ := value.(map[string]any)
		return object[name]
	}
	return change{
		path:    c.path + "/" + pointerEscapes.Replace(name),
		live:    in(c.live),
		before:  in(c.before),
		after:   in(c.after),
		applied: c.applied.under(func(key string) bool { return key == "f:"+name }),
	}
}

func (c change) item(i int) change {
	in := func(value any) any {
		if items, _ := value.([]any); i < len(items) {
			return items[i]
		}
		return nil
	}
	return change{
		path:    fmt.Sprintf("%s/%d", c.path, i),
		live:    in(c.live),
		before:  in(c.before),
		after:   in(c.after),
		applied: c.applied.under(func(key string) bool { return identifies(key, in(c.live)) }),
	}
}

// fieldSet is in the format of managed fields. A key is "f:" and the name of a member, or "k:" and the JSON of the
// members that identify an item of a list. A value that is owned as a whole has an empty set.
type fieldSet map[string]fieldSet

// applied has a set for each manager that applies a value, or part of it.
type applied []fieldSet

func appliedTo(obj metav1.Object) (sets applied, _ error) {
	for _, entry := range obj.GetManagedFields() {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil {
			continue
		}
		var set fieldSet
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &set); err != nil {
			return nil, fmt.Errorf("decoding the managed fields of %s: %w", entry.Manager, err)
		}
		sets = append(sets, set)
	}
	return sets, nil
}

func (a applied) asWhole() bool {
	return slices.ContainsFunc(a, func(set fieldSet) bool { return len(set) == 0 })
}

func (a applied) under(matches func(key string) bool) (sets applied) {
	for _, set := range a {
		for key, inner := range set {
			if matches(key) {
				sets = append(sets, inner)
			}
		}
	}
	return sets
}

// identifies compares strings only, since the items of our lists are known by their names.
func identifies(key string, item any) bool {
	var members map[string]string
	text, isItem := strings.CutPrefix(key, "k:")
	if !isItem || json.Unmarshal([]byte(text), &members) != nil {
		return false
	}
	object, _ := item.(map[string]any)
	for name, value := range members {
		if object[name] != value {
			return false
		}
	}
	return true
}
