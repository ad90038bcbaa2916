// Package cluster reconciles AzureManagedClusters, which only pass their control plane's endpoint on.
package cluster

import (
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

type visit = lifecycle.Visit[*infrav1.AzureManagedCluster]

type steps struct{ *lifecycle.Env }

// Controller declares the controller of AzureManagedClusters. They own nothing in Azure, and so have no finalizer.
func Controller(env *lifecycle.Env) gate.Controller {
	return lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureManagedCluster]{
		Name: "azuremanagedcluster", Kind: kinds.AzureManagedCluster, Workers: env.ClusterWorkers, Steps: steps{env},
		Ignores: func(c *infrav1.AzureManagedCluster) bool { return capi.Annotated(c, capi.ManagedByAnnotation) },
		Built:   func(c *infrav1.AzureManagedCluster) bool { return c.Status.Ready },
		Watches: []gate.Watch{env.WatchClusters(kinds.AzureManagedCluster), env.WatchManagedControlPlanes(kinds.AzureManagedCluster)},
	})
}

func (s steps) Sync(ctx context.Context, v *visit) error {
	plane, err := s.ManagedControlPlaneOf(ctx, v.Cluster)
	switch {
	case err != nil:
		return err
	case plane == nil:
		return lifecycle.NoManagedControlPlane(v.Cluster)
	case plane.Spec.ControlPlaneEndpoint.Host == "":
		return outcome.Block(infrav1.WaitingForControlPlaneReason,
			"waiting for AzureManagedControlPlane %s to have an endpoint; its Ready condition says what it needs", plane.Name)
	}
	c := v.Object
	c.Spec.ControlPlaneEndpoint = plane.Spec.ControlPlaneEndpoint
	c.Status.Ready, c.Status.Initialization.Provisioned = true, true
	return nil
}

// Deletion is never asked for, since there is no finalizer to hold the object.
func (steps) Deletion(context.Context, *visit, lifecycle.Homes) (lifecycle.Deletion, error) {
	return lifecycle.Deletion{}, nil
}
