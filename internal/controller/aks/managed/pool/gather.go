package pool

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/nodes"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// inputs are the objects that a pool is built from.
type inputs struct {
	owner      *capi.MachinePool
	home       lifecycle.ManagedHome
	pool       plan.AgentPool
	autoscaled bool
}

func (s steps) gather(ctx context.Context, v *visit) (in inputs, err error) {
	if in.owner, err = s.MachinePoolOf(ctx, v.Object); err != nil {
		return in, err
	}
	if in.owner == nil {
		return in, lifecycle.NoOwner("MachinePool")
	}
	plane, err := s.ManagedControlPlaneOf(ctx, v.Cluster)
	switch {
	case err != nil:
		return in, err
	case plane == nil:
		return in, lifecycle.NoManagedControlPlane(v.Cluster)
	case aks.Going(v.Cluster), aks.Going(plane):
		return in, outcome.Wait(infrav1.DeletingReason, outcome.LongestBackoff, "the AKS cluster is being deleted, and this pool goes with it")
	}
	if in.home, err = s.ManagedHomeOf(plane, v.Cluster); err != nil {
		return in, err
	}
	in.pool = lifecycle.AgentPoolFacts(v.Object, in.owner, in.home.ControlPlane, v.Record)
	if in.autoscaled, err = in.pool.Check(); err != nil {
		return in, err
	}
	// The mark comes before the autoscaler does, so that nothing else sets the replicas meanwhile.
	return in, client.IgnoreNotFound(nodes.TypedMark.Follow(ctx, s.Client, in.owner, in.autoscaled, aks.Pool{}))
}

// yieldName halts if the agent pool is another object's, as happens when a ClusterClass's pool class is used twice.
func yieldName(ctx context.Context, v *visit, azure *converge.Pass, pool plan.AgentPool) error {
	holder, err := v.OtherHolder(ctx, pool.ID())
	if holder == "" {
		return err
	}
	if v.Record.Has(pool.ID()) {
		v.Record.Forget(pool.ID())
		if err := azure.Save(ctx); err != nil {
			return err
		}
	}
	return outcome.Block(infrav1.NotOwnedReason, "%s belongs to %s; set spec.name to another name", pool.ID().Label(), holder)
}
