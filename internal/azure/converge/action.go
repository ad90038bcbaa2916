package converge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

func waitingFor(a Action, after time.Duration) *outcome.Halt {
	return outcome.Wait(a.Reason, after, "waiting for Azure: %s", a)
}

func sendAction(ctx context.Context, azure *arm.Client, action Action) (arm.Receipt, error) {
	switch request := action.Send.(type) {
	case graph.Patch:
		body, err := json.Marshal(request.Body)
		if err != nil {
			return arm.Receipt{}, err
		}
		return azure.Patch(ctx, action.On, body, request.Read)
	case graph.Post:
		body, err := json.Marshal(request.Body)
		if err != nil {
			return arm.Receipt{}, err
		}
		return azure.Post(ctx, action.On, request.Operation, body)
	case graph.DeleteAll:
		receipts, errs := parallel.Map(request.IDs, func(id arm.ID) (arm.Receipt, error) { return azure.Delete(ctx, id) })
		return receipts[0], cmp.Or(errs...)
	}
	return arm.Receipt{}, fmt.Errorf("%s: the action has no request", action)
}

// actions is what Memory keeps of them.
type actions struct {
	last Action
	// running is nil once the last action has ended.
	running *operation
	// succeeded is when it did, unless it failed.
	succeeded time.Time
	setbacks  map[string]*setback
}

// Owns reports whether a resource that Observe has just read is the owner's.
func (p *Pass) Owns(id arm.ID) bool { return p.Owner.claimOn(p.live(id)) == ours }

// Follow polls the action that is under way, if that is due. Call it before reading what the action changes.
func (p *Pass) Follow(ctx context.Context) error {
	a := &p.Memory.actions
	if a.running == nil {
		return nil
	}
	heard, err := p.ask(ctx, a.running)
	if err != nil {
		return fmt.Errorf("%s: %w", a.last, err)
	}
	if heard.Ended {
		p.actionEnded(heard.Failure)
	}
	return nil
}

// Acting is the halt for the action that is under way, or nil. While a failed one is tried again,
// it still gives the failure.
func (p *Pass) Acting() *outcome.Halt {
	a := &p.Memory.actions
	if a.running == nil {
		return nil
	}
	return a.setbacks[a.last.Verb].overshadow(waitingFor(a.last, p.until(a.running.next())))
}

// Act sends an action, unless another is under way, its verb is backing off, or it has only just
// been done and reads may not show that yet. It always returns what to wait for.
func (p *Pass) Act(ctx context.Context, action Action) error {
	if halt := cmp.Or(p.Acting(), p.notYet(action)); halt != nil {
		return halt
	}
	if action.Defaults != nil {
		p.Record.PinDefaults(action.Defaults)
	}
	if action.Announce != nil {
		action.Announce()
	}
	if err := p.Save(ctx); err != nil {
		return err
	}
	if audience := AudienceOf(ctx); audience != nil {
		return rehearseAction(audience, action)
	}
	receipt, err := sendAction(ctx, p.azure(action.On), action)
	logWrite(ctx, write{id: action.On, verb: verb(action.String())}, receipt, err)

	a := &p.Memory.actions
	a.last, a.succeeded = Action{On: action.On, Verb: action.Verb, Object: action.Object, Reason: action.Reason}, time.Time{}
	switch refusal, refused := errors.AsType[*arm.Error](err); {
	case err != nil && !refused:
		return err
	case refused, receipt.Operation == nil:
		p.actionEnded(refusal)
		return cmp.Or(p.notYet(action), waitingFor(action, p.Pace.Soon()))
	}
	a.running = p.follow(receipt.Operation, action.On, verb(action.String()))
	return p.Acting()
}

func (p *Pass) notYet(action Action) *outcome.Halt {
	a := &p.Memory.actions
	if halt := p.backingOff(a.setbacks[action.Verb]); halt != nil {
		return halt
	}
	if a.last.String() == action.String() && p.Clock.Since(a.succeeded) < p.Pace.Lag() {
		return waitingFor(action, p.Pace.Soon())
	}
	return nil
}

func (p *Pass) actionEnded(failure *arm.Error) {
	a, now := &p.Memory.actions, p.Clock.Now()
	a.running = nil
	if failure == nil {
		a.succeeded = now
		delete(a.setbacks, a.last.Verb)
		return
	}
	earlier := a.setbacks[a.last.Verb]
	if earlier != nil && now.Sub(earlier.until) > time.Hour { // an old failure that was never tried again says nothing of this one
		earlier = nil
	}
	if a.setbacks == nil {
		a.setbacks = map[string]*setback{}
	}
	a.setbacks[a.last.Verb] = p.backOff(earlier, fmt.Errorf("%s: %w", a.last, failure))
}
