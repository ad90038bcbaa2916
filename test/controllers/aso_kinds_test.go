package controllers_test

import (
	"encoding/json"
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("The inline kinds around an AKS cluster", Label("aso"), func() {
	expectApplied := func(a *asoAKS) {
		GinkgoHelper()
		Eventually(s.Condition(a.cluster, infrav1.SpecAppliedCondition)).Should(fixture.BeTrueCondition())
		Eventually(s.Condition(a.plane, infrav1.SpecAppliedCondition)).Should(fixture.BeTrueCondition())
		s.ExpectRest(a.objects()...)
	}

	It("are each written once, after what they name, and go with the cluster", func() {
		e := newEstate()
		created := azuresim.Log{}
		watch := azure.Before(requests(http.MethodPut, ""), func(r azuresim.Request) { created = append(created, r) })
		a := e.run()
		watch.Lift()
		Expect(created).To(HaveLen(len(e) + 4))
		expectApplied(a)

		address := only(azuresim.PublicIPs, "egress")
		Expect(address.Text("properties.natGateway.id")).To(Equal(s.ID(azuresim.NATGateways, "nat")))
		Expect(only(azuresim.PublicIPPrefixes, "range").Text("properties.ipPrefix")).
			To(Equal(address.Text("properties.ipAddress") + "/29"))
		Expect(only(azuresim.Peerings, "to-hub").Text("properties.peeringState")).To(Equal("Connected"))
		Expect(only(azuresim.ARecords, registryName()).Text("properties.aRecords.0.ipv4Address")).
			To(HavePrefix("10.8.0."))
		Expect(only(azuresim.DiagnosticSettings, "audit").Text("properties.workspaceId")).
			To(Equal(s.ID(azuresim.Workspaces, "logs")))
		Expect(only(azuresim.DataCollectionAssociations, "containers").Text("properties.dataCollectionRuleId")).
			To(Equal(s.ID(azuresim.DataCollectionRules, "insights")))

		a.deleteInOrder()
		Expect(namesOf()).To(BeEmpty())
		expectNoRefusal()
	})

	It("are taken over from ASO without a write, and then deleted but for those with data", func() {
		a := newEstate().run()
		s.WhileStopped(func() {
			for _, obj := range a.objects() {
				loseRecords(obj)
				s.PatchStatus(obj, "null")
			}
		})
		a.expectReady()
		s.Resync(a.objects()...) // the AzureASOManagedCluster notes the AKS cluster once the control plane has a record
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		expectApplied(a)
		a.deleteInOrder()
		Expect(namesOf()).To(ConsistOf("demo", registryName(), "logs"))
	})

	It("are updated in place, and keep what others have added", func() {
		e := newEstate()
		a := e.run()
		seed(
			azuresim.Resource{"id": azuresim.Routes.ID(s.ID(azuresim.RouteTables, "routes"), "node"),
				"properties": map[string]any{"addressPrefix": "10.244.0.0/24", "nextHopType": "None"}})
		e.edit("egress", "Static", "Static, idleTimeoutInMinutes: 10")
		e.edit("range", "prefixLength", "tags: {team: red}, prefixLength")
		e.edit("routes", "false", "true")
		e.edit("office", "10.9.0.4", "10.9.0.5")
		e.edit("firewall", "blue", "red")
		e.edit("https", `"443"`, `"8443"`)
		e.edit("to-hub", "false", "true")
		e.edit(registryDNS, "blue", "red")
		e.edit("resolve", "false", "true")
		e.edit("zones", "first", "second")
		e.edit("images", "sku", "dataEndpointEnabled: true, sku")
		e.edit("logs", "90", "120")
		e.edit("logins", "LoginEvents", "RepositoryEvents")
		e.edit("ingest", "first", "second")
		e.edit("insights", "ContainerLogV2", "KubeEvents")
		e.apply(a)

		for _, want := range []struct {
			t          azuresim.Type
			name, path string
			value      any
		}{
			{azuresim.PublicIPs, "egress", "properties.idleTimeoutInMinutes", 10},
			{azuresim.PublicIPPrefixes, "range", "tags.team", "red"},
			{azuresim.RouteTables, "routes", "properties.disableBgpRoutePropagation", true},
			{azuresim.Routes, "office", "properties.nextHopIpAddress", "10.9.0.5"},
			{azuresim.Routes, "node", "properties.nextHopType", "None"},
			{azuresim.SecurityGroups, "firewall", "tags.team", "red"},
			{azuresim.SecurityRules, "https", "properties.destinationPortRange", "8443"},
			{azuresim.Peerings, "to-hub", "properties.allowForwardedTraffic", true},
			{azuresim.PrivateDNSZones, registryDNS, "tags.team", "red"},
			{azuresim.PrivateDNSLinks, "resolve", "properties.registrationEnabled", true},
			{azuresim.PrivateDNSZoneGroups, "zones", "properties.privateDnsZoneConfigs.0.name", "second"},
			{azuresim.Registries, registryName(), "properties.dataEndpointEnabled", true},
			{azuresim.Workspaces, "logs", "properties.retentionInDays", 120},
			{azuresim.DataCollectionEndpoints, "ingest", "properties.description", "second"},
			{azuresim.DataCollectionRules, "insights", "properties.dataFlows.0.streams.0", "Microsoft-KubeEvents"},
		} {
			Expect(only(want.t, want.name).At(want.path)).To(BeEquivalentTo(want.value), want.name)
		}
		Expect(only(azuresim.DiagnosticSettings, "logins").Items("properties.logs")).To(ConsistOf(
			And(HaveKeyWithValue("category", HaveSuffix("RepositoryEvents")), HaveKeyWithValue("enabled", true)),
			And(HaveKeyWithValue("category", HaveSuffix("LoginEvents")), HaveKeyWithValue("enabled", false)),
		))
		Expect(deletes()).To(BeEmpty())
		expectNoRefusal()
		expectApplied(a)
	})

	It("are updated without the read-only fields of later API versions", func() {
		e := newEstate().keepOnly("demo", "logs", "ingest", "insights")
		a := runningASO(asoManifests{cluster: e.manifests()})
		change(s.ID(azuresim.Workspaces, "logs"), func(r azuresim.Resource) {
			r.Set("identity", map[string]any{"type": "SystemAssigned", "principalId": "p", "tenantId": "t"})
			r.Set("properties.failover.state", "Inactive")
		})
		change(s.ID(azuresim.DataCollectionRules, "insights"),
			func(r azuresim.Resource) { r.Set("properties.endpoints.logsIngestion", "https://logs.invalid") })
		e.edit("logs", "90", "120")
		e.edit("insights", "ContainerLogV2", "KubeEvents")
		e.apply(a)

		Expect(puts()).To(HaveLen(2))
		for _, put := range puts() {
			for _, path := range []string{"identity.principalId", "properties.failover", "properties.endpoints"} {
				Expect(put.Body.At(path)).To(BeNil(), path)
			}
		}
		Expect(only(azuresim.Workspaces, "logs").Text("identity.type")).To(Equal("SystemAssigned"))
	})

	It("lose the fields that their manifests drop", func() {
		e := newEstate()
		a := e.run()
		e.edit("office", "VirtualAppliance, nextHopIpAddress: 10.9.0.4", "Internet")
		e.edit("https", `destinationPortRange: "443"`, `destinationPortRanges: ["80", "443"]`)
		e.edit("nat", ", publicIpPrefixes: ["+referenceTo("PublicIPPrefix", "outbound")+"]", "")
		e.edit("insights", "dataCollectionEndpointReference: "+fixture.Link("DataCollectionEndpoint", "ingest")+",", "")
		e.edit("logins", "logs: [{category: ContainerRegistryLoginEvents", "metrics: [{category: AllMetrics")
		delete(e, "outbound")
		e.apply(a)

		Expect(only(azuresim.Routes, "office").At("properties.nextHopIpAddress")).To(BeNil())
		Expect(only(azuresim.SecurityRules, "https").Text("properties.destinationPortRange")).To(BeEmpty())
		Expect(only(azuresim.DataCollectionRules, "insights").At("properties.dataCollectionEndpointId")).To(BeNil())
		Expect(only(azuresim.DiagnosticSettings, "logins").Items("properties.logs")).
			To(HaveEach(HaveKeyWithValue("enabled", false)))
		Expect(deletedNames()).To(ConsistOf("outbound"))
		expectNoRefusal()
		expectApplied(a)
	})

	It("say what Azure cannot change, and never shorten a workspace's retention by omission", func() {
		e := newEstate().keepOnly("demo", "range", "logs")
		a := e.run()
		e.edit("range", "29", "28")
		e.edit("logs", "retentionInDays: 90", "publicNetworkAccessForQuery: Disabled")
		e.apply(a)
		Eventually(s.Condition(a.cluster, infrav1.SpecAppliedCondition)).
			Should(fixture.BeFalseCondition(infrav1.NotAppliedReason, "prefixLength", "retentionInDays"))
		Expect(puts().IDs()).To(Equal([]string{s.ID(azuresim.Workspaces, "logs")}))
		Expect(only(azuresim.Workspaces, "logs").At("properties.retentionInDays")).To(BeEquivalentTo(90))
	})

	It("say that an address stays in its zones", func() {
		e := newEstate().keepOnly("demo", "range", "egress")
		a := e.run()
		e.edit("egress", "Static", `Static, zones: ["2"]`)
		e.apply(a)
		Eventually(s.Condition(a.cluster, infrav1.SpecAppliedCondition)).
			Should(fixture.BeFalseCondition(infrav1.NotAppliedReason, "egress", "zones"))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("are deleted one by one from a group that stays, each before what it needs", func() {
		e := newEstate()
		e.annotate(detach, "demo")
		e.run().deleteInOrder()
		Expect(namesOf()).To(ConsistOf("demo"))
		expectNoRefusal()
		order := deletedNames()
		for _, pair := range [][2]string{
			{"audit", "demo"}, {"containers", "insights"}, {"insights", "ingest"}, {"insights", "logs"},
			{"logins", registryName()}, {"pull", registryName()}, {"resolve", registryDNS}, {"egress", "range"},
		} {
			Expect(order).To(ContainElements(pair[0], pair[1]))
			Expect(slices.Index(order, pair[0])).To(BeNumerically("<", slices.Index(order, pair[1])), "%v", pair)
		}
		Expect(order).NotTo(ContainElement(BeElementOf("office", "https")), "they go with their parents")
	})

	It("are deleted when their manifests are removed, and a rule can be swapped in one edit", func() {
		e := newEstate()
		a := e.run()
		delete(e, "zones")
		e.apply(a)
		Expect(namesOf(azuresim.PrivateDNSZoneGroups, azuresim.ARecords)).To(BeEmpty())

		e["tls"] = e["https"]
		for _, name := range []string{"https", "office", "to-hub", "from-hub", "hub", "resolve", registryDNS,
			"pull", "logins", "images"} {
			delete(e, name)
		}
		e.apply(a)
		Expect(namesOf(azuresim.SecurityRules, azuresim.Routes, azuresim.Peerings, azuresim.PrivateDNSZones,
			azuresim.PrivateEndpoints, azuresim.Registries, azuresim.DiagnosticSettings)).To(ConsistOf("tls", "audit"))
	})

	It("are not deleted while something uses them", func() {
		e := newEstate().keepOnly("demo", "range")
		a := e.run()
		theirs := azuresim.Resource{"id": azuresim.PublicIPs.ID(azuresim.GroupID(s.Subscription, "other"), "theirs")}
		theirs.Set("properties.publicIPPrefix.id", s.ID(azuresim.PublicIPPrefixes, "range"))
		seed(theirs)
		s.SetResources(a.cluster, s.GroupManifest(""))
		s.ExpectUnready(a.cluster, infrav1.ResourceInUseReason, "public IP prefix range", "public IP theirs")
		Expect(deletes()).To(BeEmpty())
		Expect(azure.Delete(theirs.ID())).To(Succeed())
		s.ExpectReady(a.cluster)
		Expect(deletedNames()).To(ConsistOf("range"))
	})

	It("leave a DNS zone that has someone else's record", func() {
		a := newEstate().run()
		seed(azuresim.Resource{"id": azuresim.ARecords.ID(s.ID(azuresim.PrivateDNSZones, registryDNS), "theirs")})
		a.deleteInOrder()
		Expect(namesOf()).To(ConsistOf("demo", registryDNS, "theirs"))
		expectLeft("private DNS zone " + registryDNS)
	})

	It("leave the rules and routes of a subnet that stays", func() {
		e := newEstate()
		e.annotate(detach, "nodes")
		e.run().deleteInOrder()
		Expect(namesOf()).To(ContainElements("nodes", "firewall", "https", "web", "routes", "office",
			"egress", "range"))
	})

	Context("that hold users' data", func() {
		withData := func() estate { return newEstate().keepOnly("demo", "images", "logs") }
		expectKept := func() {
			GinkgoHelper()
			Expect(namesOf()).To(ConsistOf("demo", registryName(), "logs"))
		}

		DescribeTable("stay with their group if they are detached", func(policy infrav1.DeletionPolicy) {
			e := withData()
			e.annotate(detach, "images", "logs")
			a := e.run()
			if policy != "" {
				setPolicy(a.cluster, policy)
			}
			a.deleteInOrder()
			expectKept()
			expectLeft("resource group demo")
		},
			Entry("by default", infrav1.DeletionPolicy("")),
			Entry("even if the group is to go with all that it holds", infrav1.DeletionPolicyDeleteGroup),
		)

		Context("and existed before", func() {
			BeforeEach(func() {
				seed(azuresim.Resource{"id": s.ID(azuresim.Registries, registryName()), "location": "westus2"},
					azuresim.Resource{"id": s.ID(azuresim.Workspaces, "logs"), "location": "westus2"})
			})

			It("stay with their group if they are only borrowed", func() {
				e := withData()
				e.annotate(skip, "images", "logs")
				e.run().deleteInOrder()
				expectKept()
			})

			It("are updated, and outlive the cluster", func() {
				a := withData().run()
				Expect(only(azuresim.Workspaces, "logs").At("properties.retentionInDays")).To(BeEquivalentTo(90))
				a.deleteInOrder()
				expectKept()
				expectLeft(registryName(), "workspace logs", "no record of creating")
			})

			It("outlive their manifests", func() {
				e := withData()
				a := e.run()
				e.keepOnly("demo").apply(a)
				Expect(deletes()).To(BeEmpty())
				a.deleteInOrder()
				expectKept()
				expectLeft(registryName(), "workspace logs")
			})

			It("go with the cluster under the policy delete-group", func() {
				a := withData().run()
				setPolicy(a.cluster, infrav1.DeletionPolicyDeleteGroup)
				a.deleteInOrder()
				Expect(namesOf()).To(BeEmpty())
			})
		})

		It("are not deleted for what looks like a rename", func() {
			e := withData()
			a := e.run()
			e["other"] = e["logs"]
			delete(e, "logs")
			s.SetResources(a.cluster, e.manifests()...)
			s.ExpectUnready(a.cluster, infrav1.PlaceChangedReason, "Workspace other took the place of logs")
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		})

		It("are not taken for a self-managed cluster's own because they have its tags", func() {
			cluster := readyCluster("")
			tags := azure.Get(s.Group()).Tags()
			delete(tags, "Name")
			seed(azuresim.Resource{"id": s.ID(azuresim.Registries, registryName()), "tags": tags},
				azuresim.Resource{"id": s.ID(azuresim.Workspaces, "logs"), "tags": tags})
			deleteCluster(cluster)
			expectKept()
		})
	})

	It("write a workspace's keys to a Secret and nowhere else, "+
		"and an endpoint's address to a ConfigMap", onServer, func() {
		e := newEstate().keepOnly("demo", "logs", "net", "nodes", "images", "pull")
		e["nodes"] = estateManifest{
			kind: "VirtualNetworksSubnet", spec: "owner: {name: net}, addressPrefix: 10.8.0.0/24",
		}
		e.edit("logs", "sku", `operatorSpec: {secrets: {primarySharedKey: {name: keys, key: first},
			secondarySharedKey: {name: keys, key: second}}}, sku`)
		e.edit("pull", "subnet:",
			"operatorSpec: {configMaps: {primaryNicPrivateIpAddress: {name: pull, key: ip}}}, subnet:")
		a := e.run()
		key := func() string { return string(secretNamed("keys").Data["first"]) }
		first := key()
		Expect(first).To(HavePrefix(azuresim.SharedKeyPrefix + "primary-"))
		Expect(string(secretNamed("keys").Data["second"])).To(HavePrefix(azuresim.SharedKeyPrefix + "secondary-"))
		Expect(fixture.Fresh(s, &corev1.ConfigMap{ObjectMeta: s.Named("pull")}).Data).
			To(Equal(map[string]string{"ip": "10.8.0.4"}))

		change(s.ID(azuresim.Workspaces, "logs"), func(r azuresim.Resource) { r.Set("properties.customerId", "new") })
		s.Resync(a.cluster)
		Eventually(key).ShouldNot(Equal(first))
		shown := []any{fixture.Fresh(s, a.cluster), fixture.Must(s.Events()), s.Logged(s.Namespace)()}
		Expect(stack.Markers(string(fixture.Must(json.Marshal(shown))))).To(BeEmpty())
	})

	DescribeTable("of one namespace are out of reach for another",
		func(kind string, spec func() string, says string, annotations ...string) {
			newEstate().keepOnly("demo", "range", "egress", "firewall", "routes", "logs", "images", registryDNS).run()
			elsewhere := otherTenant(s.Name)
			elsewhere.ASOCredential("aso-credential")
			cluster := elsewhere.ASOCluster(elsewhere.ASOOwner(),
				fixture.Resources(fixture.Manifest(kind, "mine", spec(), annotations...)))
			elsewhere.ExpectUnready(cluster, infrav1.NotOwnedReason, says+" belongs to another namespace")
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
			Expect(azure.Requests(s.Subscription).Matching(requests(http.MethodPost, azuresim.Workspaces))).
				To(BeEmpty())
		},
		Entry("an address", "PublicIPAddress",
			func() string { return "azureName: egress, owner: {armId: " + s.Group() + "}" }, "public IP egress"),
		Entry("a zone", "PrivateDnsZone",
			func() string { return "azureName: " + registryDNS + ", owner: {armId: " + s.Group() + "}" }, registryDNS),
		Entry("a security group, for a rule", "NetworkSecurityGroupsSecurityRule",
			func() string { return "owner: {armId: " + s.ID(azuresim.SecurityGroups, "firewall") + "}" }, "firewall"),
		Entry("a route table, for a route", "RouteTablesRoute",
			func() string { return "owner: {armId: " + s.ID(azuresim.RouteTables, "routes") + "}" }, "routes"),
		Entry("a workspace, for its logs", "DiagnosticSetting",
			func() string { return "owner: {armId: " + s.ID(azuresim.Workspaces, "logs") + "}" }, "workspace logs"),
		Entry("a workspace, for its keys", "Workspace", func() string {
			return "azureName: logs, owner: {armId: " + s.Group() + "}, " +
				"operatorSpec: {secrets: {primarySharedKey: {name: keys, key: first}}}"
		}, "workspace logs", skip),
	)
})
