package gather

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
)

// Infrastructure is a cluster as its machines and pools see it. They share it, and must not change it.
type Infrastructure struct {
	Target  Target
	Network *clusterplan.Network
	// Unready names the object that makes the network, for as long as that cannot be used.
	Unready string
}

// resolution is the Infrastructure of one revision of an AzureCluster and its Cluster.
type resolution struct {
	of    revision
	infra *Infrastructure
}

type revision struct {
	clusterUID                          types.UID
	clusterVersion, azureClusterVersion string
}

// Infrastructure resolves the AzureCluster of a Cluster. Whatever stands in the way is a halt that names the
// AzureCluster.
func (g *Gatherer) Infrastructure(ctx context.Context, cluster *capi.Cluster) (*Infrastructure, error) {
	obj, err := referredTo[infrav1.AzureCluster](ctx, g.reader, cluster, kinds.AzureCluster)
	if err != nil {
		return nil, err
	}
	if obj == nil {
		return nil, outcome.Block(infrav1.WaitingForClusterInfrastructureReason,
			"waiting for the AzureCluster that spec.infrastructureRef of Cluster %s names; "+
				"create it, or correct the reference", cluster.Name)
	}

	current := revision{cluster.UID, cluster.ResourceVersion, obj.ResourceVersion}
	known, _ := g.resolved.Get(obj.UID)
	if last, ok := known.(resolution); ok && last.of == current {
		return last.infra, nil
	}
	infra, err := g.resolve(obj, cluster)
	if err != nil {
		return nil, fmt.Errorf("AzureCluster %s: %w", obj.Name, err)
	}
	if obj.ResourceVersion != "" { // an object from a file has no revision
		g.resolved.Add(obj.UID, resolution{current, infra})
	}
	return infra, nil
}

func (g *Gatherer) resolve(obj *infrav1.AzureCluster, cluster *capi.Cluster) (*Infrastructure, error) {
	r, err := record.Read(obj)
	if err != nil {
		return nil, err
	}
	target, err := g.ClusterTarget(obj)
	if err != nil {
		return nil, err
	}
	if err := target.CheckUnmoved(r); err != nil {
		return nil, err
	}
	planned, err := clusterplan.New(g.ClusterFacts(obj, cluster, r))
	if err != nil {
		return nil, err
	}
	infra := &Infrastructure{Target: target, Network: planned.Network()}
	if !kinds.Provisioned(obj) {
		infra.Unready = "AzureCluster " + obj.Name
	}
	return infra, nil
}

// PoolInfrastructure is Infrastructure for a scale set, which can also join an AKS cluster.
func (g *Gatherer) PoolInfrastructure(ctx context.Context, cluster *capi.Cluster) (*Infrastructure, error) {
	switch ref := cluster.Spec.InfrastructureRef; {
	case ref.Is(kinds.ASOCluster.Group, kinds.ASOCluster.Name):
		return nil, outcome.Block(infrav1.InvalidSpecReason,
			"Cluster %s has an %s, which takes no AzureMachinePool; use an %s",
			cluster.Name, ref.Kind, kinds.ASOPool.Name)
	case !ref.Is(kinds.AzureManagedCluster.Group, kinds.AzureManagedCluster.Name):
		return g.Infrastructure(ctx, cluster)
	}
	obj, err := ManagedControlPlane(ctx, g.reader, cluster)
	if err != nil {
		return nil, err
	}
	plane, err := g.ControlPlane(obj, cluster)
	if err != nil {
		return nil, err
	}
	infra := &Infrastructure{Target: plane.Target, Network: plane.Facts.Network()}
	infra.Target.Place = infra.Network.Place
	if !obj.Status.Initialized {
		infra.Unready = "AzureManagedControlPlane " + obj.Name
	}
	return infra, nil
}
