// Package controlplane reconciles AzureManagedControlPlanes: an AKS cluster, its group and network, and the Secrets
// through which it is reached.
package controlplane

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/kubeconfig"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	managedplan "github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
)

type controlPlane = infrav1.AzureManagedControlPlane

// Options are the manager's settings for this controller.
type Options struct {
	Workers int
	// Workload is the only way to a workload cluster. A dry run has none.
	Workload client.NewClientFunc
}

type steps struct {
	env         *lifecycle.Env
	workload    client.NewClientFunc
	kubeconfigs *kubeconfig.Keeper
}

// Controller declares the controller of AzureManagedControlPlanes.
func Controller(env *lifecycle.Env, o Options) gate.Controller {
	watch := watches.For(env.Kube.Cache, kinds.AzureManagedControlPlane)
	return lifecycle.Controller(env, lifecycle.Config[*controlPlane]{
		Name:    "azuremanagedcontrolplane",
		Kind:    kinds.AzureManagedControlPlane,
		Workers: o.Workers,
		Watches: []gate.Watch{
			watch.Clusters(),
			watch.Identities(),
			watches.Mapped(kinds.AzureManagedMachinePool, watches.Changed(poolDiffers), controlPlaneOfPool(watch)),
			watches.Mapped(kinds.MachinePool, watches.Changed((*capi.MachinePool).Differs), controlPlaneOfPool(watch)),
		},
		Steps: steps{env: env, workload: o.Workload, kubeconfigs: kubeconfig.NewKeeper(env.Kube)},
	})
}

func (s steps) Sync(ctx context.Context, r *lifecycle.Request, c *controlPlane) error {
	if capi.OwnerName(c, kinds.Cluster.Name) == "" {
		return gather.NoOwner(c)
	}
	removeCAPZsOldFinalizer(c)
	facts := s.env.Gather.ControlPlaneFacts(c, r.Cluster, r.Record)
	engine, err := open(ctx, r, facts)
	if err != nil {
		s.renewTokenOnly(ctx, r, c)
		return err
	}
	// A cluster that CAPZ reported ready has existed in Azure, though no record says so.
	if c.Status.Ready {
		r.Record.MarkProvisioned()
	}

	live, applyErr := s.apply(ctx, r, engine, facts)
	if notOurs := engine.CheckOwner(live.Live); notOurs != nil {
		live = aks.Cluster{}
		applyErr = notOurs
	}
	if !c.Status.Ready && !r.Record.Entry(facts.ID()).NeverRebuild {
		return applyErr // the cluster is not up yet, or is someone else's
	}
	publishErr := s.publish(ctx, r, c, live, applyErr)
	if publishErr == nil && live.Exists() {
		initialize(r, c, live)
		s.publishClusterInfo(ctx, r, c)
	}
	unavailable := s.reportAvailability(ctx, r, c, live, applyErr)
	return outcome.First(unavailable, applyErr, publishErr)
}

func open(ctx context.Context, r *lifecycle.Request, facts managedplan.ControlPlane) (*converge.Engine, error) {
	target, err := gather.ControlPlaneTarget(facts)
	if err != nil {
		return nil, err
	}
	return r.Open(ctx, target)
}

// apply also returns the AKS cluster as it was last read, or the zero value if it could not be read.
func (s steps) apply(
	ctx context.Context, r *lifecycle.Request, engine *converge.Engine, facts managedplan.ControlPlane,
) (aks.Cluster, error) {
	found, err := engine.Observe(ctx, facts.ID())
	if err != nil {
		return aks.Cluster{}, err
	}
	live, err := aks.ReadCluster(found)
	if err != nil {
		return live, err
	}
	if err := checkMayWrite(r.Cluster, live); err != nil {
		return live, err
	}
	if err := facts.Check(); err != nil {
		return live, err
	}
	facts.Defaults = r.Record.Defaults()
	if !live.Exists() {
		if facts.Pools, err = s.env.Gather.FirstPools(ctx, facts); err != nil {
			return live, err
		}
	}
	gather.AddPatchInputs(&facts, gather.Inputs(ctx, s.env.Kube.Client, r.Kube.Secrets, r.Kube.Key()))

	result := engine.Apply(ctx, facts.Graph)
	r.Report(result, conditionTypes)
	facts.Object.Status.LongRunningOperationStates = nil // only CAPZ uses these
	if after := result.Observed.Get(facts.ID()); after.Exists() {
		live, err = aks.ReadCluster(after)
	}
	return live, outcome.First(result.Err, err)
}

// checkMayWrite halts while the Cluster is being deleted, or AKS would refuse any change.
func checkMayWrite(cluster *capi.Cluster, live aks.Cluster) error {
	if capi.GoneOrDeleting(cluster) {
		return outcome.Wait(infrav1.DeletingReason, backoff.Longest,
			"Cluster %s is being deleted; the AKS cluster follows once Cluster API has removed the MachinePools",
			cluster.Name)
	}
	return live.CanChange()
}
