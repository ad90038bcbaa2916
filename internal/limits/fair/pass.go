package fair

import (
	"context"
	"errors"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/v2/internal/limits/parallel"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

// pass is one reconcile of one object.
type pass struct {
	scheduler *Scheduler
	request   reconcile.Request
	ctx       context.Context
	cancel    context.CancelFunc
	waits     *waits

	// result and err are set once ended is closed.
	ended  chan struct{}
	result reconcile.Result
	err    error

	// The scheduler's lock guards the rest. again is set if the object was queued during the pass.
	again bool
	// claim is the one that it asked for a turn with, or nil.
	claim     *Claim
	putOff    *PutOffError
	onSilence func() error
}

type passKey struct{}

// Claim says what a pass needs a turn for.
type Claim struct {
	// Login is the same for all passes that use one credential. It must be comparable.
	Login        any
	Subscription string
	// Routine is set if the pass expects to find nothing to do. It then lets others go first, for a while.
	Routine bool
}

// PutOffError ends a pass that has to wait for a turn. Its object is queued when it gets one.
type PutOffError struct {
	// Waited is how long the object has been in line.
	Waited time.Duration
	// Hanging is set if most of the passes that have the turns get no answer from Azure.
	Hanging bool
	// InNamespace is set if those are not the subscription's turns, but the namespace's in all subscriptions.
	InNamespace bool
}

func (e *PutOffError) Error() string {
	if e.InNamespace {
		return "waiting for Azure or Entra to answer the requests for other objects of this namespace"
	}
	return "waiting for Azure or Entra to answer this identity's requests for other objects in the subscription"
}

// PutOff returns the *PutOffError in err, or nil.
func PutOff(err error) *PutOffError {
	putOff, _ := errors.AsType[*PutOffError](err)
	return putOff
}

// TakeTurn returns a *PutOffError unless the pass may make requests now. A pass needs one turn, so later calls
// repeat the first one's answer. Outside a Scheduler, it always may.
func TakeTurn(ctx context.Context, c Claim) error {
	p, scheduled := ctx.Value(passKey{}).(*pass)
	if !scheduled {
		return nil
	}
	s := p.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	c.Subscription = strings.ToLower(c.Subscription)
	if p.claim == nil {
		p.claim, p.putOff = &c, s.turns.take(p, c)
	} else if c.Login != p.claim.Login || c.Subscription != p.claim.Subscription {
		// If this one hangs, that must not cost those who share the first a turn.
		s.turns.confineToNamespace(p.request)
	}
	if p.putOff == nil {
		return nil
	}
	p.waits.losePatience() // what it cannot put off, such as renewing a token, is likely to hang too
	return p.putOff
}

// OnSilence has report called, beside the pass and at most once, if Azure leaves the pass without an answer.
func OnSilence(ctx context.Context, report func() error) {
	if p, scheduled := ctx.Value(passKey{}).(*pass); scheduled {
		p.scheduler.mu.Lock()
		defer p.scheduler.mu.Unlock()
		p.onSilence = report
	}
}

func (p *pass) reportSilence() {
	p.scheduler.mu.Lock()
	report := p.onSilence
	p.scheduler.mu.Unlock()
	if report != nil {
		_ = parallel.Try(report) // the pass reports the hang itself, once its request has timed out
	}
}

func (p *pass) beginWait(server stall.Server) (end func()) {
	if server == stall.Workload {
		// Its address is the tenant's to choose, so it must not cost others who share the subscription a turn.
		p.scheduler.mu.Lock()
		p.scheduler.turns.confineToNamespace(p.request)
		p.scheduler.mu.Unlock()
	}
	return p.waits.begin(server)
}
