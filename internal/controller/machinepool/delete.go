package machinepool

import (
	"cmp"
	"context"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/controller/machinepool/poolmachine"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
)

// Deletion drains the nodes, deletes the scale set whole, and only then releases the instances' objects. It never lists
// the instances, so it cannot bring an object back.
func (s steps) Deletion(
	ctx context.Context, r *lifecycle.Request, obj *infrav1.AzureMachinePool, parents lifecycle.Parents,
) (lifecycle.Deletion, error) {
	p := &pool{env: s.env, request: r, object: obj, set: &scaleset.ScaleSet{}}
	r.Record.SetPlace(cmp.Or(r.Record.Cluster(), capi.ClusterName(obj)), r.Record.Place())
	if err := p.listMembers(ctx, s.env.Kube.Cache); err != nil {
		return lifecycle.Deletion{}, err
	}
	return lifecycle.Deletion{
		Locate: func(context.Context) (graph.Plan, error) { return p.locate(parents) },
		Drain:  p.drain,
		Report: func(result converge.Result) {
			r.Report(result, conditionTypes)
			obj.Status.ProvisioningState = infrav1.ProvisioningStateDeleting
		},
		Finish: p.removeMembers,
	}, nil
}

func (p *pool) locate(parents lifecycle.Parents) (graph.Plan, error) {
	r := p.request
	switch {
	case len(r.Record.Unverified()) > 0:
		// The spec has to confirm what the record lists.
	case r.Record.HasPlace():
		return nil, nil
	default:
		if placed, err := r.PlaceFromParents(parents, "the pool has no record and no cluster"); !placed {
			return nil, err
		}
		r.Record.Enter(p.id(), record.Terms{}) // the scale set's tags will tell whether it is ours
	}
	return scaleset.Leftovers(r.Record.Place(), p.object, r.ParentNetwork(parents)), nil
}

// drain halts until Cluster API has drained every node.
func (p *pool) drain(ctx context.Context) error {
	undrained := p.members.where(func(m *member) bool { return m.machine != nil && m.object != nil && !m.drained() })
	if len(undrained) == 0 {
		return nil
	}
	if err := p.remove(ctx, "belongs to the deleted pool", p.members.where((*member).hasLiveMachine)); err != nil {
		return err
	}
	return outcome.Wait(infrav1.DeletingReason, 0,
		"waiting for Cluster API to drain Machine %s, whose Deleting condition says what holds it up; "+
			"to skip that, annotate it machine.%s/exclude-node-draining", undrained, capi.Group)
}

// removeMembers removes the instances' objects and, unless the nodes are kept, their Machines. It asks
// nothing of Azure.
func (p *pool) removeMembers(ctx context.Context, kept bool) error {
	withObject := p.members.where(func(m *member) bool { return m.object != nil })
	err := parallel.Each(withObject, func(m *member) error {
		if err := poolmachine.Release(ctx, p.env.Kube.Client, m.object); err != nil || m.drained() {
			return err
		}
		return poolmachine.Delete(ctx, p.env.Kube.Client, m.object)
	})
	if err != nil || kept {
		return err
	}
	return p.remove(ctx, "belonged to the pool", p.members.where((*member).hasLiveMachine))
}
