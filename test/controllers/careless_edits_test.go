package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A careless edit destroys nothing", func() {
	var (
		cluster *infrav1.AzureCluster
		machine *infrav1.AzureMachine
	)
	BeforeEach(func() {
		cluster, machine = running(
			"networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}")
	})

	DescribeTable("when it renames",
		func(edit, field, undo string) {
			s.WhileStopped(func() {
				s.Patch(cluster, "spec: %s", undo) // Admission refuses a change from one name to another.
				s.Patch(cluster, "spec: %s", edit)
			})
			s.ExpectUnready(cluster, "PlaceChanged", field)
			s.ExpectUnready(machine, "PlaceChanged", "AzureCluster demo", field)

			s.Patch(cluster, "spec: %s", undo)
			s.ExpectReady(cluster, machine)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		},
		Entry("the group", "{resourceGroup: other}", "spec.resourceGroup", "{resourceGroup: null}"),
		Entry("the network", "{networkSpec: {vnet: {name: other}}}", "spec.networkSpec.vnet.name",
			"{networkSpec: {vnet: {name: null}}}"),
	)

	It("when it renames the group just before the deletion", func() {
		theirNetwork("other", "demo-vnet", "10.5")
		theirs := azure.Snapshot(azuresim.GroupID(s.Subscription, "other"))
		s.WhileStopped(func() {
			s.Patch(cluster, "spec: {resourceGroup: null}") // Admission refuses a change from one name to another.
			s.Patch(cluster, "spec: {resourceGroup: other}")
		})
		deleteAndExpect(theirs, cluster, machine)
	})

	It("when it replaces the objects with their manifests", func() {
		endpoint := cluster.Spec.ControlPlaneEndpoint
		providerID := machine.Spec.ProviderID
		s.Patch(cluster, `{metadata: {annotations: null, finalizers: null},
			spec: {controlPlaneEndpoint: null,
				networkSpec: {vnet: null, subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}}}`)
		s.Patch(machine, "{metadata: {annotations: null, finalizers: null}, spec: {providerID: null}}")

		s.ExpectReady(cluster, machine)
		Expect(cluster.Spec.ControlPlaneEndpoint).To(Equal(endpoint))
		Expect(machine.Spec.ProviderID).To(Equal(providerID))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		deleteAndExpect(nil, cluster, machine)
	})

	It("when it points the provider ID and the record at another machine's VM", func() {
		other := s.Worker("demo-1", "dataDisks: [{nameSuffix: data, diskSizeGB: 16}]")
		s.ExpectReady(other)
		s.WhileStopped(func() {
			s.Patch(machine, "spec: {providerID: null}")
			s.Patch(machine, "spec: {providerID: %q}", other.Spec.ProviderID)
			s.Annotate(machine, infrav1.RecordAnnotation,
				strings.ReplaceAll(machine.Annotations[infrav1.RecordAnnotation], "demo-0", "demo-1"))
		})
		s.ExpectUnready(machine, "InvalidSpec", "spec.providerID")

		s.Remove(machine)
		s.ExpectGone(machine)
		Expect(namesOf(azuresim.VirtualMachines, azuresim.Disks, azuresim.NetworkInterfaces)).
			To(And(HaveLen(4), HaveEach(HavePrefix("demo-1"))))
	})

	It("when it changes what Azure cannot", func() {
		s.Patch(machine, "spec: {vmSize: null}")
		s.Patch(machine, "spec: {vmSize: Standard_D4s_v3}")

		Eventually(s.Condition(machine, "SpecApplied")).
			Should(fixture.BeFalseCondition("NotApplied", "VM demo-0", "hardwareProfile.vmSize"))
		s.ExpectReady(machine)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})
})
