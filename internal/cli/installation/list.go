package installation

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/kube/pages"
)

// Each calls do for the objects of a kind, decoded as T. A kind that is not served has no objects. An object that
// does not decode is an error, but does not keep the others from being read.
func Each[T any](
	ctx context.Context, r client.Reader, kind schema.GroupVersionKind, do func(*T), options ...client.ListOption,
) error {
	var decodeErrs []error
	err := each(ctx, r, kind, &unstructured.UnstructuredList{}, options, func(obj *unstructured.Unstructured) {
		unstructured.RemoveNestedField(obj.Object, "metadata", "managedFields")
		typed := new(T)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
			key := client.ObjectKeyFromObject(obj)
			decodeErrs = append(decodeErrs, fmt.Errorf("decoding %s %s: %w", kind.Kind, key, err))
			return
		}
		do(typed)
	})
	return errors.Join(IgnoreNotServed(err), errors.Join(decodeErrs...))
}

// EachMetadata is Each that fetches only the objects' metadata.
func EachMetadata(
	ctx context.Context, r client.Reader, kind schema.GroupVersionKind, do func(*metav1.PartialObjectMetadata),
	options ...client.ListOption,
) error {
	err := each(ctx, r, kind, &metav1.PartialObjectMetadataList{}, options, func(obj *metav1.PartialObjectMetadata) {
		obj.SetGroupVersionKind(kind)
		do(obj)
	})
	return IgnoreNotServed(err)
}

// List returns the objects of a kind as they were read. A kind that is not served has no objects.
func List(
	ctx context.Context, r client.Reader, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]*unstructured.Unstructured, error) {
	objects, err := ListServed(ctx, r, kind, options...)
	return objects, IgnoreNotServed(err)
}

// ListServed is List for callers to whom a kind that is not served is an error.
func ListServed(
	ctx context.Context, r client.Reader, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	err := each(ctx, r, kind, &unstructured.UnstructuredList{}, options, func(obj *unstructured.Unstructured) {
		objects = append(objects, obj)
	})
	return objects, err
}

// IsNotServed reports whether a list failed because the API server does not serve the kind.
func IsNotServed(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// IgnoreNotServed returns nil for such an error, and any other error as it is.
func IgnoreNotServed(err error) error {
	if IsNotServed(err) {
		return nil
	}
	return err
}

// each reads a kind into lists like the empty one, whose items are of type T.
func each[T client.Object](
	ctx context.Context, r client.Reader, kind schema.GroupVersionKind, empty client.ObjectList,
	options []client.ListOption, do func(T),
) error {
	empty.GetObjectKind().SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return pages.Each(ctx, r, empty, func(obj client.Object) error {
		do(obj.(T))
		return nil
	}, options...)
}
