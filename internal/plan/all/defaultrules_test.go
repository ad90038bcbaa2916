package plan_test

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

var _ = Describe("A default that lets traffic in", func() {
	const (
		nsg    = "demo-controlplane-nsg"
		ownSSH = "{name: cp, role: control-plane, securityGroup: {securityRules: [{name: mine, protocol: Tcp, priority: 2200, " +
			"source: 10.0.0.0/8, sourcePorts: '*', destination: '*', destinationPorts: '22'}]}}"
		storedByCAPZ = "{name: cp, role: control-plane, securityGroup: {securityRules: [{name: allow_ssh, description: Allow SSH, " +
			"protocol: Tcp, priority: 2200, source: '*', sourcePorts: '*', destination: '*', destinationPorts: '22'}]}}"
		plain = "{name: cp, role: control-plane}"
	)
	var w *world
	propertiesOf := func(id arm.ID) object { return w.azure.bodies[id.Key()]["properties"].(object) }
	nsgID := group.Child(arm.SecurityGroups, nsg)
	isNamed := func(name string) func(any) bool { return func(rule any) bool { return at(rule, "name") == name } }
	editRule := func(name, fields string) {
		rules := propertiesOf(nsgID)["securityRules"].([]any)
		maps.Copy(at(rules[slices.IndexFunc(rules, isNamed(name))], "properties").(object), parse[object](fields))
	}
	deleteSSH := func() {
		propertiesOf(nsgID)["securityRules"] = slices.DeleteFunc(propertiesOf(nsgID)["securityRules"].([]any), isNamed("allow_ssh"))
	}
	wanted := func(graph converge.Graph, name string) any {
		rules, _ := at(want(graph, arm.SecurityGroups, nsg), "properties.securityRules").([]any)
		if i := slices.IndexFunc(rules, isNamed(name)); i >= 0 {
			return rules[i]
		}
		return nil
	}
	BeforeEach(func() { w = newWorld(subnets(plain)).built() })

	DescribeTable("is left as it is found, with a note, when someone narrows the rule",
		func(edit string) {
			editRule("allow_ssh", edit)
			graph := w.graph()
			Expect(wanted(graph, "allow_ssh")).To(Equal(object{"name": "allow_ssh"}))
			Expect(graph.Notes).To(ConsistOf(And(ContainSubstring("allow_ssh"), ContainSubstring("narrowed"))))
		},
		EntryDescription("to %s"),
		Entry(nil, "{sourceAddressPrefix: 203.0.113.0/24}"),
		Entry(nil, "{sourceAddressPrefix: '', sourceAddressPrefixes: [203.0.113.0/24]}"),
		Entry(nil, "{access: Deny}"),
		Entry(nil, "{destinationPortRange: '2222'}"),
		Entry(nil, "{destinationAddressPrefix: 10.0.0.4}"),
		Entry(nil, "{protocol: Udp}"),
	)

	It("is put back when someone widens the rule, and stays behind what they have put before it", func() {
		editRule("allow_ssh", "{destinationPortRange: 1-65535, protocol: '*', priority: 4000}")
		graph := w.graph()
		Expect(at(wanted(graph, "allow_ssh"), "properties")).To(And(HaveKeyWithValue("destinationPortRange", "22"),
			HaveKeyWithValue("protocol", "Tcp"), HaveKeyWithValue("priority", 4000.0)))
		Expect(graph.Notes).To(BeEmpty())
	})

	DescribeTable("stays deleted",
		func(subnet string, then func()) {
			w = newWorld(subnets(subnet)).built()
			deleteSSH()
			w.graph()
			then()
			graph := w.graph()
			Expect(wanted(graph, "allow_ssh")).To(BeNil())
			Expect(wanted(graph, "allow_apiserver")).NotTo(BeNil())
			Expect(graph.Notes).To(ConsistOf(And(ContainSubstring("allow_ssh"), ContainSubstring("deleted"))))
		},
		Entry("in later passes", plain, func() {}),
		Entry("if CAPZ has stored it in the spec", storedByCAPZ, func() {}),
		Entry("if the record is lost", plain, func() { w.Defaults = nil }),
		Entry("if the security group has to be made again", plain, func() { delete(w.azure.bodies, nsgID.Key()) }),
	)

	It("comes back when the rule that replaced it leaves the spec", func() {
		w = newWorld(subnets(ownSSH)).built().edit(subnets(plain))
		for range 2 {
			Expect(at(wanted(w.graph(), "allow_ssh"), "properties.sourceAddressPrefix")).To(Equal("*"))
		}
	})

	It("follows the API server's port, unless it was narrowed", func() {
		w.APIServerPort = 443
		for range 2 {
			Expect(at(wanted(w.graph(), "allow_apiserver"), "properties.destinationPortRange")).To(Equal("443"))
		}
		editRule("allow_apiserver", "{sourceAddressPrefix: 203.0.113.0/24}")
		Expect(wanted(w.graph(), "allow_apiserver")).To(Equal(object{"name": "allow_apiserver"}))
	})

	It("does not take the place of a security group that someone has given the subnet, unless the spec has rules for ours", func() {
		theirs := group.Child(arm.SecurityGroups, "strict")
		propertiesOf(network.Child(arm.Subnets, "cp"))["networkSecurityGroup"] = object{"id": theirs}
		graph := w.graph()
		Expect(at(want(graph, arm.Subnets, "cp"), "properties.networkSecurityGroup.id")).To(BeEquivalentTo(theirs))
		Expect(graph.Notes).To(ConsistOf(ContainSubstring("subnet cp has security group strict")))

		w.edit(subnets(strings.Replace(storedByCAPZ, "securityGroup: {", "securityGroup: {name: "+nsg+", ", 1)))
		Expect(at(want(w.graph(), arm.Subnets, "cp"), "properties.networkSecurityGroup.id")).To(BeEquivalentTo(theirs))

		w.edit(subnets(ownSSH))
		Expect(at(want(w.graph(), arm.Subnets, "cp"), "properties.networkSecurityGroup.id")).To(BeEquivalentTo(nsgID))
	})

	DescribeTable("is not taken for a stated rule, which has no effect in someone else's network",
		func(subnet string, notes int) {
			w = newWorld(subnets(subnet))
			w.azure.seed(network, "{properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}}")
			w.azure.seed(network.Child(arm.Subnets, "cp"), "{properties: {addressPrefix: 10.0.0.0/16}}")
			Expect(w.graph().Notes).To(And(HaveLen(notes), Or(BeEmpty(), HaveEach(ContainSubstring("has no effect")))))
		},
		Entry("if it leaves out its action and direction", storedByCAPZ, 0),
		Entry("unlike a rule of the user's", ownSSH, 1),
	)

	DescribeTable("and a role that was revoked",
		func(spec string, assignments, notes int) {
			m := w.machine("demo-0", spec).built()
			delete(w.azure.bodies, assignmentsIn(m.graph())[0].Key())
			m.graph()
			Expect(assignmentsIn(m.graph())).To(HaveLen(assignments))
			Expect(m.graph().Notes).To(HaveLen(notes))
		},
		Entry("is not granted again if it is the default", "identity: SystemAssigned", 0, 1),
		Entry("is granted again if the spec asks for it",
			"identity: SystemAssigned, systemAssignedIdentityRole: {scope: "+group.String()+"}", 1, 0),
	)

	It("and a role that was revoked is not granted again when the record is lost", func() {
		m := w.machine("demo-0", "identity: SystemAssigned").built()
		vm := group.Child(arm.VMs, "demo-0")
		w.azure.bodies[vm.Key()]["tags"].(object)[converge.OwnerTag] = "default/demo/demo-0"
		delete(w.azure.bodies, assignmentsIn(m.graph())[0].Key())
		m.Defaults, m.Object.Spec.ProviderID = nil, "azure://"+vm.String()
		Expect(assignmentsIn(m.graph())).To(BeEmpty())
	})

	DescribeTable("and a role that only a record asks for",
		func(pin, value string, assignments int) {
			m := w.machine("demo-0", "identity: SystemAssigned")
			w.azure.build(m.graph())
			m.Defaults[pin] = value
			Expect(assignmentsIn(m.graph())).To(HaveLen(assignments))
		},
		Entry("is not granted at a wider scope", "role.scope", "/subscriptions/"+subscription, 0),
		Entry("is not granted with another definition", "role.definitionID", "/providers/Microsoft.Authorization/roleDefinitions/owner", 0),
		Entry("is granted if it is the default", "role.scope", group.String(), 1),
	)

	It("stays on the groups of a cluster whose tags say so, whatever its record says", func() {
		w.Defaults["roleScope"] = "subscription"
		Expect(scopesIn(w.machine("demo-0", "identity: SystemAssigned").built().graph())).To(ConsistOf(group))
	})

	It("is not made again for a control plane machine whose SSH rule was taken off the load balancer", func() {
		m := w.machine("cp-0", "").inControlPlane().built()
		Expect(m.graph().Notes).To(BeEmpty())
		config := at(propertiesOf(group.Child(arm.NetworkInterfaces, "cp-0-nic")), "ipConfigurations.0.properties").(object)
		delete(w.azure.bodies, arm.ID(at(config, "loadBalancerInboundNatRules.0.id").(string)).Key())
		delete(config, "loadBalancerInboundNatRules")

		graph := m.graph()
		Expect(names(graph, arm.InboundNATRules)).To(BeEmpty())
		Expect(at(want(graph, arm.NetworkInterfaces, "cp-0-nic"), "properties.ipConfigurations.0.properties")).
			NotTo(HaveKey("loadBalancerInboundNatRules"))
		Expect(graph.Notes).To(ConsistOf(ContainSubstring("SSH to it is not opened again")))
	})
})
