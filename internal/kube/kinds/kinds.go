// Package kinds declares the custom resources that capaz reads, the indexes on them, and how they relate to each
// other. The CRD of any of them may be missing at any time.
package kinds

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// Cluster API's kinds.
var (
	Cluster     = ofClusterAPI("Cluster", &capi.Cluster{}, &capi.ClusterList{})
	Machine     = ofClusterAPI("Machine", &capi.Machine{}, &capi.MachineList{})
	MachinePool = ofClusterAPI("MachinePool", &capi.MachinePool{}, &capi.MachinePoolList{})
)

// The kinds of self-managed clusters, and the identity.
var (
	AzureCluster = ours("AzureCluster", "azureclusters",
		&infrav1.AzureCluster{}, &infrav1.AzureClusterList{}, recordIndexes)
	AzureMachine = ours("AzureMachine", "azuremachines",
		&infrav1.AzureMachine{}, &infrav1.AzureMachineList{}, recordIndexes)
	AzureMachineTemplate = ours("AzureMachineTemplate", "azuremachinetemplates",
		&infrav1.AzureMachineTemplate{}, &infrav1.AzureMachineTemplateList{}, clusterIndex)
	AzureMachinePool = ours("AzureMachinePool", "azuremachinepools",
		&infrav1.AzureMachinePool{}, &infrav1.AzureMachinePoolList{}, recordIndexes)
	AzureMachinePoolMachine = ours("AzureMachinePoolMachine", "azuremachinepoolmachines",
		&infrav1.AzureMachinePoolMachine{}, &infrav1.AzureMachinePoolMachineList{}, clusterIndex)
	AzureClusterIdentity = ours("AzureClusterIdentity", "azureclusteridentities",
		&infrav1.AzureClusterIdentity{}, &infrav1.AzureClusterIdentityList{}, nil)
)

// The managed kinds, which describe an AKS cluster in fields of their own.
var (
	AzureManagedCluster = ours("AzureManagedCluster", "azuremanagedclusters",
		&infrav1.AzureManagedCluster{}, &infrav1.AzureManagedClusterList{}, clusterIndex)
	AzureManagedControlPlane = ours("AzureManagedControlPlane", "azuremanagedcontrolplanes",
		&infrav1.AzureManagedControlPlane{}, &infrav1.AzureManagedControlPlaneList{}, recordIndexes)
	AzureManagedMachinePool = ours("AzureManagedMachinePool", "azuremanagedmachinepools",
		&infrav1.AzureManagedMachinePool{}, &infrav1.AzureManagedMachinePoolList{}, recordIndexes)
)

// The ASO kinds, which describe an AKS cluster in manifests of Azure Service Operator.
var (
	ASOCluster = ours("AzureASOManagedCluster", "azureasomanagedclusters",
		&infrav1.AzureASOManagedCluster{}, &infrav1.AzureASOManagedClusterList{}, asoIndexes)
	ASOControlPlane = ours("AzureASOManagedControlPlane", "azureasomanagedcontrolplanes",
		&infrav1.AzureASOManagedControlPlane{}, &infrav1.AzureASOManagedControlPlaneList{}, asoIndexes)
	ASOPool = ours("AzureASOManagedMachinePool", "azureasomanagedmachinepools",
		&infrav1.AzureASOManagedMachinePool{}, &infrav1.AzureASOManagedMachinePoolList{}, asoIndexes)

	ASO = []*gate.Kind{ASOCluster, ASOControlPlane, ASOPool}
)

// IsOurs reports whether a kind of the infrastructure group, or its plural, is capaz's. The provider for Azure Stack
// HCI shares the group.
func IsOurs(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "azure") && !strings.HasPrefix(name, "azurestack")
}

func ofClusterAPI(name string, object client.Object, list client.ObjectList) *gate.Kind {
	return &gate.Kind{
		Group:    capi.Group,
		Name:     name,
		Resource: strings.ToLower(name) + "s",
		Versions: []string{"v1beta2", "v1beta1"},
		Object:   object,
		List:     list,
	}
}

func ours(name, resource string, object client.Object, list client.ObjectList, by indexes) *gate.Kind {
	return &gate.Kind{
		Group:    infrav1.GroupVersion.Group,
		Name:     name,
		Resource: resource,
		Versions: []string{infrav1.GroupVersion.Version},
		Object:   object,
		List:     list,
		Indexes:  by,
	}
}
