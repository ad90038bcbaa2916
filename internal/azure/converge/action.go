package converge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// PollAction polls the action in progress, if that is due. Call it before reading what the action changes.
func (e *Engine) PollAction(ctx context.Context) error { return e.actions.poll(ctx, e.reads.clients) }

// ActionInProgress returns the halt for the action in progress, or nil. While a failed action is tried again, the
// halt still reports the failure.
func (e *Engine) ActionInProgress() *outcome.Halt { return e.actions.runningHalt() }

// RunAction sends an action. It does not if another is in progress, if its verb is backing off, or if it has only
// just been done and reads may not show that yet. It never returns nil, since there is always something to wait for.
func (e *Engine) RunAction(ctx context.Context, action graph.Action) error {
	if halt := e.actions.runningHalt(); halt != nil {
		return halt
	}
	if halt := e.actions.postponedHalt(action); halt != nil {
		return halt
	}
	if action.Defaults != nil {
		e.record.SetDefaults(action.Defaults)
	}
	if err := e.store.SaveRecord(ctx); err != nil {
		return err
	}
	receipt, err := e.writer.runAction(ctx, e.reads.clients.of(action.On), action)
	return e.actions.noteSent(action, receipt, err)
}

// actions tracks the one action that an object can have in progress.
type actions struct {
	memory *actionMemory
	timer  timer
}

// actionMemory is the part of Memory that belongs to actions.
type actionMemory struct {
	// last is the last action that was sent, without its request, which can hold secrets.
	last graph.Action
	// running is nil once the last action has ended.
	running *operation
	// succeeded is when the last action succeeded, and zero unless it has.
	succeeded time.Time
	// failures go by the verbs of the actions.
	failures map[string]*failure
}

// actionFailureLifetime is how long after its back-off a failure still counts toward the next one's.
const actionFailureLifetime = time.Hour

func (a *actions) poll(ctx context.Context, clients clients) error {
	op := a.memory.running
	if op == nil {
		return nil
	}
	state, err := op.check(ctx, a.timer, clients.of(op.id))
	if err != nil {
		return fmt.Errorf("%s: %w", a.memory.last, err)
	}
	if state.progress.Ended {
		a.noteEnded(state.progress.Failure)
	}
	return nil
}

func (a *actions) runningHalt() *outcome.Halt {
	m := a.memory
	if m.running == nil {
		return nil
	}
	progress := waitingFor(m.last, a.timer.until(m.running.next()))
	return m.failures[m.last.Verb].whileRetrying(progress)
}

// postponedHalt returns the halt for an action that must not be sent yet, or nil.
func (a *actions) postponedHalt(action graph.Action) *outcome.Halt {
	m := a.memory
	if halt := m.failures[action.Verb].backingOff(a.timer); halt != nil {
		return halt
	}
	if m.last.String() == action.String() && a.timer.since(m.succeeded) < a.timer.pace.Lag() {
		return waitingFor(action, a.timer.pace.Soon())
	}
	return nil
}

// noteSent takes the answer to an action, and returns what to wait for.
func (a *actions) noteSent(action graph.Action, receipt arm.Receipt, err error) error {
	m := a.memory
	m.last = graph.Action{On: action.On, Verb: action.Verb, Object: action.Object, Reason: action.Reason}
	m.succeeded = time.Time{}

	refusal, refused := errors.AsType[*arm.Error](err)
	if err != nil && !refused {
		return err
	}
	if !refused && receipt.Operation != nil {
		m.running = newOperation(a.timer, receipt.Operation, action.On, "")
		return a.runningHalt()
	}
	a.noteEnded(refusal)
	if halt := a.postponedHalt(action); halt != nil {
		return halt
	}
	return waitingFor(action, a.timer.pace.Soon())
}

func (a *actions) noteEnded(refusal *arm.Error) {
	m := a.memory
	m.running = nil
	if refusal == nil {
		m.succeeded = a.timer.now()
		delete(m.failures, m.last.Verb)
		return
	}
	earlier := m.failures[m.last.Verb]
	if earlier != nil && a.timer.since(earlier.retryAt) > actionFailureLifetime {
		earlier = nil
	}
	m.failures[m.last.Verb] = newFailure(a.timer, earlier, fmt.Errorf("%s: %w", m.last, refusal))
}

func waitingFor(action graph.Action, after time.Duration) *outcome.Halt {
	return outcome.Wait(action.Reason, after, "waiting for Azure: %s", action)
}
