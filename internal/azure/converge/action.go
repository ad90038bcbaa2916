package converge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Action is a write that no graph describes, such as deleting an instance. An object has one under
// way at a time, and each must bear being sent twice.
type Action struct {
	On arm.ID
	// Verb is what is done, such as "scaling out". Actions with the same verb back off together.
	Verb string
	// Object completes the verb for a person, such as "scale set workers to 5".
	Object string
	// Reason is that of the halt while the action runs.
	Reason string
	Send   Request
	// Announce, if set, changes the record, which is saved before the action is sent.
	Announce func()
}

func (a Action) String() string { return a.Verb + " " + a.Object }

func (a Action) waiting(after time.Duration) *outcome.Halt {
	return outcome.Wait(a.Reason, after, "waiting for Azure: %s", a)
}

// Request sends an action.
type Request func(context.Context, *arm.Client, arm.ID) (arm.Receipt, error)

// Patching sends a model of the Azure SDK, provided that the resource is still as it was read.
func Patching(read arm.Live, model any) Request {
	return func(ctx context.Context, azure *arm.Client, id arm.ID) (arm.Receipt, error) {
		body, err := json.Marshal(model)
		if err != nil {
			return arm.Receipt{}, err
		}
		return azure.Patch(ctx, id, body, read)
	}
}

// Posting runs the named operation of the resource.
func Posting(operation string, model any) Request {
	return func(ctx context.Context, azure *arm.Client, id arm.ID) (arm.Receipt, error) {
		body, err := json.Marshal(model)
		if err != nil {
			return arm.Receipt{}, err
		}
		return azure.Post(ctx, id, operation, body)
	}
}

// Deleting deletes one or more resources together, and follows the first. Reads tell of the rest.
func Deleting(ids []arm.ID) Request {
	return func(ctx context.Context, azure *arm.Client, _ arm.ID) (arm.Receipt, error) {
		receipts, errs := parallel.Map(ids, func(id arm.ID) (arm.Receipt, error) { return azure.Delete(ctx, id) })
		return receipts[0], cmp.Or(errs...)
	}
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
	return a.setbacks[a.last.Verb].overshadow(a.last.waiting(p.until(a.running.next())))
}

// Act sends an action, unless another is under way, its verb is backing off, or it has only just
// been done and reads may not show that yet. It always returns what to wait for.
func (p *Pass) Act(ctx context.Context, action Action) error {
	if halt := cmp.Or(p.Acting(), p.notYet(action)); halt != nil {
		return halt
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
	receipt, err := action.Send(ctx, p.azure(action.On), action.On)
	logWrite(ctx, write{id: action.On, verb: verb(action.String())}, receipt, err)

	a := &p.Memory.actions
	a.last, a.succeeded = Action{On: action.On, Verb: action.Verb, Object: action.Object, Reason: action.Reason}, time.Time{}
	switch refusal, refused := errors.AsType[*arm.Error](err); {
	case err != nil && !refused:
		return err
	case refused, receipt.Operation == nil:
		p.actionEnded(refusal)
		return cmp.Or(p.notYet(action), action.waiting(p.Pace.Soon()))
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
		return action.waiting(p.Pace.Soon())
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
