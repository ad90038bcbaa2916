package gate

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// notice tells a controller of one change to a kind.
type notice struct {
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
	// objectMissed is an object that was deleted while no watch was open.
	objectMissed
	// stateChanged is a new state, reason or version of the kind.
	stateChanged
	// crdChanged is a change to the labels or subresources of the kind's CRD.
	crdChanged
)

// mailbox is an unbounded queue of notices, so that a controller that is slow
// to map its events holds up neither the cache nor any other controller.
type mailbox struct {
	filled bell

	mu      sync.Mutex
	notices []notice
}

func newMailbox() *mailbox { return &mailbox{filled: newBell()} }

func (m *mailbox) put(n notice) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.notices = append(m.notices, n)
	m.filled.ring()
}

func (m *mailbox) take() []notice {
	m.mu.Lock()
	defer m.mu.Unlock()
	notices := m.notices
	m.notices = nil
	return notices
}
