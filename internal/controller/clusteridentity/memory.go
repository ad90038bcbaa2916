package clusteridentity

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// memory is what is kept of an identity between passes. None of it has to survive a restart.
type memory struct {
	// written is the resource version after our last write.
	written string
	// announced is the spec that those who wait for a consent have been woken for.
	announced revision
	// held is the Secret with our finalizer, in case the identity goes without warning.
	held client.ObjectKey
	// deletedSecret was first seen deleted at deletedAt. The object's own timestamp is by another
	// clock, and in whole seconds.
	deletedSecret types.UID
	deletedAt     time.Time
}

type revision struct {
	uid        types.UID
	generation int64
}

func (m *memory) isAheadOf(cached client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(m.written, cached.GetResourceVersion())
	return err == nil && order > 0
}

type memories struct {
	mu    sync.Mutex
	byKey map[client.ObjectKey]*memory
}

func (all *memories) of(key client.ObjectKey) *memory {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey == nil {
		all.byKey = map[client.ObjectKey]*memory{}
	}
	if all.byKey[key] == nil {
		all.byKey[key] = &memory{}
	}
	return all.byKey[key]
}

func (all *memories) forget(key client.ObjectKey) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byKey, key)
}
