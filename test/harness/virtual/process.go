package virtual

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/secrets"
	"github.com/capaz-project/capaz/v2/internal/manager"
)

// The delays after a reconcile that failed are the gate's.
const (
	firstErrorRetry   = 5 * time.Millisecond
	slowestErrorRetry = 5 * time.Minute
)

// process is one run of the manager: the real controllers, and all that they remember.
type process struct {
	stack *Stack
	// ctx ends when the process dies.
	ctx  context.Context
	kill context.CancelFunc
	// requests is held for each request to Azure and each write to Kubernetes. A reconcile sends some in parallel,
	// and none may take effect after the one that the process dies of.
	requests sync.Mutex

	controllers []*controller
	watches     map[schema.GroupKind][]watch
	secrets     *secrets.Feed
	schedule    *schedule
	timers      []*timer
}

type controller struct {
	gate.Controller
	own      watch
	failures workqueue.TypedRateLimiter[reconcile.Request]
}

// startProcess builds the controllers, and queues what their first lists would.
func startProcess(s *Stack) *process {
	p := &process{stack: s, watches: map[schema.GroupKind][]watch{}, schedule: &schedule{clock: s.Clock}}
	p.ctx, p.kill = context.WithCancel(logr.NewContext(context.Background(), s.output.logger()))

	c := newClient(s.store)
	c.send = p.writeToKubernetes
	secretStore := secrets.NewUnwatched(c)
	p.secrets = secretStore.Subscribe()
	options := s.Options
	options.Transport = p
	kubernetes := manager.Kubernetes{Cache: cache{c}, Client: c, Events: eventRecorder{p}, Secrets: secretStore}
	built := manager.NewControllers(kubernetes, steppingClock{s.Clock}, options)

	for _, declared := range built.All {
		c.declare(declared.For)
		for _, w := range declared.Watches {
			c.declare(w.Kind)
		}
		p.startController(declared)
	}
	p.timers = []*timer{s.newTimer(cmp.Or(options.SyncPeriod, DefaultSyncPeriod), p.resync)}
	for _, work := range built.Periodic {
		p.timers = append(p.timers, s.newTimer(work.Every, func() { work.Run(p.ctx) }))
	}
	for _, r := range s.store.all() {
		p.deliver(change{after: r})
	}
	return p
}

func (p *process) startController(declared gate.Controller) {
	c := &controller{
		Controller: declared,
		failures: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
			firstErrorRetry, slowestErrorRetry),
	}
	q := queue{schedule: p.schedule, controller: c}
	for _, source := range c.Sources {
		p.stack.output.noteError(source.Start(p.ctx, q))
	}
	watches := watchesOf(declared, q)
	c.own = watches[0]
	for _, w := range watches {
		kind := groupKindOf(w.kind)
		p.watches[kind] = append(p.watches[kind], w)
	}
	p.controllers = append(p.controllers, c)
}

func (p *process) dead() bool { return p.ctx.Err() != nil }

// deliver tells the controllers of a change.
func (p *process) deliver(c change) {
	changed := cmp.Or(c.after, c.before)
	if changed.kind == secretKind {
		p.secrets.Announce(changed.key)
	}
	for _, w := range p.watches[changed.kind] {
		p.stack.output.noteError(w.deliver(p.ctx, c))
	}
}

// resync queues every object for its own controllers.
func (p *process) resync() {
	for _, c := range p.controllers {
		for _, r := range p.stack.store.list(groupKindOf(c.For)) {
			p.stack.output.noteError(c.own.deliver(p.ctx, change{after: r}))
		}
	}
}

// reconcile does what a controller's worker does with one item.
func (p *process) reconcile(it item) {
	c := it.controller
	log := logr.FromContextOrDiscard(p.ctx).
		WithValues("controller", c.Name, "namespace", it.request.Namespace, "name", it.request.Name)
	result, err := c.Reconciler.Reconcile(logr.NewContext(p.ctx, log), it.request)
	r := p.stack.store.get(groupKindOf(c.For), it.request.NamespacedName)
	if r != nil && p.stack.AfterReconcile != nil {
		p.stack.AfterReconcile(r.Unstructured, result)
	}
	if p.dead() {
		return
	}
	if err != nil {
		log.Error(err, "Reconciler error")
		p.schedule.add(c, it.request, c.failures.When(it.request))
		return
	}
	c.failures.Forget(it.request)
	if result.RequeueAfter > 0 {
		p.schedule.add(c, it.request, result.RequeueAfter)
	}
}

// RoundTrip carries the process's requests to the simulator.
func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	p.requests.Lock()
	defer p.requests.Unlock()
	if err := p.ctx.Err(); err != nil {
		return nil, err
	}
	return p.stack.Azure.RoundTrip(request)
}

func (p *process) writeToKubernetes(w Write, do func() error) error {
	p.requests.Lock()
	defer p.requests.Unlock()
	if err := p.ctx.Err(); err != nil {
		return err
	}
	p.stack.output.noteWrite(w)
	if err := callHook(p.stack.BeforeWrite, w); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	if err := callHook(p.stack.AfterWrite, w); err != nil {
		return err
	}
	return p.ctx.Err()
}

func callHook(hook func(Write) error, w Write) error {
	if hook == nil {
		return nil
	}
	return hook(w)
}
