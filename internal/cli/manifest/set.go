package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Random stands for the characters that Kubernetes or Cluster API would add to a name.
const Random = "xxxxx"

// Key names an object, at any version.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf names obj.
func KeyOf(obj *unstructured.Unstructured) Key {
	return Key{obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName()}
}

func (k Key) String() string { return k.Kind + " " + k.Name }

// Azure reports whether the object is of a kind of capaz's.
func (k Key) Azure() bool {
	return k.Group == infrav1.GroupVersion.Group && kinds.IsOurs(k.Kind)
}

func concerns(obj *unstructured.Unstructured) bool {
	return KeyOf(obj).Azure() || KeyOf(obj).Group == capi.Group
}

// Set is objects in the order in which they were given.
type Set struct {
	Objects []*unstructured.Unstructured
	byKey   map[Key]*unstructured.Unstructured
}

// Add replaces any object of the same name.
func (s *Set) Add(obj *unstructured.Unstructured) {
	if earlier := s.byKey[KeyOf(obj)]; earlier != nil {
		*earlier = *obj
		return
	}
	if s.byKey == nil {
		s.byKey = map[Key]*unstructured.Unstructured{}
	}
	s.Objects, s.byKey[KeyOf(obj)] = append(s.Objects, obj), obj
}

// Get is nil for an object that the set lacks.
func (s *Set) Get(key Key) *unstructured.Unstructured { return s.byKey[key] }

// Core lists the objects of one of Cluster API's own kinds.
func (s *Set) Core(kind string) (objects []*unstructured.Unstructured) {
	for _, obj := range s.Objects {
		if KeyOf(obj).GroupKind == (schema.GroupKind{Group: capi.Group, Kind: kind}) {
			objects = append(objects, obj)
		}
	}
	return objects
}

// At is the value at the first of the dotted paths that has one. API versions differ in where they keep a field.
func At(document any, paths ...string) any {
	for _, path := range paths {
		value := document
		for name := range strings.SplitSeq(path, ".") {
			fields, _ := value.(map[string]any)
			value = fields[name]
		}
		if value != nil {
			return value
		}
	}
	return nil
}

// Text is At for a string.
func Text(document any, paths ...string) string {
	text, _ := At(document, paths...).(string)
	return text
}

// Items is At for a list.
func Items(document any, paths ...string) []any {
	items, _ := At(document, paths...).([]any)
	return items
}

// Target names the object that a reference of either contract points at. The name is empty if there is no reference.
func Target(namespace string, reference any) Key {
	ref := capi.Ref{APIGroup: Text(reference, "apiGroup"), APIVersion: Text(reference, "apiVersion")}
	return Key{schema.GroupKind{Group: ref.Group(), Kind: Text(reference, "kind")}, namespace, Text(reference, "name")}
}

// Infrastructure names what one of Cluster API's objects refers to for its infrastructure or control plane.
func Infrastructure(obj *unstructured.Unstructured) (keys []Key) {
	for _, path := range []string{"spec.infrastructureRef", "spec.controlPlaneRef", "spec.template.spec.infrastructureRef"} {
		if reference := At(obj.Object, path); reference != nil {
			keys = append(keys, Target(obj.GetNamespace(), reference))
		}
	}
	return keys
}

// As gives an object its Go type.
func As[T any](obj *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	_, err := decode(obj, typed)
	return typed, err
}
