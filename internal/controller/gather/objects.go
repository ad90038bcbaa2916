package gather

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Cluster finds the Cluster that obj belongs to. It returns nil if there is none.
func Cluster(ctx context.Context, from client.Reader, obj metav1.Object) (*capi.Cluster, error) {
	return Find[capi.Cluster](ctx, from, obj.GetNamespace(), capi.ClusterName(obj))
}

// Machine finds the Machine that owns obj. It returns nil if there is none.
func Machine(ctx context.Context, from client.Reader, obj metav1.Object) (*capi.Machine, error) {
	return Find[capi.Machine](ctx, from, obj.GetNamespace(), capi.OwnerName(obj, kinds.Machine.Name))
}

// MachinePool finds the MachinePool that owns obj. It returns nil if there is none.
func MachinePool(ctx context.Context, from client.Reader, obj metav1.Object) (*capi.MachinePool, error) {
	return Find[capi.MachinePool](ctx, from, obj.GetNamespace(), capi.OwnerName(obj, kinds.MachinePool.Name))
}

// NoOwner is the halt for an object that its owner in Cluster API has not claimed.
func NoOwner(obj client.Object) error {
	info := kinds.Of(kinds.OfObject(obj))
	return outcome.Block(infrav1.WaitingForOwnerReason,
		"waiting for a %s to own this object; create one whose %s names it, "+
			"and check that Cluster API's manager is running", info.Owner.Name, info.RefField())
}

// NoCluster is the halt for an object whose Cluster was not found.
func NoCluster(obj client.Object) error {
	name := capi.ClusterName(obj)
	if name == "" || kinds.Of(kinds.OfObject(obj)).Owner == kinds.Cluster {
		return NoOwner(obj)
	}
	return outcome.Block(infrav1.WaitingForOwnerReason,
		"waiting for Cluster %s, which this object belongs to; create it", name)
}

// Sibling finds the object of a kind that stands for the same cluster as obj: the one that the Cluster refers to or, if
// the Cluster is nil, the one with a record. It returns nil if there is none.
func Sibling(
	ctx context.Context, from client.Reader, kind *gate.Kind, obj client.Object, cluster *capi.Cluster,
) (client.Object, error) {
	if cluster != nil {
		ref := kinds.Of(kind).RefIn(cluster)
		if !ref.Is(kind.Group, kind.Name) {
			return nil, nil
		}
		return kinds.Get(ctx, from, kind, client.ObjectKey{Namespace: obj.GetNamespace(), Name: ref.Name})
	}
	siblings, err := kinds.List(ctx, from, kind, kinds.OfSameCluster(obj)...)
	siblings = slices.DeleteFunc(siblings, func(sibling client.Object) bool { return record.Foreign(sibling) })
	if len(siblings) == 0 {
		return nil, err
	}
	withRecord := slices.IndexFunc(siblings, func(sibling client.Object) bool {
		return record.HeadOf(sibling).HasPlace
	})
	return siblings[max(0, withRecord)], nil
}

// Find returns nil for an object that does not exist, and an error if its kind cannot be read.
func Find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, from client.Reader, namespace, name string) (P, error) {
	obj := P(new(T))
	if err := from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// referredTo finds the object of a kind that a Cluster refers to. It returns nil if there is none.
func referredTo[T any, P interface {
	*T
	client.Object
}](ctx context.Context, from client.Reader, cluster *capi.Cluster, kind *gate.Kind) (P, error) {
	ref := kinds.Of(kind).RefIn(cluster)
	if !ref.Is(kind.Group, kind.Name) {
		return nil, nil
	}
	return Find[T, P](ctx, from, cluster.Namespace, ref.Name)
}
