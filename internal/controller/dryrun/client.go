package dryrun

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Client reads through c, and puts the writes that the controllers make in the report in place of sending them.
// Any other sort of write goes on to c, for ReadOnly to refuse. The cache is the one that they read custom
// resources from.
func Client(c client.Client, cache client.Reader) client.Client { return recorder{c, cache} }

type recorder struct {
	client.Client
	cache client.Reader
}

func (r recorder) Create(ctx context.Context, obj client.Object, _ ...client.CreateOption) error {
	return r.record(ctx, obj, func(w *objectWrite) error {
		w.effect = converge.Create
		return nil
	})
}

func (r recorder) Delete(ctx context.Context, obj client.Object, _ ...client.DeleteOption) error {
	return r.record(ctx, obj, func(w *objectWrite) error {
		w.effect = converge.Delete
		return nil
	})
}

// Patch answers as the API server would, so that the controller goes on as it would.
func (r recorder) Patch(ctx context.Context, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return r.record(ctx, obj, func(w *objectWrite) error {
		data, err := patch.Data(obj)
		if err != nil {
			return err
		}
		if w.stored == nil {
			if w.stored, err = r.stored(ctx, w.kind, obj); err != nil {
				return err
			}
			w.patched = w.stored
		}
		conditional := bytes.Contains(data, []byte(`resourceVersion"`))
		if conditional && !bytes.Contains(data, []byte(strconv.Quote(w.stored.GetResourceVersion()))) {
			draftOf(ctx).premature = true
			return apierrors.NewConflict(schema.GroupResource{}, obj.GetName(),
				errors.New("it has changed since it was read"))
		}
		text, err := applied(patch.Type(), data, w.patched)
		if err != nil {
			return fmt.Errorf("patching %s %s: %w", w.kind.Kind, obj.GetName(), err)
		}
		w.patched = &unstructured.Unstructured{}
		return errors.Join(w.patched.UnmarshalJSON(text), json.Unmarshal(text, obj))
	})
}

// stored reads an object where the controller did, so that a patch finds what it was made for.
func (r recorder) stored(
	ctx context.Context, kind schema.GroupVersionKind, like client.Object,
) (*unstructured.Unstructured, error) {
	from := r.cache
	obj, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(like).Elem()))
	switch {
	case kind.Group == "":
		from = r.Client
	case kind.Kind == kinds.MachinePool.Name:
		obj = &capi.MachinePool{}
	}
	if err := from.Get(ctx, client.ObjectKeyFromObject(like), obj); err != nil {
		return nil, err
	}
	obj.GetObjectKind().SetGroupVersionKind(kind)
	text, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	stored := &unstructured.Unstructured{}
	return stored, stored.UnmarshalJSON(text)
}

func applied(patchType types.PatchType, patch []byte, to *unstructured.Unstructured) ([]byte, error) {
	text, err := to.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if patchType != types.JSONPatchType {
		return jsonpatch.MergePatch(text, patch)
	}
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	return operations.Apply(text)
}

// record drops a write that is made outside any reconcile, since no report would have it.
func (r recorder) record(ctx context.Context, obj client.Object, write func(*objectWrite) error) error {
	d := draftOf(ctx)
	kind, err := r.GroupVersionKindFor(obj)
	if d == nil || err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	t := target{kind: kind.Kind, key: client.ObjectKeyFromObject(obj)}
	if d.writes[t] == nil {
		d.writes[t] = &objectWrite{kind: kind, effect: converge.Update}
	}
	return write(d.writes[t])
}

func (r recorder) Status() client.SubResourceWriter { return noStatus{r.Client.Status()} }

// noStatus drops the patches of status. A report's halts say what matters of them.
type noStatus struct{ client.SubResourceWriter }

func (noStatus) Patch(context.Context, client.Object, client.Patch, ...client.SubResourcePatchOption) error {
	return nil
}
