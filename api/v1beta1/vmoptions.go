package v1beta1

// NetworkInterface describes a network interface of a VM.
type NetworkInterface struct {
	// SubnetName is a subnet of the cluster's network. Default, for the first interface only: the one subnet with the
	// machine's role, or else the `cluster` subnet.
	// +kubebuilder:validation:MaxLength=256
	SubnetName string `json:"subnetName,omitempty"`
	// PrivateIPConfigs is how many private IPv4 addresses the interface has. Default: 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1024
	PrivateIPConfigs Int `json:"privateIPConfigs,omitempty"`
	// AcceleratedNetworking turns on SR-IOV. Default: on if the VM size has it.
	AcceleratedNetworking *bool `json:"acceleratedNetworking,omitempty"`
}

// SpotVMOptions are the terms of a spot VM.
type SpotVMOptions struct {
	// MaxPrice is the most to pay, in US dollars an hour. Default: up to the regular price.
	MaxPrice *Quantity `json:"maxPrice,omitempty"`
	// EvictionPolicy is what Azure does with an evicted VM. Default: `Deallocate`, or `Delete` with an
	// ephemeral OS disk.
	EvictionPolicy SpotEvictionPolicy `json:"evictionPolicy,omitempty"`
}

// SpotEvictionPolicy is the fate of an evicted spot VM.
// +kubebuilder:validation:Enum=Deallocate;Delete
type SpotEvictionPolicy string

// The eviction policies.
const (
	SpotEvictionPolicyDeallocate SpotEvictionPolicy = "Deallocate"
	SpotEvictionPolicyDelete     SpotEvictionPolicy = "Delete"
)

// SecurityProfile describes how the host protects a VM.
type SecurityProfile struct {
	// EncryptionAtHost also encrypts the temporary disk and the disk caches.
	EncryptionAtHost *bool `json:"encryptionAtHost,omitempty"`
	// SecurityType picks trusted launch or a confidential VM.
	SecurityType SecurityType `json:"securityType,omitempty"`
	// UefiSettings are the firmware features, which need a `securityType`.
	UefiSettings *UefiSettings `json:"uefiSettings,omitempty"`
}

// SecurityType is a class of protected VM.
// +kubebuilder:validation:Enum=ConfidentialVM;TrustedLaunch
type SecurityType string

// The classes of protected VM.
const (
	SecurityTypeConfidentialVM SecurityType = "ConfidentialVM"
	SecurityTypeTrustedLaunch  SecurityType = "TrustedLaunch"
)

// UefiSettings are a VM's firmware features.
type UefiSettings struct {
	// SecureBootEnabled lets only signed boot code run.
	SecureBootEnabled *bool `json:"secureBootEnabled,omitempty"`
	// VTpmEnabled gives the VM a virtual TPM.
	VTpmEnabled *bool `json:"vTpmEnabled,omitempty"`
}

// AdditionalCapabilities is a VM's optional hardware.
type AdditionalCapabilities struct {
	// UltraSSDEnabled lets ultra disks be attached. Default: on if a data disk is `UltraSSD_LRS`.
	UltraSSDEnabled *bool `json:"ultraSSDEnabled,omitempty"`
}

// Diagnostics says what Azure records about a VM.
type Diagnostics struct {
	// Boot says where the serial log and screenshot go. Default: storage that Azure manages.
	Boot *BootDiagnostics `json:"boot,omitempty"`
}

// BootDiagnostics says where a VM's boot records go.
// +kubebuilder:validation:XValidation:rule=`(self.storageAccountType == "UserManaged") == has(self.userManaged)`,message="userManaged and storageAccountType: UserManaged go together: set both or neither",fieldPath=".userManaged"
type BootDiagnostics struct {
	// StorageAccountType picks Azure's storage, your own, or none.
	StorageAccountType BootDiagnosticsStorage `json:"storageAccountType"`
	// UserManaged is your own storage, for the type `UserManaged`.
	UserManaged *UserManagedBootDiagnostics `json:"userManaged,omitempty"`
}

// BootDiagnosticsStorage says whose storage holds boot records.
// +kubebuilder:validation:Enum=Managed;UserManaged;Disabled
type BootDiagnosticsStorage string

// The places for boot records.
const (
	BootDiagnosticsManaged     BootDiagnosticsStorage = "Managed"
	BootDiagnosticsUserManaged BootDiagnosticsStorage = "UserManaged"
	BootDiagnosticsDisabled    BootDiagnosticsStorage = "Disabled"
)

// UserManagedBootDiagnostics points to a storage account.
type UserManagedBootDiagnostics struct {
	// StorageAccountURI is the account's blob endpoint.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^https://`
	StorageAccountURI string `json:"storageAccountURI"`
}

// VMExtension is a program that Azure's agent installs on a VM.
type VMExtension struct {
	// Name is both the type of the extension, such as `CustomScript`, and its name on the VM.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`
	// Publisher is who offers the extension.
	// +kubebuilder:validation:MaxLength=256
	Publisher string `json:"publisher"`
	// Version is its major and minor version, such as `2.1`.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version"`
	// Settings are passed to the extension.
	// +kubebuilder:validation:MaxProperties=1024
	Settings map[string]string `json:"settings,omitempty"`
	// ProtectedSettings are passed too. Azure never shows them, but whoever can read this object sees them.
	// +kubebuilder:validation:MaxProperties=1024
	ProtectedSettings map[string]string `json:"protectedSettings,omitempty"`
}
