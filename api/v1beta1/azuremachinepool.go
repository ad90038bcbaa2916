package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureMachinePool is a scale set of identical nodes. Its MachinePool gives their number, zones, Kubernetes version
// and bootstrap data.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azuremachinepools,categories=cluster-api,shortName=amp
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.provisioningState`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="MachinePool",type=string,priority=1,JSONPath=`.metadata.ownerReferences[?(@.kind=="MachinePool")].name`
// +kubebuilder:printcolumn:name="Size",type=string,priority=1,JSONPath=`.spec.template.vmSize`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AzureMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build. A change to the template or the identity replaces the instances, as `strategy` allows.
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?location.orValue("") == "" || oldSelf.?location.orValue("") in ["", self.?location.orValue("")]`,message="a scale set cannot move: restore location, or create another pool",fieldPath=".location"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.orchestrationMode == oldSelf.orchestrationMode`,message="a scale set keeps its mode: restore orchestrationMode, or create another pool",fieldPath=".orchestrationMode"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || (self.?template.osDisk.osType.orValue("") == "Windows") == (oldSelf.?template.osDisk.osType.orValue("") == "Windows")`,message="a scale set keeps its operating system: restore osType, or create another pool",fieldPath=".template.osDisk.osType"
	// +kubebuilder:validation:XValidation:rule=`oldSelf.?providerID.orValue("") == "" || self.?systemAssignedIdentityRole.name.orValue("") == "" || oldSelf.?systemAssignedIdentityRole.name.orValue("") in ["", self.?systemAssignedIdentityRole.name.orValue("")]`,message="a role assignment keeps its name: restore it, or leave name out",fieldPath=".systemAssignedIdentityRole.name"
	Spec AzureMachinePoolSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AzureMachinePoolStatus `json:"status,omitempty,omitzero"`
}

// AzureMachinePoolSpec is the desired state of an AzureMachinePool.
// +kubebuilder:validation:XValidation:rule=`(self.identity == "UserAssigned") == (has(self.userAssignedIdentities) && size(self.userAssignedIdentities) > 0)`,message="userAssignedIdentities and identity: UserAssigned go together: set both or neither",fieldPath=".userAssignedIdentities"
// +kubebuilder:validation:XValidation:rule=`self.identity == "SystemAssigned" || [self.?systemAssignedIdentityRole.name, self.?systemAssignedIdentityRole.scope, self.?systemAssignedIdentityRole.definitionID].all(v, v.orValue("") == "")`,message="remove systemAssignedIdentityRole, or set identity to SystemAssigned",fieldPath=".systemAssignedIdentityRole"
// +kubebuilder:validation:XValidation:rule=`self.?roleAssignmentName.orValue("") == "" || self.?systemAssignedIdentityRole.name.orValue("") in ["", self.roleAssignmentName]`,message="roleAssignmentName disagrees with systemAssignedIdentityRole.name, which replaces it: remove roleAssignmentName",fieldPath=".roleAssignmentName"
type AzureMachinePoolSpec struct {
	// Location is the Azure region, which must be that of the cluster's network. Default: that region.
	// +kubebuilder:validation:MaxLength=256
	Location string `json:"location,omitempty"`
	// Template describes each instance.
	Template AzureMachinePoolMachineTemplate `json:"template,omitempty,omitzero"`
	// Strategy says how instances are replaced, and which go first.
	// +kubebuilder:default={type: "RollingUpdate", rollingUpdate: {maxSurge: 1, maxUnavailable: 0, deletePolicy: Oldest}}
	Strategy PoolStrategy `json:"strategy,omitempty,omitzero"`
	// AdditionalTags are put on the scale set, over those of the cluster. Changing them replaces nothing.
	AdditionalTags Tags `json:"additionalTags,omitempty"`

	// OrchestrationMode is the sort of scale set. In a `Flexible` one, each instance is an ordinary VM.
	// +kubebuilder:default=Uniform
	OrchestrationMode OrchestrationMode `json:"orchestrationMode,omitempty"`
	// PlatformFaultDomainCount is how many fault domains the instances are spread over. It is set at creation only.
	// Default: Azure picks, or 1 for `Flexible`, which spreads them as widely as possible.
	PlatformFaultDomainCount *Int32 `json:"platformFaultDomainCount,omitempty"`
	// ZoneBalance makes Azure refuse to scale out rather than leave the zones uneven. It needs two or more failure
	// domains on the MachinePool.
	ZoneBalance *bool `json:"zoneBalance,omitempty"`

	// Identity is the sort of managed identity that the instances have. With `None`, the cluster's own credential is
	// written to the nodes' `azure.json`. A `Flexible` scale set cannot have `SystemAssigned`.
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

	// ProviderID is the scale set's resource ID after `azure://`, which capaz fills in.
	// +kubebuilder:validation:MaxLength=2048
	ProviderID string `json:"providerID,omitempty"`
	// ProviderIDList has the provider ID of each instance, which capaz fills in.
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=2048
	ProviderIDList []string `json:"providerIDList,omitempty"`
}

