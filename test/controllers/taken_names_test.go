package controllers_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A name that is taken", func() {
	DescribeTable("blocks a machine, which then deletes nothing",
		func(t azuresim.Type, name string) {
			s.ExpectReady(s.Cluster(""))
			seed(azuresim.Resource{"id": s.ID(t, name)})
			azure.ForgetRequests(s.Subscription)

			machine := s.Worker("demo-0", "")
			s.ExpectUnready(machine, "NotOwned", name)
			s.Remove(machine)
			s.ExpectGone(machine)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		},
		Entry("by a VM", azuresim.VirtualMachines, "demo-0"),
		Entry("by a disk", azuresim.Disks, "demo-0_OSDisk"),
	)

	DescribeTable("by a cluster of another namespace blocks the newcomer, which then deletes nothing",
		func(prepare func()) {
			first, original := running("")
			prepare()
			before := azure.Snapshot(s.Subscription)
			elsewhere := otherTenant(s.Name)

			second := elsewhere.Cluster("")
			elsewhere.ExpectUnready(second, "NotOwned", "resource group demo")
			Expect(elsewhere.Ready(second)()).
				To(HaveField("Message", Not(ContainSubstring("elete"))), "it advises harm")
			twin := elsewhere.Worker("demo-0", "providerID: "+original.Spec.ProviderID)
			elsewhere.ExpectUnready(twin, "NotOwned", "demo-0")
			elsewhere.Remove(twin)
			elsewhere.ExpectGone(twin)
			elsewhere.Patch(second, "metadata: {finalizers: [%s], annotations: {%s: %q}}",
				infrav1.ClusterFinalizer, infrav1.RecordAnnotation, first.Annotations[infrav1.RecordAnnotation])
			elsewhere.Remove(second)

			elsewhere.ExpectGone(second)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
			Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
		},
		Entry("if capaz made the resources", func() {}),
		Entry("if CAPZ did, with no namespace in its tags", func() {
			removeOwnerTags()
		}),
	)

	Context("by a shortened Windows name that CAPZ gave", func() {
		expectRefused := func(name string, newcomer func() conditions.Object) {
			GinkgoHelper()
			s.Settle()
			removeOwnerTagsOfNodes()
			azure.ForgetRequests(s.Subscription)
			second := newcomer()
			s.ExpectUnready(second, "NotOwned", name, "shortened alike")
			s.Remove(second)
			s.ExpectGone(second)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		}

		It("blocks a second pool, which then deletes nothing", Label("pools"), func() {
			const windows = "template: {osDisk: {osType: Windows}}"
			s.Cluster("")
			first := s.Pool("prod-a-windows", 1, windows)
			first.MoveTo(s.ID(azuresim.ScaleSets, "win-ndows"))
			expectPoolReady(first, 1)
			expectRefused("win-ndows", func() conditions.Object {
				return s.Pool("prod-b-windows", 2, windows).AzureMachinePool
			})
			s.Resync(first.AzureMachinePool)
			expectPoolReady(first, 1)
		})

		It("blocks a second machine, which then deletes nothing", func() {
			const windows = "osDisk: {osType: Windows}"
			s.ExpectReady(s.Cluster(""), s.Worker("demo-windows-a-12345", windows))
			expectRefused("demo-wind-12345", func() conditions.Object {
				return s.Worker("demo-windows-b-12345", windows)
			})
		})
	})

	It("by a cluster that rebuilt a vanished group keeps the first cluster from deleting in it", func() {
		first := readyCluster("")
		Expect(azure.Delete(s.Group())).To(Succeed())
		elsewhere := otherTenant(s.Name)
		elsewhere.ExpectReady(elsewhere.Cluster(""))

		deleteAndExpect(azure.Snapshot(s.Subscription), first)
	})

	DescribeTable("by another cluster's group is shared, and outlives that cluster", func(listLag time.Duration) {
		first := readyCluster("")
		setListLag(listLag)
		guest := otherTenant("guest")
		second := guest.Cluster("resourceGroup: demo")
		guest.ExpectReady(second)

		s.Remove(first)
		s.ExpectGone(first)

		Expect(namesOf(azuresim.VirtualNetworks, azuresim.LoadBalancers)).To(ConsistOf("guest-vnet", "guest-public-lb"))
		Eventually(s.Events).Should(
			ContainElement(And(HavePrefix("LeftInAzure: another cluster"), ContainSubstring("resource group demo"))))
		guest.ExpectRest(second)
	},
		Entry("if the group's list shows that", time.Duration(0)),
		Entry("if that is too new for the list", time.Hour),
	)

	It("by another cluster's resource that only the group's list still shows does not keep the group", func() {
		cluster := s.Cluster("")
		theirs := azuresim.Resource{"id": s.ID(azuresim.RouteTables, "guest")}
		s.ExpectReady(cluster)
		theirs.SetTag(graph.ClusterTagPrefix+"guest", "owned")
		seed(theirs)
		azure.Before(azuresim.Match{ID: theirs.ID(), Times: 1}, func(azuresim.Request) {
			_ = azure.Delete(theirs.ID())
		})

		s.Remove(cluster)
		s.ExpectGone(cluster)
		Expect(namesOf()).To(BeEmpty())
	})
})
