// Package gate runs controllers whose kinds may be missing, broken, or served
// at changing versions. It keeps a cache for each kind that is usable, runs a
// controller for as long as its own kind is, and says why the others are not.
//
// A kind that cannot be read is never reported as empty: to a controller that
// deletes things, "unknown" and "absent" must differ.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Options tune a Gate. Every zero value stands for the default given here.
type Options struct {
	// Namespace limits the caches to one namespace. By default they hold all.
	Namespace string
	// Version is the program's version, for the status endpoint.
	Version string

	// Poll is how often discovery is asked which kinds are served: 5 seconds.
	Poll time.Duration
	// Resync is how often every object is reconciled without an event: 10 hours.
	Resync time.Duration
	// ReconcileTimeout ends the context of a reconcile: 10 minutes.
	ReconcileTimeout time.Duration
	// Settle is how long the parts of an API server may disagree: 3 seconds.
	// Removing waits this long before it trusts discovery, and a refusal must
	// last this long to end a kind's readiness.
	Settle time.Duration
	// Warmup is how long a controller's start may wait for those of its other
	// kinds that are still syncing: 10 seconds.
	Warmup time.Duration
	// Patience is how long a cache stays readable while the API server cannot
	// be reached: 2 minutes.
	Patience time.Duration
}

func (o Options) withDefaults() (Options, error) {
	if min(o.Poll, o.Resync, o.ReconcileTimeout, o.Settle, o.Warmup, o.Patience) < 0 {
		return o, fmt.Errorf("gate options hold a negative duration: %+v", o)
	}
	o.Poll = cmp.Or(o.Poll, 5*time.Second)
	o.Resync = cmp.Or(o.Resync, 10*time.Hour)
	o.ReconcileTimeout = cmp.Or(o.ReconcileTimeout, 10*time.Minute)
	o.Settle = cmp.Or(o.Settle, 3*time.Second)
	o.Warmup = cmp.Or(o.Warmup, 10*time.Second)
	o.Patience = cmp.Or(o.Patience, 2*time.Minute)
	return o, nil
}

// forbiddenRetry is the pause between requests for CRDs that are refused. It is long, because in a
// least-privilege installation they always are.
func (o Options) forbiddenRetry() time.Duration { return 12 * o.Poll }

// Gate owns every start and stop of its controllers and of their caches. It is
// a client.Reader over those caches.
type Gate struct {
	options  Options
	server   *server
	log      logr.Logger
	defaults config.Controller
	leading  atomic.Bool

	mu      sync.RWMutex
	started bool
	byCRD   map[string]*tracker
	byType  map[reflect.Type]*tracker
	runners []*runner
	report  Reporter
}

// New makes a gate and adds it to mgr, which starts it once it leads. The gate
// uses the manager's connection, but not its cache, scheme or REST mapper.
func New(mgr manager.Manager, o Options) (*Gate, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	server, err := newServer(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("making the gate's clients: %w", err)
	}
	g := &Gate{
		options:  o,
		server:   server,
		log:      mgr.GetLogger().WithName("gate"),
		defaults: mgr.GetControllerOptions(),
		byCRD:    map[string]*tracker{},
		byType:   map[reflect.Type]*tracker{},
	}
	// The manager runs a plain function only while it holds the lease.
	if err := mgr.Add(manager.RunnableFunc(g.run)); err != nil {
		return nil, fmt.Errorf("adding the gate to the manager: %w", err)
	}
	return g, nil
}

// Add declares a controller and its kinds. Call it before the manager starts.
func (g *Gate) Add(c Controller) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.add(c); err != nil {
		return fmt.Errorf("adding controller %q: %w", c.Name, err)
	}
	return nil
}

func (g *Gate) add(c Controller) error {
	switch {
	case g.started:
		return errors.New("the gate has already started")
	case c.Name == "" || c.For == nil || c.Reconciler == nil:
		return errors.New("it needs Name, For and Reconciler")
	case slices.ContainsFunc(g.runners, func(r *runner) bool { return r.Name == c.Name }):
		return errors.New("the name is taken")
	}
	own, err := g.track(c.For)
	if err != nil {
		return err
	}
	others := make([]*tracker, len(c.Watches))
	for i, w := range c.Watches {
		others[i], err = g.track(w.Kind)
		if err != nil {
			return fmt.Errorf("watch %d: %w", i, err)
		}
	}
	g.runners = append(g.runners, newRunner(g, c, own, others))
	return nil
}

// track returns the one tracker of a kind, which all controllers share.
func (g *Gate) track(k *Kind) (*tracker, error) {
	if err := k.validate(); err != nil {
		return nil, err
	}
	if t, ok := g.byCRD[k.CRD()]; ok {
		if t.kind != k {
			return nil, fmt.Errorf("%s is declared twice; share one *Kind", k.CRD())
		}
		return t, nil
	}
	object := reflect.TypeOf(k.Object)
	list := reflect.TypeOf(k.List)
	if other := cmp.Or(g.byType[object], g.byType[list]); other != nil {
		return nil, fmt.Errorf("%s and %s share a Go type, by which reads are routed; give each its own",
			k.CRD(), other.kind.CRD())
	}
	t := newTracker(g, k)
	g.byCRD[k.CRD()] = t
	g.byType[object] = t
	g.byType[list] = t
	return t, nil
}

// trackerOf finds the kind whose object or list has the Go type of value.
func (g *Gate) trackerOf(value any) (*tracker, error) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if t, ok := g.byType[reflect.TypeOf(value)]; ok {
		return t, nil
	}
	return nil, fmt.Errorf("no controller has declared a kind with the Go type %T", value)
}

// trackers returns all kinds, ordered by CRD name.
func (g *Gate) trackers() []*tracker {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return slices.SortedFunc(maps.Values(g.byCRD), func(a, b *tracker) int {
		return cmp.Compare(a.kind.CRD(), b.kind.CRD())
	})
}

// run returns only after every worker has, because the manager releases the lease next.
func (g *Gate) run(ctx context.Context) error {
	g.mu.Lock()
	g.started = true
	g.mu.Unlock()
	g.leading.Store(true)
	defer g.leading.Store(false)
	defer gauges.publish(g)()

	ctx = logr.NewContext(ctx, g.log)
	trackers := g.trackers()
	var all sync.WaitGroup
	for _, p := range newPollers(g, trackers) {
		all.Go(func() { p.run(ctx) })
	}
	crds := g.crdWatch()
	all.Go(func() { crds.Run(ctx) })
	for _, t := range trackers {
		t.begin()
		all.Go(func() { t.run(ctx) })
		all.Go(func() { t.reportUndecodable(ctx) })
		all.Go(func() { t.keepLabelsCurrent(ctx, crds.Connected) })
	}
	for _, r := range g.runners {
		all.Go(func() { r.run(ctx) })
	}
	all.Wait()
	return nil
}
