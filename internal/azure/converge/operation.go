package converge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

type verb string

const (
	creating verb = "creating"
	updating verb = "updating"
	deleting verb = "deleting"
)

var reasonsByVerb = map[verb]string{
	creating: infrav1.CreatingReason,
	updating: infrav1.UpdatingReason,
	deleting: infrav1.DeletingReason,
}

// operation is a write that Azure is working on.
type operation struct {
	*arm.Operation
	id           arm.ID
	verb         verb
	started, due time.Time
	// glance, unless zero, is when to look at the resource itself, ahead of the poll.
	glance time.Time
}

// follow is the operation that a write has started.
func (p *Pass) follow(started *arm.Operation, id arm.ID, v verb) *operation {
	op := &operation{Operation: started, id: id, verb: v, started: p.Clock.Now()}
	p.schedule(op, started.RetryAfter)
	return op
}

func (p *Pass) schedule(op *operation, retryAfter time.Duration) {
	age := p.Clock.Since(op.started)
	// An operation that goes on is not polled every second, and none is left alone for long, whatever Azure asks.
	delay := max(cmp.Or(retryAfter, p.Pace.Poll(age)), min(age/4, p.Pace.Soon()))
	op.due = p.Clock.Now().Add(min(delay, outcome.LongestBackoff))
	p.scheduleGlance(op)
}

// scheduleGlance is for Network, which creates most things within seconds and has ten waited between
// polls. A resource that was absent and reads as provisioned needs no poll to confirm it.
func (p *Pass) scheduleGlance(op *operation) {
	op.glance = time.Time{}
	if delay := p.Pace.Glance(p.Clock.Since(op.started)); delay > 0 && op.verb == creating && op.id.Type().InNetwork() {
		op.glance = p.Clock.Now().Add(delay)
	}
}

// next is when the operation has to be seen to.
func (op *operation) next() time.Time {
	if !op.glance.IsZero() && op.glance.Before(op.due) {
		return op.glance
	}
	return op.due
}

// news is how an operation is doing, with the resource if that is what told.
type news struct {
	arm.Progress
	live arm.Live
}

// ask finds out how an operation is doing, if that is due, and sets when to ask again.
func (p *Pass) ask(ctx context.Context, op *operation) (news, error) {
	if now := p.Clock.Now(); now.Before(op.next()) {
		return news{}, nil
	} else if now.Before(op.due) {
		live, _ := p.azure(op.id).Get(ctx, op.id) // all but success is for the poll to explain
		p.scheduleGlance(op)
		return news{arm.Progress{Ended: live.Exists() && live.Succeeded()}, live}, nil
	}
	progress, err := p.azure(op.id).Poll(ctx, op.Operation)
	if arm.Is(err, arm.Outage) && p.Clock.Since(op.due) > outcome.LongestBackoff {
		progress, err = arm.Progress{Ended: true, Lost: true}, nil // the link may be all that is broken
	}
	if err == nil && !progress.Ended {
		p.schedule(op, progress.RetryAfter)
	}
	return news{Progress: progress}, err
}

func (p *Pass) poll(ctx context.Context) error {
	running := slices.SortedFunc(maps.Values(p.Memory.operations), func(a, b *operation) int { return cmp.Compare(a.id, b.id) })
	heard, errs := parallel.Map(running, func(op *operation) (news, error) { return p.ask(ctx, op) })

	var first error
	for i, op := range running {
		if errs[i] != nil {
			first = cmp.Or(first, fmt.Errorf("%s %s: %w", op.verb, op.id.Label(), errs[i]))
		} else if heard[i].Ended {
			p.ended(op, heard[i])
		}
	}
	return first
}

func (p *Pass) ended(op *operation, end news) {
	key := op.id.Key()
	delete(p.Memory.operations, key)
	p.outdate(op.id)
	if end.Lost {
		delete(p.Memory.sent, key) // it may have failed without a trace, so it is worth another try
	}
	switch {
	case end.Failure != nil:
		p.setBack(op.id, op.verb, end.Failure)
	case end.live.Exists():
		p.noteRead(op.id, end.live)
	case op.verb == creating:
		p.Memory.created[key] = p.Clock.Now()
	case op.verb == deleting && !end.Lost:
		p.expectAbsence(op.id)
	}
}

// progress is the halt for a resource that is being worked on, or is about to be.
func (p *Pass) progress(id arm.ID, v verb, after time.Duration) *outcome.Halt {
	halt := outcome.Wait(reasonsByVerb[v], after, "%s %s", v, id.Label())
	failure := p.Memory.setbacks[attemptAt(id, v)]
	// A delete that Azure has accepted is no longer refused, however slow it is. But Azure also accepts
	// one that will fail again because something is in use, and that reason must not come and go.
	if v == deleting && (failure == nil || !arm.Is(failure.cause, arm.InUse)) {
		return halt
	}
	return failure.overshadow(halt)
}

func (p *Pass) awaiting(op *operation) *outcome.Halt {
	return p.progress(op.id, op.verb, p.until(op.next()))
}

// holdingBack is the halt for a write that must not be tried yet, or nil.
func (p *Pass) holdingBack(id arm.ID, v verb) *outcome.Halt {
	if root := p.Memory.seen[lockOf(id)]; root.Busy() && rulesFor(root.ID).scarceWrites && !root.ID.Is(id) {
		return outcome.Wait(infrav1.AzureBusyReason, p.Pace.Lag(), "%s %s once the operation on %s has ended", v, id.Label(), root.ID.Label())
	}
	if child := busyChild(p.live(id)); child != "" && v == updating {
		return outcome.Wait(infrav1.AzureBusyReason, p.Pace.Lag(), "%s %s once the operation on %s has ended", v, id.Label(), child)
	}
	if halt := p.backingOff(p.Memory.setbacks[attemptAt(id, v)]); halt != nil {
		return halt
	}
	if p.written[id.Key()] {
		return p.progress(id, v, p.Pace.Soon())
	}
	return nil
}

// busyChild names a child that keeps its parent from being updated, if there is one.
func busyChild(parent arm.Live) string {
	path := rulesFor(parent.ID).busyWith
	if path == "" {
		return ""
	}
	body, _ := decode(parent.Body) // what cannot be read is left to Azure to refuse
	children, _ := at(body, path).([]any)
	for _, item := range children {
		child, _ := item.(object)
		if state, ok := child["provisioningState"].(string); ok && (arm.Live{ID: parent.ID, State: state}).Busy() {
			return fmt.Sprint(child["name"])
		}
	}
	return ""
}

// until is never zero, which would mean "no timer".
func (p *Pass) until(t time.Time) time.Duration { return max(t.Sub(p.Clock.Now()), time.Millisecond) }
