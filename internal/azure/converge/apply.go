package converge

import (
	"context"
	"maps"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Apply moves Azure toward the plan as far as it can without waiting.
func (p *Pass) Apply(ctx context.Context, plan Plan) Result {
	result, err := p.apply(ctx, inBothForms(plan))
	if err != nil {
		result = Result{Err: err}
	}
	return p.end(p.awake(result))
}

func (p *Pass) apply(ctx context.Context, plan Plan) (Result, error) {
	if err := p.begin(ctx); err != nil {
		return Result{}, err
	}
	// This ends, because each round reads or writes some resource for the first time in the pass.
	for {
		graph, steps, err := p.assessSurely(ctx, plan)
		if err != nil {
			return Result{}, err
		}
		if i := slices.IndexFunc(steps, func(s *step) bool { return s.stopsAll }); i >= 0 {
			return summarize([]Status{steps[i].status()}), nil
		}
		p.Record.PinDefaults(graph.Defaults)

		writes := p.unlocked(unblocked(steps))
		if len(writes) == 0 {
			return p.conclude(ctx, graph, steps)
		}
		if stale := p.staleAmong(writes); len(stale) > 0 {
			err = p.observeAfresh(ctx, stale)
		} else if err = p.checkRoom(steps); err == nil {
			err = p.execute(ctx, writes)
		}
		if err != nil {
			return Result{}, err
		}
	}
}

// assessSurely lets lists stand only if they show nothing to do: no write, no halt and no change to the record.
func (p *Pass) assessSurely(ctx context.Context, plan Plan) (Graph, []*step, error) {
	if p.ListedSince.IsZero() && len(p.listed) == 0 {
		return p.assess(ctx, plan)
	}
	before, undo := p.hashOfEntries(), p.Record.Checkpoint()
	graph, steps, err := p.assess(ctx, plan)
	idle := err == nil && !slices.ContainsFunc(steps, func(s *step) bool { return s.halt != nil }) && len(p.leftovers(steps)) == 0 &&
		maps.Equal(graph.Defaults, p.Record.Defaults()) && p.hashOfEntries() == before
	if idle || len(p.listed) == 0 {
		return graph, steps, err
	}
	listed := p.listed
	undo()
	p.listed = nil
	if err := p.observeAfresh(ctx, listed); err != nil {
		return Graph{}, nil, err
	}
	return p.assess(ctx, plan)
}

func (p *Pass) hashOfEntries() string { return hash([]any{p.Record.IDs(), p.Record.Entries()}) }

// assess reads the whole graph before deciding on any of it, so that one resource that is
// someone else's, or gone, can stop every write.
func (p *Pass) assess(ctx context.Context, plan Plan) (Graph, []*step, error) {
	graph, err := p.resolve(ctx, plan)
	if err != nil {
		return Graph{}, nil, err
	}
	toRead := slices.DeleteFunc(slices.Clone(graph.Resources), p.needsNoRead)
	if err := p.investigate(ctx, toRead, p.observe); err != nil {
		return Graph{}, nil, err
	}
	steps, unready := make([]*step, len(graph.Resources)), map[string]bool{}
	for i, r := range graph.Resources {
		s := &step{Resource: r, rules: rulesFor(r.ID), live: p.live(r.ID)}
		s.queued = s.needsAny(unready)
		if err := p.decide(ctx, s); err != nil {
			return Graph{}, nil, err
		}
		steps[i], unready[r.ID.Key()] = s, s.holdsUpDependents()
	}
	return graph, steps, nil
}

// needsNoRead holds for a disk of a machine at rest: nothing that a read showed would be acted on.
func (p *Pass) needsNoRead(r Resource) bool {
	return rulesFor(r.ID).write == implicit && p.Record.Provisioned() && p.Record.Verified(r.ID)
}

// unblocked lists the writes whose prerequisites are all there.
func unblocked(steps []*step) []write {
	unready := map[string]bool{}
	for _, s := range steps {
		unready[s.ID.Key()] = s.holdsUpDependents()
	}
	var writes []write
	for _, s := range steps {
		if s.write != nil && !s.needsAny(unready) {
			writes = append(writes, *s.write)
		}
	}
	return writes
}

func (p *Pass) staleAmong(writes []write) []arm.ID {
	var stale []arm.ID
	for _, w := range writes {
		if !p.fresh[w.id.Key()] {
			stale = append(stale, w.id)
		}
	}
	return stale
}

// checkRoom halts if the record could not list the whole plan, so that none of it is begun.
func (p *Pass) checkRoom(steps []*step) error {
	defer p.Record.Checkpoint()()
	for _, s := range steps {
		if s.write != nil {
			s.write.announce()
		} else if !s.Borrowed && !s.live.Exists() && !p.Record.Has(s.ID) {
			want, err := documentOf(s.Want)
			if err != nil {
				return err
			}
			p.creation(s, want).announce()
		}
	}
	return p.Record.CheckRoom()
}

// unplanned takes out of ids those that are in the plan.
func unplanned(ids []arm.ID, steps []*step) []arm.ID {
	planned := map[string]bool{}
	for _, s := range steps {
		planned[s.ID.Key()] = true
	}
	return slices.DeleteFunc(ids, func(id arm.ID) bool { return planned[id.Key()] })
}

// leftovers are the recorded resources that have left the plan, and are to be deleted for that.
func (p *Pass) leftovers(steps []*step) []arm.ID {
	stays := func(id arm.ID) bool { return !rulesFor(id).prunable && !p.Literal }
	return slices.DeleteFunc(unplanned(p.Record.IDs(), steps), stays)
}

// conclude prunes, saves the record and reports, once no further write can be started.
func (p *Pass) conclude(ctx context.Context, graph Graph, steps []*step) (Result, error) {
	tellUnmet(ctx, graph, steps)
	var statuses []Status
	notes, planned, settled := slices.Clone(graph.Notes), map[string]bool{}, true
	for _, s := range steps {
		statuses = append(statuses, s.status())
		notes = append(notes, s.notes...)
		planned[s.ID.Key()] = true
		settled = settled && p.Memory.operations[s.ID.Key()] == nil
	}
	for at := range p.Memory.setbacks {
		if at.deleting == planned[at.key] {
			delete(p.Memory.setbacks, at) // the plan no longer asks for what failed
		}
	}

	// Pruning waits for the updates that drop the references, but not for a write that is refused:
	// the resource to be pruned may be what is in its way.
	if settled {
		if err := p.verify(ctx, unplanned(p.Record.Unverified(), steps)); err != nil {
			return Result{}, err
		}
		pruning, err := p.prune(ctx, p.leftovers(steps))
		if err != nil {
			return Result{}, err
		}
		statuses = append(statuses, pruning...)
	}

	result := summarize(statuses)
	result.Notes = notes
	result.Held = graph.Held
	if result.Err == nil {
		p.Record.MarkProvisioned()
		if slices.ContainsFunc(steps, func(s *step) bool { return s.unsettled }) {
			result.Recheck = p.Pace.Lag()
		}
	}
	return result, p.Save(ctx)
}
