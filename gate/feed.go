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

// feed turns the notifications of one kind into work for one activation.
type feed struct {
	runner       *runner
	from         *tracker
	subscription *subscription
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
		feeds[i].subscription = feeds[i].from.subscribe()
	}
	return feeds
}

func (r *runner) ownFeed() feed {
	return feed{
		runner:  r,
		from:    r.own,
		handler: &handler.EnqueueRequestForObject{},
		filter:  predicate.And(r.Predicates...),
	}
}

func (f feed) run(ctx context.Context, q queue) {
	ctx = logr.NewContext(ctx, f.runner.gate.defaults.Logger.WithValues("controller", f.runner.Name))
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.subscription.pending:
		}
		for _, n := range f.subscription.take() {
			switch {
			case ctx.Err() != nil:
				return
			case n.what == stateChanged, n.what == crdChanged && f.from == f.runner.own:
				// A kind that is empty or gone has no events that would requeue its dependents. And a Map that could
				// not read an unavailable kind has lost its event.
				f.runner.requeueAll(ctx, q)
			case f.handler != nil:
				f.deliver(ctx, q, n)
			}
		}
	}
}

// deliver passes an object's event through the predicates to the handler.
func (f feed) deliver(ctx context.Context, q queue, n notification) {
	defer func() {
		// One odd object must not end the process.
		if cause := recover(); cause != nil {
			f.runner.gate.log.Error(fmt.Errorf("panic: %v", cause), "Dropped an event",
				"controller", f.runner.Name, "crd", f.from.kind.CRD(), "stack", string(debug.Stack()))
		}
	}()
	switch n.what {
	case objectListed, objectCreated:
		e := event.CreateEvent{Object: n.object, IsInInitialList: n.what == objectListed}
		if f.filter.Create(e) {
			f.handler.Create(ctx, e, q)
		}
	case objectUpdated:
		e := event.UpdateEvent{ObjectOld: n.old, ObjectNew: n.object}
		if f.filter.Update(e) {
			f.handler.Update(ctx, e, q)
		}
	case readabilityChanged:
		// No predicate can see this change, as both objects may look the same.
		f.handler.Update(ctx, event.UpdateEvent{ObjectOld: n.old, ObjectNew: n.object}, q)
	case objectDeleted, objectDeletedUnseen:
		e := event.DeleteEvent{Object: n.object, DeleteStateUnknown: n.what == objectDeletedUnseen}
		if f.filter.Delete(e) {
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
		own.deliver(ctx, q, notification{what: objectListed, object: e.Object})
	}
}

func (r *runner) resync(ctx context.Context, q queue) {
	for sleep(ctx, wait.Jitter(r.gate.options.Resync, 0.1)) {
		r.requeueAll(ctx, q)
	}
}
