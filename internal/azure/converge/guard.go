package converge

import (
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// The guard stands before every delete, whether the resource is pruned or goes with its object.
// docs/ownership.md gives its list in plain words.

// guard is what a pass has found out about the resources that it is to remove.
type guard struct {
	// doomed are the keys of those resources.
	doomed   map[string]bool
	verdicts map[string]verdict
}

func newGuard(ids []arm.ID) guard {
	g := guard{doomed: map[string]bool{}, verdicts: map[string]verdict{}}
	for _, id := range ids {
		g.doomed[id.Key()] = true
	}
	return g
}

// verdict says whether a resource may be deleted. The zero value says that it may.
type verdict struct {
	// stays is why the resource is left in Azure.
	stays string
	// holds is what else stays, because it lies in the resource.
	holds []arm.ID
	// disowned is set with stays if the resource is no concern of this object's any more.
	disowned bool
	// waits is set if the resource can go once someone else has acted.
	waits *outcome.Halt
}

func (v verdict) goes() bool { return v.stays == "" && v.waits == nil }

// passedOn is the verdict on a resource that this one needs, or lies in.
func (v verdict) passedOn() verdict { return verdict{stays: v.stays, waits: v.waits} }

// verdictOn goes through every reason not to delete a resource that is on record. The first one counts.
func (p *Pass) verdictOn(ctx context.Context, id arm.ID) (verdict, error) {
	if v, known := p.guard.verdicts[id.Key()]; known || p.Memory.operations[id.Key()] != nil {
		return v, nil
	}
	if p.Record.Entry(id).Unverified { // it lies in what is pruned, and the plan has yet to get to it
		return verdict{stays: unbacked}, nil
	}
	r := entered(p.Record.Entry(id))
	if err := p.examine(ctx, r); err != nil || !p.live(id).Exists() || p.live(id).Deleting() {
		return verdict{}, err
	}
	p.guard.verdicts[id.Key()] = verdict{} // ends the recursion, should resources refer to each other
	for _, reason := range []func(context.Context, Resource) (verdict, error){
		p.notOurs,
		p.inAnothersAKS,
		p.listedByAnother,
		p.groupIsKept,
		p.neededByAKS,
		p.holdsOthers,
		p.usedByOthers,
		p.peersKeptNetwork,
		p.mayHoldUnseen,
	} {
		v, err := reason(ctx, r)
		if err != nil || !v.goes() {
			p.guard.verdicts[id.Key()] = v
			return v, err
		}
	}
	return verdict{}, nil
}

func (p *Pass) notOurs(_ context.Context, r Resource) (verdict, error) {
	switch {
	case p.claimOn(r) == ours:
		return verdict{}, nil
	case p.attachedElsewhere(p.live(r.ID)):
		return verdict{stays: "someone else's resource has it in use", disowned: true}, nil
	}
	return verdict{stays: "Azure does not show it as this cluster's", disowned: true}, nil
}

// listedByAnother is for resources that are ours without tags, so that two objects can list the same one.
func (p *Pass) listedByAnother(ctx context.Context, r Resource) (verdict, error) {
	if !r.Adopt && !p.Literal && !p.mayBeGuest(r.ID) && rulesFor(r.ID).holds == holdsNothing {
		return verdict{}, nil
	}
	claims, err := p.claimsWithin(ctx, r.ID)
	for _, c := range claims {
		switch {
		case c.ID.Is(r.ID) && !c.Leaving:
			return verdict{stays: c.Holder() + " lists it too", disowned: true}, nil
		case !c.ID.Is(r.ID) && rulesFor(r.ID).holds == holdsNothing && !c.Leaving && !p.goesWithCluster(c):
			return verdict{stays: c.Holder() + " still depends on it"}, nil
		}
	}
	return verdict{}, err
}

// goesWithCluster reports whether another object's resource is as good as deleted, since the whole cluster is.
func (p *Pass) goesWithCluster(c record.Claim) bool {
	return p.Owner.sameCluster(c) && !c.Kept && (c.Leaving || p.removal != nil && p.removal.WholeCluster)
}

func (p *Pass) groupIsKept(ctx context.Context, r Resource) (verdict, error) {
	if r.ID.Type() != arm.Groups || p.Groups != GroupNever {
		return verdict{}, nil
	}
	found, err := p.othersIn(ctx, r.ID)
	return verdict{stays: "the deletion policy is keep-group", holds: idsOf(found), disowned: true}, err
}

// neededByAKS leaves everything beside an AKS cluster that goes on running. Nothing in Azure shows which
// identities, roles and endpoints it depends on.
func (p *Pass) neededByAKS(ctx context.Context, r Resource) (verdict, error) {
	if p.removal == nil || r.ID.Type() == arm.ManagedClusters {
		return verdict{}, nil
	}
	for _, id := range p.Record.IDs() {
		if id.Type() != arm.ManagedClusters {
			continue
		}
		if v, err := p.verdictOn(ctx, id); err != nil || v.stays != "" && !v.disowned {
			return p.withContents(ctx, r, v.passedOn(), err)
		}
	}

	clusters, err := p.foreignAKSNear(ctx, r.ID)
	if err != nil || len(clusters) == 0 {
		return verdict{}, err
	}
	return p.withContents(ctx, r, verdict{stays: clusters[0].ID.Label() + " still runs, and may need it"}, nil)
}

// foreignAKSNear lists the running AKS clusters that are not on record, and may need a resource.
func (p *Pass) foreignAKSNear(ctx context.Context, id arm.ID) ([]arm.Live, error) {
	var clusters []arm.Live
	if p.removal.NeededBy != "" {
		clusters = append(clusters, named(p.removal.NeededBy))
	}
	for _, left := range p.Record.Left() {
		if left.ID.Type() == arm.ManagedClusters {
			clusters = append(clusters, named(left.ID))
		}
	}
	// With manifests, a group of ours can be one that was there before and that others share.
	if p.Literal && (p.Record.Has(id.Group()) || p.Record.Released(id.Group())) {
		listed, err := p.listGroup(ctx, id.Group())
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, slices.DeleteFunc(listed, func(l arm.Live) bool {
			return l.ID.Type() != arm.ManagedClusters || p.Record.Has(l.ID)
		})...)
	}
	running, err := p.stillThere(ctx, clusters)
	// This object's credential need not reach the control plane's cluster.
	unread := func(l arm.Live) bool { return l.Body == nil }
	return slices.DeleteFunc(running, unread), err
}

