package azuresim_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Network", func() {
	var f *fixture
	BeforeEach(func() {
		f = withNetwork(Options{})
		f.mustPut(ip,
			with(ipBody(), "zones", []string{"1", "2", "3"}, "properties.dnsSettings.domainNameLabel", "taken"))
		f.mustPut(lb, lbBody())
		f.mustPut(InboundNATRules.ID(lb, "ssh"), natRuleBody(22))
		f.mustPut(nsg, located("properties.securityRules", []any{ruleBody("ssh", 100)}))
	})
	vary := func(v Variants) { f.Configure(func(o *Options) { o.Variants = v }) }

	It("finds a resource in any case and answers in the case of its creation", func() {
		Expect(f.get(strings.ToUpper(subnet)).Body.ID()).To(Equal(subnet))
		f.mustPut(nic, with(nicBody(), configuration+"subnet.id", strings.ToUpper(subnet)))
		Expect(f.Get(nic).Text(configuration + "subnet.id")).To(Equal(subnet))
		Expect(f.Get(subnet).Text("properties.ipConfigurations.0.id")).
			To(HaveSuffix(
				"/resourceGroups/DEMO/providers/Microsoft.Network/networkInterfaces/NIC/ipConfigurations/FIRST"))
		vary(Variants{UpperCaseReferences: true})
		Expect(f.Get(nic).Text(configuration + "subnet.id")).To(ContainSubstring("/DEMO/"))
	})

	It("lists a private zone's record sets of all types with its SOA record, and not its links", func() {
		zone := PrivateDNSZones.ID(group, "demo.internal")
		Expect(f.get(zone + "/ALL")).To(HaveField("Status", http.StatusNotFound))

		f.mustPut(zone, Resource{"location": "global"})
		Expect(f.get(zone + "/ALL").Body.Items("value")).To(HaveLen(1))
		soa := f.get(zone + "/ALL").Body.Items("value")[0]
		Expect(soa).To(And(HaveKeyWithValue("name", "@"), HaveKeyWithValue("type", string(PrivateDNSZones)+"/SOA")))
		Expect(soa.Text("properties.fqdn")).To(Equal("demo.internal."))
		Expect(soa.Text("properties.soaRecord.host")).To(Equal("azureprivatedns.net"))

		address := ARecords.ID(zone, "api")
		alias := CNAMERecords.ID(zone, "www")
		text := zone + "/TXT/note"
		f.mustPut(address, Resource{})
		f.mustPut(alias, Resource{})
		Expect(f.Seed(Resource{"id": text})).To(Succeed())
		f.mustPut(PrivateDNSLinks.ID(zone, "net"), with(Resource{"location": "global"},
			"properties.virtualNetwork.id", vnet, "properties.registrationEnabled", false))

		f.Configure(func(o *Options) { o.PageSize = 3 })
		first := f.get(zone + "/ALL").Body
		Expect(ids(first.Items("value"))).To(Equal([]string{address, alias, soa.ID()}))
		Expect(ids(f.get(first.Text("nextLink")).Body.Items("value"))).To(Equal([]string{text}))
		Expect(f.Get(zone).At("properties.numberOfRecordSets")).To(BeEquivalentTo(4))
	})

	It("shows children inline and by URL, and replaces them and the tags on a PUT", func() {
		Expect(f.get(SecurityRules.ID(nsg, "ssh")).Body.At("properties.priority")).To(BeEquivalentTo(100))
		f.mustPut(SecurityRules.ID(nsg, "theirs"), ruleBody("theirs", 500))
		f.mustPut(nsg, with(f.get(nsg).Body, "tags.a", "b"))
		Expect(f.Get(nsg).Items("properties.securityRules")).To(HaveLen(2))
		f.mustPut(nsg, located())
		Expect(f.Get(nsg).Items("properties.securityRules")).To(BeEmpty())
		Expect(f.Get(nsg).Tags()).To(BeEmpty())
		Expect(f.Deleted(SecurityRules.ID(nsg, "theirs"))).To(Equal(1))
	})

	DescribeTable("subnets that a network's PUT leaves out",
		func(version string, list any, variants Variants, kept bool) {
			vary(variants)
			f.mustPut(vnet+"?api-version="+version, with(networkBody("10.0.0.0/16"), "properties.subnets", list))
			Expect(f.Exists(subnet)).To(Equal(kept))
		},
		Entry("go in old API versions", "2023-05-01", nil, Variants{}, false),
		Entry("stay in new ones", "2023-09-01", nil, Variants{}, true),
		Entry("go if there is a list", "2023-09-01", []any{}, Variants{}, false),
		Entry("or may stay", "2023-09-01", []any{}, Variants{KeepUnlistedSubnets: true}, true),
	)

	It("keeps the peerings that a PUT leaves out, and drops the tags or keeps them", func() {
		peering := Peerings.ID(vnet, "hub")
		Expect(f.Seed(Resource{"id": peering}, with(networkBody("10.0.0.0/16"), "id", vnet, "tags.a", "b"))).
			To(Succeed())
		vary(Variants{KeepOmittedTags: true})
		Expect(f.mustPut(vnet, networkBody("10.0.0.0/16")).Body.Tags()).To(HaveKey("a"))
		vary(Variants{})
		Expect(f.mustPut(vnet, networkBody("10.0.0.0/16")).Body.Tags()).To(BeEmpty())
		Expect(f.Exists(peering)).To(BeTrue())
		f.mustPut(vnet, with(networkBody("10.0.0.0/16"), "properties.virtualNetworkPeerings", []any{}))
		Expect(f.Exists(peering)).To(BeFalse())
	})

	It("turns off default outbound access in the newest API versions only", func() {
		const field = "properties.defaultOutboundAccess"
		Expect(f.mustPut(Subnets.ID(vnet, "a"), subnetBody("10.0.1.0/24")).Body.At(field)).To(BeNil())
		Expect(f.mustPut(Subnets.ID(vnet, "b")+"?api-version=2026-05-01", subnetBody("10.0.2.0/24")).Body.At(field)).
			To(BeFalse())
	})

	It("shares an etag between a parent and its children, and keeps it if nothing changes", func() {
		read := f.get(lb)
		etag := read.Header.Get("ETag")
		Expect(f.put(lb, read.Body, "If-Match", etag).Body.Text("etag")).To(Equal(etag))
		f.mustPut(InboundNATRules.ID(lb, "other"), natRuleBody(2201))
		Expect(f.put(lb, read.Body, "If-Match", etag)).To(beRefused(412, "PreconditionFailed"))
		Expect(f.send(http.MethodDelete, lb, nil, "If-Match", etag)).To(beRefused(412, "PreconditionFailed"))
		Expect(f.put(RouteTables.ID(group, "new"), located(), "If-Match", etag)).
			To(beRefused(412, "PreconditionFailed"))
		Expect(f.put(nsg, located(), "If-None-Match", "*")).To(beRefused(412, "PreconditionFailed"))
		vary(Variants{IgnoreIfNoneMatch: true})
		Expect(f.put(nsg, located(), "If-None-Match", "*")).To(beAccepted())
	})

	It("hands out the first free address, keeps it on an update, and runs out", func() {
		f.mustPut(subnet, with(Resource{}, "properties.addressPrefixes", []string{"10.0.0.0/29"}))
		create := func(name string) response { return f.put(NetworkInterfaces.ID(group, name), nicBody()) }
		address := func(name string) string { return create(name).Body.Text(configuration + "privateIPAddress") }
		Expect([]string{address("a"), address("b"), address("c")}).
			To(Equal([]string{"10.0.0.4", "10.0.0.5", "10.0.0.6"}))
		Expect(create("d")).To(beRefused(400, "SubnetIsFull"))
		f.delete(NetworkInterfaces.ID(group, "a"))
		Expect([]string{address("c"), address("d")}).To(Equal([]string{"10.0.0.6", "10.0.0.4"}))
	})

	manyTags := Resource{}
	for i := range 51 {
		manyTags[fmt.Sprint(i)] = ""
	}
	static := func(addr string) Resource {
		return with(nicBody(), configuration+"privateIPAllocationMethod", "Static",
			configuration+"privateIPAddress", addr)
	}
	otherIP := PublicIPs.ID(group, "other")
	otherNIC := NetworkInterfaces.ID(group, "other")
	DescribeTable("refuses, and changes nothing", func(id string, body Resource, status int, code string) {
		f.mustPut(nic, with(nicBody(), configuration+"loadBalancerBackendAddressPools",
			[]any{Resource{"id": BackendPools.ID(lb, "pool")}}))
		before := f.List("")
		Expect(f.put(id, body)).To(beRefused(status, code))
		Expect(f.List("")).To(Equal(before))
	},
		Entry("a missing group", SecurityGroups.ID(GroupID(SubscriptionID, "no"), "x"), located(), 404,
			"ResourceGroupNotFound"),
		Entry("a missing parent", Subnets.ID(VirtualNetworks.ID(group, "no"), "x"), Resource{}, 404,
			"ResourceNotFound"),
		Entry("an unknown type", Type("Microsoft.Network/nonsense").ID(group, "x"), located(), 405,
			"UnsupportedOperation"),
		Entry("no location", otherIP, Resource{}, 400, "LocationRequired"),
		Entry("a move", nsg, located("location", "eastus"), 409, "InvalidResourceLocation"),
		Entry("a long name", PublicIPs.ID(group, strings.Repeat("n", 81)), ipBody(), 400, "InvalidResourceName"),
		Entry("a name that ends in a hyphen", PublicIPs.ID(group, "ip-"), ipBody(), 400, "InvalidResourceName"),
		Entry("a slash in a name", PublicIPs.ID(group, "a%2Fb"), ipBody(), 400, "InvalidRequestUri"),
		Entry("51 tags", nsg, located("tags", manyTags), 400, "TooManyTags"),
		Entry("a slash in a tag's name", nsg, located("tags", Resource{"a/b": ""}), 400, "InvalidTagNameCharacters"),
		Entry("tags that differ in case", nsg, located("tags", Resource{"a": "", "A": ""}), 400, "DuplicateTagName"),
		Entry("other zones", ip, ipBody(), 400, "ResourceAvailabilityZonesCannotBeModified"),
		Entry("zones where there are none", otherIP, with(ipBody(), "location", "westus", "zones", []string{"1"}), 400,
			"LocationNotSupportAvailabilityZones"),
		Entry("a taken DNS label", otherIP, with(ipBody(), "properties.dnsSettings.domainNameLabel", "taken"), 400,
			"DnsRecordInUse"),
		Entry("a bad DNS label", otherIP, with(ipBody(), "properties.dnsSettings.domainNameLabel", "9Lives"), 400,
			"InvalidDomainNameLabel"),
		Entry("a subnet outside", Subnets.ID(vnet, "x"), subnetBody("10.1.0.0/24"), 400,
			"NetcfgSubnetRangeOutsideVnet"),
		Entry("overlapping subnets", Subnets.ID(vnet, "x"), subnetBody("10.0.0.128/25"), 400,
			"NetcfgSubnetRangesOverlap"),
		Entry("a network that loses a subnet's range", vnet, networkBody("10.1.0.0/16"), 400,
			"NetcfgSubnetRangeOutsideVnet"),
		Entry("a subnet that loses an address", subnet, subnetBody("10.0.1.0/24"), 400, "InUseSubnetCannotBeUpdated"),
		Entry("dropping a used subnet", vnet, with(networkBody("10.0.0.0/16"), "properties.subnets", []any{}), 400,
			"InUseSubnetCannotBeDeleted"),
		Entry("dropping a used pool", lb, with(lbBody(), "properties.backendAddressPools", nil), 400,
			"InUseBackendAddressPoolCannotBeDeleted"),
		Entry("a missing reference", subnet, with(subnetBody("10.0.0.0/24"), "properties.routeTable.id",
			RouteTables.ID(group, "no")), 400, "InvalidResourceReference"),
		Entry("a reference of the wrong type", subnet, with(subnetBody("10.0.0.0/24"), "properties.routeTable.id", nsg),
			400, "LinkedInvalidPropertyId"),
		Entry("a reference to another region", otherNIC, with(nicBody(), "location", "eastus"), 400,
			"InvalidResourceReference"),
		Entry("a taken public IP", otherNIC, with(nicBody(), configuration+"publicIPAddress.id", ip), 400,
			"PublicIPAddressInUse"),
		Entry("a taken address", otherNIC, static("10.0.0.4"), 400, "PrivateIPAddressInUse"),
		Entry("a reserved address", otherNIC, static("10.0.0.3"), 400, "PrivateIPAddressInReservedRange"),
		Entry("an address outside", otherNIC, static("10.0.1.4"), 400, "PrivateIPAddressNotInSubnet"),
		Entry("a taken port", InboundNATRules.ID(lb, "x"), natRuleBody(22), 400, "RulesUseSameFrontendPortAndProtocol"),
		Entry("a taken priority", SecurityRules.ID(nsg, "x"), ruleBody("x", 100), 400, "SecurityRuleConflict"),
		Entry("a rule without a source", SecurityRules.ID(nsg, "x"),
			with(ruleBody("x", 101), "properties.sourceAddressPrefix", nil), 400, "SecurityRuleParametersMissing"),
		Entry("two rules of one name", nsg, located("properties.securityRules",
			[]any{ruleBody("a", 101), ruleBody("A", 102)}), 400, "DuplicateResourceName"),
	)

	It("keeps what is in use until its user has gone", func() {
		table := RouteTables.ID(group, "table")
		gateway := NATGateways.ID(group, "gateway")
		f.mustPut(table, located())
		f.mustPut(gateway, located())
		f.mustPut(subnet,
			with(subnetBody("10.0.0.0/24"), "properties.routeTable.id", table, "properties.natGateway.id", gateway))
		Expect(f.delete(table)).To(beRefused(400, "InUseRouteTableCannotBeDeleted"))
		Expect(f.delete(gateway)).To(beRefused(400, "InUseNatGatewayCannotBeDeleted"))
		f.mustPut(subnet, subnetBody("10.0.0.0/24"))
		Expect(f.delete(table).Status).To(Equal(202))
		Expect(f.delete(table).Status).To(Equal(204))
	})

	It("can let a NAT rule go from under a NIC", func() {
		rule := InboundNATRules.ID(lb, "ssh")
		f.mustPut(nic, with(nicBody(), configuration+"loadBalancerInboundNatRules", []any{Resource{"id": rule}}))
		Expect(f.delete(rule)).To(beRefused(400, "InUseInboundNatRuleCannotBeDeleted"))
		vary(Variants{DetachLoadBalancerMembers: true})
		Expect(f.delete(rule)).To(beAccepted())
		Expect(f.Get(nic).Items(configuration + "loadBalancerInboundNatRules")).To(BeEmpty())
	})

	It("connects peerings, and wants the surviving half deleted before they meet again", func() {
		hub := VirtualNetworks.ID(GroupID(SubscriptionID, "hub"), "hub")
		ours := Peerings.ID(vnet, "to-hub")
		theirs := Peerings.ID(hub, "back")
		to := func(id string) Resource { return with(Resource{}, "properties.remoteVirtualNetwork.id", id) }
		state := func() string { return f.Get(theirs).Text("properties.peeringState") }
		Expect(f.Seed(with(networkBody("10.0.0.0/8"), "id", hub))).To(Succeed())
		Expect(f.put(theirs, to(vnet))).To(beRefused(400, "VnetAddressSpacesOverlap"))
		f.mustPut(hub, networkBody("10.9.0.0/16"))
		f.mustPut(theirs, to(vnet))
		Expect(state()).To(Equal("Initiated"))
		f.mustPut(ours, to(hub))
		Expect(state()).To(Equal("Connected"))
		f.delete(vnet)
		f.mustPut(vnet, networkBody("10.0.0.0/16"))
		Expect(state()).To(Equal("Disconnected"))
		Expect(f.put(ours, to(hub))).To(beRefused(400, "RemotePeeringIsDisconnected"))
		f.delete(theirs)
		Expect(f.put(ours, to(hub))).To(beAccepted())
	})

	It("gives a private endpoint a NIC that goes with it", func() {
		endpoint := PrivateEndpoints.ID(group, "endpoint")
		f.mustPut(endpoint, located("properties.subnet.id", subnet, "properties.customNetworkInterfaceName", "nic",
			"properties.ipConfigurations", []any{named("a", "properties.privateIPAddress", "10.0.0.9")},
			"properties.manualPrivateLinkServiceConnections", []any{named("service")}))
		Expect(f.Get(nic).Text(configuration + "privateIPAddress")).To(Equal("10.0.0.9"))
		Expect(f.delete(nic)).To(beRefused(400, "NicInUseWithPrivateEndpoint"))
		f.delete(endpoint)
		Expect(f.Exists(nic)).To(BeFalse())
	})

	It("adds the tags of a policy, and changes tags alone by PATCH", func() {
		f.Configure(func(o *Options) {
			o.PolicyTags, o.OperationDuration = map[string]string{"cost.centre": "7"}, time.Hour
		})
		patched := f.send(http.MethodPatch, nsg, Resource{"tags": Resource{"a": "b"}}).Body
		Expect(patched.Tags()).To(Equal(map[string]string{"a": "b", "cost.centre": "7"}))
		Expect(patched.State()).To(Equal("Succeeded"))
		Expect(patched.Items("properties.securityRules")).To(HaveLen(1))
	})

	It("survives any value of the wrong JSON type, and a refusal leaves no trace", func() {
		f.machine()
		var paths func(prefix string, value any) []string
		paths = func(prefix string, value any) (found []string) {
			if list, ok := value.([]any); ok && len(list) > 0 {
				return paths(prefix+"0.", list[0])
			}
			object, _ := value.(map[string]any)
			for name, member := range object {
				found = append(append(found, prefix+name), paths(prefix+name+".", member)...)
			}
			return found
		}
		for _, id := range []string{vm, nic, lb, vnet, ip} {
			good := f.Get(id)
			for _, path := range paths("", map[string]any(good)) {
				for _, bad := range []any{"text", []any{7}, Resource{"id": 7}} {
					before := f.Snapshot("")
					if f.put(id, with(with(Resource{}, "copy", good).Items("copy")[0], path, bad)).Status >= 400 {
						Expect(f.Snapshot("").Diff(before)).To(BeEmpty(), path)
					} else {
						Expect(f.Seed(good)).To(Succeed())
					}
				}
			}
		}
	})
})
