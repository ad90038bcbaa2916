package converge

import (
	"context"
	"maps"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// Apply moves Azure toward the plan as far as it can without waiting.
func (e *Engine) Apply(ctx context.Context, plan graph.Plan) Result {
	result := e.end(e.apply(ctx, plan))
	if simulated := e.reads.dropSimulated(); simulated {
		return dryRunResult(result, e.operations)
	}
	return result
}

// apply works in rounds, each of which decides on the whole graph and then reads or writes. The loop ends, because
// every round reads or writes some resource for the first time in this reconcile.
func (e *Engine) apply(ctx context.Context, plan graph.Plan) (Result, error) {
	if err := e.begin(ctx); err != nil {
		return Result{}, err
	}
	for {
		round, err := e.nextRound(ctx, plan)
		if err != nil {
			return Result{}, err
		}
		if s := round.stopper(); s != nil {
			return resultOf([]Status{s.status()}), nil
		}
		e.record.SetDefaults(round.graph.Defaults)

		writes := e.operations.concurrent(round.readyWrites())
		if len(writes) == 0 {
			return e.conclude(ctx, round)
		}
		if stale := e.staleAmong(writes); len(stale) > 0 {
			if err := e.reads.readFresh(ctx, stale); err != nil {
				return Result{}, err
			}
			continue
		}
		if err := e.checkRoom(round); err != nil {
			return Result{}, err
		}
		if err := e.send(ctx, writes); err != nil {
			return Result{}, err
		}
	}
}

// nextRound decides on the graph. If shared lists stood in for reads and showed anything to do, it decides again
// on real reads, because a list can be out of date.
func (e *Engine) nextRound(ctx context.Context, plan graph.Plan) (*round, error) {
	if !e.reads.mayUseSharedLists() && !e.reads.usedSharedLists() {
		return e.decideAll(ctx, plan)
	}
	entriesBefore := e.hashOfEntries()
	undo := e.record.Checkpoint()
	r, err := e.decideAll(ctx, plan)
	if !e.reads.usedSharedLists() || err == nil && e.isIdle(r, entriesBefore) {
		return r, err
	}
	undo()
	if err := e.reads.replaceSharedLists(ctx); err != nil {
		return nil, err
	}
	return e.decideAll(ctx, plan)
}

// isIdle reports whether a round has found no write, no halt and no change to the record.
func (e *Engine) isIdle(r *round, entriesBefore string) bool {
	return !slices.ContainsFunc(r.steps, func(s *step) bool { return s.halt != nil }) &&
		len(e.toPrune(r)) == 0 &&
		maps.Equal(r.graph.Defaults, e.record.Defaults()) &&
		e.hashOfEntries() == entriesBefore
}

func (e *Engine) hashOfEntries() string { return diff.Hash([]any{e.record.IDs(), e.record.Entries()}) }

// decideAll reads the whole graph before it decides on any resource, so that one resource that is someone else's,
// or is gone, can stop every write.
func (e *Engine) decideAll(ctx context.Context, plan graph.Plan) (*round, error) {
	g, err := e.runPlan(ctx, plan)
	if err != nil {
		return nil, err
	}
	if err := e.inspector.inspect(ctx, filter(g.Resources, e.needsRead), e.reads.read); err != nil {
		return nil, err
	}
	r := newRound(g)
	for _, resource := range g.Resources {
		s := newStep(resource, e.reads.Get(resource.ID))
		s.awaitsPrerequisite = r.waitsForOthers(s)
		if err := e.decide(ctx, s); err != nil {
			return nil, err
		}
		r.add(s)
	}
	return r, nil
}

// needsRead is false for an implicit resource of a provisioned object, such as a machine's disk. Nothing that a read
// showed would be acted on.
func (e *Engine) needsRead(r graph.Resource) bool {
	return !rules.For(r.ID).Implicit || !e.record.Provisioned() || !e.record.Verified(r.ID)
}

func (e *Engine) staleAmong(writes []write) []arm.ID {
	var stale []arm.ID
	for _, w := range writes {
		if !e.reads.isFresh(w.id) {
			stale = append(stale, w.id)
		}
	}
	return stale
}

// checkRoom halts if the record could not list the whole graph, so that no part of such a graph is created.
func (e *Engine) checkRoom(r *round) error {
	undo := e.record.Checkpoint()
	defer undo()
	for _, s := range r.steps {
		createdLater := s.resource.Ownership != graph.Borrowed && !s.live.Exists() && !e.record.Has(s.id())
		switch {
		case s.write != nil:
			e.recordIntent(*s.write)
		case createdLater:
			want, err := diff.Encode(s.resource.Want)
			if err != nil {
				return err
			}
			e.recordIntent(e.creation(s, want))
		}
	}
	return e.record.CheckRoom()
}

// toPrune lists the resources on record that have left the graph, and are to be deleted for that.
func (e *Engine) toPrune(r *round) []arm.ID {
	prunable := func(id arm.ID) bool { return e.policy.PruneAll || rules.For(id).Prunable }
	return filter(r.unplanned(e.record.IDs()), prunable)
}

// conclude prunes, saves the record and reports, once no further write can be started.
func (e *Engine) conclude(ctx context.Context, r *round) (Result, error) {
	e.writer.reportUnwritten(r)
	e.operations.forgetObsoleteFailures(r.planned())
	statuses := r.statuses()

	// Pruning waits for the running updates, which drop the references to what is pruned. It does not wait for a
	// write that Azure refuses, because the resource to be pruned may be what is in its way.
	if !slices.ContainsFunc(r.steps, func(s *step) bool { return e.operations.isRunning(s.id()) }) {
		if err := e.verify(ctx, r.unplanned(e.record.Unverified())); err != nil {
			return Result{}, err
		}
		pruning, err := e.prune(ctx, e.toPrune(r))
		if err != nil {
			return Result{}, err
		}
		statuses = append(statuses, pruning...)
	}

	result := resultOf(statuses)
	result.Notes = r.notes()
	result.Held = r.graph.Held
	if result.Err == nil {
		e.record.MarkProvisioned()
		if slices.ContainsFunc(r.steps, func(s *step) bool { return s.recheck }) {
			result.Recheck = e.timer.pace.Lag()
		}
	}
	return result, e.store.SaveRecord(ctx)
}

// Expect records a resource that another object's write is about to create, as an AKS cluster creates its first
// pools. A field that leaves the plan before the resource is first read is then still removed.
func (e *Engine) Expect(ctx context.Context, r graph.Resource) error {
	want, err := diff.Encode(r.Want)
	if err != nil {
		return err
	}
	enter(e.record, r)
	// A setting that leaves the plan now is most likely one for which Azure has refused the creation. If it stayed
	// tracked, the default that Azure then gives it would be reported for good as a value that cannot be unset.
	earlier := slices.DeleteFunc(slices.Clone(e.record.Entry(r.ID).Tracked), diff.IsOrdinaryProperty)
	e.record.SettleFields(r.ID, append(earlier, e.asPlanned(newStep(r, arm.Live{}), want).Tracked...))
	return e.store.SaveRecord(ctx)
}
