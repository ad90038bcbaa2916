// Package cluster reconciles AzureClusters: the group, the network and the API server's address.
package cluster

import (
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

type visit = lifecycle.Visit[*infrav1.AzureCluster]

type steps struct{ *lifecycle.Env }

// Controller declares the controller of AzureClusters.
func Controller(env *lifecycle.Env) gate.Controller {
	return lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureCluster]{
		Name: "azurecluster", Kind: kinds.AzureCluster, Finalizer: infrav1.ClusterFinalizer,
		Owners: []*gate.Kind{kinds.Cluster}, Workers: env.ClusterWorkers, Steps: steps{env},
		Ignores: func(c *infrav1.AzureCluster) bool { return capi.Annotated(c, capi.ManagedByAnnotation) },
		Built:   func(c *infrav1.AzureCluster) bool { return c.Status.Ready || c.Status.Initialization.Provisioned },
		Watches: []gate.Watch{env.WatchClusters(kinds.AzureCluster), env.WatchIdentities(kinds.AzureCluster)},
	})
}

func (s steps) Sync(ctx context.Context, v *visit) error {
	c := v.Object
	if capi.OwnerName(c, "Cluster") == "" {
		return lifecycle.NoOwner("Cluster")
	}
	if going := lifecycle.UnlessGoing("Cluster", v.Cluster); going != nil {
		s.noteBalancers(ctx, v)
		return going
	}
	azure, err := s.open(ctx, v)
	if err != nil {
		return err
	}
	if place := v.Record.Place(); !v.Record.Has(arm.GroupID(place.Subscription, place.Group)) {
		s.noteBalancers(ctx, v)
	}
	// A group that CAPZ reported ready has been there, though no record says so.
	if c.Status.Ready {
		v.Record.MarkProvisioned()
	}

	if err := s.reportFailureDomains(ctx, v, azure.Azure); err != nil {
		return err
	}
	cluster, err := plan.NewCluster(s.ClusterFacts(c, v.Cluster, v.Record))
	if err != nil {
		return err
	}
	return s.report(v, cluster, azure.Apply(ctx, cluster.Graph))
}

func (s steps) open(ctx context.Context, v *visit) (*converge.Pass, error) {
	place, err := plan.PlaceOf(v.Object, s.DefaultSubscription)
	if err != nil {
		return nil, err
	}
	id, err := identity.RefOf(v.Object)
	if err != nil {
		return nil, err
	}
	return v.Open(ctx, place, id)
}
