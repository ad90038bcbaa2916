// Package v1alpha1 serves the inline AKS kinds at their first version. The schemas are those of
// v1beta1, so the API server converts between the two without a webhook. The manager uses only v1beta1.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/api/v1beta1"
)

// AzureASOManagedCluster is the v1beta1 kind of that name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedclusters,categories=cluster-api
// +kubebuilder:deprecatedversion
// +kubebuilder:subresource:status
type AzureASOManagedCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build.
	Spec v1beta1.AzureASOManagedClusterSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status v1beta1.AzureASOManagedClusterStatus `json:"status,omitempty,omitzero"`
}

// AzureASOManagedClusterTemplate is the v1beta1 kind of that name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedclustertemplates,categories=cluster-api
// +kubebuilder:deprecatedversion
type AzureASOManagedClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec v1beta1.AzureASOManagedClusterTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureASOManagedControlPlane is the v1beta1 kind of that name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedcontrolplanes,categories=cluster-api
// +kubebuilder:deprecatedversion
// +kubebuilder:subresource:status
type AzureASOManagedControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build.
	Spec v1beta1.AzureASOManagedControlPlaneSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status v1beta1.AzureASOManagedControlPlaneStatus `json:"status,omitempty,omitzero"`
}

// AzureASOManagedControlPlaneTemplate is the v1beta1 kind of that name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedcontrolplanetemplates,categories=cluster-api
// +kubebuilder:deprecatedversion
type AzureASOManagedControlPlaneTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec v1beta1.AzureASOManagedControlPlaneTemplateSpec `json:"spec,omitempty,omitzero"`
}

// AzureASOManagedMachinePool is the v1beta1 kind of that name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedmachinepools,categories=cluster-api
// +kubebuilder:deprecatedversion
// +kubebuilder:subresource:status
type AzureASOManagedMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec is what to build.
	Spec v1beta1.AzureASOManagedMachinePoolSpec `json:"spec,omitempty,omitzero"`
	// Status is what was last observed.
	// +kubebuilder:default={"observedGeneration":-1}
	Status v1beta1.AzureASOManagedMachinePoolStatus `json:"status,omitempty,omitzero"`
}

// AzureASOManagedMachinePoolTemplate is the v1beta1 kind of that name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=azureasomanagedmachinepooltemplates,categories=cluster-api
// +kubebuilder:deprecatedversion
type AzureASOManagedMachinePoolTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// Spec holds the template.
	Spec v1beta1.AzureASOManagedMachinePoolTemplateSpec `json:"spec,omitempty,omitzero"`
}
