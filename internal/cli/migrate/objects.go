package migrate

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Object is read and written whole, so that a field which our types lack survives.
type Object = unstructured.Unstructured

// Label names an object for people.
func Label(obj client.Object) string {
	return obj.GetObjectKind().GroupVersionKind().Kind + " " + strings.TrimPrefix(client.ObjectKeyFromObject(obj).String(), "/")
}

// Reference is an object that has only its kind and name.
func Reference(kind schema.GroupVersionKind, to metav1.Object) *Object {
	obj := &Object{}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(to.GetNamespace())
	obj.SetName(to.GetName())
	return obj
}

// Deployment is a Reference of that kind.
func Deployment(to metav1.Object) *Object {
	return Reference(appsv1.SchemeGroupVersion.WithKind("Deployment"), to)
}

// List is ListServed, except that a kind which is not served has no objects.
func (s *Session) List(ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption) ([]*Object, error) {
	objects, err := s.ListServed(ctx, kind, options...)
	if NotServed(err) {
		return nil, nil
	}
	return objects, err
}

// ListServed reads the objects of a kind, at its preferred version unless it has one.
func (s *Session) ListServed(ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption) ([]*Object, error) {
	const pageSize = 500
	if kind.Version == "" {
		mapping, err := s.Client.RESTMapper().RESTMapping(kind.GroupKind())
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.GroupKind(), err)
		}
		kind = mapping.GroupVersionKind
	}
	var objects []*Object
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := s.Client.List(ctx, page, append([]client.ListOption{client.Limit(pageSize), client.Continue(next)}, options...)...); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.GroupKind(), err)
		}
		for i := range page.Items {
			objects = append(objects, &page.Items[i])
		}
		if next = page.GetContinue(); next == "" {
			return objects, nil
		}
	}
}

// NotServed reports whether a list failed because the API server does not serve the kind.
func NotServed(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// Edit is the action of changing an object as it is then, and leaves obj as it was stored. Change may
// run more than once. An object that has gone is no error.
func (s *Session) Edit(what string, obj *Object, change func(*Object) error) Action {
	return Action{What: what, Do: func(ctx context.Context) error {
		return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			if err := s.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
				return err
			}
			before := obj.DeepCopy()
			if err := change(obj); err != nil {
				return err
			}
			return s.Client.Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
		}))
	}}
}

// Delete is the action of deleting the very object that was read.
func (s *Session) Delete(obj client.Object) Action {
	return Action{What: "delete " + Label(obj), Do: func(ctx context.Context) error {
		return client.IgnoreNotFound(s.Client.Delete(ctx, obj,
			client.Preconditions{UID: new(obj.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}}
}

// Annotate sets an annotation in memory, or removes it if the value is empty.
func Annotate(obj metav1.Object, name, value string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	if annotations[name] = value; value == "" {
		delete(annotations, name)
	}
	obj.SetAnnotations(annotations)
}
