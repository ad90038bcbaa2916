package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Controller declares a controller that runs on the leader while its own kind is ready. A Builder makes one with less
// to write.
type Controller struct {
	// Name labels the controller's logs and metrics.
	Name string
	// For is the kind that it reconciles, and the only one it cannot run without.
	For *Kind
	// Predicates filter the events of For. When all objects are requeued, each is given to them as a create event.
	Predicates []predicate.Predicate
	// Watches are the other kinds that it reads. All objects of For are requeued whenever one of them changes state.
	Watches []Watch
	// Sources are started each time that the controller is, with a context that ends when it stops. They must support
	// being started again, which source.Channel does not. Builder.WatchesRawSource takes any source.
	Sources []source.Source
	// Options are controller-runtime's, and default to the manager's. The gate makes the queue and takes the lease, so
	// it refuses NewQueue, and UsePriorityQueue or NeedLeaderElection set to false.
	Options controller.Options
	// Reconciler may return an *UnavailableError, *UndecodableError or *TooSoonError as it got them: they are waits,
	// and are retried without being logged.
	Reconciler reconcile.Reconciler
	// Drain, unless nil, waits for the work that Reconciler does without a worker. It is called when the workers have
	// ended, and the controller is Stopping until it returns.
	Drain func()
}

// Watch declares a kind that a controller reads but can run without.
type Watch struct {
	Kind *Kind
	// Handler names the objects to reconcile when one of Kind changes. If it is nil, the kind is only kept readable.
	Handler handler.EventHandler
	// Predicates filter the events that reach Handler.
	Predicates []predicate.Predicate
}

// Add declares a controller and its kinds. Call it before the manager starts.
func (g *Gate) Add(c Controller) error {
	g.mu.RLock()
	earlier := g.mistakes
	g.mu.RUnlock()
	if earlier != nil {
		return earlier
	}
	if err := g.add(c); err != nil {
		return fmt.Errorf("adding controller %q: %w", c.Name, err)
	}
	return nil
}

func (g *Gate) add(c Controller) error {
	defaults := g.manager.GetControllerOptions()
	if err := c.check(defaults); err != nil {
		return err
	}
	own, err := g.declare(c.For)
	if err != nil {
		return err
	}
	if c.Options.MaxConcurrentReconciles <= 0 {
		c.Options.MaxConcurrentReconciles = defaults.GroupKindConcurrency[own.kind.groupKind().String()]
	}
	c.Options.DefaultFromConfig(defaults)
	others := make([]*tracker, len(c.Watches))
	for i, w := range c.Watches {
		others[i], err = g.declare(w.Kind)
		if err != nil {
			return fmt.Errorf("watch %d: %w", i, err)
		}
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.started:
		return errStarted
	case slices.ContainsFunc(g.runners, func(r *runner) bool { return r.Name == c.Name }):
		return errors.New("the name is taken; give each controller its own")
	}
	g.runners = append(g.runners, newRunner(g, c, own, others))
	return nil
}

func (c Controller) check(defaults config.Controller) error {
	isFalse := func(option *bool) bool { return option != nil && !*option }
	hasNilPredicate := func(w Watch) bool { return slices.Contains(w.Predicates, nil) }
	switch {
	case c.Name == "" || c.For == nil || c.Reconciler == nil:
		return errors.New("it needs Name, For and Reconciler")
	case c.Options.Reconciler != nil:
		return errors.New("its options hold a second reconciler; leave that one out")
	case c.Options.NewQueue != nil || isFalse(c.Options.UsePriorityQueue):
		return errors.New("the gate makes its queue; leave out NewQueue and UsePriorityQueue")
	case isFalse(cmp.Or(c.Options.NeedLeaderElection, defaults.NeedLeaderElection)):
		return errors.New("the gate runs it only on the leader; " +
			"set its NeedLeaderElection to true, or give an ordinary controller a source from SourceFor")
	case slices.Contains(c.Sources, nil):
		return errors.New("one of its sources is nil; leave that one out")
	case slices.Contains(c.Predicates, nil) || slices.ContainsFunc(c.Watches, hasNilPredicate):
		return errors.New("one of its predicates is nil; leave that one out")
	}
	return nil
}
