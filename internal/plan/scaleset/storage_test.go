package scaleset_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("A pool's storage", func() {
	var c *Cluster
	BeforeEach(func() { c = NewCluster("").Built() })
	storageOf := func(p *Pool) any {
		g, _ := p.Graph()
		return At(Convert[any](g.Resources[0].Want), "properties.virtualMachineProfile.storageProfile")
	}

	It("gets the caching None for a PremiumV2 disk, but only once the model is written anyway", func() {
		const disk = "dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: PremiumV2_LRS}}]"
		uncached := HaveKeyWithValue("dataDisks", ConsistOf(HaveKeyWithValue("caching", "None")))
		p := c.Pool("workers", "template: {"+disk+"}").Built()
		revision := p.Revision()
		Expect(storageOf(p)).To(uncached)

		By("leaving alone a scale set that an earlier release built")
		delete(p.Defaults, "uncachedDisks")
		Expect(storageOf(p)).To(HaveKeyWithValue("dataDisks", ConsistOf(Not(HaveKey("caching")))))
		Expect(p.Revision()).To(Equal(revision))
		Expect(storageOf(p.Edit("template: {image: {id: a}, " + disk + "}"))).To(uncached)
	})

	DescribeTable("names a disk controller only if the new size needs another",
		func(present string, offered []string, want OmegaMatcher) {
			p := c.Pool("workers", "").Built()
			Expect(storageOf(p)).NotTo(HaveKey("diskControllerType"))
			live := At(c.Azure.Properties(p.Read().ID), "virtualMachineProfile.storageProfile")
			live.(Object)["diskControllerType"] = present
			p.Launch.Catalog.Sizes["other"] = &arm.Size{VCPUs: 2, MemoryGB: 8, DiskControllers: offered}
			Expect(storageOf(p.Edit("template: {vmSize: other}")).(Object)["diskControllerType"]).To(want)
		},
		Entry(nil, "", []string{"NVMe"}, Equal("NVMe")),
		Entry(nil, "SCSI", []string{"NVMe"}, Equal("NVMe")),
		Entry(nil, "NVMe", nil, Equal("SCSI")),
		Entry(nil, "", nil, BeNil()),
		Entry(nil, "NVMe", []string{"SCSI", "NVMe"}, BeNil()),
	)

	It("cannot boot from a PremiumV2 disk", func() {
		p := c.Pool("workers", "template: {osDisk: {managedDisk: {storageAccountType: PremiumV2_LRS}}}")
		ExpectRefusal(p.Refusal(), "osDisk.managedDisk.storageAccountType")
	})
})
