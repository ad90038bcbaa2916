package lifecycle

import (
	"maps"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// Report sets the condition that covers each type of resource, and SpecApplied.
func (r *Request) Report(result converge.Result, conditionTypes map[arm.Type]string) {
	r.recheck = result.Recheck
	covered := map[string][]converge.Status{}
	for _, status := range result.Resources {
		conditionType := conditionTypes[status.ID.Type()]
		covered[conditionType] = append(covered[conditionType], status)
	}
	for conditionType := range maps.Values(conditionTypes) {
		if statuses := covered[conditionType]; statuses != nil {
			halt := r.withCAPZsReason(conditionType, converge.Summary(statuses))
			r.Kube.SetCondition(conditions.For(conditionType, halt))
		} else if result.Err == nil {
			conditions.Remove(r.object, conditionType)
		}
	}

	switch {
	case r.deleted():
	case len(result.Notes) > 0:
		notApplied := outcome.Block(infrav1.NotAppliedReason, "%s", strings.Join(result.Notes, "; "))
		r.Kube.SetCondition(conditions.For(infrav1.SpecAppliedCondition, notApplied))
	case result.Err == nil:
		r.Kube.SetCondition(conditions.True(infrav1.SpecAppliedCondition, infrav1.AppliedReason))
	}
}
