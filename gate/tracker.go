package gate

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tracker holds what is known of one kind: its state, its objects while it is
// ready, and the subscriptions to its changes. The decisions are made in watchloop.go.
type tracker struct {
	gate *Gate
	// declared is the caller's, and kind is a copy with the defaults filled in.
	declared, kind *Kind
	// location is nil until it is known. It outlasts the CRD.
	location atomic.Pointer[location]
	// readsLive is set for an unstructured kind that only a watch has declared, and that has no index.
	readsLive atomic.Bool
	pollers   []*poller
	// discoveryChanged tells the kind's loop that discovery has changed.
	discoveryChanged signal
	// undecodableSeen tells the reporting loop to check for undecodable objects.
	undecodableSeen signal
	labels          crdLabels

	mu sync.RWMutex
	// discovery holds discovery's last answer for each version that has had one.
	discovery map[string]discoveryResult
	condition condition
	since     time.Time
	// cause is the last error in the API server's own words.
	cause string
	// lastRemoved is when, by the server's clock, the CRD was last seen terminating or gone.
	lastRemoved time.Time
	// changed is closed, and replaced, whenever condition changes.
	changed chan struct{}

	// The following are set only while the kind is ready.
	version string
	store   *store
	// readyCtx ends, through endReady, when the kind stops being ready.
	readyCtx context.Context
	endReady context.CancelFunc

	subscriptions []*subscription
}

func newTracker(g *Gate, declared, k *Kind) *tracker {
	t := &tracker{
		gate:             g,
		declared:         declared,
		kind:             k,
		discoveryChanged: newSignal(),
		undecodableSeen:  newSignal(),
		labels:           crdLabels{wanted: newSignal(), stale: newSignal(), lock: make(chan struct{}, 1)},
		discovery:        map[string]discoveryResult{},
		changed:          make(chan struct{}),
	}
	if k.Resource != "" {
		t.location.Store(&location{resource: k.Resource, clusterScoped: k.ClusterScoped})
	}
	t.end()
	return t
}

// begin and end mark the start and the end of the cache's run. They log nothing.
func (t *tracker) begin() { t.reset(listing) }

func (t *tracker) end() {
	if t.gate.options.LeaderOnly {
		t.reset(condition{Syncing, ReasonNotLeading})
	} else {
		t.reset(condition{Syncing, ReasonNotRunning})
	}
}

func (t *tracker) reset(c condition) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropObjects()
	t.cause = ""
	t.enter(c)
}

// enter changes the condition, and wakes those who wait for that. The caller holds the lock.
func (t *tracker) enter(c condition) {
	t.condition = c
	t.since = time.Now()
	close(t.changed)
	t.changed = make(chan struct{})
}

// setDiscovery takes discovery's answer for one version.
func (t *tracker) setDiscovery(version string, result discoveryResult) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if result.terminating || !result.served && t.condition.state == Absent {
		t.lastRemoved = t.gate.server.clock.lastAnswer()
	}
	previous, known := t.discovery[version]
	if known && previous == result {
		return
	}
	t.discovery[version] = result
	if result.served {
		t.location.Store(&result.location)
	}
	t.discoveryChanged.notify()
	if t.condition.state != Ready || version != t.version || !result.served {
		return
	}
	if condition := t.readyCondition(); condition != t.condition {
		t.setCondition(condition)
	} else if previous.hasStatus != result.hasStatus {
		t.broadcast(notification{what: crdChanged})
	}
}

// servedVersions returns the versions that discovery lists, by preference, and
// whether it has answered for all of them.
func (t *tracker) servedVersions() (served []string, complete bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	complete = true
	for _, version := range t.kind.Versions {
		result, known := t.discovery[version]
		complete = complete && known
		if result.served {
			served = append(served, version)
		}
	}
	return served, complete
}

// pollSoon polls discovery at once, and a few more times soon after.
func (t *tracker) pollSoon() {
	for _, p := range t.pollers {
		p.pollNow.notify()
	}
}

