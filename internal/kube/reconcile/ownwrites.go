package reconcile

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// write is a step from one resource version to the next. From is empty if it is not known.
type write struct{ from, to string }

// ownWrites tells a controller's own writes to an object from those of others. The informer's goroutine uses it too.
type ownWrites struct {
	mu sync.Mutex
	// latest are the last few patches, oldest first.
	latest []write
	// needlessAt is the version at which a patch last changed nothing, so the cache's copy of that version is wrong.
	// That happens just after a CRD's upgrade: a watch that is still open prunes the new fields, and no later event
	// corrects that.
	needlessAt string
	// The event of a patch can arrive before its answer. So while reconciling, events are held in unexplained until an
	// answer explains them or the reconcile ends.
	reconciling bool
	unexplained []write
}

func (o *ownWrites) add(w write) {
	const kept = 4
	if w.from == w.to {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.latest = append(o.latest[max(0, len(o.latest)-kept+1):], w)
	o.unexplained = slices.DeleteFunc(o.unexplained, func(other write) bool { return other == w })
}

// addNeedless notes a patch that changed nothing, although the cached copy seemed to need it.
func (o *ownWrites) addNeedless(version string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.needlessAt = version
}

func (o *ownWrites) has(w write) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Contains(o.latest, w)
}

// contradict reports whether the cached copy of that version is wrong, or may be older than the last write.
func (o *ownWrites) contradict(version string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.needlessAt != "" && o.needlessAt == version {
		return true
	}
	if len(o.latest) == 0 {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(o.latest[len(o.latest)-1].to, version)
	return err != nil || order > 0
}

// needsReconcile reports whether an event calls for a reconcile now.
func (o *ownWrites) needsReconcile(change write) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if slices.Contains(o.latest, change) {
		return false
	}
	if o.reconciling {
		o.unexplained = append(o.unexplained, change)
	}
	return !o.reconciling
}

func (o *ownWrites) beginReconcile() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.reconciling = true
}

// endReconcile reports whether someone else has changed the object meanwhile.
func (o *ownWrites) endReconcile() (changed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	changed = len(o.unexplained) > 0
	o.reconciling = false
	o.unexplained = nil
	return changed
}
