// Package controlplane reconciles AzureManagedControlPlanes: an AKS cluster, its group and
// network, and the Secrets through which it is reached.
package controlplane

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/output"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

type visit = lifecycle.Visit[*infrav1.AzureManagedControlPlane]

type steps struct {
	*lifecycle.Env
	kubeconfigs *output.Kubeconfigs
}

// Controller declares the controller of AzureManagedControlPlanes.
func Controller(env *lifecycle.Env) gate.Controller {
	s := steps{env, &output.Kubeconfigs{Clock: env.Clock}}
	return lifecycle.Controller(env, lifecycle.Config[*infrav1.AzureManagedControlPlane]{
		Name: "azuremanagedcontrolplane", Kind: kinds.AzureManagedControlPlane, Finalizer: infrav1.ManagedControlPlaneFinalizer,
		Owners: []*gate.Kind{kinds.Cluster}, Workers: env.ClusterWorkers, Steps: s,
		Watches: []gate.Watch{
			env.WatchClusters(kinds.AzureManagedControlPlane),
			env.WatchIdentities(kinds.AzureManagedControlPlane),
			{Kind: kinds.AzureManagedMachinePool, Predicates: lifecycle.Changed(poolDiffers), Map: s.concernedWithPool},
			{Kind: kinds.MachinePool, Predicates: lifecycle.Changed((*capi.MachinePool).Differs), Map: s.concernedWithPool},
		},
	})
}

func (s steps) Sync(ctx context.Context, v *visit) error {
	c := v.Object
	if capi.OwnerName(c, "Cluster") == "" {
		return outcome.Block(infrav1.WaitingForOwnerReason,
			"waiting for a Cluster to own this object; create one whose spec.controlPlaneRef names it, and check that Cluster API's manager is running")
	}
	controllerutil.RemoveFinalizer(c, infrav1.ClusterFinalizer) // early releases of CAPZ put it here
	facts := s.ControlPlaneFacts(c, v.Cluster, v.Record)
	azure, err := s.open(ctx, v, facts)
	if err != nil {
		s.renewDespiteSpec(ctx, v)
		return err
	}
	// A cluster that CAPZ reported ready has been there, though no record says so.
	if c.Status.Ready {
		v.Record.MarkProvisioned()
	}

	live, err := s.converge(ctx, v, azure, facts)
	if taken := azure.Taken(live.Live); taken != nil {
		live, err = aks.Cluster{}, taken
	}
	if !c.Status.Ready && !v.Record.Entry(facts.ID()).Seen {
		return err // the cluster is not up yet, or is someone else's
	}
	published := s.publish(ctx, v, live, err)
	if published == nil && live.Exists() {
		initialize(c, live)
		s.publishClusterInfo(ctx, v)
	}
	return cmp.Or(s.reportAvailability(ctx, v, azure.Azure, live, err), err, published)
}

func (s steps) open(ctx context.Context, v *visit, facts plan.ControlPlane) (*converge.Pass, error) {
	place, err := facts.Place()
	if err != nil {
		return nil, err
	}
	id, err := identityOf(v.Object)
	if err != nil {
		return nil, err
	}
	azure, err := v.Open(ctx, place, id)
	return azure, lifecycle.InManagedTerms(err)
}

func identityOf(c *infrav1.AzureManagedControlPlane) (client.ObjectKey, error) {
	return identity.RefIn(infrav1.AzureManagedControlPlaneKind, c.Namespace, c.Spec.IdentityRef)
}

// converge also returns the AKS cluster as it was last read, or the zero value if it could not be.
func (s steps) converge(ctx context.Context, v *visit, azure *converge.Pass, facts plan.ControlPlane) (aks.Cluster, error) {
	found, err := azure.Observe(ctx, facts.ID())
	if err != nil {
		return aks.Cluster{}, err
	}
	live, err := aks.ReadCluster(found)
	if err := cmp.Or(err, standstill(v, live), facts.Check()); err != nil {
		return live, err
	}
	facts.Defaults, facts.Inputs = v.Record.Defaults(), v.Inputs(ctx)
	if !live.Exists() {
		if facts.Pools, err = s.firstPools(ctx, v, facts); err != nil {
			return live, err
		}
	}

	result := azure.Apply(ctx, facts.Graph)
	v.Report(result, conditionTypes)
	v.Object.Status.LongRunningOperationStates = nil // CAPZ's; the resources themselves tell how they ended
	if found = result.Observed.Get(facts.ID()); found.Exists() {
		live, err = aks.ReadCluster(found)
	}
	return live, cmp.Or(result.Err, err)
}

// standstill is why nothing may be asked of Azure now, if that is so.
func standstill(v *visit, live aks.Cluster) error {
	if aks.Going(v.Cluster) {
		return outcome.Wait(infrav1.DeletingReason, outcome.LongestBackoff,
			"Cluster %s is being deleted; the AKS cluster follows once Cluster API has removed the MachinePools", v.Cluster.Name)
	}
	return live.CanChange()
}
