package virtual

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/capaz-project/capaz/gate"
)

// watch turns the changes to one kind into work for one controller.
type watch struct {
	kind    *gate.Kind
	filter  predicate.Predicate
	handler handler.EventHandler
	queue   queue
}

// watchesOf returns the watch of a controller's own kind first.
func watchesOf(c gate.Controller, q queue) []watch {
	watches := []watch{{c.For, predicate.And(c.Predicates...), &handler.EnqueueRequestForObject{}, q}}
	for _, w := range c.Watches {
		if w.Handler != nil {
			watches = append(watches, watch{w.Kind, predicate.And(w.Predicates...), w.Handler, q})
		}
	}
	return watches
}

// deliver passes a change through the predicates to the handler.
func (w watch) deliver(ctx context.Context, c change) error {
	before, err := w.decode(c.before)
	if err != nil {
		return err
	}
	after, err := w.decode(c.after)
	if err != nil {
		return err
	}
	switch {
	case before == nil:
		if e := (event.CreateEvent{Object: after}); w.filter.Create(e) {
			w.handler.Create(ctx, e, w.queue)
		}
	case after == nil:
		if e := (event.DeleteEvent{Object: before}); w.filter.Delete(e) {
			w.handler.Delete(ctx, e, w.queue)
		}
	default:
		if e := (event.UpdateEvent{ObjectOld: before, ObjectNew: after}); w.filter.Update(e) {
			w.handler.Update(ctx, e, w.queue)
		}
	}
	return nil
}

func (w watch) decode(r *revision) (client.Object, error) {
	if r == nil {
		return nil, nil
	}
	return r.as(w.kind.Object)
}
