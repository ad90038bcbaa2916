package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// withDefaults checks a declaration, and returns a copy with all that the scheme and the options add to it.
func (g *Gate) withDefaults(declared *Kind) (*Kind, error) {
	if declared == nil {
		return nil, errors.New("the kind is nil; give a *gate.Kind with at least its Object")
	}
	k := *declared
	if err := k.fillFromScheme(g.manager.GetScheme()); err != nil {
		return nil, err
	}
	if len(k.Namespaces) == 0 {
		k.Namespaces = g.options.Namespaces
	}
	if k.LabelSelector == nil {
		k.LabelSelector = g.options.LabelSelector
	}
	if k.Transform == nil {
		k.Transform = g.options.Transform
	}
	k.Indexes = maps.Clone(k.Indexes)

	if err := g.checkManagerLimits(declared, &k); err != nil {
		return nil, err
	}
	if len(k.Namespaces) == 0 {
		k.Namespaces = []string{metav1.NamespaceAll}
	}
	k.Namespaces = slices.Compact(slices.Sorted(slices.Values(k.Namespaces)))
	if err := k.checkLimits(); err != nil {
		return nil, fmt.Errorf("kind %s: %w", k.Name, err)
	}
	return &k, nil
}

func (k *Kind) fillFromScheme(scheme *runtime.Scheme) error {
	if err := checkObject(k.Object); err != nil {
		return err
	}
	gvk, err := gvkOf(k.Object, scheme)
	if err != nil && (k.Name == "" || len(k.Versions) == 0) {
		return err
	}
	k.Group = cmp.Or(k.Group, gvk.Group)
	k.Name = cmp.Or(k.Name, gvk.Kind)
	if len(k.Versions) == 0 {
		k.Versions = []string{gvk.Version}
	}
	if slices.Contains(k.Versions, "") {
		return fmt.Errorf("kind %s has an empty version; give versions such as \"v1\"", k.Name)
	}
	if k.List == nil {
		k.List, err = newListFor(k.Object, scheme)
		return err
	}
	items, err := meta.GetItemsPtr(k.List)
	objectType := reflect.TypeOf(k.Object)
	if err != nil ||
		!slices.Contains([]reflect.Type{objectType, objectType.Elem()}, reflect.TypeOf(items).Elem().Elem()) {
		return fmt.Errorf("the List of kind %s is a %T; give one whose Items are of the type %T",
			k.Name, k.List, k.Object)
	}
	return nil
}

func (k *Kind) checkLimits() error {
	if !k.coversAllNamespaces() {
		for _, namespace := range k.Namespaces {
			if len(validation.IsDNS1123Label(namespace)) > 0 {
				return fmt.Errorf("%q is not the name of a namespace; correct it, or give no Namespaces for all",
					namespace)
			}
		}
	}
	if k.LabelSelector != nil {
		// In a request, such a selector is the empty text, which selects everything.
		if _, selects := k.LabelSelector.Requirements(); !selects {
			return errors.New("its LabelSelector selects nothing; give one that selects objects, or none")
		}
	}
	for name, extract := range k.Indexes {
		if err := checkIndex(name, extract); err != nil {
			return err
		}
	}
	return nil
}

func (k *Kind) coversAllNamespaces() bool {
	return slices.Equal(k.Namespaces, []string{metav1.NamespaceAll})
}

// covers reports whether the cache can answer for a namespace, or for a request that names none.
func (k *Kind) covers(namespace string) bool {
	return namespace == "" || k.coversAllNamespaces() || slices.Contains(k.Namespaces, namespace)
}

func checkIndex(name string, extract client.IndexerFunc) error {
	if name == "" || extract == nil {
		return fmt.Errorf("index %q needs a name and a function", name)
	}
	return nil
}

func checkObject(object client.Object) error {
	if value := reflect.ValueOf(object); value.Kind() != reflect.Pointer || value.IsNil() {
		return errors.New("the object is nil; give an empty one, such as &v1.Widget{}")
	}
	if _, ok := object.(*unstructured.Unstructured); !ok && metadataOf(object) == nil {
		return fmt.Errorf("the Go type %T must embed metav1.ObjectMeta, or be *unstructured.Unstructured", object)
	}
	return nil
}

// gvkOf is apiutil.GVKForObject, with the remedy in its errors.
func gvkOf(object client.Object, scheme *runtime.Scheme) (schema.GroupVersionKind, error) {
	if err := checkObject(object); err != nil {
		return schema.GroupVersionKind{}, err
	}
	gvk, err := apiutil.GVKForObject(object, scheme)
	switch {
	case err == nil:
		return gvk, nil
	case isGeneric(object):
		return gvk, fmt.Errorf("the %T has no apiVersion or no kind; call its SetGroupVersionKind", object)
	case runtime.IsNotRegisteredError(err):
		return gvk, fmt.Errorf("the Go type %T is not in the manager's scheme; call the AddToScheme of its package",
			object)
	}
	return gvk, fmt.Errorf("declare %T in Options.Kinds, with Group, Name, Versions and List: %w", object, err)
}

// newListFor returns an empty list in the same form as object: typed, unstructured or metadata only.
func newListFor(object client.Object, scheme *runtime.Scheme) (client.ObjectList, error) {
	gvk := object.GetObjectKind().GroupVersionKind()
	if !isGeneric(object) {
		var err error
		if gvk, err = gvkOf(object, scheme); err != nil {
			return nil, err
		}
	}
	gvk.Kind += "List"

	var list client.ObjectList
	switch object.(type) {
	case *unstructured.Unstructured:
		list = &unstructured.UnstructuredList{}
	case *metav1.PartialObjectMetadata:
		list = &metav1.PartialObjectMetadataList{}
	default:
		created, _ := scheme.New(gvk)
		var ok bool
		if list, ok = created.(client.ObjectList); !ok {
			return nil, fmt.Errorf("the manager's scheme has no %s; register it beside %T", gvk.Kind, object)
		}
	}
	list.GetObjectKind().SetGroupVersionKind(gvk)
	return list, nil
}
