package converge

import (
	"cmp"
	"context"
	"maps"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// prune deletes resources on record that have left the graph.
func (e *Engine) prune(ctx context.Context, ids []arm.ID) ([]Status, error) {
	for _, id := range ids {
		if e.record.Entry(id).Keep {
			e.forget(id)
		}
	}
	guard := e.newPruningGuard(ids)

	// An edit that drops a group or a network that has to stay is likely a mistake, so what lies in it stays too.
	var staying []arm.ID
	for _, id := range ids {
		if !e.record.Has(id) || !rules.IsContainer(id) {
			continue
		}
		v, err := guard.verdictOn(ctx, id)
		if err != nil {
			return nil, err
		}
		if v.staysOurs() {
			staying = append(staying, id)
		}
	}
	return e.remove(ctx, guard, filter(ids, func(id arm.ID) bool { return !slices.ContainsFunc(staying, id.Within) }))
}

// remove deletes resources stage by stage, as far as the guard allows, and takes those that are gone off the record.
// It returns what holds up the first stage that is not finished.
func (e *Engine) remove(ctx context.Context, guard *guard, ids []arm.ID) ([]Status, error) {
	stages := map[rules.Stage][]arm.ID{}
	for _, id := range ids {
		stage := guard.stageOf(id)
		stages[stage] = append(stages[stage], id)
	}
	for _, stage := range slices.Sorted(maps.Keys(stages)) {
		remaining, err := e.removeStage(ctx, guard, stages[stage])
		if err != nil || len(remaining) > 0 {
			return remaining, err
		}
	}
	return nil, nil
}

// removeStage sends deletes until there is none that can be started.
func (e *Engine) removeStage(ctx context.Context, guard *guard, ids []arm.ID) ([]Status, error) {
	for {
		remaining, deletes, err := e.decideOnStage(ctx, guard, ids)
		if err != nil {
			return nil, err
		}
		deletes = e.operations.concurrent(deletes)
		if len(deletes) == 0 {
			return remaining, nil
		}
		if guard.removal.OfObject {
			e.record.BeginDelete()
		}
		if err := e.send(ctx, deletes); err != nil {
			return nil, err
		}
	}
}

func (e *Engine) decideOnStage(ctx context.Context, guard *guard, ids []arm.ID) ([]Status, []write, error) {
	var remaining []Status
	var idle []graph.Resource
	for _, id := range ids {
		if halt := e.operations.runningHalt(id); halt != nil {
			remaining = append(remaining, Status{ID: id, Halt: halt})
		} else if e.record.Has(id) {
			idle = append(idle, recorded(e.record, id))
		}
	}
	if err := e.inspector.inspectForDeletion(ctx, idle...); err != nil {
		return nil, nil, err
	}

	var deletes []write
	for _, r := range idle {
		v, err := guard.verdictOn(ctx, r.ID)
		if err != nil {
			return nil, nil, err
		}
		halt, deletable := e.decideOnRemoval(r.ID, v, !guard.removal.OfObject)
		if halt != nil {
			remaining = append(remaining, Status{ID: r.ID, Halt: halt})
		}
		if deletable {
			deletes = append(deletes, write{id: r.ID, verb: deleting})
		}
	}
	return remaining, deletes, nil
}

// decideOnRemoval returns no halt if there is nothing more to do about the resource.
func (e *Engine) decideOnRemoval(id arm.ID, v verdict, pruning bool) (halt *outcome.Halt, deletable bool) {
	live := e.reads.Get(id)
	if !live.Exists() && e.mayYetAppear(id) {
		return outcome.Wait(infrav1.DeletingReason, e.timer.pace.Soon(),
			"making sure that %s was never created", id.Label()), false
	}
	if e.record.Entry(id).Pending {
		e.record.Observed(id, false)
	}
	switch {
	case !live.Exists(), e.leftToOtherMembers(live), pruning && v.disowned:
		e.forget(id)
		return nil, false
	case pruning && v.stays != "":
		return e.notPruned(id, v), false
	case !v.allowsDelete():
		return v.waits, false
	case live.Deleting():
		return e.operations.busyHalt(id, deleting), false
	}
	if halt := e.operations.postponedHalt(id, deleting); halt != nil {
		return halt, false
	}
	return e.operations.queuedHalt(id, deleting), true
}

// mayYetAppear reports whether a resource that is absent may be one that is being created. Reads lag behind a
// creation, and a request that got no answer may have been carried out.
func (e *Engine) mayYetAppear(id arm.ID) bool {
	if e.record.Entry(id).Pending {
		if missedFor := e.reads.noteMissed(id); missedFor < e.timer.pace.Lag() {
			return true
		}
	}
	return e.operations.mayBeUnseen(id)
}

// leftToOtherMembers reports whether other machines still use a cluster-wide resource. The last of them deletes it.
func (e *Engine) leftToOtherMembers(live arm.Live) bool {
	row := rules.For(live.ID)
	return e.judge.Owner().Member != "" && row.Sharing == rules.ClusterWide && len(row.Users(live)) > 0
}

// notPruned is the halt for a resource that has left the spec and cannot be deleted. The resource stays on record,
// because there is still an object that can report it.
func (e *Engine) notPruned(id arm.ID, v verdict) *outcome.Halt {
	why := v.stays
	if len(v.holds) > 0 {
		labels := make([]string, len(v.holds))
		for i, held := range v.holds {
			labels[i] = held.Label()
		}
		why += " (" + text.Few(labels) + ")"
	}
	remedy := cmp.Or(e.policy.PruneRemedy, "put it back in the spec until that has changed")
	return inUse("%s has left the spec and is not deleted, because %s; %s", id.Label(), why, remedy)
}
