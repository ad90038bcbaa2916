// Package v1beta1 holds the Kubernetes API of capaz, which is that of cluster-api-provider-azure (CAPZ).
//
// An empty string means "unset" throughout. The manager applies most defaults in memory, and stores only the names and
// addresses of an AzureCluster.
//
// A kind declares both of Cluster API's contracts if it can follow both. AzureCluster cannot, because they disagree on
// its failure domains. Nor can a control plane, for which Cluster API would pick one at random. These three have an
// empty label for v1beta1, which Cluster API takes as absent. Unlike a missing one, it replaces the label of CAPZ or of
// an earlier release under every way to upgrade a CRD, clusterctl's merge patch among them.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta1"}

// The kinds in this package.
const (
	AzureClusterKind         = "AzureCluster"
	AzureClusterIdentityKind = "AzureClusterIdentity"
	AzureClusterTemplateKind = "AzureClusterTemplate"
	AzureMachineKind         = "AzureMachine"
	AzureMachineTemplateKind = "AzureMachineTemplate"

	AzureManagedClusterKind              = "AzureManagedCluster"
	AzureManagedClusterTemplateKind      = "AzureManagedClusterTemplate"
	AzureManagedControlPlaneKind         = "AzureManagedControlPlane"
	AzureManagedControlPlaneTemplateKind = "AzureManagedControlPlaneTemplate"
	AzureManagedMachinePoolKind          = "AzureManagedMachinePool"
	AzureManagedMachinePoolTemplateKind  = "AzureManagedMachinePoolTemplate"
)

// AddToScheme registers every kind in this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&AzureASOManagedCluster{}, &AzureASOManagedClusterList{},
		&AzureASOManagedClusterTemplate{}, &AzureASOManagedClusterTemplateList{},
		&AzureASOManagedControlPlane{}, &AzureASOManagedControlPlaneList{},
		&AzureASOManagedControlPlaneTemplate{}, &AzureASOManagedControlPlaneTemplateList{},
		&AzureASOManagedMachinePool{}, &AzureASOManagedMachinePoolList{},
		&AzureASOManagedMachinePoolTemplate{}, &AzureASOManagedMachinePoolTemplateList{},
		&AzureCluster{}, &AzureClusterList{},
		&AzureClusterIdentity{}, &AzureClusterIdentityList{},
		&AzureClusterTemplate{}, &AzureClusterTemplateList{},
		&AzureMachine{}, &AzureMachineList{},
		&AzureMachinePool{}, &AzureMachinePoolList{},
		&AzureMachinePoolMachine{}, &AzureMachinePoolMachineList{},
		&AzureMachinePoolTemplate{}, &AzureMachinePoolTemplateList{},
		&AzureMachineTemplate{}, &AzureMachineTemplateList{},
		&AzureManagedCluster{}, &AzureManagedClusterList{},
		&AzureManagedClusterTemplate{}, &AzureManagedClusterTemplateList{},
		&AzureManagedControlPlane{}, &AzureManagedControlPlaneList{},
		&AzureManagedControlPlaneTemplate{}, &AzureManagedControlPlaneTemplateList{},
		&AzureManagedMachinePool{}, &AzureManagedMachinePoolList{},
		&AzureManagedMachinePoolTemplate{}, &AzureManagedMachinePoolTemplateList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
