package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AzureClusterIdentity is a way to sign in to Azure, and the namespaces that may use it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureclusteridentities,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta1=v1beta1"
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1beta1"
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type AzureClusterIdentity struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec says how to sign in.
	Spec AzureClusterIdentitySpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status AzureClusterIdentityStatus `json:"status,omitempty,omitzero"`
}

// AzureClusterIdentitySpec says how to sign in to Azure.
// +kubebuilder:validation:XValidation:rule=`self.type == "UserAssignedMSI" || self.?resourceID.orValue("") == ""`,message="resourceID has no effect: remove it",fieldPath=".resourceID"
// +kubebuilder:validation:XValidation:rule=`self.type == "UserAssignedIdentityCredential" || self.?userAssignedIdentityCredentialsPath.orValue("") == ""`,message="remove userAssignedIdentityCredentialsPath, or set type to UserAssignedIdentityCredential",fieldPath=".userAssignedIdentityCredentialsPath"
// +kubebuilder:validation:XValidation:rule=`self.type == "UserAssignedIdentityCredential" || self.?userAssignedIdentityCredentialsCloudType.orValue("") == ""`,message="remove userAssignedIdentityCredentialsCloudType, or set type to UserAssignedIdentityCredential",fieldPath=".userAssignedIdentityCredentialsCloudType"
type AzureClusterIdentitySpec struct {
	// Type is the sort of credential. `ManualServicePrincipal` is an old name for `ServicePrincipal`.
	Type IdentityType `json:"type"`
	// TenantID is the Microsoft Entra tenant to sign in to.
	// +kubebuilder:validation:MaxLength=256
	TenantID string `json:"tenantID"`
	// ClientID is the client ID of the application or managed identity.
	// +kubebuilder:validation:MaxLength=256
	ClientID string `json:"clientID"`
	// ClientSecret names the Secret of a service principal. A password is under the key `clientSecret`. A certificate
	// is under `certificate`, with an optional `password`, or under `clientSecret`.
	ClientSecret SecretReference `json:"clientSecret,omitempty,omitzero"`
	// CertPath is a certificate file in the manager's container, which takes the place of `clientSecret`.
	// +kubebuilder:validation:MaxLength=4096
	CertPath string `json:"certPath,omitempty"`
	// UserAssignedIdentityCredentialsPath is the JSON file, in the manager's container, of a
	// `UserAssignedIdentityCredential`.
	// +kubebuilder:validation:MaxLength=4096
	UserAssignedIdentityCredentialsPath string `json:"userAssignedIdentityCredentialsPath,omitempty"`
	// UserAssignedIdentityCredentialsCloudType is the cloud of that file: `public` (default), `china` or
	// `usgovernment`.
	// +kubebuilder:validation:MaxLength=256
	UserAssignedIdentityCredentialsCloudType string `json:"userAssignedIdentityCredentialsCloudType,omitempty"`
	// ResourceID has no effect.
	// +kubebuilder:validation:MaxLength=2048
	ResourceID string `json:"resourceID,omitempty"`
	// AllowedNamespaces are the namespaces whose clusters may use the identity. Left out, it allows none, not even the
	// identity's own; `{}` allows all.
	// +nullable
	AllowedNamespaces *AllowedNamespaces `json:"allowedNamespaces,omitempty"`
}

// IdentityType is a sort of Azure credential.
// +kubebuilder:validation:Enum=ServicePrincipal;UserAssignedMSI;ManualServicePrincipal;ServicePrincipalCertificate;WorkloadIdentity;UserAssignedIdentityCredential
type IdentityType string

// The identity types.
const (
	ServicePrincipal               IdentityType = "ServicePrincipal"
	ManualServicePrincipal         IdentityType = "ManualServicePrincipal"
	ServicePrincipalCertificate    IdentityType = "ServicePrincipalCertificate"
	WorkloadIdentity               IdentityType = "WorkloadIdentity"
	UserAssignedMSI                IdentityType = "UserAssignedMSI"
	UserAssignedIdentityCredential IdentityType = "UserAssignedIdentityCredential"
)

// SecretReference points to a Secret.
// +structType=atomic
type SecretReference struct {
	// Name is the name of the Secret.
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
	// Namespace is the namespace of the Secret. Default: that of the identity.
	// +kubebuilder:validation:MaxLength=256
	Namespace string `json:"namespace,omitempty"`
}

// AllowedNamespaces allows a namespace that is in the list or matches the selector. With neither, it allows all.
type AllowedNamespaces struct {
	// List names namespaces exactly. An empty list allows none, unlike one that is left out.
	// +optional
	// +nullable
	// +kubebuilder:validation:items:MaxLength=256
	// +kubebuilder:validation:MaxItems=16384
	List []string `json:"list,omitzero"`
	// Selector matches namespaces by their labels. An empty selector matches none.
	// +nullable
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// AzureClusterIdentityStatus is the observed state of an AzureClusterIdentity.
type AzureClusterIdentityStatus struct {
	// ObservedGeneration is the `metadata.generation` that capaz last acted on, or -1 before it has.
	ObservedGeneration Int64 `json:"observedGeneration,omitempty"`
	// Conditions hold `Ready`, which says whether the credential can be loaded.
	Conditions []Condition `json:"conditions,omitempty"`
}

// GetConditions returns the conditions in the status.
func (i *AzureClusterIdentity) GetConditions() []Condition { return i.Status.Conditions }

// SetConditions replaces the conditions in the status.
func (i *AzureClusterIdentity) SetConditions(conditions []Condition) {
	i.Status.Conditions = conditions
}

// SetObservedGeneration records the generation that the status is about.
func (i *AzureClusterIdentity) SetObservedGeneration(generation int64) {
	i.Status.ObservedGeneration = generation
}

// AzureClusterIdentityList is a list of AzureClusterIdentities.
// +kubebuilder:object:root=true
type AzureClusterIdentityList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty,omitzero"`

	Items []AzureClusterIdentity `json:"items"`
}
