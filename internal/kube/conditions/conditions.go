// Package conditions reads and sets an object's conditions, in a form that is valid under both of Cluster API's
// contracts.
package conditions

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// Object is a resource with conditions.
type Object interface {
	client.Object
	GetConditions() []infrav1.Condition
	SetConditions([]infrav1.Condition)
	SetObservedGeneration(int64)
}

// expected are the reasons that healthy objects have at some point of their lives. They call for no warning.
var expected = []string{
	infrav1.WaitingForOwnerReason,
	infrav1.WaitingForClusterInfrastructureReason,
	infrav1.WaitingForBootstrapDataReason,
	infrav1.WaitingForControlPlaneReason,
	infrav1.WaitingForSystemPoolReason,
	infrav1.ExternallyManagedControlPlaneReason,
	infrav1.PausedReason,
	infrav1.DeletingReason,
}

// For makes a condition of a halt. Without a halt, the condition is true.
func For(conditionType string, halt *outcome.Halt) infrav1.Condition {
	if halt == nil {
		return True(conditionType, infrav1.ProvisionedReason)
	}
	severity := infrav1.ConditionSeverityInfo
	switch {
	case halt.State == outcome.Failed:
		severity = infrav1.ConditionSeverityError
	case halt.State == outcome.Blocked && !slices.Contains(expected, halt.Reason):
		severity = infrav1.ConditionSeverityWarning
	}
	return infrav1.Condition{
		Type:     conditionType,
		Status:   metav1.ConditionFalse,
		Severity: severity,
		Reason:   halt.Reason,
		Message:  halt.Message,
	}
}

// True is a condition that holds.
func True(conditionType, reason string) infrav1.Condition {
	return infrav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reason}
}

// Get returns the zero Condition if the object has none of that type.
func Get(obj Object, conditionType string) infrav1.Condition {
	for _, c := range obj.GetConditions() {
		if c.Type == conditionType {
			return c
		}
	}
	return infrav1.Condition{}
}

// IsReady reports whether the Ready condition is true.
func IsReady(obj Object) bool { return Get(obj, infrav1.ReadyCondition).Status == metav1.ConditionTrue }

// IsProblem reports whether a condition names something that someone must mend.
func IsProblem(c infrav1.Condition) bool {
	return c.Severity == infrav1.ConditionSeverityWarning || c.Severity == infrav1.ConditionSeverityError
}

// IsOutdated reports whether a condition is about an earlier spec. CAPZ's CRDs prune a condition's generation, so one
// without a generation counts as current.
func IsOutdated(c infrav1.Condition, obj Object) bool {
	return c.ObservedGeneration != 0 && c.ObservedGeneration != obj.GetGeneration()
}

// Set adds or replaces a condition. Ready comes first in the list, and the rest are ordered by type.
func Set(obj Object, c infrav1.Condition, now time.Time) {
	c.ObservedGeneration = obj.GetGeneration()
	c.Message = text.ShortenMessage(c.Message)
	c.LastTransitionTime = metav1.NewTime(now).Rfc3339Copy()
	if was := Get(obj, c.Type); was.Status == c.Status {
		c.LastTransitionTime = was.LastTransitionTime
	}
	Remove(obj, c.Type)
	all := append(obj.GetConditions(), c)
	sortKey := func(c infrav1.Condition) string { return strings.TrimPrefix(c.Type, infrav1.ReadyCondition) }
	slices.SortFunc(all, func(a, b infrav1.Condition) int { return strings.Compare(sortKey(a), sortKey(b)) })
	obj.SetConditions(all)
}

// Remove drops a condition that no longer applies.
func Remove(obj Object, conditionType string) {
	hasType := func(c infrav1.Condition) bool { return c.Type == conditionType }
	obj.SetConditions(slices.DeleteFunc(obj.GetConditions(), hasType))
}