// OrchestrationMode is a sort of scale set.
// +kubebuilder:validation:Enum=Flexible;Uniform
type OrchestrationMode string

// The sorts of scale set.
const (
	OrchestrationModeUniform  OrchestrationMode = "Uniform"
	OrchestrationModeFlexible OrchestrationMode = "Flexible"
)

// AzureMachinePoolMachineTemplate describes the instances of a pool.
// +kubebuilder:validation:XValidation:rule=`self.?subnetName.orValue("") == "" || !self.?networkInterfaces[?0].hasValue() || self.networkInterfaces[0].?subnetName.orValue("") in [self.subnetName]`,message="subnetName disagrees with networkInterfaces, which replaces it: move it to the first interface",fieldPath=".subnetName"
type AzureMachinePoolMachineTemplate struct {
	// VMSize is the Azure size, such as `Standard_D2s_v3`, with at least 2 vCPUs and 2 GB of memory. Nothing is built
	// without it.
	// +kubebuilder:validation:MaxLength=256
	VMSize string `json:"vmSize,omitempty"`
	// Image is the image to boot. Default: Cluster API's community image for the MachinePool's Kubernetes version.
	Image *Image `json:"image,omitempty"`
	// OSDisk is the disk to boot from. Its `osType` and storage type are set at creation only.
	OSDisk OSDisk `json:"osDisk,omitempty,omitzero"`
	// DataDisks are further disks, created empty and deleted with the instance. Azure picks their default caching.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule=`self.all(d, self.exists_one(e, e.nameSuffix == d.nameSuffix))`,message="two disks have the same nameSuffix: give each its own"
	// +kubebuilder:validation:XValidation:rule=`self.all(d, !has(d.lun) || self.exists_one(e, has(e.lun) && e.lun == d.lun))`,message="two disks have the same lun: give each its own, or leave it out"
	DataDisks []DataDisk `json:"dataDisks,omitempty"`
	// SSHPublicKey is an `authorized_keys` line, in base64, for the Linux user `capi`. Default: the key that the scale
	// set has or, for a new one, a key whose private half nobody has.
	// +kubebuilder:validation:MaxLength=16384
	// +kubebuilder:validation:XValidation:rule=`self.matches("^[A-Za-z0-9+/=[:cntrl:]]*$")`,message="sshPublicKey must be in base64: encode the whole line of the .pub file"
	SSHPublicKey string `json:"sshPublicKey,omitempty"`

	// NetworkInterfaces are each instance's interfaces, the primary one first. Default: one.
	// +kubebuilder:validation:MaxItems=64
	NetworkInterfaces []NetworkInterface `json:"networkInterfaces,omitempty"`
	// SubnetName is the older spelling of `networkInterfaces[0].subnetName`.
	// +kubebuilder:validation:MaxLength=256
	SubnetName string `json:"subnetName,omitempty"`
	// AcceleratedNetworking is the older spelling of `networkInterfaces[0].acceleratedNetworking`.
	AcceleratedNetworking *bool `json:"acceleratedNetworking,omitempty"`

	// SpotVMOptions makes the instances spot VMs, which Azure can take back at any time. `{}` is enough. Only
	// `maxPrice` can change once the scale set exists.
	SpotVMOptions *SpotVMOptions `json:"spotVMOptions,omitempty"`
	// TerminateNotificationTimeout is how many minutes of notice an instance gets, through Azure's scheduled events,
	// before it is deleted. Default: none.
	// +kubebuilder:validation:Minimum=5
	// +kubebuilder:validation:Maximum=15
	TerminateNotificationTimeout *Int `json:"terminateNotificationTimeout,omitempty"`
	// SecurityProfile turns on host encryption, trusted launch or confidential computing.
	SecurityProfile *SecurityProfile `json:"securityProfile,omitempty"`
	// AdditionalCapabilities turns optional hardware on or off.
	AdditionalCapabilities *AdditionalCapabilities `json:"additionalCapabilities,omitempty"`
	// Diagnostics says where the boot log goes.
	Diagnostics *Diagnostics `json:"diagnostics,omitempty"`

	// VMExtensions are installed on each instance. One on which they fail is replaced.
	// +kubebuilder:validation:MaxItems=1024
	VMExtensions []VMExtension `json:"vmExtensions,omitempty"`
	// DisableVMBootstrapExtension leaves out the extension that reports whether bootstrapping succeeded.
	// That extension exists only in the public cloud. Default: true.
	DisableVMBootstrapExtension *bool `json:"disableVMBootstrapExtension,omitempty"`
}

