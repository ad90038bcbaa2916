package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Source gives an ordinary controller watches on kinds that may be missing. Pass it to WatchesRawSource. The controller
// starts whether or not they are there, and reconciles all of its objects again when one of them comes or goes.
//
// A mistake in a call is returned by the manager's Start, and by Gate.Err.
type Source struct {
	gate *Gate
	// own is the controller's kind, and ownList an empty list of it.
	own     schema.GroupVersionKind
	ownList client.ObjectList
	filter  predicate.Predicate

	watches []Watch
	// trackers holds the tracker of each of watches.
	trackers []*tracker
	mistakes error
}

var _ source.SyncingSource = (*Source)(nil)

// SourceFor begins a Source for the controller of a kind. Give it the same object and options as the controller's For,
// with the predicates of any WithEventFilter: the gate cannot see those, and needs them to know what to requeue. That
// kind stays in the manager's cache, and must not be the gate's too.
//
// The reconciler must read the source's kinds through Client, which has the caches that the events come from.
func (g *Gate) SourceFor(object client.Object, options ...Option) *Source {
	in := newInput(callFor, object, nil, options)
	s := &Source{gate: g, filter: predicate.And(in.predicates...)}
	if err := s.setOwn(in); err != nil {
		s.noteMistake(fmt.Errorf("SourceFor(%T): %w", object, err))
	}
	g.checkAtStart(func() error {
		if len(s.watches) == 0 && s.mistakes == nil {
			return fmt.Errorf("the source for %s watches nothing; call its Owns, Watches or Reads", s.own.Kind)
		}
		return nil
	})
	return s
}

func (s *Source) setOwn(in input) error {
	scheme := s.gate.manager.GetScheme()
	object, err := in.cachedForm(scheme)
	if err != nil {
		return err
	}
	s.own, err = gvkOf(object, scheme)
	if err != nil {
		return err
	}
	s.gate.leaveToManager(object, "build its controller with NewController, or index it with the manager's indexer")
	s.ownList, err = newListFor(object, scheme)
	return err
}

// Owns reconciles the owner of each object of a kind when that object changes.
func (s *Source) Owns(object client.Object, options ...Option) *Source {
	return s.add(newInput(callOwns, object, nil, options))
}

// Watches gives the events of a kind to a handler.
func (s *Source) Watches(object client.Object, to handler.EventHandler, options ...Option) *Source {
	return s.add(newInput(callWatches, object, to, options))
}

// Reads names a kind that the reconciler reads, and of which it needs to hear only when the kind comes or goes.
func (s *Source) Reads(object client.Object, options ...Option) *Source {
	return s.add(newInput(callReads, object, nil, options))
}

func (s *Source) add(in input) *Source {
	t, err := s.gate.declareInput(in)
	if err != nil {
		s.noteMistake(err)
		return s
	}
	s.watches = append(s.watches, Watch{Handler: s.gate.handlerOf(in, s.own), Predicates: in.predicates})
	s.trackers = append(s.trackers, t)
	return s
}

func (s *Source) noteMistake(err error) {
	s.mistakes = errors.Join(s.mistakes, err)
	s.gate.noteMistake(err)
}

// Start is called by the controller. It delivers events until ctx ends.
func (s *Source) Start(ctx context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	if s.mistakes != nil {
		return s.mistakes
	}
	ctx = logr.NewContext(ctx, s.gate.log.WithValues("source", s.String()))
	due := newSignal()
	go s.requeueWhen(ctx, q, due)
	for i, w := range s.watches {
		f := newFeed(s.trackers[i], w)
		go func() {
			defer f.close()
			f.run(ctx, q, due.notify)
		}()
	}
	return nil
}

// WaitForSync is called by the controller. It gives the kinds that are being loaded up to Timing.Warmup, and never
// fails, because that would end the process.
func (s *Source) WaitForSync(ctx context.Context) error {
	s.gate.warmUp(ctx, s.trackers)
	return nil
}

// String names the source in the controller's log.
func (s *Source) String() string {
	names := make([]string, len(s.trackers))
	for i, t := range s.trackers {
		names[i] = t.kind.Name
	}
	return "gate source: " + strings.Join(names, ", ")
}

// requeueWhen requeues all of the controller's objects at each signal. It repeats a list that fails, since nothing else
// would tell them of a kind that has no objects yet.
func (s *Source) requeueWhen(ctx context.Context, q queue, due signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
		retry := newBackoff(maxErrorRetry)
		for err := s.requeueAll(ctx, q); err != nil; err = s.requeueAll(ctx, q) {
			if ctx.Err() == nil {
				logr.FromContextOrDiscard(ctx).Error(err, "Could not list the objects to requeue", "kind", s.own.Kind)
			}
			if !sleep(ctx, retry.Step()) {
				return
			}
		}
	}
}

func (s *Source) requeueAll(ctx context.Context, q queue) error {
	list, _ := s.ownList.DeepCopyObject().(client.ObjectList)
	// The controller's watch has filled the manager's cache, even where the manager's client would go past that.
	if err := s.gate.manager.GetCache().List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok {
			requeue(ctx, q, object, s.filter)
		}
		return nil
	})
}
