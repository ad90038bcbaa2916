package gather

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/nodes"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

// ASOClusterSettings are what a control plane and its Cluster decide about the ManagedCluster.
func ASOClusterSettings(plane *infrav1.AzureASOManagedControlPlane, cluster *capi.Cluster) aso.ClusterSettings {
	return aso.ClusterSettings{
		Version:       plane.Spec.Version,
		PodRanges:     cluster.Spec.ClusterNetwork.Pods.CIDRBlocks,
		ServiceRanges: cluster.Spec.ClusterNetwork.Services.CIDRBlocks,
	}
}

// ASOPoolSettings are what a MachinePool decides about its agent pool.
func ASOPoolSettings(owner *capi.MachinePool) aso.PoolSettings {
	return aso.PoolSettings{
		Version:    owner.Spec.Template.Spec.Version,
		Replicas:   owner.Spec.Replicas,
		Autoscaled: owner.ReplicasManagedExternally(),
		External:   nodes.ASOMark.ManagedByOthers(owner),
	}
}

// FirstASOPools are the agent pools to create a control plane's AKS cluster with.
func FirstASOPools(
	ctx context.Context, from client.Reader, plane client.Object, ns aso.Namespace, cluster *aso.Resource,
) ([]*aso.Resource, error) {
	var list infrav1.AzureASOManagedMachinePoolList
	if err := from.List(ctx, &list, kinds.OfSameCluster(plane)...); kinds.IgnoreAbsent(err) != nil {
		return nil, err
	}
	var pools []*aso.Resource
	for i := range list.Items {
		obj := &list.Items[i]
		if capi.GoneOrDeleting(obj) {
			continue
		}
		owner, err := MachinePool(ctx, from, obj)
		if err != nil {
			return nil, err
		}
		if owner != nil && owner.Spec.Template.Spec.InfrastructureRef.Name != obj.Name {
			continue // it is a copy
		}
		pool, err := firstASOPool(obj, owner, ns, cluster)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", labelOf(obj), err)
		}
		if pool.ID.Parent().Is(cluster.ID) && pool.Policy != aso.PolicySkip {
			pools = append(pools, pool)
		}
	}
	return pools, nil
}

func firstASOPool(
	obj *infrav1.AzureASOManagedMachinePool, owner *capi.MachinePool, ns aso.Namespace, cluster *aso.Resource,
) (*aso.Resource, error) {
	if owner == nil {
		return nil, NoOwner(obj)
	}
	pool, err := ns.FirstPool(cluster, obj.Spec.Resources, ASOPoolSettings(owner))
	if err != nil {
		return nil, err
	}
	// Until the object's record has the pool, deleting the object would leave the pool behind.
	if PinsOf(obj).Main() != pool.ID {
		return nil, outcome.Block(infrav1.WaitingForSystemPoolReason,
			"waiting for it to be accepted; its Ready condition says how that stands")
	}
	return pool, nil
}
