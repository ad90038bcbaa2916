package manifest

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/json"
)

// UnknownFields returns the paths of the fields that an object's kind lacks. It fails on a kind that it does not know,
// and on a field of the wrong type.
func (c Checker) UnknownFields(obj *unstructured.Unstructured) (paths []string, _ error) {
	typed, err := c.scheme.New(obj.GroupVersionKind())
	if err != nil {
		return nil, fmt.Errorf("%s has no kind %s that capaz knows", obj.GetAPIVersion(), obj.GetKind())
	}
	unknown, err := decode(obj, typed)
	for _, problem := range unknown {
		if field, ok := errors.AsType[json.FieldError](problem); ok {
			paths = append(paths, field.FieldPath())
		}
	}
	return paths, err
}
