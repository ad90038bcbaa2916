package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureASOManagedCluster is what an AKS cluster stands on, such as its resource group and network, given as
// manifests of Azure Service Operator.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedclusters,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Endpoint",type=string,priority=1,JSONPath=`.spec.controlPlaneEndpoint.host`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AzureASOManagedCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build.
	Spec AzureASOManagedClusterSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AzureASOManagedClusterStatus `json:"status,omitempty,omitzero"`
}

// AzureASOManagedClusterSpec is the desired state of an AzureASOManagedCluster.
type AzureASOManagedClusterSpec struct {
	InlineSpec `json:",inline"`

	// ControlPlaneEndpoint is where the API server is reached. capaz copies it from the control plane.
	ControlPlaneEndpoint InlineEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`
}

// AzureASOManagedClusterStatus is the observed state of an AzureASOManagedCluster.
type AzureASOManagedClusterStatus struct {
	InlineStatus `json:",inline"`

	// Initialization repeats `ready` for Cluster API's v1beta2 contract.
	Initialization Initialization `json:"initialization,omitempty,omitzero"`
}

// GetConditions returns the conditions in the status.
func (c *AzureASOManagedCluster) GetConditions() []Condition { return c.Status.Conditions }

// SetConditions replaces the conditions in the status.
func (c *AzureASOManagedCluster) SetConditions(conditions []Condition) {
	c.Status.Conditions = conditions
}

// SetObservedGeneration records the generation that the status is about.
func (c *AzureASOManagedCluster) SetObservedGeneration(generation int64) {
	c.Status.ObservedGeneration = generation
}

// Inline returns the manifests in the spec, and the status that reports on them.
func (c *AzureASOManagedCluster) Inline() (*InlineSpec, *InlineStatus) {
	return &c.Spec.InlineSpec, &c.Status.InlineStatus
}

// AzureASOManagedClusterList is a list of AzureASOManagedClusters.
// +kubebuilder:object:root=true
type AzureASOManagedClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureASOManagedCluster `json:"items"`
}
