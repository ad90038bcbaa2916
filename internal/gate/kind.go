package gate

import (
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kind declares a namespaced custom resource. Declare each once and share the
// pointer.
type Kind struct {
	// Group, Name and Resource are, for example, "example.com", "Widget" and
	// "widgets".
	Group, Name, Resource string
	// Versions are the API versions that can be read, the preferred one first.
	Versions []string
	// Object and List are empty values of the Go types that decode every one of
	// Versions. An object's apiVersion tells at which it was read.
	Object client.Object
	List   client.ObjectList
	// Indexes are the fields that client.MatchingFields can select by.
	Indexes map[string]client.IndexerFunc
}

// CRD returns the name of the kind's CustomResourceDefinition.
func (k *Kind) CRD() string { return k.groupResource().String() }

func (k *Kind) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

func (k *Kind) validate() error {
	switch {
	case k == nil:
		return errors.New("the kind is nil")
	case k.Group == "" || k.Name == "" || k.Resource == "" || len(k.Versions) == 0:
		return fmt.Errorf("kind %q needs Group, Name, Resource and Versions", k.CRD())
	case k.Object == nil || k.List == nil:
		return fmt.Errorf("kind %q needs Object and List", k.CRD())
	}
	return nil
}

// decode reads one object as the API server sent it, less its managed fields.
func (k *Kind) decode(data []byte) (client.Object, error) {
	object, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(k.Object).Elem()))
	if err := json.Unmarshal(data, object); err != nil {
		var named metav1.PartialObjectMetadata
		if json.Unmarshal(data, &named) != nil {
			return nil, fmt.Errorf("the answer is not a %s: %w", k.Name, err)
		}
		return nil, &decodeError{object: client.ObjectKeyFromObject(&named), cause: err}
	}
	object.SetManagedFields(nil)
	return object, nil
}

// decodeError says that a stored object does not fit the kind's Go type.
type decodeError struct {
	object client.ObjectKey
	cause  error
}

func (e *decodeError) Error() string { return fmt.Sprintf("decoding %s: %v", e.object, e.cause) }
