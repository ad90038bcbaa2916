package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureASOManagedClusterTemplate is what a ClusterClass makes AzureASOManagedClusters from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedclustertemplates,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type AzureASOManagedClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec AzureASOManagedClusterTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureASOManagedClusterTemplateSpec holds a template.
type AzureASOManagedClusterTemplateSpec struct {
	// Template is copied into each AzureASOManagedCluster.
	Template AzureASOManagedClusterTemplateResource `json:"template"`
}

// AzureASOManagedClusterTemplateResource is the part of an AzureASOManagedCluster that a template gives.
type AzureASOManagedClusterTemplateResource struct {
	// Metadata is put on each object.
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// Spec may be empty, for the patches of a ClusterClass to fill.
	Spec InlineSpec `json:"spec,omitempty"`
}

// AzureASOManagedClusterTemplateList is a list of AzureASOManagedClusterTemplates.
// +kubebuilder:object:root=true
type AzureASOManagedClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureASOManagedClusterTemplate `json:"items"`
}

// AzureASOManagedControlPlaneTemplate is what a ClusterClass makes AzureASOManagedControlPlanes from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedcontrolplanetemplates,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type AzureASOManagedControlPlaneTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec AzureASOManagedControlPlaneTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureASOManagedControlPlaneTemplateSpec holds a template.
type AzureASOManagedControlPlaneTemplateSpec struct {
	// Template is copied into each AzureASOManagedControlPlane.
	Template AzureASOManagedControlPlaneTemplateResource `json:"template"`
}

// AzureASOManagedControlPlaneTemplateResource is the part of an AzureASOManagedControlPlane that a template gives.
type AzureASOManagedControlPlaneTemplateResource struct {
	// Metadata is put on each object.
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// Spec may be empty, for the patches of a ClusterClass to fill.
	Spec AzureASOManagedControlPlaneSpec `json:"spec,omitempty"`
}

// AzureASOManagedControlPlaneTemplateList is a list of AzureASOManagedControlPlaneTemplates.
// +kubebuilder:object:root=true
type AzureASOManagedControlPlaneTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureASOManagedControlPlaneTemplate `json:"items"`
}

// AzureASOManagedMachinePoolTemplate is what a ClusterClass makes AzureASOManagedMachinePools from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedmachinepooltemplates,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type AzureASOManagedMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec AzureASOManagedMachinePoolTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureASOManagedMachinePoolTemplateSpec holds a template.
type AzureASOManagedMachinePoolTemplateSpec struct {
	// Template is copied into each AzureASOManagedMachinePool.
	Template AzureASOManagedMachinePoolTemplateResource `json:"template"`
}

// AzureASOManagedMachinePoolTemplateResource is the part of an AzureASOManagedMachinePool that a template gives.
type AzureASOManagedMachinePoolTemplateResource struct {
	// Metadata is put on each object.
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// Spec may be empty, for the patches of a ClusterClass to fill.
	Spec AzureASOManagedMachinePoolTemplateResourceSpec `json:"spec,omitempty"`
}

// AzureASOManagedMachinePoolTemplateList is a list of AzureASOManagedMachinePoolTemplates.
// +kubebuilder:object:root=true
type AzureASOManagedMachinePoolTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureASOManagedMachinePoolTemplate `json:"items"`
}

// AzureASOManagedMachinePoolTemplateResourceSpec is the spec that a template gives a pool.
type AzureASOManagedMachinePoolTemplateResourceSpec struct {
	InlineSpec `json:",inline"`

	// Version has no effect: a pool has that of its MachinePool.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
}
