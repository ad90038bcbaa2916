package lifecycle

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// relation is how the objects of a kind stand to the others of their cluster.
type relation struct {
	kind *gate.Kind
	// owner is the kind of Cluster API's object that refers to one of this kind.
	owner *gate.Kind
	// controlPlane is set if a Cluster refers to it in spec.controlPlaneRef.
	controlPlane bool
	// homes are the kinds whose deletion policy it follows when the cluster ends.
	homes []*gate.Kind
	// member is set if its resources carry its own name, in their names and tags.
	member bool
	// sweeps is set if it answers for all that has the cluster's tags.
	sweeps bool
	// waits says for which of its followers its deletion waits.
	waits waiting
}

type waiting int

const (
	// waitsForNone is for an AKS control plane, whose pools go with it.
	waitsForNone waiting = iota
	// waitsWhileClusterLives keeps a stray delete from taking the network from under running machines.
	waitsWhileClusterLives
	// waitsForAll lets the followers read its manifests for as long as they need to.
	waitsForAll
)

var relations = []relation{
	{kind: kinds.AzureCluster, owner: kinds.Cluster, sweeps: true, waits: waitsWhileClusterLives},
	{kind: kinds.AzureMachine, owner: kinds.Machine, member: true, homes: []*gate.Kind{kinds.AzureCluster}},
	{
		kind: kinds.AzureMachinePool, owner: kinds.MachinePool, member: true,
		homes: []*gate.Kind{kinds.AzureCluster, kinds.AzureManagedControlPlane},
	},
	{kind: kinds.AzureManagedCluster, owner: kinds.Cluster},
	{kind: kinds.AzureManagedControlPlane, owner: kinds.Cluster, controlPlane: true, sweeps: true, waits: waitsForNone},
	{kind: kinds.AzureManagedMachinePool, owner: kinds.MachinePool, homes: []*gate.Kind{kinds.AzureManagedControlPlane}},
	{kind: kinds.InlineCluster, owner: kinds.Cluster, waits: waitsForAll},
	{kind: kinds.InlineControlPlane, owner: kinds.Cluster, controlPlane: true, homes: []*gate.Kind{kinds.InlineCluster}},
	{kind: kinds.InlinePool, owner: kinds.MachinePool, homes: []*gate.Kind{kinds.InlineControlPlane, kinds.InlineCluster}},
}

func relationOf(kind *gate.Kind) relation {
	return relations[slices.IndexFunc(relations, func(r relation) bool { return r.kind == kind })]
}

// serves reports whether the feature gates leave a kind's controller on.
func (e *Env) serves(kind *gate.Kind) bool {
	switch {
	case slices.Contains(kinds.Inline, kind):
		return e.Features.ASOAPI
	case kind == kinds.AzureCluster, kind == kinds.AzureMachine:
		return true
	}
	return e.Features.MachinePool
}

// followersOf are the served kinds that follow the deletion policy of a kind.
func (e *Env) followersOf(kind *gate.Kind) (followers []*gate.Kind) {
	for _, r := range relations {
		if e.serves(r.kind) && slices.Contains(r.homes, kind) {
			followers = append(followers, r.kind)
		}
	}
	return followers
}

// refIn is the reference with which an owner would refer to an object of the kind.
func (r relation) refIn(owner client.Object) capi.Ref {
	switch owner := owner.(type) {
	case *capi.Machine:
		return owner.Spec.InfrastructureRef
	case *capi.MachinePool:
		return owner.Spec.Template.Spec.InfrastructureRef
	case *capi.Cluster:
		if r.controlPlane {
			return owner.Spec.ControlPlaneRef
		}
		return owner.Spec.InfrastructureRef
	}
	return capi.Ref{}
}

// SiblingOf finds the object of a kind that stands for the same cluster as obj: the one that the Cluster
// refers to or, if that is nil, the one with a record. It returns nil if there is none.
func (e *Env) SiblingOf(ctx context.Context, kind *gate.Kind, obj client.Object, cluster *capi.Cluster) (client.Object, error) {
	if cluster != nil {
		ref := relationOf(kind).refIn(cluster)
		if !ref.Is(kind.Group, kind.Name) {
			return nil, nil
		}
		return kinds.Get(ctx, e.Gate, kind, client.ObjectKey{Namespace: obj.GetNamespace(), Name: ref.Name})
	}
	siblings, err := kinds.List(ctx, e.Gate, kind, OfSameCluster(obj)...)
	siblings = slices.DeleteFunc(siblings, func(sibling client.Object) bool { return record.Foreign(sibling) })
	if len(siblings) == 0 {
		return nil, err
	}
	return siblings[max(0, slices.IndexFunc(siblings, func(s client.Object) bool { return record.HeadOf(s).Pinned }))], nil
}

// OfSameCluster selects, from a cache, the objects that belong to the same Cluster as obj.
func OfSameCluster(obj client.Object) []client.ListOption {
	return []client.ListOption{client.InNamespace(obj.GetNamespace()), client.MatchingFields{kinds.ByCluster: ClusterNameOf(obj)}}
}

// ClusterNameOf names the Cluster of an object, which may have lost its owner and its label.
func ClusterNameOf(obj client.Object) string {
	if pool, ok := obj.(*capi.MachinePool); ok {
		return pool.Spec.ClusterName
	}
	return cmp.Or(capi.ClusterName(obj), record.HeadOf(obj).Cluster)
}
