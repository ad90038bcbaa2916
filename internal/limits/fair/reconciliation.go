package fair

import (
	"context"
	"errors"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/limits/panics"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// reconciliation is one reconcile of one object.
type reconciliation struct {
	scheduler *Scheduler
	request   reconcile.Request
	ctx       context.Context
	cancel    context.CancelFunc
	waits     *waits

	// result and err are set once ended is closed.
	ended  chan struct{}
	result reconcile.Result
	err    error

	// The scheduler's lock guards the fields below.

	// requeued is set if the object was queued during the reconcile.
	requeued bool
	// asked is its first request for a turn, or nil.
	asked     *TurnRequest
	postponed *PostponedError
	onSilence func() error
}

type reconciliationKey struct{}

// TurnRequest says what a reconcile needs a turn for.
type TurnRequest struct {
	// Login is the same for all reconciles that use one credential. It must be comparable.
	Login        any
	Subscription string
	// Routine is set if the reconcile expects to find nothing to do. It then lets others go first for up to a minute.
	Routine bool
}

// PostponedError ends a reconcile that has to wait for a turn. Its object is queued when it gets one.
type PostponedError struct {
	// Waited is how long the object has been in line.
	Waited time.Duration
	// Hanging is set if most of the reconciles that have the turns get no answer from Azure.
	Hanging bool
	// InNamespace is set if those are not the subscription's turns, but the namespace's in all subscriptions.
	InNamespace bool
}

func (e *PostponedError) Error() string {
	if e.InNamespace {
		return "waiting for Azure or Entra to answer the requests for other objects of this namespace"
	}
	return "waiting for Azure or Entra to answer this identity's requests for other objects in the subscription"
}

// Halt returns the error in the form that a condition reports. outcome.Of calls it.
func (e *PostponedError) Halt() *outcome.Halt {
	return outcome.Wait(infrav1.AzureUnavailableReason, 0, "%s", e)
}

// AsPostponed returns the *PostponedError in err, or nil.
func AsPostponed(err error) *PostponedError {
	postponed, _ := errors.AsType[*PostponedError](err)
	return postponed
}

// TakeTurn returns a *PostponedError unless the reconcile may make requests now. A reconcile needs one turn, so later
// calls repeat the first one's answer. Outside a Scheduler, it always returns nil.
func TakeTurn(ctx context.Context, asked TurnRequest) error {
	r, scheduled := ctx.Value(reconciliationKey{}).(*reconciliation)
	if !scheduled {
		return nil
	}
	s := r.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	asked.Subscription = strings.ToLower(asked.Subscription)
	if r.asked == nil {
		r.asked = &asked
		r.postponed = s.turns.take(r, asked)
	} else if asked.Login != r.asked.Login || asked.Subscription != r.asked.Subscription {
		// The second login or subscription may hang, and that must not hold a turn that users of the first share.
		s.turns.confineToNamespace(r.request)
	}
	if r.postponed == nil {
		return nil
	}
	// What the reconcile cannot postpone, such as renewing a token, is likely to hang too.
	r.waits.expirePatience()
	return r.postponed
}

// OnSilence has report called, on another goroutine and at most once, if Azure leaves the reconcile without an answer.
func OnSilence(ctx context.Context, report func() error) {
	if r, scheduled := ctx.Value(reconciliationKey{}).(*reconciliation); scheduled {
		r.scheduler.mu.Lock()
		defer r.scheduler.mu.Unlock()
		r.onSilence = report
	}
}

func (r *reconciliation) reportSilence() {
	r.scheduler.mu.Lock()
	report := r.onSilence
	r.scheduler.mu.Unlock()
	if report != nil {
		_ = panics.Try(report) // The reconcile reports the hang itself once its request has timed out.
	}
}

func (r *reconciliation) beginWait(server stall.Server) (end func()) {
	if server == stall.Workload {
		// The tenant chooses that server's address, so the wait must not hold a turn that other namespaces share.
		r.scheduler.mu.Lock()
		r.scheduler.turns.confineToNamespace(r.request)
		r.scheduler.mu.Unlock()
	}
	return r.waits.begin(server)
}
