package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The deletion of a pool", Label("pools"), func() {
	var pool *fixture.Pool
	BeforeEach(func() { pool = runningPool(2, "identity: SystemAssigned") })
	expectNothingLeft := func() {
		GinkgoHelper()
		s.ExpectGone(pool.AzureMachinePool)
		Eventually(pool.Members).Should(BeEmpty())
		Eventually(s.Objects).WithArguments(ctx, s.Namespace, "Machine").Should(BeEmpty())
		Expect(azure.List(s.Subscription, azuresim.ScaleSets, azuresim.RoleAssignments)).To(BeEmpty())
		Expect(puts()).To(BeEmpty())
	}
	azureCluster := func() *infrav1.AzureCluster { return &infrav1.AzureCluster{ObjectMeta: s.Named("demo")} }

	It("drains first, and brings no member back while Azure is slow", func() {
		creations := func() []faultproxy.Request {
			return s.Manager.Proxy.Requests(func(r faultproxy.Request) bool {
				return r.Namespace == s.Namespace && r.Verb == "create" && r.Resource == "azuremachinepoolmachines"
			})
		}
		before := len(creations())
		slow := azure.Hold(requests(http.MethodDelete, azuresim.ScaleSets))
		pool.HoldDrains(true)
		s.Remove(pool.AzureMachinePool)
		s.ExpectUnready(pool.AzureMachinePool, "Deleting", "drain Machine workers-0, workers-1", "exclude-node-draining")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		pool.HoldDrains(false)
		s.ExpectUnready(pool.AzureMachinePool, "Deleting", "scale set workers")
		Consistently(pool.Members).Should(And(HaveLen(2), HaveEach(HaveField("DeletionTimestamp", Not(BeNil())))))
		slow.Lift()

		expectNothingLeft()
		Expect(creations()).To(HaveLen(before))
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
			s.Remove(azureCluster())
			s.ExpectUnready(azureCluster(), "WaitingForMachines", "AzureMachinePools")
		}),
		Entry("the Secrets and the identity", func() {
			Eventually(func() []string { return fixture.Fresh(s, s.Credential).Finalizers }).ShouldNot(BeEmpty())
			s.Remove(s.Bootstrap, s.Credential, s.Identity)
		}),
		Entry("the namespace", func() { s.Remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}) }),
		Entry("the record", func() {
			s.WhileHalted(func() {
				s.Annotate(pool.AzureMachinePool, infrav1.RecordAnnotation, nil)
				s.Remove(pool.AzureMachinePool)
			})
		}),
	)

	It("of one Machine needs no valid cluster", func() {
		s.Patch(azureCluster(), "spec: {identityRef: null}")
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
			DeferCleanup(func() { s.Patch(s.Owner(kind, name), "metadata: {finalizers: null}") })
			s.Remove(owner, s.Owner("Machine", "workers-0"))
			s.ExpectUnready(pool.AzureMachinePool, "Deleting", kind+" "+name+" is being deleted")

			s.Remove(pool.AzureMachinePool)
			s.ExpectGone(pool.AzureMachinePool)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		},
		EntryDescription("from the %[1]s"),
		Entry(nil, "Cluster", "demo", func() client.Object { return azureCluster() }),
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
