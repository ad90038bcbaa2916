package converge

import (
	"context"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Azure now and then answers 404 for a resource that exists. A deletion that believed it would let go of
// the resource, or delete the group around it. So it takes two reads, some time apart, or one read after
// a delete that Azure has reported done.

// doubtAbsent halts until each of the resources that this pass did not find has been missed for long enough.
func (p *Pass) doubtAbsent(ctx context.Context, ids []arm.ID) error {
	if AudienceOf(ctx) != nil { // a preview deletes nothing, and has no later pass
		return nil
	}
	var halt error
	for _, id := range ids {
		if !p.live(id).Exists() && p.missedFor(id) < p.Pace.Soon() && halt == nil {
			halt = outcome.Wait(infrav1.DeletingReason, p.Pace.Soon(), "making sure that %s does not exist", id.Label())
		}
	}
	return halt
}

// mayYetAppear reports whether a resource that is absent may be one that is being created. Reads lag
// behind a creation, and a request that got no answer may have been carried out.
func (p *Pass) mayYetAppear(id arm.ID) bool {
	return p.Record.Entry(id).Pending && p.missedFor(id) < p.Pace.Lag() || p.lagging(id)
}

// missedFor is the time since a resource that is absent was first missed.
func (p *Pass) missedFor(id arm.ID) time.Duration {
	if _, missed := p.Memory.missed[id.Key()]; !missed {
		p.Memory.missed[id.Key()] = p.Clock.Now()
	}
	return p.Clock.Since(p.Memory.missed[id.Key()])
}

// expectAbsence lets the next read settle it, for a resource whose deletion Azure has reported done.
func (p *Pass) expectAbsence(id arm.ID) { p.Memory.missed[id.Key()] = time.Time{} }

// ObserveSurely is Observe for a deletion. A resource that has vanished is no error here.
func (p *Pass) ObserveSurely(ctx context.Context, id arm.ID) (arm.Live, error) {
	if err := p.begin(ctx); err != nil {
		return arm.Live{}, err
	}
	err := p.examine(ctx, Resource{ID: id})
	return p.live(id), err
}

// examine reads what a decision to delete resources, or to let go of them, rests on.
func (p *Pass) examine(ctx context.Context, resources ...Resource) error {
	if err := p.investigate(ctx, resources, p.observeAfresh); err != nil {
		return err
	}
	var ids []arm.ID
	for _, r := range resources {
		ids = append(ids, r.ID)
		if anchor := anchorOf(r); anchor != "" && !p.Literal && p.live(r.ID).Exists() {
			ids = append(ids, anchor)
		}
	}
	return p.doubtAbsent(ctx, ids)
}

// listMissing is the halt for a list that answers 404 although its group exists.
func (p *Pass) listMissing(group arm.ID) *outcome.Halt {
	return outcome.Wait(infrav1.DeletingReason, p.Pace.Soon(),
		"%s is there, and the list of its resources is not; looking again", group.Label())
}
