package controllers_test

import (
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// estate is the manifests around an AKS cluster, by their names, which are also those in Azure.
type estate map[string]estateManifest

type estateManifest struct {
	kind, spec  string
	annotations []string
}

const (
	inDemoGroup = "owner: {name: demo}, location: westus2, "
	registryDNS = "privatelink.azurecr.io"
)

func referenceTo(kind, name string) string { return "{reference: " + fixture.Link(kind, name) + "}" }

// newEstate has a manifest of each kind that a cluster is commonly built with.
func newEstate() estate {
	e := estate{}
	add := func(kind, name, spec string) { e[name] = estateManifest{kind: kind, spec: spec} }
	link := fixture.Link
	const address = inDemoGroup + "sku: {name: Standard}, publicIPAllocationMethod: Static"
	add("ResourceGroup", "demo", "location: westus2")

	add("PublicIPPrefix", "range", inDemoGroup+"sku: {name: Standard}, prefixLength: 29")
	add("PublicIPPrefix", "outbound", inDemoGroup+"sku: {name: Standard}, prefixLength: 31")
	add("PublicIPAddress", "egress", address+", publicIPPrefix: "+referenceTo("PublicIPPrefix", "range"))
	add("NatGateway", "nat", inDemoGroup+"sku: {name: Standard}, publicIpAddresses: ["+
		referenceTo("PublicIPAddress", "egress")+"], publicIpPrefixes: ["+referenceTo("PublicIPPrefix", "outbound")+"]")
	add("RouteTable", "routes", inDemoGroup+"disableBgpRoutePropagation: false")
	add("RouteTablesRoute", "office",
		"owner: {name: routes}, addressPrefix: 192.0.2.0/24, nextHopType: VirtualAppliance, nextHopIpAddress: 10.9.0.4")
	add("ApplicationSecurityGroup", "web", inDemoGroup)
	add("NetworkSecurityGroup", "firewall", inDemoGroup+"tags: {team: blue}")
	add("NetworkSecurityGroupsSecurityRule", "https", `owner: {name: firewall}, priority: 100, direction: Inbound,
		access: Allow, protocol: Tcp, sourcePortRange: "*", destinationPortRange: "443", sourceAddressPrefix: Internet,
		destinationApplicationSecurityGroups: [`+referenceTo("ApplicationSecurityGroup", "web")+"]")

	add("VirtualNetwork", "net", inDemoGroup+"addressSpace: {addressPrefixes: [10.8.0.0/16]}")
	add("VirtualNetworksSubnet", "nodes", "owner: {name: net}, addressPrefix: 10.8.0.0/24"+
		", natGateway: "+referenceTo("NatGateway", "nat")+", routeTable: "+referenceTo("RouteTable", "routes")+
		", networkSecurityGroup: "+referenceTo("NetworkSecurityGroup", "firewall"))
	add("VirtualNetwork", "hub", inDemoGroup+"addressSpace: {addressPrefixes: [10.9.0.0/16]}")
	add("VirtualNetworksVirtualNetworkPeering", "to-hub",
		"owner: {name: net}, allowForwardedTraffic: false, remoteVirtualNetwork: "+referenceTo("VirtualNetwork", "hub"))
	add("VirtualNetworksVirtualNetworkPeering", "from-hub",
		"owner: {name: hub}, remoteVirtualNetwork: "+referenceTo("VirtualNetwork", "net"))

	// A registry's name is unique in all of Azure.
	add("Registry", "images", inDemoGroup+"sku: {name: Premium}, azureName: "+registryName())
	add("PrivateEndpoint", "pull", inDemoGroup+"subnet: "+referenceTo("VirtualNetworksSubnet", "nodes")+
		", privateLinkServiceConnections: [{name: registry, groupIds: [registry], privateLinkServiceReference: "+
		link("Registry", "images")+"}]")
	add("PrivateDnsZone", registryDNS, "owner: {name: demo}, location: global, tags: {team: blue}")
	add("PrivateDnsZonesVirtualNetworkLink", "resolve", "owner: {name: "+registryDNS+"}, location: global, "+
		"registrationEnabled: false, virtualNetwork: "+referenceTo("VirtualNetwork", "net"))
	add("PrivateEndpointsPrivateDnsZoneGroup", "zones", "owner: {name: pull}, "+
		"privateDnsZoneConfigs: [{name: first, privateDnsZoneReference: "+link("PrivateDnsZone", registryDNS)+"}]")

	add("Workspace", "logs", inDemoGroup+"sku: {name: PerGB2018}, retentionInDays: 90")
	add("DiagnosticSetting", "logins", "owner: "+link("Registry", "images")+", workspaceReference: "+
		link("Workspace", "logs")+", logs: [{category: ContainerRegistryLoginEvents, enabled: true}]")
	add("DataCollectionEndpoint", "ingest", inDemoGroup+"description: first")
	add("DataCollectionRule", "insights", inDemoGroup+"kind: Linux, dataCollectionEndpointReference: "+
		link("DataCollectionEndpoint", "ingest")+`,
		dataFlows: [{streams: [Microsoft-ContainerLogV2], destinations: [main]}],
		destinations: {logAnalytics: [{name: main, workspaceResourceReference: `+link("Workspace", "logs")+"}]}")
	return e
}

func registryName() string { return "images" + strings.ReplaceAll(s.Subscription, "-", "") }

func (e estate) manifests() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		all = append(all, fixture.Manifest(e[name].kind, name, e[name].spec, e[name].annotations...))
	}
	return all
}

