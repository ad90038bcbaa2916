package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// serviceRule has the form of the names that the cloud provider derives from a Service's UID.
const serviceRule = "a0123456789abcdef0123456789abcde"

func database(group string) azuresim.Resource {
	return azuresim.Resource{"id": group + "/providers/Microsoft.DBforPostgreSQL/flexibleServers/orders"}
}

// volume is a disk as the CSI driver makes it.
func volume(name string) azuresim.Resource {
	return azuresim.Resource{"id": s.ID(azuresim.Disks, name), "tags": map[string]any{
		"k8s-azure-created-by": "kubernetes-azure-dd", "kubernetes.io-created-for-pv-name": name,
	}}
}

// serviceAddress is a public IP as the cloud provider makes it for a Service.
func serviceAddress(name, clusterName string) azuresim.Resource {
	return azuresim.Resource{"id": s.ID(azuresim.PublicIPs, name), "tags": map[string]any{
		"k8s-azure-service": "default/web", "k8s-azure-cluster-name": clusterName,
	}}
}

// seedBalancer makes the cloud provider's load balancer and its address, under the name that it has by default.
func seedBalancer(interfaces ...string) {
	GinkgoHelper()
	address := serviceAddress("kubernetes-web", "kubernetes")
	balancer := azuresim.Resource{"id": s.ID(azuresim.LoadBalancers, "kubernetes")}
	balancer.Append("properties.frontendIPConfigurations", map[string]any{
		"name": serviceRule, "properties": map[string]any{"publicIPAddress": map[string]any{"id": address.ID()}},
	})
	balancer.Append("properties.backendAddressPools", map[string]any{"name": "kubernetes"})
	seed(address, balancer)
	for _, id := range interfaces {
		change(id, func(r azuresim.Resource) {
			r.Items("properties.ipConfigurations")[0].Append("properties.loadBalancerBackendAddressPools",
				map[string]any{"id": azuresim.BackendPools.ID(balancer.ID(), "kubernetes")})
		})
	}
}

// theirInterface is someone else's network interface in a subnet.
func theirInterface(group, subnet string) azuresim.Resource {
	nic := azuresim.Resource{"id": azuresim.NetworkInterfaces.ID(group, "jumpbox-nic")}
	nic.Append("properties.ipConfigurations", map[string]any{
		"name": "primary", "properties": map[string]any{"subnet": map[string]any{"id": subnet}},
	})
	return nic
}

// theirVM is someone else's VM, in a group of its own, that has a disk attached.
func theirVM(disk string) azuresim.Resource {
	vm := azuresim.Resource{"id": azuresim.VirtualMachines.ID(azuresim.GroupID(s.Subscription, "theirs"), "vm")}
	vm.Append("properties.storageProfile.dataDisks", map[string]any{
		"lun": 0, "createOption": "Attach", "managedDisk": map[string]any{"id": disk},
	})
	return vm
}

func theirSubnet(network, prefix string) azuresim.Resource {
	return azuresim.Resource{
		"id": azuresim.Subnets.ID(network, "theirs"), "properties": map[string]any{"addressPrefix": prefix},
	}
}

// theirNetwork seeds a network without tags, with the subnets cp and nodes, and returns its ID.
func theirNetwork(group, name, prefix string) string {
	GinkgoHelper()
	id := azuresim.VirtualNetworks.ID(azuresim.GroupID(s.Subscription, group), name)
	network := azuresim.Resource{"id": id}
	network.Set("properties.addressSpace.addressPrefixes", []string{prefix + ".0.0/16"})
	for i, name := range []string{"cp", "nodes"} {
		network.Append("properties.subnets", map[string]any{
			"name": name, "properties": map[string]any{"addressPrefix": fmt.Sprintf("%s.%d.0/24", prefix, i)},
		})
	}
	seed(network)
	return id
}

// seedAKS makes an AKS cluster by hand, with pools named as the fixture's.
func seedAKS(id string, tags map[string]any) {
	GinkgoHelper()
	seed(azuresim.Resource{"id": id, "tags": tags, "identity": map[string]any{"type": "SystemAssigned"},
		"properties": map[string]any{"kubernetesVersion": "1.33.2", "dnsPrefix": "demo", "agentPoolProfiles": []any{
			map[string]any{"name": "system", "mode": "System", "count": 3, "vmSize": "Standard_D2s_v3"},
			map[string]any{"name": "user", "mode": "User", "count": 1, "vmSize": "Standard_D2s_v3"},
		}}})
}

// removeOwnerTags makes the resources of some types, or all of them, look as CAPZ made them.
func removeOwnerTags(types ...azuresim.Type) {
	GinkgoHelper()
	for _, resource := range azure.List(s.Subscription, types...) {
		change(resource.ID(), func(r azuresim.Resource) { r.Remove("tags.capaz_owner") })
	}
}

// removeOwnerTagsOfNodes is removeOwnerTags for the resources of machines and pools.
func removeOwnerTagsOfNodes() {
	GinkgoHelper()
	removeOwnerTags(azuresim.ScaleSets, azuresim.VirtualMachines, azuresim.NetworkInterfaces, azuresim.Disks)
}
