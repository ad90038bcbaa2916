package gate

import (
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/lenient"
)

// entry is an object as it was read.
type entry struct {
	client.Object
	// decodeErr is nil unless the object is undecodable, and so only partly there.
	decodeErr error
}

// decode reads one object as the API server sent it. One that does not fit the Go type is not an error, but an entry
// with a decodeErr.
func (c collection) decode(data []byte) (entry, error) {
	object, _ := reflect.TypeAssert[client.Object](reflect.New(reflect.TypeOf(c.kind.Object).Elem()))
	e := entry{Object: object}
	var err error
	if generic, ok := object.(*unstructured.Unstructured); ok {
		// Its own decoder insists on a kind, which the items of a built-in list lack.
		err = json.Unmarshal(data, &generic.Object)
	} else {
		e.decodeErr = lenient.Unmarshal(data, object)
	}
	if e.decodeErr != nil {
		// The API server has checked the metadata, whatever the schema is.
		var head metav1.PartialObjectMetadata
		err = json.Unmarshal(data, &head)
		*metadataOf(object) = head.ObjectMeta
	}
	if err != nil {
		return entry{}, fmt.Errorf("the answer is not a %s: %w", c.kind.Name, err)
	}
	object.GetObjectKind().SetGroupVersionKind(c.kind.groupKind().WithVersion(c.version))
	return e, nil
}

// decodeForCache is decode, followed by the kind's Transform.
func (c collection) decodeForCache(data []byte) (entry, error) {
	e, err := c.decode(data)
	if err != nil || c.kind.Transform == nil {
		return e, err
	}
	namespace, name, uid, resourceVersion := e.GetNamespace(), e.GetName(), e.GetUID(), e.GetResourceVersion()
	transformed, err := c.kind.transform(e.Object)
	switch {
	case err == nil:
		e.Object = transformed
	case e.decodeErr == nil:
		e.decodeErr = err
	}
	// The cache knows an object and its changes by these, so a Transform that strips metadata must not take them.
	e.GetObjectKind().SetGroupVersionKind(c.kind.groupKind().WithVersion(c.version))
	e.SetNamespace(namespace)
	e.SetName(name)
	e.SetUID(uid)
	e.SetResourceVersion(resourceVersion)
	return e, nil
}

func (k *Kind) transform(object client.Object) (transformed client.Object, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its Transform panicked: %v", cause)
		}
	}()
	result, err := k.Transform(object)
	if err != nil {
		//nolint:errorlint // Whatever it is, it must not be taken for "not found".
		return nil, fmt.Errorf("its Transform failed: %v", err)
	}
	if reflect.TypeOf(result) != reflect.TypeOf(object) || reflect.ValueOf(result).IsNil() {
		return nil, fmt.Errorf("its Transform must return a %T that is not nil, and gave %T", object, result)
	}
	transformed, _ = result.(client.Object)
	return transformed, nil
}

// metadataOf is nil for an object that does not embed metav1.ObjectMeta.
func metadataOf(object client.Object) (metadata *metav1.ObjectMeta) {
	if accessor, ok := object.(metav1.ObjectMetaAccessor); ok {
		metadata, _ = accessor.GetObjectMeta().(*metav1.ObjectMeta)
	}
	return metadata
}
