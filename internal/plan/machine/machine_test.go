package machine_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan/machine"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("A machine", func() {
	var c *Cluster
	BeforeEach(func() { c = NewCluster("").Built() })
	balancer := Group.Child(arm.LoadBalancers, "demo-public-lb")

	It("shortens a Windows name as CAPZ does", func() {
		shortened := map[string]string{
			"demo-md-win-abcde-xyz12": "demo-md-w-xyz12",
			"demo-win-abcde-xyz12":    "demo-win-xyz12",
			"fifteen-letters":         "fifteen-letters",
		}
		for name, short := range shortened {
			Expect(Names(c.Machine(name, osDisk("osType: Windows")).Graph(), arm.VMs)).To(ConsistOf(short))
		}
	})

	It("asks no defaults of a VM and an interface that exist", func() {
		m := c.Machine("a", "").Built()
		m.Version = ""
		g := m.Graph()
		vm := Want(g, arm.VMs, "a")
		Expect(At(vm, "properties.osProfile")).To(Equal(Object{"adminUsername": "capi", "computerName": "a"}))
		Expect(At(vm, "properties.storageProfile")).To(Equal(Object{"osDisk": Object{"name": "a_OSDisk"}}))
		Expect(At(vm, "properties.diagnosticsProfile")).To(BeNil())
		Expect(WantAt(g, arm.NetworkInterfaces, "a-nic", "properties.enableAcceleratedNetworking")).To(BeNil())
	})

	It("stays in its subnet, pools and availability set when the cluster changes", func() {
		c = NewCluster(InNetwork("nodeOutboundLB: {}, subnets: [{name: old, role: node, id: given}]")).Built()
		m := c.Machine("a", "")
		m.Deployment = "md"
		before := m.Built().Graph()
		Expect(BackendPools(before, "a-nic")).To(HaveLen(1))
		Expect(Names(before, arm.AvailabilitySets)).To(ConsistOf("demo_md-as"))

		c.Edit(InNetwork(`nodeOutboundLB: {},
			subnets: [{name: new, role: node}, {name: old, role: node, natGateway: {name: nat}}]`)).Built()
		c.Zones = []string{"1"}
		m.Deployment = "other"
		Expect(Wants(m.Graph())).To(Equal(Wants(before)))
		m.Defaults = nil
		Expect(Wants(m.Graph())).To(Equal(Wants(before)))
	})

	DescribeTable("gets no availability set",
		func(spec string) {
			m := c.Machine("a", spec)
			m.Set = "set"
			Expect(Names(m.Graph(), arm.AvailabilitySets)).To(BeEmpty())
		},
		Entry("with an empty failure domain", "failureDomain: ''"),
		Entry("as a spot VM", "spotVMOptions: {}"),
		Entry("in a scale set", "virtualMachineScaleSetID: "+Group.Child(arm.ScaleSets, "s").String()),
	)

	It("takes the lowest free SSH port, and then leaves the load balancer unread", func() {
		c.Azure.Seed(balancer, `properties: {loadBalancingRules: [{properties: {frontendPort: 2201}}],
  inboundNatRules: [{properties: {frontendPort: 22}},
    {properties: {frontendPortRangeStart: 2202, frontendPortRangeEnd: 2204}}]}`)
		m := c.Machine("a", "").InControlPlane().Built()
		c.Azure.Asked = nil
		Expect(WantAt(m.Graph(), arm.InboundNATRules, "a", "properties.frontendPort")).To(BeEquivalentTo(2205))
		Expect(c.Azure.Asked).NotTo(ContainElement(balancer))

		By("also in the round before anything has been read")
		c.Azure = NewAzure("demo")
		m.Graph()
		Expect(c.Azure.Asked).NotTo(ContainElement(balancer))
	})

	It("does not get its SSH rule back once that was taken off the load balancer", func() {
		m := c.Machine("cp-0", "").InControlPlane().Built()
		Expect(m.Graph().Notes).To(BeEmpty())
		nic := c.Azure.Properties(Group.Child(arm.NetworkInterfaces, "cp-0-nic"))
		config := At(nic, "ipConfigurations.0.properties").(Object)
		delete(c.Azure.Bodies, arm.ID(At(config, "loadBalancerInboundNatRules.0.id").(string)).Key())
		delete(config, "loadBalancerInboundNatRules")

		g := m.Graph()
		Expect(Names(g, arm.InboundNATRules)).To(BeEmpty())
		Expect(WantAt(g, arm.NetworkInterfaces, "cp-0-nic", "properties.ipConfigurations.0.properties")).
			NotTo(HaveKey("loadBalancerInboundNatRules"))
		Expect(g.Notes).To(ConsistOf(ContainSubstring("SSH to it is not opened again")))
	})

	It("says so when no SSH port is left", func() {
		c.Azure.Seed(balancer,
			"properties: {inboundNatRules: [{properties: {frontendPortRangeStart: 1, frontendPortRangeEnd: 3000}}]}")
		Expect(c.Machine("a", "").InControlPlane().Refusal()).To(MatchError(ContainSubstring("no port left")))
	})

	It("is granted its role once it has a principal, and no wider one if the spec loses it", func() {
		const name = "1933ea05-9be6-5a28-af4d-fd59d394e55a"
		m := c.Machine("a", Role("scope: "+Group.String()+"/, definitionID: /roleDefinitions/reader"))
		Expect(Names(m.Graph(), arm.RoleAssignments)).To(BeEmpty())
		granted := HaveField("Resources", ContainElement(And(
			HaveField("ID", Group.Child(arm.RoleAssignments, name)), HaveField("OwnedWith", Group.Child(arm.VMs, "a")),
		)))
		Expect(m.Built().Graph()).To(granted)
		Expect(machine.Leftovers(c.Place(), m.Object, nil)(c.Azure)).To(granted)
		Expect(m.Edit("identity: SystemAssigned").Graph()).To(granted)
		Expect(Want(m.Graph(), arm.RoleAssignments, name)["properties"]).To(Equal(Object{
			"principalId":      "principal-of-a",
			"principalType":    "ServicePrincipal",
			"roleDefinitionId": "/roleDefinitions/reader",
		}))
	})

	DescribeTable("adopted without its role", func(finished bool, assignments int) {
		m := c.Machine("a", "identity: SystemAssigned")
		c.Azure.Build(m.Graph())
		m.Defaults = nil
		m.Launch = nil
		if finished {
			m.Object.Spec.ProviderID = Group.Child(arm.VMs, "a").ProviderID()
		}
		for range 2 {
			Expect(Names(m.Graph(), arm.RoleAssignments)).To(HaveLen(assignments))
			Expect(m.Graph().Notes).To(HaveLen(1 - assignments))
			m.Object.Spec.ProviderID = Group.Child(arm.VMs, "a").ProviderID()
		}
	},
		Entry("is not granted it, since someone may have revoked it", true, 0),
		Entry("is granted it if CAPZ had yet to finish the VM", false, 1),
	)

	It("notes an identity that the VM lacks, whatever the case of those it has", func() {
		with := func(list string) string { return "identity: UserAssigned, userAssignedIdentities: [" + list + "]" }
		m := c.Machine("a", with("{providerID: "+strings.ToUpper(SomeID)+"}")).Built()
		m.Edit(with("{providerID: " + SomeID + "}, {providerID: " + SomeID + "2}"))
		Expect(m.Graph().Notes).To(ConsistOf(HavePrefix("spec.userAssignedIdentities[1]")))
	})

	It("claims neither a role assignment nor a disk that an edited spec names", func() {
		const name = "11111111-1111-1111-1111-111111111111"
		m := c.Machine("a", Role("name: "+name))
		c.Azure.Build(m.Graph())
		c.Azure.Seed(Group.Child(arm.RoleAssignments, name), "properties: {principalId: someone}")
		ExpectRefusal(m.Edit(dataDisk("")+", "+Role("name: "+name)).Refusal(), "another identity")

		leftovers := m.Leftovers()
		Expect(Names(leftovers, arm.RoleAssignments)).To(BeEmpty())
		Expect(Names(leftovers, arm.Disks)).To(ConsistOf("a_OSDisk"))
	})

	It("lists the disks and the availability set of a VM that is gone", func() {
		m := c.Machine("a", dataDisk("")+", allocatePublicIP: true")
		m.Object.Labels = map[string]string{
			clusterv1.ClusterNameLabel: "demo", clusterv1.MachineDeploymentNameLabel: "md",
		}
		nic := Group.Child(arm.NetworkInterfaces, "a-nic")
		leftovers := machine.Leftovers(c.Place(), m.Object, nil)
		Expect(leftovers(c.Azure)).To(HaveField("Resources", ConsistOf([]graph.Resource{
			{ID: Group.Child(arm.VMs, "a")},
			{ID: nic},
			{ID: Group.Child(arm.PublicIPs, "pip-a")},
			{ID: Group.Child(arm.AvailabilitySets, "demo_md-as")},
			{ID: Group.Child(arm.Disks, "a_OSDisk"), OwnedWith: nic},
			{ID: Group.Child(arm.Disks, "a_a"), OwnedWith: nic},
		})))
	})

	It("gets the bootstrap check for its processor, also when that is asked for later", func() {
		const check = plainSize + "disableVMBootstrapExtension: false"
		for _, m := range []*Machine{c.Machine("a", check), c.Machine("b", plainSize).Built().Edit(check)} {
			extension := Want(m.Graph(), arm.VMExtensions, "CAPZ.Linux.Bootstrapping")
			Expect(At(extension, "properties.typeHandlerVersion")).To(Equal("1.1"))
		}
	})

	It("gets the bootstrap check as the spec lists it, if it does", func() {
		planned := c.Machine("a", plainSize+"disableVMBootstrapExtension: false, "+
			"vmExtensions: [{name: CAPZ.Linux.Bootstrapping, publisher: own, version: '2.0'}]").Graph()
		isExtension := func(r graph.Resource) bool { return r.ID.Type() == arm.VMExtensions }
		Expect(planned.Resources).To(ContainElement(Satisfy(isExtension), new(graph.Resource)))
		Expect(At(Want(planned, arm.VMExtensions, "CAPZ.Linux.Bootstrapping"), "properties.publisher")).To(Equal("own"))
		Expect(planned.Notes).To(ConsistOf(ContainSubstring("vmExtensions[0] has the extension's name")))
	})

	It("reports its addresses", func() {
		c.Machine("a", "").Built()
		ip := Group.Child(arm.PublicIPs, "pip-a")
		c.Azure.Seed(ip, "properties: {ipAddress: 192.0.2.1}")
		c.Azure.Seed(Group.Child(arm.NetworkInterfaces, "a-nic"), `properties: {ipConfigurations: [
  {properties: {privateIPAddress: 10.1.0.4, publicIPAddress: {id: `+ip.String()+`}}},
  {properties: {privateIPAddress: 10.1.0.5}}]}`)
		Expect(machine.Addresses(Group.Child(arm.VMs, "a"), c.Azure)).To(Equal([]infrav1.MachineAddress{
			{Type: "InternalDNS", Address: "a"},
			{Type: "InternalIP", Address: "10.1.0.4"},
			{Type: "ExternalIP", Address: "192.0.2.1"},
			{Type: "InternalIP", Address: "10.1.0.5"},
		}))
	})
})
