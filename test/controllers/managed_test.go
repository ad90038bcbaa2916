package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

func setVersion(pool client.Object, version string) {
	s.Patch(machinePoolOf(pool), "spec: {template: {spec: {version: %s}}}", version)
}

func userIdentity(name string) string {
	id := azuresim.UserAssignedIdentities.ID(azuresim.GroupID(s.Subscription, "theirs"), name)
	seed(azuresim.Resource{"id": id})
	return "identity: {type: UserAssigned, userAssignedIdentityResourceID: " + id + "}"
}

var _ = Describe("An AKS cluster of the managed kinds", Label("managed"), func() {
	It("comes up with its pools in one write, tells Cluster API all it needs, and rests", onServer, func() {
		network := azure.Hold(requests(http.MethodPut, azuresim.VirtualNetworks))
		a := newManaged("oidcIssuerProfile: {enabled: true}",
			"scaleSetPriority: Spot, taints: [{key: a, value: b, effect: NoSchedule}]")
		Eventually(finalizersOf(a.user)).Should(ConsistOf(infrav1.ClusterFinalizer))
		s.ExpectUnready(a.user, infrav1.WaitingForControlPlaneReason, "AzureManagedControlPlane demo")
		network.Lift()
		a.expectReady()

		Expect(puts().IDs()).To(HaveExactElements(s.Group(), HaveSuffix("/virtualNetworks/demo"),
			HaveSuffix("/subnets/demo"), s.AKS()))
		live := azure.Get(s.AKS())
		endpoint := infrav1.ManagedEndpoint{Host: live.Text("properties.fqdn"), Port: 443}
		Expect(a.plane.Spec.ControlPlaneEndpoint).To(Equal(endpoint))
		Expect(a.cluster.Spec.ControlPlaneEndpoint).To(Equal(endpoint))
		Expect(a.plane.Status).To(And(HaveField("Version", "v1.33.2"), HaveField("Initialized", true),
			HaveField("ExternalManagedControlPlane", true)))
		Expect(s.Condition(a.plane, infrav1.AvailableCondition)()).To(fixture.BeTrueCondition())
		Expect(a.user.Spec.ProviderIDList).To(ConsistOf(MatchRegexp(
			`^azure:///subscriptions/[^/]+/resourceGroups/mc_demo_demo_westus2/providers/Microsoft.Compute/` +
				`virtualMachineScaleSets/aks-user-[^/]+/virtualMachines/0$`)))
		Expect(a.user.Status.Replicas).To(HaveValue(BeEquivalentTo(1)))
		Expect(a.user.Labels).To(HaveKeyWithValue(infrav1.AgentPoolModeLabel, "User"))
		Expect(fixture.Fresh(s, &corev1.ConfigMap{ObjectMeta: s.Named("demo-aso-oidc-issuer-profile")}).Data).
			To(HaveKeyWithValue("oidc-issuer-profile-url",
				And(Not(BeEmpty()), Equal(a.plane.Status.OIDCIssuerProfile.IssuerURL))))

		a.expectRest()
		Expect(sent(requests(http.MethodPost, ""))()).To(BeEmpty(), "the kubeconfig is not fetched at each reconcile")
		Expect(s.Condition(a.plane, infrav1.SpecAppliedCondition)()).To(fixture.BeTrueCondition())
		Expect(s.Condition(a.user, infrav1.SpecAppliedCondition)()).To(fixture.BeTrueCondition())
	})

	It("builds nothing until there is a system pool, and is not held up by a bad user pool", func() {
		plane := s.ManagedControlPlane(s.ManagedOwner())
		bad := s.ManagedPool("bad", infrav1.PoolModeUser, "spec: {scaling: {minSize: 3, maxSize: 1}}")
		s.ExpectUnready(plane, infrav1.WaitingForSystemPoolReason, "mode System")
		s.ExpectUnready(bad, infrav1.InvalidSpecReason, "spec.scaling")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		s.ExpectReady(s.ManagedPool("system", infrav1.PoolModeSystem), plane)
	})

	It("takes up a change that is made to a pool while the cluster is being created", func() {
		creation := azure.Hold(requests(http.MethodPut, azuresim.ManagedClusters))
		a := newManaged("", "")
		Eventually(creation.Hits).Should(BeNumerically(">", 0))
		s.Patch(machinePoolOf(a.system), "spec: {replicas: 3}")
		creation.Lift()
		Eventually(nodesOf(a.system)).Should(HaveLen(3))
	})

	It("gets over a creation that failed", func() {
		failure := azuresim.Match{
			Scope:  s.Subscription,
			Method: http.MethodPut,
			Type:   azuresim.ManagedClusters,
			Times:  1,
		}
		azure.FailOperations(failure, azuresim.AllocationFailed())
		newManaged("", "").expectReady()
		Expect(azure.Created(s.AKS())).To(Equal(1))
	})

	It("upgrades the control plane first, and reports the version only when it runs", func() {
		a := runningManaged("", "")
		setVersion(a.user, "v1.34.1")
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 2}")
		s.ExpectUnready(a.user, infrav1.WaitingForControlPlaneReason, "1.34.1", "1.33.2")
		Eventually(nodesOf(a.user)).Should(HaveLen(2), "all but the version goes on")

		upgrade := azure.Hold(requests(http.MethodPut, azuresim.ManagedClusters))
		s.Patch(a.plane, "spec: {version: v1.34.1}")
		Eventually(upgrade.Hits).Should(Equal(1))
		s.ExpectUnready(a.plane, infrav1.UpdatingReason)
		Expect(a.plane.Status).To(And(HaveField("Version", "v1.33.2"), HaveField("Ready", true)))
		Expect(s.Condition(a.plane, infrav1.AvailableCondition)()).To(fixture.BeTrueCondition())

		upgrade.Lift()
		Eventually(inAzure(s.AgentPool("user"), "properties.currentOrchestratorVersion")).Should(Equal("1.34.1"))
		a.expectReady()
		Expect(a.plane.Status.Version).To(Equal("v1.34.1"))
		Expect(azure.Writes(s.Subscription).IDs()).
			To(Equal([]string{s.AgentPool("user"), s.AKS(), s.AgentPool("user")}))
	})

	It("gets no write when AKS upgrades and scales it, and follows what AKS chose", func() {
		a := runningManaged("autoUpgradeProfile: {upgradeChannel: stable}", "scaling: {minSize: 1, maxSize: 5}")
		Expect(machinePoolOf(a.user).GetAnnotations()).To(HaveKeyWithValue(capi.ReplicasManagedByAnnotation, "true"))
		Expect(azure.AutoUpgrade(s.AKS(), "1.34.3")).To(Succeed())
		Expect(azure.Autoscale(s.AgentPool("user"), 4)).To(Succeed())

		Eventually(nodesOf(a.user)).Should(HaveLen(4))
		Eventually(replicasOf(a.user)).Should(BeEquivalentTo(4))
		s.Resync(a.plane, a.system)
		Eventually(func() any { return fixture.Fresh(s, a.plane).Status }).
			Should(And(HaveField("Version", "v1.34.3"), HaveField("AutoUpgradeVersion", "v1.34.3")))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		By("asking for no downgrade along with other changes")
		s.Patch(a.plane, "spec: {sku: {tier: Paid}}")
		s.Patch(a.user, "spec: {scaling: null}")
		Eventually(machinePoolAnnotationsOf(a.user)).ShouldNot(HaveKey(capi.ReplicasManagedByAnnotation))
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 2}")
		Eventually(nodesOf(a.user)).Should(HaveLen(2))
		s.ExpectReady(s.ManagedPool("late", infrav1.PoolModeUser), a.plane)
		Expect(azure.Get(s.AKS()).Text("sku.tier")).To(Equal("Standard"))
		Expect(azure.Get(s.AgentPool("late")).Text("properties.currentOrchestratorVersion")).To(Equal("1.34.3"))
		Expect(azure.Writes(s.Subscription)).NotTo(ContainElement(HaveField("Status", http.StatusBadRequest)))
	})

	It("removes a setting with one update that carries an empty value", func() {
		a := runningManaged("apiServerAccessProfile: {authorizedIPRanges: [192.0.2.0/24, 198.51.100.0/24]}",
			"nodeLabels: {a: b}, taints: [{key: a, value: b, effect: NoSchedule}]")
		s.Patch(a.plane, "spec: {apiServerAccessProfile: null}")
		s.ExpectReady(a.plane)
		s.Patch(a.user, "spec: {nodeLabels: null, taints: null}")
		s.ExpectReady(a.user)

		updates := puts()
		Expect(updates.IDs()).To(Equal([]string{s.AKS(), s.AgentPool("user")}))
		Expect(updates[0].Body.At("properties.apiServerAccessProfile")).
			To(HaveKeyWithValue("authorizedIPRanges", BeEmpty()))
		Expect(updates[1].Body.At("properties")).
			To(And(HaveKeyWithValue("nodeLabels", BeEmpty()), HaveKeyWithValue("nodeTaints", BeEmpty())))
		Expect(azure.Get(s.AgentPool("user")).At("properties")).NotTo(Or(HaveKey("nodeLabels"), HaveKey("nodeTaints")))
		a.expectRest()
	})

	It("swaps its identity and outbound addresses, drops an add-on's setting, and keeps what others set", func() {
		address := azuresim.PublicIPs.ID(azuresim.GroupID(s.Subscription, "theirs"), "egress")
		seed(azuresim.Resource{"id": address})
		a := runningManaged(userIdentity(
			"first")+", addonProfiles: [{name: azurepolicy, enabled: true, config: {a: '1', b: '2'}}]", "")
		change(s.AKS(), func(r azuresim.Resource) {
			r.SetTag("theirs", "yes")
			r.Set("properties.addonProfiles.azurepolicy.config.theirs", "3")
		})

		s.Patch(a.plane,
			"spec: {%s, loadBalancerProfile: {outboundIPs: [%s]}, addonProfiles: [{name: azurepolicy, enabled: true, "+
				"config: {a: '1'}}]}",
			userIdentity("second"), address)
		s.ExpectReady(a.plane)

		live := azure.Get(s.AKS())
		Expect(puts()).To(HaveLen(1))
		Expect(live.At("identity.userAssignedIdentities")).To(And(HaveLen(1), HaveKey(HaveSuffix("/second"))))
		Expect(live.At("properties.networkProfile.loadBalancerProfile")).
			To(And(HaveKey("outboundIPs"), Not(HaveKey("managedOutboundIPs"))))
		Expect(live.At("properties.addonProfiles.azurepolicy.config")).
			To(BeEquivalentTo(map[string]any{"a": "1", "theirs": "3"}))
		Expect(live.Tags()).To(HaveKey("theirs"))
		Expect(s.Condition(a.plane, infrav1.SpecAppliedCondition)()).To(fixture.BeTrueCondition())
	})

	It("joins and leaves a fleet, adds and removes extensions, and touches nobody else's", func() {
		fleet := azuresim.Fleets.ID(azuresim.GroupID(s.Subscription, "theirs"), "fleet")
		member := azuresim.FleetMembers.ID(fleet, "demo")
		flux := azuresim.ClusterExtensions.ID(s.AKS(), "flux")
		a := newManaged("fleetsMember: {managerName: fleet, managerResourceGroup: theirs}, extensions: [{name: flux, "+
			"extensionType: microsoft.flux}]", "")
		s.ExpectUnready(a.plane, infrav1.ResourceNotFoundReason, "fleet member demo")
		s.ExpectReady(a.system, a.user, a.cluster)

		// The fleet appears at the worst moment, between the read that missed it and the next try.
		azure.Before(azuresim.Match{ID: member, Method: http.MethodPut, Times: 1}, func(azuresim.Request) {
			_ = azure.Seed(azuresim.Resource{"id": fleet})
		})
		seed(azuresim.Resource{
			"id":         azuresim.ClusterExtensions.ID(s.AKS(), "theirs"),
			"properties": map[string]any{"extensionType": "a.b"},
		})
		s.ExpectReady(a.plane)
		Expect(azure.Get(member).Text("properties.clusterResourceId")).To(Equal(s.AKS()))
		Expect(azure.Exists(flux)).To(BeTrue())

		s.Patch(a.plane, "spec: {fleetsMember: null, extensions: null}")
		s.ExpectReady(a.plane)
		Expect(deletes().IDs()).To(ConsistOf(member, flux))
	})

	It("applies patches after all other fields, at the preview version, and names one that it cannot", func() {
		s.Secret("windows", "password", "planted-secret-Password-1")
		a := newManaged(
			`enablePreviewFeatures: true, asoManagedClusterPatches: ['{"spec": {"sku": {"tier": "Standard"}}}',
			'spec: {windowsProfile: {adminUsername: ops, adminPassword: {name: windows, key: password}}}']`,
			`asoManagedClustersAgentPoolPatches: ['{"spec": {"upgradeSettings": {"maxSurge": "50%"}}}']`)
		a.expectReady()
		Expect(sent(requests(http.MethodPut, azuresim.ManagedClusters))()).To(ConsistOf(And(
			HaveField("APIVersion", "2025-10-02-preview"),
			HaveField("Body",
				HaveKeyWithValue("properties", HaveKeyWithValue("windowsProfile", HaveKey("adminPassword")))))))
		Expect(azure.Get(s.AKS()).Text("sku.tier")).To(Equal("Standard"))
		Expect(azure.Get(s.AgentPool("user")).Text("properties.upgradeSettings.maxSurge")).To(Equal("50%"))
		a.expectRest()

		s.Patch(a.plane, `spec: {asoManagedClusterPatches: ['[']}`)
		s.ExpectUnready(a.plane, infrav1.InvalidSpecReason, "spec.asoManagedClusterPatches[0]")
	})

	It("keeps a pool's name to one object, and its last system pool a system pool", func() {
		a := runningManaged("", "")
		twin := s.ManagedPool("twin", infrav1.PoolModeUser, "spec: {name: user}")
		s.ExpectUnready(twin, infrav1.NotOwnedReason, "demo-user")
		s.Remove(twin)
		s.ExpectGone(twin)

		s.Patch(a.system, "spec: {mode: User}")
		s.ExpectUnready(a.system, infrav1.LastSystemPoolReason)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		s.Patch(a.user, "spec: {mode: System}")
		Eventually(inAzure(s.AgentPool("system"), "properties.mode")).Should(Equal("User"))
	})

	It("says so, and writes nothing, while it is stopped", func() {
		a := runningManaged("", "")
		power := func(code string) {
			change(s.AKS(), func(r azuresim.Resource) { r.Set("properties.powerState.code", code) })
		}
		power("Stopped")
		s.Patch(a.plane, "spec: {additionalTags: {a: b}}")
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 2}")
		s.ExpectUnready(a.plane, infrav1.ClusterStoppedReason)
		s.ExpectUnready(a.user, infrav1.ClusterStoppedReason)
		Expect(s.Condition(a.plane, infrav1.AvailableCondition)()).
			To(fixture.BeFalseCondition(infrav1.ClusterStoppedReason))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		power("Running")
		Eventually(nodesOf(a.user)).Should(HaveLen(2))
	})

	It("is adopted as found, carries on without its status, and takes later changes", func() {
		seed(azuresim.Resource{"id": s.AKS(),
			"tags":     map[string]any{"theirs": "yes"},
			"identity": map[string]any{"type": "SystemAssigned"},
			"sku":      map[string]any{"name": "Base", "tier": "Standard"},
			"properties": map[string]any{"kubernetesVersion": "1.33", "dnsPrefix": "theirs", "agentPoolProfiles": []any{
				map[string]any{"name": "system", "mode": "System", "count": 3, "vmSize": "Standard_D2s_v3"},
				map[string]any{"name": "user", "mode": "User", "count": 1, "vmSize": "Standard_D2s_v3"},
			}}})
		a := newManaged("", "")
		a.expectReady()
		Expect(a.system.Spec.ProviderIDList).To(HaveLen(3))
		Expect(s.Condition(a.plane, infrav1.SpecAppliedCondition)()).
			To(fixture.BeFalseCondition(infrav1.NotAppliedReason, "sku.tier"))
		Expect(s.Condition(a.system, infrav1.SpecAppliedCondition)()).
			To(fixture.BeFalseCondition(infrav1.NotAppliedReason, "count"))

		s.WhileStopped(func() {
			for _, obj := range []client.Object{a.plane, a.cluster, a.system, a.user} {
				s.PatchStatus(obj, "null")
			}
		})
		a.expectReady()
		Expect(azure.Writes(s.AKS())).To(BeEmpty())

		s.Patch(a.plane, "spec: {additionalTags: {ours: 'yes'}}")
		Eventually(inAzure(s.AKS(), "tags")).Should(And(HaveKey("ours"), HaveKey("theirs")))
		Expect(azure.Get(s.AKS()).Text("sku.tier")).To(Equal("Standard"))
	})

	It("leaves alone a cluster that was made for another Cluster", func() {
		seed(azuresim.Resource{"id": s.AKS(),
			"tags":     map[string]any{"capaz_owner": "elsewhere/other"},
			"identity": map[string]any{"type": "SystemAssigned"},
			"properties": map[string]any{
				"dnsPrefix": "theirs", "agentPoolProfiles": []any{map[string]any{"name": "system", "mode": "System"}},
			}})
		a := newManaged("", "")
		s.ExpectUnready(a.plane, infrav1.NotOwnedReason, "elsewhere/other")
		s.ExpectUnready(a.user, infrav1.WaitingForControlPlaneReason)
		a.deleteAll(a.user, a.system, a.plane)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		Expect(sent(requests(http.MethodPost, ""))()).To(BeEmpty())
	})

	It("reports Resource Health's verdict under its feature gate", func() {
		restart := func(on bool) { s.WhileStopped(func() { s.Options.Features.AKSResourceHealth = on }) }
		restart(true)
		DeferCleanup(restart, false)
		a := runningManaged("", "")
		health := s.Condition(a.plane, infrav1.AzureResourceAvailableCondition)
		Expect(health()).To(fixture.BeTrueCondition())

		Expect(azure.SetHealth(s.AKS(),
			azuresim.Health{State: "Unavailable", ReasonType: "Platform Initiated", Summary: "A rack is down."})).
			To(Succeed())
		s.Touch(a.plane)
		s.ExpectUnready(a.plane, "PlatformInitiated", "A rack is down.")
		Expect(health()).To(HaveField("Severity", infrav1.ConditionSeverityError))

		Expect(azure.SetHealth(s.AKS(), azuresim.Health{State: "Degraded"})).To(Succeed())
		s.ExpectReady(a.plane)
		Expect(health()).To(fixture.BeTrueCondition(), "a new cluster is given time")
	})
})
