package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("An AKS cluster of the ASO kinds", Label("aso"), func() {
	It("builds a cluster whose API server it cannot reach, and then rests", func() {
		a := newASO(asoManifests{})
		a.expectReady()

		Expect(puts().IDs()).To(Equal([]string{s.Group(), s.AKS()}), "the pools come with the cluster")
		Expect(azure.Get(s.AKS()).Tags()).To(BeEmpty())
		endpoint := infrav1.InlineEndpoint{Host: azure.Get(s.AKS()).Text("properties.fqdn"), Port: 443}
		Expect(a.cluster.Spec.ControlPlaneEndpoint).To(Equal(endpoint))
		Expect(a.plane.Status).To(And(HaveField("Version", "v1.33.2"), HaveField("Initialized", true),
			HaveField("Initialization.ControlPlaneInitialized", true)))
		Expect(a.plane.Status.Resources).To(Equal([]infrav1.ResourceStatus{{
			Resource: infrav1.StatusResource{
				Group:   "containerservice.azure.com",
				Version: "v1api20240901",
				Kind:    "ManagedCluster",
				Name:    "demo",
			},
			Ready: true,
		}}))
		Eventually(s.Condition(a.plane, infrav1.AvailableCondition)).Should(fixture.BeTrueCondition())
		Expect(a.user.Spec.ProviderIDList).
			To(ConsistOf(MatchRegexp(
				`^azure:///subscriptions/.*/resourceGroups/mc_demo_demo_westus2/.*/virtualMachines/0$`)))
		Expect(a.user.Status).To(And(HaveField("Ready", true), HaveField("Replicas", HaveValue(BeEquivalentTo(1)))))
		kubeconfig := secretNamed("demo-kubeconfig")
		Expect(kubeconfig.Labels).To(HaveKeyWithValue(capi.ClusterNameLabel, "demo"))
		Expect(string(kubeconfig.Data["value"])).To(ContainSubstring(endpoint.Host))
		s.ExpectRest(a.objects()...)

		By("asking for a pool's upgrade before the control plane's")
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 3, template: {spec: {version: v1.34.1}}}")
		s.ExpectUnready(a.user, infrav1.WaitingForControlPlaneReason, "upgrade the control plane first")
		Expect(a.user.Status.Ready).To(BeTrue())
		Eventually(asoNodesOf(a.user)).Should(HaveLen(3))
		s.Patch(a.plane, "spec: {version: v1.34.1}")
		Eventually(inAzure(s.AgentPool("user"), "properties.currentOrchestratorVersion")).Should(Equal("1.34.1"))
		Eventually(func() string { return fixture.Fresh(s, a.plane).Status.Version }).Should(Equal("v1.34.1"))
		Expect(azure.Writes(s.Subscription)).To(HaveEach(HaveField("Status", BeNumerically("<", 300))))
	})

	It("follows what AKS changes by itself, without a write", func() {
		s.Secret("windows", "password", stack.Planted+"Password-1")
		a := runningASO(asoManifests{
			plane: []string{s.AKSManifest(
				`autoUpgradeProfile: {upgradeChannel: stable}, networkProfile: {networkPlugin: azure, dnsServiceIP: ""},
				windowsProfile: {adminUsername: admin1, adminPassword: {name: windows, key: password}}`)},
			user: []string{
				s.PoolManifest("user", "User", "enableAutoScaling: true, minCount: 1, maxCount: 5, nodeTaints: []"),
			},
		})
		Expect(machinePoolOf(a.user).GetAnnotations()).To(HaveKeyWithValue(capi.ReplicasManagedByAnnotation, "aks"))

		Expect(azure.AutoUpgrade(s.AKS(), "1.34.1")).To(Succeed())
		Expect(azure.Autoscale(s.AgentPool("user"), 4)).To(Succeed())
		s.Resync(a.objects()...)
		Eventually(replicasOf(a.user)).Should(BeEquivalentTo(4))
		Eventually(asoNodesOf(a.user)).Should(HaveLen(4))
		Eventually(func() string { return fixture.Fresh(s, a.plane).Status.Version }).Should(Equal("v1.34.1"))
		a.expectReady()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		By("rotating the password, which Azure never shows")
		s.Patch(secretNamed("windows"), "stringData: {password: %sPassword-2}", stack.Planted)
		Eventually(puts).Should(ConsistOf(HaveField("ID", s.AKS())))
	})

	It("leaves the count to an autoscaler that was turned on in Azure, until the manifest turns it off", func() {
		a := runningASO(asoManifests{})
		s.WhileStopped(func() {
			change(s.AgentPool("user"), func(r azuresim.Resource) {
				r.Set("properties.enableAutoScaling", true)
				r.Set("properties.minCount", 1)
				r.Set("properties.maxCount", 5)
			})
			Expect(azure.Autoscale(s.AgentPool("user"), 4)).To(Succeed())
		})
		s.Resync(a.user)
		Eventually(replicasOf(a.user)).Should(BeEquivalentTo(4))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		s.SetResources(a.user, s.PoolManifest("user", "User", "enableAutoScaling: false"))
		Eventually(inAzure(s.AgentPool("user"), "properties.enableAutoScaling")).Should(BeFalse())
		Eventually(machinePoolAnnotationsOf(a.user)).ShouldNot(HaveKey(capi.ReplicasManagedByAnnotation))
	})

	It("scales a pool whose replicas changed while the cluster was being created", func() {
		hold := azure.Hold(requests(http.MethodPut, azuresim.ManagedClusters))
		a := newASO(asoManifests{})
		Eventually(hold.Hits).Should(Equal(1))
		s.Patch(machinePoolOf(a.system), "spec: {replicas: 2}")
		s.Remove(a.user)
		s.ExpectUnready(a.user, infrav1.AzureBusyReason, "deleting agent pool user once")
		hold.Lift()
		Eventually(asoNodesOf(a.system)).Should(HaveLen(2))
		s.ExpectGone(a.user)
		Expect(namesOf(azuresim.AgentPools)).To(ConsistOf("system"))
	})

	It("removes settings with one update each", func() {
		a := runningASO(asoManifests{
			plane: []string{
				s.AKSManifest("apiServerAccessProfile: {authorizedIPRanges: [192.0.2.0/24, 198.51.100.0/24]}"),
			},
			user: []string{
				s.PoolManifest("user", "User", "nodeLabels: {a: b}, nodeTaints: ['a=b:NoSchedule'], tags: {a: b}"),
			},
		})
		s.SetResources(a.plane, s.AKSManifest(""))
		s.ExpectReady(a.plane)
		s.SetResources(a.user, s.PoolManifest("user", "User", ""))
		a.expectReady()

		Expect(puts().IDs()).To(Equal([]string{s.AKS(), s.AgentPool("user")}))
		Expect(azure.Get(s.AKS()).At("properties.apiServerAccessProfile.authorizedIPRanges")).To(Or(BeNil(), BeEmpty()))
		for _, field := range []string{"nodeLabels", "nodeTaints", "tags"} {
			Expect(azure.Get(s.AgentPool("user")).At("properties."+field)).To(Or(BeNil(), BeEmpty()), field)
		}
		s.ExpectRest(a.objects()...)
	})

	It("passes one resource's outputs to another, across objects", onServer, func() {
		identity := fixture.Manifest("UserAssignedIdentity", "app", `owner: {name: demo}, location: westus2,
			operatorSpec: {configMaps: {principalId: {name: app, key: principal}},
				secrets: {clientId: {name: app, key: client}}}`)
		a := runningASO(asoManifests{
			cluster: append(asoNetwork(), s.GroupManifest(""), identity,
				fixture.Manifest("FederatedIdentityCredential", "app",
					`owner: {name: app}, audiences: ["api://AzureADTokenExchange"], subject: s,
						issuerFromConfig: {name: oidc, key: url}`),
				fixture.Manifest("RoleAssignment", "app", `owner: `+fixture.Link("VirtualNetwork", "net")+`,
					principalIdFromConfig: {name: app, key: principal},
						roleDefinitionReference: {wellKnownName: Network Contributor}`)),
			plane: []string{s.AKSManifest(`oidcIssuerProfile: {enabled: true},
				operatorSpec: {configMaps: {oidcIssuerProfile: {name: oidc, key: url}},
					secrets: {adminCredentials: {name: admin, key: config}}}`)},
			system: []string{s.PoolManifest("system", "System", asoSubnet)},
			user:   []string{s.PoolManifest("user", "User", asoSubnet)},
		})
		app := azure.Get(s.ID(azuresim.UserAssignedIdentities, "app"))
		Expect(secretNamed("app").Data).To(HaveKeyWithValue("client", BeEquivalentTo(app.Text("properties.clientId"))))
		Expect(secretNamed("admin").Data["config"]).To(Equal(secretNamed("demo-kubeconfig").Data["value"]))
		Expect(azure.List(s.Subscription, azuresim.RoleAssignments)[0].Text("properties.principalId")).
			To(Equal(app.Text("properties.principalId")))
		Expect(azure.Get(azuresim.FederatedCredentials.ID(app.ID(), "app")).Text("properties.issuer")).
			To(And(Not(BeEmpty()), Equal(azure.Get(s.AKS()).Text("properties.oidcIssuerProfile.issuerURL"))))
		Expect(azure.Get(s.AgentPool("user")).Text("properties.vnetSubnetID")).
			To(HaveSuffix("/virtualNetworks/net/subnets/nodes"))
		s.ExpectRest(a.objects()...)

		a.deleteInOrder()
		Expect(namesOf()).To(BeEmpty())
	})

	It("gives Cluster API a token where there are no local accounts, and renews it while the spec is refused", func() {
		a := runningASO(asoManifests{
			plane: []string{s.AKSManifest("aadProfile: {managed: true}, disableLocalAccounts: true")},
		})
		first := string(secretNamed("demo-kubeconfig").Data["value"])
		Expect(first).To(And(ContainSubstring("token: "+azuresim.TokenPrefix), Not(ContainSubstring("exec"))))

		s.SetResources(a.plane, s.AKSManifest("agentPoolProfiles: [{name: mine}]"))
		s.ExpectUnready(a.plane, infrav1.InvalidSpecReason, "ManagedCluster demo: spec.agentPoolProfiles")
		s.Annotate(secretNamed("demo-kubeconfig"), infrav1.RenewAtAnnotation, "2000-01-01T00:00:00Z")
		Eventually(func() string { return string(secretNamed("demo-kubeconfig").Data["value"]) }).
			ShouldNot(Equal(first))
	})

	It("says what it waits for before the cluster can be created", func() {
		owner := s.ASOOwner("spec: {clusterNetwork: {services: {cidrBlocks: [10.1.0.0/16]}}}")
		plane := s.ASOControlPlane(owner,
			fixture.Resources(s.AKSManifest("networkProfile: {serviceCidr: 10.2.0.0/16}", "credential-from: named")))
		s.ExpectUnready(plane, infrav1.InvalidSpecReason, "spec.networkProfile.serviceCidr", "10.1.0.0/16")
		s.SetResources(plane, s.AKSManifest("networkProfile: {dnsServiceIP: 10.1.0.10}", "credential-from: named"))
		s.ExpectUnready(plane, infrav1.InvalidSpecReason, "spec.owner names ResourceGroup demo", "armId")
		s.ASOCredential("aso-credential")
		cluster := s.ASOCluster(owner, fixture.Resources(s.GroupManifest("")))
		s.ExpectUnready(plane, infrav1.CredentialNotFoundReason, "Secret "+s.Namespace+"/named")
		s.ASOCredential("named")
		s.ExpectUnready(plane, infrav1.WaitingForSystemPoolReason, "mode System")
		s.ExpectUnready(cluster, infrav1.WaitingForControlPlaneReason)
		pool := s.ASOPool("system", fixture.Resources(s.PoolManifest("system", "System", "count: 7")))
		s.ExpectUnready(plane, infrav1.InvalidSpecReason, "demo-system", "spec.count")
		Expect(puts().IDs()).To(Equal([]string{s.Group()}))

		s.SetResources(pool, s.PoolManifest("system", "System", ""))
		s.ExpectReady(plane, pool, cluster)
		Expect(azure.Get(s.AKS()).Text("properties.networkProfile.serviceCidr")).To(Equal("10.1.0.0/16"))
	})

	It("leaves an AKS cluster to the object that has it", func() {
		runningASO(asoManifests{})
		s.Name = "rival"
		rival := s.ASOControlPlane(s.ASOOwner(),
			fixture.Resources(fixture.Manifest("ManagedCluster", "rival",
				"owner: {name: demo}, azureName: demo, location: westus2")))
		s.Name = "demo"
		s.ExpectUnready(rival, infrav1.NotOwnedReason, "AzureASOManagedControlPlane "+s.Namespace+"/demo")
		s.Remove(rival)
		s.ExpectGone(rival)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("blocks the edits that would destroy something, and prunes what is plainly removed", func() {
		group := s.GroupManifest("")
		network := asoNetwork()
		window := func(name string) string {
			return fixture.Manifest("MaintenanceConfiguration", name,
				"owner: {name: demo}, azureName: default, timeInWeek: [{day: Sunday, hourSlots: [1]}]")
		}
		a := runningASO(asoManifests{
			cluster: append(network, group), plane: []string{s.AKSManifest(""), window("window")},
		})
		otherNetwork := fixture.Manifest("VirtualNetwork", "other", "owner: {name: demo}, location: westus2")
		byID := fixture.Manifest("VirtualNetworksSubnet", "nodes",
			"owner: {armId: "+s.ID(azuresim.VirtualNetworks, "net")+"}, addressPrefix: 10.8.0.0/24")

		for _, edit := range []struct {
			manifests    []string
			reason, says string
		}{
			{
				[]string{
					group, "{apiVersion: storage.azure.com/v1api20230101, kind: StorageAccount, metadata: {name: s}}",
				},
				infrav1.InvalidSpecReason,
				"spec.resources[1]: StorageAccount s",
			},
			{
				[]string{
					group, fixture.Manifest("VirtualNetwork", "net", "owner: {name: demo}, peerReference: {armId: a}"),
				},
				infrav1.InvalidSpecReason,
				"VirtualNetwork net: spec.peerReference",
			},
			{
				append(network[:2:2], s.GroupManifest("azureName: other")),
				infrav1.PlaceChangedReason,
				"from resource group demo to resource group other",
			},
			{[]string{group, otherNetwork}, infrav1.PlaceChangedReason, "VirtualNetwork other took the place of net"},
			{
				[]string{group, byID},
				infrav1.ResourceInUseReason,
				"another manifest still depends on virtual network net",
			},
			{nil, infrav1.ResourceInUseReason, "still depends on resource group demo"},
		} {
			s.SetResources(a.cluster, edit.manifests...)
			s.ExpectUnready(a.cluster, edit.reason, edit.says)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		}
		s.SetResources(a.cluster, append(network, group)...)
		s.SetResources(a.user, s.PoolManifest("other", "User", ""))
		s.ExpectUnready(a.user, infrav1.PlaceChangedReason, `set azureName to "user"`)
		s.SetResources(a.user, s.PoolManifest("user", "User", ""))
		s.Patch(a.credential, "stringData: {AZURE_SUBSCRIPTION_ID: another}")
		s.ExpectUnready(a.cluster, infrav1.PlaceChangedReason, "to subscription another")
		s.Patch(a.credential, "stringData: {AZURE_SUBSCRIPTION_ID: %s}", s.Subscription)
		s.SetResources(a.plane, s.AKSManifest(""), window("renamed"))
		a.expectReady()
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		hold := azure.Hold(requests(http.MethodDelete, azuresim.Subnets))
		s.SetResources(a.cluster, group)
		s.SetResources(a.plane, s.AKSManifest(""))
		s.ExpectUnready(a.cluster, infrav1.DeletingReason, "subnet nodes")
		Expect(a.cluster.Status.Resources).To(HaveExactElements(HaveField("Ready", true),
			HaveField("Resource.Name", "net"), HaveField("Resource.Name", "nodes")))
		hold.Lift()
		a.expectReady()
		Expect(a.cluster.Status.Resources).To(HaveLen(1))
		Expect(azure.List(s.Group(), azuresim.VirtualNetworks, azuresim.MaintenanceConfigurations)).To(BeEmpty())
	})

	It("holds its changes while the cluster is stopped", func() {
		a := runningASO(asoManifests{})
		power := func(code string) {
			change(s.AKS(), func(r azuresim.Resource) { r.Set("properties.powerState.code", code) })
			s.Resync(a.plane)
		}
		power("Stopped")
		s.Patch(machinePoolOf(a.user), "spec: {replicas: 2}")
		s.ExpectUnready(a.user, infrav1.ClusterStoppedReason)
		Eventually(s.Condition(a.plane, infrav1.AvailableCondition)).
			Should(fixture.BeFalseCondition(infrav1.ClusterStoppedReason))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		power("Running")
		Eventually(inAzure(s.AgentPool("user"), "properties.count")).Should(BeEquivalentTo(2))
	})

	Context("after CAPZ", func() {
		// leftByCAPZ is a paused cluster as CAPZ leaves it: with finalizers, no record and nothing ready.
		leftByCAPZ := func(meanwhile func(*asoAKS)) *asoAKS {
			a := runningASO(asoManifests{plane: []string{s.AKSManifest("tags: {team: blue}")}})
			s.WhileStopped(func() {
				for _, obj := range a.objects() {
					loseRecords(obj)
					s.PatchStatus(obj, "null")
				}
				meanwhile(a)
			})
			return a
		}

		It("takes a cluster as it finds it", func() {
			a := leftByCAPZ(func(*asoAKS) {
				change(s.AKS(), func(r azuresim.Resource) { r.SetTag("team", "red") })
			})
			a.expectReady()
			Eventually(s.Condition(a.plane, infrav1.SpecAppliedCondition)).
				Should(fixture.BeFalseCondition(infrav1.NotAppliedReason, "tags.team"))
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		})

		It("rebuilds nothing that has vanished", func() {
			a := leftByCAPZ(func(*asoAKS) { Expect(azure.Delete(s.Group())).To(Succeed()) })
			s.ExpectUnready(a.cluster, infrav1.ResourceGoneReason, "resource group demo")
			s.ExpectUnready(a.plane, infrav1.ResourceGoneReason, "AKS cluster demo")
			a.deleteInOrder()
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		})

		It("finishes a deletion", func() {
			a := leftByCAPZ(func(a *asoAKS) { s.Remove(append(a.objects(), a.owner)...) })
			s.ExpectGone(a.objects()...)
			Expect(namesOf()).To(BeEmpty())
		})
	})
})
