package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("What has vanished from Azure", func() {
	It("is reported and not rebuilt, if it is the group", func() {
		cluster, machine := running("")
		Expect(azure.Delete(s.Group())).To(Succeed())
		s.Touch(cluster)

		s.ExpectUnready(cluster, "ResourceGone", "resource group demo", "Delete the Cluster")
		s.ExpectUnready(machine, "ResourceGone", "VM demo-0")

		By("not even once status and record are lost, one after the other")
		s.WhileStopped(func() { s.PatchStatus(cluster, "null") })
		s.ExpectUnready(cluster, "ResourceGone")
		s.WhileStopped(func() {
			s.PatchStatus(cluster, "{ready: true, conditions: null}")
			loseRecords(cluster)
		})
		s.ExpectUnready(cluster, "ResourceGone")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("fails the machine if it is the VM, whose leftovers go with the Machine", func() {
		_, machine := running("")
		Expect(azure.DeleteVMOnly(s.ID(azuresim.VirtualMachines, "demo-0"))).To(Succeed())
		s.Touch(machine)

		s.ExpectUnready(machine, "ResourceGone", "VM demo-0", "Delete the Machine")
		Expect(machine.Status).To(And(
			HaveField("Ready", false), HaveField("VMState", infrav1.ProvisioningStateDeleted),
			HaveField("FailureReason", infrav1.UpdateMachineError)))
		Expect(namesOf(azuresim.Disks, azuresim.NetworkInterfaces)).To(HaveLen(3))

		By("also after kubectl replace has taken all but the status")
		s.Patch(machine, "{metadata: {annotations: null, finalizers: null}, spec: {providerID: null}}")
		s.ExpectUnready(machine, "ResourceGone")
		Expect(machine.Finalizers).To(ConsistOf(infrav1.MachineFinalizer))

		s.Remove(machine)
		s.ExpectGone(machine)
		Expect(namesOf(azuresim.Disks, azuresim.NetworkInterfaces)).To(BeEmpty())
		Expect(puts()).To(BeEmpty())
	})

	It("is ready again if it was only a read that lagged", func() {
		_, machine := running("")
		lag := azure.Refuse(requests(http.MethodGet, azuresim.VirtualMachines),
			azuresim.Error{Status: http.StatusNotFound, Code: "ResourceNotFound"})
		s.Touch(machine)
		s.ExpectUnready(machine, "ResourceGone")

		lag.Lift()
		s.ExpectReady(machine)
		Expect(machine.Status).To(And(HaveField("Ready", true), HaveField("FailureReason", BeEmpty())))
	})

	It("is made again if it is a lesser part", func() {
		cluster, _ := running("")
		gateway := s.ID(azuresim.NATGateways, "demo-node-natgw")
		subnet := azuresim.Subnets.ID(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "demo-node-subnet")
		Expect(azure.DetachAndDelete(gateway)).To(Succeed())
		s.Touch(cluster)

		Eventually(inAzure(subnet, "properties.natGateway.id")).Should(Equal(gateway))
		s.ExpectReady(cluster)
	})
})
