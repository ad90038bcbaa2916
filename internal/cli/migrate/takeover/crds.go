package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

const caAnnotation = "cert-manager.io/inject-ca-from"

// converted are the resources whose CRDs CAPZ gives a conversion webhook, though they have one version.
var converted = []string{
	"azureclusters", "azureclustertemplates", "azureclusteridentities", "azuremachines", "azuremachinetemplates",
	"azuremachinepools", "azuremachinepoolmachines",
}

// crds are read once in a run, since they take megabytes and only one step changes each.
type crds struct {
	aso []crd
	// capz is only listed, until it is needed.
	capz []*metav1.PartialObjectMetadata
}

// crd is what matters of a CRD.
type crd struct {
	*metav1.PartialObjectMetadata
	stored         schema.GroupVersionKind
	storedVersions []string
	// hooked is set if it names a conversion webhook.
	hooked           bool
	webhookNamespace string
}

func (t *takeover) findCRDs(ctx context.Context) (*crds, error) {
	found := &crds{}
	var aso []*metav1.PartialObjectMetadata
	cached := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}} // or the API server decodes every schema
	err := installation.EachHead(ctx, t.Client, installation.CRDKind, func(head *metav1.PartialObjectMetadata) {
		resource, infrastructure := strings.CutSuffix(head.Name, "."+infrav1.GroupVersion.Group)
		switch {
		case installation.IsASOCRD(head):
			aso = append(aso, head)
		case infrastructure && (slices.Contains(converted, resource) || strings.HasPrefix(resource, "azuremanaged") && capi.Annotated(head, caAnnotation)):
			found.capz = append(found.capz, head)
		}
	}, cached)
	if err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	found.aso, err = t.readCRDs(ctx, aso)
	return found, err
}

func (t *takeover) readCRDs(ctx context.Context, heads []*metav1.PartialObjectMetadata) (found []crd, _ error) {
	for _, head := range heads {
		whole := migrate.Reference(installation.CRDKind, head)
		if err := t.get(ctx, whole); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading CRD %s: %w", head.Name, err)
		} else if err == nil {
			head.DeletionTimestamp, head.Annotations = whole.GetDeletionTimestamp(), whole.GetAnnotations()
			found = append(found, summarize(head, whole))
		}
	}
	return found, nil
}

func summarize(head *metav1.PartialObjectMetadata, whole *object) crd {
	c := crd{
		PartialObjectMetadata: head,
		stored:                schema.GroupVersionKind{Group: stringAt(whole, "spec", "group"), Kind: stringAt(whole, "spec", "names", "kind")},
		hooked:                stringAt(whole, "spec", "conversion", "strategy") == "Webhook",
		webhookNamespace:      stringAt(whole, "spec", "conversion", "webhook", "clientConfig", "service", "namespace"),
	}
	c.storedVersions, _, _ = unstructured.NestedStringSlice(whole.Object, "status", "storedVersions")
	for _, version := range items(whole.Object, "spec", "versions") {
		if version["storage"] == true && version["served"] == true {
			c.stored.Version, _ = version["name"].(string)
		}
	}
	return c
}

func (c crd) unhookCommand() string {
	return "kubectl patch crd " + c.Name + ` --type merge -p '{"spec":{"conversion":{"strategy":"None","webhook":null}}}'`
}

// checkStoredVersions stops at objects that only CAPZ's conversion webhook can read.
func checkStoredVersions(crds []crd) (stops migrate.Stops) {
	current := []string{infrav1.GroupVersion.Version}
	for _, c := range crds {
		if c.hooked && !slices.Equal(c.storedVersions, current) {
			stops = append(stops, stop(fmt.Sprintf(
				`while CAPZ runs, store them anew: kubectl get %[1]s -A -o json | kubectl replace -f - && `+
					`kubectl patch crd %[1]s --subresource status --type merge -p '{"status":{"storedVersions":["%s"]}}'`, c.Name, current[0]),
				"objects of CRD %s may be stored as %s, which capaz cannot convert", c.Name, strings.Join(c.storedVersions, " or "))...)
		}
	}
	return stops
}

func (t *takeover) removeWebhooks(ctx context.Context, w *world) (actions []migrate.Action, _ error) {
	crds, err := t.readCRDs(ctx, t.crds.capz)
	if err != nil {
		return nil, err
	}
	for _, c := range crds {
		if c.hooked || capi.Annotated(c, caAnnotation) {
			actions = append(actions, t.Edit("remove the conversion webhook of CRD "+c.Name, migrate.Reference(installation.CRDKind, c), func(crd *object) error {
				migrate.Annotate(crd, caAnnotation, "")
				return unstructured.SetNestedStringMap(crd.Object, map[string]string{"strategy": "None"}, "spec", "conversion")
			}))
		}
	}
	for _, leftover := range w.leftovers(installation.CAPZ) {
		actions = append(actions, t.Delete(leftover.PartialObjectMetadata))
	}
	if w.runsCAPZ() {
		return actions, nil // the first step has checked them
	}
	return actions, checkStoredVersions(crds).Err()
}
