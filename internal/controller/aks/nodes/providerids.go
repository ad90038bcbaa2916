// Package nodes tells Cluster API which nodes an agent pool has, without asking the workload cluster.
package nodes

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// ProviderIDs lists a pool's nodes from the node resource group, sorted. It gives all of them or an
// error, because Cluster API deletes the Node of any that leaves the list.
func ProviderIDs(ctx context.Context, azure *arm.Client, cluster aks.Cluster, pool aks.Pool) ([]string, error) {
	group := arm.GroupID(cluster.ID.Subscription(), cluster.NodeResourceGroup)
	machines, found, err := machinesOf(ctx, azure.At(""), group, pool)
	if err != nil && !arm.Is(err, arm.NotFound) {
		return nil, fmt.Errorf("listing the nodes in %s: %w", group.Label(), err)
	}
	if err != nil || !found && pool.Count > 0 && !cluster.Stopped() {
		return nil, outcome.Wait(infrav1.WaitingForNodesReason, 0,
			"waiting for the nodes of agent pool %s to appear in %s", pool.Name, group.Label())
	}
	var ids []string
	for _, machine := range machines {
		ids = append(ids, machine.ID.ProviderID())
	}
	slices.Sort(ids)
	return ids, nil
}

// machinesOf also reports whether the group shows any sign of the pool. A scale set may be empty, as
// when all its spot VMs have been evicted.
func machinesOf(
	ctx context.Context, azure *arm.Client, group arm.ID, pool aks.Pool,
) (machines []arm.Live, found bool, err error) {
	ofAnotherPool := func(live arm.Live) bool {
		return !strings.EqualFold(cmp.Or(live.Tag("aks-managed-poolName"), live.Tag("poolName")), pool.Name)
	}
	if strings.EqualFold(pool.Type, "VirtualMachines") || strings.EqualFold(pool.Type, "AvailabilitySet") {
		vms, err := azure.List(ctx, group, arm.VMs, nil)
		machines = slices.DeleteFunc(vms, ofAnotherPool)
		return machines, len(machines) > 0, err
	}

	sets, err := azure.List(ctx, group, arm.ScaleSets, nil)
	if err != nil {
		return nil, false, err
	}
	for _, set := range slices.DeleteFunc(sets, ofAnotherPool) {
		instances, err := azure.List(ctx, set.ID, arm.ScaleSetInstances, nil)
		if err != nil {
			return nil, false, err
		}
		machines = append(machines, instances...)
		found = true
	}
	return machines, found, nil
}
