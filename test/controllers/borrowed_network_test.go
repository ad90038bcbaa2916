package controllers_test

import (
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Someone else's network", func() {
	const borrowing = "networkSpec: {vnet: {name: theirs, resourceGroup: %s}, subnets: [{name: cp, role: " +
		"control-plane}, {name: nodes, role: node}]}"

	DescribeTable("is used, and never written or deleted",
		func(group string) {
			network := theirNetwork(group, "theirs", "10.5")
			before := azure.Snapshot(s.Subscription)
			cluster := s.Cluster(fmt.Sprintf(borrowing, group))
			machine := s.ControlPlane("demo-0", "")
			s.ExpectReady(cluster, machine)
			Expect(machine.Status.Addresses).To(ContainElement(HaveField("Address", "10.5.0.4")))

			deleteAndExpect(before, cluster, machine)
			Expect(azure.Writes(network)).To(BeEmpty())
		},
		Entry("in a group of its own", "network"),
		Entry("in the cluster's group, which is then someone else's too", "demo"),
	)

	It("gets no security group or route table, though its subnets name them", func() {
		theirNetwork("network", "theirs", "10.5")
		before := azure.Snapshot(s.Subscription)
		cluster := readyCluster(`networkSpec:
  vnet: {name: theirs, resourceGroup: network}
  apiServerLB: {type: Internal, frontendIPs: [{name: api, privateIP: 10.5.0.100}]}
  subnets:
  - {name: cp, role: control-plane, securityGroup: {name: cp-nsg}}
  - {name: nodes, role: node, securityGroup: {name: node-nsg}, routeTable: {name: routes}}`)
		Expect(namesOf(azuresim.SecurityGroups, azuresim.RouteTables)).To(BeEmpty())

		deleteAndExpect(before, cluster)
	})

	It("gets no NAT gateway that nobody asked for", func() {
		subnet := azuresim.Subnets.ID(theirNetwork("network", "theirs", "10.5"), "nodes")
		s.ExpectReady(s.Cluster(
			"networkSpec: {vnet: {name: theirs, resourceGroup: network}, subnets: [{name: nodes, role: cluster, id: " +
				subnet + "}]}"))

		Expect(namesOf(azuresim.NATGateways)).To(BeEmpty())
		Expect(sent(requests(http.MethodPut, azuresim.PublicIPs))().IDs()).
			To(ConsistOf(HaveSuffix("/pip-demo-apiserver")))
	})

	It("loses the subnet that was made in it, and no other", func() {
		network := theirNetwork("network", "theirs", "10.5")
		before := azure.Snapshot(s.Subscription)
		cluster := readyCluster("networkSpec: {vnet: {name: theirs, resourceGroup: network}, subnets: [{name: cp, " +
			"role: control-plane}, {name: mine, role: node, cidrBlocks: [10.5.9.0/24]}]}")
		Expect(azure.Exists(azuresim.Subnets.ID(network, "mine"))).To(BeTrue())

		deleteAndExpect(before, cluster)
	})

	It("keeps a subnet that its owner made after ours was refused", func() {
		network := theirNetwork("network", "theirs", "10.5")
		azure.Refuse(azuresim.Match{Scope: network, Method: http.MethodPut}, azuresim.MissingRole())
		cluster := s.Cluster("networkSpec: {vnet: {name: theirs, resourceGroup: network}, subnets: [{name: mine, " +
			"role: cluster, cidrBlocks: [10.5.9.0/24]}]}")
		s.ExpectUnready(cluster, "NotAuthorized", "subnet mine")
		subnet := azuresim.Subnets.ID(network, "mine")
		s.WhileStopped(func() {
			seed(azuresim.Resource{"id": subnet, "properties": map[string]any{"addressPrefix": "10.5.9.0/24"}})
		})
		s.ExpectReady(cluster)

		s.Remove(cluster)
		s.ExpectGone(cluster)
		Expect(azure.Exists(subnet)).To(BeTrue())
	})

	It("keeps a subnet that its owner made a moment before we tried", func() {
		subnet := azuresim.Subnets.ID(theirNetwork("network", "theirs", "10.5"), "mine")
		azure.Before(azuresim.Match{ID: subnet, Method: http.MethodPut, Times: 1}, func(azuresim.Request) {
			_ = azure.Seed(azuresim.Resource{
				"id": subnet, "properties": map[string]any{"addressPrefix": "10.5.9.0/24"},
			})
		})
		cluster := readyCluster("networkSpec: {vnet: {name: theirs, resourceGroup: network}, subnets: [{name: mine, " +
			"role: cluster, cidrBlocks: [10.5.9.0/24]}]}")

		s.Remove(cluster)
		s.ExpectGone(cluster)
		Expect(azure.Exists(subnet)).To(BeTrue())
	})

	It("loses our half of a peering, so the cluster can be made again", func() {
		hub := theirNetwork("hub-rg", "hub-net", "172.16")
		other := theirNetwork("hub-rg", "spoke", "172.17")
		peering := azuresim.Resource{"id": azuresim.Peerings.ID(hub, "to-spoke")}
		peering.Set("properties.remoteVirtualNetwork.id", other)
		seed(peering)
		before := azure.Snapshot(s.Subscription)
		owner := s.OwningCluster()

		for range 2 {
			cluster := s.AzureCluster(owner,
				"spec: {networkSpec: {vnet: {peerings: [{resourceGroup: hub-rg, remoteVnetName: hub-net}]}}}")
			s.ExpectReady(cluster)
			Expect(azure.Get(azuresim.Peerings.ID(hub, "hub-net-To-demo-vnet")).Text("properties.peeringState")).
				To(Equal("Connected"))
			deleteAndExpect(before, cluster)
		}
	})
})
