package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("An AzureMachine whose Machine is removed by force", func() {
	var machine *infrav1.AzureMachine
	owners := func() []metav1.OwnerReference { return fixture.Fresh(s, machine).OwnerReferences }

	BeforeEach(func() {
		_, machine = running("")
		s.Patch(s.Owner("Machine", machine.Name), "metadata: {finalizers: [machine.cluster.x-k8s.io]}")
		Eventually(owners).Should(ConsistOf(HaveField("Kind", "Machine"), HaveField("Kind", "Cluster")))
	})

	It("goes with its VM, if that ends a deletion which was stuck", func() {
		s.Remove(s.Owner("Machine", machine.Name))
		Eventually(owners).Should(ConsistOf(HaveField("Kind", "Machine")))

		s.DropFinalizers(s.Owner("Machine", machine.Name))
		s.ExpectGone(machine)
		Expect(namesOf(azuresim.VirtualMachines)).To(BeEmpty())
	})

	It("says so if the manager did not see it, and goes with its VM as soon as the Cluster is being deleted", func() {
		s.WhileStopped(func() {
			s.DropFinalizers(s.Owner("Machine", machine.Name))
			s.Remove(s.Owner("Machine", machine.Name))
			Eventually(owners).Should(ConsistOf(HaveField("Kind", "Cluster")))
		})
		s.ExpectUnready(machine, infrav1.WaitingForOwnerReason, "delete this object to delete the VM")
		Expect(deletes()).To(BeEmpty())

		cluster := s.Owner("Cluster", s.Name)
		s.Patch(cluster, "metadata: {finalizers: [example.com/cluster-api]}")
		defer s.DropFinalizers(cluster)
		s.Remove(cluster)
		s.ExpectGone(machine)
		Expect(namesOf(azuresim.VirtualMachines)).To(BeEmpty())
	})
})
