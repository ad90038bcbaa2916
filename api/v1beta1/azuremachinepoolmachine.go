package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AzureMachinePoolMachine is one instance of an AzureMachinePool. capaz creates it, and Cluster API gives it a
// Machine. To remove the instance, delete that Machine, which drains the node first.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azuremachinepoolmachines,categories=cluster-api,shortName=ampm
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Up-to-date",type=boolean,JSONPath=`.status.latestModelApplied`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="State",type=string,priority=1,JSONPath=`.status.provisioningState`
// +kubebuilder:printcolumn:name="Zone",type=string,priority=1,JSONPath=`.status.failureDomain`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AzureMachinePoolMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec names the instance.
	// +kubebuilder:validation:XValidation:rule=`oldSelf.providerID in ["", self.providerID]`,message="the object stands for one instance: restore providerID",fieldPath=".providerID"
	Spec AzureMachinePoolMachineSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AzureMachinePoolMachineStatus `json:"status,omitempty,omitzero"`
}

// AzureMachinePoolMachineSpec names an instance of a scale set.
type AzureMachinePoolMachineSpec struct {
	// ProviderID is the instance's resource ID after `azure://`, as its Node has it.
	// +kubebuilder:validation:MaxLength=2048
	ProviderID string `json:"providerID"`
	// InstanceID is the instance's number in a `Uniform` scale set, or the VM's name in a `Flexible` one.
	// +kubebuilder:validation:MaxLength=256
	InstanceID string `json:"instanceID,omitempty"`
}

// AzureMachinePoolMachineStatus is the observed state of an instance.
type AzureMachinePoolMachineStatus struct {
	// ObservedGeneration is the `metadata.generation` that capaz last acted on, or -1 before it has.
	ObservedGeneration Int64 `json:"observedGeneration,omitempty"`
	// Conditions are `Ready`, which is about the VM, and `NodeHealthy`, which repeats what the Machine says
	// of its node.
	Conditions []Condition `json:"conditions,omitempty"`
	// Ready is true once the VM is provisioned. For health, read the conditions.
	Ready bool `json:"ready,omitempty"`
	// Initialization reports the first provisioning for Cluster API's v1beta2 contract.
	Initialization Initialization `json:"initialization,omitempty,omitzero"`
	// ProvisioningState is the instance's provisioning state in Azure.
	ProvisioningState ProvisioningState `json:"provisioningState,omitempty"`
	// InstanceName is the instance's host name.
	InstanceName string `json:"instanceName,omitempty"`
	// LatestModelApplied is true if the instance was built from the pool's present spec. Unlike Azure's flag of
	// that name, it ignores bootstrap data and what others add to the scale set.
	LatestModelApplied *bool `json:"latestModelApplied,omitempty"`
	// FailureDomain is the availability zone that the instance is in.
	FailureDomain string `json:"failureDomain,omitempty"`
	// Interruptible is true for a spot VM.
	Interruptible bool `json:"interruptible,omitempty"`
	// NodeRef names the Node in the workload cluster.
	NodeRef *corev1.ObjectReference `json:"nodeRef,omitempty"`
	// Version is that of the node's kubelet.
	Version string `json:"version,omitempty"`

	// FailureReason is a fault that CAPZ took to be final. capaz clears it.
	FailureReason string `json:"failureReason,omitempty"`
	// FailureMessage explains that fault.
	FailureMessage string `json:"failureMessage,omitempty"`
	// LongRunningOperationStates is what CAPZ was waiting for. capaz adds nothing to it.
	LongRunningOperationStates []LongRunningOperation `json:"longRunningOperationStates,omitempty"`
}

// GetConditions returns the conditions in the status.
func (m *AzureMachinePoolMachine) GetConditions() []Condition { return m.Status.Conditions }

// SetConditions replaces the conditions in the status.
func (m *AzureMachinePoolMachine) SetConditions(conditions []Condition) {
	m.Status.Conditions = conditions
}

// SetObservedGeneration records the generation that the status is about.
func (m *AzureMachinePoolMachine) SetObservedGeneration(generation int64) {
	m.Status.ObservedGeneration = generation
}

// AzureMachinePoolMachineList is a list of AzureMachinePoolMachines.
// +kubebuilder:object:root=true
type AzureMachinePoolMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureMachinePoolMachine `json:"items"`
}
