package takeover

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// removeWebhooks takes the conversion webhooks out of CAPZ's CRDs, and deletes all that serves its webhooks.
func (t *takeover) removeWebhooks(_ context.Context, s *state) ([]migrate.Action, error) {
	var actions []migrate.Action
	for _, c := range t.crds.capz {
		if c.hasWebhook || capi.Annotated(c, caAnnotation) {
			obj := migrate.Reference(installation.CRDKind, c)
			actions = append(actions, t.Edit("remove the conversion webhook of CRD "+c.Name, obj, removeConversion))
		}
	}
	for _, leftover := range s.leftoversOf(installation.CAPZ) {
		actions = append(actions, t.Delete(leftover.PartialObjectMetadata))
	}
	return actions, nil
}

func removeConversion(crd *object) error {
	migrate.Annotate(crd, caAnnotation, "")
	return unstructured.SetNestedStringMap(crd.Object, map[string]string{"strategy": "None"}, "spec", "conversion")
}
