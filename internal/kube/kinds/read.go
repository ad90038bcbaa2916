package kinds

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
)

// IgnoreAbsent drops the error of a read whose kind is not served, for callers to whom no kind
// means no objects. A kind that is served and cannot be read stays an error.
func IgnoreAbsent(err error) error {
	if gate.IsAbsent(err) {
		return nil
	}
	return err
}

// List reads the objects of a kind. One that is not served has none.
func List(
	ctx context.Context, from client.Reader, kind *gate.Kind, opts ...client.ListOption,
) ([]client.Object, error) {
	list := NewList(kind)
	if err := from.List(ctx, list, opts...); err != nil {
		return nil, IgnoreAbsent(err)
	}
	return Items(list)
}

// NewList returns an empty list of a kind.
func NewList(kind *gate.Kind) client.ObjectList {
	list, _ := kind.List.DeepCopyObject().(client.ObjectList)
	return list
}

// Items are the objects in a list.
func Items(list client.ObjectList) ([]client.Object, error) {
	var objects []client.Object
	err := meta.EachListItem(list, func(item runtime.Object) error {
		if obj, ok := item.(client.Object); ok {
			objects = append(objects, obj)
		}
		return nil
	})
	return objects, err
}

// Get reads an object of a kind. It returns nil if there is none, or the kind is not served.
func Get(ctx context.Context, from client.Reader, kind *gate.Kind, key client.ObjectKey) (client.Object, error) {
	obj := New(kind, key)
	if err := from.Get(ctx, key, obj); err != nil {
		return nil, client.IgnoreNotFound(IgnoreAbsent(err))
	}
	return obj, nil
}

// ListBestEffort is List for watches, metrics and the like. A kind that cannot be read has no objects, and an object
// that does not decode has the fields that do. No deletion may rest on it. The objects must not be changed.
func ListBestEffort(
	ctx context.Context, from client.Reader, kind *gate.Kind, opts ...client.ListOption,
) []client.Object {
	opts = append(slices.Clip(opts), gate.WithUndecodable, client.UnsafeDisableDeepCopy)
	objects, _ := List(ctx, from, kind, opts...)
	return objects
}

// New returns an empty object of a kind, with only its name.
func New(kind *gate.Kind, key client.ObjectKey) client.Object {
	obj, _ := kind.Object.DeepCopyObject().(client.Object)
	obj.SetNamespace(key.Namespace)
	obj.SetName(key.Name)
	return obj
}
