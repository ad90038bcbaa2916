package manifest

import (
	"errors"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // users' manifests still use it
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/json"

	"github.com/capaz-project/capaz/gate/lenient"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// scheme has the kinds of capaz and of core Cluster API, and the conversions between Cluster API's versions.
var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(infrav1.AddToScheme, clusterv1.AddToScheme, clusterv1beta1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(s))
	return s
})

// As decodes an object into a Go type. It fills in every field that fits, even if it returns an error.
func As[T any](obj *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	_, err := decode(obj, typed)
	return typed, err
}

// AsClusterClass decodes a ClusterClass of either served version.
func AsClusterClass(obj *unstructured.Unstructured) (*clusterv1.ClusterClass, error) {
	return asV1beta2[clusterv1.ClusterClass](obj)
}

// AsCluster decodes a Cluster of either served version, for its topology. Use capi.Cluster to read its references,
// because Cluster API's conversion from v1beta1 drops them.
func AsCluster(obj *unstructured.Unstructured) (*clusterv1.Cluster, error) {
	return asV1beta2[clusterv1.Cluster](obj)
}

// asV1beta2 decodes one of Cluster API's objects, and converts it if it is written in v1beta1. A field that does not
// fit is left empty and is no error, because an API server or a Checker reports it.
func asV1beta2[T any](obj *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	if obj.GroupVersionKind().GroupVersion() != clusterv1beta1.GroupVersion {
		return typed, decodeWhatFits(obj, typed)
	}
	older, err := scheme().New(obj.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if err := decodeWhatFits(obj, older); err != nil {
		return nil, err
	}
	return typed, scheme().Convert(older, typed, nil)
}

func decodeWhatFits(obj *unstructured.Unstructured, into any) error {
	_, err := decode(obj, into)
	if _, isFieldError := errors.AsType[*lenient.FieldError](err); isFieldError {
		return nil
	}
	return err
}

// checkAs has the quantities of Kubernetes' own kinds checked as ours first, because Kubernetes' parser may never
// finish with a huge exponent.
var checkAs = map[reflect.Type]reflect.Type{reflect.TypeFor[resource.Quantity](): reflect.TypeFor[infrav1.Quantity]()}

// decode fills in every field that fits, even if it returns an error.
func decode(obj *unstructured.Unstructured, into any) (unknownFields []error, err error) {
	data, err := withInlineTemplatesAsRefs(obj).MarshalJSON()
	if err != nil {
		return nil, err
	}
	data, fieldErr := lenient.Prune(data, reflect.TypeOf(into), checkAs)
	unknownFields, err = json.UnmarshalStrict(data, into, json.DisallowUnknownFields)
	if fieldErr != nil {
		return nil, fieldErr
	}
	return unknownFields, err
}
