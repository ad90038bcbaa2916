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
	firstErrorRetry = 5 * time.Millisecond
	maxErrorRetry   = 5 * time.Minute
	// unavailableRetry covers the waits that no change of state ends, such as a
	// live read that was refused.
	unavailableRetry = 30 * time.Second
)

// activate runs a new controller, because a controller can start only once. It returns when
// ctx and all work have ended, or when a source fails to start.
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
		Reconciler:              quietReconciler{r.Reconciler, ctx.Done()},
		MaxConcurrentReconciles: r.Workers,
		ReconciliationTimeout:   r.gate.options.ReconcileTimeout,
		SkipNameValidation:      new(true), // The library reserves a name for the life of the process.
		LogConstructor:          r.logger,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
			firstErrorRetry, maxErrorRetry),
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
			return &activationQueue{
				PriorityQueue: priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) {
					o.RateLimiter = limiter
					o.Log = r.logger(nil)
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
			f.from.unsubscribe(f.subscription)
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

// logger gives each reconcile its logger. Without a request, the logger is for the
// library's lines about starting and stopping. They repeat the gate's, and so are verbose.
func (r *runner) logger(request *reconcile.Request) logr.Logger {
	log := r.gate.defaults.Logger.WithValues("controller", r.Name)
	if request == nil {
		return log.V(4)
	}
	//nolint:loggercheck // Kubernetes logs an object under its kind.
	return log.WithValues(r.For.Name, klog.KRef(request.Namespace, request.Name))
}

// quietReconciler keeps waits and interruptions out of the error log.
type quietReconciler struct {
	reconcile.Reconciler
	ended <-chan struct{}
}

func (q quietReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	log := logfilter.Without(logr.FromContextOrDiscard(ctx), logfilter.Cancelled)
	result, err := q.Reconciler.Reconcile(logr.NewContext(ctx, log), request)
	if err != nil && isClosed(q.ended) {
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
