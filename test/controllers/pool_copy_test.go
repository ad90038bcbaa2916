package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A copy of an AzureMachinePoolMachine", Label("pools"), func() {
	var pool *fixture.Pool
	BeforeEach(func() { pool = runningPool(1, "") })

	// copyMember keeps the labels, the finalizer and the owners.
	copyMember := func(original, name string) *infrav1.AzureMachinePoolMachine {
		GinkgoHelper()
		obj := fixture.Fresh(s, poolMember(original))
		obj.Name, obj.UID, obj.ResourceVersion = name, "", ""
		return fixture.Create(s, obj)
	}
	expectUnharmed := func(original string) {
		GinkgoHelper()
		s.Resync(pool.AzureMachinePool)
		s.ExpectReady(pool.AzureMachinePool, poolMember(original))
		Expect(pool.Spec.ProviderIDList).To(HaveLen(1))
		Expect(pool.Status.Replicas).To(HaveValue(BeEquivalentTo(1)))
		Expect(fixture.Fresh(s, s.Owner("Machine", original)).GetDeletionTimestamp()).To(BeNil())
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	}

	It("says what it is, counts for nothing, and goes without the instance", func() {
		copied := copyMember("workers-0", "a-copy")
		s.ExpectUnready(copied, "NotOwned", "a copy of AzureMachinePoolMachine workers-0")
		Eventually(s.Machines).Should(HaveLen(2))
		expectUnharmed("workers-0")
		Expect(fixture.Fresh(s, copied).Status).
			To(And(HaveField("Ready", false), HaveField("Initialization", BeZero())))
		Expect(fixture.Fresh(s, s.Owner("Machine", "a-copy")).GetDeletionTimestamp()).To(BeNil())

		s.Remove(copied)
		s.ExpectGone(copied, s.Owner("Machine", "a-copy"))
		expectUnharmed("workers-0")
	})

	It("takes nothing along when it is deleted before the manager has seen it", func() {
		s.WhileStopped(func() { s.Remove(copyMember("workers-0", "workers-00")) })
		s.ExpectGone(poolMember("workers-00"))
		expectUnharmed("workers-0")
	})

	It("that was ready keeps its Machine for as long as the instance needs its Node", func() {
		copied := poolMember("workers-00")
		machine := s.Owner("Machine", "workers-00")
		s.WhileStopped(func() {
			s.PatchStatus(copyMember("workers-0", copied.Name), "{ready: true, initialization: {provisioned: true}}")
			Eventually(s.Machines).Should(And(
				HaveLen(2), HaveEach(HaveField("Object", HaveKeyWithValue("spec", HaveKey("providerID"))))))
		})
		s.ExpectUnready(copied, "NotOwned")
		Expect(copied.Status.Ready).To(BeFalse())

		s.Remove(copied)
		s.ExpectGone(copied)
		expectUnharmed("workers-0")
		Expect(fixture.Fresh(s, machine).GetDeletionTimestamp()).To(BeNil())

		scale(pool, 0)
		s.ExpectGone(machine)
	})

	It("is the later of two that are not named after the instance", func() {
		s.WhileStopped(func() {
			copyMember("workers-0", "z-first")
			s.DropFinalizers(poolMember("workers-0"))
			s.Remove(s.Owner("Machine", "workers-0"))
			s.ExpectGone(poolMember("workers-0"), s.Owner("Machine", "workers-0"))
			// Creation times are in whole seconds.
			s.Wait(time.Second)
			copyMember("z-first", "a-later")
		})
		s.ExpectUnready(poolMember("a-later"), "NotOwned", "z-first")
		expectUnharmed("z-first")
	})
})
