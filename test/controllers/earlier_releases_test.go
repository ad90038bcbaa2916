package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("What an earlier release made", func() {
	// oldResource has CAPZ's ownership tag, and not capaz's.
	oldResource := func(id string, properties azuresim.Resource) azuresim.Resource {
		return azuresim.Resource{
			"id": id, "properties": properties,
			"tags": azuresim.Resource{"sigs.k8s.io_cluster-api-provider-azure_cluster_demo": "owned"},
		}
	}

	It("gets no NAT gateway, and new nodes go out as the old ones do", func() {
		network := s.ID(azuresim.VirtualNetworks, "demo-vnet")
		subnet := azuresim.Subnets.ID(network, "nodes")
		seed(
			oldResource(s.Group(), nil),
			oldResource(network,
				azuresim.Resource{"addressSpace": azuresim.Resource{"addressPrefixes": []string{"10.0.0.0/8"}}}),
			azuresim.Resource{"id": subnet, "properties": azuresim.Resource{"addressPrefix": "10.1.0.0/16"}},
		)
		cluster := s.Cluster(
			"networkSpec: {nodeOutboundLB: {name: demo}, subnets: [{name: nodes, role: node, id: " + subnet + "}]}")
		s.ExpectReady(cluster, s.Worker("old", ""))
		s.WhileStopped(func() { loseRecords(cluster) })

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		s.ExpectReady(cluster, s.Worker("new", ""))

		Expect(fixture.Fresh(s, cluster).Spec.NetworkSpec.Subnets[0].NatGateway).To(BeZero())
		Expect(namesOf(azuresim.NATGateways)).To(BeEmpty())
		for _, nic := range []string{"old-nic", "new-nic"} {
			Expect(azure.Get(s.ID(azuresim.NetworkInterfaces, nic)).Text(
				"properties.ipConfigurations.0.properties.loadBalancerBackendAddressPools.0.id")).
				To(HaveSuffix("/loadBalancers/demo/backendAddressPools/demo-outboundBackendPool"))
		}
	})

	It("keeps the zones of a public IP that would now be made in others", func() {
		id := s.ID(azuresim.PublicIPs, "pip-demo-apiserver")
		address := oldResource(id, azuresim.Resource{"publicIPAllocationMethod": "Static"})
		address["zones"] = []string{"1", "2", "3"}
		address["sku"] = azuresim.Resource{"name": "Standard"}
		seed(oldResource(s.Group(), nil), address)
		cluster := readyCluster("networkSpec: {apiServerLB: {availabilityZones: ['2']}}")
		Expect(azure.Writes(id)).To(BeEmpty())

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		s.ExpectReady(cluster)

		Expect(azure.Get(id).Tags()).To(HaveKeyWithValue("team", "blue"))
		Expect(azure.Get(id).At("zones")).To(ConsistOf("1", "2", "3"))
		Expect(azure.Writes(s.Subscription)).To(HaveEach(HaveField("Code", "")))
	})
})
