package cloudconfig

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// memory is what is kept of an object between passes. None of it has to survive a restart.
type memory struct {
	uid types.UID
	// problems are by job.
	problems        map[string]problem
	managedIdentity managedIdentity
}

type problem struct {
	message     string
	since, told time.Time
}

type memories struct {
	mu    sync.Mutex
	byKey map[client.ObjectKey]*memory
}

// Start begins each run of the controller with no memories, since it saw no deletions while it was stopped.
func (all *memories) Start(context.Context, workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.byKey = map[client.ObjectKey]*memory{}
	return nil
}

// String names the source in the controller's log.
func (*memories) String() string { return "memories" }

func (all *memories) of(obj client.Object) *memory {
	all.mu.Lock()
	defer all.mu.Unlock()
	key := client.ObjectKeyFromObject(obj)
	if m := all.byKey[key]; m == nil || m.uid != obj.GetUID() {
		all.byKey[key] = &memory{uid: obj.GetUID(), problems: map[string]problem{}}
	}
	return all.byKey[key]
}

func (all *memories) forget(key client.ObjectKey) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byKey, key)
}
