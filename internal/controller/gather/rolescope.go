package gather

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	vmplan "github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// oldestOnSubscription reports whether the cluster's oldest machine or pool with a default role has that role on the
// subscription. It only looks for an object that has yet to choose the scope of its own role.
func (g *Gatherer) oldestOnSubscription(ctx context.Context, asker client.Object, r *record.Record) bool {
	if !vmplan.ChoosesRoleScope(vmSpecOf(asker), r.Defaults()) {
		return false
	}
	var oldest client.Object
	for _, kind := range kinds.Select(func(i kinds.Info) bool { return i.Member && i.Enabled(g.features) }) {
		for _, obj := range kinds.ListBestEffort(ctx, g.reader, kind, kinds.OfSameCluster(asker)...) {
			older := oldest == nil || obj.GetCreationTimestamp().Time.Before(oldest.GetCreationTimestamp().Time)
			if older && obj.GetUID() != asker.GetUID() && vmplan.HasDefaultRole(vmSpecOf(obj)) {
				oldest = obj
			}
		}
	}
	if oldest == nil {
		return false
	}
	theirs, _ := record.Read(oldest) // one that cannot be read is empty
	return vmplan.HasRoleOnSubscription(vmSpecOf(oldest), theirs.Defaults())
}

func vmSpecOf(obj client.Object) vmplan.Spec {
	switch obj := obj.(type) {
	case *infrav1.AzureMachine:
		return vmplan.SpecOfMachine(obj.Spec)
	case *infrav1.AzureMachinePool:
		return vmplan.SpecOfPool(obj)
	}
	return vmplan.Spec{}
}
