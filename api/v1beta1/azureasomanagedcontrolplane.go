package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureASOManagedControlPlane is an AKS cluster, given as manifests of Azure Service Operator. The first
// ManagedCluster among them is the one meant.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedcontrolplanes,categories=cluster-api
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1="
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels.cluster\.x-k8s\.io/cluster-name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AzureASOManagedControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build.
	Spec AzureASOManagedControlPlaneSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AzureASOManagedControlPlaneStatus `json:"status,omitempty,omitzero"`
}

// AzureASOManagedControlPlaneSpec is the desired state of an AzureASOManagedControlPlane.
type AzureASOManagedControlPlaneSpec struct {
	InlineSpec `json:",inline"`

	// Version is the Kubernetes version, such as `v1.34.1`. A cluster that has upgraded itself is never taken back.
	// Default: the ManagedCluster's `kubernetesVersion`.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`
}

// AzureASOManagedControlPlaneStatus is the observed state of an AzureASOManagedControlPlane.
type AzureASOManagedControlPlaneStatus struct {
	InlineStatus `json:",inline"`

	// Initialized turns true once the API server has a kubeconfig, and stays true.
	Initialized bool `json:"initialized,omitempty"`
	// Initialization repeats `initialized` for Cluster API's v1beta2 contract.
	Initialization ControlPlaneInitialization `json:"initialization,omitempty,omitzero"`
	// ExternalManagedControlPlane tells Cluster API that no Machine runs the control plane.
	ExternalManagedControlPlane bool `json:"externalManagedControlPlane,omitempty"`
	// Version is the Kubernetes version that the control plane runs. It changes when an upgrade has ended.
	Version string `json:"version,omitempty"`
	// Versions has one entry, which repeats `version` for Cluster API's v1beta2 contract.
	// +listType=map
	// +listMapKey=version
	// +kubebuilder:validation:MaxItems=100
	Versions []StatusVersion `json:"versions,omitempty"`
	// ControlPlaneEndpoint is where the API server is reached: its private name if it has one.
	ControlPlaneEndpoint InlineEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`
}

// GetConditions returns the conditions in the status.
func (c *AzureASOManagedControlPlane) GetConditions() []Condition { return c.Status.Conditions }

// SetConditions replaces the conditions in the status.
func (c *AzureASOManagedControlPlane) SetConditions(conditions []Condition) {
	c.Status.Conditions = conditions
}

// SetObservedGeneration records the generation that the status is about.
func (c *AzureASOManagedControlPlane) SetObservedGeneration(generation int64) {
	c.Status.ObservedGeneration = generation
}

// Inline returns the manifests in the spec, and the status that reports on them.
func (c *AzureASOManagedControlPlane) Inline() (*InlineSpec, *InlineStatus) {
	return &c.Spec.InlineSpec, &c.Status.InlineStatus
}

// AzureASOManagedControlPlaneList is a list of AzureASOManagedControlPlanes.
// +kubebuilder:object:root=true
type AzureASOManagedControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureASOManagedControlPlane `json:"items"`
}
