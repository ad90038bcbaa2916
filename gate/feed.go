package gate

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// feed turns the notices of one kind into work for one activation.
type feed struct {
	runner *runner
	from   *tracker
	box    *mailbox
	// handler is nil for a kind that is only read.
	handler handler.EventHandler
	filter  predicate.Predicate
}

// feeds subscribes to the controller's kinds. It is called before any worker
// runs, so no change can fall between a reconcile's read and the subscription.
func (r *runner) feeds() []feed {
	feeds := []feed{r.ownFeed()}
	for i, w := range r.Watches {
		f := feed{runner: r, from: r.others[i], filter: predicate.And(w.Predicates...)}
		if w.Map != nil {
			f.handler = handler.EnqueueRequestsFromMapFunc(w.Map)
		}
		feeds = append(feeds, f)
	}
	for i := range feeds {
		feeds[i].box = feeds[i].from.subscribe()
	}
	return feeds
}

func (r *runner) ownFeed() feed {
	return feed{runner: r, from: r.own, handler: &handler.EnqueueRequestForObject{}, filter: predicate.And(r.Predicates...)}
}

func (f feed) run(ctx context.Context, q queue) {
	ctx = logr.NewContext(ctx, f.runner.gate.defaults.Logger.WithValues("controller", f.runner.Name))
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.box.filled:
		}
		for _, n := range f.box.take() {
			switch {
			case ctx.Err() != nil:
				return
			case n.what == stateChanged, n.what == crdChanged && f.from == f.runner.own:
				// An empty or vanished kind has no events to wake its dependents,
				// and a Map that met an unavailable kind has lost its event.
				f.runner.requeueAll(ctx, q)
			case f.handler != nil:
				f.deliver(ctx, q, n)
			}
		}
	}
}

// deliver passes an object's event through the predicates to the handler.
func (f feed) deliver(ctx context.Context, q queue, n notice) {
	defer func() {
		// One odd object must not end the process.
		if cause := recover(); cause != nil {
			f.runner.gate.log.Error(fmt.Errorf("panic: %v", cause), "Dropped an event",
				"controller", f.runner.Name, "crd", f.from.kind.CRD(), "stack", string(debug.Stack()))
		}
	}()
	switch n.what {
	case objectListed, objectCreated:
		if e := (event.CreateEvent{Object: n.object, IsInInitialList: n.what == objectListed}); f.filter.Create(e) {
			f.handler.Create(ctx, e, q)
		}
	case objectUpdated:
		if e := (event.UpdateEvent{ObjectOld: n.old, ObjectNew: n.object}); f.filter.Update(e) {
			f.handler.Update(ctx, e, q)
		}
	case readabilityChanged:
		// No predicate can see this change, as both objects may look the same.
		f.handler.Update(ctx, event.UpdateEvent{ObjectOld: n.old, ObjectNew: n.object}, q)
	case objectDeleted, objectMissed:
		if e := (event.DeleteEvent{Object: n.object, DeleteStateUnknown: n.what == objectMissed}); f.filter.Delete(e) {
			f.handler.Delete(ctx, e, q)
		}
	case stateChanged, crdChanged:
	}
}

// requeueAll queues every object of the controller's kind, at the low priority
// of an initial list, so that real changes go first.
func (r *runner) requeueAll(ctx context.Context, q queue) {
	objects, err := r.own.objects()
	if err != nil {
		return // The activation is over.
	}
	own := r.ownFeed()
	for _, e := range objects.all() {
		own.deliver(ctx, q, notice{what: objectListed, object: e.Object})
	}
}

func (r *runner) resync(ctx context.Context, q queue) {
	for sleep(ctx, wait.Jitter(r.gate.options.Resync, 0.1)) {
		r.requeueAll(ctx, q)
	}
}
