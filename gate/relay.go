package gate

import (
	"context"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// relay lets a source that can start only once, as most can, serve every activation of a controller. The source fills a
// queue of the relay's own, which keeps its requests while the controller is stopped.
type relay struct {
	source source.Source

	// The next three are set by open, and last for as long as the gate leads.
	lifetime context.Context
	pending  queue
	// latest holds the newest activation until forward takes it.
	latest chan destination

	mu      sync.Mutex
	started bool
}

// destination is the queue of one activation.
type destination struct {
	queue queue
	ended <-chan struct{}
}

// open comes before the first Start.
func (r *relay) open(ctx context.Context) {
	r.lifetime = ctx
	r.pending = workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	r.latest = make(chan destination, 1)
	context.AfterFunc(ctx, r.pending.ShutDown)
	go r.forward()
}

func (r *relay) forward() {
	var to destination
	for {
		request, shutDown := r.pending.Get()
		if shutDown {
			return
		}
		for to.queue == nil || isClosed(to.ended) {
			select {
			case to = <-r.latest:
			case <-r.lifetime.Done():
				return
			}
		}
		to.queue.Add(request)
		r.pending.Done(request)
	}
}

// Start sends the source's requests to an activation's queue from now on.
func (r *relay) Start(ctx context.Context, q queue) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		return nil // The library can call this late, and a newer activation must not be displaced.
	}
	select {
	case <-r.latest:
	default:
	}
	r.latest <- destination{queue: q, ended: ctx.Done()}

	if r.started {
		return nil
	}
	if err := r.source.Start(r.lifetime, r.pending); err != nil {
		return err
	}
	if syncing, ok := r.source.(source.SyncingSource); ok {
		// A source that is interrupted here gives up, and may not say so. The next activation starts it again.
		if err := syncing.WaitForSync(ctx); err != nil || ctx.Err() != nil {
			return err
		}
	}
	r.started = true
	return nil
}
