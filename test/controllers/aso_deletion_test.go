package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Deletion with the inline AKS API", Label("inline"), func() {
	const skip, detach = "reconcile-policy: skip", "reconcile-policy: detach-on-delete"

	DescribeTable("ends, leaves nothing and creates nothing",
		func(remove func(*inlineAKS)) {
			a := runningInline(inlineManifests{})
			remove(a)
			s.ExpectGone(a.objects()...)
			Expect(namesOf()).To(BeEmpty())
			Expect(puts()).To(BeEmpty())
			s.Remove(a.credential)
			s.ExpectGone(a.credential)
		},
		Entry("in Cluster API's order", func(a *inlineAKS) {
			a.deleteInOrder()
			Expect(deletes().IDs()).To(Equal([]string{inlineID(), s.Group()}))
		}),
		Entry("with everything at once, the credential first, and a restart on the way", func(a *inlineAKS) {
			hold := azure.Hold(requests(http.MethodDelete, azuresim.ManagedClusters))
			s.Remove(a.credential, a.owner, a.plane, a.cluster, a.system, a.user)
			s.ExpectUnready(a.plane, infrav1.DeletingReason, "AKS cluster demo")
			suite.WhileHalted(func() {})
			Consistently(func() []string { return fixture.Fresh(s, a.credential).Finalizers }).ShouldNot(BeEmpty())
			hold.Lift()
		}),
		Entry("with the namespace", func(*inlineAKS) { s.Remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}) }),
		Entry("after the AKS cluster was deleted by hand", func(a *inlineAKS) {
			Expect(azure.Delete(inlineID())).To(Succeed())
			s.Resync(a.objects()...)
			s.ExpectUnready(a.plane, infrav1.ResourceGoneReason, "AKS cluster demo")
			s.ExpectUnready(a.user, infrav1.WaitingForControlPlaneReason)
			a.deleteInOrder()
		}),
		Entry("while the group is being deleted by hand", func(a *inlineAKS) {
			finish := fixture.Must(azure.DeleteSlowly(s.Group()))
			s.Remove(a.owner, a.system, a.user)
			s.ExpectUnready(a.plane, infrav1.AzureBusyReason, "ResourceGroupBeingDeleted")
			finish()
		}),
	)

	It("keeps the last system pool, and the group of a running cluster", func() {
		a := runningInline(inlineManifests{})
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
		a := newInline(inlineManifests{
			cluster: append(inlineNetwork(skip), s.GroupManifest("", skip)),
			system:  []string{s.PoolManifest("system", "System", inlineSubnet)},
			user:    []string{s.PoolManifest("user", "User", inlineSubnet)},
		})
		s.ExpectUnready(a.cluster, infrav1.ResourceNotFoundReason)
		network := azuresim.Resource{"id": s.ID(azuresim.VirtualNetworks, "net"), "location": "westus2"}
		network.Set("properties.addressSpace.addressPrefixes", []string{"10.8.0.0/16"})
		network.Append("properties.subnets", map[string]any{"name": "nodes", "properties": map[string]any{"addressPrefix": "10.8.0.0/24"}})
		seed(azuresim.Resource{"id": s.Group(), "location": "westus2"}, network)
		a.expectReady()

		a.deleteInOrder()
		Expect(azure.Writes(s.Subscription).IDs()).To(HaveEach(inlineID()))
		Expect(namesOf()).To(ConsistOf("demo", "net", "nodes"))
	})

	It("leaves a detached cluster with its pools and group, also when the edit was never applied", func() {
		a := runningInline(inlineManifests{})
		s.SetResources(a.plane, s.AKSManifest("unknownReference: {armId: a}", detach))
		s.ExpectUnready(a.plane, infrav1.InvalidSpecReason)
		a.deleteInOrder()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		Eventually(s.Events).Should(ContainElements(ContainSubstring("stays in Azure: agent pool user"), ContainSubstring("stays in Azure: resource group demo")))
	})

	It("follows the deletion policy of the AzureASOManagedCluster", func() {
		a := runningInline(inlineManifests{})
		s.Annotate(a.cluster, infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyKeepAll)
		a.deleteInOrder()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("deletes a pool's other resources, but does not wait for a subnet that AKS holds", func() {
		network := inlineNetwork()
		a := runningInline(inlineManifests{
			cluster: []string{s.GroupManifest("", detach), network[0]},
			system:  []string{s.PoolManifest("system", "System", inlineSubnet), network[1]},
			user:    []string{s.PoolManifest("user", "User", inlineSubnet), fixture.Manifest("UserAssignedIdentity", "app", "owner: {name: demo}, location: westus2")},
		})
		a.deleteInOrder()
		Expect(namesOf()).To(ConsistOf("demo"))
	})

	It("lets a credential be replaced by deleting and creating it, and releases one that is no longer used", func() {
		a := runningInline(inlineManifests{})
		s.Remove(a.credential)
		s.ExpectGone(a.credential)
		s.ExpectUnready(a.plane, infrav1.CredentialNotFoundReason, "aso-credential")
		a.credential = s.ASOCredential("aso-credential")
		a.expectReady()

		other := s.ASOCredential("other")
		finalizers := func() []string { return fixture.Fresh(s, other).Finalizers }
		s.SetResources(a.user, s.PoolManifest("user", "User", "", "credential-from: other"))
		Eventually(finalizers).Should(ConsistOf(infrav1.InlineSecretFinalizer))
		s.ExpectReady(a.user)
		suite.WhileHalted(func() { s.SetResources(a.user, s.PoolManifest("user", "User", "")) })
		Eventually(finalizers).Should(BeEmpty())
		Expect(other.Labels).To(BeEmpty())
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})
})
