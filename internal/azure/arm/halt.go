package arm

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

var reasonsByClass = map[Class]string{
	Outage:          infrav1.AzureUnavailableReason,
	Throttled:       infrav1.ThrottledReason,
	Conflict:        infrav1.AzureBusyReason,
	InUse:           infrav1.ResourceInUseReason,
	NotFound:        infrav1.ResourceNotFoundReason,
	Quota:           infrav1.QuotaExceededReason,
	Capacity:        infrav1.NoCapacityReason,
	Policy:          infrav1.DeniedByPolicyReason,
	Lock:            infrav1.LockedReason,
	Role:            infrav1.NotAuthorizedReason,
	Credential:      infrav1.SignInFailedReason,
	Unregistered:    infrav1.ProviderNotRegisteredReason,
	BadRequest:      infrav1.RequestRejectedReason,
	OperationFailed: infrav1.FailedReason,
}

// Halt returns the error in the form that a condition reports. outcome.Of calls it.
func (e *Error) Halt() *outcome.Halt {
	state := outcome.Blocked
	if e.Transient() {
		state = outcome.Waiting
	}
	return &outcome.Halt{State: state, Reason: reasonsByClass[e.Class], Message: e.Error(), After: e.RetryAfter}
}
