package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// specApplied polls that condition of an object.
func specApplied(obj conditions.Object) func() (infrav1.Condition, error) {
	return s.Condition(obj, infrav1.SpecAppliedCondition)
}

// reportAsKept matches the condition that says that Azure keeps a field.
func reportAsKept(path string) OmegaMatcher {
	return fixture.BeFalseCondition(infrav1.NotAppliedReason, "differs in "+path, "Azure cannot unset it")
}

var _ = Describe("A field that a manifest drops", Label("bodies", "aso"), func() {
	It("turns a pool's autoscaling off, and the pool gets its MachinePool's replicas", func() {
		a := runningASO(asoManifests{
			user: []string{s.PoolManifest("user", "User", "enableAutoScaling: true, minCount: 2, maxCount: 5")},
		})
		Eventually(replicasOf(a.user)).Should(BeEquivalentTo(2))

		s.WhileStopped(func() {
			s.SetResources(a.user, s.PoolManifest("user", "User", ""))
			s.Patch(machinePoolOf(a.user), "spec: {replicas: 7}")
		})
		Eventually(asoNodesOf(a.user)).Should(HaveLen(7))
		a.expectReady()

		Expect(azure.Get(s.AgentPool("user")).At("properties")).
			To(And(HaveKeyWithValue("enableAutoScaling", false), Not(HaveKey("minCount")), Not(HaveKey("maxCount"))))
		Expect(replicasOf(a.user)()).To(BeEquivalentTo(7))
		Expect(machinePoolAnnotationsOf(a.user)()).NotTo(HaveKey(capi.ReplicasManagedByAnnotation))
		Expect(specApplied(a.user)()).To(fixture.BeTrueCondition())
		Expect(puts()).To(HaveLen(1))
		s.ExpectRest(a.objects()...)

		By("turning it on in Azure, which is then nobody's mistake")
		s.WhileStopped(func() {
			change(s.AgentPool("user"), func(r azuresim.Resource) {
				r.Set("properties.enableAutoScaling", true)
				r.Set("properties.minCount", 1)
				r.Set("properties.maxCount", 9)
			})
			Expect(azure.Autoscale(s.AgentPool("user"), 4)).To(Succeed())
		})
		Eventually(replicasOf(a.user)).Should(BeEquivalentTo(4))
	})

	It("gets its default in an AKS cluster, or is reported until the manifest has it again", func() {
		const idleTimeout = "networkProfile: {loadBalancerProfile: {idleTimeoutInMinutes: 10}}"
		a := runningASO(asoManifests{plane: []string{s.AKSManifest(idleTimeout + `, enableRBAC: true,
			sku: {name: Base, tier: Standard}, addonProfiles: {azurepolicy: {enabled: true}},
			autoScalerProfile: {scan-interval: 30s}, storageProfile: {diskCSIDriver: {enabled: false}}`)}})

		s.SetResources(a.plane, s.AKSManifest(""))
		Eventually(inAzure(s.AKS(), "sku.tier")).Should(Equal("Free"))
		s.ExpectReady(a.plane)
		cluster := azure.Get(s.AKS())
		Expect(cluster.At("properties.addonProfiles.azurepolicy.enabled")).To(BeFalse())
		Expect(cluster.At("properties.autoScalerProfile.scan-interval")).To(Equal("10s"))
		Expect(cluster.At("properties.storageProfile.diskCSIDriver.enabled")).To(BeTrue())
		Expect(puts()).To(HaveLen(1))
		s.ExpectRest(a.objects()...)
		Expect(specApplied(a.plane)()).To(reportAsKept("networkProfile.loadBalancerProfile.idleTimeoutInMinutes:"))

		s.SetResources(a.plane, s.AKSManifest(idleTimeout))
		Eventually(specApplied(a.plane)).Should(fixture.BeTrueCondition())
	})

	It("is neither reset nor reported if Azure refused the edit that added it", func() {
		a := runningASO(asoManifests{})
		change(s.AKS(), func(r azuresim.Resource) {
			r.Set("properties.autoUpgradeProfile.upgradeChannel", "node-image")
			r.Set("properties.apiServerAccessProfile.authorizedIPRanges", []string{"192.0.2.0/24"})
		})
		refusal := azure.Refuse(requests(http.MethodPut, azuresim.ManagedClusters), azuresim.DeniedByPolicy())
		s.SetResources(a.plane, s.AKSManifest(`autoUpgradeProfile: {upgradeChannel: none},
			apiServerAccessProfile: {authorizedIPRanges: [198.51.100.0/24]}`))
		s.SetResources(a.user, s.PoolManifest("user", "User", "osDiskSizeGB: 256"))
		s.ExpectUnready(a.plane, infrav1.DeniedByPolicyReason)
		s.ExpectUnready(a.user, infrav1.RequestRejectedReason)

		s.WhileStopped(func() {
			refusal.Lift()
			azure.ForgetRequests(s.Subscription)
			s.SetResources(a.plane, s.AKSManifest(""))
			s.SetResources(a.user, s.PoolManifest("user", "User", ""))
		})
		a.expectReady()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		Expect(specApplied(a.plane)()).To(fixture.BeTrueCondition())
		Expect(specApplied(a.user)()).To(fixture.BeTrueCondition())
	})

	It("is not reported if it left a first pool before the cluster could be created", func() {
		refusal := azure.Refuse(requests(http.MethodPut, azuresim.ManagedClusters), azuresim.DeniedByPolicy())
		a := newASO(asoManifests{user: []string{s.PoolManifest("user", "User", "osDiskSizeGB: 256")}})
		s.ExpectUnready(a.plane, infrav1.DeniedByPolicyReason)
		s.Resync(a.user)

		s.SetResources(a.user, s.PoolManifest("user", "User", ""))
		s.Resync(a.user)
		refusal.Lift()
		a.expectReady()
		Expect(specApplied(a.user)()).To(fixture.BeTrueCondition())
	})

	It("is no longer reported once its pool has been created again", func() {
		a := runningASO(asoManifests{user: []string{s.PoolManifest("user", "User", "osDiskSizeGB: 256")}})
		s.SetResources(a.user, s.PoolManifest("user", "User", ""))
		Eventually(specApplied(a.user)).Should(reportAsKept("osDiskSizeGB:"))

		Expect(azure.Delete(s.AgentPool("user"))).To(Succeed())
		s.Resync(a.user)
		Eventually(inAzure(s.AgentPool("user"), "properties.osDiskSizeGB")).Should(BeEquivalentTo(128))
		s.ExpectReady(a.user)
		Expect(specApplied(a.user)()).To(fixture.BeTrueCondition())
	})

	It("is left out of one PUT of a Network resource, whose other settings stay", func() {
		manifests := func(network, subnet, gateway string) []string {
			return []string{
				s.GroupManifest(""),
				fixture.Manifest("VirtualNetwork", "net",
					"owner: {name: demo}, location: westus2, addressSpace: {addressPrefixes: [10.8.0.0/16]}, "+network),
				fixture.Manifest("VirtualNetworksSubnet", "nodes",
					"owner: {name: net}, addressPrefix: 10.8.0.0/24, "+subnet),
				fixture.Manifest("NatGateway", "nat",
					"owner: {name: demo}, location: westus2, sku: {name: Standard}, "+gateway),
			}
		}
		a := runningASO(asoManifests{cluster: manifests("dhcpOptions: {dnsServers: [10.8.0.4]}",
			"privateEndpointNetworkPolicies: Enabled", `idleTimeoutInMinutes: 30, zones: ["1"]`)})
		network := s.ID(azuresim.VirtualNetworks, "net")
		subnet := azuresim.Subnets.ID(network, "nodes")
		gateway := s.ID(azuresim.NATGateways, "nat")
		change(network, func(r azuresim.Resource) { r.Set("properties.flowTimeoutInMinutes", 10) })

		s.SetResources(a.cluster, manifests("", "", "")...)
		Eventually(inAzure(subnet, "properties.privateEndpointNetworkPolicies")).Should(Equal("Disabled"))
		a.expectReady()
		Expect(azure.Get(network).At("properties")).
			To(And(Not(HaveKey("dhcpOptions")), HaveKeyWithValue("flowTimeoutInMinutes", BeEquivalentTo(10))))
		Expect(azure.Get(gateway).At("properties.idleTimeoutInMinutes")).To(BeEquivalentTo(4))
		Expect(puts().IDs()).To(ConsistOf(network, subnet, gateway))
		s.ExpectRest(a.objects()...)
		Expect(specApplied(a.cluster)()).To(reportAsKept("zones:"))
	})

	It("unpins an extension's version, and keeps the settings of others", func() {
		extension := func(spec string) []string {
			return []string{s.AKSManifest(""), fixture.Manifest("Extension", "flux",
				"owner: "+fixture.Link("ManagedCluster", "demo")+", extensionType: microsoft.flux, "+spec)}
		}
		a := runningASO(asoManifests{plane: extension("version: 1.2.3, autoUpgradeMinorVersion: false")})
		flux := azuresim.ClusterExtensions.ID(s.AKS(), "flux")
		change(flux, func(r azuresim.Resource) { r.Set("properties.configurationSettings.theirs", "x") })

		s.SetResources(a.plane, extension("")...)
		Eventually(inAzure(flux, "properties.autoUpgradeMinorVersion")).Should(BeTrue())
		s.ExpectReady(a.plane)
		Expect(azure.Get(flux).At("properties.version")).To(BeNil())
		Expect(azure.Get(flux).At("properties.configurationSettings.theirs")).To(Equal("x"))
		Expect(puts()).To(HaveLen(1))
		Expect(specApplied(a.plane)()).To(fixture.BeTrueCondition())
	})
})

