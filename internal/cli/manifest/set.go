package manifest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// RandomSuffix stands for the characters that Kubernetes or Cluster API would add to a name.
const RandomSuffix = "xxxxx"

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

// Azure reports whether the object is of one of capaz's kinds.
func (k Key) Azure() bool {
	return k.Group == infrav1.GroupVersion.Group && kinds.IsOurs(k.Kind)
}

// isAzureOrCore reports whether an object is of one of capaz's kinds or of core Cluster API's.
func isAzureOrCore(obj *unstructured.Unstructured) bool {
	return KeyOf(obj).Azure() || KeyOf(obj).Group == capi.Group
}

// Set holds objects in the order in which they were given.
type Set struct {
	Objects []*unstructured.Unstructured
	byKey   map[Key]*unstructured.Unstructured
}

// Add adds an object. If the set has one of the same name, the new one takes its place.
func (s *Set) Add(obj *unstructured.Unstructured) {
	if earlier := s.byKey[KeyOf(obj)]; earlier != nil {
		*earlier = *obj
		return
	}
	if s.byKey == nil {
		s.byKey = map[Key]*unstructured.Unstructured{}
	}
	s.Objects = append(s.Objects, obj)
	s.byKey[KeyOf(obj)] = obj
}

// Get returns nil for an object that the set lacks.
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

// Target names the object that a reference of either contract points at. The name is empty if there is no reference.
func Target(namespace string, reference any) Key {
	ref := capi.Ref{
		APIGroup:   jsondoc.String(reference, "apiGroup"),
		APIVersion: jsondoc.String(reference, "apiVersion"),
	}
	return Key{
		GroupKind: schema.GroupKind{Group: ref.Group(), Kind: jsondoc.String(reference, "kind")},
		Namespace: namespace,
		Name:      jsondoc.String(reference, "name"),
	}
}

// Infrastructure names the objects that one of Cluster API's refers to for its infrastructure or control plane.
func Infrastructure(obj *unstructured.Unstructured) []Key {
	paths := []string{"spec.infrastructureRef", "spec.controlPlaneRef", "spec.template.spec.infrastructureRef"}
	var keys []Key
	for _, path := range paths {
		if reference := jsondoc.Get(obj.Object, path); reference != nil {
			keys = append(keys, Target(obj.GetNamespace(), reference))
		}
	}
	return keys
}
