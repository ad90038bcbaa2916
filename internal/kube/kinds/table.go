package kinds

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// Info is what is known about a kind that capaz has a controller for.
type Info struct {
	Kind *gate.Kind
	// Feature is the feature gate that turns the kind's controller on, if it has one.
	Feature Feature
	// Finalizer holds an object until its Azure resources are gone. A kind without a record has none.
	Finalizer string

	// Owner is the kind of Cluster API's object that refers to an object of this kind.
	Owner *gate.Kind
	// ControlPlane is set if a Cluster refers to the object in spec.controlPlaneRef.
	ControlPlane bool
	// GoesWith are the kinds whose CRDs take the object along when they are deleted, which is no order to destroy
	// anything in Azure.
	GoesWith []*gate.Kind
	// Parents are the kinds whose deletion policy the object follows when its cluster is deleted.
	Parents []*gate.Kind
	// Waits says for which of its children the object's deletion waits.
	Waits Waits

	// Member is set if the object's resources have its own name in their names and tags.
	Member bool
	// Sweeps is set if the object's deletion also removes all else that has the cluster's tags.
	Sweeps bool
}

// Feature names a feature gate.
type Feature string

// As in CAPZ, the managed kinds go with the MachinePool gate.
const (
	MachinePoolFeature Feature = "MachinePool"
	ASOFeature         Feature = "ASOAPI"
)

// Waits says for which of its children a deletion waits.
type Waits int

const (
	// WaitsForNone is for an AKS control plane, whose pools are deleted with it.
	WaitsForNone Waits = iota
	// WaitsWhileClusterLives keeps a stray delete from taking the network away from running machines.
	WaitsWhileClusterLives
	// WaitsForAll lets the children read the object's manifests for as long as they need to.
	WaitsForAll
)

// Ours is the one list of the kinds that capaz has a controller for.
var Ours = []Info{
	{
		Kind:      AzureCluster,
		Finalizer: infrav1.ClusterFinalizer,
		Owner:     Cluster,
		GoesWith:  []*gate.Kind{Cluster},
		Waits:     WaitsWhileClusterLives,
		Sweeps:    true,
	},
	{
		Kind:      AzureMachine,
		Finalizer: infrav1.MachineFinalizer,
		Owner:     Machine,
		GoesWith:  []*gate.Kind{Machine, Cluster},
		Parents:   []*gate.Kind{AzureCluster},
		Member:    true,
	},
	{
		Kind:      AzureMachinePool,
		Feature:   MachinePoolFeature,
		Finalizer: infrav1.MachinePoolFinalizer,
		Owner:     MachinePool,
		GoesWith:  []*gate.Kind{MachinePool, Cluster},
		Parents:   []*gate.Kind{AzureCluster, AzureManagedControlPlane},
		Member:    true,
	},
	{
		Kind:    AzureMachinePoolMachine,
		Feature: MachinePoolFeature,
		Owner:   Machine,
	},
	{
		Kind:    AzureManagedCluster,
		Feature: MachinePoolFeature,
		Owner:   Cluster,
	},
	{
		Kind:         AzureManagedControlPlane,
		Feature:      MachinePoolFeature,
		Finalizer:    infrav1.ManagedControlPlaneFinalizer,
		Owner:        Cluster,
		ControlPlane: true,
		GoesWith:     []*gate.Kind{Cluster},
		Waits:        WaitsForNone,
		Sweeps:       true,
	},
	{
		Kind:      AzureManagedMachinePool,
		Feature:   MachinePoolFeature,
		Finalizer: infrav1.ClusterFinalizer, // CAPZ gives this kind the finalizer of an AzureCluster
		Owner:     MachinePool,
		GoesWith:  []*gate.Kind{MachinePool, Cluster, AzureManagedControlPlane},
		Parents:   []*gate.Kind{AzureManagedControlPlane},
	},
	{
		Kind:      ASOCluster,
		Feature:   ASOFeature,
		Finalizer: infrav1.InlineFinalizer,
		Owner:     Cluster,
		GoesWith:  []*gate.Kind{Cluster},
		Waits:     WaitsForAll,
	},
	{
		Kind:         ASOControlPlane,
		Feature:      ASOFeature,
		Finalizer:    infrav1.InlineControlPlaneFinalizer,
		Owner:        Cluster,
		ControlPlane: true,
		GoesWith:     []*gate.Kind{Cluster},
		Parents:      []*gate.Kind{ASOCluster},
	},
	{
		Kind:      ASOPool,
		Feature:   ASOFeature,
		Finalizer: infrav1.InlineFinalizer,
		Owner:     MachinePool,
		GoesWith:  []*gate.Kind{Cluster, MachinePool, ASOControlPlane},
		Parents:   []*gate.Kind{ASOControlPlane, ASOCluster},
	},
	{Kind: AzureClusterIdentity},
	{Kind: AzureMachineTemplate},
}

// Of returns a kind's row of Ours, or the zero Info for one of Cluster API's kinds.
func Of(kind *gate.Kind) Info {
	if i := slices.IndexFunc(Ours, func(info Info) bool { return info.Kind == kind }); i >= 0 {
		return Ours[i]
	}
	return Info{}
}

// OfObject is the kind of one of capaz's objects, or nil. An object that was read as a Go type need not say it itself.
func OfObject(obj client.Object) *gate.Kind {
	for _, info := range Ours {
		if reflect.TypeOf(info.Kind.Object) == reflect.TypeOf(obj) {
			return info.Kind
		}
	}
	return nil
}

// Select lists the kinds of Ours that match.
func Select(matches func(Info) bool) []*gate.Kind {
	var selected []*gate.Kind
	for _, info := range Ours {
		if matches(info) {
			selected = append(selected, info.Kind)
		}
	}
	return selected
}

// Enabled reports whether the feature gates leave the kind's controller on.
func (i Info) Enabled(gates features.Gates) bool {
	switch i.Feature {
	case MachinePoolFeature:
		return gates.MachinePool
	case ASOFeature:
		return gates.ASOAPI
	}
	return true
}

// HasRecord reports whether the kind's objects keep a record of Azure resources.
func (i Info) HasRecord() bool { return i.Finalizer != "" }

// RefIn is the reference with which an owner would refer to an object of the kind.
func (i Info) RefIn(owner client.Object) capi.Ref {
	switch owner := owner.(type) {
	case *capi.Machine:
		return owner.Spec.InfrastructureRef
	case *capi.MachinePool:
		return owner.Spec.Template.Spec.InfrastructureRef
	case *capi.Cluster:
		if i.ControlPlane {
			return owner.Spec.ControlPlaneRef
		}
		return owner.Spec.InfrastructureRef
	}
	return capi.Ref{}
}

// RefField is the path of that reference in the owner.
func (i Info) RefField() string {
	switch {
	case i.Owner == MachinePool:
		return "spec.template.spec.infrastructureRef"
	case i.ControlPlane:
		return "spec.controlPlaneRef"
	}
	return "spec.infrastructureRef"
}

// NameIn is the name of the object of this kind that an owner refers to. It is empty if the owner refers to none, or
// to another kind.
func (i Info) NameIn(owner client.Object) string {
	if ref := i.RefIn(owner); ref.Is(i.Kind.Group, i.Kind.Name) {
		return ref.Name
	}
	return ""
}

// ManagedElsewhere reports whether another program builds an object and writes its status. Cluster API allows that for
// a Cluster's infrastructure.
func (i Info) ManagedElsewhere(obj metav1.Object) bool {
	return i.Owner == Cluster && !i.ControlPlane && capi.Annotated(obj, capi.ManagedByAnnotation)
}
