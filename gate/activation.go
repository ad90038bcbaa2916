package gate

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capaz-project/capaz/v2/gate/logfilter"
)

const (
	firstErrorRetry   = 5 * time.Millisecond
	slowestErrorRetry = 5 * time.Minute
	// unavailableRetry covers the waits that no change of state ends, such as a
	// live read that was refused.
	unavailableRetry = 30 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// activate runs a fresh controller, as one can start only once. It returns when
// ctx has ended and so has all its work, or when a source fails to start.
func (r *runner) activate(ctx context.Context) error {
	var feeders sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer r.enter(Waiting)
	if r.Drain != nil {
		defer r.Drain()
	}
	defer feeders.Wait()
	defer cancel()

	workersGone := make(chan struct{})
	defer close(workersGone)

	options := controller.Options{
		Reconciler:              patientReconciler{r.Reconciler, ctx.Done()},
		MaxConcurrentReconciles: r.Workers,
		ReconciliationTimeout:   r.gate.options.ReconcileTimeout,
		SkipNameValidation:      new(true), // Names are reserved for the life of the process.
		LogConstructor:          r.logger,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstErrorRetry, slowestErrorRetry),
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
			return &activationQueue{
				PriorityQueue: priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) {
					o.RateLimiter, o.Log = limiter, r.logger(nil)
				}),
				started:     sync.OnceFunc(func() { r.enter(Running) }),
				ended:       ctx.Done(),
				workersGone: workersGone,
			}
		},
	}
	options.DefaultFromConfig(r.gate.defaults)
	c, err := controller.NewUnmanaged(r.Name, options)
	if err != nil {
		return err
	}

	feeds := r.feeds()
	defer func() {
		for _, f := range feeds {
			f.from.unsubscribe(f.box)
		}
	}()
	// The library may start a source after Start has returned, so the goroutines
	// are made here and only given the queue by the source.
	queues := make(chan queue, 1)
	feeders.Go(func() {
		select {
		case q := <-queues:
			for _, f := range feeds {
				feeders.Go(func() { f.run(ctx, q) })
			}
			r.resync(ctx, q)
		case <-ctx.Done():
		}
		r.enter(Stopping)
	})
	kinds := source.Func(func(_ context.Context, q queue) error {
		queues <- q
		return nil
	})
	for _, s := range append([]source.Source{kinds}, r.Sources...) {
		if err := c.Watch(s); err != nil {
			return err
		}
	}
	if err := c.Start(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// logger gives each reconcile its logger. Without a request it serves the
// library's own account of starting and stopping, which repeats the gate's.
func (r *runner) logger(request *reconcile.Request) logr.Logger {
	log := r.gate.defaults.Logger.WithValues("controller", r.Name)
	if request == nil {
		return log.V(4)
	}
	return log.WithValues(r.For.Name, klog.KRef(request.Namespace, request.Name)) //nolint:loggercheck // Kubernetes logs an object under its kind.
}

// patientReconciler keeps waits and interruptions out of the error log.
type patientReconciler struct {
	reconcile.Reconciler
	ended <-chan struct{}
}

func (p patientReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	result, err := p.Reconciler.Reconcile(logr.NewContext(ctx, logfilter.Without(logr.FromContextOrDiscard(ctx), logfilter.Cancelled)), request)
	if err != nil && isClosed(p.ended) {
		// The next activation begins with every object anyway.
		return reconcile.Result{}, nil
	}
	// Unwrap does not enter joined errors, so a wait cannot hide a failure.
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		switch wait := cause.(type) { //nolint:errorlint // See above.
		case *TooSoonError:
			return reconcile.Result{RequeueAfter: wait.Wait}, nil
		case *UnavailableError:
			return reconcile.Result{RequeueAfter: unavailableRetry}, nil
		}
	}
	return result, err
}

// activationQueue hands out no work once its activation has ended, and is
// emptied before it shuts down: what a queue holds then would stay counted in
// workqueue_depth for ever.
type activationQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	// started is called when a worker asks for work, so every source is up.
	started            func()
	ended, workersGone <-chan struct{}
}

func (q *activationQueue) GetWithPriority() (reconcile.Request, int, bool) {
	q.started()
	for {
		request, priority, shutdown := q.PriorityQueue.GetWithPriority()
		if shutdown || !isClosed(q.ended) {
			return request, priority, shutdown
		}
		q.Done(request)
	}
}

func (q *activationQueue) ShutDown() {
	defer q.PriorityQueue.ShutDown()
	for q.Len() > 0 {
		select {
		case <-q.workersGone:
			return
		case <-time.After(firstRetry):
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
