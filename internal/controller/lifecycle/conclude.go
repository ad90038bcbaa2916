package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/controller/dryrun"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// HaltOf is outcome.Of that also knows the gate's errors.
func HaltOf(err error) *outcome.Halt {
	if tooSoon, ok := errors.AsType[*gate.TooSoonError](err); ok {
		return outcome.Wait(infrav1.DeletingReason, tooSoon.Wait, "making sure that this object, and not its CRD, was deleted")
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
	if fair.PutOff(err) != nil {
		return outcome.Wait(infrav1.AzureUnavailableReason, 0, "%s", err)
	}
	return outcome.Of(err)
}

// refusals are the reasons that become DeletionFailed. Programs give up on an object that shows it
// for long, so nothing that is merely slow may be among them.
var refusals = []string{
	infrav1.LockedReason, infrav1.NotAuthorizedReason, infrav1.DeniedByPolicyReason, infrav1.SignInFailedReason,
	infrav1.NamespaceNotAllowedByIdentityReason, infrav1.IdentityNotFoundReason, infrav1.InvalidIdentityReason,
	infrav1.CredentialNotFoundReason, infrav1.CredentialNotAllowedReason, infrav1.InvalidCredentialReason,
}

// conclude stores what the visit found, tells of changes and picks the next time to look.
func (r *reconciler[T]) conclude(ctx context.Context, v *Visit[T], err error) (reconcile.Result, error) {
	if ctx.Err() != nil {
		return reconcile.Result{}, ctx.Err()
	}
	// The spec goes first: a ready status must never be seen without its endpoint or provider ID.
	if !apierrors.IsConflict(err) {
		if unstored := v.patch(ctx); unstored != nil {
			withStatusOf(copyOf(v.stored), v.Object)
			err = unstored
		}
	}
	if apierrors.IsConflict(err) || errors.Is(err, errVanished) {
		return r.afterWrite(err)
	}

	if fair.PutOff(err) != nil {
		return r.awaitTurn(ctx, v)
	}

	halt := HaltOf(err)
	if halt != nil && !v.Object.GetDeletionTimestamp().IsZero() && slices.Contains(refusals, halt.Reason) {
		halt.Reason = infrav1.DeletionFailedReason
	}
	if v.putOff && halt != nil && halt.Reason == infrav1.ThrottledReason && v.bearsDelay() {
		return reconcile.Result{RequeueAfter: sooner(v.latest, halt.After)}, nil
	}
	dryrun.Halting(ctx, err, halt)
	v.setReady(halt)
	if err := v.patchStatus(ctx, r.Kind); err != nil {
		return r.afterWrite(err)
	}
	v.announce(ctx)

	age := v.memory.ageOf(halt, r.env.Clock.Now())
	switch {
	case halt == nil:
		return reconcile.Result{RequeueAfter: sooner(v.latest, v.recheck)}, nil
	case halt.State == outcome.Failed:
		return reconcile.Result{}, err
	case halt.State == outcome.Waiting:
		return reconcile.Result{RequeueAfter: sooner(v.latest, cmp.Or(halt.After, r.env.Pace.Poll(age)))}, nil
	}
	return reconcile.Result{RequeueAfter: sooner(v.latest, cmp.Or(halt.After, r.env.Pace.Backoff(age)))}, nil
}

func (v *Visit[T]) setReady(halt *outcome.Halt) {
	if v.paused != nil {
		paused := infrav1.Condition{Type: infrav1.PausedCondition, Status: metav1.ConditionFalse, Reason: infrav1.NotPausedReason}
		if *v.paused {
			paused.Status, paused.Reason = metav1.ConditionTrue, infrav1.PausedReason
		}
		v.env.SetCondition(v.Object, paused)
	}
	// A pause does not make a working object unready; nor does it catch up with its spec.
	wasReady := ConditionOf(v.stored, infrav1.ReadyCondition).Status == metav1.ConditionTrue
	if halt != nil && halt.Reason == infrav1.PausedReason && wasReady && v.Object.GetDeletionTimestamp().IsZero() {
		return
	}
	v.env.SetCondition(v.Object, ConditionFor(infrav1.ReadyCondition, halt))
	v.Object.SetObservedGeneration(v.Object.GetGeneration())
}

// bearsDelay reports whether Ready stays true to the facts if the next look at Azure is a little late.
func (v *Visit[T]) bearsDelay() bool {
	ready := ConditionOf(v.stored, infrav1.ReadyCondition)
	if ready.ObservedGeneration != 0 && ready.ObservedGeneration != v.stored.GetGeneration() {
		return false
	}
	if !v.Object.GetDeletionTimestamp().IsZero() {
		return ready.Reason == infrav1.DeletingReason
	}
	return ready.Status == metav1.ConditionTrue || ready.Severity == infrav1.ConditionSeverityWarning ||
		ready.Reason == infrav1.CreatingReason || ready.Reason == infrav1.UpdatingReason
}

// announce tells of each change of Ready's reason and of each new problem, and of nothing else.
func (v *Visit[T]) announce(ctx context.Context) {
	for _, conditionType := range []string{infrav1.ReadyCondition, infrav1.SpecAppliedCondition} {
		was, is := ConditionOf(v.stored, conditionType), ConditionOf(v.Object, conditionType)
		troubled := is.Severity == infrav1.ConditionSeverityWarning || is.Severity == infrav1.ConditionSeverityError
		switch {
		case troubled && (was.Reason != is.Reason || was.Message != is.Message):
			v.env.Events.Event(v.Object, corev1.EventTypeWarning, is.Reason, is.Message)
		case conditionType != infrav1.ReadyCondition, was.Reason == is.Reason:
			continue
		case is.Status == metav1.ConditionTrue:
			v.env.Events.Event(v.Object, corev1.EventTypeNormal, is.Reason, "Azure matches the spec")
		}
		log.FromContext(ctx).Info("Condition changed", "type", is.Type, "status", is.Status, "reason", is.Reason, "message", is.Message)
	}
}
