package lifecycle

import (
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// withCAPZsReason gives a problem with a type of resource the one reason that CAPZ has for it. Ready has the exact one.
func (r *Request) withCAPZsReason(conditionType string, halt *outcome.Halt) *outcome.Halt {
	switch {
	case halt == nil, halt.State == outcome.Waiting:
	case !r.deleted() && conditionType == infrav1.VMRunningCondition:
		halt.Reason = infrav1.VMProvisionFailedReason
	case !r.deleted():
		halt.Reason = infrav1.FailedReason
	case slices.Contains(refusals, halt.Reason):
		halt.Reason = infrav1.DeletionFailedReason
	}
	return halt
}
