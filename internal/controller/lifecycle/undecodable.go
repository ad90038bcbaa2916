package lifecycle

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

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// ReportUndecodable tells of an object that no reconciler can read: in an event, and in Ready if that is capaz's to
// write. The object keeps its finalizers and its record, so all goes on from there once it is corrected.
func (e *Env) ReportUndecodable(ctx context.Context, broken *gate.UndecodableError) error {
	if broken.Kind != kinds.AzureClusterIdentity && !e.Handles(broken.Partial) {
		return nil
	}
	waiting := "capaz cannot read this object, and does nothing for it until it is corrected"
	if broken.Partial.GetDeletionTimestamp() != nil {
		waiting = "capaz cannot read this object, so its deletion waits until it is corrected"
	}
	halt := outcome.Block(infrav1.InvalidSpecReason, "%s: %v", waiting, broken.Cause)

	var err error
	if obj, ok := broken.Partial.(Object); ok && !ManagedElsewhere(broken.Kind, obj) {
		was := ConditionOf(obj, infrav1.ReadyCondition)
		e.SetCondition(obj, ConditionFor(infrav1.ReadyCondition, halt))
		// CAPZ's CRDs prune the generation, and writing it again would not change that.
		current := was.ObservedGeneration == 0 || was.ObservedGeneration == obj.GetGeneration()
		if current && was.Message == ConditionOf(obj, infrav1.ReadyCondition).Message {
			return nil
		}
		err = e.storeConditions(ctx, obj)
	}
	if apierrors.IsConflict(err) {
		return nil // the object has changed, and is reported again if it still does not decode
	}
	e.Events.Event(broken.Partial, corev1.EventTypeWarning, halt.Reason, halt.Message)
	return client.IgnoreNotFound(err)
}

// ManagedElsewhere reports whether another program builds an object and writes its status.
func ManagedElsewhere(kind *gate.Kind, obj metav1.Object) bool {
	isCluster := kind == kinds.AzureCluster || kind == kinds.InlineCluster || kind == kinds.AzureManagedCluster
	return isCluster && capi.Annotated(obj, capi.ManagedByAnnotation)
}

// storeConditions writes nothing else of a partly decoded object, and does not decode the answer.
func (e *Env) storeConditions(ctx context.Context, obj Object) error {
	conditions := obj.GetConditions()
	for i := range conditions {
		if conditions[i].LastTransitionTime.IsZero() { // it did not decode, and the schema requires one
			conditions[i].LastTransitionTime = metav1.NewTime(e.Clock.Now())
		}
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion()},
		"status":   map[string]any{"conditions": conditions, "observedGeneration": obj.GetGeneration()},
	})
	if err != nil {
		return err
	}
	answer := &unstructured.Unstructured{}
	answer.SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	answer.SetNamespace(obj.GetNamespace())
	answer.SetName(obj.GetName())
	if err := e.Client.Status().Patch(ctx, answer, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	return nil
}
