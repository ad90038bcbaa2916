// Package pool reconciles AzureManagedMachinePools: the agent pools of an AKS cluster.
package pool

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/controller/gather"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/watches"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	managedplan "github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
)

type pool = infrav1.AzureManagedMachinePool

type steps struct{ env *lifecycle.Env }

var conditionTypes = map[arm.Type]string{arm.AgentPools: infrav1.AgentPoolsReadyCondition}

// Controller declares the controller of AzureManagedMachinePools.
func Controller(env *lifecycle.Env, workers int) gate.Controller {
	watch := watches.For(env.Kube.Cache, kinds.AzureManagedMachinePool)
	return lifecycle.Controller(env, lifecycle.Config[*pool]{
		Name:    "azuremanagedmachinepool",
		Kind:    kinds.AzureManagedMachinePool,
		Workers: workers,
		Watches: []gate.Watch{watch.MachinePools(), watch.Clusters(), watch.ManagedControlPlanes(), watch.Identities()},
		Steps:   steps{env: env},
	})
}

// inputs are what a pool is built from.
type inputs struct {
	owner      *capi.MachinePool
	plane      gather.ControlPlane
	facts      managedplan.AgentPool
	autoscaled bool
}

func (s steps) Sync(ctx context.Context, r *lifecycle.Request, p *pool) error {
	metav1.SetMetaDataLabel(&p.ObjectMeta, infrav1.AgentPoolModeLabel, string(p.Spec.Mode))
	in, err := s.gather(ctx, r, p)
	if err != nil {
		return err
	}
	// The MachinePool is marked before the autoscaler starts, so that nothing else sets its replicas meanwhile.
	if err := s.updateOwner(ctx, in, aks.Pool{}); err != nil {
		return err
	}
	engine, err := r.Open(ctx, in.plane.Target)
	if err != nil {
		return err
	}
	// A pool that has given provider IDs has existed in Azure, though no record may say so.
	if len(p.Spec.ProviderIDList) > 0 {
		r.Record.MarkProvisioned()
	}

	found, err := engine.Observe(ctx, in.plane.Facts.ID())
	if err != nil {
		return err
	}
	cluster, err := aks.ReadCluster(found)
	if err != nil {
		return err
	}
	if err := checkNameIsFree(ctx, r, in.facts.ID()); err != nil {
		return err
	}
	if err := awaitCluster(ctx, r, engine, in, cluster); err != nil {
		return err
	}

	result := engine.Apply(ctx, in.facts.Graph)
	r.Report(result, conditionTypes)
	p.Status.LongRunningOperationStates = nil // only CAPZ uses these
	reportErr := s.reportNodes(ctx, r, in, cluster, result.Observed.Get(in.facts.ID()))
	return outcome.First(result.Err, reportErr, result.Held.OrNil())
}

func (s steps) gather(ctx context.Context, r *lifecycle.Request, p *pool) (in inputs, err error) {
	if in.owner, err = gather.MachinePool(ctx, s.env.Kube.Cache, p); err != nil {
		return in, err
	}
	if in.owner == nil {
		return in, gather.NoOwner(p)
	}
	plane, err := gather.ManagedControlPlane(ctx, s.env.Kube.Cache, r.Cluster)
	if err != nil {
		return in, err
	}
	if capi.GoneOrDeleting(r.Cluster) || capi.GoneOrDeleting(plane) {
		return in, outcome.Wait(infrav1.DeletingReason, backoff.Longest,
			"the AKS cluster is being deleted, and this pool goes with it")
	}
	if in.plane, err = s.env.Gather.ControlPlane(plane, r.Cluster); err != nil {
		return in, err
	}
	in.facts = gather.AgentPoolFacts(p, in.owner, in.plane.Facts, r.Record)
	in.autoscaled, err = in.facts.Check()
	return in, err
}

// checkNameIsFree halts if the agent pool is another object's, as happens when a ClusterClass's pool class
// is used twice.
func checkNameIsFree(ctx context.Context, r *lifecycle.Request, id arm.ID) error {
	holder, err := r.Claims().OtherHolder(ctx, id, r.Record)
	if holder == "" {
		return err
	}
	if r.Record.Has(id) {
		r.Record.Forget(id)
		if err := r.SaveRecord(ctx); err != nil {
			return err
		}
	}
	return outcome.Block(infrav1.NotOwnedReason, "%s belongs to %s; set spec.name to another name", id.Label(), holder)
}

// awaitCluster halts until the pool can be written. While there is no cluster, it enters the pool in the record, which
// allows the control plane to create the pool with the cluster. The pool then counts as created and not as adopted, so
// a change that is made meanwhile takes effect.
func awaitCluster(
	ctx context.Context, r *lifecycle.Request, engine *converge.Engine, in inputs, cluster aks.Cluster,
) error {
	if !cluster.Exists() {
		for _, id := range r.Record.IDs() {
			if !id.Is(in.facts.ID()) {
				r.Record.Forget(id) // the pool was renamed before anything was created
			}
		}
		if err := engine.Expect(ctx, in.facts.Expected()); err != nil {
			return err
		}
	}
	plane := in.plane.Facts.Object
	isControlPlanes := plane.Status.Initialized || in.plane.Record.Has(in.plane.Facts.ID())
	// A cluster whose creation has failed is not waited for, because it may need this very pool to be corrected.
	beingCreated := cluster.Busy() && !plane.Status.Initialized
	if !cluster.Exists() || !isControlPlanes || beingCreated {
		return outcome.Block(infrav1.WaitingForControlPlaneReason,
			"waiting for the AKS cluster; the Ready condition of AzureManagedControlPlane %s says what that needs",
			plane.Name)
	}
	if err := engine.CheckOwner(cluster.Live); err != nil {
		return err
	}
	return cluster.CanChange()
}
