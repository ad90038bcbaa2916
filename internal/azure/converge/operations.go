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
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// operations tracks the writes to resources from their sending to their end, and says when the next may be sent.
type operations struct {
	memory *operationMemory
	timer  timer
	reads  *reads
	record *record.Record
	// written has the keys of the resources that this reconcile has tried to write.
	written map[string]bool
}

// operationMemory is the part of Memory that belongs to operations.
type operationMemory struct {
	running  map[string]*operation
	failures map[attempt]*failure
	// sent has a hash of each resource's last write, until a read has shown what became of it.
	sent map[string]string
}

// attempt names what has failed. Deleting is apart from the other verbs, so that a failed creation or update does
// not hold up the deletion.
type attempt struct {
	key      string
	deleting bool
}

func attemptOf(id arm.ID, v verb) attempt { return attempt{key: id.Key(), deleting: v == deleting} }

func newOperations(memory *operationMemory, timer timer, reads *reads, r *record.Record) *operations {
	return &operations{memory: memory, timer: timer, reads: reads, record: r, written: map[string]bool{}}
}

func (o *operations) anyRunning() bool { return len(o.memory.running) > 0 }

func (o *operations) isRunning(id arm.ID) bool { return o.memory.running[id.Key()] != nil }

// mayBeUnseen reports whether a resource may exist although reads do not show it yet.
func (o *operations) mayBeUnseen(id arm.ID) bool { return o.isRunning(id) || o.reads.justCreated(id) }

// abandonAllButDeletes stops tracking creations and updates.
func (o *operations) abandonAllButDeletes() {
	maps.DeleteFunc(o.memory.running, func(_ string, op *operation) bool { return op.verb != deleting })
}

// poll checks the running operations that are due, and returns the first error.
func (o *operations) poll(ctx context.Context) error {
	byID := func(a, b *operation) int { return cmp.Compare(a.id, b.id) }
	running := slices.SortedFunc(maps.Values(o.memory.running), byID)
	states, errs := parallel.Map(running, func(op *operation) (operationState, error) {
		return op.check(ctx, o.timer, o.reads.clients.of(op.id))
	})

	var firstErr error
	for i, op := range running {
		switch {
		case errs[i] == nil && states[i].progress.Ended:
			o.noteEnded(op, states[i])
		case errs[i] != nil && firstErr == nil:
			firstErr = fmt.Errorf("%s %s: %w", op.verb, op.id.Label(), errs[i])
		}
	}
	return firstErr
}

func (o *operations) noteEnded(op *operation, end operationState) {
	delete(o.memory.running, op.id.Key())
	o.reads.invalidate(op.id)
	if end.progress.Lost {
		o.forgetSent(op.id) // the write may have failed without a trace, so it is worth another try
	}
	switch {
	case end.progress.Failure != nil:
		o.noteFailure(op.id, op.verb, end.progress.Failure)
	case end.live.Exists():
		o.reads.noteRead(op.id, end.live)
	case op.verb == creating:
		o.reads.noteCreated(op.id)
	case op.verb == deleting && !end.progress.Lost:
		o.reads.noteDeleted(op.id)
	}
}

// noteWritten keeps a resource from being written a second time in this reconcile.
func (o *operations) noteWritten(id arm.ID) { o.written[id.Key()] = true }

func (o *operations) wasWritten(id arm.ID) bool { return o.written[id.Key()] }

// noteAccepted takes Azure's answer to a write that it has accepted.
func (o *operations) noteAccepted(id arm.ID, v verb, receipt arm.Receipt) {
	if v == creating {
		o.reads.noteCreated(id)
	}
	if receipt.Operation != nil {
		o.memory.running[id.Key()] = newOperation(o.timer, receipt.Operation, id, v)
	} else if v == deleting {
		o.reads.noteDeleted(id)
	}
}

// noteFailure starts or extends the back-off of a write.
func (o *operations) noteFailure(id arm.ID, v verb, err error) {
	shown := v
	if v == updating && o.record.Entry(id).Pending {
		shown = creating // to the user, a second try at a failed creation is still a creation
	}
	cause := fmt.Errorf("%s %s: %w", shown, id.Label(), err)
	o.memory.failures[attemptOf(id, v)] = newFailure(o.timer, o.lastFailure(id, v), cause)
	o.reads.distrust()
	o.forgetSent(id)
}

