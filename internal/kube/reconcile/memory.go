package reconcile

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// memory is what every controller keeps of an object between reconciles. None of it has to survive a restart.
type memory struct {
	uid               types.UID
	controllerStarted time.Time
	writes            ownWrites
	// pruned is set while the CRD has no place for conditions.
	pruned *prunedStatus
	// defaultsReleased is set once the defaults in the spec have been seen to have no owner.
	defaultsReleased bool

	haltReason string
	haltSince  time.Time
}

// ageOf is how long the object has been halted for this reason.
func (m *memory) ageOf(halt *outcome.Halt, now time.Time) time.Duration {
	reason := ""
	if halt != nil {
		reason = halt.Reason
	}
	if reason != m.haltReason {
		m.haltReason = reason
		m.haltSince = now
	}
	return now.Sub(m.haltSince)
}

// remembered is the common memory of an object, and the controller's own.
type remembered[M any] struct {
	common memory
	own    M
}

// memories has the memory of each of a controller's objects.
type memories[M any] struct {
	clock clock.PassiveClock

	mu      sync.Mutex
	byKey   map[client.ObjectKey]*remembered[M]
	started time.Time
	queue   workqueue.TypedRateLimitingInterface[ctrl.Request]
}

// Start drops all memories each time that the gate starts the controller, because it saw no deletions while it was
// stopped.
func (all *memories[M]) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.byKey = map[client.ObjectKey]*remembered[M]{}
	all.started = all.clock.Now()
	all.queue = queue
	return nil
}

// String names the source in the controller's log.
func (*memories[M]) String() string { return "memories" }

func (all *memories[M]) find(key client.ObjectKey) *remembered[M] {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byKey[key]
}

// of starts a memory for an object that has none.
func (all *memories[M]) of(obj client.Object) *remembered[M] {
	all.mu.Lock()
	defer all.mu.Unlock()
	key := client.ObjectKeyFromObject(obj)
	if all.byKey[key] == nil {
		all.byKey[key] = &remembered[M]{common: memory{uid: obj.GetUID(), controllerStarted: all.started}}
	}
	return all.byKey[key]
}

// last is the controller's memory of an object that has gone, or the zero value.
func (all *memories[M]) last(key client.ObjectKey) *M {
	if m := all.find(key); m != nil {
		return &m.own
	}
	return new(M)
}

// ofAnother reports whether the memory under the object's name is that of an earlier object.
func (all *memories[M]) ofAnother(obj client.Object) bool {
	m := all.find(client.ObjectKeyFromObject(obj))
	return m != nil && m.common.uid != obj.GetUID()
}

// isStale reports whether the controller's own writes show that a cached copy is not what the API server has.
func (all *memories[M]) isStale(cached client.Object) bool {
	m := all.find(client.ObjectKeyFromObject(cached))
	return m != nil && m.common.writes.contradict(cached.GetResourceVersion())
}

func (all *memories[M]) forget(key client.ObjectKey) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byKey, key)
}

func (all *memories[M]) requeue(key ctrl.Request) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.queue.Add(key)
}

// notOwnWrite drops the events of the controller's own patches, each of which would cost a reconcile.
func (all *memories[M]) notOwnWrite() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		m := all.find(client.ObjectKeyFromObject(e.ObjectNew))
		change := write{from: e.ObjectOld.GetResourceVersion(), to: e.ObjectNew.GetResourceVersion()}
		return m == nil || m.common.writes.needsReconcile(change)
	}}
}
