package virtual

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// schedule is the work of all controllers. As in controller-runtime's queue, an object is in it once for each
// controller, at the earliest time that was asked for.
type schedule struct {
	clock clock.PassiveClock

	mu sync.Mutex
	// items are ordered by their time, and then by when they were added.
	items []item
}

type item struct {
	controller *controller
	request    reconcile.Request
	due        time.Time
	delay      time.Duration
}

func (s *schedule) add(c *controller, request reconcile.Request, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := item{controller: c, request: request, due: s.clock.Now().Add(delay), delay: delay}
	i := slices.IndexFunc(s.items, func(it item) bool { return it.controller == c && it.request == request })
	if i >= 0 && !added.due.Before(s.items[i].due) {
		return
	}
	if i >= 0 {
		s.items = slices.Delete(s.items, i, i+1)
	}
	afterEquals := func(it item, due time.Time) int { return cmp.Or(it.due.Compare(due), -1) }
	position, _ := slices.BinarySearchFunc(s.items, added.due, afterEquals)
	s.items = slices.Insert(s.items, position, added)
}

// takeDueBy removes the first item, unless it is due later than a time.
func (s *schedule) takeDueBy(t time.Time) (first item, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.items) == 0 || s.items[0].due.After(t) {
		return item{}, false
	}
	first = s.items[0]
	s.items = s.items[1:]
	return first, true
}

// hasDelayUpTo reports whether any item was added with a delay of at most d.
func (s *schedule) hasDelayUpTo(d time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.items, func(it item) bool { return it.delay <= d })
}

// queue is one controller's part of the schedule. It has the methods that sources use, and the others panic.
type queue struct {
	workqueue.TypedRateLimitingInterface[reconcile.Request]

	schedule   *schedule
	controller *controller
}

func (q queue) Add(request reconcile.Request) { q.AddAfter(request, 0) }

func (q queue) AddAfter(request reconcile.Request, delay time.Duration) {
	q.schedule.add(q.controller, request, delay)
}
