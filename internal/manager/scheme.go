package manager

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Scheme has the kinds that capaz writes.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	utilruntime.Must(infrav1.AddToScheme(scheme))
	return scheme
}

// RESTMapper maps those kinds without discovery, which would download and keep the whole cluster's.
func RESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{corev1.SchemeGroupVersion, infrav1.GroupVersion})
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Event"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	for _, info := range kinds.Ours {
		resource := infrav1.GroupVersion.WithResource(info.Kind.Resource)
		mapper.AddSpecific(infrav1.GroupVersion.WithKind(info.Kind.Name), resource, resource, meta.RESTScopeNamespace)
	}
	for _, kind := range []*gate.Kind{kinds.Machine, kinds.MachinePool} {
		for _, version := range kind.Versions {
			mapper.Add(schema.GroupVersionKind{Group: kind.Group, Version: version, Kind: kind.Name},
				meta.RESTScopeNamespace)
		}
	}
	return mapper
}
