// Package cluster reconciles AzureClusters: the group, the network and the API server's address.
package cluster

import (
	"context"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
)

type steps struct{ env *lifecycle.Env }

// Controller declares the controller of AzureClusters.
func Controller(env *lifecycle.Env, workers int) gate.Controller {
	watch := watches.For(env.Kube.Cache, kinds.AzureCluster)
	return lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureCluster]{
		Name:    "azurecluster",
		Kind:    kinds.AzureCluster,
		Workers: workers,
		Watches: []gate.Watch{watch.Clusters(), watch.Identities()},
		Steps:   steps{env: env},
	})
}

func (s steps) Sync(ctx context.Context, r *lifecycle.Request, c *infrav1.AzureCluster) error {
	if capi.OwnerName(c, kinds.Cluster.Name) == "" {
		return gather.NoOwner(c)
	}
	if deleted := lifecycle.CheckNotDeleted(kinds.Cluster, r.Cluster); deleted != nil {
		s.recordServiceBalancers(ctx, r, c)
		return deleted
	}
	engine, err := s.open(ctx, r, c)
	if err != nil {
		return err
	}
	if place := r.Record.Place(); !r.Record.Has(arm.GroupID(place.Subscription, place.Group)) {
		s.recordServiceBalancers(ctx, r, c)
	}
	// A cluster that CAPZ reported ready has existed in Azure, though no record says so.
	if c.Status.Ready {
		r.Record.MarkProvisioned()
	}

	if err := reportFailureDomains(ctx, r, c); err != nil {
		return err
	}
	planned, err := clusterplan.New(s.env.Gather.ClusterFacts(c, r.Cluster, r.Record))
	if err != nil {
		return err
	}
	return report(ctx, r, c, planned, engine.Apply(ctx, planned.Graph))
}

func (s steps) open(ctx context.Context, r *lifecycle.Request, c *infrav1.AzureCluster) (*converge.Engine, error) {
	target, err := s.env.Gather.ClusterTarget(c)
	if err != nil {
		return nil, err
	}
	return r.Open(ctx, target)
}
