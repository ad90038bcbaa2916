package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The deletion of a pool", Label("pools"), func() {
	var pool *fixture.Pool
	BeforeEach(func() { pool = runningPool(2, "identity: SystemAssigned") })
	expectNothingLeft := func() {
		GinkgoHelper()
		s.ExpectGone(pool.AzureMachinePool)
		Eventually(pool.Members).Should(BeEmpty())
		Eventually(s.Machines).Should(BeEmpty())
		Expect(azure.List(s.Subscription, azuresim.ScaleSets, azuresim.RoleAssignments)).To(BeEmpty())
		Expect(puts()).To(BeEmpty())
	}

	It("drains first, and brings no member back while Azure is slow", func() {
		before := len(s.KubernetesWrites())
		slow := azure.Hold(requests(http.MethodDelete, azuresim.ScaleSets))
		pool.HoldDrains(true)
		s.Remove(pool.AzureMachinePool)
		s.ExpectUnready(pool.AzureMachinePool, "Deleting",
			"drain Machine workers-0, workers-1", "exclude-node-draining")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		pool.HoldDrains(false)
		s.ExpectUnready(pool.AzureMachinePool, "Deleting", "scale set workers")
		Consistently(pool.Members).Should(And(HaveLen(2), HaveEach(HaveField("DeletionTimestamp", Not(BeNil())))))
		slow.Lift()

		expectNothingLeft()
		Expect(s.KubernetesWrites()[before:]).NotTo(ContainElement(MatchRegexp(`(?i)^create AzureMachinePoolMachine`)))
		Expect(azure.Writes(s.Subscription)).To(HaveLen(2), "the role assignment, and the scale set whole")
	})

	DescribeTable("ends, leaves nothing and creates nothing, whatever went first",
		func(first func()) {
			first()
			s.Remove(pool.Owner, pool.AzureMachinePool)
			expectNothingLeft()
		},
		Entry("the last update, which failed", func() {
			azure.FailNewInstances(requests("", ""), azuresim.ExtensionFailed())
			pool.HoldDrains(true)
			scale(pool, 3)
			s.ExpectUnready(pool.AzureMachinePool, "Failed", "VMExtensionProvisioningError")
			Expect(azure.Get(pool.ScaleSet).Text("properties.provisioningState")).To(Equal("Failed"))
			s.Remove(pool.AzureMachinePool)
			s.ExpectUnready(pool.AzureMachinePool, "Deleting")
			pool.HoldDrains(false)
		}),
		Entry("the scale set, which is not rebuilt", func() {
			Expect(azure.Delete(pool.ScaleSet)).To(Succeed())
			s.Resync(pool.AzureMachinePool)
			s.ExpectUnready(pool.AzureMachinePool, "ResourceGone", "Delete the MachinePool")
			s.Remove(s.Owner("Machine", "workers-0"))
			s.ExpectGone(s.Owner("Machine", "workers-0"))
		}),
		Entry("the Cluster, for which nothing is drained", func() {
			pool.HoldDrains(true)
			s.Remove(s.Owner("Cluster", "demo"))
		}),
		Entry("the AzureCluster, which waits", func() {
			s.Remove(ownAzureCluster())
			s.ExpectUnready(ownAzureCluster(), "WaitingForMachines", "AzureMachinePools")
		}),
		Entry("the Secrets and the identity", func() {
			Eventually(finalizersOf(s.Credential)).ShouldNot(BeEmpty())
			s.Remove(s.Bootstrap, s.Credential, s.Identity)
		}),
		Entry("the namespace", onServer, func() { s.RemoveNamespace() }),
		Entry("the record", func() {
			s.WhileStopped(func() {
				loseRecords(pool.AzureMachinePool)
				s.Remove(pool.AzureMachinePool)
			})
		}),
	)

	It("of one Machine needs no valid cluster", func() {
		s.Patch(ownAzureCluster(), "spec: {identityRef: null}")
		Eventually(s.Ready(pool.AzureMachinePool)).Should(HaveField("Message", ContainSubstring("identityRef")))
		s.Remove(s.Owner("Machine", "workers-0"))
		s.ExpectGone(s.Owner("Machine", "workers-0"))
		Expect(pool.InstanceIDs()).To(ConsistOf("1"))
	})

	It("can leave the scale set in Azure", func() {
		s.Annotate(pool.AzureMachinePool, infrav1.DeletionPolicyAnnotation, "keep-all")
		s.Remove(pool.AzureMachinePool)
		s.ExpectGone(pool.AzureMachinePool)
		Eventually(pool.Members).Should(BeEmpty())
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	DescribeTable("keeps every instance under keep-all when the garbage collector reaches a Machine first",
		func(kind, name string, kept func() client.Object) {
			s.Annotate(kept(), infrav1.DeletionPolicyAnnotation, "keep-all")
			owner := s.Owner(kind, name)
			s.Patch(owner, "metadata: {finalizers: [example.com/hold]}")
			DeferCleanup(func() { s.DropFinalizers(s.Owner(kind, name)) })
			s.Remove(owner, s.Owner("Machine", "workers-0"))
			s.ExpectUnready(pool.AzureMachinePool, "Deleting", kind+" "+name+" is being deleted")

			s.Remove(pool.AzureMachinePool)
			s.ExpectGone(pool.AzureMachinePool)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		},
		EntryDescription("from the %[1]s"),
		Entry(nil, "Cluster", "demo", func() client.Object { return ownAzureCluster() }),
		Entry(nil, "MachinePool", "workers", func() client.Object { return pool.AzureMachinePool }),
	)

	It("waits while the Cluster is paused, and leaves Azure alone for a move", func() {
		s.Patch(s.Owner("Cluster", "demo"), "spec: {paused: true}")
		Eventually(s.Condition(pool.AzureMachinePool, "Paused")).Should(fixture.BeTrueCondition())
		Expect(pool.Annotations).NotTo(HaveKey(capi.BlockMoveAnnotation))
		members := fixture.Must(pool.Members())
		s.Remove(s.Owner("Machine", "workers-0"))
		Consistently(pool.Members).Should(HaveLen(2))

		for _, member := range members {
			s.Annotate(&member, capi.DeleteForMoveAnnotation, "")
			s.Remove(&member)
		}
		s.Annotate(pool.AzureMachinePool, capi.DeleteForMoveAnnotation, "")
		s.Remove(pool.AzureMachinePool)
		s.ExpectGone(pool.AzureMachinePool)
		Eventually(pool.Members).Should(BeEmpty())
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})
})
