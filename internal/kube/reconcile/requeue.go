package reconcile

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// ErrPostponed ends a reconcile that has learned nothing, and so neither begins nor ends a problem. RequeueWithin says
// when to try again.
var ErrPostponed = errors.New("the reconcile was postponed")

// HaltOf is outcome.Of that also knows the gate's errors.
func HaltOf(err error) *outcome.Halt {
	if tooSoon, ok := errors.AsType[*gate.TooSoonError](err); ok {
		halt := outcome.Wait(infrav1.DeletingReason, tooSoon.Wait,
			"making sure that this object, and not its CRD, was deleted")
		halt.Cause = tooSoon
		return halt
	}
	if _, ok := errors.AsType[*gate.UndecodableError](err); ok {
		return outcome.Block(infrav1.InvalidSpecReason, "%s", err)
	}
	if unavailable, ok := errors.AsType[*gate.UnavailableError](err); ok {
		halt := outcome.Block(infrav1.WaitingForCRDReason, "%s", err)
		if unavailable.State == gate.Syncing {
			halt.State = outcome.Waiting
		}
		return halt
	}
	return outcome.Of(err)
}

// AwaitsCache reports whether a halt lasts only until a kind's cache has been filled.
func AwaitsCache(halt *outcome.Halt) bool {
	return halt.Reason == infrav1.WaitingForCRDReason && halt.State == outcome.Waiting
}

// LostRace reports whether a write failed because someone else had changed or deleted the object.
func LostRace(err error) bool { return apierrors.IsConflict(err) || errors.Is(err, errGone) }

// RequeueWithin asks for the next reconcile no later than after d. Zero asks for nothing. A reconcile that fails is
// retried with exponential back-off instead.
func (r *Request) RequeueWithin(d time.Duration) {
	if d > 0 {
		r.requeueWithin = min(cmp.Or(r.requeueWithin, d), d)
	}
}

// result decides when the next reconcile comes.
func (r *Request) result(ctx context.Context, err error) (ctrl.Result, error) {
	switch {
	case ctx.Err() != nil:
		return ctrl.Result{}, ctx.Err()
	case LostRace(err):
		return r.kube.retryConflict(err)
	case errors.Is(err, ErrPostponed):
		return ctrl.Result{RequeueAfter: r.requeueWithin}, nil
	}

	halt := HaltOf(err)
	r.report.AddHalt(halt)
	age := r.memory.ageOf(halt, r.kube.Clock.Now())
	switch {
	case halt == nil:
	case halt.State == outcome.Waiting:
		r.RequeueWithin(cmp.Or(halt.After, r.kube.Pace.Poll(age)))
	case halt.State == outcome.Blocked:
		r.RequeueWithin(cmp.Or(halt.After, r.kube.Pace.Backoff(age)))
	default:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: r.requeueWithin}, nil
}

// retryConflict handles a lost race without logging an error. An object that has gone needs no retry, because its
// deletion is on its way as an event.
func (k *Kube) retryConflict(err error) (ctrl.Result, error) {
	switch {
	case apierrors.IsConflict(err):
		return ctrl.Result{RequeueAfter: k.Pace.AfterConflict()}, nil
	case errors.Is(err, errGone):
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, err
}
