package gather

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/nodes"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	managedplan "github.com/capaz-project/capaz/v2/internal/plan/aks/managed"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// ManagedControlPlane finds a Cluster's AzureManagedControlPlane, and halts if there is none.
func ManagedControlPlane(
	ctx context.Context, from client.Reader, cluster *capi.Cluster,
) (*infrav1.AzureManagedControlPlane, error) {
	obj, err := referredTo[infrav1.AzureManagedControlPlane](ctx, from, cluster, kinds.AzureManagedControlPlane)
	if obj != nil || err != nil {
		return obj, err
	}
	return nil, outcome.Block(infrav1.WaitingForControlPlaneReason,
		"waiting for the AzureManagedControlPlane that spec.controlPlaneRef of Cluster %s names; "+
			"create it, or correct the reference", cluster.Name)
}

// ControlPlaneFacts are the inputs of an AzureManagedControlPlane's plan, less its first pools and what its patches
// read. The Cluster is nil if it has gone.
func (g *Gatherer) ControlPlaneFacts(
	obj *infrav1.AzureManagedControlPlane, cluster *capi.Cluster, r *record.Record,
) managedplan.ControlPlane {
	facts := managedplan.ControlPlane{
		Object:              obj,
		ClusterName:         capi.ClusterName(obj),
		Defaults:            r.Defaults(),
		DefaultSubscription: g.defaultSubscription,
	}
	if cluster != nil {
		facts.ClusterName = cluster.Name
		facts.PodRanges = cluster.Spec.ClusterNetwork.Pods.CIDRBlocks
		facts.ServiceRanges = cluster.Spec.ClusterNetwork.Services.CIDRBlocks
	}
	return facts
}

// ControlPlaneTarget is the target of an AzureManagedControlPlane, and so of its pools.
func ControlPlaneTarget(facts managedplan.ControlPlane) (Target, error) {
	place, err := facts.Place()
	if err != nil {
		return Target{}, err
	}
	id, err := IdentityOf(facts.Object)
	return Target{Place: place, Identity: id, Paths: managedplan.PlacePaths}, err
}

// AddPatchInputs reads what the patches of a control plane and of its first pools name. A read that fails is no error
// here, so that it blocks only the plan that needs it.
func AddPatchInputs(facts *managedplan.ControlPlane, read aso.Inputs) {
	facts.Inputs = map[aso.Store]managedplan.Input{}
	for stores := facts.UnreadInputs(); len(stores) > 0; stores = facts.UnreadInputs() {
		for _, store := range stores {
			data, err := read(store)
			facts.Inputs[store] = managedplan.Input{Data: data, Err: err}
		}
	}
}

// ControlPlane is an AzureManagedControlPlane as its pools see it.
type ControlPlane struct {
	Facts  managedplan.ControlPlane
	Record *record.Record
	Target Target
}

// ControlPlane resolves an AzureManagedControlPlane. Whatever stands in the way is a halt that names it. The facts and
// the record are returned even then, because a deletion needs no more.
func (g *Gatherer) ControlPlane(obj *infrav1.AzureManagedControlPlane, cluster *capi.Cluster) (ControlPlane, error) {
	r, err := record.Read(obj)
	plane := ControlPlane{Facts: g.ControlPlaneFacts(obj, cluster, r), Record: r}
	if err == nil {
		plane.Target, err = ControlPlaneTarget(plane.Facts)
	}
	if err == nil {
		err = plane.Target.CheckUnmoved(r)
	}
	if err != nil {
		return plane, fmt.Errorf("AzureManagedControlPlane %s: %w", obj.Name, err)
	}
	return plane, nil
}

// AgentPoolFacts are the inputs of an AzureManagedMachinePool's plan.
func AgentPoolFacts(
	obj *infrav1.AzureManagedMachinePool, owner *capi.MachinePool, plane managedplan.ControlPlane, r *record.Record,
) managedplan.AgentPool {
	return managedplan.AgentPool{
		Object:       obj,
		ControlPlane: plane,
		Defaults:     r.Defaults(),
		Replicas:     owner.Spec.Replicas,
		Version:      owner.Spec.Template.Spec.Version,
		External:     nodes.ManagedMark.ManagedByOthers(owner),
	}
}

// FirstPools are the agent pools to create an AKS cluster with. A pool counts once its own record lists it, so that
// none comes to exist that no object answers for.
func (g *Gatherer) FirstPools(ctx context.Context, plane managedplan.ControlPlane) ([]managedplan.AgentPool, error) {
	var list infrav1.AzureManagedMachinePoolList
	inCluster := client.MatchingFields{kinds.ByCluster: plane.ClusterName}
	if err := g.reader.List(ctx, &list, client.InNamespace(plane.Object.Namespace), inCluster); err != nil {
		return nil, err
	}
	var pools []managedplan.AgentPool
	named := map[string]bool{}
	for i := range list.Items {
		obj := &list.Items[i]
		owner, err := MachinePool(ctx, g.reader, obj)
		if err != nil {
			return nil, err
		}
		if capi.GoneOrDeleting(obj) || capi.GoneOrDeleting(owner) || capi.Paused(obj, nil) {
			continue
		}
		r, _ := record.Read(obj) // one that cannot be read lists nothing
		if pool := AgentPoolFacts(obj, owner, plane, r); r.Has(pool.ID()) && !named[pool.Name()] {
			pools = append(pools, pool)
			named[pool.Name()] = true
		}
	}
	return pools, nil
}
