package reconcile

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// ReportUndecodable tells of an object that no controller can read: in an event, and in Ready if that is capaz's to
// write. The object keeps its finalizers and its record, so work resumes once it is corrected.
func (k *Kube) ReportUndecodable(ctx context.Context, broken *gate.UndecodableError) error {
	if !k.Handles(broken.Partial) {
		return nil
	}
	waiting := "capaz cannot read this object, and does nothing for it until it is corrected"
	if broken.Partial.GetDeletionTimestamp() != nil {
		waiting = "capaz cannot read this object, so its deletion waits until it is corrected"
	}
	halt := outcome.Block(infrav1.InvalidSpecReason, "%s: %v", waiting, broken.Cause)

	var err error
	if obj, ok := broken.Partial.(conditions.Object); ok && !kinds.Of(broken.Kind).ManagedElsewhere(obj) {
		was := conditions.Get(obj, infrav1.ReadyCondition)
		conditions.Set(obj, conditions.For(infrav1.ReadyCondition, halt), k.Clock.Now())
		if !conditions.IsOutdated(was, obj) && was.Message == conditions.Get(obj, infrav1.ReadyCondition).Message {
			return nil
		}
		err = k.patchConditions(ctx, obj)
	}
	if apierrors.IsConflict(err) {
		return nil // the object has changed, and is reported again if it still does not decode
	}
	k.Events.Event(broken.Partial, corev1.EventTypeWarning, halt.Reason, halt.Message)
	return client.IgnoreNotFound(err)
}

// patchConditions writes nothing else of a partly decoded object, and does not decode the answer.
func (k *Kube) patchConditions(ctx context.Context, obj conditions.Object) error {
	all := obj.GetConditions()
	for i := range all {
		if all[i].LastTransitionTime.IsZero() { // it did not decode, and the schema requires one
			all[i].LastTransitionTime = metav1.NewTime(k.Clock.Now())
		}
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion()},
		"status":   map[string]any{"conditions": all, "observedGeneration": obj.GetGeneration()},
	})
	if err != nil {
		return err
	}
	answer := &unstructured.Unstructured{}
	answer.SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	answer.SetNamespace(obj.GetNamespace())
	answer.SetName(obj.GetName())
	if err := k.Client.Status().Patch(ctx, answer, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	return nil
}