func (o *operations) lastFailure(id arm.ID, v verb) *failure {
	return o.memory.failures[attemptOf(id, v)]
}

func (o *operations) forgetFailure(id arm.ID, v verb) { delete(o.memory.failures, attemptOf(id, v)) }

// forgetObsoleteFailures drops the failed deletes of planned resources, and the other failed writes of resources
// that are not planned.
func (o *operations) forgetObsoleteFailures(planned map[string]bool) {
	maps.DeleteFunc(o.memory.failures, func(a attempt, _ *failure) bool { return a.deleting == planned[a.key] })
}

func (o *operations) noteSent(id arm.ID, hash string) { o.memory.sent[id.Key()] = hash }

// wasSent reports whether the last write to a resource had this hash, and no read has shown its effect yet.
func (o *operations) wasSent(id arm.ID, hash string) bool { return o.memory.sent[id.Key()] == hash }

func (o *operations) forgetSent(id arm.ID) { delete(o.memory.sent, id.Key()) }

// runningHalt returns the halt for the operation that is running on a resource, or nil.
func (o *operations) runningHalt(id arm.ID) *outcome.Halt {
	op := o.memory.running[id.Key()]
	if op == nil {
		return nil
	}
	return o.progressHalt(op.id, op.verb, o.timer.until(op.next()))
}

// queuedHalt returns the halt for a write that is about to be sent, or waits for its prerequisites.
func (o *operations) queuedHalt(id arm.ID, v verb) *outcome.Halt { return o.progressHalt(id, v, 0) }

// busyHalt returns the halt for a write that is in progress, and for which there is no operation to poll.
func (o *operations) busyHalt(id arm.ID, v verb) *outcome.Halt {
	return o.progressHalt(id, v, o.timer.pace.Soon())
}

func (o *operations) progressHalt(id arm.ID, v verb, after time.Duration) *outcome.Halt {
	halt := outcome.Wait(v.reason(), after, "%s %s", v, id.Label())
	lastFailure := o.lastFailure(id, v)
	// Once Azure has accepted a delete, an earlier refusal is over. But Azure also accepts a delete that will fail
	// again because the resource is in use, and that message must not come and go.
	if v == deleting && !lastFailure.isInUse() {
		return halt
	}
	return lastFailure.whileRetrying(halt)
}

// postponedHalt returns the halt for a write that must not be tried yet, or nil.
func (o *operations) postponedHalt(id arm.ID, v verb) *outcome.Halt {
	if busy := o.busyRelative(id, v); busy != "" {
		return outcome.Wait(infrav1.AzureBusyReason, o.timer.pace.Lag(),
			"%s %s once the operation on %s has ended", v, id.Label(), busy)
	}
	if halt := o.lastFailure(id, v).backingOff(o.timer); halt != nil {
		return halt
	}
	if o.wasWritten(id) {
		return o.busyHalt(id, v)
	}
	return nil
}

// busyRelative names a parent or a child whose operation would make Azure refuse a write, if there is one.
func (o *operations) busyRelative(id arm.ID, v verb) string {
	parent := o.reads.Get(lockOf(id))
	if parent.Busy() && rules.For(parent.ID).ScarceWrites && !parent.ID.Is(id) {
		return parent.ID.Label()
	}
	if service := rules.For(id).Service; service != nil && v == updating {
		return service.BusyPool(o.reads.Get(id))
	}
	return ""
}

// concurrent returns those of the writes that can run together, and beside the running operations.
func (o *operations) concurrent(writes []write) []write {
	locked := map[string]bool{}
	for _, op := range o.memory.running {
		locked[lockOf(op.id).Key()] = true
	}
	var free []write
	for _, w := range writes {
		lock := lockOf(w.id).Key()
		if !locked[lock] {
			free = append(free, w)
		}
		locked[lock] = true
	}
	return free
}
