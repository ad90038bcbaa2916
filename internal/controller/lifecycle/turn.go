package lifecycle

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/limits/fair"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// TakeTurn comes before a visit's first request. Its error must end the visit.
func (v *Visit[T]) TakeTurn(ctx context.Context, login *identity.Login, subscription string) error {
	err := fair.TakeTurn(ctx, fair.Claim{Login: login, Subscription: subscription, Routine: v.memory.atRest(v.stored)})
	v.inLine = fair.PutOff(err)
	return err
}

// awaitTurn concludes a visit that was put off. It has learned nothing, so at most Ready changes. The object comes
// back before its turn only to see whether the passes ahead of it have begun to hang.
func (r *reconciler[T]) awaitTurn(ctx context.Context, v *Visit[T]) (reconcile.Result, error) {
	withStatusOf(copyOf(v.stored), v.Object)
	if v.inLine.Hanging && !explainsHang(v.Object) {
		v.setReady(HaltOf(v.inLine))
		if err := v.patchStatus(ctx, r.Kind); err != nil {
			return r.afterWrite(err)
		}
		v.announce(ctx)
	}
	return reconcile.Result{RequeueAfter: sooner(v.latest, r.env.Pace.Poll(v.inLine.Waited))}, nil
}

// reportSilence runs beside a visit whose request hangs, and so works on a copy of its own. To the visit it is
// someone else's write, after which there is always another visit.
func (r *reconciler[T]) reportSilence(ctx context.Context, key client.ObjectKey) error {
	obj := blank[T](key)
	if err := r.env.Gate.Live().Get(ctx, key, obj); err != nil || explainsHang(obj) || reportsProblem(obj) {
		return err
	}
	v := &Visit[T]{Object: obj, env: r.env, stored: copyOf(obj)}
	v.setReady(outcome.Wait(infrav1.AzureUnavailableReason, 0, "waiting for Azure or Entra to answer a request"))
	if _, err := r.env.PatchStatus(ctx, r.Kind, v.stored, obj); err != nil {
		return err
	}
	v.announce(ctx)
	return nil
}

// explainsHang reports whether Ready needs no change while Azure does not answer: it says so already, or the
// object waits for nothing.
func explainsHang(obj Object) bool {
	ready := currentReady(obj)
	return ready.Reason == infrav1.AzureUnavailableReason ||
		ready.Status == metav1.ConditionTrue && obj.GetDeletionTimestamp().IsZero()
}

// reportsProblem reports whether Ready names something to mend. A refusal that is slow to come would otherwise
// give way to AzureUnavailable in every visit.
func reportsProblem(obj Object) bool {
	severity := currentReady(obj).Severity
	return severity == infrav1.ConditionSeverityWarning || severity == infrav1.ConditionSeverityError
}

// currentReady is the zero Condition if Ready is about an earlier spec.
func currentReady(obj Object) infrav1.Condition {
	ready := ConditionOf(obj, infrav1.ReadyCondition)
	if ready.ObservedGeneration != 0 && ready.ObservedGeneration != obj.GetGeneration() {
		return infrav1.Condition{}
	}
	return ready
}
