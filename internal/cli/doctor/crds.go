package doctor

import (
	"context"
	"errors"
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
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
)

// crd is a CustomResourceDefinition without its schemas, which can take megabytes.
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

// servedKinds lists the served versions. The stored one comes first, because reading at it needs no conversion.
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

// affectsAzure reports whether clusters in Azure depend on a resource. Either part may be a wildcard.
func affectsAzure(group, resource string) bool {
	switch group {
	case infrav1.GroupVersion.Group:
		return kinds.IsOurs(resource) || strings.HasPrefix(resource, "*")
	case "*":
		return strings.HasPrefix(resource, "*")
	}
	return group == capi.Group || strings.HasSuffix(group, "."+capi.Group) ||
		installation.IsASOCRD(&metav1.ObjectMeta{Name: resource + "." + group})
}

// readCRDs reads the CRDs of Cluster API, of capaz and of ASO. It lists only their metadata, and then reads each by
// name, so that it does not fetch the schemas of all the others.
func (c *Cluster) readCRDs(ctx context.Context) ([]crd, error) {
	var names []string
	err := installation.EachMetadata(ctx, c.client, installation.CRDKind, func(obj *metav1.PartialObjectMetadata) {
		resource, group, _ := strings.Cut(obj.Name, ".")
		if affectsAzure(group, resource) || installation.IsASOCRD(obj) {
			names = append(names, obj.Name)
		}
	})
	if err != nil {
		return nil, err
	}
	crds, errs := parallel.Map(names, func(name string) (crd, error) {
		found := crd{ObjectMeta: metav1.ObjectMeta{Name: name}}
		keep := func(read *crd) { found = *read }
		err := installation.Each(ctx, c.client, installation.CRDKind, keep,
			client.MatchingFields{"metadata.name": name})
		return found, err
	})
	return crds, errors.Join(errs...)
}
