package lifecycle

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/reconcile"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// refusals are the reasons that become DeletionFailed in a deletion. Other programs give up on an object that shows
// that reason for long, so nothing that is merely slow may be among them.
var refusals = []string{
	infrav1.LockedReason,
	infrav1.NotAuthorizedReason,
	infrav1.DeniedByPolicyReason,
	infrav1.SignInFailedReason,
	infrav1.NamespaceNotAllowedByIdentityReason,
	infrav1.IdentityNotFoundReason,
	infrav1.InvalidIdentityReason,
	infrav1.CredentialNotFoundReason,
	infrav1.CredentialNotAllowedReason,
	infrav1.InvalidCredentialReason,
}

// conclude stores the object with a Ready condition that says how the reconcile ended, and returns that ending.
func (r *Request) conclude(ctx context.Context, err error) error {
	if ctx.Err() != nil || apierrors.IsConflict(err) {
		return err
	}
	// The spec is stored first, because a ready status must never be seen without its endpoint or provider ID.
	if unstored := r.Kube.Patch(ctx); unstored != nil {
		r.Kube.DiscardStatus()
		err = unstored
	}
	if reconcile.LostRace(err) {
		return err
	}
	if postponed := fair.AsPostponed(err); postponed != nil {
		return r.awaitTurn(ctx, postponed)
	}

	halt := reconcile.HaltOf(err)
	switch {
	case halt == nil:
		r.Kube.RequeueWithin(r.recheck)
	case r.postponed && halt.Reason == infrav1.ThrottledReason && staysTrueIfLate(r.stored()):
		r.Kube.RequeueWithin(halt.After)
		return reconcile.ErrPostponed
	case r.deleted() && slices.Contains(refusals, halt.Reason):
		halt.Reason = infrav1.DeletionFailedReason
		err = halt
	}
	if unstored := r.storeReady(ctx, halt); unstored != nil {
		return unstored
	}
	return err
}

func (r *Request) storeReady(ctx context.Context, halt *outcome.Halt) error {
	was := conditions.Get(r.stored(), infrav1.ReadyCondition)
	ready := conditions.For(infrav1.ReadyCondition, halt)
	r.Kube.SetReady(ready)
	if err := r.Kube.PatchStatus(ctx); err != nil {
		return err
	}
	if halt == nil && was.Reason != ready.Reason {
		r.env.Kube.Events.Event(r.object, corev1.EventTypeNormal, ready.Reason, "Azure matches the spec")
	}
	return nil
}

// staysTrueIfLate reports whether what Ready says still holds if the next read of Azure is a little late.
func staysTrueIfLate(obj conditions.Object) bool {
	ready := currentReady(obj)
	if !obj.GetDeletionTimestamp().IsZero() {
		return ready.Reason == infrav1.DeletingReason
	}
	return ready.Status == metav1.ConditionTrue ||
		ready.Severity == infrav1.ConditionSeverityWarning ||
		ready.Reason == infrav1.CreatingReason ||
		ready.Reason == infrav1.UpdatingReason
}