// setReady makes the kind ready with these objects, or replaces those it had.
func (t *tracker) setReady(ctx context.Context, version string, objects []entry) {
	fresh := newStore(t.kind, objects)

	t.mu.Lock()
	defer t.mu.Unlock()
	previous := t.store
	previousVersion := t.version
	t.store = fresh
	t.version = version
	t.cause = ""
	if t.readyCtx == nil {
		t.readyCtx, t.endReady = context.WithCancel(ctx)
	}
	for _, n := range fresh.changesSince(previous) {
		t.broadcast(n)
	}
	t.undecodableSeen.notify()
	if condition := t.readyCondition(); condition != t.condition || version != previousVersion {
		t.setCondition(condition)
	}
}

func (t *tracker) readyCondition() condition {
	if t.discovery[t.version].terminating {
		return condition{Ready, ReasonTerminating}
	}
	return watching
}

// setUnavailable makes the kind unreadable. Its objects are forgotten without any
// event, since they are not known to be deleted.
func (t *tracker) setUnavailable(condition condition, cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropObjects()
	t.cause = cause
	if condition != t.condition {
		t.setCondition(condition)
	}
}

// setCause records an error that does not change the kind's state.
func (t *tracker) setCause(cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cause = cause
}

func (t *tracker) dropObjects() {
	if t.readyCtx != nil {
		t.endReady()
	}
	t.version = ""
	t.store = nil
	t.readyCtx = nil
}

// setCondition records a change of state and tells the log and the controllers.
func (t *tracker) setCondition(condition condition) {
	t.enter(condition)
	t.broadcast(notification{what: stateChanged})

	log := t.gate.log.WithValues("crd", t.crd(), "state", condition.state, "reason", condition.reason)
	switch {
	case condition.state == Ready:
		log = log.WithValues("version", t.version)
	case t.cause != "":
		log = log.WithValues("message", t.unavailable(condition).Error(), "cause", t.cause)
	default:
		log = log.WithValues("message", t.unavailable(condition).Error())
	}
	log.Info("Kind changed state")
}

// apply takes one change from the kind's watch.
func (t *tracker) apply(what watch.EventType, object entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, n := range t.store.apply(what, object) {
		t.broadcast(n)
	}
	if stored, _ := t.store.get(client.ObjectKeyFromObject(object)); stored.decodeErr != nil {
		t.undecodableSeen.notify()
	}
}

// objects returns the kind's store, or why there is none.
func (t *tracker) objects() (*store, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.store == nil {
		return nil, t.unavailable(t.condition)
	}
	return t.store, nil
}

// observe returns the condition, readyCtx if the kind is ready, and a channel
// that is closed when they change.
func (t *tracker) observe() (condition, context.Context, <-chan struct{}) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.condition, t.readyCtx, t.changed
}

// await waits for as long as the kind's condition is one to wait out, but not past a deadline.
func (t *tracker) await(ctx context.Context, deadline time.Time, waitOut func(condition) bool) {
	for {
		condition, _, changed := t.observe()
		if !waitOut(condition) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(deadline)):
			return
		case <-changed:
		}
	}
}

// subscribe opens a subscription that begins with the objects that exist now, and
// stays open through every change of state until it is unsubscribed.
func (t *tracker) subscribe() *subscription {
	t.mu.Lock()
	defer t.mu.Unlock()
	sub := newSubscription()
	if t.store != nil {
		for _, n := range t.store.changesSince(nil) {
			sub.put(n)
		}
	}
	t.subscriptions = append(t.subscriptions, sub)
	return sub
}

func (t *tracker) unsubscribe(sub *subscription) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.subscriptions = slices.DeleteFunc(t.subscriptions, func(other *subscription) bool { return other == sub })
}

// broadcast notifies every subscription. The caller holds the lock, which keeps notifications in the order of the
// changes.
func (t *tracker) broadcast(n notification) {
	for _, sub := range t.subscriptions {
		sub.put(n)
	}
}
