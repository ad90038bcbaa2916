package diff

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// satisfies reports whether live has all that want asks for. Azure adds fields, changes case and reorders
// lists, and none of that is a difference.
func satisfies(live, want any) bool {
	switch want := want.(type) {
	case jsondoc.Object:
		have, _ := live.(jsondoc.Object)
		return satisfiesFields(have, want)
	case []any:
		have, _ := live.([]any)
		return satisfiesItems(have, want)
	case string:
		have, _ := live.(string)
		return strings.EqualFold(strings.TrimSpace(have), strings.TrimSpace(want))
	case json.Number:
		have, _ := live.(json.Number)
		a, errA := have.Float64()
		b, errB := want.Float64()
		return errA == nil && errB == nil && a == b
	}
	return live == want || isBlank(live) && isBlank(want)
}

func satisfiesFields(live, want jsondoc.Object) bool {
	for name, wanted := range want {
		value, present := live[keyIn(live, name)]
		// A key that is an ID, as in the map of a VM's identities, matters even if its value is empty.
		missingID := !present && strings.HasPrefix(strings.ToLower(name), "/subscriptions/")
		if missingID || !satisfies(value, wanted) {
			return false
		}
	}
	return true
}

func satisfiesItems(live, want []any) bool {
	if len(live) != len(want) {
		return false
	}
	for _, wanted := range want {
		if !slices.ContainsFunc(live, func(item any) bool { return satisfies(item, wanted) }) {
			return false
		}
	}
	return true
}

// identical reports whether two values are the same JSON.
func identical(a, b any) bool { return reflect.DeepEqual(a, b) }

// keyIn returns a name as the object spells it, because Azure ignores case in tag names and in IDs used as keys.
func keyIn(object jsondoc.Object, name string) string {
	if _, exact := object[name]; exact {
		return name
	}
	for key := range object {
		if strings.EqualFold(key, name) {
			return key
		}
	}
	return name
}

// isBlank reports whether a value is one that Azure leaves out of its answers.
func isBlank(value any) bool {
	switch value := value.(type) {
	case jsondoc.Object:
		for _, field := range value {
			if !isBlank(field) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false
}

// blankLike returns the blank value of the same JSON type, or nil for a number.
func blankLike(value any) any {
	switch value.(type) {
	case []any:
		return []any{}
	case jsondoc.Object:
		return jsondoc.Object{}
	case string:
		return ""
	case bool:
		return false
	}
	return nil
}
