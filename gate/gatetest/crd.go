package gatetest

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/gate"
)

// CRD is short for Kubernetes' own type.
type CRD = apiextensionsv1.CustomResourceDefinition

// NewCRD returns a namespaced CRD that accepts any object, and has the usual plural. It stands in for someone else's,
// so that a test needs no copy of that. It stores the kind's version, and serves that and the others.
func NewCRD(kind schema.GroupVersionKind, others ...string) *CRD {
	name := (&gate.Kind{Group: kind.Group, Name: kind.Kind}).CRD()
	crd := &CRD{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind:   kind.Kind,
				Plural: schema.ParseGroupResource(name).Resource,
			},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name:    kind.Version,
				Served:  true,
				Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
						Type:                   "object",
						XPreserveUnknownFields: new(true),
					},
				},
			}},
		},
	}
	for _, version := range others {
		define(crd, version)
	}
	return crd
}

// define adds a version that the CRD lacks, as a copy of the one that it stores.
func define(crd *CRD, version string) {
	named := func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version }
	if slices.ContainsFunc(crd.Spec.Versions, named) {
		return
	}
	added := stored(crd).DeepCopy()
	added.Name = version
	added.Storage = false
	crd.Spec.Versions = append(crd.Spec.Versions, *added)
}

// stored returns the version at which objects are stored. The API server accepts no CRD without one.
func stored(crd *CRD) *apiextensionsv1.CustomResourceDefinitionVersion {
	isStored := func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage }
	return &crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions, isStored)]
}
