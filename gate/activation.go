package gate

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capaz-project/capaz/gate/logfilter"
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

	options := r.Options
	options.Reconciler = quietReconciler{Reconciler: r.Reconciler, own: r.own, ended: ctx.Done()}
	options.SkipNameValidation = new(true) // The library reserves a name for the life of the process.
	options.LogConstructor = r.logger
	if options.RateLimiter == nil {
		options.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
			firstErrorRetry, maxErrorRetry)
	}
	options.NewQueue = func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
		return &activationQueue{
			PriorityQueue: priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) {
				o.RateLimiter = limiter
				o.Log = r.logger(nil)
			}),
			started:     sync.OnceFunc(func() { r.enter(Running) }),
			ended:       ctx.Done(),
			workersGone: workersGone,
		}
	}
	c, err := controller.NewUnmanaged(r.Name, options)
	if err != nil {
		return err
	}

	feeds := r.feeds()
	for _, f := range feeds {
		defer f.close()
	}
	// The library may start a source after Start has returned, so the goroutines
	// are made here and only given the queue by the source.
	queues := make(chan queue, 1)
	feeders.Go(func() {
		select {
		case q := <-queues:
			ctx := logr.NewContext(ctx, r.Options.Logger.WithValues("controller", r.Name))
			requeueAll := func() { r.requeueAll(ctx, q) }
			for _, f := range feeds {
				feeders.Go(func() { f.run(ctx, q, requeueAll) })
			}
			for sleep(ctx, wait.Jitter(r.gate.timing.Resync, 0.1)) {
				requeueAll()
			}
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

// feeds subscribes to the controller's kinds.
func (r *runner) feeds() []feed {
	own := newFeed(r.own, Watch{Handler: &handler.EnqueueRequestForObject{}, Predicates: r.Predicates})
	own.own = true
	feeds := []feed{own}
	for i, w := range r.Watches {
		feeds = append(feeds, newFeed(r.others[i], w))
	}
	return feeds
}

// requeueAll queues every object of the controller's kind.
func (r *runner) requeueAll(ctx context.Context, q queue) {
	objects, err := r.own.objects()
	if err != nil {
		return // The activation is over.
	}
	filter := predicate.And(r.Predicates...)
	for _, e := range objects.all() {
		requeue(ctx, q, e.Object, filter)
	}
}

// logger gives each reconcile its logger. Without a request, the logger is for the library's lines about starting and
// stopping. They repeat the gate's, and so are verbose.
func (r *runner) logger(request *reconcile.Request) logr.Logger {
	if r.Options.LogConstructor != nil {
		return r.Options.LogConstructor(request)
	}
	log := r.Options.Logger.WithValues("controller", r.Name)
	if request == nil {
		return log.V(4)
	}
	//nolint:loggercheck // Kubernetes logs an object under its kind.
	return log.WithValues(r.own.kind.Name, klog.KRef(request.Namespace, request.Name))
}

// quietReconciler keeps waits and interruptions out of the error log.
type quietReconciler struct {
	reconcile.Reconciler
	own   *tracker
	ended <-chan struct{}
}

func (q quietReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if !q.own.kind.covers(q.own.scoped(request.Namespace)) {
		return reconcile.Result{}, nil // A handler has named an object that is not this operator's.
	}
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
			if wait.Reason == ReasonOutsideNamespace {
				return result, err // No state shows this one, and no wait ends it.
			}
			return reconcile.Result{RequeueAfter: unavailableRetry}, nil
		}
	}
	return result, err
}
