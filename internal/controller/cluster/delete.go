package cluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	clusterplan "github.com/capaz-project/capaz/v2/internal/plan/cluster"
)

func (s steps) Deletion(
	_ context.Context, r *lifecycle.Request, c *infrav1.AzureCluster, _ lifecycle.Parents,
) (lifecycle.Deletion, error) {
	return lifecycle.Deletion{
		Locate: func(context.Context) (graph.Plan, error) { return s.locate(r, c) },
		Report: func(result converge.Result) { r.Report(result, conditionTypes) },
	}, nil
}

func (s steps) locate(r *lifecycle.Request, c *infrav1.AzureCluster) (graph.Plan, error) {
	facts := s.env.Gather.ClusterFacts(c, r.Cluster, r.Record)
	place, invalid := s.env.Gather.ClusterPlace(c)
	if describes, err := r.PlaceFromSpec(facts.ClusterName, place, invalid); !describes {
		return nil, err
	}
	facts.ClusterName = r.Record.Cluster()
	return clusterplan.Leftovers(facts), nil
}

// recordServiceBalancers notes which of the cloud provider's load balancers serve only this cluster's nodes. In a
// shared group they are deleted only with that proof, and it can be had only while there are nodes. A failure holds
// nothing up: without proof they stay, and a warning names them.
func (s steps) recordServiceBalancers(ctx context.Context, r *lifecycle.Request, c *infrav1.AzureCluster) {
	if !r.Record.Provisioned() {
		return
	}
	engine, err := s.open(ctx, r, c)
	if err == nil {
		err = engine.RecordServiceBalancers(ctx)
	}
	if err != nil {
		log.FromContext(ctx).V(1).Info("Could not look at the cloud provider's load balancers", "cause", err.Error())
	}
}
