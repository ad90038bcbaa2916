package aks

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Deletion has one order. A pool whose Cluster or control plane is Going asks nothing of Azure, since it
// goes with the AKS cluster. The control plane waits for no pool, so neither can hold the other up.

// Going reports whether an object is being deleted or, if it is nil, has gone.
func Going[T any, P interface {
	*T
	metav1.Object
}](obj P) bool {
	return obj == nil || obj.GetDeletionTimestamp() != nil
}

// Doomed reports whether the cluster takes its pools along, or has done so.
func (c Cluster) Doomed() bool { return !c.Exists() || c.Deleting() }

// CanSpare is nil if the named pool may be deleted or turned into a user pool. It goes by the pools
// in Azure, since those that no object describes count too.
func (c Cluster) CanSpare(name string) error {
	serves := func(p Pool) bool { return p.System() && !strings.EqualFold(p.ProvisioningState, "Deleting") }
	system := slices.DeleteFunc(slices.Clone(c.AgentPoolProfiles), func(p Pool) bool { return !serves(p) })
	if len(system) != 1 || !strings.EqualFold(system[0].Name, name) {
		return nil
	}
	return outcome.Block(infrav1.LastSystemPoolReason,
		"%s is the last system pool of %s, which AKS cannot do without; add another pool with mode System, or delete the Cluster", name, c.ID.Label())
}
