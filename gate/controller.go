package gate

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Controller declares a controller that runs while its own kind is ready.
type Controller struct {
	// Name labels the controller's logs and metrics.
	Name string
	// For is the kind that it reconciles, and the only one it cannot run without.
	For *Kind
	// Predicates filter the events of For. When all objects are requeued, each is
	// given to them as a create event.
	Predicates []predicate.Predicate
	// Watches are the other kinds that it reads. All objects of For are requeued
	// whenever one of them changes state.
	Watches []Watch
	// Sources are started at each activation, with a context that ends with it.
	// They must support being started again, which source.Channel does not.
	Sources []source.Source
	// Workers is the number of concurrent reconciles, by default the manager's.
	Workers int
	// Reconciler may return an *UnavailableError, *UndecodableError or *TooSoonError
	// as it got them: they are waits, and are retried without being logged.
	Reconciler reconcile.Reconciler
	// Drain, unless nil, waits for the work that Reconciler does without a worker. It is
	// called when the workers have ended, and the activation lasts until it returns.
	Drain func()
}

// Watch declares a kind that a controller reads but can run without.
type Watch struct {
	Kind *Kind
	// Map names the objects to reconcile when one of Kind changes. If it is nil,
	// the kind is only kept readable.
	Map handler.MapFunc
	// Predicates filter the events that reach Map.
	Predicates []predicate.Predicate
}

// ControllerState says whether a controller is at work.
type ControllerState string

// The states of a controller.
const (
	// Waiting means that it has no workers.
	Waiting ControllerState = "Waiting"
	// Running means that it reconciles.
	Running ControllerState = "Running"
	// Stopping means that its last reconciles have been told to end.
	Stopping ControllerState = "Stopping"
)

// The reasons for a controller's state, besides those of its own kind's.
const (
	// ReasonWarmingUp says that another of its kinds is about to be ready.
	ReasonWarmingUp = "WarmingUp"
	// ReasonStartFailed says that one of its Sources could not be started.
	ReasonStartFailed = "StartFailed"
)

// runner starts a controller for each period in which its kind is ready. One
// activation is over before the next begins, so no object has two workers.
type runner struct {
	Controller
	gate *Gate
	own  *tracker
	// others holds the tracker of each of Watches.
	others []*tracker

	mu      sync.Mutex
	state   ControllerState
	since   time.Time
	failure error
}

func newRunner(g *Gate, c Controller, own *tracker, others []*tracker) *runner {
	return &runner{Controller: c, gate: g, own: own, others: others, state: Waiting, since: time.Now()}
}

func (r *runner) run(ctx context.Context) {
	for ctx.Err() == nil {
		_, readyCtx, changed := r.own.observe()
		if readyCtx == nil {
			select {
			case <-ctx.Done():
			case <-changed:
			}
			continue
		}
		r.warmUp(readyCtx)
		if readyCtx.Err() != nil {
			continue
		}
		err := r.activate(readyCtx)
		r.recordFailure(err)
		if err != nil {
			sleep(readyCtx, r.gate.options.Poll)
		}
	}
}

// warmUp waits briefly for the other kinds that are syncing. Otherwise every restart of the
// process would write a condition to each object, saying that it waits for one of them.
func (r *runner) warmUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, r.gate.options.Warmup)
	defer cancel()
	for _, t := range r.others {
		for {
			condition, _, changed := t.observe()
			if condition.State != Syncing {
				break
			}
			select {
			case <-ctx.Done():
				return
			case <-changed:
			}
		}
	}
}

// recordFailure keeps the result of a start for the status, and logs an error unless it is the same as the last.
func (r *runner) recordFailure(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && (r.failure == nil || r.failure.Error() != err.Error()) {
		r.gate.log.Error(err, "Controller could not start", "controller", r.Name)
	}
	r.failure = err
}

// enter records a change of state. Stopping is as a rule too brief to log.
func (r *runner) enter(state ControllerState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if state == r.state || state == Stopping && r.state != Running {
		return
	}
	r.state = state
	r.since = time.Now()
	r.failure = nil
	if state != Stopping {
		r.gate.log.Info("Controller changed state", "controller", r.Name, "state", state, "crd", r.For.CRD())
	}
}
