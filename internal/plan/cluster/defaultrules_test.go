package cluster_test

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("A default that lets traffic in", func() {
	const (
		nsg    = "demo-controlplane-nsg"
		ownSSH = "{name: cp, role: control-plane, securityGroup: {securityRules: [" +
			"{name: mine, protocol: Tcp, priority: 2200, " +
			"source: 10.0.0.0/8, sourcePorts: '*', destination: '*', destinationPorts: '22'}]}}"
		storedByCAPZ = "{name: cp, role: control-plane, securityGroup: {securityRules: [" +
			"{name: allow_ssh, description: Allow SSH, protocol: Tcp, priority: 2200, " +
			"source: '*', sourcePorts: '*', destination: '*', destinationPorts: '22'}]}}"
		plain = "{name: cp, role: control-plane}"
	)
	var c *Cluster
	nsgID := Group.Child(arm.SecurityGroups, nsg)
	isNamed := func(name string) func(any) bool { return func(rule any) bool { return At(rule, "name") == name } }
	editRule := func(name, fields string) {
		rules := c.Azure.Properties(nsgID)["securityRules"].([]any)
		maps.Copy(At(rules[slices.IndexFunc(rules, isNamed(name))], "properties").(Object), Parse[Object](fields))
	}
	deleteSSH := func() {
		properties := c.Azure.Properties(nsgID)
		properties["securityRules"] = slices.DeleteFunc(properties["securityRules"].([]any), isNamed("allow_ssh"))
	}
	wanted := func(g graph.Graph, name string) any {
		rules, _ := WantAt(g, arm.SecurityGroups, nsg, "properties.securityRules").([]any)
		if i := slices.IndexFunc(rules, isNamed(name)); i >= 0 {
			return rules[i]
		}
		return nil
	}
	BeforeEach(func() { c = NewCluster(Subnets(plain)).Built() })

	DescribeTable("is left as it is found, with a note, when someone narrows the rule",
		func(edit string) {
			editRule("allow_ssh", edit)
			g := c.Graph()
			Expect(wanted(g, "allow_ssh")).To(Equal(Object{"name": "allow_ssh"}))
			Expect(g.Notes).To(ConsistOf(And(ContainSubstring("allow_ssh"), ContainSubstring("narrowed"))))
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
		g := c.Graph()
		Expect(At(wanted(g, "allow_ssh"), "properties")).To(And(HaveKeyWithValue("destinationPortRange", "22"),
			HaveKeyWithValue("protocol", "Tcp"), HaveKeyWithValue("priority", 4000.0)))
		Expect(g.Notes).To(BeEmpty())
	})

	DescribeTable("stays deleted",
		func(subnet string, then func()) {
			c = NewCluster(Subnets(subnet)).Built()
			deleteSSH()
			c.Graph()
			then()
			g := c.Graph()
			Expect(wanted(g, "allow_ssh")).To(BeNil())
			Expect(wanted(g, "allow_apiserver")).NotTo(BeNil())
			Expect(g.Notes).To(ConsistOf(And(ContainSubstring("allow_ssh"), ContainSubstring("deleted"))))
		},
		Entry("in later reconciles", plain, func() {}),
		Entry("if CAPZ has stored it in the spec", storedByCAPZ, func() {}),
		Entry("if the record is lost", plain, func() { c.Defaults = nil }),
		Entry("if the security group has to be made again", plain, func() { delete(c.Azure.Bodies, nsgID.Key()) }),
	)

	It("comes back when the rule that replaced it leaves the spec", func() {
		c = NewCluster(Subnets(ownSSH)).Built().Edit(Subnets(plain))
		for range 2 {
			Expect(At(wanted(c.Graph(), "allow_ssh"), "properties.sourceAddressPrefix")).To(Equal("*"))
		}
	})

	It("follows the API server's port, unless it was narrowed", func() {
		c.APIServerPort = 443
		for range 2 {
			Expect(At(wanted(c.Graph(), "allow_apiserver"), "properties.destinationPortRange")).To(Equal("443"))
		}
		editRule("allow_apiserver", "{sourceAddressPrefix: 203.0.113.0/24}")
		Expect(wanted(c.Graph(), "allow_apiserver")).To(Equal(Object{"name": "allow_apiserver"}))
	})

	It("does not replace a security group that someone has attached, unless the spec has rules for ours", func() {
		theirs := Group.Child(arm.SecurityGroups, "strict")
		c.Azure.Properties(VNet.Child(arm.Subnets, "cp"))["networkSecurityGroup"] = Object{"id": theirs}
		g := c.Graph()
		Expect(WantAt(g, arm.Subnets, "cp", "properties.networkSecurityGroup.id")).To(BeEquivalentTo(theirs))
		Expect(g.Notes).To(ConsistOf(ContainSubstring("subnet cp has security group strict")))

		c.Edit(Subnets(strings.Replace(storedByCAPZ, "securityGroup: {", "securityGroup: {name: "+nsg+", ", 1)))
		Expect(WantAt(c.Graph(), arm.Subnets, "cp", "properties.networkSecurityGroup.id")).To(BeEquivalentTo(theirs))

		c.Edit(Subnets(ownSSH))
		Expect(WantAt(c.Graph(), arm.Subnets, "cp", "properties.networkSecurityGroup.id")).To(BeEquivalentTo(nsgID))
	})

	DescribeTable("is not taken for a stated rule, which has no effect in someone else's network",
		func(subnet string, notes int) {
			c = NewCluster(Subnets(subnet))
			c.Azure.Seed(VNet, "{properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}}")
			c.Azure.Seed(VNet.Child(arm.Subnets, "cp"), "{properties: {addressPrefix: 10.0.0.0/16}}")
			Expect(c.Graph().Notes).To(And(HaveLen(notes), Or(BeEmpty(), HaveEach(ContainSubstring("has no effect")))))
		},
		Entry("if it leaves out its action and direction", storedByCAPZ, 0),
		Entry("unlike a rule of the user's", ownSSH, 1),
	)
})
