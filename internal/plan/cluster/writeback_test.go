package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

// stored builds a cluster and stores its defaults, as the controller does.
func stored(c *Cluster) *Cluster {
	GinkgoHelper()
	p := c.Built().Plan()
	p.WriteBack(&c.Object.Spec, c.Azure)
	c.Defaults = p.WithStoredSubnets(c.Defaults, c.Object.Spec)
	return c
}

func inTheirNetwork(spec string) *Cluster {
	c := NewCluster(spec)
	c.Azure.Seed(VNet, "properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}")
	c.Azure.Seed(VNet.Child(arm.Subnets, "theirs"), "properties: {addressPrefix: 10.0.0.0/24}")
	return c
}

var _ = Describe("The defaults that are stored in a spec", func() {
	expectSamePlan := func(c *Cluster) {
		GinkgoHelper()
		before := c.Built().Graph()
		pins := stored(c).Defaults
		spec := c.Object.Spec.DeepCopy()

		after := c.Graph()
		Expect(Wants(after)).To(BeComparableTo(Wants(before)))
		Expect(after.Notes).To(Equal(before.Notes))
		Expect(after.Defaults).To(Equal(pins))
		Expect(stored(c).Object.Spec).To(BeComparableTo(*spec))
		Expect(Wants(c.WithoutRecord().Graph())).To(BeComparableTo(Wants(before)))
	}
	DescribeTable("change nothing of the plan, with or without the record",
		func(spec string) { expectSamePlan(NewCluster(spec)) },
		Entry("with nothing stated", ""),
		Entry("with one subnet of two", nodes("")),
		Entry("with a nameless subnet", Subnets("{role: node}")),
		Entry("with a subnet that wants no gateway", nodes("id: UNKNOWN")),
		Entry("with a shared gateway", Subnets(Repeated(2, "{name: s%d, role: node, natGateway: {name: g}}"))),
		Entry("with IPv6", InNetwork(`vnet: {cidrBlocks: [10.0.0.0/8, "fd00::/56"]},
			subnets: [{name: a, role: cluster, cidrBlocks: [10.0.0.0/16, "fd00::/64"]}]`)),
		Entry("in a private cluster",
			internal("nodeOutboundLB: {frontendIPsCount: 2}, controlPlaneOutboundLB: {}")+", "+bastion("")),
		Entry("with one outbound load balancer for both",
			internal("nodeOutboundLB: {name: out}, controlPlaneOutboundLB: {name: out}")),
		Entry("with no control plane", "controlPlaneEnabled: false"),
		Entry("with as many subnets as a spec may list", Subnets(Repeated(128, "{name: s%d, role: node}"))),
	)

	It("change nothing of a plan with an internal twin", func() {
		c := NewCluster("")
		c.Features.APIServerILB = true
		expectSamePlan(c)
		Expect(c.Object.Spec.NetworkSpec.APIServerLB.FrontendIPs[1].PrivateIP).To(Equal("10.0.0.100"))
	})

	It("do not stop a cluster whose twin was deleted after its gate was turned off", func() {
		c := NewCluster("")
		c.Features.APIServerILB = true
		stored(c).Features.APIServerILB = false
		delete(c.Azure.Bodies, Group.Child(arm.LoadBalancers, "demo-public-lb-internal").Key())
		for range 2 {
			g := c.Graph()
			Expect(Names(g, arm.LoadBalancers)).To(ConsistOf("demo-public-lb"))
			Expect(g.Notes).To(ConsistOf(ContainSubstring("frontendIPs[1] has no effect")))
		}
		Expect(c.Plan().Network().InternalTwin).To(BeNil())
	})

	It("do not hold a subnet to a security group that someone attached to it", func() {
		c := NewCluster("").Built().WithoutRecord()
		attach := func(name string) Object {
			group := Group.Child(arm.SecurityGroups, name)
			c.Azure.Seed(group, "{}")
			reference := Object{"id": group.String()}
			c.Azure.Properties(VNet.Child(arm.Subnets, "demo-node-subnet"))["networkSecurityGroup"] = reference
			return reference
		}
		attach("strict")
		stored(c)
		stricter := attach("stricter")
		Expect(subnetIn(c.Graph(), "demo-node-subnet")).To(HaveKeyWithValue("networkSecurityGroup", stricter))
	})

	It("do not name the address of someone else's gateway", func() {
		c := NewCluster(nodes("natGateway: {name: theirs}"))
		c.Azure.Seed(Group.Child(arm.NATGateways, "theirs"),
			"properties: {publicIPAddresses: [{id: "+Group.Child(arm.PublicIPs, "egress").String()+"}]}")
		Expect(stored(c).Object.Spec.NetworkSpec.Subnets[0].NatGateway).To(Equal(infrav1.NatGateway{Name: "theirs"}))
	})

	It("name nothing that a subnet in someone else's network lacks", func() {
		c := inTheirNetwork(Subnets("{name: theirs, role: control-plane}, {name: ours, role: node}"))
		c.Azure.Seed(Group.Child(arm.SecurityGroups, "demo-node-nsg"), "{}")
		Expect(subnetIn(stored(c).Graph(), "ours")).NotTo(HaveKey("networkSecurityGroup"))
		Expect(c.Object.Spec.NetworkSpec.Subnets).
			To(HaveEach(And(HaveField("SecurityGroup", BeZero()), HaveField("RouteTable", BeZero()))))
	})

	It("follow the ranges of someone else's network", func() {
		c := inTheirNetwork(Subnets("{name: theirs, role: cluster}") + ", " + bastion(""))
		bastionSubnet := VNet.Child(arm.Subnets, "AzureBastionSubnet")
		c.Azure.Seed(bastionSubnet, "properties: {addressPrefix: 10.9.0.0/27}")
		stored(c)
		c.Azure.Seed(bastionSubnet, "properties: {addressPrefix: 10.9.0.0/26}")
		c.Azure.Seed(VNet, "properties: {addressSpace: {addressPrefixes: [10.0.0.0/8, 172.16.0.0/12]}}")
		c.Azure.Seed(VNet.Child(arm.Subnets, "theirs"), "properties: {addressPrefix: 10.0.0.0/23}")
		c.Plan().WriteBack(&c.Object.Spec, c.Azure)
		Expect(c.Object.Spec.NetworkSpec.Vnet.CIDRBlocks).To(ConsistOf("10.0.0.0/8", "172.16.0.0/12"))
		Expect(c.Object.Spec.NetworkSpec.Subnets[0].CIDRBlocks).To(ConsistOf("10.0.0.0/23"))
		Expect(c.Object.Spec.BastionSpec.AzureBastion.Subnet.CIDRBlocks).To(ConsistOf("10.9.0.0/26"))
	})

	It("add nothing to a list that server-side apply takes as one value", func() {
		c := stored(NewCluster(InNetwork(
			"apiServerLB: {frontendIPs: [{name: a, publicIP: {name: b}}]}, vnet: {peerings: [{remoteVnetName: hub}]}")))
		network := c.Object.Spec.NetworkSpec
		Expect(network.APIServerLB.FrontendIPs).
			To(ConsistOf(infrav1.FrontendIP{Name: "a", PublicIP: &infrav1.PublicIPSpec{Name: "b"}}))
		Expect(network.Vnet.Peerings).To(ConsistOf(infrav1.VnetPeeringSpec{RemoteVnetName: "hub"}))
	})

	It("do not bring back an outbound load balancer that was removed", func() {
		c := stored(NewCluster(InNetwork("nodeOutboundLB: {}")))
		c.Object.Spec.NetworkSpec.NodeOutboundLB = nil
		Expect(stored(c).Object.Spec.NetworkSpec.NodeOutboundLB).To(BeNil())
	})

	It("give way when one of the subnets that share a gateway names its address", func() {
		c := stored(NewCluster(Subnets(Repeated(2, "{name: s%d, role: node, natGateway: {name: g}}"))))
		for i := range 2 {
			edited := *c
			edited.Object = c.Object.DeepCopy()
			edited.Object.Spec.NetworkSpec.Subnets[i].NatGateway.IP.Name = "mine"
			Expect(Names(edited.Graph(), arm.PublicIPs)).To(ConsistOf("mine", "pip-demo-apiserver"))
		}
	})

	It("are none for a cluster that another program manages", func() {
		c := NewCluster("")
		c.Object.Annotations = map[string]string{"cluster.x-k8s.io/managed-by": "other"}
		Expect(stored(c).Object.Spec).To(Equal(infrav1.AzureClusterSpec{Location: "westeurope"}))
	})
})

