package gate

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// location is what a kind's URLs need besides its group and version.
type location struct {
	resource      string
	clusterScoped bool
}

// crd is the name of the kind's CRD, or the likely one if the kind has never been served.
func (t *tracker) crd() string {
	if known := t.location.Load(); known != nil {
		return schema.GroupResource{Group: t.kind.Group, Resource: known.resource}.String()
	}
	return t.kind.CRD()
}

// locate returns the kind's location, and asks discovery if none is known. It gives a 404 for a kind that has never
// been served: a guessed plural could be another kind's, so no request is made with one.
func (t *tracker) locate(ctx context.Context) (location, error) {
	if known := t.location.Load(); known != nil {
		return *known, nil
	}
	found, err := t.firstDiscovered(ctx, t.kind.Versions)
	if err != nil {
		return location{}, err
	}
	if !found.served {
		return location{}, apierrors.NewNotFound(schema.ParseGroupResource(t.crd()), "")
	}
	t.location.Store(&found.location)
	return found.location, nil
}

// collection is the objects of a kind, at one version.
type collection struct {
	kind *Kind
	location
	version string
}

func (t *tracker) collectionAt(ctx context.Context, version string) (collection, error) {
	found, err := t.locate(ctx)
	return collection{kind: t.kind, location: found, version: version}, err
}

// namespaces returns those that the cache covers. Each takes a list and a watch of its own.
func (c collection) namespaces() []string {
	if c.clusterScoped {
		return []string{metav1.NamespaceAll}
	}
	return c.kind.Namespaces
}

// The forms in which the API server can send only metadata.
const (
	metadataObject = "PartialObjectMetadata"
	metadataList   = "PartialObjectMetadataList"
)

// address points a request at the objects in a namespace. A kind that is cached as metadata asks for metadataForm.
func (c collection) address(r *rest.Request, namespace, metadataForm string) *rest.Request {
	if _, ok := c.kind.Object.(*metav1.PartialObjectMetadata); ok {
		r.SetHeader("Accept", "application/json;as="+metadataForm+";g=meta.k8s.io;v=v1,application/json")
	}
	return r.AbsPath(pathOf(schema.GroupVersion{Group: c.kind.Group, Version: c.version})).
		NamespaceIfScoped(namespace, namespace != "" && !c.clusterScoped).
		Resource(c.resource)
}

// selected is address for the objects that the cache holds.
func (c collection) selected(r *rest.Request, namespace, metadataForm string) *rest.Request {
	if c.kind.LabelSelector != nil {
		r.Param("labelSelector", c.kind.LabelSelector.String())
	}
	if c.kind.FieldSelector != nil {
		r.Param("fieldSelector", c.kind.FieldSelector.String())
	}
	return c.address(r, namespace, metadataForm)
}

func pathOf(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}
