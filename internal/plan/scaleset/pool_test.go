package scaleset_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("A pool", func() {
	const (
		profile = "properties.virtualMachineProfile."
		key     = "c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUFBQkFnTUVCUVlI" +
			"Q0FrS0N3d05EZzhRRVJJVEZCVVdGeGdaR2hzY0hSNGYgZXhhbXBsZQo="
		script = "vmExtensions: [{name: a, publisher: b, version: '1.0', "
		full   = `identity: SystemAssigned, template: {sshPublicKey: ` + key + `,
  terminateNotificationTimeout: 5, spotVMOptions: {maxPrice: '0.5'},
  osDisk: {diskSizeGB: 64, managedDisk: {storageAccountType: Premium_LRS}}, dataDisks: [{nameSuffix: a, diskSizeGB: 8}],
  networkInterfaces: [{privateIPConfigs: 2}], securityProfile: {securityType: TrustedLaunch},
  additionalCapabilities: {ultraSSDEnabled: true},
  disableVMBootstrapExtension: false, ` + script + `settings: {c: d}}]}`
	)
	var c *Cluster
	BeforeEach(func() { c = NewCluster("").Built() })

	DescribeTable("has the same revision in every release, since another would replace all of its nodes",
		func(spec, revision string) { Expect(c.Pool("workers", spec).Revision()).To(Equal(revision)) },
		Entry("by default", "", "64dd7f32"),
		Entry("on Windows", "template: {osDisk: {osType: Windows}, disableVMBootstrapExtension: false}", "1f38821e"),
		Entry("with every option", full, "ff00d50c"),
	)

	DescribeTable("gets a new revision",
		func(before, after string) {
			p := c.Pool("workers", before).Built()
			Expect(p.Revision()).NotTo(Equal(p.Edit(after).Revision()))
		},
		EntryDescription("for %[2]s"),
		Entry(nil, "", "template: {vmSize: Standard_D2ps_v5}"),
		Entry(nil, "", "template: {image: {id: a}}"),
		Entry(nil, "", "template: {osDisk: {diskSizeGB: 99}}"),
		Entry(nil, "", "template: {dataDisks: [{nameSuffix: a, diskSizeGB: 8}]}"),
		Entry(nil, "", "template: {sshPublicKey: "+key+"}"),
		Entry(nil, "", "template: {networkInterfaces: [{privateIPConfigs: 2}]}"),
		Entry(nil, "", "template: {acceleratedNetworking: false}"),
		Entry(nil, "", "template: {securityProfile: {encryptionAtHost: true}}"),
		Entry(nil, "", "template: {additionalCapabilities: {ultraSSDEnabled: true}}"),
		Entry(nil, "", "template: {diagnostics: {boot: {storageAccountType: Disabled}}}"),
		Entry(nil, "", "template: {terminateNotificationTimeout: 5}"),
		Entry(nil, "", "identity: SystemAssigned"),
		Entry(nil, "template: {spotVMOptions: {}}", "template: {spotVMOptions: {maxPrice: 1}}"),
		Entry(nil, "template: {"+script+"protectedSettings: {c: d}}]}",
			"template: {"+script+"protectedSettings: {c: e}}]}"),
	)

	DescribeTable("keeps its revision",
		func(before, after string) {
			p := c.Pool("workers", before).Built()
			was := p.Revision()
			p.Replicas = 7
			p.Launch.BootstrapData = []byte("another token")
			p.Launch.Password = "another"
			Expect(p.Edit(after).Revision()).To(Equal(was))
			p.Defaults = nil
			Expect(p.Revision()).To(Equal(was), "losing the record changed it")
		},
		Entry("for tags and a strategy", "", "additionalTags: {a: b}, strategy: {rollingUpdate: {maxSurge: 3}}"),
		Entry("for the case of its size", "", "template: {vmSize: standard_d2s_v3}"),
		Entry("for defaults that are spelled out", "", `
  location: westeurope, orchestrationMode: Uniform, identity: None,
  template: {osDisk: {osType: Linux, cachingType: None},
  diagnostics: {boot: {storageAccountType: Managed}},
  networkInterfaces: [{subnetName: demo-node-subnet, privateIPConfigs: 1, acceleratedNetworking: true}]}`),
		Entry("for an SSH key that is emptied", "template: {sshPublicKey: "+key+"}", ""),
		Entry("for what is set at creation only", "",
			"template: {spotVMOptions: {}, osDisk: {managedDisk: {storageAccountType: Premium_LRS}}}"),
	)

	It("rolls for a zone that is added, and reports one that is taken away", func() {
		p := c.Pool("workers", "")
		p.FailureDomains = []string{"2", "1"}
		both := p.Built().Revision()
		p.FailureDomains = []string{"1"}
		g, revision := p.Graph()
		Expect(revision).To(Equal(both))
		Expect(g.Notes).To(ConsistOf(ContainSubstring("spec.failureDomains lacks some of the zones 1,2")))
		p.FailureDomains = []string{"1", "2", "3"}
		Expect(p.Revision()).NotTo(Equal(both))
	})

	It("joins the outbound load balancer, and gets an IPv6 address where its subnet has a range", func() {
		c = NewCluster(`networkSpec: {nodeOutboundLB: {}, vnet: {cidrBlocks: [10.0.0.0/8, "2001:db8::/56"]},
  subnets: [{name: cp, role: control-plane},
    {name: nodes, role: node, cidrBlocks: [10.1.0.0/16, "2001:db8:0:1::/64"]}]}`).Built()
		g, _ := c.Pool("workers", "").Graph()
		nic := WantAt(g, arm.ScaleSets, "workers", profile+"networkProfile.networkInterfaceConfigurations.0")
		addresses := At(nic, "properties.ipConfigurations")
		Expect(At(addresses, "0.properties.loadBalancerBackendAddressPools.0.id")).
			To(HaveSuffix("/loadBalancers/demo/backendAddressPools/demo-outboundBackendPool"))
		Expect(At(addresses, "1.name")).To(Equal("ipConfigv6"))
	})

	DescribeTable("keeps its revision when the cluster gets",
		func(network string) {
			p := c.Pool("workers", "").Built()
			was := p.Revision()
			p.Cluster = NewCluster("networkSpec: {" + network + "}").Built()
			Expect(p.Revision()).To(Equal(was))
		},
		Entry("an outbound load balancer", "nodeOutboundLB: {}"),
		Entry("an IPv6 range", `vnet: {cidrBlocks: [10.0.0.0/8, "2001:db8::/56"]},
  subnets: [{name: cp, role: control-plane},
    {name: demo-node-subnet, role: node, cidrBlocks: [10.1.0.0/16, "2001:db8:0:1::/64"]}]`),
	)

	It("has a short name and a password on Windows", func() {
		g, _ := c.Pool("windows-workers", "template: {osDisk: {osType: Windows}}").Graph()
		Expect(WantAt(g, arm.ScaleSets, "win-rkers", profile+"osProfile")).To(And(
			HaveKeyWithValue("computerNamePrefix", "win-rkers"), HaveKeyWithValue("adminPassword", "REDACTED"),
			Not(HaveKey("linuxConfiguration"))))
	})

	DescribeTable("is refused, with the field as a pool has it",
		func(spec string, parts ...string) {
			ExpectRefusal(c.Pool("workers", spec).Refusal(), parts...)
		},
		EntryDescription("%[1]s"),
		Entry(nil, "location: eastus", "spec.location", "westeurope"),
		Entry(nil, "providerID: azure://"+Group.Child(arm.ScaleSets, "other").String(), "spec.providerID", `"other"`),
		Entry(nil, "orchestrationMode: Flexible, identity: SystemAssigned", "spec.identity", "UserAssigned"),
		Entry(nil, "platformFaultDomainCount: 0", "spec.platformFaultDomainCount"),
		Entry(nil, "additionalTags: {"+Repeated(44, "t%d: a")+"}", "spec.additionalTags", "43"),
		Entry(nil, "template: {terminateNotificationTimeout: 16}", "spec.template.terminateNotificationTimeout"),
		Entry(nil, "template: {vmSize: Standard_B1s}", "spec.template.vmSize", "at least 2"),
		Entry(nil, "template: {sshPublicKey: YQ==}", "spec.template.sshPublicKey"),
		Entry(nil, "template: {networkInterfaces: [{}, {}]}", "spec.template.networkInterfaces[1].subnetName"),
		Entry(nil,
			"template: {dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: UltraSSD_LRS}}]}",
			"spec.template.dataDisks", "zone"),
	)

	It("is the subject of the notes that it shares with a machine", func() {
		with := func(id string) string {
			return "identity: UserAssigned, userAssignedIdentities: [{providerID: " + id + "}]"
		}
		p := c.Pool("workers", with(SomeID)).Built()
		g, _ := p.Edit(with(SomeID+"2") + ", template: {osDisk: {osType: Plan9}}").Graph()
		Expect(g.Notes).To(ConsistOf(
			And(HavePrefix("spec.userAssignedIdentities[0] "), HaveSuffix("replace the pool")),
			HavePrefix("spec.template.osDisk.osType "),
		))
	})

	It("is refused for a zone or a version that does not exist", func() {
		p := c.Pool("workers", "")
		p.FailureDomains = []string{"4"}
		ExpectRefusal(p.Refusal(), "the MachinePool's spec.failureDomains", `"4"`)
		p.FailureDomains = nil
		p.Version = ""
		ExpectRefusal(p.Refusal(), "spec.template.image", "the MachinePool's version")
	})
})