// withContents completes the verdict on a resource that stays with what others have in it.
func (p *Pass) withContents(ctx context.Context, r Resource, v verdict, err error) (verdict, error) {
	if err != nil {
		return v, err
	}
	found, err := p.othersIn(ctx, r.ID)
	v.holds = idsOf(found)
	return v, err
}

// holdsOthers keeps a group, a network, a zone or an AKS cluster in which anything is to stay.
func (p *Pass) holdsOthers(ctx context.Context, r Resource) (verdict, error) {
	if rulesFor(r.ID).holds == holdsNothing {
		return verdict{}, nil
	}
	found, err := p.othersIn(ctx, r.ID)
	if err != nil {
		return verdict{}, err
	}
	if i := slices.IndexFunc(found, func(o other) bool { return o.stays() }); i >= 0 {
		return verdict{stays: found[i].whose.keeps(r.ID), holds: append(idsOf(found), p.agentPoolsOf(r.ID)...)}, nil
	}

	inside := slices.DeleteFunc(p.Record.IDs(), func(id arm.ID) bool { return !id.Within(r.ID) || p.goesWithParent(id) })
	if i := slices.IndexFunc(inside, func(id arm.ID) bool { return !p.guard.doomed[id.Key()] }); i >= 0 {
		return verdict{stays: "another manifest still depends on " + r.ID.Label(), holds: inside[i : i+1]}, nil
	}
	// A peering's verdict follows that of its network, so it has nothing to add.
	inside = slices.DeleteFunc(inside, func(id arm.ID) bool { return id.Type() == arm.Peerings })
	v, err := p.gravestVerdict(ctx, inside)
	if v.stays != "" {
		v.holds = idsOf(found)
	}
	return v, err
}

// gravestVerdict is that of the first resource that stays, or else of the first that waits.
func (p *Pass) gravestVerdict(ctx context.Context, ids []arm.ID) (gravest verdict, _ error) {
	var idle []Resource
	for _, id := range ids {
		if p.Memory.operations[id.Key()] == nil {
			idle = append(idle, entered(p.Record.Entry(id)))
		}
	}
	if err := p.examine(ctx, idle...); err != nil { // in one round, rather than one by one
		return verdict{}, err
	}
	slices.SortStableFunc(ids, func(a, b arm.ID) int { return p.stageOf(a) - p.stageOf(b) })
	for _, id := range ids {
		v, err := p.verdictOn(ctx, id)
		if err != nil || v.stays != "" {
			return v.passedOn(), err
		}
		if gravest.goes() {
			gravest = v.passedOn()
		}
	}
	return gravest, nil
}

// peersKeptNetwork leaves a network of ours its connections for as long as it stays.
func (p *Pass) peersKeptNetwork(ctx context.Context, r Resource) (verdict, error) {
	network := anchorOf(r)
	if r.ID.Type() != arm.Peerings || !p.guard.doomed[network.Key()] || !p.Record.Has(network) {
		return verdict{}, nil
	}
	v, err := p.verdictOn(ctx, network)
	if v.disowned {
		return verdict{}, err
	}
	return verdict{stays: v.stays}, err
}
