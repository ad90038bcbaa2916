package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tracker holds what is known of one kind: its state, its objects while it is
// ready, and who wants to hear of changes. The decisions are made in follow.go.
type tracker struct {
	gate    *Gate
	kind    *Kind
	pollers []*poller
	// wake tells the kind's loop that discovery has changed.
	wake bell
	// faults tells the reporting loop to look for undecodable objects.
	faults bell
	labels crdLabels

	mu sync.RWMutex
	// offers holds discovery's last answer for each version that has had one.
	offers map[string]offer
	// standing is the state and its reason, as a reader would be told them.
	standing UnavailableError
	since    time.Time
	// cause is the last error in the API server's own words.
	cause string
	// lastRemoved is when, by the server's clock, the CRD was last seen terminating or gone.
	lastRemoved time.Time
	// changed is closed, and replaced, whenever standing changes.
	changed chan struct{}

	// The following are set only while the kind is ready.
	version string
	store   *store
	spell   *spell

	mailboxes []*mailbox
}

// spell is one unbroken period in which a kind is ready.
type spell struct {
	context.Context
	end context.CancelFunc
}

func newTracker(g *Gate, k *Kind) *tracker {
	return &tracker{
		gate:     g,
		kind:     k,
		wake:     newBell(),
		faults:   newBell(),
		labels:   crdLabels{stale: newBell(), turn: make(chan struct{}, 1)},
		offers:   map[string]offer{},
		standing: UnavailableError{Kind: k, State: Syncing, Reason: ReasonNotLeading},
		since:    time.Now(),
		changed:  make(chan struct{}),
	}
}

// begin and end bracket the gate's run. They are not news, and log nothing.
func (t *tracker) begin() { t.rest(ReasonListing) }
func (t *tracker) end()   { t.rest(ReasonNotLeading) }

func (t *tracker) rest(reason string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropObjects()
	t.standing, t.since, t.cause = UnavailableError{Kind: t.kind, State: Syncing, Reason: reason}, time.Now(), ""
}

// discovered takes discovery's answer for one version.
func (t *tracker) discovered(version string, o offer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if o.terminating || !o.served && t.standing.State == Absent {
		t.lastRemoved = t.gate.server.clock.lastAnswer()
	}
	previous, known := t.offers[version]
	if known && previous == o {
		return
	}
	t.offers[version] = o
	t.wake.ring()
	if t.standing.State != Ready || version != t.version || !o.served {
		return
	}
	if standing := t.readyStanding(); standing != t.standing {
		t.announce(standing)
	} else if previous.hasStatus != o.hasStatus {
		t.post(notice{what: crdChanged})
	}
}

// survey sums up discovery: the versions that it lists, by preference, and
// whether it has answered for all of them.
func (t *tracker) survey() (served []string, complete bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	complete = true
	for _, version := range t.kind.Versions {
		o, known := t.offers[version]
		complete = complete && known
		if o.served {
			served = append(served, version)
		}
	}
	return served, complete
}

// lookAgain has discovery asked now, and a few more times soon after.
func (t *tracker) lookAgain() {
	for _, p := range t.pollers {
		p.hint.ring()
	}
}

// publish makes the kind ready with these objects, or replaces those it had.
func (t *tracker) publish(ctx context.Context, version string, objects []entry) {
	fresh := newStore(t.kind, objects)

	t.mu.Lock()
	defer t.mu.Unlock()
	previous, previousVersion := t.store, t.version
	t.store, t.version, t.cause = fresh, version, ""
	if t.spell == nil {
		ready, end := context.WithCancel(ctx)
		t.spell = &spell{ready, end}
	}
	for _, n := range fresh.changesSince(previous) {
		t.post(n)
	}
	t.faults.ring()
	if standing := t.readyStanding(); standing != t.standing || version != previousVersion {
		t.announce(standing)
	}
}

func (t *tracker) readyStanding() UnavailableError {
	if t.offers[t.version].terminating {
		return UnavailableError{Kind: t.kind, State: Ready, Reason: ReasonTerminating}
	}
	return UnavailableError{Kind: t.kind, State: Ready, Reason: ReasonWatching}
}

// withdraw makes the kind unreadable. Its objects are forgotten without any
// event, since they are not known to be deleted.
func (t *tracker) withdraw(standing UnavailableError, cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropObjects()
	t.cause = cause
	if standing != t.standing {
		t.announce(standing)
	}
}

// noteCause records what is holding a kind up, where its state does not change.
func (t *tracker) noteCause(cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cause = cause
}

func (t *tracker) dropObjects() {
	if t.spell != nil {
		t.spell.end()
	}
	t.version, t.store, t.spell = "", nil, nil
}

// announce records a change of state and tells the log and the controllers.
func (t *tracker) announce(standing UnavailableError) {
	t.standing, t.since = standing, time.Now()
	close(t.changed)
	t.changed = make(chan struct{})
	t.post(notice{what: stateChanged})

	log := t.gate.log.WithValues("crd", t.kind.CRD(), "state", standing.State, "reason", standing.Reason)
	switch {
	case standing.State == Ready:
		log = log.WithValues("version", t.version)
	case t.cause != "":
		log = log.WithValues("message", standing.Error(), "cause", t.cause)
	default:
		log = log.WithValues("message", standing.Error())
	}
	log.Info("Kind changed state")
}

// apply takes one change from the kind's watch.
func (t *tracker) apply(what watch.EventType, object entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, n := range t.store.apply(what, object) {
		t.post(n)
	}
	if stored, _ := t.store.get(client.ObjectKeyFromObject(object)); stored.fault != nil {
		t.faults.ring()
	}
}

// objects returns the kind's store, or why there is none.
func (t *tracker) objects() (*store, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.store == nil {
		return nil, new(t.standing)
	}
	return t.store, nil
}

// observe returns the standing, the spell if the kind is ready, and a channel
// that is closed when they change.
func (t *tracker) observe() (UnavailableError, *spell, <-chan struct{}) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.standing, t.spell, t.changed
}

// subscribe opens a mailbox that begins with the objects that exist now, and
// stays open through every change of state until it is unsubscribed.
func (t *tracker) subscribe() *mailbox {
	t.mu.Lock()
	defer t.mu.Unlock()
	box := newMailbox()
	if t.store != nil {
		for _, n := range t.store.changesSince(nil) {
			box.put(n)
		}
	}
	t.mailboxes = append(t.mailboxes, box)
	return box
}

func (t *tracker) unsubscribe(box *mailbox) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.mailboxes = slices.DeleteFunc(t.mailboxes, func(other *mailbox) bool { return other == box })
}

// post needs the lock held, which keeps notices in the order of the changes.
func (t *tracker) post(n notice) {
	for _, box := range t.mailboxes {
		box.put(n)
	}
}
