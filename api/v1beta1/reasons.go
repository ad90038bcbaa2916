package v1beta1

// SpecAppliedCondition is false while some part of the spec is not in effect and capaz will not
// change that: Azure cannot alter the value in place, the resource is someone else's, or it was
// adopted as found. It does not affect Ready.
const SpecAppliedCondition = "SpecApplied"

// Reasons for a condition that needs no action.
const (
	ProvisionedReason = "Provisioned"
	AppliedReason     = "Applied"
	PausedReason      = "Paused"
	NotPausedReason   = "NotPaused"
)

// Reasons for a wait on Kubernetes.
const (
	WaitingForCRDReason      = "WaitingForCRD"
	WaitingForOwnerReason    = "WaitingForOwner"
	WaitingForMachinesReason = "WaitingForMachines"
	WaitingForInputReason    = "WaitingForInput"
)

// Reasons that lie in the object, or between it and what Azure holds.
const (
	InvalidSpecReason      = "InvalidSpec"
	NotAppliedReason       = "NotApplied"
	PlaceChangedReason     = "PlaceChanged"
	RecordTooNewReason     = "RecordTooNew"
	NotOwnedReason         = "NotOwned"
	ResourceGoneReason     = "ResourceGone"
	ResourceNotFoundReason = "ResourceNotFound"
	ResourceInUseReason    = "ResourceInUse"
	VMStoppedReason        = "VMStopped"
)

// Reasons for the classes of error that Azure gives.
const (
	QuotaExceededReason         = "QuotaExceeded"
	NoCapacityReason            = "NoCapacity"
	DeniedByPolicyReason        = "DeniedByPolicy"
	LockedReason                = "Locked"
	NotAuthorizedReason         = "NotAuthorized"
	SignInFailedReason          = "SignInFailed"
	ProviderNotRegisteredReason = "ProviderNotRegistered"
	RequestRejectedReason       = "RequestRejected"
	AzureBusyReason             = "AzureBusy"
	ThrottledReason             = "Throttled"
	AzureUnavailableReason      = "AzureUnavailable"
)
