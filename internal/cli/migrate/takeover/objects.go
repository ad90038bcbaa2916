package takeover

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// find returns nil if there is no such object.
func find(objects []*object, kind, namespace, name string) *object {
	for _, obj := range objects {
		if obj.GetName() == name && obj.GetNamespace() == namespace && obj.GetKind() == kind {
			return obj
		}
	}
	return nil
}

func beingDeleted(obj *object) bool { return obj.GetDeletionTimestamp() != nil }

func managedElsewhere(obj *object) bool { return capi.Annotated(obj, capi.ManagedByAnnotation) }

// isASOManaged reports whether an object is of one of the AzureASOManaged* kinds, which hold inline manifests.
func isASOManaged(obj *object) bool {
	return slices.ContainsFunc(kinds.ASO, func(kind *gate.Kind) bool { return kind.Name == obj.GetKind() })
}

func setLabel(obj metav1.Object, name, value string) {
	obj.SetLabels(mergeMaps(obj.GetLabels(), map[string]string{name: value}))
}

// annotate returns the action that sets an annotation, or removes it if the value is empty.
func (t *takeover) annotate(what string, obj *object, name, value string) migrate.Action {
	return t.Edit(what, obj, func(obj *object) error {
		migrate.Annotate(obj, name, value)
		return nil
	})
}

// awaitEach returns a function for Await that reads the objects again. It is done with an object once that has been
// deleted, or once describe returns "" for it.
func (t *takeover) awaitEach(objects []*object, describe func(*object) string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) ([]string, error) {
		var pending []*object
		var descriptions []string
		for _, obj := range objects {
			fresh := migrate.Reference(obj.GroupVersionKind(), obj)
			err := t.Refresh(ctx, fresh)
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				return nil, err
			}
			if description := describe(fresh); description != "" {
				pending = append(pending, obj)
				descriptions = append(descriptions, description)
			}
		}
		objects = pending
		return descriptions, nil
	}
}
