package gate

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// feed turns the notifications of one kind into work for one controller.
type feed struct {
	from         *tracker
	subscription *subscription
	// handler is nil for a kind that is only read.
	handler handler.EventHandler
	filter  predicate.Predicate
	// own says that the controller reconciles this kind.
	own bool
}

// newFeed subscribes to a kind. Call it before any worker runs, so that no change can fall between a reconcile's read
// and the subscription.
func newFeed(from *tracker, w Watch) feed {
	return feed{from: from, subscription: from.subscribe(), handler: w.Handler, filter: predicate.And(w.Predicates...)}
}

func (f feed) close() { f.from.unsubscribe(f.subscription) }

// run delivers events until ctx ends. It calls requeueAll to have every object of the controller's own kind reconciled.
func (f feed) run(ctx context.Context, q queue, requeueAll func()) {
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
			case n.what == stateChanged, n.what == crdChanged && f.own:
				// A kind that is empty or gone has no events that would requeue its dependents. And a handler that
				// could not read an unavailable kind has lost its event.
				requeueAll()
			case f.handler != nil:
				deliver(ctx, q, n, f.filter, f.handler)
			}
		}
	}
}

// deliver passes an object's event through the filter to the handler.
func deliver(ctx context.Context, q queue, n notification, filter predicate.Predicate, to handler.EventHandler) {
	defer func() {
		// One odd object must not end the process.
		if cause := recover(); cause != nil {
			logr.FromContextOrDiscard(ctx).Error(fmt.Errorf("panic: %v", cause), "Dropped an event",
				"kind", n.object.GetObjectKind().GroupVersionKind().Kind, "stack", string(debug.Stack()))
		}
	}()
	switch n.what {
	case objectListed, objectCreated:
		e := event.CreateEvent{Object: n.object, IsInInitialList: n.what == objectListed}
		if filter.Create(e) {
			to.Create(ctx, e, q)
		}
	case objectUpdated:
		e := event.UpdateEvent{ObjectOld: n.old, ObjectNew: n.object}
		if filter.Update(e) {
			to.Update(ctx, e, q)
		}
	case readabilityChanged:
		// Both objects may look the same, so it is enough that the filter cares about the object at all.
		e := event.UpdateEvent{ObjectOld: n.old, ObjectNew: n.object}
		if filter.Update(e) || filter.Create(event.CreateEvent{Object: n.object, IsInInitialList: true}) {
			to.Update(ctx, e, q)
		}
	case objectDeleted, objectDeletedUnseen:
		e := event.DeleteEvent{Object: n.object, DeleteStateUnknown: n.what == objectDeletedUnseen}
		if filter.Delete(e) {
			to.Delete(ctx, e, q)
		}
	case stateChanged, crdChanged:
	}
}

// requeue queues an object that the filter allows, at the low priority of an initial list, so that real changes go
// first.
func requeue(ctx context.Context, q queue, object client.Object, filter predicate.Predicate) {
	deliver(ctx, q, notification{what: objectListed, object: object}, filter, &handler.EnqueueRequestForObject{})
}
