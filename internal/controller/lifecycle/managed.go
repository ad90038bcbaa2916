package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/nodes"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// ManagedControlPlaneOf finds a Cluster's AzureManagedControlPlane. It returns nil if there is none.
func (e *Env) ManagedControlPlaneOf(ctx context.Context, cluster *capi.Cluster) (*infrav1.AzureManagedControlPlane, error) {
	ref := cluster.Spec.ControlPlaneRef
	if !ref.Is(infrav1.GroupVersion.Group, infrav1.AzureManagedControlPlaneKind) {
		return nil, nil
	}
	return find[infrav1.AzureManagedControlPlane](ctx, e.Gate, cluster.Namespace, ref.Name)
}

// NoManagedControlPlane is the halt for a Cluster that lacks one.
func NoManagedControlPlane(cluster *capi.Cluster) error {
	return outcome.Block(infrav1.WaitingForControlPlaneReason,
		"waiting for the AzureManagedControlPlane that spec.controlPlaneRef of Cluster %s names; create it, or correct the reference", cluster.Name)
}

// ControlPlaneFacts are the inputs of an AzureManagedControlPlane's plan, less its pools. The Cluster may be gone.
func (e *Env) ControlPlaneFacts(obj *infrav1.AzureManagedControlPlane, cluster *capi.Cluster, r *record.Record) plan.ControlPlane {
	facts := plan.ControlPlane{Object: obj, ClusterName: capi.ClusterName(obj), Defaults: r.Defaults(), DefaultSubscription: e.DefaultSubscription}
	if cluster != nil {
		network := cluster.Spec.ClusterNetwork
		facts.ClusterName, facts.PodRanges, facts.ServiceRanges = cluster.Name, network.Pods.CIDRBlocks, network.Services.CIDRBlocks
	}
	return facts
}

// AgentPoolFacts are the inputs of an AzureManagedMachinePool's plan.
func AgentPoolFacts(obj *infrav1.AzureManagedMachinePool, owner *capi.MachinePool, plane plan.ControlPlane, r *record.Record) plan.AgentPool {
	return plan.AgentPool{
		Object: obj, ControlPlane: plane, Defaults: r.Defaults(),
		Replicas: owner.Spec.Replicas, Version: owner.Spec.Template.Spec.Version, External: nodes.TypedMark.ManagedByOthers(owner),
	}
}

// ManagedHome is an AzureManagedControlPlane as the objects that live in it see it.
type ManagedHome struct {
	plan.ControlPlane
	Record   *record.Record
	Place    record.Place
	Identity client.ObjectKey
}

// ManagedHomeOf resolves a control plane. Whatever stands in the way is a halt that names it.
func (e *Env) ManagedHomeOf(obj *infrav1.AzureManagedControlPlane, cluster *capi.Cluster) (home ManagedHome, err error) {
	home.Record, err = record.Read(obj)
	if home.ControlPlane = e.ControlPlaneFacts(obj, cluster, home.Record); err == nil {
		home.Place, err = home.ControlPlane.Place()
	}
	if err == nil {
		home.Identity, err = identity.RefIn(infrav1.AzureManagedControlPlaneKind, obj.Namespace, obj.Spec.IdentityRef)
	}
	if moved := home.Record.Place().Moved(home.Place); err == nil && home.Record.Pinned() && moved != "" {
		err = InManagedTerms(placeChanged(moved))
	}
	if err != nil {
		return home, fmt.Errorf("AzureManagedControlPlane %s: %w", obj.Name, err)
	}
	return home, nil
}

var managedTerms = strings.NewReplacer("spec.resourceGroup ", "spec.resourceGroupName ", "spec.networkSpec.vnet.", "spec.virtualNetwork.")

// InManagedTerms words a change of place with the field names of an AzureManagedControlPlane.
func InManagedTerms(err error) error {
	if halt := outcome.Of(err); halt != nil && halt.Reason == infrav1.PlaceChangedReason {
		halt.Message = managedTerms.Replace(halt.Message)
		return halt
	}
	return err
}

// WatchManagedControlPlanes wakes the objects of kind when something that they read of their control plane changes.
func (e *Env) WatchManagedControlPlanes(kind *gate.Kind) gate.Watch {
	return gate.Watch{Kind: kinds.AzureManagedControlPlane, Predicates: Changed(managedControlPlaneDiffers), Map: e.Siblings(kind)}
}

func managedControlPlaneDiffers(a, b *infrav1.AzureManagedControlPlane) bool {
	state := func(c *infrav1.AzureManagedControlPlane) [5]string {
		return [...]string{
			fmt.Sprint(c.Generation), c.Status.Version, capi.ClusterName(c),
			ConditionOf(c, infrav1.ManagedClusterRunningCondition).Reason, ConditionOf(c, infrav1.AvailableCondition).Reason,
		}
	}
	return state(a) != state(b) || !maps.Equal(a.Annotations, b.Annotations)
}