var _ = Describe("A default subnet that is stored in the spec", func() {
	const controlPlane, node = "demo-controlplane-subnet", "demo-node-subnet"
	var c *Cluster
	subnets := func() []string { return Names(c.Graph(), arm.Subnets) }
	BeforeEach(func() { c = stored(NewCluster("")) })

	It("stays whenever a manifest replaces the list, and takes no default name from another", func() {
		for range 2 {
			Expect(Names(c.Edit(nodes("")).Graph(), arm.Subnets)).To(ConsistOf(controlPlane, node, "nodes"))
			Expect(Names(stored(c).Graph(), arm.NATGateways)).To(ConsistOf("demo-node-natgw", "demo-node-natgw-1"))
		}
	})

	It("goes when it is taken out of the stored list", func() {
		list := &c.Object.Spec.NetworkSpec.Subnets
		*list = append(*list, infrav1.SubnetSpec{Name: "nodes", Role: infrav1.SubnetNode})
		Expect(Names(stored(c).Graph(), arm.NATGateways)).To(ConsistOf("demo-node-natgw", "demo-node-natgw-1"))

		*list = []infrav1.SubnetSpec{(*list)[0], (*list)[2]}
		Expect(subnets()).To(ConsistOf(controlPlane, "nodes"))
	})

	It("goes when a manifest has declared it and then drops it", func() {
		stored(c.Edit(Subnets("{name: nodes, role: node}, {name: demo-node-subnet, role: node}")))
		c.Edit(nodes(""))
		Expect(subnets()).To(ConsistOf(controlPlane, "nodes"))
	})

	It("is not taken for removed from a list that never had it", func() {
		c = NewCluster("").Built()
		c.Edit(nodes("cidrBlocks: [10.2.0.0/16], id: " + VNet.Child(arm.Subnets, "nodes").String())).Built()
		Expect(subnets()).To(ConsistOf(controlPlane, node, "nodes"))
	})
})
