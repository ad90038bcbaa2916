package takeover

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// manifestsFor say how to get a manifest whose CRDs declare a contract.
var manifestsFor = map[capi.Contract]string{
	capi.V1Beta1: "upgrade Cluster API to 1.11 or later, or give a manifest from: " +
		"make manifest CONFIG=config/overlays/v1beta1-contract",
	capi.V1Beta2: "give the release's infrastructure-components.yaml, " +
		"or a manifest without the v1beta1-contract overlay",
}

// checkContract stops at a manifest whose CRDs the installed Cluster API could not use.
func (t *takeover) checkContract(s *state) migrate.Stops {
	if t.Manifest == nil || s.hasCapaz() {
		return nil
	}
	understood := installation.MappedContracts(t.Client.RESTMapper())
	for _, kind := range reconciled {
		crd := find(t.Manifest.objects, installation.CRDKind.Kind, "", kind.CRD())
		if crd == nil || len(understood) == 0 {
			continue
		}
		if !slices.ContainsFunc(understood, func(c capi.Contract) bool { return c.DeclaredIn(crd.GetLabels()) }) {
			return stop(manifestsFor[understood[0]],
				"the installed Cluster API cannot use the manifest's CRD %s without the label %s",
				crd.GetName(), understood[0].Label())
		}
	}
	return nil
}

// changedContract reports whether a takeover has applied a CRD that declares a contract which CAPZ does not keep.
// Installing CAPZ again would leave that label.
func (c crd) changedContract() bool {
	return capi.V1Beta2.DeclaredIn(c.Labels) &&
		slices.ContainsFunc(c.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == fieldManager
		})
}
