// Package cluster reconciles AzureManagedClusters, which only pass their control plane's endpoint on.
package cluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

type steps struct{ cache client.Reader }

// Controller declares the controller of AzureManagedClusters.
func Controller(env *lifecycle.Env, workers int) gate.Controller {
	watch := watches.For(env.Kube.Cache, kinds.AzureManagedCluster)
	return lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureManagedCluster]{
		Name:    "azuremanagedcluster",
		Kind:    kinds.AzureManagedCluster,
		Workers: workers,
		Watches: []gate.Watch{watch.Clusters(), watch.ManagedControlPlanes()},
		Steps:   steps{cache: env.Kube.Cache},
	})
}

func (s steps) Sync(ctx context.Context, r *lifecycle.Request, c *infrav1.AzureManagedCluster) error {
	plane, err := gather.ManagedControlPlane(ctx, s.cache, r.Cluster)
	if err != nil {
		return err
	}
	if plane.Spec.ControlPlaneEndpoint.Host == "" {
		return outcome.Block(infrav1.WaitingForControlPlaneReason,
			"waiting for AzureManagedControlPlane %s to have an endpoint; its Ready condition says what it needs",
			plane.Name)
	}
	c.Spec.ControlPlaneEndpoint = plane.Spec.ControlPlaneEndpoint
	c.Status.Ready = true
	c.Status.Initialization.Provisioned = true
	return nil
}

// Deletion is never called, because the kind owns nothing in Azure and so has no finalizer.
func (steps) Deletion(
	context.Context, *lifecycle.Request, *infrav1.AzureManagedCluster, lifecycle.Parents,
) (lifecycle.Deletion, error) {
	return lifecycle.Deletion{}, nil
}
