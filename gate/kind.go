package gate

import (
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind declares a kind, and how to cache it. Only Object is required. Declare each kind once, and share the pointer.
type Kind struct {
	// Object is an empty value of the kind's Go type. It may also be an *unstructured.Unstructured, or a
	// *metav1.PartialObjectMetadata to cache only metadata. Those two must have their apiVersion and kind set.
	Object client.Object

	// Group and Name are, for example, "example.com" and "Widget". They and the next two fields come from the
	// manager's scheme by default. A Go type that is not in the scheme needs all four.
	Group, Name string
	// Versions are the API versions that can be read, the preferred one first. Object must decode every one of them.
	// An object's apiVersion tells at which it was read.
	Versions []string
	// List is an empty value of the Go type of the kind's lists.
	List client.ObjectList

	// Resource is the plural in the kind's URLs, such as "widgets", and ClusterScoped says that its objects have no
	// namespace. The gate learns both from discovery. With them given, it also works while discovery does not.
	Resource      string
	ClusterScoped bool

	// Namespaces limits the cache of a namespaced kind. By default it holds all namespaces. A read of any other
	// namespace gives an *UnavailableError.
	Namespaces []string
	// LabelSelector and FieldSelector limit the cache. As with controller-runtime's, an object that they leave out is
	// "not found", and one that stops matching counts as deleted.
	LabelSelector labels.Selector
	FieldSelector fields.Selector
	// Transform changes each object before it is cached, as a rule to save memory. It must return the same Go type.
	// An object on which it fails or panics is undecodable.
	Transform toolscache.TransformFunc
	// Indexes are the fields that client.MatchingFields can select by. They are also given what decodes of an
	// undecodable object.
	Indexes map[string]client.IndexerFunc
}

// CRD returns the name of the kind's CustomResourceDefinition. Without Resource, it assumes the usual plural of Name.
func (k *Kind) CRD() string {
	resource := k.Resource
	if resource == "" {
		resource = usualPlural(k.Name)
	}
	return schema.GroupResource{Group: k.Group, Resource: resource}.String()
}

// usualPlural is not meta.UnsafeGuessKindToResource, which makes "gatewaies" of Gateway.
func usualPlural(kind string) string {
	singular := strings.ToLower(kind)
	endsIn := func(endings ...string) bool {
		for _, ending := range endings {
			if strings.HasSuffix(singular, ending) {
				return true
			}
		}
		return false
	}
	switch {
	case endsIn("s", "x", "ch", "sh"):
		return singular + "es"
	case endsIn("y") && !endsIn("ay", "ey", "oy"):
		return strings.TrimSuffix(singular, "y") + "ies"
	}
	return singular + "s"
}

func (k *Kind) groupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Name} }

// builtInGroups goes by the package of each Go type, because programs add their own groups to client-go's scheme.
var builtInGroups = func() sets.Set[string] {
	groups := sets.New(crdResource.Group, "apiregistration.k8s.io")
	for gvk, goType := range clientgoscheme.Scheme.AllKnownTypes() {
		if strings.HasPrefix(goType.PkgPath(), "k8s.io/api/") {
			groups.Insert(gvk.Group)
		}
	}
	return groups
}()

// isBuiltIn reports whether the kind is part of Kubernetes, and so has no CRD.
func (k *Kind) isBuiltIn() bool { return builtInGroups.Has(k.Group) }
