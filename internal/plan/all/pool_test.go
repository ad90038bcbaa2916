package plan_test

import (
	"cmp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

// scaleSetPool is an AzureMachinePool in a world, with its record.
type scaleSetPool struct {
	plan.PoolFacts
	world *world
}

func (w *world) pool(name, spec string) *scaleSetPool {
	zoned := *catalog
	zoned.Zones = []string{"1", "2", "3"}
	p := &scaleSetPool{world: w, PoolFacts: plan.PoolFacts{
		Version: "v1.34.1", Replicas: 2, Object: &infrav1.AzureMachinePool{ObjectMeta: metav1.ObjectMeta{Name: name}},
		Launch: plan.Launch{BootstrapData: []byte("#cloud-config\n"), Catalog: &zoned, Password: "REDACTED"},
	}}
	return p.edit(spec)
}

func (p *scaleSetPool) edit(spec string) *scaleSetPool {
	GinkgoHelper()
	p.Object.Spec = parse[infrav1.AzureMachinePoolSpec]("{" + spec + "}")
	p.Object.Spec.Template.VMSize = cmp.Or(p.Object.Spec.Template.VMSize, "Standard_D2s_v3")
	return p
}

func (p *scaleSetPool) try() (*plan.Pool, error) {
	GinkgoHelper()
	place, err := plan.PlaceOf(p.world.Object, subscription)
	Expect(err).NotTo(HaveOccurred())
	p.Cluster = p.world.cluster()
	p.ScaleSet, err = plan.ReadScaleSet(p.world.azure.Get(plan.ScaleSetID(place, p.Object)), p.Defaults)
	Expect(err).NotTo(HaveOccurred())
	return plan.NewPool(p.PoolFacts)
}

// graph plans, keeps the pins, and returns the revision too.
func (p *scaleSetPool) graph() (converge.Graph, string) {
	GinkgoHelper()
	planned, err := p.try()
	Expect(err).NotTo(HaveOccurred())
	graph, err := planned.Graph(p.world.azure)
	Expect(err).NotTo(HaveOccurred())
	p.Defaults = graph.Defaults
	return graph, planned.Revision
}

func (p *scaleSetPool) revision() string {
	GinkgoHelper()
	_, revision := p.graph()
	return revision
}

func (p *scaleSetPool) built() *scaleSetPool {
	GinkgoHelper()
	graph, _ := p.graph()
	p.world.azure.build(graph)
	return p
}

var _ = Describe("A pool", func() {
	const (
		profile = "properties.virtualMachineProfile."
		key     = "c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUFBQkFnTUVCUVlIQ0FrS0N3d05EZzhRRVJJVEZCVVdGeGdaR2hzY0hSNGYgZXhhbXBsZQo="
		script  = "vmExtensions: [{name: a, publisher: b, version: '1.0', "
		full    = `identity: SystemAssigned, template: {sshPublicKey: ` + key + `, terminateNotificationTimeout: 5, spotVMOptions: {maxPrice: '0.5'},
  osDisk: {diskSizeGB: 64, managedDisk: {storageAccountType: Premium_LRS}}, dataDisks: [{nameSuffix: a, diskSizeGB: 8}],
  networkInterfaces: [{privateIPConfigs: 2}], securityProfile: {securityType: TrustedLaunch}, additionalCapabilities: {ultraSSDEnabled: true},
  disableVMBootstrapExtension: false, ` + script + `settings: {c: d}}]}`
	)
	var w *world
	BeforeEach(func() { w = newWorld("").built() })

	DescribeTable("has the same revision in every release, since another would replace all of its nodes",
		func(spec, revision string) { Expect(w.pool("workers", spec).revision()).To(Equal(revision)) },
		Entry("by default", "", "64dd7f32"),
		Entry("on Windows", "template: {osDisk: {osType: Windows}, disableVMBootstrapExtension: false}", "1f38821e"),
		Entry("with every option", full, "ff00d50c"),
	)

	DescribeTable("gets a new revision",
		func(before, after string) {
			p := w.pool("workers", before).built()
			Expect(p.revision()).NotTo(Equal(p.edit(after).revision()))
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
		Entry(nil, "template: {"+script+"protectedSettings: {c: d}}]}", "template: {"+script+"protectedSettings: {c: e}}]}"),
	)

	DescribeTable("keeps its revision",
		func(before, after string) {
			p := w.pool("workers", before).built()
			was := p.revision()
			p.Replicas, p.Launch.BootstrapData, p.Launch.Password = 7, []byte("another token"), "another"
			Expect(p.edit(after).revision()).To(Equal(was))
			p.Defaults = nil
			Expect(p.revision()).To(Equal(was), "losing the record changed it")
		},
		Entry("for tags and a strategy", "", "additionalTags: {a: b}, strategy: {rollingUpdate: {maxSurge: 3}}"),
		Entry("for the case of its size", "", "template: {vmSize: standard_d2s_v3}"),
		Entry("for defaults that are spelled out", "", `location: westeurope, orchestrationMode: Uniform, identity: None, template: {osDisk: {osType: Linux, cachingType: None},
  diagnostics: {boot: {storageAccountType: Managed}}, networkInterfaces: [{subnetName: demo-node-subnet, privateIPConfigs: 1, acceleratedNetworking: true}]}`),
		Entry("for an SSH key that is emptied", "template: {sshPublicKey: "+key+"}", ""),
		Entry("for what is set at creation only", "", "template: {spotVMOptions: {}, osDisk: {managedDisk: {storageAccountType: Premium_LRS}}}"),
	)

	It("rolls for a zone that is added, and reports one that is taken away", func() {
		p := w.pool("workers", "")
		p.FailureDomains = []string{"2", "1"}
		both := p.built().revision()
		p.FailureDomains = []string{"1"}
		graph, revision := p.graph()
		Expect(revision).To(Equal(both))
		Expect(graph.Notes).To(ConsistOf(ContainSubstring("spec.failureDomains lacks some of the zones 1,2")))
		p.FailureDomains = []string{"1", "2", "3"}
		Expect(p.revision()).NotTo(Equal(both))
	})

	It("joins the outbound load balancer, and gets an IPv6 address where its subnet has a range", func() {
		w = newWorld(`networkSpec: {nodeOutboundLB: {}, vnet: {cidrBlocks: [10.0.0.0/8, "2001:db8::/56"]},
  subnets: [{name: cp, role: control-plane}, {name: nodes, role: node, cidrBlocks: [10.1.0.0/16, "2001:db8:0:1::/64"]}]}`).built()
		graph, _ := w.pool("workers", "").graph()
		addresses := at(want(graph, arm.ScaleSets, "workers"), profile+"networkProfile.networkInterfaceConfigurations.0.properties.ipConfigurations")
		Expect(at(addresses, "0.properties.loadBalancerBackendAddressPools.0.id")).To(HaveSuffix("/loadBalancers/demo/backendAddressPools/demo-outboundBackendPool"))
		Expect(at(addresses, "1.name")).To(Equal("ipConfigv6"))
	})

	DescribeTable("keeps its revision when the cluster gets",
		func(network string) {
			p := w.pool("workers", "").built()
			was := p.revision()
			p.world = newWorld("networkSpec: {" + network + "}").built()
			Expect(p.revision()).To(Equal(was))
		},
		Entry("an outbound load balancer", "nodeOutboundLB: {}"),
		Entry("an IPv6 range", `vnet: {cidrBlocks: [10.0.0.0/8, "2001:db8::/56"]},
  subnets: [{name: cp, role: control-plane}, {name: demo-node-subnet, role: node, cidrBlocks: [10.1.0.0/16, "2001:db8:0:1::/64"]}]`),
	)

	It("has a short name and a password on Windows", func() {
		graph, _ := w.pool("windows-workers", "template: {osDisk: {osType: Windows}}").graph()
		Expect(at(want(graph, arm.ScaleSets, "win-rkers"), profile+"osProfile")).To(And(
			HaveKeyWithValue("computerNamePrefix", "win-rkers"), HaveKeyWithValue("adminPassword", "REDACTED"), Not(HaveKey("linuxConfiguration"))))
	})

	DescribeTable("is refused, with the field as a pool has it",
		func(spec string, parts ...string) {
			_, err := w.pool("workers", spec).try()
			expectRefusal(err, parts...)
		},
		EntryDescription("%[1]s"),
		Entry(nil, "location: eastus", "spec.location", "westeurope"),
		Entry(nil, "providerID: azure://"+group.Child(arm.ScaleSets, "other").String(), "spec.providerID", `"other"`),
		Entry(nil, "orchestrationMode: Flexible, identity: SystemAssigned", "spec.identity", "UserAssigned"),
		Entry(nil, "platformFaultDomainCount: 0", "spec.platformFaultDomainCount"),
		Entry(nil, "additionalTags: {"+repeated(44, "t%d: a")+"}", "spec.additionalTags", "43"),
		Entry(nil, "template: {terminateNotificationTimeout: 16}", "spec.template.terminateNotificationTimeout"),
		Entry(nil, "template: {vmSize: Standard_B1s}", "spec.template.vmSize", "at least 2"),
		Entry(nil, "template: {sshPublicKey: YQ==}", "spec.template.sshPublicKey"),
		Entry(nil, "template: {networkInterfaces: [{}, {}]}", "spec.template.networkInterfaces[1].subnetName"),
		Entry(nil, "template: {dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: UltraSSD_LRS}}]}", "spec.template.dataDisks", "zone"),
	)

	It("is refused for a zone or a version that does not exist", func() {
		p := w.pool("workers", "")
		p.FailureDomains = []string{"4"}
		_, err := p.try()
		expectRefusal(err, "the MachinePool's spec.failureDomains", `"4"`)
		p.FailureDomains, p.Version = nil, ""
		_, err = p.try()
		expectRefusal(err, "spec.template.image", "the MachinePool's version")
	})
})
