// Package fair keeps a server that hangs for one tenant from holding up the objects of others.
//
// It has two means. A reconcile that has waited a moment for a server continues in the background, so no hang can
// occupy the workers. And a reconcile needs a turn before its first request, so only a few of one tenant's
// reconciles hang at once. Its other objects are postponed, which costs the workers almost nothing.
package fair

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/limits/panics"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

// Options configure a Scheduler.
type Options struct {
	// Workers is the number of the controller's workers.
	Workers int
	// Patience is how long, in all, a reconcile may wait for servers and keep its worker.
	Patience time.Duration
	// Silence is how long Azure must leave a reconcile without an answer to count as hanging.
	Silence time.Duration
}

// Scheduler runs one controller's reconciles. It is both that controller's reconciler and one of its sources.
type Scheduler struct {
	Options
	inner reconcile.Reconciler
	// failures spaces the retries of reconciles that failed after they had left their worker.
	failures workqueue.TypedRateLimiter[reconcile.Request]
	// background counts those reconciles until they end.
	background sync.WaitGroup

	mu sync.Mutex
	// activation and queue are those of the controller's current run.
	activation context.Context
	queue      workqueue.TypedRateLimitingInterface[reconcile.Request]
	running    map[reconcile.Request]*reconciliation
	// unreported has the errors of background reconciles, until a worker returns them. Only then does the controller
	// log and count an error.
	unreported map[reconcile.Request]error
	turns      turns
}

// New wraps a reconciler.
func New(inner reconcile.Reconciler, o Options) *Scheduler {
	return &Scheduler{
		Options: o,
		inner:   inner,
		running: map[reconcile.Request]*reconciliation{},
		failures: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
			o.Patience, backoff.Longest),
	}
}

// Start begins a run of the controller. The reconciles of the last one have ended, and hold no turns.
func (s *Scheduler) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		// controller-runtime may start a source after its run has ended and the next has begun.
		return nil
	}
	s.activation = ctx
	s.queue = queue
	s.unreported = map[reconcile.Request]error{}
	s.turns = newTurns(max(s.Workers, 1), queue.Add)
	return nil
}

// Drain returns once the reconciles that left their workers have ended. Call it after the controller has stopped.
func (s *Scheduler) Drain() { s.background.Wait() }

// String names the source in the controller's log.
func (*Scheduler) String() string { return "scheduler" }

// Reconcile returns when the reconcile has ended, or has waited too long to keep the worker.
func (s *Scheduler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	r, err := s.begin(ctx, req)
	if r == nil {
		return reconcile.Result{}, err
	}
	go func() {
		defer close(r.ended)
		r.result, r.err = panics.Safely(func() (reconcile.Result, error) { return s.inner.Reconcile(r.ctx, req) })
	}()
	select {
	case <-r.ended:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.end(r)
		return r.result, r.err
	case <-r.waits.impatient.C:
		s.background.Go(func() { s.finishInBackground(r) })
		return reconcile.Result{}, nil
	}
}

// begin registers a reconcile. It returns nil if one is already running for the object, or if the object has an
// error to report.
func (s *Scheduler) begin(worker context.Context, req reconcile.Request) (*reconciliation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.running[req]; r != nil {
		r.requeued = true
		return nil, nil
	}
	if err := s.unreported[req]; err != nil {
		delete(s.unreported, req)
		return nil, err
	}

	r := &reconciliation{
		scheduler: s,
		request:   req,
		waits:     newWaits(s.Patience, s.Silence),
		ended:     make(chan struct{}),
	}
	// The worker's context ends when the worker moves on, so the reconcile takes only its logger and its deadline.
	ctx := logr.NewContext(s.activation, logr.FromContextOrDiscard(worker))
	ctx = stall.Listen(context.WithValue(ctx, reconciliationKey{}, r), r.beginWait)
	if deadline, limited := worker.Deadline(); limited {
		r.ctx, r.cancel = context.WithDeadline(ctx, deadline)
	} else {
		r.ctx, r.cancel = context.WithCancel(ctx)
	}
	s.running[req] = r
	return r, nil
}

// finishInBackground waits for a reconcile that has left its worker, and requeues its object as the controller would.
func (s *Scheduler) finishInBackground(r *reconciliation) {
	select {
	case <-r.ended:
	case <-r.waits.silent.C:
		r.reportSilence()
		<-r.ended
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	stopped := errors.Is(r.ctx.Err(), context.Canceled)
	s.end(r)
	switch {
	case stopped: // The controller's next run begins with every object.
	case r.err != nil:
		s.unreported[r.request] = r.err
		s.queue.AddAfter(r.request, s.failures.When(r.request))
	case r.result.RequeueAfter > 0:
		s.queue.AddAfter(r.request, r.result.RequeueAfter)
	}
	if r.requeued {
		s.queue.Add(r.request)
	}
}

// end unregisters a reconcile and frees its turn. The caller holds the lock.
func (s *Scheduler) end(r *reconciliation) {
	r.cancel()
	delete(s.running, r.request)
	if r.postponed != nil {
		return // It keeps its place in line.
	}
	s.turns.leave(r.request)
	if r.err == nil {
		s.failures.Forget(r.request)
	}
}
