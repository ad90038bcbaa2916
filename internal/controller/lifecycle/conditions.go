package lifecycle

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

const longestMessage = 399

// expected are the halts of every object's first moments. They call for no warning.
var expected = []string{
	infrav1.WaitingForOwnerReason, infrav1.WaitingForClusterInfrastructureReason,
	infrav1.WaitingForBootstrapDataReason, infrav1.ExternallyManagedControlPlaneReason, infrav1.PausedReason,
	infrav1.WaitingForControlPlaneReason, infrav1.WaitingForSystemPoolReason, infrav1.DeletingReason,
}

// ConditionFor is true if there is no halt.
func ConditionFor(conditionType string, halt *outcome.Halt) infrav1.Condition {
	if halt == nil {
		return infrav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: infrav1.ProvisionedReason}
	}
	c := infrav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, Reason: halt.Reason, Message: halt.Message,
		Severity: infrav1.ConditionSeverityInfo,
	}
	if halt.State == outcome.Failed {
		c.Severity = infrav1.ConditionSeverityError
	} else if halt.State == outcome.Blocked && !slices.Contains(expected, halt.Reason) {
		c.Severity = infrav1.ConditionSeverityWarning
	}
	return c
}

// ConditionOf is the zero Condition if the object has none of that type.
func ConditionOf(obj Object, conditionType string) infrav1.Condition {
	for _, c := range obj.GetConditions() {
		if c.Type == conditionType {
			return c
		}
	}
	return infrav1.Condition{}
}

// SetCondition adds or replaces a condition. Ready comes first, and the rest by name.
func (e *Env) SetCondition(obj Object, c infrav1.Condition) {
	c.ObservedGeneration, c.Message = obj.GetGeneration(), shorten(c.Message)
	c.LastTransitionTime = metav1.NewTime(e.Clock.Now()).Rfc3339Copy()
	if was := ConditionOf(obj, c.Type); was.Status == c.Status {
		c.LastTransitionTime = was.LastTransitionTime
	}
	RemoveCondition(obj, c.Type)
	conditions := append(obj.GetConditions(), c)
	sortKey := func(c infrav1.Condition) string { return strings.TrimPrefix(c.Type, infrav1.ReadyCondition) }
	slices.SortFunc(conditions, func(a, b infrav1.Condition) int { return strings.Compare(sortKey(a), sortKey(b)) })
	obj.SetConditions(conditions)
}

// RemoveCondition drops a condition that no longer applies.
func RemoveCondition(obj Object, conditionType string) {
	obj.SetConditions(slices.DeleteFunc(obj.GetConditions(), func(c infrav1.Condition) bool { return c.Type == conditionType }))
}

// shorten cuts from the middle, since a message begins with its cause and ends with its remedy. A command at
// its end stays whole, even where long names take it over the limit: a part of one is not safe to paste.
func shorten(message string) string {
	const cut, shortestHead, shortestTail = "…", 100, 130
	tail := max(shortestTail, len(text.CommandIn(message)))
	limit := max(longestMessage, shortestHead+len(cut)+tail)
	if len(message) <= limit {
		return message
	}
	end, resume := limit-len(cut)-tail, len(message)-tail
	for !utf8.RuneStart(message[end]) {
		end--
	}
	for resume < len(message) && !utf8.RuneStart(message[resume]) {
		resume++
	}
	return message[:end] + cut + message[resume:]
}

// Report sets the condition that covers each type of resource, and SpecApplied.
func (v *Visit[T]) Report(result converge.Result, conditionTypes map[arm.Type]string) {
	v.recheck = result.Recheck
	covered := map[string][]converge.Status{}
	for _, status := range result.Resources {
		conditionType := conditionTypes[status.ID.Type()]
		covered[conditionType] = append(covered[conditionType], status)
	}
	for conditionType := range maps.Values(conditionTypes) {
		if statuses := covered[conditionType]; statuses != nil {
			v.env.SetCondition(v.Object, ConditionFor(conditionType, v.asCAPZWould(converge.Summary(statuses))))
		} else if result.Err == nil {
			RemoveCondition(v.Object, conditionType)
		}
	}

	switch {
	case !v.Object.GetDeletionTimestamp().IsZero():
	case len(result.Notes) > 0:
		notApplied := outcome.Block(infrav1.NotAppliedReason, "%s", strings.Join(result.Notes, "; "))
		v.env.SetCondition(v.Object, ConditionFor(infrav1.SpecAppliedCondition, notApplied))
	case result.Err == nil:
		v.env.SetCondition(v.Object, infrav1.Condition{Type: infrav1.SpecAppliedCondition, Status: metav1.ConditionTrue, Reason: infrav1.AppliedReason})
	}
}

// asCAPZWould gives a problem the one reason that CAPZ has for it. Ready carries the exact one.
func (v *Visit[T]) asCAPZWould(halt *outcome.Halt) *outcome.Halt {
	switch {
	case halt == nil, halt.State == outcome.Waiting:
	case v.Object.GetDeletionTimestamp().IsZero():
		halt.Reason = infrav1.FailedReason
	case slices.Contains(refusals, halt.Reason):
		halt.Reason = infrav1.DeletionFailedReason
	}
	return halt
}
