package gate

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// notification tells a controller of one change to a kind.
type notification struct {
	what        change
	old, object client.Object
}

type change int

const (
	// objectListed is an object that was there when the reading began.
	objectListed change = iota
	objectCreated
	objectUpdated
	// readabilityChanged is an update that made an object undecodable, or ended that.
	readabilityChanged
	objectDeleted
	// objectDeletedUnseen is an object that was deleted while no watch was open.
	objectDeletedUnseen
	// stateChanged is a new state, reason or version of the kind.
	stateChanged
	// crdChanged is a change to the labels or subresources of the kind's CRD.
	crdChanged
)

// subscription is an unbounded queue of notifications, so that a controller that is slow
// to map its events holds up neither the cache nor any other controller.
type subscription struct {
	pending signal

	mu            sync.Mutex
	notifications []notification
}

func newSubscription() *subscription { return &subscription{pending: newSignal()} }

func (s *subscription) put(n notification) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notifications = append(s.notifications, n)
	s.pending.notify()
}

func (s *subscription) take() []notification {
	s.mu.Lock()
	defer s.mu.Unlock()
	notifications := s.notifications
	s.notifications = nil
	return notifications
}
