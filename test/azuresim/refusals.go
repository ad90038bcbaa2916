package azuresim

import (
	"net/http"
	"time"
)

// QuotaExceeded is the refusal of a VM for want of cores.
func QuotaExceeded() Error {
	return *notAllowed(
		"Operation could not be completed as it results in exceeding approved standardDSv3Family Cores quota. " +
			"Additional details - Deployment Model: Resource Manager, Location: westus2, Current Limit: 10, " +
			"Current Usage: 10, " +
			"Additional Required: 2, (Minimum) New Limit Required: 12. Submit a request for Quota increase at " +
			"https://aka.ms/ProdportalCRP/#blade/Microsoft_Azure_Capacity/UsageAndQuota.ReactView/Parameters/" +
			"%%7B%%22subscriptionId%%22:%%22{subscription}%%22,%%22command%%22:%%22openQuotaApprovalBlade%%22%%7D " +
			"by specifying parameters listed in the 'Details' section for deployment to succeed.")
}

// SKUNotAvailable is the refusal of a VM whose size is restricted or out of capacity.
func SKUNotAvailable() Error {
	return *skuNotAvailable("Standard_D2s_v3", defaultLocation)
}

func skuNotAvailable(size, location string) *Error {
	return refusal(http.StatusConflict, "SkuNotAvailable",
		"The requested VM size for resource 'Following SKUs have failed for "+
			"Capacity Restrictions: %s' is currently not available in location '%s'. "+
			"Please try another size or deploy to a "+
			"different location or different zone. See https://aka.ms/azureskunotavailable for details.",
		size, location)
}

// DeniedByPolicy is the refusal of a write by an Azure Policy assignment named deny-by-default.
func DeniedByPolicy() Error {
	return *gatewayError(http.StatusForbidden, "RequestDisallowedByPolicy",
		"Resource '{name}' was disallowed by policy. "+
			`Policy identifiers: '[{"policyAssignment":{"name":"deny-by-default",`+
			`"id":"/subscriptions/{subscription}/providers/`+
			`Microsoft.Authorization/policyAssignments/deny-by-default"}}]'.`)
}

// Locked is the refusal of a write under a management lock.
func Locked() Error {
	return *gatewayError(http.StatusConflict, "ScopeLocked",
		"The scope '{id}' cannot perform the operation because following "+
			"scope(s) are locked: '{id}'. Please remove the lock and try again.")
}

// MissingRole is the refusal of a principal that has no right to the request.
func MissingRole() Error {
	return *gatewayError(http.StatusForbidden, "AuthorizationFailed",
		"The client '{client}' with object id '{client}' does not "+
			"have authorization to perform action '{action}' over scope '{id}' or the scope is invalid. "+
			"If access was recently granted, please refresh your credentials.")
}

// ProviderNotRegistered is the refusal of a subscription that has not registered a namespace such as Microsoft.Compute.
func ProviderNotRegistered(namespace string) Error {
	err := gatewayError(http.StatusConflict, "MissingSubscriptionRegistration",
		"The subscription is not registered to use "+
			"namespace '%s'. See https://aka.ms/rps-not-found for how to register subscriptions.", namespace)
	err.Details = []Error{{Code: err.Code, Message: err.Message, Target: namespace}}
	return *err
}

// Throttled is Resource Manager's 429 for a whole subscription. [Simulator.Throttle] keeps it up for the time it names.
func Throttled(retryAfter time.Duration) Error {
	err := gatewayError(http.StatusTooManyRequests, "SubscriptionRequestsThrottled",
		"Number of requests for subscription "+
			"'{subscription}' actor '{client}' exceeded. Please try again after '%d' seconds after additional tokens "+
			"are available.",
		wholeSeconds(retryAfter))
	err.RetryAfter = retryAfter
	return *err
}

// Busy is Network's 429 for one resource that another write has locked. It is not throttling.
func Busy(retryAfter time.Duration) Error {
	err := retryable("RetryableErrorDueToAnotherOperation",
		"Another operation is updating resource {id}. The call can be retried in %d seconds.", wholeSeconds(retryAfter))
	err.RetryAfter = retryAfter
	return *err
}

func retryable(code, format string, args ...any) *Error {
	return refusal(http.StatusTooManyRequests, "RetryableError", "A retryable error occurred.").withDetail(code,
		format, args...)
}

// AnotherOperationInProgress is the 409 that Network sometimes sends in place of Busy.
func AnotherOperationInProgress() Error {
	return *refusal(http.StatusConflict, "AnotherOperationInProgress",
		"Another operation on this or dependent resource is in progress.")
}

// ServerTimeout is a 503.
func ServerTimeout() Error {
	return *gatewayError(http.StatusServiceUnavailable, "ServerTimeout",
		"The request timed out. Diagnostic information: subscription id '{subscription}'.")
}

// GatewayTimeout is a 504.
func GatewayTimeout() Error {
	return *gatewayError(http.StatusGatewayTimeout, "GatewayTimeout",
		"The gateway did not receive a response from the resource provider within the specified time period.")
}

// HTMLError is a 500 whose body is a web page.
func HTMLError() Error {
	return Error{
		Status:  http.StatusInternalServerError,
		Message: "500 Internal Server Error",
		HTML:    true,
		Gateway: true,
	}
}

// AllocationFailed ends the operation of a VM for which the region has no room.
func AllocationFailed() Error {
	return Error{Code: "AllocationFailed",
		Message: "Allocation failed. We do not have sufficient capacity for the requested VM " +
			"size in this region. Read more about improving likelihood of allocation success at " +
			"http://aka.ms/allocation-guidance"}
}

// OverconstrainedAllocation ends the operation of a VM whose size, zone and features no host has together.
func OverconstrainedAllocation() Error {
	return Error{Code: "OverconstrainedZonalAllocationRequest",
		Message: "Allocation failed. VM(s) with the following constraints " +
			"cannot be allocated, because the condition is too restrictive. " +
			"Please remove some constraints and try again. " +
			"Constraints applied are:\n  - Availability Zone\n  - Low Priority VMs\n  - VM Size\n"}
}

// ExtensionFailed ends the operation of a VM extension whose script failed.
func ExtensionFailed() Error {
	return Error{Code: "VMExtensionProvisioningError",
		Message: "VM has reported a failure when processing extension '{name}'. " +
			"Error message: \"Enable failed: failed to execute command: " +
			"command terminated with exit status=1\"\r\n\r\n" +
			"More information on troubleshooting is available at https://aka.ms/vmextensionlinuxtroubleshoot "}
}
