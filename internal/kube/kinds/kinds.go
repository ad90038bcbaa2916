// Package kinds declares the custom resources that capaz reads, and the indexes on them. Any of
// them may be missing at any time.
package kinds

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// IsOurs reports whether a kind of the infrastructure group, or its plural, is capaz's. The provider
// for Azure Stack HCI shares the group.
func IsOurs(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "azure") && !strings.HasPrefix(name, "azurestack")
}

// Cluster API's kinds.
var (
	Cluster = &gate.Kind{
		Group: capi.Group, Name: "Cluster", Resource: "clusters", Versions: []string{"v1beta2", "v1beta1"},
		Object: &capi.Cluster{}, List: &capi.ClusterList{},
	}
	Machine = &gate.Kind{
		Group: capi.Group, Name: "Machine", Resource: "machines", Versions: []string{"v1beta2", "v1beta1"},
		Object: &capi.Machine{}, List: &capi.MachineList{},
	}
	MachinePool = &gate.Kind{
		Group: capi.Group, Name: "MachinePool", Resource: "machinepools", Versions: []string{"v1beta2", "v1beta1"},
		Object: &capi.MachinePool{}, List: &capi.MachinePoolList{},
	}
)

// The kinds that capaz serves.
var (
	AzureCluster = ours("AzureCluster", "azureclusters", &infrav1.AzureCluster{}, &infrav1.AzureClusterList{},
		indexes{ByCluster: clusterOf, ByIdentity: identitiesOf, ByResource: resourcesOf})
	AzureMachine = ours("AzureMachine", "azuremachines", &infrav1.AzureMachine{}, &infrav1.AzureMachineList{},
		indexes{ByCluster: clusterOf, ByIdentity: identitiesOf, ByResource: resourcesOf})
	AzureMachineTemplate = ours("AzureMachineTemplate", "azuremachinetemplates", &infrav1.AzureMachineTemplate{}, &infrav1.AzureMachineTemplateList{},
		indexes{ByCluster: clusterOf})
	AzureClusterIdentity = ours("AzureClusterIdentity", "azureclusteridentities", &infrav1.AzureClusterIdentity{}, &infrav1.AzureClusterIdentityList{},
		nil)
)

type indexes = map[string]client.IndexerFunc

func ours(name, resource string, object client.Object, list client.ObjectList, by indexes) *gate.Kind {
	return &gate.Kind{
		Group: infrav1.GroupVersion.Group, Name: name, Resource: resource, Versions: []string{infrav1.GroupVersion.Version},
		Object: object, List: list, Indexes: by,
	}
}
