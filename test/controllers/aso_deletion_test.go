package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Deleting an AKS cluster of the ASO kinds", Label("aso"), func() {
	DescribeTable("ends, leaves nothing and creates nothing",
		func(remove func(*asoAKS)) {
			a := runningASO(asoManifests{})
			remove(a)
			s.ExpectGone(a.objects()...)
			Expect(namesOf()).To(BeEmpty())
			Expect(puts()).To(BeEmpty())
			s.Remove(a.credential)
			s.ExpectGone(a.credential)
		},
		Entry("in Cluster API's order", func(a *asoAKS) {
			a.deleteInOrder()
			Expect(deletes().IDs()).To(Equal([]string{s.AKS(), s.Group()}))
		}),
		Entry("with everything at once, the credential first, and a restart on the way", func(a *asoAKS) {
			hold := azure.Hold(requests(http.MethodDelete, azuresim.ManagedClusters))
			s.Remove(a.credential, a.owner, a.plane, a.cluster, a.system, a.user)
			s.ExpectUnready(a.plane, infrav1.DeletingReason, "AKS cluster demo")
			s.RestartControllers()
			Consistently(finalizersOf(a.credential)).ShouldNot(BeEmpty())
			hold.Lift()
		}),
		Entry("with the namespace", onServer, func(*asoAKS) { s.RemoveNamespace() }),
		Entry("after the AKS cluster was deleted by hand", func(a *asoAKS) {
			Expect(azure.Delete(s.AKS())).To(Succeed())
			s.Resync(a.objects()...)
			s.ExpectUnready(a.plane, infrav1.ResourceGoneReason, "AKS cluster demo")
			s.ExpectUnready(a.user, infrav1.WaitingForControlPlaneReason)
			a.deleteInOrder()
		}),
		Entry("while the group is being deleted by hand", func(a *asoAKS) {
			finish := fixture.Must(azure.DeleteSlowly(s.Group()))
			s.Remove(a.owner, a.system, a.user)
			s.ExpectUnready(a.plane, infrav1.AzureBusyReason, "ResourceGroupBeingDeleted")
			finish()
		}),
	)

	It("keeps the last system pool, and the group of a running cluster", func() {
		a := runningASO(asoManifests{})
		s.SetResources(a.system, s.PoolManifest("system", "User", ""))
		s.ExpectUnready(a.system, infrav1.LastSystemPoolReason)
		s.Remove(a.system, a.cluster)
		s.ExpectUnready(a.system, infrav1.LastSystemPoolReason)
		s.ExpectUnready(a.cluster, infrav1.WaitingForControlPlaneReason, "deleting Cluster demo")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		s.SetResources(a.user, s.PoolManifest("user", "System", ""))
		s.ExpectGone(a.system)
		Expect(namesOf(azuresim.AgentPools)).To(ConsistOf("user"))
	})

	It("never writes to a group and network that it is told to skip", func() {
		a := newASO(asoManifests{
			cluster: append(asoNetwork(skip), s.GroupManifest("", skip)),
			system:  []string{s.PoolManifest("system", "System", asoSubnet)},
			user:    []string{s.PoolManifest("user", "User", asoSubnet)},
		})
		s.ExpectUnready(a.cluster, infrav1.ResourceNotFoundReason)
		network := azuresim.Resource{"id": s.ID(azuresim.VirtualNetworks, "net"), "location": "westus2"}
		network.Set("properties.addressSpace.addressPrefixes", []string{"10.8.0.0/16"})
		network.Append("properties.subnets",
			map[string]any{"name": "nodes", "properties": map[string]any{"addressPrefix": "10.8.0.0/24"}})
		seed(azuresim.Resource{"id": s.Group(), "location": "westus2"}, network)
		a.expectReady()

		a.deleteInOrder()
		Expect(azure.Writes(s.Subscription).IDs()).To(HaveEach(s.AKS()))
		Expect(namesOf()).To(ConsistOf("demo", "net", "nodes"))
	})

	It("leaves a detached cluster with its pools and group, also when the edit was never applied", func() {
		a := runningASO(asoManifests{})
		s.SetResources(a.plane, s.AKSManifest("unknownReference: {armId: a}", detach))
		s.ExpectUnready(a.plane, infrav1.InvalidSpecReason)
		a.deleteInOrder()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		Eventually(s.Events).Should(ContainElements(ContainSubstring("stays in Azure: agent pool user"),
			ContainSubstring("stays in Azure: resource group demo")))
	})

	It("follows the deletion policy of the AzureASOManagedCluster", func() {
		a := runningASO(asoManifests{})
		s.Annotate(a.cluster, infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyKeepAll)
		a.deleteInOrder()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("deletes a pool's other resources, but does not wait for a subnet that AKS holds", func() {
		network := asoNetwork()
		a := runningASO(asoManifests{
			cluster: []string{s.GroupManifest("", detach), network[0]},
			system:  []string{s.PoolManifest("system", "System", asoSubnet), network[1]},
			user:    []string{s.PoolManifest("user", "User", asoSubnet), appIdentity()},
		})
		a.deleteInOrder()
		Expect(namesOf()).To(ConsistOf("demo"))
	})

	It("lets a credential be replaced by deleting and creating it, and releases one that is no longer used", func() {
		a := runningASO(asoManifests{})
		s.Remove(a.credential)
		s.ExpectGone(a.credential)
		s.ExpectUnready(a.plane, infrav1.CredentialNotFoundReason, "aso-credential")
		a.credential = s.ASOCredential("aso-credential")
		a.expectReady()

		other := s.ASOCredential("other")
		finalizers := finalizersOf(other)
		s.SetResources(a.user, s.PoolManifest("user", "User", "", "credential-from: other"))
		Eventually(finalizers).Should(ConsistOf(infrav1.InlineSecretFinalizer))
		s.ExpectReady(a.user)
		s.WhileStopped(func() { s.SetResources(a.user, s.PoolManifest("user", "User", "")) })
		Eventually(finalizers).Should(BeEmpty())
		Expect(other.Labels).To(BeEmpty())
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})
})
