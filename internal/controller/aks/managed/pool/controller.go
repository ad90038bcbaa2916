// Package pool reconciles AzureManagedMachinePools: the agent pools of an AKS cluster.
package pool

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/nodes"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

type visit = lifecycle.Visit[*infrav1.AzureManagedMachinePool]

type steps struct{ *lifecycle.Env }

var conditionTypes = map[arm.Type]string{arm.AgentPools: infrav1.AgentPoolsReadyCondition}

// Controller declares the controller of AzureManagedMachinePools.
func Controller(env *lifecycle.Env) gate.Controller {
	kind := kinds.AzureManagedMachinePool
	return lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureManagedMachinePool]{
		// CAPZ gives this kind the finalizer of an AzureCluster.
		Name: "azuremanagedmachinepool", Kind: kind, Finalizer: infrav1.ClusterFinalizer,
		Owners:  []*gate.Kind{kinds.MachinePool, kinds.Cluster, kinds.AzureManagedControlPlane},
		Workers: env.PoolWorkers, Steps: steps{env},
		Watches: []gate.Watch{
			env.WatchMachinePools(kind), env.WatchClusters(kind), env.WatchManagedControlPlanes(kind), env.WatchIdentities(kind),
		},
	})
}

func (s steps) Sync(ctx context.Context, v *visit) error {
	metav1.SetMetaDataLabel(&v.Object.ObjectMeta, infrav1.AgentPoolModeLabel, string(v.Object.Spec.Mode))
	in, err := s.gather(ctx, v)
	if err != nil {
		return err
	}
	azure, err := v.Open(ctx, in.home.Place, in.home.Identity)
	if err != nil {
		return lifecycle.InManagedTerms(err)
	}
	// A pool that has given provider IDs has been there, though no record may say so.
	if len(v.Object.Spec.ProviderIDList) > 0 {
		v.Record.MarkProvisioned()
	}

	cluster, err := observeCluster(ctx, azure, in.home.ID())
	if err != nil {
		return err
	}
	if err := yieldName(ctx, v, azure, in.pool); err != nil {
		return err
	}
	if err := awaitCluster(ctx, v, azure, in, cluster); err != nil {
		return err
	}

	var held *outcome.Halt
	result := azure.Apply(ctx, in.pool.Graph(func(halt *outcome.Halt) { held = halt }))
	v.Report(result, conditionTypes)
	v.Object.Status.LongRunningOperationStates = nil // CAPZ's; the resources themselves tell how they ended
	if err := cmp.Or(result.Err, s.reportNodes(ctx, v, azure.Azure, in, cluster, result.Observed.Get(in.pool.ID()))); err != nil || held == nil {
		return err
	}
	return held
}

func observeCluster(ctx context.Context, azure *converge.Pass, id arm.ID) (aks.Cluster, error) {
	live, err := azure.Observe(ctx, id)
	if err != nil {
		return aks.Cluster{}, err
	}
	return aks.ReadCluster(live)
}

// awaitCluster is nil once the pool can be written. Until the cluster exists, it enters the pool in the
// record, which is the control plane's leave to create the pool along with it. The pool is then
// known not to have been found, so a change that is made meanwhile takes effect.
func awaitCluster(ctx context.Context, v *visit, azure *converge.Pass, in inputs, cluster aks.Cluster) error {
	plane := in.home.Object
	if !cluster.Exists() {
		for _, id := range v.Record.IDs() {
			if !id.Is(in.pool.ID()) {
				v.Record.Forget(id) // it was renamed before anything was made
			}
		}
		if err := azure.Expect(ctx, in.pool.Expected()); err != nil {
			return err
		}
	}
	// One whose creation has failed may be waiting for this very pool to be corrected.
	if !cluster.Exists() || !claimsCluster(in.home) || cluster.Busy() && !plane.Status.Initialized {
		return outcome.Block(infrav1.WaitingForControlPlaneReason,
			"waiting for the AKS cluster; the Ready condition of AzureManagedControlPlane %s says what that needs", plane.Name)
	}
	return cmp.Or(azure.Taken(cluster.Live), cluster.CanChange())
}

// claimsCluster reports whether the AKS cluster of that name is the control plane's, if there is one.
func claimsCluster(home lifecycle.ManagedHome) bool {
	return home.Object.Status.Initialized || home.Record.Has(home.ID())
}

// reportNodes goes on during operations, which add and replace nodes for a long time.
func (s steps) reportNodes(ctx context.Context, v *visit, azure *arm.Client, in inputs, cluster aks.Cluster, found arm.Live) error {
	p := v.Object
	if !found.Exists() || !v.Record.Has(found.ID) {
		return nil
	}
	if !found.Succeeded() && !p.Status.Ready {
		return outcome.Wait(infrav1.CreatingReason, 0, "waiting for Azure: creating %s", found.ID.Label())
	}
	live, err := aks.ReadPool(found)
	if err != nil {
		return err
	}
	ids, err := nodes.ProviderIDs(ctx, azure, cluster, live)
	if err != nil {
		return err
	}
	p.Spec.ProviderIDList, p.Status.Replicas = ids, new(int32(len(ids)))
	p.Status.Ready, p.Status.Initialization.Provisioned = true, true
	if in.owner.ReplicasManagedExternally() {
		v.LookAgainWithin(4 * s.Pace.Lag()) // no watch sees an autoscaler at work
	}
	return client.IgnoreNotFound(nodes.TypedMark.Follow(ctx, s.Client, in.owner, in.autoscaled, live))
}