var _ = It("A field that a typed AKS spec drops is unset, or reported", Label("bodies", "managed"), func() {
	a := runningManaged(`addonProfiles: [{name: azurepolicy, enabled: true}],
		securityProfile: {imageCleaner: {enabled: true, intervalHours: 48}},
		loadBalancerProfile: {idleTimeoutInMinutes: 10}`,
		"scaling: {minSize: 2, maxSize: 5}, scaleDownMode: Deallocate")
	s.WhileStopped(func() {
		s.PatchStatus(a.plane, "{ready: false}") // Admission refuses some of these removals from a ready control plane.
		s.Patch(a.plane, "spec: {addonProfiles: null, securityProfile: null, loadBalancerProfile: null}")
		s.Patch(a.user, "spec: {scaling: null, scaleDownMode: null}")
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 7}")
	})
	Eventually(nodesOf(a.user)).Should(HaveLen(7))
	Eventually(inAzure(s.AKS(), "properties.securityProfile.imageCleaner.enabled")).Should(BeFalse())
	a.expectReady()

	Expect(azure.Get(s.AKS()).At("properties.addonProfiles.azurepolicy.enabled")).To(BeFalse())
	Expect(azure.Get(s.AgentPool("user")).At("properties")).
		To(And(HaveKeyWithValue("enableAutoScaling", false), HaveKeyWithValue("scaleDownMode", "Delete")))
	Expect(specApplied(a.plane)()).To(reportAsKept("networkProfile.loadBalancerProfile.idleTimeoutInMinutes:"))
	Expect(specApplied(a.user)()).To(fixture.BeTrueCondition())
	a.expectRest()
})
