package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// removeWebhooks takes the conversion webhooks out of CAPZ's CRDs, and deletes all that serves its webhooks.
func (t *takeover) removeWebhooks(ctx context.Context, s *state) ([]migrate.Action, error) {
	crds, err := t.readCRDs(ctx, t.crds.capz)
	if err != nil {
		return nil, err
	}
	var actions []migrate.Action
	for _, c := range crds {
		if c.hasWebhook || capi.Annotated(c, caAnnotation) {
			obj := migrate.Reference(installation.CRDKind, c)
			actions = append(actions, t.Edit("remove the conversion webhook of CRD "+c.Name, obj, removeConversion))
		}
	}
	for _, leftover := range s.leftoversOf(installation.CAPZ) {
		actions = append(actions, t.Delete(leftover.PartialObjectMetadata))
	}
	if s.runsCAPZ() {
		return actions, nil // The first step has checked the stored versions.
	}
	return actions, checkStoredVersions(crds).Err()
}

func removeConversion(crd *object) error {
	migrate.Annotate(crd, caAnnotation, "")
	return unstructured.SetNestedStringMap(crd.Object, map[string]string{"strategy": "None"}, "spec", "conversion")
}

// checkStoredVersions stops at objects that only CAPZ's conversion webhook can read.
func checkStoredVersions(crds []crd) migrate.Stops {
	current := infrav1.GroupVersion.Version
	var stops migrate.Stops
	for _, c := range crds {
		if !c.hasWebhook || slices.Equal(c.storedVersions, []string{current}) {
			continue
		}
		remedy := fmt.Sprintf(
			`while CAPZ runs, store them anew: kubectl get %[1]s -A -o json | kubectl replace -f - && `+
				`kubectl patch crd %[1]s --subresource status --type merge -p '{"status":{"storedVersions":["%s"]}}'`,
			c.Name, current)
		stops = append(stops, stop(remedy, "objects of CRD %s may be stored as %s, which capaz cannot convert",
			c.Name, strings.Join(c.storedVersions, " or "))...)
	}
	return stops
}
