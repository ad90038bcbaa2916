package converge

import (
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// Observe reads one resource ahead of Apply, for a caller whose inputs depend on it. It halts with ErrGone if the
// resource has vanished and is never rebuilt.
func (e *Engine) Observe(ctx context.Context, id arm.ID) (arm.Live, error) {
	if err := e.begin(ctx); err != nil {
		return arm.Live{}, err
	}
	ids := []arm.ID{id}
	if err := e.reads.read(ctx, ids); err != nil {
		return arm.Live{}, err
	}
	if e.isGone(id) {
		return arm.Live{}, gone(id)
	}
	err := e.inspector.findRivals(ctx, ids)
	return e.reads.Get(id), err
}

// ObserveForDeletion reads one resource ahead of Delete. If the resource is absent, it halts with
// ErrAbsenceUnconfirmed until that is certain.
func (e *Engine) ObserveForDeletion(ctx context.Context, id arm.ID) (arm.Live, error) {
	if err := e.begin(ctx); err != nil {
		return arm.Live{}, err
	}
	err := e.inspector.inspectForDeletion(ctx, graph.Resource{ID: id})
	return e.reads.Get(id), err
}

// Vacant reports whether none of the resources on record is in Azure, or could still turn up there.
func (e *Engine) Vacant(ctx context.Context) (bool, error) {
	if err := e.begin(ctx); err != nil {
		return false, err
	}
	ids := e.record.IDs()
	if err := e.reads.readFresh(ctx, ids); err != nil {
		return false, err
	}
	mayExist := func(id arm.ID) bool { return e.reads.Get(id).Exists() || e.operations.mayBeUnseen(id) }
	return !slices.ContainsFunc(ids, mayExist), nil
}

// Owns reports whether a resource that has been observed has the owner's tags.
func (e *Engine) Owns(id arm.ID) bool { return e.judge.ByTags(e.reads.Get(id)) == ownership.Ours }

// CheckOwner halts with ErrNotOwned if a resource that has been observed belongs to another Cluster, whatever the
// record says. It is for callers that would use the resource, or write inside it.
func (e *Engine) CheckOwner(live arm.Live) error {
	if live.Exists() && e.judge.Taken(live) {
		return notOwned(e.judge, live)
	}
	return nil
}

// CheckNamespace is CheckOwner for a caller that only borrows the resource. It allows any owner in its own namespace.
func (e *Engine) CheckNamespace(live arm.Live) error {
	if live.Exists() && e.judge.TakenByAnotherNamespace(live) {
		return notOwned(e.judge, live)
	}
	return nil
}

// isGone reports whether a resource that is never rebuilt has existed, and does not any more.
func (e *Engine) isGone(id arm.ID) bool {
	existed := e.record.Entry(id).NeverRebuild || e.record.Provisioned() && !e.policy.LateAdditions
	return existed && rules.For(id).NeverRebuilt() && !e.reads.Get(id).Exists() && !e.operations.mayBeUnseen(id)
}

// runPlan runs a plan until it asks for nothing that has not been read.
func (e *Engine) runPlan(ctx context.Context, plan graph.Plan) (graph.Graph, error) {
	for {
		observed := e.observed()
		g, err := plan(observed)
		if len(observed.unread) > 0 {
			if err := e.reads.read(ctx, observed.unread); err != nil {
				return graph.Graph{}, err
			}
			continue
		}
		if err != nil {
			return graph.Graph{}, err
		}
		if dropped := e.reads.useVersionsOf(g); !dropped {
			return g, nil
		}
	}
}

// observed is the graph.Observed that a plan gets. It notes the resources that the plan asked for in vain.
type observed struct {
	reads  *reads
	judge  *ownership.Judge
	unread []arm.ID
}

func (e *Engine) observed() *observed { return &observed{reads: e.reads, judge: e.judge} }

func (o *observed) Get(id arm.ID) arm.Live {
	live := o.reads.Get(id)
	if !live.Exists() && !o.reads.isKnown(id) {
		o.unread = append(o.unread, id)
	}
	return live
}

func (o *observed) Owns(id arm.ID) bool { return o.judge.ByTags(o.Get(id)) == ownership.Ours }
