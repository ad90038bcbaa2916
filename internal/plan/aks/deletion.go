package aks

import (
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The AKS kinds are deleted in one order. A pool whose Cluster or control plane is being deleted asks nothing of Azure,
// because it is deleted with the AKS cluster. The control plane waits for no pool, so neither can block the other.

// GoneOrDeleting reports whether the cluster has been deleted together with its pools, or is being deleted.
func (c Cluster) GoneOrDeleting() bool { return !c.Exists() || c.Deleting() }

// CanLoseSystemPool is nil if the named pool may be deleted or turned into a user pool. It looks at the pools in Azure,
// because those that no object describes count too.
func (c Cluster) CanLoseSystemPool(name string) error {
	system := slices.DeleteFunc(slices.Clone(c.AgentPoolProfiles), func(p Pool) bool {
		return !p.System() || strings.EqualFold(p.ProvisioningState, "Deleting")
	})
	if len(system) != 1 || !strings.EqualFold(system[0].Name, name) {
		return nil
	}
	return outcome.Block(infrav1.LastSystemPoolReason,
		"%s is the last system pool of %s, which AKS cannot do without; "+
			"add another pool with mode System, or delete the Cluster", name, c.ID.Label())
}
