package azuresim

import (
	"slices"
	"time"
)

// Statuses of an operation.
const (
	statusInProgress = "InProgress"
	statusSucceeded  = "Succeeded"
	statusFailed     = "Failed"
	statusCanceled   = "Canceled"
)

// operation is an asynchronous write.
type operation struct {
	id       string
	resource *resource
	provider *provider
	deletes  bool
	affected []*resource // those whose provisioning state follows it
	finish   func() *Error
	// abandoned runs if it fails or is canceled.
	abandoned func()

	bodiless bool     // its result is empty
	progress []string // what its polls say in turn, in place of InProgress; the last is repeated
	remark   *Error   // an error that its polls carry although it does not fail

	host, apiVersion, location string

	started, due, ended time.Time
	hold                *Fault
	status              string
	failure             *Error // while it is in progress, how it is going to end
}

// NextCompletion is when the first of the running operations that are not held will end. A test on a virtual clock
// can jump there.
func (s *Simulator) NextCompletion() (at time.Time, ok bool) {
	defer s.enter()()
	for _, op := range s.running {
		if !op.held() && (!ok || op.due.Before(at)) {
			at = op.due
			ok = true
		}
	}
	return at, ok
}

// Running is the IDs of the resources in a scope that have an operation in progress.
func (s *Simulator) Running(scope string) []string {
	defer s.enter()()
	var ids []string
	for _, op := range s.running {
		if within(op.resource.id, scope) {
			ids = append(ids, op.resource.id)
		}
	}
	return ids
}

// newOperation is due at once. The call is nil if no request started it.
func (s *Simulator) newOperation(c *call, r *resource) *operation {
	op := &operation{
		id: s.newGUID(), resource: r, provider: r.kind.provider, location: s.locationOf(r),
		started: s.now, due: s.now, status: statusInProgress,
	}
	if c != nil {
		op.host = c.Host
		op.apiVersion = c.APIVersion
	}
	s.operations[op.id] = op
	return op
}

func (s *Simulator) durationOf(t Type) time.Duration {
	if d, ok := s.options.Durations[t]; ok {
		return d
	}
	return s.options.OperationDuration
}

// schedule settles when and how an operation will end.
func (s *Simulator) schedule(op *operation, c *call, duration time.Duration) {
	if fault := s.strike(onOperationDelay, c.Request); fault != nil {
		duration = fault.duration
	}
	if fault := s.strike(onOperationFailure, c.Request); fault != nil {
		op.failure = fault.err.about(c.Request)
	}
	op.due = s.now.Add(duration)
	op.hold = s.strike(onOperationHold, c.Request)
}

// start cancels the operation that the resource had.
func (s *Simulator) start(op *operation, state string) {
	unit := s.unit(op.resource)
	if older := unit.operation; older != nil {
		s.retire(older, statusCanceled, &older.provider.canceled)
	}
	for _, r := range op.affected {
		r.state = state
		r.failure = nil
	}
	unit.operation = op
	s.running = append(s.running, op)
}

// alongside starts an operation of Azure's own that ends when lead is due to, or at once if there is no lead.
func (s *Simulator) alongside(lead, op *operation, state string) {
	s.start(op, state)
	if lead == nil {
		s.finish(op)
		return
	}
	op.due = lead.due
	op.hold = lead.hold
}

func (op *operation) held() bool {
	return op.hold != nil && !op.hold.lifted
}

func (op *operation) over(now time.Time) bool {
	return !op.held() && !now.Before(op.due)
}

// finishDueOperations ends them in order, each at its own time, so that the outcome does not depend on how often the
// simulator was looked at.
func (s *Simulator) finishDueOperations() {
	now := s.now
	for {
		var next *operation
		for _, op := range s.running {
			if op.over(now) && (next == nil || op.due.Before(next.due)) {
				next = op
			}
		}
		if next == nil {
			return
		}
		if next.hold == nil {
			s.now = next.due
		}
		s.finish(next)
		s.now = now
	}
}

func (s *Simulator) finish(op *operation) {
	failure := op.failure
	finish := op.finish
	if failure == nil {
		s.retire(op, statusSucceeded, nil)
		if finish != nil {
			failure = finish()
		}
	}
	if failure != nil {
		s.retire(op, statusFailed, failure)
	}
}

// retire ends an operation without carrying it out.
func (s *Simulator) retire(op *operation, status string, failure *Error) {
	s.running = slices.DeleteFunc(s.running, func(other *operation) bool { return other == op })
	if unit := s.unit(op.resource); unit.operation == op {
		unit.operation = nil
	}
	op.end(status, failure, s.now)
	for _, r := range op.affected {
		r.state = stateSucceeded
		r.failure = nil
		if status == statusFailed && r.typ != ResourceGroups {
			r.state = stateFailed
			r.failure = failure
		}
	}
	if status != statusSucceeded && op.abandoned != nil {
		op.abandoned()
	}
}

func (op *operation) end(status string, failure *Error, at time.Time) {
	op.status = status
	op.failure = failure
	op.ended = at
	op.finish = nil
}
