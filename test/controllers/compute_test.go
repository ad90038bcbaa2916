package controllers_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// playVariants makes Azure behave so until the spec ends.
func playVariants(variants azuresim.Variants) {
	azure.Configure(func(o *azuresim.Options) { o.Variants = variants })
	DeferCleanup(azure.Configure, func(o *azuresim.Options) { o.Variants = azuresim.Variants{} })
}

func expectNoRefusedWrite() {
	GinkgoHelper()
	Expect(azure.Writes(s.Subscription)).To(HaveEach(HaveField("Status", BeNumerically("<", 300))))
}

var _ = DescribeTable("A cluster and a machine with an extension are built",
	func(variants azuresim.Variants) {
		playVariants(variants)
		cluster := s.Cluster("")
		machine := s.ControlPlane("a",
			"vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: '2.1'}]")
		s.ExpectReady(cluster, machine)
		Expect(namesOf(azuresim.VMExtensions)).To(ContainElement("CustomScript"))
		s.ExpectRest(cluster, machine)
	},
	Entry("if Azure ignores If-None-Match", azuresim.Variants{IgnoreIfNoneMatch: true}),
	Entry("if Azure judges If-None-Match by a child's parent", azuresim.Variants{IfNoneMatchSeesParent: true}),
)

var _ = It("A cluster goes on when Azure refuses its token as expired", func() {
	cluster := readyCluster("")
	clientID := fixture.Fresh(s, s.Identity).Spec.ClientID
	before := len(azure.SignIns(clientID))
	azure.ExpireTokens(clientID)
	s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
	Eventually(inAzure(s.Group(), "tags.team")).Should(Equal("blue"))
	s.ExpectReady(cluster)
	Expect(azure.SignIns(clientID)).To(HaveLen(before + 1))
	Expect(s.Events()).NotTo(ContainElement(HavePrefix("SignInFailed")))
})

var _ = Describe("A data disk that Azure cannot cache", func() {
	disk := func(fields string) string {
		return "dataDisks: [{nameSuffix: data, diskSizeGB: 16, managedDisk: {storageAccountType: PremiumV2_LRS}" +
			fields + "}]"
	}
	const caching = "properties.storageProfile.dataDisks.0.caching"

	It("is not cached by default on a machine", func() {
		s.Cluster("")
		s.ExpectReady(s.Worker("a", disk("")))
		Expect(azure.Get(s.ID(azuresim.VirtualMachines, "a")).Text(caching)).To(Equal("None"))
	})

	It("is not cached by default in a pool, whether it is there from the start or added", Label("pools"), func() {
		pool := runningPool(1, "template: {"+disk("")+"}")
		Expect(azure.Get(pool.Instances()[0].ID).Text(caching)).To(Equal("None"))
		s.ExpectRest(pool.AzureMachinePool)

		s.Patch(pool.AzureMachinePool, "spec: {template: {%s}}", strings.Replace(disk(""), "data,", "other,", 1))
		expectReplaced(pool, []string{"0"})
		Expect(azure.Get(pool.Instances()[0].ID).Text(caching)).To(Equal("None"))
		expectNoRefusedWrite()
		s.ExpectRest(pool.AzureMachinePool)
	})

	It("is refused with a cache before anything is sent", func() {
		readyCluster("")
		azure.ForgetRequests(s.Subscription)
		s.ExpectUnready(s.Worker("a", disk(", cachingType: ReadWrite")),
			"InvalidSpec", "spec.dataDisks[0].cachingType", "PremiumV2_LRS", "set it to None")
		s.ExpectUnready(s.Pool("workers", 1, "template: {"+disk(", cachingType: ReadOnly")+"}").AzureMachinePool,
			"InvalidSpec", "spec.template.dataDisks[0].cachingType")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})
})