// AzureMachinePoolStatus is the observed state of an AzureMachinePool.
type AzureMachinePoolStatus struct {
	// ObservedGeneration is the `metadata.generation` that capaz last acted on, or -1 before it has.
	ObservedGeneration Int64 `json:"observedGeneration,omitempty"`
	// Conditions are `Ready`, which sums up the pool, and one each for the scale set, its count, its model
	// and its nodes.
	Conditions []Condition `json:"conditions,omitempty"`
	// Ready is true once the scale set is provisioned. For health, read the conditions.
	Ready bool `json:"ready,omitempty"`
	// Initialization reports the first provisioning for Cluster API's v1beta2 contract.
	Initialization Initialization `json:"initialization,omitempty,omitzero"`
	// Replicas is the number of instances, in whatever state.
	Replicas *Int32 `json:"replicas,omitempty"`
	// LastReconciledReplicas is the MachinePool's count when the pool last had no instance too many.
	LastReconciledReplicas *Int32 `json:"lastReconciledReplicas,omitempty"`
	// ProvisioningState is the scale set's provisioning state in Azure.
	ProvisioningState ProvisioningState `json:"provisioningState,omitempty"`
	// Image is the image that the spec gives, or the default that applies.
	Image *Image `json:"image,omitempty"`
	// InfrastructureMachineKind tells Cluster API to make a Machine for each AzureMachinePoolMachine.
	InfrastructureMachineKind string `json:"infrastructureMachineKind,omitempty"`
	// Capacity is the `cpu` and `memory` of one instance, for an autoscaler that scales from zero.
	Capacity map[string]Quantity `json:"capacity,omitempty"`
	// NodeInfo is the platform of the nodes.
	NodeInfo NodeInfo `json:"nodeInfo,omitempty,omitzero"`

	// Instances is never filled in: see the AzureMachinePoolMachines.
	Instances []PoolInstanceStatus `json:"instances,omitempty"`
	// Version is never filled in: see the AzureMachinePoolMachines.
	Version string `json:"version,omitempty"`
	// FailureReason is a fault that CAPZ took to be final. capaz clears it.
	FailureReason string `json:"failureReason,omitempty"`
	// FailureMessage explains that fault.
	FailureMessage string `json:"failureMessage,omitempty"`
	// LongRunningOperationStates is what CAPZ was waiting for. capaz adds nothing to it.
	LongRunningOperationStates []LongRunningOperation `json:"longRunningOperationStates,omitempty"`
}

// PoolInstanceStatus is an entry of a list that early releases of CAPZ kept.
type PoolInstanceStatus struct {
	// InstanceID is the instance's number in the scale set.
	InstanceID string `json:"instanceID,omitempty"`
	// InstanceName is its host name.
	InstanceName string `json:"instanceName,omitempty"`
	// ProviderID is its resource ID after `azure://`.
	ProviderID string `json:"providerID,omitempty"`
	// ProvisioningState is its provisioning state in Azure.
	ProvisioningState ProvisioningState `json:"provisioningState,omitempty"`
	// Version is its Kubernetes version.
	Version string `json:"version,omitempty"`
	// LatestModelApplied is true if it is up to date.
	LatestModelApplied bool `json:"latestModelApplied"`
}

// GetConditions returns the conditions in the status.
func (p *AzureMachinePool) GetConditions() []Condition { return p.Status.Conditions }

// SetConditions replaces the conditions in the status.
func (p *AzureMachinePool) SetConditions(conditions []Condition) { p.Status.Conditions = conditions }

// SetObservedGeneration records the generation that the status is about.
func (p *AzureMachinePool) SetObservedGeneration(generation int64) {
	p.Status.ObservedGeneration = generation
}

// AzureMachinePoolList is a list of AzureMachinePools.
// +kubebuilder:object:root=true
type AzureMachinePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureMachinePool `json:"items"`
}
