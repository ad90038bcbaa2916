// Package fair keeps a server that hangs for one tenant from holding up the objects of others.
//
// It does two things. A pass that has waited a moment for a server goes on without its worker, so no hang can
// occupy the workers. And a pass needs a turn before its first request, so the passes that hang for one tenant
// are few, and the rest of its objects cost the workers next to nothing.
package fair

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Options configure a Scheduler.
type Options struct {
	// Workers is how many the controller has.
	Workers int
	// Patience is how long, in all, a pass may wait for servers and keep its worker.
	Patience time.Duration
	// Silence is how long Azure must leave a pass without an answer to count as hanging.
	Silence time.Duration
}

// Scheduler runs one controller's passes. It is both that controller's reconciler and one of its sources.
type Scheduler struct {
	Options
	inner reconcile.Reconciler
	// failures spaces the retries of passes that failed after they had left their worker.
	failures workqueue.TypedRateLimiter[reconcile.Request]
	// background counts those passes until they end.
	background sync.WaitGroup

	mu sync.Mutex
	// activation and queue are those of the controller's current run.
	activation context.Context
	queue      workqueue.TypedRateLimitingInterface[reconcile.Request]
	running    map[reconcile.Request]*pass
	// unreported are the errors of such passes. Only a worker can have the controller log and count one.
	unreported map[reconcile.Request]error
	turns      turns
}

// New wraps a reconciler.
func New(inner reconcile.Reconciler, o Options) *Scheduler {
	return &Scheduler{
		Options: o, inner: inner, running: map[reconcile.Request]*pass{},
		failures: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
			o.Patience, outcome.LongestBackoff),
	}
}

// Start begins a run of the controller. The passes of the last one have ended, and hold no turns.
func (s *Scheduler) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return nil // the library may start a source after its run has ended, and the next has begun
	}
	s.activation, s.queue, s.unreported = ctx, queue, map[reconcile.Request]error{}
	s.turns = newTurns(max(s.Workers, 1), queue.Add)
	return nil
}

// Drain returns once the passes that left their workers have ended. Call it after the controller has stopped.
func (s *Scheduler) Drain() { s.background.Wait() }

// String names the source in the controller's log.
func (*Scheduler) String() string { return "scheduler" }

// Reconcile returns when the pass has ended, or has waited too long to keep the worker.
func (s *Scheduler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	p, err := s.begin(ctx, req)
	if p == nil {
		return reconcile.Result{}, err
	}
	go func() {
		defer close(p.ended)
		p.result, p.err = parallel.Safely(func() (reconcile.Result, error) { return s.inner.Reconcile(p.ctx, req) })
	}()
	select {
	case <-p.ended:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.end(p)
		return p.result, p.err
	case <-p.waits.impatient.C:
		s.background.Go(func() { s.follow(p) })
		return reconcile.Result{}, nil
	}
}

// begin returns no pass if the object has one already, or has an error to report.
func (s *Scheduler) begin(worker context.Context, req reconcile.Request) (*pass, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.running[req]; p != nil {
		p.again = true
		return nil, nil
	}
	if err := s.unreported[req]; err != nil {
		delete(s.unreported, req)
		return nil, err
	}

	p := &pass{scheduler: s, request: req, waits: newWaits(s.Patience, s.Silence), ended: make(chan struct{})}
	// The worker's context ends when the worker moves on, so the pass takes only its logger and its deadline.
	ctx := logr.NewContext(s.activation, logr.FromContextOrDiscard(worker))
	ctx = stall.Listen(context.WithValue(ctx, passKey{}, p), p.beginWait)
	if deadline, limited := worker.Deadline(); limited {
		p.ctx, p.cancel = context.WithDeadline(ctx, deadline)
	} else {
		p.ctx, p.cancel = context.WithCancel(ctx)
	}
	s.running[req] = p
	return p, nil
}

// follow does for a pass that has left its worker what the controller would have done.
func (s *Scheduler) follow(p *pass) {
	select {
	case <-p.ended:
	case <-p.waits.silent.C:
		p.reportSilence()
		<-p.ended
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	stopped := errors.Is(p.ctx.Err(), context.Canceled)
	s.end(p)
	switch {
	case stopped: // the controller's next run begins with every object
	case p.err != nil:
		s.unreported[p.request] = p.err
		s.queue.AddAfter(p.request, s.failures.When(p.request))
	case p.result.RequeueAfter > 0:
		s.queue.AddAfter(p.request, p.result.RequeueAfter)
	}
	if p.again {
		s.queue.Add(p.request)
	}
}

// end needs the lock.
func (s *Scheduler) end(p *pass) {
	p.cancel()
	delete(s.running, p.request)
	if p.putOff != nil {
		return // it keeps its place in line
	}
	s.turns.leave(p.request)
	if p.err == nil {
		s.failures.Forget(p.request)
	}
}
