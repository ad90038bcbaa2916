package rules_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

var (
	network = group.Child(arm.Networks, "net")
	subnet  = network.Child(arm.Subnets, "nodes")
	nic     = group.Child(arm.NetworkInterfaces, "nic")
	vm      = group.Child(arm.VMs, "vm")
	cluster = group.Child(arm.ManagedClusters, "aks")
)

var _ = Describe("The rules", func() {
	It("never update, prune or borrow a type that this release does not know", func() {
		row := rules.For(group.Child("Microsoft.Later/things", "a"))
		Expect(row.Update).To(Equal(diff.NoUpdate))
		Expect(row.Prunable).To(BeFalse())
		Expect(row.Sharing).To(Equal(rules.Exclusive))
	})

	It("find a type in any case", func() {
		Expect(rules.For(arm.ID(subnet.Key()))).To(BeIdenticalTo(rules.For(subnet)))
	})

	DescribeTable("delete a resource before what it needs",
		func(first, then arm.ID) { Expect(rules.For(first).Stage).To(BeNumerically("<", rules.For(then).Stage)) },
		Entry("a VM before its interface", vm, nic),
		Entry("a VM before its disk", vm, group.Child(arm.Disks, "d")),
		Entry("an interface before its load balancer", nic, group.Child(arm.LoadBalancers, "lb")),
		Entry("a load balancer before its subnet", group.Child(arm.LoadBalancers, "lb"), subnet),
		Entry("an AKS cluster before its subnet", cluster, subnet),
		Entry("a subnet before its network", subnet, network),
		Entry("a network before its NAT gateway", network, group.Child(arm.NATGateways, "nat")),
		Entry("a NAT gateway before its address", group.Child(arm.NATGateways, "nat"),
			group.Child(arm.PublicIPs, "ip")),
		Entry("an address before its group", group.Child(arm.PublicIPs, "ip"), group),
	)

	It("name whole resources and subnets as users", func() {
		id := group.Child(arm.SecurityGroups, "nsg")
		live := resource(id, "properties: {subnets: ["+reference(subnet)+"], "+
			"networkInterfaces: ["+reference(nic+"/ipConfigurations/a")+", {id: nonsense}]}")
		Expect(rules.For(id).Users(live)).To(Equal([]arm.ID{subnet, nic}))
	})

	It("take a deleted VM off its availability set", func() {
		id := group.Child(arm.AvailabilitySets, "set")
		other := group.Child(arm.VMs, "other")
		live := resource(id, "properties: {virtualMachines: ["+reference(arm.ID(vm.Key()))+", "+reference(other)+"]}")
		Expect(jsondoc.All(rules.For(id).WithoutUser(live, vm), "properties.virtualMachines[].id")).
			To(ConsistOf(other.String()))
		Expect(rules.For(id).WithoutUser(arm.Live{}, vm)).To(BeNil())
	})

	It("list the open ports of a security group, without those of Services", func() {
		id := group.Child(arm.SecurityGroups, "nsg")
		body, err := diff.Decode(resource(id, `properties: {securityRules: [
			{name: ssh, properties: {access: Allow}},
			{name: block, properties: {access: Deny}},
			{name: k8s-azure-lb_allow, properties: {access: Allow}}]}`).Body)
		Expect(err).NotTo(HaveOccurred())
		Expect(rules.For(id).OpenPorts(body)).To(ConsistOf("securityRules[ssh]"))
	})
})

var _ = Describe("An AKS cluster", func() {
	service := rules.For(cluster).Service

	It("has a node group and pools, of which one may be busy", func() {
		live := resource(cluster, `properties: {nodeResourceGroup: nodes, agentPoolProfiles: [
			{name: a, provisioningState: Succeeded}, {name: b, provisioningState: Scaling}]}`)
		Expect(service.NodeGroup(cluster, live)).To(Equal(arm.GroupID("s", "nodes")))
		Expect(service.Pools(cluster, live)).To(ConsistOf(cluster+"/agentPools/a", cluster+"/agentPools/b"))
		Expect(service.BusyPool(live)).To(Equal("b"))
	})

	It("is around its pools, and nothing else", func() {
		Expect(rules.ServiceAround(cluster.Child(arm.AgentPools, "a"))).To(Equal(cluster))
		Expect(rules.ServiceAround(subnet)).To(BeEmpty())
	})

	managed := group.Child(arm.PublicIPs, "managed")
	given := group.Child(arm.PublicIPs, "given")
	outsideVM := arm.GroupID("s", "other").Child(arm.VMs, "a")
	DescribeTable("may have made",
		func(id arm.ID, fields string, expected bool) {
			live := resource(cluster, "properties: {networkProfile: {loadBalancerProfile: {"+
				"effectiveOutboundIPs: ["+reference(managed)+", "+reference(given)+"], "+
				"outboundIPs: {publicIPs: ["+reference(given)+"]}}}}")
			Expect(service.MayHaveMade(live)(resource(id, fields))).To(Equal(expected))
		},
		Entry("a scale set with its tag", group.Child(arm.ScaleSets, "a"), "tags: {aks-managed-poolName: a}", true),
		Entry("not a VM without one", vm, "", false),
		Entry("a route table, which gets no tags", group.Child(arm.RouteTables, "a"), "", true),
		Entry("not a key vault", group.Child("Microsoft.KeyVault/vaults", "a"), "", false),
		Entry("not a snapshot with copied tags",
			group.Child("Microsoft.Compute/snapshots", "a"), "tags: {k8s-azure-created-by: csi}", false),
		Entry("a disk that was made with its VM", group.Child(arm.Disks, "vm_OsDisk"), "managedBy: "+vm.String(), true),
		Entry("not a volume that is attached elsewhere", group.Child(arm.Disks, "pvc"),
			"tags: {k8s-azure-created-by: csi}, managedBy: "+outsideVM.String(), false),
		Entry("its own outbound address", managed, "", true),
		Entry("not an outbound address that it was given", given, "", false),
		Entry("not an address that was reserved for a Service",
			group.Child(arm.PublicIPs, "a"), "tags: {k8s-azure-cluster-name: kubernetes}", false),
	)
})

var _ = DescribeTable("The cluster that the cloud provider made a resource for",
	func(t arm.Type, name, fields, expected string) {
		Expect(rules.CloudProviderCluster(resource(group.Child(t, name), fields))).To(Equal(expected))
	},
	Entry("is the name of a load balancer", arm.LoadBalancers, "Demo-internal",
		"properties: {frontendIPConfigurations: [{name: a0123456789abcdef0123456789abcdef}]}", "demo"),
	Entry("is none if a frontend is not for a Service", arm.LoadBalancers, "demo",
		"properties: {frontendIPConfigurations: [{name: api}]}", ""),
	Entry("is in the tag of an address", arm.PublicIPs, "a",
		"tags: {k8s-azure-service: ns/web, k8s-azure-cluster-name: demo}", "demo"),
	Entry("is in the older tag of an address", arm.PublicIPs, "a",
		"tags: {service: ns/web, kubernetes-cluster-name: demo}", "demo"),
	Entry("is none for an address that names no Service", arm.PublicIPs, "a",
		"tags: {k8s-azure-cluster-name: demo}", ""),
	Entry("is none for other types", arm.Disks, "a", "tags: {service: ns/web, k8s-azure-cluster-name: demo}", ""),
)
