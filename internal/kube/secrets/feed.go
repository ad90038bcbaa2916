package secrets

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Feed is one controller's access to Secrets. Its users are the objects which that controller
// reconciles: each is queued when a Secret that it asked for is created, changed or deleted.
type Feed struct {
	store *Store

	// queue is nil between activations of the controller.
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
	// starts counts the calls of Start, so that the end of one activation does not undo the start of the next.
	starts int
	users  map[types.NamespacedName]map[Role]types.NamespacedName
}

// Role is what a user needs a Secret for. A user refers to one Secret in each role. It is an alias, so that
// a package can declare an interface over a Feed without importing this one.
type Role = string

type reference struct {
	feed *Feed
	user types.NamespacedName
	role Role
}

var _ source.Source = (*Feed)(nil)

// Start feeds the queue until ctx ends, and then forgets all users. It can be called again.
func (f *Feed) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	f.reset(queue)
	f.starts++
	start := f.starts
	context.AfterFunc(ctx, func() {
		f.store.mu.Lock()
		defer f.store.mu.Unlock()
		if f.starts == start {
			f.reset(nil)
		}
	})
	return nil
}

// String names the source in the controller's log.
func (*Feed) String() string { return "Secrets" }

// Get returns a copy of a Secret, or the API server's error. Either way the user refers to the
// Secret afterwards, until Release or Forget.
func (f *Feed) Get(ctx context.Context, secret, user types.NamespacedName) (*corev1.Secret, error) {
	return f.GetAs(ctx, ownRole(secret), secret, user)
}

// GetAs is Get for a Secret whose name can change: it releases the one that had the role before.
func (f *Feed) GetAs(ctx context.Context, role Role, secret, user types.NamespacedName) (*corev1.Secret, error) {
	return f.store.read(ctx, secret, f.refer(role, secret, user))
}

// Release undoes Get.
func (f *Feed) Release(secret, user types.NamespacedName) { f.ReleaseAs(ownRole(secret), user) }

// ReleaseAs undoes GetAs.
func (f *Feed) ReleaseAs(role Role, user types.NamespacedName) {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	f.drop(role, user)
}

// Forget releases every Secret of a user. Call it when the user is gone.
func (f *Feed) Forget(user types.NamespacedName) {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	f.dropAll(user)
}

// Invalidate makes the next Get read from the API server. Call it after writing the Secret, also
// if that failed: the watch may not have caught up.
func (f *Feed) Invalidate(secret types.NamespacedName) {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	if e := f.store.entries[secret]; e != nil {
		e.invalidate()
	}
}

// Announce queues the users of a Secret, in every feed, as a change to it would. Call it when something
// else has changed what the Secret means to them.
func (f *Feed) Announce(secret types.NamespacedName) {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	if e := f.store.entries[secret]; e != nil {
		e.announce()
	}
}

// ownRole is the role of a Secret that Get reads, which no other Secret can take.
func ownRole(secret types.NamespacedName) Role { return secret.String() }

func (f *Feed) refer(role Role, secret, user types.NamespacedName) *entry {
	f.store.mu.Lock()
	defer f.store.mu.Unlock()
	if f.users[user][role] != secret {
		f.drop(role, user)
	}
	if f.users[user] == nil {
		f.users[user] = map[Role]types.NamespacedName{}
	}
	f.users[user][role] = secret

	e := f.store.entries[secret]
	if e == nil {
		e = &entry{references: map[reference]struct{}{}}
		f.store.entries[secret] = e
	}
	e.references[reference{f, user, role}] = struct{}{}
	return e
}

// The methods below need the store's lock.

func (f *Feed) enqueue(user types.NamespacedName) {
	if f.queue != nil {
		f.queue.Add(reconcile.Request{NamespacedName: user})
	}
}

func (f *Feed) reset(queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	f.queue = queue
	for user := range f.users {
		f.dropAll(user)
	}
}

func (f *Feed) dropAll(user types.NamespacedName) {
	for role := range f.users[user] {
		f.drop(role, user)
	}
}

func (f *Feed) drop(role Role, user types.NamespacedName) {
	secret, refers := f.users[user][role]
	if !refers {
		return
	}
	delete(f.users[user], role)
	if len(f.users[user]) == 0 {
		delete(f.users, user)
	}
	e := f.store.entries[secret]
	delete(e.references, reference{f, user, role})
	if len(e.references) == 0 {
		delete(f.store.entries, secret)
	}
}
