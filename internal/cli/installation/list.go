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
)

const pageSize = 250

// Each visits the objects of a kind a page at a time, decoded as T. A kind that is not served has none. An object
// that does not decode gives an error, after all the others have been visited.
func Each[T any](ctx context.Context, r client.Reader, kind schema.GroupVersionKind, visit func(*T), options ...client.ListOption) error {
	var undecodable error
	newList := func() client.ObjectList { return new(unstructured.UnstructuredList) }
	err := page(ctx, r, kind, options, newList, func(item runtime.Object) error {
		found, object := item.(*unstructured.Unstructured), new(T)
		unstructured.RemoveNestedField(found.Object, "metadata", "managedFields")
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(found.Object, object); err != nil {
			undecodable = errors.Join(undecodable,
				fmt.Errorf("decoding %s %s: %w", kind.Kind, client.ObjectKeyFromObject(found), err))
		} else {
			visit(object)
		}
		return nil
	})
	return errors.Join(err, undecodable)
}

// EachHead is Each that fetches only metadata.
func EachHead(ctx context.Context, r client.Reader, kind schema.GroupVersionKind, visit func(*metav1.PartialObjectMetadata), options ...client.ListOption) error {
	return page(ctx, r, kind, options, func() client.ObjectList { return new(metav1.PartialObjectMetadataList) }, func(item runtime.Object) error {
		head := item.(*metav1.PartialObjectMetadata)
		head.SetGroupVersionKind(kind)
		visit(head)
		return nil
	})
}

// All is Each that returns the objects as they were read.
func All(ctx context.Context, r client.Reader, kind schema.GroupVersionKind, options ...client.ListOption) (all []*unstructured.Unstructured, err error) {
	err = page(ctx, r, kind, options, func() client.ObjectList { return new(unstructured.UnstructuredList) }, func(item runtime.Object) error {
		all = append(all, item.(*unstructured.Unstructured))
		return nil
	})
	return all, err
}

func page(ctx context.Context, r client.Reader, kind schema.GroupVersionKind, options []client.ListOption,
	newList func() client.ObjectList, visit func(runtime.Object) error,
) error {
	for next := ""; ; {
		list := newList()
		list.GetObjectKind().SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := r.List(ctx, list, append([]client.ListOption{client.Limit(pageSize), client.Continue(next)}, options...)...)
		if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		if err := meta.EachListItem(list, visit); err != nil {
			return err
		}
		if next = list.GetContinue(); next == "" {
			return nil
		}
	}
}
