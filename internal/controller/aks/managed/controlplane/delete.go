package controlplane

import (
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

func (s steps) Deletion(
	_ context.Context, r *lifecycle.Request, c *controlPlane, _ lifecycle.Parents,
) (lifecycle.Deletion, error) {
	removeCAPZsOldFinalizer(c)
	return lifecycle.Deletion{
		Locate: func(context.Context) (graph.Plan, error) { return s.locate(r, c) },
		Report: func(result converge.Result) {
			r.Report(result, conditionTypes)
			deleting := outcome.Wait(infrav1.DeletingReason, 0, "the cluster is being deleted")
			r.Kube.SetCondition(conditions.For(infrav1.AvailableCondition, deleting))
		},
	}, nil
}

func (s steps) locate(r *lifecycle.Request, c *controlPlane) (graph.Plan, error) {
	hadRecord := r.Record.HasPlace()
	facts := s.env.Gather.ControlPlaneFacts(c, r.Cluster, r.Record)
	place, invalid := facts.Place()
	if describes, err := r.PlaceFromSpec(facts.ClusterName, place, invalid); !describes {
		return nil, err
	}
	facts.ClusterName = r.Record.Cluster()
	// If there is a record and it lacks the AKS cluster, a cluster of that name is someone else's.
	adopt := !hadRecord || r.Record.Has(facts.ID())
	return facts.Leftovers(adopt), nil
}
