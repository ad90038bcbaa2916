package converge

import (
	"context"
	"maps"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// prune deletes recorded resources that have left the plan.
func (p *Pass) prune(ctx context.Context, ids []arm.ID) ([]Status, error) {
	for _, id := range ids {
		if p.Record.Entry(id).Keep {
			p.forget(id)
		}
	}
	p.guard = newGuard(ids)

	// An edit that drops a group or network which has to stay is likely a mistake, so what lies in it stays too.
	var held []arm.ID
	for _, id := range ids {
		if !p.Record.Has(id) || rulesFor(id).holds == holdsNothing {
			continue
		}
		if v, err := p.verdictOn(ctx, id); err != nil {
			return nil, err
		} else if v.stays != "" && !v.disowned {
			held = append(held, id)
		}
	}
	return p.remove(ctx, slices.DeleteFunc(ids, func(id arm.ID) bool { return slices.ContainsFunc(held, id.Within) }))
}

// remove deletes recorded resources stage by stage, as far as the guard allows, and takes off the record
// what is gone. It returns what holds up the first stage that is not finished.
func (p *Pass) remove(ctx context.Context, ids []arm.ID) ([]Status, error) {
	stages := map[int][]arm.ID{}
	for _, id := range ids {
		stages[p.stageOf(id)] = append(stages[p.stageOf(id)], id)
	}
	for _, stage := range slices.Sorted(maps.Keys(stages)) {
		if remaining, err := p.removeStage(ctx, stages[stage]); err != nil || len(remaining) > 0 {
			return remaining, err
		}
	}
	return nil, nil
}

// stageOf puts what goes with its parent right after that parent, in case the parent stays.
func (p *Pass) stageOf(id arm.ID) int {
	if p.goesWithParent(id) {
		return p.stageOf(id.Parent()) + 1
	}
	return rulesFor(id).stage
}

func (p *Pass) goesWithParent(id arm.ID) bool {
	return rulesFor(id).goesWithParent && p.guard.doomed[id.Parent().Key()]
}

func (p *Pass) removeStage(ctx context.Context, ids []arm.ID) ([]Status, error) {
	for {
		var idle []Resource
		var remaining []Status
		for _, id := range ids {
			if op := p.Memory.operations[id.Key()]; op != nil {
				remaining = append(remaining, Status{ID: id, Halt: p.awaiting(op)})
			} else if p.Record.Has(id) {
				idle = append(idle, entered(p.Record.Entry(id)))
			}
		}
		if err := p.examine(ctx, idle...); err != nil {
			return nil, err
		}

		var writes []write
		for _, r := range idle {
			v, err := p.verdictOn(ctx, r.ID)
			if err != nil {
				return nil, err
			}
			halt, deletable := p.decideRemoval(r.ID, v)
			if halt != nil {
				remaining = append(remaining, Status{ID: r.ID, Halt: halt})
			}
			if deletable {
				writes = append(writes, p.deletion(r.ID))
			}
		}
		if writes = p.unlocked(writes); len(writes) == 0 {
			return remaining, nil
		}
		if err := p.execute(ctx, writes); err != nil {
			return nil, err
		}
	}
}

// decideRemoval returns no halt when there is nothing more to do about the resource.
func (p *Pass) decideRemoval(id arm.ID, v verdict) (halt *outcome.Halt, deletable bool) {
	live := p.live(id)
	if !live.Exists() && p.mayYetAppear(id) {
		return outcome.Wait(infrav1.DeletingReason, p.Pace.Soon(), "making sure that %s was never created", id.Label()), false
	}
	if p.Record.Entry(id).Pending {
		p.Record.Observed(id, false)
	}
	pruning := p.removal == nil
	switch {
	case !live.Exists(), occupied(live) && p.Owner.Member != "", pruning && v.disowned:
		p.forget(id)
		return nil, false
	case v.stays != "" && pruning:
		return p.notPruned(id, v), false
	case !v.goes():
		return v.waits, false
	case live.Deleting():
		return p.progress(id, deleting, p.Pace.Soon()), false
	}
	if halt := p.holdingBack(id, deleting); halt != nil {
		return halt, false
	}
	return p.progress(id, deleting, 0), true
}

// notPruned is the halt for a resource that has left the spec and cannot go. It stays on record, since
// there is still an object to say so.
func (p *Pass) notPruned(id arm.ID, v verdict) *outcome.Halt {
	remedy := "put it back in the spec until that has changed"
	if p.Literal {
		remedy = "restore the manifest, with the reconcile policy detach-on-delete if it is to leave the spec"
	}
	why := v.stays
	if len(v.holds) > 0 {
		why += " (" + text.Few(labelsOf(v.holds)) + ")"
	}
	return outcome.Block(infrav1.ResourceInUseReason, "%s has left the spec and is not deleted, because %s; %s",
		id.Label(), why, remedy)
}

// occupied reports whether other machines still use a shared resource. The last of them deletes it.
func occupied(live arm.Live) bool {
	path := rulesFor(live.ID).sharedWhile
	return path != "" && len(referencesAt(live, path+"[]")) > 0
}

func (p *Pass) forget(id arm.ID) {
	p.Record.Forget(id)
	delete(p.Memory.setbacks, attemptAt(id, deleting))
}

func labelsOf(ids []arm.ID) []string {
	labels := make([]string, len(ids))
	for i, id := range ids {
		labels[i] = id.Label()
	}
	return labels
}
