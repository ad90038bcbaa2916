package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Gate owns every start and stop of its caches and controllers. It is a client.Reader over those caches.
type Gate struct {
	manager manager.Manager
	options Options
	timing  Timing
	server  *server
	gauges  *collector
	log     logr.Logger
	// caching is set while the caches run, and leading while the controllers may.
	caching, leading atomic.Bool

	mu sync.RWMutex
	// mistakes holds the errors of the calls that have none to return.
	mistakes error
	// lastChecks find the mistakes that only the whole set-up shows.
	lastChecks []func() error
	// The fields below do not change once started is set.
	started     bool
	trackers    []*tracker
	byRoute     map[route]*tracker
	byGroupKind map[schema.GroupKind][]*tracker
	runners     []*runner
	report      Reporter
}

// New makes a gate and adds it to mgr. It sends no request, so it works whatever the cluster holds. Declare all kinds
// and controllers before the manager starts.
//
// If the options are wrong, the manager's Start returns the error at once. See Err.
func New(mgr manager.Manager, o Options) *Gate {
	g := &Gate{
		manager:     mgr,
		options:     o,
		timing:      o.Timing.withDefaults(),
		log:         mgr.GetLogger().WithName("gate"),
		byRoute:     map[route]*tracker{},
		byGroupKind: map[schema.GroupKind][]*tracker{},
	}
	var err error
	g.server, err = newServer(mgr.GetConfig(), mgr.GetHTTPClient())
	g.noteMistake(err)
	g.gauges, err = registerGauges(o)
	g.noteMistake(err)
	g.noteMistake(o.Timing.check())
	for i, k := range o.Kinds {
		if _, err := g.declare(k); err != nil {
			g.noteMistake(fmt.Errorf("Options.Kinds[%d]: %w", i, err))
		}
	}
	g.noteMistake(mgr.Add(everyReplica{g}))
	// The manager runs a plain function only while it holds the lease.
	g.noteMistake(mgr.Add(manager.RunnableFunc(g.lead)))
	return g
}

// Err returns the mistakes that no call could return: those in the options, in the calls on a Source, and between
// controllers. The manager's Start returns them too, so only a program that wants them sooner has to ask.
func (g *Gate) Err() error {
	g.mu.RLock()
	err, checks := g.mistakes, g.lastChecks
	g.mu.RUnlock()
	for _, check := range checks {
		if mistake := check(); mistake != nil {
			err = errors.Join(err, fmt.Errorf("gate: %w", mistake))
		}
	}
	return err
}

func (g *Gate) checkAtStart(check func() error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastChecks = append(g.lastChecks, check)
}

func (g *Gate) noteMistake(err error) {
	if err == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mistakes = errors.Join(g.mistakes, fmt.Errorf("gate: %w", err))
}

var errStarted = errors.New("the gate has already started; set it up before you start the manager")

// finishSetup refuses further declarations, and returns the mistakes in those so far.
func (g *Gate) finishSetup() error {
	g.mu.Lock()
	g.started = true
	g.mu.Unlock()
	return g.Err()
}

// everyReplica is the part of the gate that runs without the lease.
type everyReplica struct{ gate *Gate }

// GetCache makes the manager treat the gate as it does its own cache: start it before the controllers, and stop it
// only after them and not before.
func (r everyReplica) GetCache() cache.Cache { return r.gate.manager.GetCache() }

func (r everyReplica) Start(ctx context.Context) error {
	if err := r.gate.finishSetup(); err != nil {
		return err
	}
	if !r.gate.options.LeaderOnly {
		r.gate.runCaches(ctx)
	}
	return nil
}

// runCaches follows every kind until ctx ends.
func (g *Gate) runCaches(ctx context.Context) {
	g.caching.Store(true)
	defer g.caching.Store(false)
	defer g.gauges.publish(g)()

	ctx = logr.NewContext(ctx, g.log)
	for _, t := range g.trackers {
		t.begin()
	}
	var all sync.WaitGroup
	for _, p := range newPollers(g) {
		all.Go(func() { p.run(ctx) })
	}
	crds := g.crdWatch()
	if slices.ContainsFunc(g.trackers, func(t *tracker) bool { return !t.kind.isBuiltIn() }) {
		all.Go(func() { crds.Run(ctx) })
	}
	for _, t := range g.trackers {
		all.Go(func() { t.run(ctx) })
		all.Go(func() { t.keepLabelsCurrent(ctx, crds.Connected) })
	}
	all.Wait()
}

// lead returns only after every worker has, because the manager releases the lease next.
func (g *Gate) lead(ctx context.Context) error {
	if g.finishSetup() != nil {
		return nil // everyReplica returns the error.
	}
	g.leading.Store(true)
	defer g.leading.Store(false)

	var all sync.WaitGroup
	if g.options.LeaderOnly {
		all.Go(func() { g.runCaches(ctx) })
	}
	logged := logr.NewContext(ctx, g.log)
	for _, t := range g.trackers {
		all.Go(func() { t.reportUndecodable(logged) })
	}
	for _, r := range g.runners {
		all.Go(func() { r.run(logged) })
	}
	<-ctx.Done()
	all.Wait()
	return nil
}
