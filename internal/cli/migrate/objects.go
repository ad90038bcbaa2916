package migrate

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
)

// Object is unstructured, so that an edit keeps the fields that our Go types lack.
type Object = unstructured.Unstructured

// Label names an object for people.
func Label(obj client.Object) string {
	name := strings.TrimPrefix(client.ObjectKeyFromObject(obj).String(), "/")
	return obj.GetObjectKind().GroupVersionKind().Kind + " " + name
}

// Reference returns an object that has only a kind and a name, to be read into or edited.
func Reference(kind schema.GroupVersionKind, to metav1.Object) *Object {
	obj := &Object{}
	obj.SetGroupVersionKind(kind)
	obj.SetNamespace(to.GetNamespace())
	obj.SetName(to.GetName())
	return obj
}

// Deployment returns a Reference to a Deployment.
func Deployment(to metav1.Object) *Object { return Reference(installation.DeploymentKind, to) }

// Refresh reads an object again, in place.
func (s *Session) Refresh(ctx context.Context, obj *Object) error {
	return s.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}

// List is ListServed, except that a kind which is not served has no objects.
func (s *Session) List(
	ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]*Object, error) {
	objects, err := s.ListServed(ctx, kind, options...)
	return objects, installation.IgnoreNotServed(err)
}

// ListServed reads the objects of a kind. A kind without a version is read at the preferred one.
func (s *Session) ListServed(
	ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]*Object, error) {
	if kind.Version == "" {
		mapping, err := s.Client.RESTMapper().RESTMapping(kind.GroupKind())
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.GroupKind(), err)
		}
		kind = mapping.GroupVersionKind
	}
	objects, err := installation.ListServed(ctx, s.Client, kind, options...)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", kind.GroupKind(), err)
	}
	return objects, nil
}

// Edit returns the action that reads obj again, changes it and stores it. After a conflict, change runs again. An
// object that has been deleted is no error.
func (s *Session) Edit(what string, obj *Object, change func(*Object) error) Action {
	return Action{What: what, Do: func(ctx context.Context) error {
		return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			if err := s.Refresh(ctx, obj); err != nil {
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

// Delete returns the action that deletes the object that was read, and not a later one of the same name.
func (s *Session) Delete(obj client.Object) Action {
	return Action{What: "delete " + Label(obj), Do: func(ctx context.Context) error {
		return client.IgnoreNotFound(s.Client.Delete(ctx, obj,
			client.Preconditions{UID: new(obj.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	}}
}

// InventoryKind is the kind in which clusterctl lists the providers that it has installed.
var InventoryKind = schema.GroupVersionKind{Group: installation.ClusterctlLabel, Kind: "Provider"}

// RemoveProviderLabels removes in memory the labels by which clusterctl deletes an object with its provider.
func RemoveProviderLabels(obj *Object) {
	unstructured.RemoveNestedField(obj.Object, "metadata", "labels", installation.ProviderLabel)
	unstructured.RemoveNestedField(obj.Object, "metadata", "labels", installation.ClusterctlLabel)
}

// Annotate sets an annotation in memory, or removes it if the value is empty.
func Annotate(obj metav1.Object, name, value string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	if value == "" {
		delete(annotations, name)
	} else {
		annotations[name] = value
	}
	obj.SetAnnotations(annotations)
}
