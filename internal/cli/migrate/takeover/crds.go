package takeover

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// crds are read once in a run, because they take megabytes and only one step changes each.
type crds struct {
	aso []crd
	// capz are those that capaz shares with CAPZ.
	capz []crd
}

// crd is what a takeover needs of a CRD.
type crd struct {
	*metav1.PartialObjectMetadata
	// stored is the kind at its storage version. It has no version if that one is not served.
	stored schema.GroupVersionKind
	// versions are those that it defines, and storedVersions those that objects may have been written at.
	versions, storedVersions []string
	// hasWebhook is set if it names a conversion webhook.
	hasWebhook       bool
	webhookNamespace string
}

func (t *takeover) findCRDs(ctx context.Context) (*crds, error) {
	var ofASO, ofCAPZ []*metav1.PartialObjectMetadata
	// Unless it may answer from its cache, the API server decodes every schema.
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	err := installation.EachMetadata(ctx, t.Client, installation.CRDKind, func(obj *metav1.PartialObjectMetadata) {
		switch resource := schema.ParseGroupResource(obj.Name); {
		case installation.IsASOCRD(obj):
			ofASO = append(ofASO, obj)
		case resource.Group == infrav1.GroupVersion.Group && kinds.IsOurs(resource.Resource):
			ofCAPZ = append(ofCAPZ, obj)
		}
	}, fromCache)
	if err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	asoCRDs, err := t.readCRDs(ctx, ofASO)
	if err != nil {
		return nil, err
	}
	capzCRDs, err := t.readCRDs(ctx, ofCAPZ)
	return &crds{aso: asoCRDs, capz: capzCRDs}, err
}

// readCRDs reads listed CRDs whole, and brings their metadata up to date. It skips those that have been deleted.
func (t *takeover) readCRDs(ctx context.Context, listed []*metav1.PartialObjectMetadata) ([]crd, error) {
	var found []crd
	for _, metadata := range listed {
		whole := migrate.Reference(installation.CRDKind, metadata)
		err := t.Refresh(ctx, whole)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading CRD %s: %w", metadata.Name, err)
		}
		metadata.DeletionTimestamp = whole.GetDeletionTimestamp()
		metadata.Annotations = whole.GetAnnotations()
		metadata.Labels = whole.GetLabels()
		metadata.ManagedFields = whole.GetManagedFields()
		found = append(found, newCRD(metadata, whole))
	}
	return found, nil
}

func newCRD(metadata *metav1.PartialObjectMetadata, whole *object) crd {
	spec := whole.Object["spec"]
	c := crd{
		PartialObjectMetadata: metadata,
		stored: schema.GroupVersionKind{
			Group: jsondoc.String(spec, "group"),
			Kind:  jsondoc.String(spec, "names.kind"),
		},
		hasWebhook:       jsondoc.String(spec, "conversion.strategy") == "Webhook",
		webhookNamespace: jsondoc.String(spec, "conversion.webhook.clientConfig.service.namespace"),
	}
	c.storedVersions, _, _ = unstructured.NestedStringSlice(whole.Object, "status", "storedVersions")
	for _, version := range jsondoc.Objects(spec, "versions[]") {
		c.versions = append(c.versions, jsondoc.String(version, "name"))
		if version["storage"] == true && version["served"] == true {
			c.stored.Version = jsondoc.String(version, "name")
		}
	}
	return c
}

func (c crd) removeWebhookCommand() string {
	const patch = `{"spec":{"conversion":{"strategy":"None","webhook":null}}}`
	return "kubectl patch crd " + c.Name + " --type merge -p '" + patch + "'"
}
