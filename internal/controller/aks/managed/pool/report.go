package pool

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/nodes"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

// reportNodes also runs during operations, which add and replace nodes for a long time.
func (s steps) reportNodes(
	ctx context.Context, r *lifecycle.Request, in inputs, cluster aks.Cluster, found arm.Live,
) error {
	p := in.facts.Object
	if !found.Exists() || !r.Record.Has(found.ID) {
		return nil
	}
	if !found.Succeeded() && !p.Status.Ready {
		return outcome.Wait(infrav1.CreatingReason, 0, "waiting for Azure: creating %s", found.ID.Label())
	}
	live, err := aks.ReadPool(found)
	if err != nil {
		return err
	}
	ids, err := nodes.ProviderIDs(ctx, r.Login().Azure, cluster, live)
	if err != nil {
		return err
	}
	p.Spec.ProviderIDList = ids
	p.Status.Replicas = new(int32(len(ids)))
	p.Status.Ready = true
	p.Status.Initialization.Provisioned = true
	if in.owner.ReplicasManagedExternally() {
		r.Kube.RequeueWithin(4 * s.env.Kube.Pace.Lag()) // no watch sees an autoscaler at work
	}
	return s.updateOwner(ctx, in, live)
}

func (s steps) updateOwner(ctx context.Context, in inputs, live aks.Pool) error {
	return client.IgnoreNotFound(nodes.ManagedMark.Follow(ctx, s.env.Kube.Client, in.owner, in.autoscaled, live))
}
