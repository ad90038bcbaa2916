package gather

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
)

// ClusterFacts are the inputs of an AzureCluster's plan. The Cluster is nil if it has gone.
func (g *Gatherer) ClusterFacts(obj *infrav1.AzureCluster, cluster *capi.Cluster, r *record.Record) clusterplan.Facts {
	facts := clusterplan.Facts{
		Object:              obj,
		ClusterName:         capi.ClusterName(obj),
		Defaults:            r.Defaults(),
		Zones:               obj.Status.FailureDomains.Names(),
		DefaultSubscription: g.defaultSubscription,
		Features:            clusterplan.Features{EdgeZone: g.features.EdgeZone, APIServerILB: g.features.APIServerILB},
	}
	if cluster != nil {
		facts.ClusterName = cluster.Name
		facts.APIServerPort = cluster.Spec.ClusterNetwork.APIServerPort
	}
	return facts
}

// ClusterPlace is the place that an AzureCluster's spec asks for.
func (g *Gatherer) ClusterPlace(obj *infrav1.AzureCluster) (record.Place, error) {
	return clusterplan.PlaceOf(obj, g.defaultSubscription)
}

// ClusterTarget is the target of an AzureCluster, and so of its machines and pools.
func (g *Gatherer) ClusterTarget(obj *infrav1.AzureCluster) (Target, error) {
	place, err := g.ClusterPlace(obj)
	if err != nil {
		return Target{}, err
	}
	id, err := IdentityOf(obj)
	return Target{Place: place, Identity: id, Paths: clusterplan.PlacePaths}, err
}
