package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureMachine is one virtual machine, with its network interfaces and disks.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azuremachines,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.vmState`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Machine",type=string,priority=1,JSONPath=`.metadata.ownerReferences[?(@.kind=="Machine")].name`
// +kubebuilder:printcolumn:name="Size",type=string,priority=1,JSONPath=`.spec.vmSize`
// +kubebuilder:printcolumn:name="Zone",type=string,priority=1,JSONPath=`.status.failureDomain`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AzureMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build. Apart from its tags and extensions, a VM is changed by replacing the machine.
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || !has(self.providerID) || !self.providerID.contains("/") || !oldSelf.providerID.contains("/") || self.providerID.lowerAscii().find("[^/]*$") in [oldSelf.providerID.lowerAscii().find("[^/]*$")]`,message="providerID cannot change once the VM exists: restore it, or replace the machine",fieldPath=".providerID"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?vmSize.orValue("") == "" || oldSelf.?vmSize.orValue("") in ["", self.?vmSize.orValue("")]`,message="vmSize cannot change once the VM exists: restore it, or replace the machine",fieldPath=".vmSize"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?failureDomain.orValue("") == "" || oldSelf.?failureDomain.orValue("") in ["", self.?failureDomain.orValue("")]`,message="failureDomain cannot change once the VM exists: restore it, or replace the machine",fieldPath=".failureDomain"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?sshPublicKey.orValue("") == "" || oldSelf.?sshPublicKey.orValue("") in ["", self.?sshPublicKey.orValue("")]`,message="sshPublicKey cannot change once the VM exists: restore it, or replace the machine",fieldPath=".sshPublicKey"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?osDisk.osType.orValue("") == "" || oldSelf.?osDisk.osType.orValue("") in ["", self.?osDisk.osType.orValue("")]`,message="osDisk.osType cannot change once the VM exists: restore it, or replace the machine",fieldPath=".osDisk.osType"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?osDisk.diskSizeGB.orValue(0) == 0 || oldSelf.?osDisk.diskSizeGB.orValue(0) in [0, self.?osDisk.diskSizeGB.orValue(0)]`,message="osDisk.diskSizeGB cannot change once the VM exists: restore it, or replace the machine",fieldPath=".osDisk.diskSizeGB"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?osDisk.cachingType.orValue("") == "" || oldSelf.?osDisk.cachingType.orValue("") in ["", self.?osDisk.cachingType.orValue("")]`,message="osDisk.cachingType cannot change once the VM exists: restore it, or replace the machine",fieldPath=".osDisk.cachingType"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?osDisk.managedDisk.storageAccountType.orValue("") == "" || oldSelf.?osDisk.managedDisk.storageAccountType.orValue("") in ["", self.?osDisk.managedDisk.storageAccountType.orValue("")]`,message="osDisk.managedDisk.storageAccountType cannot change once the VM exists: restore it, or replace the machine",fieldPath=".osDisk.managedDisk.storageAccountType"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?osDisk.managedDisk.diskEncryptionSet.id.orValue("") == "" || oldSelf.?osDisk.managedDisk.diskEncryptionSet.id.orValue("") in ["", self.?osDisk.managedDisk.diskEncryptionSet.id.orValue("")]`,message="osDisk.managedDisk.diskEncryptionSet.id cannot change once the VM exists: restore it, or replace the machine",fieldPath=".osDisk.managedDisk.diskEncryptionSet.id"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?identity.orValue("") == "" || oldSelf.?identity.orValue("") in ["", self.?identity.orValue("")]`,message="identity cannot change once the VM exists: restore it, or replace the machine",fieldPath=".identity"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?systemAssignedIdentityRole.name.orValue("") == "" || oldSelf.?systemAssignedIdentityRole.name.orValue("") in ["", self.?systemAssignedIdentityRole.name.orValue("")]`,message="systemAssignedIdentityRole.name cannot change once the VM exists: restore it, or replace the machine",fieldPath=".systemAssignedIdentityRole.name"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?systemAssignedIdentityRole.scope.orValue("") == "" || oldSelf.?systemAssignedIdentityRole.scope.orValue("") in ["", self.?systemAssignedIdentityRole.scope.orValue("")]`,message="systemAssignedIdentityRole.scope cannot change once the VM exists: restore it, or replace the machine",fieldPath=".systemAssignedIdentityRole.scope"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?systemAssignedIdentityRole.definitionID.orValue("") == "" || oldSelf.?systemAssignedIdentityRole.definitionID.orValue("") in ["", self.?systemAssignedIdentityRole.definitionID.orValue("")]`,message="systemAssignedIdentityRole.definitionID cannot change once the VM exists: restore it, or replace the machine",fieldPath=".systemAssignedIdentityRole.definitionID"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?spotVMOptions.evictionPolicy.orValue("") == "" || oldSelf.?spotVMOptions.evictionPolicy.orValue("") in ["", self.?spotVMOptions.evictionPolicy.orValue("")]`,message="spotVMOptions.evictionPolicy cannot change once the VM exists: restore it, or replace the machine",fieldPath=".spotVMOptions.evictionPolicy"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?capacityReservationGroupID.orValue("") == "" || oldSelf.?capacityReservationGroupID.orValue("") in ["", self.?capacityReservationGroupID.orValue("")]`,message="capacityReservationGroupID cannot change once the VM exists: restore it, or replace the machine",fieldPath=".capacityReservationGroupID"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?virtualMachineScaleSetID.orValue("") == "" || oldSelf.?virtualMachineScaleSetID.orValue("") in ["", self.?virtualMachineScaleSetID.orValue("")]`,message="virtualMachineScaleSetID cannot change once the VM exists: restore it, or replace the machine",fieldPath=".virtualMachineScaleSetID"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?diagnostics.boot.storageAccountType.orValue("") == "" || oldSelf.?diagnostics.boot.storageAccountType.orValue("") in ["", self.?diagnostics.boot.storageAccountType.orValue("")]`,message="diagnostics.boot.storageAccountType cannot change once the VM exists: restore it, or replace the machine",fieldPath=".diagnostics.boot.storageAccountType"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || !has(self.image) || !has(oldSelf.image) || self.image == oldSelf.image`,message="image cannot change once the VM exists: restore it, or replace the machine",fieldPath=".image"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || !has(self.securityProfile) || !has(oldSelf.securityProfile) || self.securityProfile == oldSelf.securityProfile`,message="securityProfile cannot change once the VM exists: restore it, or replace the machine",fieldPath=".securityProfile"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || !has(self.userAssignedIdentities) || !has(oldSelf.userAssignedIdentities) || self.userAssignedIdentities == oldSelf.userAssignedIdentities`,message="userAssignedIdentities cannot change once the VM exists: restore it, or replace the machine",fieldPath=".userAssignedIdentities"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || !self.?dataDisks[?0].hasValue() || !oldSelf.?dataDisks[?0].hasValue() || size(self.dataDisks) == size(oldSelf.dataDisks) && self.dataDisks.all(d, oldSelf.dataDisks.exists(o, o.nameSuffix == d.nameSuffix && o.diskSizeGB == d.diskSizeGB))`,message="dataDisks cannot change once the VM exists: restore it, or replace the machine",fieldPath=".dataDisks"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || !self.?networkInterfaces[?0].hasValue() || !oldSelf.?networkInterfaces[?0].hasValue() || size(self.networkInterfaces) == size(oldSelf.networkInterfaces) && (self.?networkInterfaces[?0].subnetName.orValue("") == "" || oldSelf.?networkInterfaces[?0].subnetName.orValue("") in ["", self.?networkInterfaces[?0].subnetName.orValue("")])`,message="networkInterfaces cannot change once the VM exists: restore it, or replace the machine",fieldPath=".networkInterfaces"
	Spec AzureMachineSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AzureMachineStatus `json:"status,omitempty,omitzero"`
}

// AzureMachineSpec is the desired state of an AzureMachine.
// +kubebuilder:validation:XValidation:rule=`(self.identity == "UserAssigned") == (has(self.userAssignedIdentities) && size(self.userAssignedIdentities) > 0)`,message="userAssignedIdentities and identity: UserAssigned go together: set both or neither",fieldPath=".userAssignedIdentities"
// +kubebuilder:validation:XValidation:rule=`self.identity == "SystemAssigned" || [self.?systemAssignedIdentityRole.name, self.?systemAssignedIdentityRole.scope, self.?systemAssignedIdentityRole.definitionID].all(v, v.orValue("") == "")`,message="remove systemAssignedIdentityRole, or set identity to SystemAssigned",fieldPath=".systemAssignedIdentityRole"
// +kubebuilder:validation:XValidation:rule=`self.?roleAssignmentName.orValue("") == "" || self.?systemAssignedIdentityRole.name.orValue("") in ["", self.roleAssignmentName]`,message="roleAssignmentName disagrees with systemAssignedIdentityRole.name, which replaces it: remove roleAssignmentName",fieldPath=".roleAssignmentName"
// +kubebuilder:validation:XValidation:rule=`self.?subnetName.orValue("") == "" || !self.?networkInterfaces[?0].hasValue() || self.networkInterfaces[0].?subnetName.orValue("") in [self.subnetName]`,message="subnetName disagrees with networkInterfaces, which replaces it: move it to the first interface",fieldPath=".subnetName"
// +kubebuilder:validation:XValidation:rule=`!has(self.acceleratedNetworking) || !self.?networkInterfaces[?0].hasValue() || self.networkInterfaces[0].?acceleratedNetworking in [self.?acceleratedNetworking]`,message="acceleratedNetworking disagrees with networkInterfaces, which replaces it: move it to the first interface",fieldPath=".acceleratedNetworking"
// +kubebuilder:validation:XValidation:rule=`!self.?disableExtensionOperations.orValue(false) || !self.?vmExtensions[?0].hasValue()`,message="remove vmExtensions, or set disableExtensionOperations to false",fieldPath=".vmExtensions"
// +kubebuilder:validation:XValidation:rule=`!has(self.securityProfile) || self.?osDisk.managedDisk.securityProfile.securityEncryptionType.orValue("") == "" || self.securityProfile.?securityType.orValue("") == "ConfidentialVM" && self.securityProfile.?uefiSettings.vTpmEnabled.orValue(false)`,message="the OS disk's securityEncryptionType needs a confidential VM: set securityType to ConfidentialVM and uefiSettings.vTpmEnabled to true",fieldPath=".securityProfile"
// +kubebuilder:validation:XValidation:rule=`!has(self.securityProfile) || self.?osDisk.managedDisk.securityProfile.securityEncryptionType.orValue("") != "DiskWithVMGuestState" || self.securityProfile.?uefiSettings.secureBootEnabled.orValue(false) && !self.securityProfile.?encryptionAtHost.orValue(false)`,message="with DiskWithVMGuestState, set uefiSettings.secureBootEnabled to true and leave encryptionAtHost off",fieldPath=".securityProfile"
type AzureMachineSpec struct {
	// VMSize is the Azure size, such as `Standard_D2s_v3`, with at least 2 vCPUs and 2 GB of memory. Nothing is built
	// without it.
	// +kubebuilder:validation:MaxLength=256
	VMSize string `json:"vmSize,omitempty"`
	// ProviderID is the VM's resource ID after `azure://`, which capaz fills in.
	// +kubebuilder:validation:MaxLength=2048
	ProviderID string `json:"providerID,omitempty"`
	// FailureDomain is the availability zone, where the Machine names none. Even an empty one keeps the VM out of an
	// availability set.
	// +kubebuilder:validation:MaxLength=256
	FailureDomain *string `json:"failureDomain,omitempty"`
	// Image is the image to boot. Default: Cluster API's community image for the Machine's Kubernetes version.
	Image *Image `json:"image,omitempty"`
	// OSDisk is the disk to boot from.
	OSDisk OSDisk `json:"osDisk,omitempty,omitzero"`
	// DataDisks are further disks, created empty and deleted with the machine.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule=`self.all(d, self.exists_one(e, e.nameSuffix == d.nameSuffix))`,message="two disks have the same nameSuffix: give each its own"
	// +kubebuilder:validation:XValidation:rule=`self.all(d, !has(d.lun) || self.exists_one(e, has(e.lun) && e.lun == d.lun))`,message="two disks have the same lun: give each its own, or leave it out"
	DataDisks []DataDisk `json:"dataDisks,omitempty"`
	// SSHPublicKey is an `authorized_keys` line, in base64, for the Linux user `capi`. Default: a key whose private
	// half nobody has.
	// +kubebuilder:validation:MaxLength=16384
	// +kubebuilder:validation:XValidation:rule=`self.matches("^[A-Za-z0-9+/=[:cntrl:]]*$")`,message="sshPublicKey must be in base64: encode the whole line of the .pub file"
	SSHPublicKey string `json:"sshPublicKey,omitempty"`
	// AdditionalTags are put on the machine's resources, over those of the cluster.
	AdditionalTags Tags `json:"additionalTags,omitempty"`

	// Identity is the sort of managed identity that the VM has. With `None`, the cluster's own credential is written
	// to the node's `azure.json`.
	// +kubebuilder:default=None
	Identity VMIdentity `json:"identity,omitempty"`
	// UserAssignedIdentities are attached when `identity` is `UserAssigned`. The cloud provider uses the first.
	// +kubebuilder:validation:MaxItems=1024
	UserAssignedIdentities []UserAssignedIdentity `json:"userAssignedIdentities,omitempty"`
	// SystemAssignedIdentityRole is granted when `identity` is `SystemAssigned`. Default: Contributor on the
	// cluster's resource groups, or on the subscription in a cluster that CAPZ or capaz v2.0 built.
	SystemAssignedIdentityRole *SystemAssignedIdentityRole `json:"systemAssignedIdentityRole,omitempty"`
	// RoleAssignmentName is the older spelling of `systemAssignedIdentityRole.name`.
	// +kubebuilder:validation:MaxLength=256
	RoleAssignmentName string `json:"roleAssignmentName,omitempty"`

	// NetworkInterfaces are the VM's interfaces, the primary one first. Default: one.
	// +kubebuilder:validation:MaxItems=64
	NetworkInterfaces []NetworkInterface `json:"networkInterfaces,omitempty"`
	// SubnetName is the older spelling of `networkInterfaces[0].subnetName`.
	// +kubebuilder:validation:MaxLength=256
	SubnetName string `json:"subnetName,omitempty"`
	// AcceleratedNetworking is the older spelling of `networkInterfaces[0].acceleratedNetworking`.
	AcceleratedNetworking *bool `json:"acceleratedNetworking,omitempty"`
	// AllocatePublicIP gives a node a public address of its own.
	AllocatePublicIP bool `json:"allocatePublicIP,omitempty"`
	// EnableIPForwarding lets the interfaces carry traffic for other addresses, as pod routes need.
	EnableIPForwarding bool `json:"enableIPForwarding,omitempty"`
	// DNSServers are set on the primary interface. Default: those of the network.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=256
	DNSServers []string `json:"dnsServers,omitempty"`

	// SpotVMOptions makes this a spot VM, which Azure can take back at any time. `{}` is enough.
	SpotVMOptions *SpotVMOptions `json:"spotVMOptions,omitempty"`
	// CapacityReservationGroupID is the resource ID of a capacity reservation group to draw on.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`self == "" || self.matches("(?i)^(azure://)?/subscriptions/.+")`,message="capacityReservationGroupID must be the group's resource ID, which starts with /subscriptions/"
	CapacityReservationGroupID string `json:"capacityReservationGroupID,omitempty"`
	// VirtualMachineScaleSetID is the resource ID of a flexible scale set for the VM to join.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`self == "" || self.matches("(?i)^(azure://)?/subscriptions/.+/providers/Microsoft[.]Compute/virtualMachineScaleSets/[^/]+/?$")`,message="virtualMachineScaleSetID must be a scale set's resource ID: /subscriptions/.../providers/Microsoft.Compute/virtualMachineScaleSets/NAME"
	VirtualMachineScaleSetID string `json:"virtualMachineScaleSetID,omitempty"`
	// SecurityProfile turns on host encryption, trusted launch or confidential computing.
	SecurityProfile *SecurityProfile `json:"securityProfile,omitempty"`
	// AdditionalCapabilities turns optional hardware on or off.
	AdditionalCapabilities *AdditionalCapabilities `json:"additionalCapabilities,omitempty"`
	// Diagnostics says where the boot log goes.
	Diagnostics *Diagnostics `json:"diagnostics,omitempty"`

	// VMExtensions are installed on the VM. The machine is not ready until they have succeeded.
	// +kubebuilder:validation:MaxItems=1024
	VMExtensions []VMExtension `json:"vmExtensions,omitempty"`
	// DisableExtensionOperations forbids all extensions on the VM.
	DisableExtensionOperations bool `json:"disableExtensionOperations,omitempty"`
	// DisableVMBootstrapExtension leaves out the extension that reports whether bootstrapping succeeded.
	// That extension exists only in the public cloud. Default: true.
	DisableVMBootstrapExtension *bool `json:"disableVMBootstrapExtension,omitempty"`
}

