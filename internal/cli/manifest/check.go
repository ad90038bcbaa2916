package manifest

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // people's manifests are still written in it
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/json"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate/lenient"
)

// Checker finds the fields that an API server would not take.
type Checker struct{ scheme *runtime.Scheme }

// NewChecker knows the kinds of capaz and of core Cluster API.
func NewChecker() Checker {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(infrav1.AddToScheme, clusterv1.AddToScheme, clusterv1beta1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return Checker{scheme}
}

// Check names an object's unknown fields, or the first of the wrong type. Other providers' objects pass.
func (c Checker) Check(obj *unstructured.Unstructured) (problems []error) {
	if !concerns(obj) {
		return nil
	}
	typed, err := c.scheme.New(obj.GroupVersionKind())
	if err != nil {
		return []error{fmt.Errorf("%s has no kind %s that capaz knows; correct the apiVersion or the kind", obj.GetAPIVersion(), obj.GetKind())}
	}
	unknown, err := decode(obj, typed)
	if err != nil {
		return []error{err}
	}
	for _, field := range unknown {
		problems = append(problems, fmt.Errorf("%w; check its spelling and indentation, or remove it", field))
	}
	return problems
}

// bounded keeps the quantities in Kubernetes' own kinds, such as a Deployment, from a parser that may never end.
var bounded = map[reflect.Type]reflect.Type{reflect.TypeFor[resource.Quantity](): reflect.TypeFor[infrav1.Quantity]()}

// decode fills in all that fits, even if it returns an error.
func decode(obj *unstructured.Unstructured, into any) (unknown []error, err error) {
	text, err := obj.MarshalJSON()
	if err != nil {
		return nil, err
	}
	text, misfit := lenient.Prune(text, reflect.TypeOf(into), bounded)
	unknown, err = json.UnmarshalStrict(text, into, json.DisallowUnknownFields)
	if misfit != nil {
		return nil, misfit
	}
	return unknown, err
}
