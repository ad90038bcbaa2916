package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Checker finds the fields that an API server would refuse.
type Checker struct{ scheme *runtime.Scheme }

// NewChecker returns a Checker for the kinds of capaz and of core Cluster API.
func NewChecker() Checker { return Checker{scheme()} }

// Check names an object's unknown fields, or its first field of the wrong type. Other providers' objects pass.
func (c Checker) Check(obj *unstructured.Unstructured) []error {
	if !isAzureOrCore(obj) {
		return nil
	}
	typed, err := c.scheme.New(obj.GroupVersionKind())
	if err != nil {
		return []error{fmt.Errorf("%s has no kind %s that capaz knows; correct the apiVersion or the kind",
			obj.GetAPIVersion(), obj.GetKind())}
	}
	unknownFields, err := decode(obj, typed)
	if err != nil {
		return []error{err}
	}
	var problems []error
	for _, field := range unknownFields {
		problems = append(problems, fmt.Errorf("%w; check its spelling and indentation, or remove it", field))
	}
	return problems
}
