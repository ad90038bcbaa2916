package reconcile

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/kube/fields"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// defaultsManager owns the defaults from when they are stored until they are released.
const defaultsManager = "capaz-defaults"

// StoreDefaults gives the object the spec of a copy that has defaults filled in. It stores them as a defaulting webhook
// would, so that server-side apply works as if they were not there:
//
//   - A field that someone applies is left alone, even if it is empty, because the next apply would empty it again.
//   - The defaults have no owner. With one, applying another value would be a conflict, and a part that is dropped from
//     the manifest would stay for the sake of the defaults in it.
func (r *Request) StoreDefaults(ctx context.Context, filled client.Object) error {
	if r.kube.DryRun() {
		specOf(r.object).Set(specOf(filled))
		return nil
	}
	if r.memory.defaultsReleased && reflect.DeepEqual(specOf(r.object).Interface(), specOf(filled).Interface()) {
		return nil
	}
	if err := r.Patch(ctx); err != nil {
		return err
	}

	// The cache has no managed fields, and a typed object cannot tell an empty field from a missing one.
	live := &unstructured.Unstructured{}
	kind, err := r.kube.Client.GroupVersionKindFor(r.object)
	if err != nil {
		return err
	}
	live.SetGroupVersionKind(kind)
	switch err := r.kube.Client.Get(ctx, r.Key(), live); {
	case apierrors.IsNotFound(err):
		return errors.Join(errGone, err)
	case err != nil:
		return fmt.Errorf("reading the object: %w", err)
	}
	ops, err := fields.SpecPatch(live, r.object, filled)
	if err != nil {
		return err
	}
	r.memory.defaultsReleased = false
	if err := r.patchLive(ctx, live, ops); err != nil {
		return fmt.Errorf("storing defaults in the spec: %w", err)
	}
	if err := r.patchLive(ctx, live, releaseDefaults(live)); err != nil {
		return fmt.Errorf("releasing the defaults in the spec: %w", err)
	}
	r.memory.defaultsReleased = true
	return nil
}

func releaseDefaults(live client.Object) []jsonpatch.Operation {
	i := slices.IndexFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == defaultsManager
	})
	if i < 0 {
		return nil
	}
	return []jsonpatch.Operation{{Operation: "remove", Path: fmt.Sprintf("/metadata/managedFields/%d", i)}}
}

// patchLive applies operations that were made for the live object, and gives the request's object the resulting spec.
func (r *Request) patchLive(ctx context.Context, live *unstructured.Unstructured, ops []jsonpatch.Operation) error {
	if len(ops) == 0 {
		return nil
	}
	if live.GetResourceVersion() != r.stored.GetResourceVersion() {
		return apierrors.NewConflict(schema.GroupResource{}, live.GetName(), errors.New("it has changed meanwhile"))
	}
	if err := r.send(ctx, live, ops, client.FieldOwner(defaultsManager)); err != nil {
		return err
	}
	answer := kinds.New(r.kind, r.Key())
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, answer); err != nil {
		return err
	}
	specOf(r.object).Set(specOf(answer))
	r.catchUpWith(answer)
	return nil
}

func specOf(obj client.Object) reflect.Value { return reflect.ValueOf(obj).Elem().FieldByName("Spec") }
