package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureClusterTemplate is what a ClusterClass makes AzureClusters from.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureclustertemplates,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
type AzureClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec AzureClusterTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureClusterTemplateSpec holds a cluster template.
type AzureClusterTemplateSpec struct {
	// Template is copied into each AzureCluster.
	Template AzureClusterTemplateResource `json:"template"`
}

// AzureClusterTemplateResource is the part of an AzureCluster that a template gives.
type AzureClusterTemplateResource struct {
	// Metadata is put on each AzureCluster.
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`
	// Spec cannot be changed: make a new template, and point the ClusterClass to it.
	Spec AzureClusterTemplateResourceSpec `json:"spec"`
}

// AzureClusterTemplateResourceSpec has the fields of an AzureCluster's spec that clusters can have in common.
type AzureClusterTemplateResourceSpec struct {
	// Location is the Azure region. A ClusterClass patch can supply it.
	// +kubebuilder:validation:MaxLength=256
	Location string `json:"location,omitempty"`
	// SubscriptionID is as in an AzureCluster.
	// +kubebuilder:validation:MaxLength=256
	SubscriptionID string `json:"subscriptionID,omitempty"`
	// AzureEnvironment is as in an AzureCluster.
	AzureEnvironment AzureEnvironment `json:"azureEnvironment,omitempty"`
	// IdentityRef is as in an AzureCluster.
	IdentityRef *ObjectReference `json:"identityRef,omitempty"`
	// ExtendedLocation is as in an AzureCluster.
	ExtendedLocation *ExtendedLocation `json:"extendedLocation,omitempty"`
	// AdditionalTags is as in an AzureCluster.
	AdditionalTags Tags `json:"additionalTags,omitempty"`
	// NetworkSpec describes the network and the load balancers.
	NetworkSpec NetworkTemplateSpec `json:"networkSpec,omitempty,omitzero"`
	// BastionSpec describes a way in to machines that have no public address.
	BastionSpec BastionTemplateSpec `json:"bastionSpec,omitempty,omitzero"`
	// FailureDomains is as in an AzureCluster.
	// +kubebuilder:validation:MaxProperties=1024
	FailureDomains map[string]FailureDomainSpec `json:"failureDomains,omitempty"`
	// CloudProviderConfigOverrides is as in an AzureCluster.
	CloudProviderConfigOverrides *CloudProviderConfigOverrides `json:"cloudProviderConfigOverrides,omitempty"`
}

// AzureClusterTemplateList is a list of AzureClusterTemplates.
// +kubebuilder:object:root=true
type AzureClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureClusterTemplate `json:"items"`
}
