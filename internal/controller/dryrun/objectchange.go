package dryrun

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

type target struct {
	kind string
	key  client.ObjectKey
}

// objectWrite is what one reconcile would make of a Kubernetes object.
type objectWrite struct {
	kind   schema.GroupVersionKind
	effect converge.Effect
	// stored and patched are nil until there has been a patch.
	stored, patched *unstructured.Unstructured
}

// bookkeeping is what capaz puts on every object that it looks after. It would drown the rest.
var bookkeeping = []string{
	"metadata.annotations." + infrav1.RecordAnnotation,
	"metadata.annotations." + infrav1.HeldSecretAnnotation,
	"metadata.annotations." + capi.BlockMoveAnnotation,
	"metadata.labels." + infrav1.InlineSecretLabel,
}

func (w *objectWrite) change(t target) (change ObjectChange, matters bool) {
	change = ObjectChange{Effect: w.effect, Kind: t.kind, Namespace: t.key.Namespace, Name: t.key.Name}
	if w.effect != converge.Update || w.stored == nil {
		return change, w.effect != converge.Update
	}
	for _, field := range differences("", w.stored.Object, w.patched.Object) {
		if slices.Contains(bookkeeping, field.Path) ||
			field.Path == "metadata.finalizers" && w.stored.GetDeletionTimestamp() == nil {
			continue
		}
		if t.kind == "Secret" && !strings.HasPrefix(field.Path, "metadata.") {
			field.From = hidden(field.From)
			field.To = hidden(field.To)
		}
		change.Fields = append(change.Fields, field)
	}
	return change, len(change.Fields) > 0
}

func hidden(value any) any {
	if value == nil {
		return nil
	}
	return diff.Hidden
}

func differences(path string, from, to any) (fields []diff.Field) {
	if reflect.DeepEqual(from, to) {
		return nil
	}
	before, wasObject := from.(map[string]any)
	after, isObject := to.(map[string]any)
	if (wasObject || from == nil) && (isObject || to == nil) {
		names := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))))
		for _, name := range slices.Compact(names) {
			fields = append(fields, differences(strings.TrimPrefix(path+"."+name, "."), before[name], after[name])...)
		}
		return fields
	}
	if before, ok := from.([]any); ok && len(before) > 0 {
		_, ofObjects := before[0].(map[string]any)
		if after, _ := to.([]any); ofObjects && len(after) == len(before) {
			for i := range before {
				fields = append(fields, differences(path+"["+strconv.Itoa(i)+"]", before[i], after[i])...)
			}
			return fields
		}
	}
	return []diff.Field{{Path: path, From: from, To: to}}
}
