package converge

import (
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
)

// A record can lack resources, because CAPZ made them, kubectl replace stripped the record, or it is from an older
// backup. A deletion looks for such resources by the spec and by tags, and reports those that it cannot be sure of.

// findUnrecorded puts on the record what Azure shows to be ours, and takes off it what nothing backs.
func (e *Engine) findUnrecorded(ctx context.Context, options DeleteOptions) error {
	// The spec is searched before the first delete, because the tags that count for a disk or a subnet go with the
	// VM or the network.
	beforeFirstDelete := !e.record.Deleting()
	var leftovers []graph.Resource
	if options.Leftovers != nil && (beforeFirstDelete || len(e.record.Unverified()) > 0) {
		var err error
		leftovers, err = e.enterLeftovers(ctx, options.Leftovers)
		if err != nil {
			return err
		}
	}
	if err := e.verify(ctx, e.record.Unverified()); err != nil {
		return err
	}
	if err := e.newSweep(options).run(ctx); err != nil {
		return err
	}
	wasIncomplete := slices.ContainsFunc(e.record.Entries(), func(entry record.Entry) bool { return entry.AsFound })
	if beforeFirstDelete && options.Sweep && wasIncomplete {
		return e.leaveDoubtfulSubnets(ctx, leftovers)
	}
	return nil
}

// enterLeftovers puts on the record those resources of a plan that are ours, and returns all that the plan has.
func (e *Engine) enterLeftovers(ctx context.Context, plan graph.Plan) ([]graph.Resource, error) {
	// If the record lists resources, their reads will show whether the identity has any rights at all.
	if !e.record.Empty() {
		e.reads.tolerateForbidden()
		defer e.leaveForbidden()
	}
	g, err := e.runPlan(ctx, plan)
	if err != nil {
		return nil, err
	}
	unverified := filter(g.Resources, func(r graph.Resource) bool {
		return r.Ownership != graph.Borrowed && !e.record.Verified(r.ID)
	})
	if err := e.inspector.inspect(ctx, unverified, e.reads.readFresh); err != nil {
		return nil, err
	}
	// The plan may depend on any read so far. After a false 404, it would not name what that resource leads to.
	if err := e.reads.confirmAbsent(e.reads.freshIDs()); err != nil {
		return nil, err
	}
	for _, r := range unverified {
		exists := e.reads.Get(r.ID).Exists()
		switch {
		case exists && e.judge.Of(r) != ownership.Ours:
		case e.record.Has(r.ID):
			enter(e.record, r)
		case exists:
			enterFound(e.record, r)
		}
	}
	return g.Resources, nil
}

// leaveForbidden reports the resources that were taken for absent because the identity may not read them.
func (e *Engine) leaveForbidden() {
	for _, id := range e.reads.stopToleratingForbidden() {
		e.record.LeaveUnplaced(id.Label()+" (if it exists)", "the identity may not read it, and the record lacks it")
	}
}

// leaveDoubtfulSubnets reports the subnets that the cluster may have made in a borrowed network. A subnet has no
// tags, so only a complete record could tell.
func (e *Engine) leaveDoubtfulSubnets(ctx context.Context, leftovers []graph.Resource) error {
	place := e.record.Place()
	if place.Network == "" || e.record.Has(place.NetworkID()) {
		return nil
	}
	networks, err := e.reads.stillThere(ctx, []arm.Live{byID(place.NetworkID())})
	if err != nil || len(networks) == 0 {
		return err
	}
	for _, subnet := range rules.Subnets(networks[0]) {
		inSpec := slices.ContainsFunc(leftovers, func(r graph.Resource) bool { return r.ID.Is(subnet.ID) })
		if !e.record.Has(subnet.ID) && (inSpec || e.record.Has(subnet.NATGateway)) {
			e.record.Leave(subnet.ID, "the record is incomplete, and nothing else tells whether this cluster made it")
		}
	}
	return nil
}
