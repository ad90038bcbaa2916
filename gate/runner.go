package gate

import (
	"context"
	"sync"
	"time"
)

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

// The reasons for a controller's state, besides ReasonNotLeading and those of its own kind's.
const (
	// ReasonWarmingUp says that another of its kinds is about to be ready.
	ReasonWarmingUp = "WarmingUp"
	// ReasonStartFailed says that one of its Sources could not be started.
	ReasonStartFailed = "StartFailed"
)

// runner starts a controller for each period in which its kind is ready. One activation is over before the next begins,
// so no object has two workers.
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
	for _, s := range r.Sources {
		if lasting, ok := s.(*relay); ok {
			lasting.open(ctx)
		}
	}
	for ctx.Err() == nil {
		_, readyCtx, changed := r.own.observe()
		if readyCtx != nil && readyCtx.Err() == nil {
			r.runWhileReady(ctx, readyCtx)
			continue
		}
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
}

// runWhileReady makes one attempt to run the controller, which lasts until either context ends.
func (r *runner) runWhileReady(ctx, readyCtx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(readyCtx, cancel)()

	r.gate.warmUp(ctx, r.others)
	if ctx.Err() != nil {
		return
	}
	err := r.activate(ctx)
	r.recordFailure(err)
	if err != nil {
		sleep(ctx, r.gate.timing.Poll)
	}
}

// warmUp waits briefly for the kinds that are syncing. Otherwise every restart of the process would write a condition
// to each object, saying that it waits for one of them.
func (g *Gate) warmUp(ctx context.Context, trackers []*tracker) {
	deadline := time.Now().Add(g.timing.Warmup)
	for _, t := range trackers {
		t.await(ctx, deadline, condition.isSyncing)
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
		r.gate.log.Info("Controller changed state", "controller", r.Name, "state", state, "crd", r.own.crd())
	}
}
