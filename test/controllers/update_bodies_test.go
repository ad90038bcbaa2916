package controllers_test

import (
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// failAndRetry fails resources one by one, and waits until each has been written again.
func failAndRetry(resync func(), resources []azuresim.Resource) {
	GinkgoHelper()
	for _, resource := range resources {
		Expect(azure.Fail(resource.ID(), azuresim.Error{Code: "InternalServerError"})).To(Succeed())
		resync()
		Eventually(inAzure(resource.ID(), "properties.provisioningState")).Should(Equal("Succeeded"), resource.ID())
	}
	Expect(puts()).To(HaveLen(len(resources)))
	for _, put := range puts() {
		Expect(put.ReadOnlyFields()).To(BeEmpty(), put.ID)
	}
	expectNoRefusal()
}

var _ = Describe("The body of an update", Label("bodies"), func() {
	Describe("of a network that a platform team has peered with its hub", func() {
		var cluster *infrav1.AzureCluster
		var network, peering, plan string
		BeforeEach(func() {
			cluster, _ = running("networkSpec: {vnet: {cidrBlocks: [10.0.0.0/8]}}")
			network = s.ID(azuresim.VirtualNetworks, "demo-vnet")
			peering = azuresim.Peerings.ID(network, "hub")
			platform := azuresim.GroupID(s.Subscription, "platform")
			hub := azuresim.VirtualNetworks.ID(platform, "hub")
			plan = platform + "/providers/Microsoft.Network/ddosProtectionPlans/plan"
			seed(azuresim.Resource{"id": hub}, azuresim.Resource{"id": peering})
			change(peering, func(r azuresim.Resource) { r.Set("properties.remoteVirtualNetwork.id", hub) })
			Expect(azure.SetRoles(platform)).To(Succeed())
		})

		It("has neither the peering nor the subnets' users, and keeps the team's settings", func() {
			change(network, func(r azuresim.Resource) {
				r.Set("properties.dhcpOptions.dnsServers", []string{"192.168.0.4"})
			})
			s.Patch(cluster, "spec: {networkSpec: {vnet: {cidrBlocks: [10.0.0.0/8, 172.16.0.0/16]}}}")
			Eventually(inAzure(network, "properties.addressSpace.addressPrefixes")).Should(HaveLen(2))

			expectNoRefusal()
			Expect(azure.Exists(peering)).To(BeTrue())
			Expect(azure.Get(network).At("properties.dhcpOptions.dnsServers")).To(ConsistOf("192.168.0.4"))
			const users = "properties.subnets.demo-node-subnet.properties.ipConfigurations"
			Expect(azure.Get(network).At(users)).To(HaveLen(1))
			Expect(puts()[0].Body.At(users)).To(BeNil())
		})

		It("is not needed to change tags, so the team's DDoS plan is no obstacle", func() {
			change(network, func(r azuresim.Resource) { r.Set("properties.ddosProtectionPlan.id", plan) })
			s.Patch(cluster, "spec: {additionalTags: {team: storage}}")
			Eventually(inAzure(network, "tags.team")).Should(Equal("storage"))
			s.ExpectReady(cluster)

			Expect(azure.Writes(s.Subscription)).To(HaveEach(HaveField("Type", azuresim.Tags)))
			Expect(azure.Get(network).Text("properties.ddosProtectionPlan.id")).To(Equal(plan))
		})

		It("changes the tags if the identity may write the network, and may not use the Tags API on it", func() {
			onNetwork := func(r azuresim.Request) bool { return strings.HasPrefix(r.ID, network) }
			refusal := azure.Refuse(azuresim.Match{Type: azuresim.Tags, If: onNetwork}, azuresim.MissingRole())
			s.Patch(cluster, "spec: {additionalTags: {team: storage}}")
			Eventually(inAzure(network, "tags.team")).Should(Equal("storage"))
			s.ExpectReady(cluster)

			Expect(refusal.Hits()).To(Equal(1))
			Expect(puts().IDs()).To(ConsistOf(network))
		})
	})

	It("of a VM that has failed lacks its extensions, and its identities' IDs", func() {
		readyCluster("")
		identity := s.ID(azuresim.UserAssignedIdentities, "nodes")
		vm := s.ID(azuresim.VirtualMachines, "demo-0")
		seed(azuresim.Resource{"id": identity})
		failure := azure.FailOperations(requests(http.MethodPut, azuresim.VirtualMachines),
			azuresim.Error{Code: "InternalExecutionError"})
		machine := s.Worker("demo-0",
			"identity: UserAssigned\nuserAssignedIdentities: [{providerID: 'azure://"+identity+"'}]")
		Eventually(inAzure(vm, "properties.provisioningState")).Should(Equal("Failed"))
		seed(azuresim.Resource{"id": azuresim.VMExtensions.ID(vm, "MDE.Linux")})
		failure.Lift()
		azure.ForgetRequests(s.Subscription)

		s.ExpectReady(machine)
		expectNoRefusal()
		retries := sent(requests(http.MethodPut, azuresim.VirtualMachines))()
		Expect(retries).To(HaveLen(1))
		Expect(retries[0].Body.At("identity.userAssignedIdentities")).To(ConsistOf(BeEmpty()))
		Expect(namesIn(vm, "resources")).To(ContainElement("MDE.Linux"))
	})

	It("has no read-only field, for any resource of a self-managed cluster", func() {
		cluster := s.Cluster("bastionSpec: {azureBastion: {}}\n" +
			"networkSpec: {apiServerLB: {type: Internal}, controlPlaneOutboundLB: {frontendIPsCount: 1}}")
		machine := s.ControlPlane("demo-0", "")
		s.ExpectReady(cluster, machine)
		s.Settle()
		azure.ForgetRequests(s.Subscription)
		failAndRetry(func() { s.Resync(cluster, machine) }, azure.List(s.Subscription,
			azuresim.VirtualNetworks, azuresim.Subnets, azuresim.SecurityGroups, azuresim.RouteTables,
			azuresim.NATGateways, azuresim.PublicIPs, azuresim.LoadBalancers, azuresim.NetworkInterfaces,
			azuresim.BastionHosts, azuresim.PrivateDNSZones, azuresim.PrivateDNSLinks))
	})

	It("has no read-only field, for any resource of the inline kinds", Label("aso"), func() {
		a := newEstate().run()
		failAndRetry(func() { s.Resync(a.objects()...) }, azure.List(s.Group(),
			azuresim.VirtualNetworks, azuresim.Subnets, azuresim.Peerings, azuresim.RouteTables, azuresim.Routes,
			azuresim.SecurityGroups, azuresim.SecurityRules, azuresim.ApplicationSecurityGroups,
			azuresim.PublicIPs, azuresim.PublicIPPrefixes, azuresim.NATGateways, azuresim.PrivateEndpoints,
			azuresim.PrivateDNSZones, azuresim.PrivateDNSLinks, azuresim.PrivateDNSZoneGroups,
			azuresim.Registries, azuresim.Workspaces, azuresim.DataCollectionRules, azuresim.DataCollectionEndpoints,
			azuresim.ManagedClusters, azuresim.AgentPools))
	})

	Describe("of an AKS cluster", func() {
		It("with a user-assigned identity lacks that identity's IDs", Label("managed"), func() {
			identity := azuresim.UserAssignedIdentities.ID(azuresim.GroupID(s.Subscription, "identities"), "aks")
			seed(azuresim.Resource{"id": identity})
			a := runningManaged("identity: {type: UserAssigned, userAssignedIdentityResourceID: "+identity+"}", "")
			s.Patch(a.plane, "spec: {version: v1.34.1}")
			Eventually(inAzure(s.AKS(), "properties.currentKubernetesVersion")).Should(Equal("1.34.1"))
			expectNoRefusal()
			Expect(azure.Get(s.AKS()).At("identity.userAssignedIdentities")).To(HaveKey(identity))
		})

		It("lacks the load balancer's profile when the outbound type changes", Label("aso"), func() {
			a := runningASO(asoManifests{plane: []string{s.AKSManifest(`networkProfile: {outboundType: loadBalancer,
				loadBalancerProfile: {managedOutboundIPs: {count: 2}}}`)}})
			s.SetResources(a.plane, s.AKSManifest("networkProfile: {outboundType: userDefinedRouting}"))
			Eventually(inAzure(s.AKS(), "properties.networkProfile.outboundType")).Should(Equal("userDefinedRouting"))
			s.ExpectReady(a.plane)
			expectNoRefusal()
			Expect(specApplied(a.plane)()).To(fixture.BeTrueCondition())
		})

		It("keeps the add-ons, tags and address ranges of others", Label("aso"), func() {
			manifest := func(value string) string {
				return s.AKSManifest("tags: {ours: " + value + `}, addonProfiles: {azurepolicy: {enabled: true}},
					apiServerAccessProfile: {enablePrivateCluster: false, disableRunCommand: true}`)
			}
			a := runningASO(asoManifests{plane: []string{manifest("a")}})
			change(s.AKS(), func(r azuresim.Resource) {
				r.SetTag("theirs", "x")
				r.Set("properties.addonProfiles.omsagent.enabled", true)
				r.Set("properties.addonProfiles.omsagent.identity.clientId", "read-only")
				r.Set("properties.apiServerAccessProfile.authorizedIPRanges", []string{"192.0.2.0/24"})
			})
			s.SetResources(a.plane, manifest("b"))
			Eventually(puts).Should(HaveLen(1))

			body := puts()[0].Body
			Expect(body.Tags()).To(Equal(map[string]string{"ours": "b", "theirs": "x"}))
			Expect(body.At("properties.addonProfiles.omsagent")).To(Equal(map[string]any{"enabled": true}))
			Expect(body.At("properties.apiServerAccessProfile.authorizedIPRanges")).To(ConsistOf("192.0.2.0/24"))
		})
	})

	It("of a maintenance window has neither its old schedule nor its past start date", Label("aso"), func() {
		window := func(schedule string) string {
			return fixture.Manifest("MaintenanceConfiguration", "window", `owner: {name: demo},
				azureName: aksManagedAutoUpgradeSchedule,
				maintenanceWindow: {durationHours: 4, startTime: "01:00", schedule: {`+schedule+"}}")
		}
		a := runningASO(asoManifests{
			plane: []string{s.AKSManifest(""), window("weekly: {dayOfWeek: Sunday, intervalWeeks: 1}")},
		})
		id := azuresim.MaintenanceConfigurations.ID(s.AKS(), "aksManagedAutoUpgradeSchedule")
		change(id, func(r azuresim.Resource) { r.Set("properties.maintenanceWindow.startDate", "2020-01-01") })

		s.SetResources(a.plane, s.AKSManifest(""), window("daily: {intervalDays: 2}"))
		Eventually(inAzure(id, "properties.maintenanceWindow.schedule")).
			Should(And(HaveKey("daily"), Not(HaveKey("weekly"))))
		s.ExpectReady(a.plane)
		expectNoRefusal()
		s.ExpectRest(a.objects()...)
	})

	It("of an extension has the scope that it was installed in", Label("managed"), func() {
		extensions := func(level string) string {
			return `extensions: [{name: flux, extensionType: microsoft.flux,
				scope: {scopeType: Cluster, releaseNamespace: gitops}, configurationSettings: {level: ` + level + "}}]"
		}
		a := runningManaged(extensions("info"), "")
		flux := azuresim.ClusterExtensions.ID(s.AKS(), "flux")
		s.Patch(a.plane, "spec: {%s}", extensions("debug"))
		Eventually(inAzure(flux, "properties.configurationSettings.level")).Should(Equal("debug"))
		Expect(puts()[0].Body.Text("properties.scope.cluster.releaseNamespace")).To(Equal("gitops"))
	})

	It("is not needed for an extension's identities, which AKS never shows", Label("managed"), func() {
		a := newManaged(`extensions: [{name: flux, extensionType: microsoft.flux, identity: SystemAssigned,
			aksAssignedIdentityType: SystemAssigned}]`, "")
		a.expectReady()
		s.Wait(time.Minute)
		writes := sent(requests(http.MethodPut, azuresim.ClusterExtensions))()
		Expect(writes).To(HaveLen(1))
		Expect(writes[0].Body.Text("identity.type")).To(Equal("SystemAssigned"))
		Expect(specApplied(a.plane)()).To(fixture.BeTrueCondition())
	})
})