// edit replaces a text in a manifest's spec.
func (e estate) edit(name, old, replacement string) {
	GinkgoHelper()
	m := e[name]
	Expect(m.spec).To(ContainSubstring(old))
	m.spec = strings.Replace(m.spec, old, replacement, 1)
	e[name] = m
}

func (e estate) annotate(annotation string, names ...string) {
	for _, name := range names {
		m := e[name]
		m.annotations = append(m.annotations, annotation)
		e[name] = m
	}
}

func (e estate) keepOnly(names ...string) estate {
	maps.DeleteFunc(e, func(name string, _ estateManifest) bool { return !slices.Contains(names, name) })
	return e
}

// run builds a cluster whose AzureASOManagedCluster has the manifests, and whose control plane uses those it finds.
func (e estate) run() *asoAKS {
	GinkgoHelper()
	m := asoManifests{cluster: e.manifests()}
	if _, whole := e["insights"]; whole {
		aks := "owner: " + fixture.Link("ManagedCluster", "demo")
		m.system = []string{s.PoolManifest("system", "System", asoSubnet)}
		m.user = []string{s.PoolManifest("user", "User", asoSubnet)}
		m.plane = []string{
			s.AKSManifest(""),
			fixture.Manifest("DiagnosticSetting", "audit", aks+", workspaceReference: "+
				fixture.Link("Workspace", "logs")+", logs: [{category: kube-audit, enabled: true}]"),
			insightsAssociation(),
			fixture.Manifest("DataCollectionRuleAssociation", "endpoint",
				aks+", azureName: configurationAccessEndpoint, "+
					"dataCollectionEndpointReference: "+fixture.Link("DataCollectionEndpoint", "ingest")),
		}
	}
	return runningASO(m)
}

// insightsAssociation has the AKS cluster follow the estate's data collection rule.
func insightsAssociation() string {
	return fixture.Manifest("DataCollectionRuleAssociation", "containers",
		"owner: "+fixture.Link("ManagedCluster", "demo")+
			", dataCollectionRuleReference: "+fixture.Link("DataCollectionRule", "insights"))
}

func (e estate) apply(a *asoAKS) {
	GinkgoHelper()
	s.SetResources(a.cluster, e.manifests()...)
	s.ExpectReady(a.cluster)
}

// only is the fixture's one resource of a type and name.
func only(t azuresim.Type, name string) azuresim.Resource {
	GinkgoHelper()
	found := slices.DeleteFunc(azure.List(s.Subscription, t),
		func(r azuresim.Resource) bool { return r.Name() != name })
	Expect(found).To(HaveLen(1), "%s %s", t, name)
	return found[0]
}

func deletedNames() (names []string) {
	for _, id := range deletes().IDs() {
		names = append(names, id[strings.LastIndex(id, "/")+1:])
	}
	return names
}

func expectNoRefusal() {
	GinkgoHelper()
	Expect(azure.Writes(s.Subscription)).To(HaveEach(HaveField("Status", BeNumerically("<", 300))))
}
