package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Ownership in AKS", Label("managed", "aso"), func() {
	elsewhere := map[string]any{"capaz_owner": "elsewhere/other"}
	expectUntouched := func() {
		GinkgoHelper()
		Expect(azure.Writes(s.AKS())).To(BeEmpty(), "no write, and no kubeconfig fetched")
		Expect(sent(requests(http.MethodPost, ""))()).To(BeEmpty())
		Expect(namesOf(azuresim.AgentPools)).To(ConsistOf("system", "user"))
	}

	It("lets go of a cluster that was deleted by hand and made again for another Cluster", func() {
		a := runningManaged("", "")
		s.WhileStopped(func() {
			Expect(azure.Delete(s.AKS())).To(Succeed())
			seedAKS(s.AKS(), elsewhere)
			azure.ForgetRequests(s.Subscription)
		})
		s.ExpectUnready(a.plane, infrav1.NotOwnedReason, "elsewhere/other")
		s.ExpectUnready(a.user, infrav1.NotOwnedReason, "elsewhere/other")
		s.Remove(a.user)
		s.ExpectGone(a.user)
		a.deleteAll()
		expectUntouched()
	})

	It("keeps objects of the ASO kinds out of a cluster that was made for another Cluster", func() {
		seedAKS(s.AKS(), elsewhere)
		a := newASO(asoManifests{})
		s.ExpectUnready(a.plane, infrav1.NotOwnedReason, "elsewhere/other")
		s.ExpectUnready(a.system, infrav1.NotOwnedReason, "elsewhere/other")
		s.ExpectUnready(a.user, infrav1.NotOwnedReason, "elsewhere/other")
		s.Remove(a.user)
		s.ExpectGone(a.user)
		a.deleteInOrder()
		expectUntouched()
	})

	It("keeps an owned group that holds an AKS cluster without tags", func() {
		a := runningManaged("", "")
		theirs := s.ID(azuresim.ManagedClusters, "theirs")
		seedAKS(theirs, map[string]any{})
		a.deleteAll()
		Expect(namesOf(azuresim.ManagedClusters)).To(ConsistOf("theirs"))
		expectLeft("AKS cluster theirs")
	})

	It("gives an adopted cluster to no second control plane, of either API", func() {
		seedAKS(s.AKS(), map[string]any{})
		a := runningManaged("", "")

		second := otherTenant("copy")
		second.ASOCredential("aso-credential")
		owner := second.ManagedOwner("spec: {controlPlaneRef: {name: demo}}")
		fixture.Create(second, second.Object(infrav1.GroupVersion.String(), infrav1.AzureManagedControlPlaneKind,
			"demo", owner, fixture.Spec(
				"{version: v1.33.2, location: westus2, resourceGroupName: demo, identityRef: {name: identity}, "+
					"subscriptionID: '"+s.Subscription+"'}")))
		managed := &infrav1.AzureManagedControlPlane{ObjectMeta: second.Named("demo")}
		second.Name = "aso"
		aso := second.ASOControlPlane(second.ASOOwner(),
			fixture.Resources(fixture.Manifest("ManagedCluster", "demo",
				"owner: {armId: "+s.Group()+"}, location: westus2")))

		second.ExpectUnready(managed, infrav1.NotOwnedReason, "another control plane")
		second.ExpectUnready(aso, infrav1.NotOwnedReason, "another control plane")
		second.Remove(managed, aso)
		second.ExpectGone(managed, aso)
		a.expectReady()
		expectUntouched()
	})

	It("makes a cluster and pool that were there before match their manifests", func() {
		seedAKS(s.AKS(), map[string]any{})
		newASO(asoManifests{plane: []string{s.AKSManifest("tags: {team: blue}")}})
		Eventually(inAzure(s.AKS(), "tags")).Should(HaveKeyWithValue("team", "blue"))
		Eventually(inAzure(s.AgentPool("system"), "properties.count")).Should(BeEquivalentTo(1))
	})

	DescribeTable("leaves a detached cluster its network and identity, in a group that is", func(policy ...string) {
		identity := appIdentity()
		a := runningASO(asoManifests{
			cluster: append(asoNetwork(), s.GroupManifest("", policy...), identity),
			plane:   []string{s.AKSManifest("", detach)},
			system:  []string{s.PoolManifest("system", "System", asoSubnet)},
			user:    []string{s.PoolManifest("user", "User", asoSubnet)},
		})
		a.deleteInOrder()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		expectLeft("AKS cluster demo still runs")
	},
		Entry("managed"),
		Entry("detached", detach),
	)

	It("deletes the managed pools of a skipped cluster after the control plane has gone", func() {
		seedAKS(s.AKS(), map[string]any{"capaz_owner": s.Namespace + "/other"})
		a := runningASO(asoManifests{
			cluster: []string{s.GroupManifest("", skip)}, plane: []string{s.AKSManifest("", skip)},
		})
		s.Remove(a.plane)
		s.ExpectGone(a.plane)
		a.deleteInOrder()
		Expect(namesOf(azuresim.AgentPools)).To(ConsistOf("system"))
	})

	It("keeps the taints and noProxy hosts that AKS adds to a cluster of the ASO kinds", func() {
		const spot = "kubernetes.azure.com/scalesetpriority=spot:NoSchedule"
		a := runningASO(asoManifests{
			plane: []string{
				s.AKSManifest("httpProxyConfig: {httpProxy: 'http://proxy.example.com:1', noProxy: [example.org]}"),
			},
			user: []string{s.PoolManifest("user", "User", "scaleSetPriority: Spot, nodeTaints: ['a=b:NoSchedule']")},
		})
		Expect(s.Condition(a.user, infrav1.SpecAppliedCondition)()).To(fixture.BeTrueCondition())
		change(s.AKS(), func(r azuresim.Resource) {
			r.Set("properties.httpProxyConfig.noProxy", []any{"example.org", "konnectivity"})
		})
		s.Resync(a.plane)
		Expect(puts()).To(BeEmpty())

		s.SetResources(a.user, s.PoolManifest("user", "User", "scaleSetPriority: Spot, nodeTaints: ['c=d:NoSchedule']"))
		s.ExpectReady(a.user)
		Expect(puts()).To(HaveLen(1))
		Expect(puts()[0].Body.At("properties.nodeTaints")).To(ConsistOf("c=d:NoSchedule", spot))
	})
})
