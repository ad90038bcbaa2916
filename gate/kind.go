package gate

import (
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/gate/lenient"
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
	// Indexes are the fields that client.MatchingFields can select by. They are
	// also given what decodes of an undecodable object.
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
	case metadataOf(k.Object) == nil:
		return fmt.Errorf("the Object of kind %q must embed metav1.ObjectMeta", k.CRD())
	}
	return nil
}

// decode reads one object as the API server sent it, less its managed fields. One
// that does not fit the Go type is not an error, but an entry with a decodeErr.
func (k *Kind) decode(data []byte) (entry, error) {
	object, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(k.Object).Elem()))
	decodeErr := lenient.Unmarshal(data, object)
	if decodeErr != nil {
		// The API server has checked the metadata, whatever the schema is.
		var head metav1.PartialObjectMetadata
		if err := json.Unmarshal(data, &head); err != nil {
			return entry{}, fmt.Errorf("the answer is not a %s: %w", k.Name, err)
		}
		object.GetObjectKind().SetGroupVersionKind(head.GroupVersionKind())
		*metadataOf(object) = head.ObjectMeta
	}
	object.SetManagedFields(nil)
	return entry{object, decodeErr}, nil
}

// metadataOf is nil for an object that does not embed metav1.ObjectMeta.
func metadataOf(object client.Object) (metadata *metav1.ObjectMeta) {
	if accessor, ok := object.(metav1.ObjectMetaAccessor); ok {
		metadata, _ = accessor.GetObjectMeta().(*metav1.ObjectMeta)
	}
	return metadata
}
