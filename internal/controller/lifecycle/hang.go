package lifecycle

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// silenceReporter returns a function that says in Ready that a request hangs. It runs beside the reconcile, so it
// works on a copy of the object and shares nothing with the Request.
func (r *Request) silenceReporter(ctx context.Context) func() error {
	kube := r.env.Kube
	kind := r.kind.Kind
	key := r.Kube.Key()
	return func() error {
		beside, err := kube.Beside(ctx, kind, key)
		if err != nil {
			return err
		}
		if obj, _ := beside.Stored().(conditions.Object); needsNoHangReport(obj) || reportsProblem(obj) {
			return nil
		}
		hangs := outcome.Wait(infrav1.AzureUnavailableReason, 0, "waiting for Azure or Entra to answer a request")
		beside.SetReady(conditions.For(infrav1.ReadyCondition, hangs))
		return beside.PatchStatus(ctx)
	}
}

// needsNoHangReport reports whether Ready needs no change while Azure does not answer: it says so already, or the
// object waits for nothing.
func needsNoHangReport(obj conditions.Object) bool {
	ready := currentReady(obj)
	return ready.Reason == infrav1.AzureUnavailableReason ||
		ready.Status == metav1.ConditionTrue && obj.GetDeletionTimestamp().IsZero()
}

// reportsProblem reports whether Ready names something to mend. A refusal that Azure is slow to send would otherwise
// be replaced by AzureUnavailable in every reconcile.
func reportsProblem(obj conditions.Object) bool { return conditions.IsProblem(currentReady(obj)) }

// currentReady is the zero Condition if Ready is about an earlier spec.
func currentReady(obj conditions.Object) infrav1.Condition {
	ready := conditions.Get(obj, infrav1.ReadyCondition)
	if conditions.IsOutdated(ready, obj) {
		return infrav1.Condition{}
	}
	return ready
}
