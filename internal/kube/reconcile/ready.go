package reconcile

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// CheckPause halts if the object or its Cluster, which may be nil, is paused. It first removes the annotation that
// keeps clusterctl from moving the object.
func (r *Request) CheckPause(ctx context.Context, cluster *capi.Cluster) error {
	r.paused = new(capi.Paused(r.object, cluster))
	if !*r.paused {
		return nil
	}
	delete(r.object.GetAnnotations(), capi.BlockMoveAnnotation)
	if err := r.Patch(ctx); err != nil {
		return err
	}
	return outcome.Block(infrav1.PausedReason,
		"nothing is done while paused; unset spec.paused on the Cluster and remove any %s annotation",
		capi.PausedAnnotation)
}

// SetCondition adds or replaces one of the object's conditions, if its kind has any.
func (r *Request) SetCondition(c infrav1.Condition) {
	if obj, ok := r.object.(conditions.Object); ok {
		conditions.Set(obj, c, r.kube.Clock.Now())
	}
}

// SetReady sets the Ready condition, the observed generation and, after CheckPause, the Paused condition.
func (r *Request) SetReady(ready infrav1.Condition) {
	obj, stored, ok := r.withConditions()
	if !ok {
		return
	}
	if r.paused != nil {
		r.SetCondition(pausedCondition(*r.paused))
	}
	// A pause does not make a working object unready, and a paused object has not caught up with its spec.
	if ready.Reason == infrav1.PausedReason && conditions.IsReady(stored) && obj.GetDeletionTimestamp().IsZero() {
		return
	}
	r.SetCondition(ready)
	obj.SetObservedGeneration(obj.GetGeneration())
}

func pausedCondition(paused bool) infrav1.Condition {
	if paused {
		return conditions.True(infrav1.PausedCondition, infrav1.PausedReason)
	}
	return infrav1.Condition{
		Type:   infrav1.PausedCondition,
		Status: metav1.ConditionFalse,
		Reason: infrav1.NotPausedReason,
	}
}

// announce gives each new problem a warning event, and logs that and each change of Ready's reason.
func (r *Request) announce(ctx context.Context) {
	obj, stored, ok := r.withConditions()
	if !ok {
		return
	}
	for _, conditionType := range []string{infrav1.ReadyCondition, infrav1.SpecAppliedCondition} {
		was := conditions.Get(stored, conditionType)
		is := conditions.Get(obj, conditionType)
		newProblem := conditions.IsProblem(is) && (was.Reason != is.Reason || was.Message != is.Message)
		if newProblem {
			r.kube.Events.Event(obj, corev1.EventTypeWarning, is.Reason, is.Message)
		}
		if newProblem || conditionType == infrav1.ReadyCondition && was.Reason != is.Reason {
			log.FromContext(ctx).Info("Condition changed",
				"type", is.Type, "status", is.Status, "reason", is.Reason, "message", is.Message)
		}
	}
}

func (r *Request) withConditions() (obj, stored conditions.Object, ok bool) {
	obj, ok = r.object.(conditions.Object)
	stored, _ = r.stored.(conditions.Object)
	return obj, stored, ok
}
