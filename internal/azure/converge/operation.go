package converge

import (
	"cmp"
	"context"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/backoff"
)

// operation is a write that Azure is working on, and the schedule of its polls.
type operation struct {
	link *arm.Operation
	id   arm.ID
	// verb is empty for an action.
	verb    verb
	started time.Time
	pollAt  time.Time
	// earlyReadAt, unless zero, is when to read the resource itself, ahead of the next poll.
	earlyReadAt time.Time
	// confirmedAt is when the operation was last known, from more than its polls, to be running.
	confirmedAt time.Time
}

// operationState is how an operation is doing.
type operationState struct {
	progress arm.Progress
	// live is the resource, if an early read has shown it.
	live arm.Live
}

func newOperation(t timer, link *arm.Operation, id arm.ID, v verb) *operation {
	op := &operation{link: link, id: id, verb: v, started: t.now(), confirmedAt: t.now()}
	op.schedulePoll(t, link.RetryAfter)
	return op
}

// schedulePoll follows Azure's Retry-After within two bounds: an operation that goes on is not polled every second,
// and none is left alone for long.
func (op *operation) schedulePoll(t timer, retryAfter time.Duration) {
	age := t.since(op.started)
	asked := cmp.Or(retryAfter, t.pace.Poll(age))
	shortest := min(age/4, t.pace.Soon())
	op.pollAt = t.now().Add(min(max(asked, shortest), backoff.Longest))
	op.scheduleEarlyRead(t)
}

// scheduleEarlyRead is for the Network provider, which creates most resources within seconds but asks for ten seconds
// between polls. A resource that was absent and reads as provisioned needs no poll to confirm that.
func (op *operation) scheduleEarlyRead(t timer) {
	op.earlyReadAt = time.Time{}
	delay := t.pace.EarlyRead(t.since(op.started))
	if delay > 0 && op.verb == creating && op.id.Type().InNetwork() {
		op.earlyReadAt = t.now().Add(delay)
	}
}

// next returns the time of the next poll or early read.
func (op *operation) next() time.Time {
	if !op.earlyReadAt.IsZero() && op.earlyReadAt.Before(op.pollAt) {
		return op.earlyReadAt
	}
	return op.pollAt
}

// check finds out how the operation is doing, if that is due, and schedules the next check.
func (op *operation) check(ctx context.Context, t timer, azure *arm.Client) (operationState, error) {
	now := t.now()
	if now.Before(op.next()) {
		return operationState{}, nil
	}
	if now.Before(op.pollAt) {
		live, _ := azure.Get(ctx, op.id) // the next poll explains anything but success
		op.scheduleEarlyRead(t)
		ended := live.Exists() && live.Succeeded()
		return operationState{progress: arm.Progress{Ended: ended}, live: live}, nil
	}

	progress, err := azure.Poll(ctx, op.link)
	lost := operationState{progress: arm.Progress{Ended: true, Lost: true}}
	switch {
	case arm.Is(err, arm.Outage) && t.since(op.pollAt) > backoff.Longest:
		return lost, nil // the link may be all that is broken, and a read of the resource can tell the same
	case err != nil || progress.Ended:
		return operationState{progress: progress}, err
	case op.isContradicted(ctx, t, azure):
		return lost, nil
	}
	op.schedulePoll(t, progress.RetryAfter)
	return operationState{progress: progress}, nil
}

// isContradicted reads the resource now and then, and reports whether nothing is running on it. Azure can leave an
// operation's status at InProgress for good. Giving up on one that does run does no more harm than a restart.
func (op *operation) isContradicted(ctx context.Context, t timer, azure *arm.Client) bool {
	if t.since(op.confirmedAt) < t.pace.SecondOpinion() {
		return false
	}
	op.confirmedAt = t.now()
	live, err := azure.Get(ctx, op.id)
	return err == nil && !live.Busy()
}
