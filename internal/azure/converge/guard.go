package converge

import (
	"cmp"
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// guard decides whether a resource may be deleted, both when it is pruned and when its object is deleted. It reads,
// and changes nothing. docs/ownership.md gives its checks in plain words.
type guard struct {
	view

	removal ownership.Removal
	// options are those of the object's deletion. For pruning, only Groups is set.
	options DeleteOptions

	// verdicts has the verdicts so far, by the keys of the resources.
	verdicts map[string]verdict
}

// check is one reason not to delete a resource that exists and is on record.
type check func(context.Context, graph.Resource) (verdict, error)

// checks lists every reason not to delete a resource. The first that applies counts.
func (g *guard) checks() []check {
	return []check{
		g.isNotOurs,
		g.isInAKSOfAnotherNamespace,
		g.isListedByAnotherObject,
		g.isAdoptedWithData,
		g.isGroupThatPolicyKeeps,
		g.isNeededByAKS,
		g.holdsWhatStays,
		g.isUsedByOthers,
		g.isSettingOfWhatStays,
		g.mayHoldUnreadable,
	}
}

// verdict says whether a resource may be deleted. The zero value says that it may.
type verdict struct {
	// stays, if set, says why the resource is left in Azure.
	stays string
	// holds lists what else stays, because it lies in the resource.
	holds []arm.ID
	// disowned is set together with stays if the resource is no longer this object's concern.
	disowned bool
	// waits is set if the resource can be deleted once someone else has acted.
	waits *outcome.Halt
}

func (v verdict) allowsDelete() bool { return v.stays == "" && v.waits == nil }

// staysOurs reports whether the resource stays, and is still the object's own.
func (v verdict) staysOurs() bool { return v.stays != "" && !v.disowned }

// passedOn returns the verdict on a resource that this one needs, or lies in.
func (v verdict) passedOn() verdict { return verdict{stays: v.stays, waits: v.waits} }

func (e *Engine) newDeletionGuard(options DeleteOptions) *guard {
	g := e.newGuard(e.record.IDs(), options)
	g.removal.OfObject = true
	return g
}

func (e *Engine) newPruningGuard(ids []arm.ID) *guard {
	return e.newGuard(ids, DeleteOptions{Groups: e.groups})
}

func (e *Engine) newGuard(ids []arm.ID, options DeleteOptions) *guard {
	keys := make(map[string]bool, len(ids))
	for _, id := range ids {
		keys[id.Key()] = true
	}
	return &guard{
		view: e.view,
		removal: ownership.Removal{
			Keys:         keys,
			WholeCluster: options.WholeCluster,
			WithContents: options.Groups == GroupWithContents,
		},
		options:  options,
		verdicts: map[string]verdict{},
	}
}

// verdictOn runs the checks on a resource that is on record.
func (g *guard) verdictOn(ctx context.Context, id arm.ID) (verdict, error) {
	if v, known := g.verdicts[id.Key()]; known || g.operations.isRunning(id) {
		return v, nil
	}
	// Pruning can reach an unverified entry inside a pruned resource. Nothing shows yet that it is ours, so it stays.
	if g.record.Entry(id).Unverified {
		return verdict{stays: whyUnbacked}, nil
	}
	r := recorded(g.record, id)
	if err := g.inspector.inspectForDeletion(ctx, r); err != nil {
		return verdict{}, err
	}
	if live := g.reads.Get(id); !live.Exists() || live.Deleting() {
		return verdict{}, nil
	}

	g.verdicts[id.Key()] = verdict{} // this ends the recursion if resources refer to each other
	for _, check := range g.checks() {
		v, err := check(ctx, r)
		if err != nil || !v.allowsDelete() {
			g.verdicts[id.Key()] = v
			return v, err
		}
	}
	return verdict{}, nil
}

// worstVerdict returns the verdict of the first resource that stays, or else of the first that waits.
func (g *guard) worstVerdict(ctx context.Context, ids []arm.ID) (verdict, error) {
	var idle []graph.Resource
	for _, id := range ids {
		if !g.operations.isRunning(id) {
			idle = append(idle, recorded(g.record, id))
		}
	}
	// This reads them together, where verdictOn would read them one by one.
	if err := g.inspector.inspectForDeletion(ctx, idle...); err != nil {
		return verdict{}, err
	}

	byStage := func(a, b arm.ID) int { return cmp.Compare(g.stageOf(a), g.stageOf(b)) }
	var worst verdict
	for _, id := range slices.SortedStableFunc(slices.Values(ids), byStage) {
		v, err := g.verdictOn(ctx, id)
		if err != nil || v.stays != "" {
			return v.passedOn(), err
		}
		if worst.allowsDelete() {
			worst = v.passedOn()
		}
	}
	return worst, nil
}

// stageOf puts a resource that goes with its parent right after that parent, in case the parent stays.
func (g *guard) stageOf(id arm.ID) rules.Stage {
	if g.goesWithParent(id) {
		return g.stageOf(id.Parent()) + 1
	}
	return rules.For(id).Stage
}

func (g *guard) goesWithParent(id arm.ID) bool {
	return rules.For(id).Deletion == rules.WithParent && g.removal.Includes(id.Parent())
}

func (g *guard) isNotOurs(_ context.Context, r graph.Resource) (verdict, error) {
	switch {
	case g.judge.Of(r) == ownership.Ours:
		return verdict{}, nil
	case g.judge.AttachedElsewhere(g.reads.Get(r.ID)):
		return verdict{stays: "someone else's resource has it in use", disowned: true}, nil
	}
	return verdict{stays: "Azure does not show it as this cluster's", disowned: true}, nil
}

// isListedByAnotherObject is for containers, and for resources that are ours without tags. Two objects can have the
// same one on record.
func (g *guard) isListedByAnotherObject(ctx context.Context, r graph.Resource) (verdict, error) {
	isContainer := rules.IsContainer(r.ID)
	if !isContainer && !g.judge.MayBeListedTwice(r) {
		return verdict{}, nil
	}
	claims, err := g.inspector.claimsWithin(ctx, r.ID)
	if err != nil {
		return verdict{}, err
	}
	for _, c := range claims {
		switch {
		case c.Leaving:
		case c.ID.Is(r.ID):
			return verdict{stays: c.Holder() + " lists it too", disowned: true}, nil
		case !isContainer && !g.judge.GoesWithCluster(c, g.removal): // holdsWhatStays looks inside containers
			return verdict{stays: c.Holder() + " still depends on it"}, nil
		}
	}
	return verdict{}, nil
}

// isAdoptedWithData keeps a resource that may have served others before a manifest named it.
func (g *guard) isAdoptedWithData(_ context.Context, r graph.Resource) (verdict, error) {
	if !rules.For(r.ID).HoldsData || g.record.Entry(r.ID).Created || g.removal.WithContents {
		return verdict{}, nil
	}
	return verdict{stays: "it holds data, and capaz has no record of creating it", disowned: true}, nil
}

func (g *guard) isGroupThatPolicyKeeps(ctx context.Context, r graph.Resource) (verdict, error) {
	if !rules.IsGroup(r.ID) || g.options.Groups != GroupNever {
		return verdict{}, nil
	}
	return g.withContents(ctx, r.ID, verdict{stays: "the deletion policy is keep-group", disowned: true})
}

// holdsWhatStays keeps a group, a network, a DNS zone or an AKS cluster in which anything has to stay.
func (g *guard) holdsWhatStays(ctx context.Context, r graph.Resource) (verdict, error) {
	if !rules.IsContainer(r.ID) {
		return verdict{}, nil
	}
	others, err := g.othersIn(ctx, r.ID)
	if err != nil {
		return verdict{}, err
	}
	if i := slices.IndexFunc(others, other.stays); i >= 0 {
		holds := append(idsOf(others), g.poolsOf(r.ID)...)
		return verdict{stays: others[i].category.WhyItKeeps(r.ID), holds: holds}, nil
	}

	inside := filter(g.record.IDs(), func(id arm.ID) bool { return id.Within(r.ID) && !g.goesWithParent(id) })
	for _, id := range inside {
		if !g.removal.Includes(id) {
			return verdict{stays: "another manifest still depends on " + r.ID.Label(), holds: []arm.ID{id}}, nil
		}
	}
	v, err := g.worstVerdict(ctx, slices.DeleteFunc(inside, isSetting))
	if v.stays != "" {
		v.holds = idsOf(others)
	}
	return v, err
}

func isSetting(id arm.ID) bool { return rules.For(id).Deletion == rules.AsSetting }

// isSettingOfWhatStays lets a resource of ours that stays keep its settings, as a network keeps its peerings.
func (g *guard) isSettingOfWhatStays(ctx context.Context, r graph.Resource) (verdict, error) {
	source := ownership.TagSource(r)
	if !isSetting(r.ID) || !g.removal.Includes(source) || !g.record.Has(source) {
		return verdict{}, nil
	}
	v, err := g.verdictOn(ctx, source)
	if err != nil || v.disowned {
		return verdict{}, err
	}
	return verdict{stays: v.stays}, nil
}

// mayHoldUnreadable keeps a group whose list need not be complete, because deleting it would also take what the
// identity cannot see. A policy that deletes the group with all its contents does not care.
func (g *guard) mayHoldUnreadable(ctx context.Context, r graph.Resource) (verdict, error) {
	if !rules.IsGroup(r.ID) || g.removal.WithContents {
		return verdict{}, nil
	}
	complete, err := g.reads.listIsComplete(ctx, r.ID)
	if complete || err != nil {
		return verdict{}, err
	}
	why := "the identity lacks the right */read on " + r.ID.Label() + ", and cannot see what others may have in it"
	return g.withContents(ctx, r.ID, verdict{stays: why})
}
