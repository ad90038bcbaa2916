package doctor

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// installers say how to get CRDs that declare a contract.
var installers = map[capi.Contract]string{
	capi.V1Beta1: "Apply config/overlays/v1beta1-contract, or upgrade Cluster API to 1.11 or later",
	capi.V1Beta2: "Apply the CRDs of capaz's release, or config/default, without the v1beta1-contract overlay",
}

// checkContracts finds what Cluster API cannot read, because it and capaz go by different contracts.
func (d *doctor) checkContracts(context.Context) error {
	understood := installation.UnderstoodContracts(func(kind schema.GroupKind, version string) bool {
		return d.servedVersion(kind, version) != ""
	})
	if len(understood) == 0 {
		return nil // checkKinds reports that Cluster API is missing
	}
	crds, err := d.crds()
	if err != nil {
		return err
	}
	for _, c := range crds {
		declares := func(contract capi.Contract) bool { return contract.DeclaredIn(c.Labels) }
		isOurs := slices.ContainsFunc(ours, func(k *gate.Kind) bool { return k.CRD() == c.Name })
		if isOurs && !slices.ContainsFunc(understood, declares) {
			d.add(Warning, "ContractMismatch", crdObject(c.Name),
				fmt.Sprintf("the installed Cluster API cannot use it without the label %s", understood[0].Label()),
				installers[understood[0]])
		}
		if c.Name == kinds.AzureCluster.CRD() {
			err = d.checkFailureDomains(capi.ContractOf(c.Labels))
		}
	}
	return err
}

// checkFailureDomains finds the work of a manager that may not read the CRD, and has been told the other contract.
func (d *doctor) checkFailureDomains(contract capi.Contract) error {
	clusters, err := d.objects[kinds.AzureCluster.Name]()
	for _, cluster := range clusters {
		domains := cluster.Status.FailureDomains
		if !domains.IsZero() && domains.Shape != kinds.FailureDomainsShape(contract) {
			d.add(Warning, "FailureDomainsUnreadable", objectOf(kinds.AzureCluster.Name, &cluster),
				fmt.Sprintf("its status.failureDomains lacks the shape of the %s contract, which its CRD declares",
					contract),
				fmt.Sprintf("Run a manager for it; one that may not read CRDs needs --azurecluster-contract=%s",
					contract))
		}
	}
	return err
}
