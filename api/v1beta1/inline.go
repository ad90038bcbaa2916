package v1beta1

import "k8s.io/apimachinery/pkg/runtime"

// The kinds of the inline AKS API, whose specs embed manifests of Azure Service Operator (ASO).
const (
	AzureASOManagedClusterKind              = "AzureASOManagedCluster"
	AzureASOManagedClusterTemplateKind      = "AzureASOManagedClusterTemplate"
	AzureASOManagedControlPlaneKind         = "AzureASOManagedControlPlane"
	AzureASOManagedControlPlaneTemplateKind = "AzureASOManagedControlPlaneTemplate"
	AzureASOManagedMachinePoolKind          = "AzureASOManagedMachinePool"
	AzureASOManagedMachinePoolTemplateKind  = "AzureASOManagedMachinePoolTemplate"
)

// The finalizers of the inline kinds.
const (
	// InlineFinalizer holds an AzureASOManagedCluster or an AzureASOManagedMachinePool until its Azure
	// resources are gone.
	InlineFinalizer = "cluster.cluster.x-k8s.io"
	// InlineControlPlaneFinalizer does so for an AzureASOManagedControlPlane.
	InlineControlPlaneFinalizer = "azureasomanagedcontrolplane.infrastructure.cluster.x-k8s.io"
	// InlineSecretFinalizer holds a Secret that manifests sign in with, for as long as a deletion may need it.
	InlineSecretFinalizer = "infrastructure.cluster.x-k8s.io/capaz-inline-credential"
)

// InlineSecretLabel is on each Secret that has InlineSecretFinalizer.
const InlineSecretLabel = InlineSecretFinalizer

// InlineSpec is the part of the spec that the inline kinds share.
type InlineSpec struct {
	// Resources are complete manifests of Azure Service Operator, which capaz itself carries out; at most 128 are
	// supported. Removing one deletes its resource in Azure, unless its reconcile policy says otherwise.
	// +kubebuilder:validation:MaxItems=1024
	Resources []runtime.RawExtension `json:"resources,omitempty"`
}

// InlineStatus is the part of the status that the inline kinds share.
type InlineStatus struct {
	// ObservedGeneration is the `metadata.generation` that capaz last acted on, or -1 before it has.
	ObservedGeneration Int64 `json:"observedGeneration,omitempty"`
	// Conditions are `Ready`, which names the manifest that is in the way, and those that add detail to it.
	Conditions []Condition `json:"conditions,omitempty"`
	// Ready turns true once the object is first usable, and stays true. For health, read the conditions.
	Ready bool `json:"ready,omitempty"`
	// Resources has an entry for each manifest, and then for each removed one whose resource is still being deleted.
	Resources []ResourceStatus `json:"resources,omitempty"`
}

// ResourceStatus says how the resource of one manifest stands.
type ResourceStatus struct {
	// Resource names the manifest.
	Resource StatusResource `json:"resource"`
	// Ready is true while Azure matches the manifest.
	Ready bool `json:"ready"`
}

// StatusResource names a manifest.
type StatusResource struct {
	// Group is the API group in the manifest's `apiVersion`.
	Group string `json:"group"`
	// Version is the version in the manifest's `apiVersion`.
	Version string `json:"version"`
	// Kind is the manifest's kind.
	Kind string `json:"kind"`
	// Name is the manifest's `metadata.name`.
	Name string `json:"name"`
}

// InlineEndpoint is the address of an AKS cluster's API server.
type InlineEndpoint struct {
	// Host is a DNS name.
	// +kubebuilder:validation:MaxLength=512
	Host string `json:"host,omitempty"`
	// Port is 443.
	Port Int32 `json:"port,omitempty"`
}

// ControlPlaneInitialization tells Cluster API, under its v1beta2 contract, that the API server has come up.
type ControlPlaneInitialization struct {
	// ControlPlaneInitialized turns true once the API server has a kubeconfig, and stays true.
	ControlPlaneInitialized bool `json:"controlPlaneInitialized,omitempty"`
}