// AzureMachineStatus is the observed state of an AzureMachine.
type AzureMachineStatus struct {
	// ObservedGeneration is the `metadata.generation` that capaz last acted on, or -1 before it has.
	ObservedGeneration Int64 `json:"observedGeneration,omitempty"`
	// Conditions are `Ready`, which sums up the rest, and one for each sort of Azure resource.
	Conditions []Condition `json:"conditions,omitempty"`
	// Ready is true once the VM is provisioned. For health, read the conditions.
	Ready bool `json:"ready,omitempty"`
	// Initialization reports the first provisioning for Cluster API's v1beta2 contract.
	Initialization Initialization `json:"initialization,omitempty,omitzero"`
	// VMState is the VM's provisioning state in Azure.
	VMState ProvisioningState `json:"vmState,omitempty"`
	// Addresses are the VM's name and IP addresses.
	Addresses []MachineAddress `json:"addresses,omitempty"`
	// FailureDomain is the availability zone that the VM is in.
	FailureDomain string `json:"failureDomain,omitempty"`
	// Interruptible is true for a spot VM.
	Interruptible bool `json:"interruptible,omitempty"`
	// FailureReason names a fault that only replacing the machine can mend.
	FailureReason MachineFailureReason `json:"failureReason,omitempty"`
	// FailureMessage explains that fault.
	FailureMessage string `json:"failureMessage,omitempty"`
	// Deprecated repeats that fault where Cluster API reads it under its v1beta2 contract.
	Deprecated DeprecatedMachineStatus `json:"deprecated,omitempty,omitzero"`
	// LongRunningOperationStates is what CAPZ was waiting for. capaz adds nothing to it.
	LongRunningOperationStates []LongRunningOperation `json:"longRunningOperationStates,omitempty"`
}

// GetConditions returns the conditions in the status.
func (m *AzureMachine) GetConditions() []Condition { return m.Status.Conditions }

// SetConditions replaces the conditions in the status.
func (m *AzureMachine) SetConditions(conditions []Condition) { m.Status.Conditions = conditions }

// SetObservedGeneration records the generation that the status is about.
func (m *AzureMachine) SetObservedGeneration(generation int64) {
	m.Status.ObservedGeneration = generation
}

// AzureMachineList is a list of AzureMachines.
// +kubebuilder:object:root=true
type AzureMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureMachine `json:"items"`
}
