package doctor

import (
	"context"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// crd leaves out the schemas, which can take megabytes.
type crd struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Group      string                                        `json:"group"`
		Names      apiextensionsv1.CustomResourceDefinitionNames `json:"names"`
		Scope      apiextensionsv1.ResourceScope                 `json:"scope"`
		Conversion apiextensionsv1.CustomResourceConversion      `json:"conversion"`
		Versions   []crdVersion                                  `json:"versions"`
	} `json:"spec"`
}

type crdVersion struct {
	Name    string `json:"name"`
	Served  bool   `json:"served"`
	Storage bool   `json:"storage"`
}

// servedKinds has the stored version first, since reading at it takes no conversion.
func (c crd) servedKinds() (served []schema.GroupVersionKind) {
	for _, version := range c.Spec.Versions {
		kind := schema.GroupVersionKind{Group: c.Spec.Group, Version: version.Name, Kind: c.Spec.Names.Kind}
		switch {
		case version.Served && version.Storage:
			served = slices.Insert(served, 0, kind)
		case version.Served:
			served = append(served, kind)
		}
	}
	return served
}

// bearsOnAzure reports whether clusters in Azure depend on a resource. Either part may be a wildcard.
func bearsOnAzure(group, resource string) bool {
	switch group {
	case infrav1.GroupVersion.Group:
		return kinds.IsOurs(resource) || strings.HasPrefix(resource, "*")
	case "*":
		return strings.HasPrefix(resource, "*")
	}
	return group == capi.Group || strings.HasSuffix(group, "."+capi.Group) ||
		installation.IsASOCRD(&metav1.ObjectMeta{Name: resource + "." + group})
}

// readCRDs reads Cluster API's, the provider's and ASO's.
func (c *Cluster) readCRDs(ctx context.Context) (crds []crd, err error) {
	if err := installation.EachHead(ctx, c.client, installation.CRDKind, func(head *metav1.PartialObjectMetadata) {
		if resource, group, _ := strings.Cut(head.Name, "."); bearsOnAzure(group, resource) || installation.IsASOCRD(head) {
			crds = append(crds, crd{ObjectMeta: metav1.ObjectMeta{Name: head.Name}})
		}
	}); err != nil {
		return nil, err
	}
	return crds, inParallel(crds, func(definition *crd) error {
		return installation.Each(ctx, c.client, installation.CRDKind, func(read *crd) { *definition = *read }, client.MatchingFields{"metadata.name": definition.Name})
	})
}
