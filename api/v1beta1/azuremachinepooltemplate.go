package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureMachinePoolTemplate is what a ClusterClass makes AzureMachinePools from. CAPZ has no such kind.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azuremachinepooltemplates,categories=cluster-api,shortName=ampt
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=`.spec.template.spec.template.vmSize`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AzureMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec AzureMachinePoolTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureMachinePoolTemplateSpec holds a pool template.
type AzureMachinePoolTemplateSpec struct {
	// Template is copied into each AzureMachinePool.
	Template AzureMachinePoolTemplateResource `json:"template"`
}

// AzureMachinePoolTemplateResource is the part of an AzureMachinePool that a template gives.
type AzureMachinePoolTemplateResource struct {
	// Metadata is put on each AzureMachinePool.
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// Spec is as in an AzureMachinePool. Changes reach every pool of the class, which then replaces its instances.
	// +kubebuilder:validation:XValidation:rule=`self.?roleAssignmentName.orValue("") == "" && self.?systemAssignedIdentityRole.name.orValue("") == ""`,message="pools cannot share the name of a role assignment: remove roleAssignmentName and systemAssignedIdentityRole.name"
	// +kubebuilder:validation:XValidation:rule=`!has(self.providerID) && !has(self.providerIDList)`,message="capaz fills in the provider IDs of each pool: remove providerID and providerIDList"
	Spec AzureMachinePoolSpec `json:"spec"`
}

// AzureMachinePoolTemplateList is a list of AzureMachinePoolTemplates.
// +kubebuilder:object:root=true
type AzureMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureMachinePoolTemplate `json:"items"`
}
