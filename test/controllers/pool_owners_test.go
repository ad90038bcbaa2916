package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The owners of an AzureMachinePoolMachine", Label("pools"), func() {
	ownersOf := func(obj client.Object) func() []string {
		return func() (kinds []string) {
			for _, owner := range fixture.Fresh(s, obj).GetOwnerReferences() {
				kinds = append(kinds, owner.Kind)
			}
			return kinds
		}
	}

	It("are restored, and keep it through a foreground deletion until its node is drained", onServer, func() {
		name := strings.Repeat("too-long-for-a-label-", 3) + "nodes"
		s.Cluster("")
		pool := s.Pool(name, 1, "template: {osDisk: {osType: Windows}}")
		member := poolMember(name + "-0")
		pool.MoveTo(s.ID(azuresim.ScaleSets, "win-nodes"))
		expectPoolReady(pool, 1)
		s.Patch(member, "metadata: {ownerReferences: null}")
		s.Resync(pool.AzureMachinePool)
		Eventually(ownersOf(member)).Should(ConsistOf("AzureMachinePool", "Cluster", "Machine"))

		pool.HoldDrains(true)
		foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
		Expect(s.Client.Delete(ctx, s.Owner("Machine", member.Name), foreground)).To(Succeed())
		Expect(s.Client.Delete(ctx, pool.AzureMachinePool, foreground)).To(Succeed())
		Eventually(ownersOf(member)).Should(ConsistOf("Cluster"))
		s.ExpectUnready(pool.AzureMachinePool, "Deleting", "drain Machine")
		Consistently(pool.Members).Should(ConsistOf(HaveField("DeletionTimestamp", BeNil())))

		pool.HoldDrains(false)
		s.ExpectGone(pool.AzureMachinePool, member)
		Expect(azure.Exists(pool.ScaleSet)).To(BeFalse())
		Expect(s.Events()).NotTo(ContainElement(HavePrefix("LeftInAzure")))
	})

	It("do not keep it once its pool and its Machine are removed by force, except during a pause", func() {
		pool := runningPool(1, "")
		member := poolMember("workers-0")
		machine := s.Owner("Machine", "workers-0")
		Eventually(ownersOf(member)).Should(ContainElement("Machine"))
		pool.HoldDrains(true)
		s.WhileStopped(func() {
			s.Patch(s.Owner("Cluster", "demo"), "spec: {paused: true}")
			s.DropFinalizers(pool.AzureMachinePool)
			s.DropFinalizers(machine)
			s.Remove(pool.Owner)
			Eventually(ownersOf(member)).Should(ConsistOf("Cluster"))
		})
		s.Settle()
		Consistently(pool.Members).Should(ConsistOf(HaveField("DeletionTimestamp", BeNil())))

		s.Patch(s.Owner("Cluster", "demo"), "spec: {paused: false}")
		s.ExpectGone(member)
		expectLeft("workers is gone")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})
})
