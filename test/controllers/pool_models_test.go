package controllers_test

import (
	"fmt"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A roll-out near Azure's limit of ten models", Label("pools"), func() {
	const upgrade = "spec: {template: {spec: {version: v1.35.0}}}"
	var (
		pool   *fixture.Pool
		tokens int
		// fewest is the least number of instances that the pool has had since it was watched.
		fewest atomic.Int32
	)
	newToken := func() {
		tokens++
		rotateToken(tokens)
	}
	watchCount := func() {
		fewest.Store(int32(len(pool.Instances())))
		azure.After(azuresim.Match{Scope: s.Subscription, Writes: true}, func(azuresim.Request) {
			var staying int32
			for _, instance := range pool.Instances() {
				if instance.State != "Deleting" {
					staying++
				}
			}
			fewest.Store(min(fewest.Load(), staying))
		})
	}
	// spread builds a pool whose instances others have spread over models that differ in one field. The latest model is
	// the pool's own.
	spread := func(models, instancesEach int, field string) {
		pool = runningPool(0, "strategy: {rollingUpdate: {deletePolicy: Oldest}}")
		own := azure.Get(pool.ScaleSet).At(vmProfile + field)
		s.WhileStopped(func() {
			for n := 1; n <= models; n++ {
				var value any = fmt.Sprint("dXNlcg0", n)
				if n == models {
					value = own
				}
				change(pool.ScaleSet, func(set azuresim.Resource) { set.Set(vmProfile+field, value) })
				Expect(azure.SetCapacity(pool.ScaleSet, n*instancesEach)).To(Succeed())
			}
			scale(pool, models*instancesEach)
		})
		expectPoolReady(pool, models*instancesEach)
		Expect(azure.ModelsInUse(pool.ScaleSet)).To(Equal(models))
		watchCount()
	}
	// replaceNext lets the drain that is held go on. The join token rotates meanwhile, as it does in a slow roll-out.
	replaceNext := func() {
		GinkgoHelper()
		s.ExpectUnready(pool.AzureMachinePool, "ScaleSetModelOutOfDate", "drain")
		newToken()
		s.WhileStopped(func() {
			pool.HoldDrains(false)
			Eventually(pool.Members).Should(ContainElement(HaveField("DeletionTimestamp", Not(BeNil()))))
			pool.HoldDrains(true)
		})
		count := len(pool.Instances())
		old := pool.InstanceIDs()
		Eventually(pool.InstanceIDs).ShouldNot(ContainElements(old))
		Eventually(func() int { return len(pool.Instances()) }).Should(BeNumerically(">=", count))
	}

	DescribeTable("goes through while the token rotates, and never has an instance too few",
		func(models int) {
			spread(models, 2, "userData")
			old := pool.InstanceIDs()
			pool.HoldDrains(true)
			s.Patch(pool.Owner, upgrade)
			for range 3 {
				replaceNext()
			}
			pool.HoldDrains(false)
			expectReplaced(pool, old)
			Expect(fewest.Load()).To(BeEquivalentTo(len(old)))
			expectNoRefusedWrite()
		},
		Entry("from nine models", 9),
		Entry("from ten", 10),
	)

	It("is not held up if the instances cannot be moved to one model beforehand", func() {
		spread(6, 1, "userData")
		old := pool.InstanceIDs()
		refusal := azure.Refuse(azuresim.Match{Scope: s.Subscription, Action: "manualupgrade"}, azuresim.MissingRole())
		s.Patch(pool.Owner, upgrade)
		expectReplaced(pool, old)
		Expect(refusal.Hits()).To(Equal(1))
	})

	It("keeps up with a spec that changes again after every instance", Label("full"), func() {
		spread(1, 14, "userData")
		pool.HoldDrains(true)
		for size := range 12 {
			s.Patch(pool.AzureMachinePool, "spec: {template: {osDisk: {diskSizeGB: %d}}}", 50+size)
			replaceNext()
		}
		pool.HoldDrains(false)
		expectPoolReady(pool, 14)
		for _, instance := range pool.Instances() {
			Expect(azure.Get(instance.ID).At("properties.storageProfile.osDisk.diskSizeGB")).To(BeEquivalentTo(61))
		}
		Expect(fewest.Load()).To(BeEquivalentTo(14))
		expectNoRefusedWrite()
	})

	Context("that finds all ten in use by instances which cannot be moved", func() {
		const image = "storageProfile.imageReference.communityGalleryImageId"

		DescribeTable("removes one that is alone on an older model, if the new spec is refused",
			func(policy string, removed OmegaMatcher) {
				spread(10, 1, image)
				old := pool.InstanceIDs()
				s.Patch(pool.AzureMachinePool, "spec: {strategy: {rollingUpdate: {deletePolicy: %s}}}", policy)
				s.Patch(pool.Owner, upgrade)
				expectReplaced(pool, old)
				Expect(fewest.Load()).To(BeNumerically(">=", 9))
				var forModels []string
				Expect(s.Events()).To(ContainElement(
					And(HavePrefix("RemovingInstance"), ContainSubstring("ten models")), &forModels))
				Expect(forModels).To(ConsistOf(removed))
			},
			Entry("the oldest", "Oldest", HaveSuffix("workers-0")),
			Entry("and never the newest, which has the latest", "Newest", Not(HaveSuffix("workers-9"))),
		)

		It("does so too if a new token is refused", func() {
			pool = runningPool(1, "")
			s.Annotate(pool.Owner, capi.ReplicasManagedByAnnotation, "cluster-autoscaler")
			for n := 2; n <= 10; n++ {
				s.Patch(pool.AzureMachinePool, "spec: {template: {osDisk: {diskSizeGB: %d}}}", 50+n)
				Eventually(inAzure(pool.ScaleSet, vmProfile+"storageProfile.osDisk.diskSizeGB")).
					Should(BeEquivalentTo(50 + n))
				Expect(azure.SetCapacity(pool.ScaleSet, n)).To(Succeed())
				expectPoolReady(pool, n)
			}
			old := pool.InstanceIDs()
			watchCount()
			newToken()
			s.ExpectUnready(pool.AzureMachinePool, "ScaleSetModelOutOfDate", "ten models", "delete the Machines")
			Expect(pool.InstanceIDs()).To(Equal(old), "nothing is removed while an autoscaler owns the count")

			s.Annotate(pool.Owner, capi.ReplicasManagedByAnnotation, nil)
			Eventually(pool.InstanceIDs).ShouldNot(ContainElement(BeElementOf(old[:9])))
			expectPoolReady(pool, 10)
			Expect(fewest.Load()).To(BeEquivalentTo(9))
		})

		It("removes none if each model has several, and says what would help", Label("full"), func() {
			spread(10, 2, image)
			old := pool.InstanceIDs()
			s.Patch(pool.Owner, upgrade)
			s.ExpectUnready(pool.AzureMachinePool, "ScaleSetModelOutOfDate", "ten models", "delete the Machines")
			Expect(pool.InstanceIDs()).To(Equal(old))

			s.Remove(s.Owner("Machine", "workers-0"), s.Owner("Machine", "workers-1"))
			expectReplaced(pool, old)
		})
	})
})
