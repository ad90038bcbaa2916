package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Deleting an AKS cluster of the managed kinds", Label("managed"), func() {
	It("asks for no pool's deletion when Cluster API takes the cluster apart", onServer, func() {
		a := runningManaged("extensions: [{name: flux, extensionType: microsoft.flux}]", "")
		deleteClusterInTurns([]client.Object{a.system, a.user}, []client.Object{a.plane}, []client.Object{a.cluster})
		Expect(azure.Writes(s.Subscription).IDs()).To(Equal([]string{s.Group()}))
		Expect(azure.List(s.Subscription)).To(BeEmpty())
	})

	DescribeTable("ends, and leaves nothing, when the first to go is", func(first func(*managedAKS) []client.Object) {
		a := runningManaged("", "")
		a.deleteAll(first(a)...)
		Expect(azure.List(s.Subscription)).To(BeEmpty())
	},
		Entry("the pools", func(a *managedAKS) []client.Object { return []client.Object{a.system, a.user} }),
		Entry("the control plane", func(a *managedAKS) []client.Object { return []client.Object{a.plane, a.system} }),
		Entry("the identity and its Secret", func(*managedAKS) []client.Object {
			return []client.Object{s.Identity, s.Credential}
		}),
	)

	It("never writes to a network that was there before", func() {
		network := azuresim.Resource{"id": s.ID(azuresim.VirtualNetworks, "theirs")}
		network.Set("properties.addressSpace.addressPrefixes", []string{"172.16.0.0/16"})
		network.Append("properties.subnets",
			map[string]any{"name": "nodes", "properties": map[string]any{"addressPrefix": "172.16.1.0/24"}})
		seed(network)
		before := azure.Snapshot(s.Subscription)

		a := newManaged("virtualNetwork: {name: theirs, subnet: {name: nodes}}", "")
		a.expectReady()
		Expect(s.Condition(a.plane, infrav1.SpecAppliedCondition)()).To(fixture.BeTrueCondition(),
			"the schema's default ranges are nobody's wish")
		a.deleteAll()

		Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
		Expect(azure.Writes(s.Subscription).IDs()).To(HaveEach(HavePrefix(s.AKS())))
	})

	It("deletes a pool by itself, and the last system pool once there is another", func() {
		a := runningManaged("", "")
		s.Remove(a.user, a.system)
		s.ExpectGone(a.user)
		s.ExpectUnready(a.system, infrav1.LastSystemPoolReason, "add another pool")
		Expect(azure.Writes(s.Subscription).IDs()).To(Equal([]string{s.AgentPool("user")}))

		s.ExpectReady(s.ManagedPool("next", infrav1.PoolModeSystem))
		s.ExpectGone(a.system)
		Expect(namesOf(azuresim.AgentPools)).To(ConsistOf("next"))
	})

	It("deletes a pool whose object went while the cluster was being created with it", func() {
		network := azure.Hold(requests(http.MethodPut, azuresim.VirtualNetworks))
		creation := azure.Hold(requests(http.MethodPut, azuresim.ManagedClusters))
		a := newManaged("", "")
		Eventually(finalizersOf(a.user)).ShouldNot(BeEmpty())
		network.Lift()
		Eventually(func() bool { return azure.Exists(s.AgentPool("user")) }).Should(BeTrue())
		s.Remove(a.user)
		s.ExpectUnready(a.user, infrav1.AzureBusyReason)
		creation.Lift()
		s.ExpectGone(a.user)
		Expect(azure.Exists(s.AgentPool("user"))).To(BeFalse())
	})

	It("lets a pool go while Azure keeps refusing the cluster", func() {
		refusal := azure.Refuse(requests(http.MethodPut, azuresim.ManagedClusters), azuresim.MissingRole())
		a := newManaged("", "")
		s.ExpectUnready(a.plane, infrav1.NotAuthorizedReason)
		s.ExpectUnready(a.user, infrav1.WaitingForControlPlaneReason, "waiting for the AKS cluster")
		s.Remove(a.user)
		s.ExpectGone(a.user)
		refusal.Lift()
		s.ExpectReady(a.plane)
		Expect(namesOf(azuresim.AgentPools)).To(ConsistOf("system"))
	})

	DescribeTable("by hand is never undone, and the objects can still go", func(id func() string) {
		a := runningManaged("", "")
		// With the controllers running, one could read the cluster before this and its pool after.
		s.WhileStopped(func() { Expect(azure.Delete(id())).To(Succeed()) })
		s.Patch(a.plane, "spec: {additionalTags: {a: b}}")
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 2}")
		s.ExpectUnready(a.plane, infrav1.ResourceGoneReason, "not rebuilt")
		s.ExpectUnready(a.user, infrav1.ResourceGoneReason, "not rebuilt")
		Expect(s.Condition(a.plane, infrav1.AvailableCondition)()).
			To(fixture.BeFalseCondition(infrav1.ResourceGoneReason))

		s.Remove(a.system)
		s.ExpectGone(a.system)
		a.deleteAll()
		Expect(puts()).To(BeEmpty())
		Expect(azure.List(s.Subscription)).To(BeEmpty())
	},
		Entry("with its group", func() string { return s.Group() }),
		Entry("in a group that survives", func() string { return s.AKS() }),
	)

	It("finds everything from the spec when CAPZ has left no record", func() {
		a := runningManaged("virtualNetwork: {resourceGroup: network}", "")
		s.WhileStopped(func() {
			loseRecords(a.plane, a.system, a.user)
			s.Remove(a.user, a.plane)
		})
		a.deleteAll()
		Expect(azure.List(s.Subscription)).To(BeEmpty())
	})

	It("leaves all in Azure under the policy that says so", func() {
		a := runningManaged("", "")
		s.Annotate(a.plane, infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyKeepAll)
		a.deleteAll()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		expectLeft("AKS cluster demo")
	})
})