var _ = Describe("A Flexible pool", Label("pools"), func() {
	const flexible = "orchestrationMode: Flexible"

	It("with more instances than a page holds is listed whole, and scales in", func() {
		pool := runningPool(51, flexible)
		s.ExpectRest(pool.AzureMachinePool)
		Expect(sent(requests(http.MethodGet, azuresim.VirtualMachines))()).To(HaveLen(2))
		scale(pool, 50)
		expectPoolReady(pool, 50)
	})

	DescribeTable("with the longest name knows its instances from a VM that has joined it",
		func(variants azuresim.Variants, nameLength int) {
			playVariants(variants)
			s.Cluster("")
			pool := s.Pool(strings.Repeat("w", 58), 2, flexible)
			expectPoolReady(pool, 2)
			Expect(pool.InstanceIDs()).To(HaveEach(HaveLen(nameLength)))
			s.Patch(pool.AzureMachinePool, "spec: {template: {vmSize: Standard_D4s_v3}}")
			expectReplaced(pool, pool.InstanceIDs())

			guest := s.ID(azuresim.VirtualMachines, "guest")
			seed(azuresim.Resource{"id": guest, "properties": azuresim.Resource{
				"virtualMachineScaleSet": azuresim.Resource{"id": pool.ScaleSet},
			}})
			scale(pool, 1)
			Eventually(pool.Members).Should(HaveLen(1))
			s.ExpectReady(pool.AzureMachinePool)
			Expect(pool.InstanceIDs()).To(ConsistOf("guest", HaveLen(nameLength)))
		},
		Entry("if Azure keeps the name whole", azuresim.Variants{}, 67),
		Entry("if Azure shortens it", azuresim.Variants{ShortenInstanceNames: true}, 64),
	)

	DescribeTable("gets a change to its network",
		func(variants azuresim.Variants) {
			playVariants(variants)
			pool := runningPool(1, flexible)
			old := pool.InstanceIDs()
			s.Patch(pool.AzureMachinePool, "spec: {template: {networkInterfaces: [{privateIPConfigs: 2}]}}")
			expectReplaced(pool, old)
			network := azure.Get(pool.ScaleSet).Items(vmProfile + "networkProfile")[0]
			Expect(network.Text("networkApiVersion")).To(Equal("2020-11-01"))
			Expect(network.Items("networkInterfaceConfigurations.0.properties.ipConfigurations")).To(HaveLen(2))
			expectNoRefusedWrite()
		},
		Entry("if Azure wants networkApiVersion with it", azuresim.Variants{}),
		Entry("if Azure does not", azuresim.Variants{KeepNetworkAPIVersion: true}),
	)
})

var _ = Describe("A change to a pool's storage", Label("pools"), func() {
	const storage = vmProfile + "storageProfile."

	DescribeTable("sends the image and all disks together, and loses nothing of them",
		func(edit func(*fixture.Pool), dataDisks int) {
			pool := runningPool(1, `template: {dataDisks: [{nameSuffix: a, diskSizeGB: 16}],
  osDisk: {diskSizeGB: 99, managedDisk: {storageAccountType: StandardSSD_LRS}}}`)
			edit(pool)
			expectReplaced(pool, []string{"0"})

			patch := sent(requests(http.MethodPatch, azuresim.ScaleSets))()[0].Body
			for _, model := range []azuresim.Resource{patch, azure.Get(pool.ScaleSet)} {
				Expect(model.Text(storage + "imageReference.communityGalleryImageId")).NotTo(BeEmpty())
				Expect(model.At(storage + "osDisk.diskSizeGB")).To(BeEquivalentTo(99))
				Expect(model.Text(storage + "osDisk.managedDisk.storageAccountType")).To(Equal("StandardSSD_LRS"))
				Expect(model.Items(storage + "dataDisks")).To(HaveLen(dataDisks))
			}
			Expect(sent(requests(http.MethodPatch, ""))()).To(HaveLen(2), "one for the model, and one to scale out")
			Expect(s.Condition(pool.AzureMachinePool, infrav1.SpecAppliedCondition)()).To(fixture.BeTrueCondition())
			expectNoRefusedWrite()
		},
		Entry("for an image",
			func(p *fixture.Pool) { s.Patch(p.Owner, "spec: {template: {spec: {version: v1.35.0}}}") }, 1),
		Entry("for a data disk", func(p *fixture.Pool) {
			s.Patch(p.AzureMachinePool,
				"spec: {template: {dataDisks: [{nameSuffix: a, diskSizeGB: 16}, {nameSuffix: b, diskSizeGB: 16}]}}")
		}, 2),
	)

	DescribeTable("moves to a size that has only NVMe, and back",
		func(mode string, variants azuresim.Variants) {
			playVariants(variants)
			pool := runningPool(1, "orchestrationMode: "+mode)
			for _, to := range []struct{ size, controller string }{
				{azuresim.SizeNVMe, "NVMe"}, {azuresim.SizeDefault, "SCSI"},
			} {
				old := pool.InstanceIDs()
				s.Patch(pool.AzureMachinePool, "spec: {template: {vmSize: %s}}", to.size)
				expectReplaced(pool, old)
				Expect(azure.Get(pool.Instances()[0].ID).Text("properties.storageProfile.diskControllerType")).
					To(Equal(to.controller))
				expectNoRefusedWrite()
				s.ExpectRest(pool.AzureMachinePool)
			}
		},
		func(mode string, variants azuresim.Variants) string {
			return fmt.Sprintf("in %s mode, where Azure picks the controller: %t",
				mode, variants.DiskControllerFollowsSize)
		},
		Entry(nil, "Uniform", azuresim.Variants{}),
		Entry(nil, "Flexible", azuresim.Variants{}),
		Entry(nil, "Uniform", azuresim.Variants{DiskControllerFollowsSize: true}),
	)
})
