package v1beta1

// ProvisioningState is how far Azure has come with a resource.
type ProvisioningState string

// The usual provisioning states. Azure can report others.
const (
	ProvisioningStateCreating  ProvisioningState = "Creating"
	ProvisioningStateUpdating  ProvisioningState = "Updating"
	ProvisioningStateSucceeded ProvisioningState = "Succeeded"
	ProvisioningStateFailed    ProvisioningState = "Failed"
	ProvisioningStateDeleting  ProvisioningState = "Deleting"
	ProvisioningStateDeleted   ProvisioningState = "Deleted"
)

// MachineAddress is one way to reach a machine.
type MachineAddress struct {
	// Type is `InternalDNS`, `InternalIP` or `ExternalIP`.
	Type MachineAddressType `json:"type"`
	// Address is the name or IP address.
	Address string `json:"address"`
}

// MachineAddressType is a sort of address.
type MachineAddressType string

// The sorts of address that a machine reports.
const (
	MachineInternalDNS MachineAddressType = "InternalDNS"
	MachineInternalIP  MachineAddressType = "InternalIP"
	MachineExternalIP  MachineAddressType = "ExternalIP"
)

// DeprecatedMachineStatus has what Cluster API's v1beta2 contract has taken out of a machine's status.
type DeprecatedMachineStatus struct {
	// V1Beta1 has the fields of the v1beta1 contract.
	V1Beta1 MachineFailure `json:"v1beta1,omitempty,omitzero"`
}

// MachineFailure is a fault that only replacing the machine can mend.
type MachineFailure struct {
	// FailureReason names the fault.
	FailureReason MachineFailureReason `json:"failureReason,omitempty"`
	// FailureMessage explains it.
	FailureMessage string `json:"failureMessage,omitempty"`
}

// MachineFailureReason is a terminal failure under Cluster API's v1beta1 contract.
type MachineFailureReason string

// The terminal failures.
const (
	InvalidConfigurationMachineError MachineFailureReason = "InvalidConfiguration"
	UnsupportedChangeMachineError    MachineFailureReason = "UnsupportedChange"
	CreateMachineError               MachineFailureReason = "CreateError"
	UpdateMachineError               MachineFailureReason = "UpdateError"
)
