package cluster_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

func apiServer(fields string) string { return InNetwork("apiServerLB: {" + fields + "}") }
func internal(fields string) string  { return InNetwork("apiServerLB: {type: Internal}, " + fields) }
func nodes(fields string) string     { return Subnets("{name: nodes, role: node, " + fields + "}") }
func rules(list string) string       { return nodes("securityGroup: {securityRules: [" + list + "]}") }
func endpoint(fields string) string  { return nodes("privateEndpoints: [{name: pe, " + fields + "}]") }
func peerings(list string) string    { return InNetwork("vnet: {peerings: [" + list + "]}") }
func bastion(fields string) string   { return "bastionSpec: {azureBastion: {" + fields + "}}" }

func connection(groups string) string {
	return "privateLinkServiceConnections: [{privateLinkServiceID: " + SomeID + ", groupIDs: [" + groups + "]}]"
}

var _ = DescribeTable("An AzureCluster is refused",
	func(field, spec string) { ExpectRefusal(NewCluster(spec).Refusal(), field) },
	func(field, spec string) string { return fmt.Sprintf("for %s in %.100s", field, spec) },

	Entry(nil, "spec.azureEnvironment", "azureEnvironment: AzureGermanCloud"),
	Entry(nil, "spec.subscriptionID", "subscriptionID: a/b"),
	Entry(nil, "spec.location", "location: West Europe"),
	Entry(nil, "spec.resourceGroup", "resourceGroup: ends."),
	Entry(nil, "spec.resourceGroup", "resourceGroup: "+Long(5000)),
	Entry(nil, "vnet.resourceGroup", InNetwork("vnet: {resourceGroup: a/b}")),
	Entry(nil, "vnet.name", InNetwork("vnet: {name: a}")),
	Entry(nil, "vnet.cidrBlocks[0]", InNetwork("vnet: {cidrBlocks: [10.0.0.0]}")),
	Entry(nil, "identityRef.kind", "identityRef: {name: a, kind: Secret}"),
	Entry(nil, "EdgeZone feature gate", "extendedLocation: {name: a, type: EdgeZone}"),
	Entry(nil, "extendedLocation.type", "extendedLocation: {name: a, type: Moon}"),
	Entry(nil, "extendedLocation.name", "extendedLocation: {type: EdgeZone}"),
	Entry(nil, "controlPlaneEndpoint.host", "controlPlaneEndpoint: {host: "+Long(513)+"}"),
	Entry(nil, "controlPlaneEndpoint.port", "controlPlaneEndpoint: {port: 65536}"),

	Entry(nil, "additionalTags has the name", "additionalTags: {a/b: c}"),
	Entry(nil, "additionalTags has the name", "additionalTags: {"+Long(513)+": c}"),
	Entry(nil, "additionalTags has a value", "additionalTags: {a: "+Long(257)+"}"),
	Entry(nil, "additionalTags repeats", "additionalTags: {team: a, Team: b}"),
	Entry(nil, "additionalTags has 47", "additionalTags: {"+Repeated(47, "t%d: a")+"}"),
	Entry(nil, "who may delete", "additionalTags: {Capaz_Owner: other/demo}"),
	Entry(nil, "who may delete", "additionalTags: {"+graph.ClusterTagPrefix+"other: owned}"),
	Entry(nil, "who may delete", "additionalTags: {"+OwnedTag+": shared}"),

	Entry(nil, "rateLimits[0].name", "cloudProviderConfigOverrides: {rateLimits: [{name: other}]}"),
	Entry(nil, "cloudProviderRateLimitQPS", "cloudProviderConfigOverrides: "+
		"{rateLimits: [{name: diskRateLimit, config: {cloudProviderRateLimitQPS: '1e50'}}]}"),
	Entry(nil, "cloudProviderBackoffJitter",
		"cloudProviderConfigOverrides: {backOffs: {cloudProviderBackoffJitter: -1}}"),

	Entry(nil, "subnets has 129", Subnets(Repeated(129, "{name: s%d, role: node}"))),
	Entry(nil, "subnets[0].role", Subnets("{name: a}")),
	Entry(nil, "subnets[0].name", Subnets("{name: ../a, role: node}")),
	Entry(nil, "subnets[1].name repeats", Subnets("{name: a, role: node}, {name: A, role: node}")),
	Entry(nil, "default name", Subnets("{name: demo-node-subnet, role: control-plane}")),
	Entry(nil, "subnets[0].cidrBlocks[0]", nodes("cidrBlocks: [10.1.0.0/33]")),
	Entry(nil, "outside the network", nodes("cidrBlocks: [10.0.0.0/7]")),
	Entry(nil, "outside the network", InNetwork("vnet: {cidrBlocks: [192.168.0.0/16]}")),
	Entry(nil, "overlaps subnet",
		Subnets("{name: a, role: node, cidrBlocks: [10.1.0.0/16]}, {name: b, role: node, cidrBlocks: [10.1.2.0/24]}")),
	Entry(nil, "securityGroup.name", nodes("securityGroup: {name: _a}")),
	Entry(nil, "routeTable.name", nodes("routeTable: {name: a-}")),
	Entry(nil, "natGateway.name", nodes("natGateway: {name: a b}")),
	Entry(nil, "natGateway.ip.name", nodes("natGateway: {name: "+Long(80)+"}")),
	Entry(nil, "natGateway.ip.dnsName", nodes("natGateway: {ip: {dnsName: UP.example.com}}")),
	Entry(nil, "natGateway.ip.ipTags[0].tag", nodes("natGateway: {ip: {ipTags: [{type: a}]}}")),
	Entry(nil, "natGateway.zones", nodes("natGateway: {zones: ['1', '2']}")),
	Entry(nil, "make them agree",
		Subnets(Repeated(2, "{name: s%[1]d, role: node, natGateway: {name: g, ip: {name: p%[1]d}}}"))),
	Entry(nil, "serviceEndpoints[0].service", nodes("serviceEndpoints: [{service: Storage, locations: ['*']}]")),
	Entry(nil, "serviceEndpoints[1].service repeats", nodes(
		"serviceEndpoints: [{service: Microsoft.Sql, locations: ['*']}, {service: Microsoft.Sql, locations: ['*']}]")),
	Entry(nil, "locations is empty", nodes("serviceEndpoints: [{service: Microsoft.Sql}]")),
	Entry(nil, "locations gives", nodes("serviceEndpoints: [{service: Microsoft.Sql, locations: [West]}]")),
	Entry(nil, "locations repeats", nodes("serviceEndpoints: [{service: Microsoft.Sql, locations: [a, a]}]")),

	Entry(nil, "securityRules has 1001", rules(Repeated(1001, "{name: r%d}"))),
	Entry(nil, "securityRules[0].name", rules("{priority: 100, protocol: Tcp}")),
	Entry(nil, "securityRules[0].priority", rules("{name: a, protocol: Tcp}")),
	Entry(nil, "securityRules[0].protocol", rules("{name: a, priority: 100}")),
	Entry(nil, "securityRules[0].action", rules("{name: a, priority: 100, protocol: Tcp, action: Drop}")),
	Entry(nil, "securityRules[0].direction", rules("{name: a, priority: 100, protocol: Tcp, direction: Up}")),
	Entry(nil, "securityRules[0].description",
		rules("{name: a, priority: 100, protocol: Tcp, description: "+Long(141)+"}")),
	Entry(nil, "both source and sources", rules("{name: a, priority: 100, protocol: Tcp, source: a, sources: [b]}")),
	Entry(nil, "securityRules[1].name repeats",
		rules("{name: a, priority: 100, protocol: Tcp}, {name: A, priority: 101, protocol: Tcp}")),
	Entry(nil, "securityRules[1] has the name or the priority",
		rules("{name: a, priority: 100, protocol: Tcp}, {name: b, priority: 100, protocol: Udp}")),

	Entry(nil, "privateEndpoints has 129", nodes("privateEndpoints: ["+Repeated(129, "{name: e%d}")+"]")),
	Entry(nil, "privateEndpoints[0].name", nodes("privateEndpoints: [{name: e}]")),
	Entry(nil, "privateEndpoints[1].name repeats", nodes("privateEndpoints: [{name: pe, "+Connection+"}, {name: pe}]")),
	Entry(nil, "privateEndpoints[0].location", endpoint("location: a b")),
	Entry(nil, "customNetworkInterfaceName", endpoint("customNetworkInterfaceName: a b")),
	Entry(nil, "applicationSecurityGroups", endpoint("applicationSecurityGroups: [a]")),
	Entry(nil, "privateLinkServiceConnections is empty", endpoint("")),
	Entry(nil, "privateLinkServiceID", endpoint("privateLinkServiceConnections: [{privateLinkServiceID: a}]")),
	Entry(nil, "privateLinkServiceConnections[0].name", endpoint("privateLinkServiceConnections: [{name: a b}]")),
	Entry(nil, "requestMessage",
		endpoint("privateLinkServiceConnections: [{privateLinkServiceID: "+SomeID+", requestMessage: "+Long(141)+"}]")),
	Entry(nil, "privateIPAddresses is", endpoint("privateIPAddresses: [a], "+Connection)),
	Entry(nil, "outside the subnet", endpoint("privateIPAddresses: [10.2.0.4], "+Connection)),
	Entry(nil, "list 2, or none", endpoint("privateIPAddresses: [10.1.0.4], "+connection("registry"))),
	Entry(nil, "only Azure knows", endpoint("privateIPAddresses: [10.1.0.4], "+connection("Sql"))),

	Entry(nil, "peerings has 129", peerings(Repeated(129, "{remoteVnetName: v%d}"))),
	Entry(nil, "peerings[0].remoteVnetName", peerings("{}")),
	Entry(nil, "peerings[0].resourceGroup", peerings("{remoteVnetName: hub, resourceGroup: a/b}")),
	Entry(nil, "peerings[1].remoteVnetName repeats",
		peerings("{remoteVnetName: hub}, {remoteVnetName: hub, resourceGroup: other}")),
	Entry(nil, "own network", peerings("{remoteVnetName: demo-vnet}")),

	Entry(nil, "apiServerLB.type", apiServer("type: Both")),
	Entry(nil, "apiServerLB.sku", apiServer("sku: Basic")),
	Entry(nil, "apiServerLB.name", apiServer("name: a b")),
	Entry(nil, "apiServerLB.backendPool.name", apiServer("backendPool: {name: a b}")),
	Entry(nil, "apiServerLB.idleTimeoutInMinutes", apiServer("idleTimeoutInMinutes: 3")),
	Entry(nil, "apiServerLB.availabilityZones is", apiServer("availabilityZones: ['4']")),
	Entry(nil, "apiServerLB.availabilityZones repeats", apiServer("availabilityZones: ['1', '1']")),
	Entry(nil, "apiServerLB.frontendIPsCount", apiServer("frontendIPsCount: 2")),
	Entry(nil, "keep one publicIP", apiServer("frontendIPs: [{publicIP: {name: a}}, {publicIP: {name: b}}]")),
	Entry(nil, "frontendIPs[0].name", apiServer("frontendIPs: [{name: a b}]")),
	Entry(nil, "frontendIPs[0].publicIP.name", apiServer("frontendIPs: [{publicIP: {name: a b}}]")),
	Entry(nil, "frontendIPs[0].publicIP.dnsName", apiServer("frontendIPs: [{publicIP: {dnsName: 1a.example.com}}]")),
	Entry(nil, "APIServerILB", apiServer("frontendIPs: [{privateIP: 10.0.0.9}]")),
	Entry(nil, "has a publicIP", apiServer("type: Internal, frontendIPs: [{publicIP: {name: a}}]")),
	Entry(nil, "keep one privateIP",
		apiServer("type: Internal, frontendIPs: [{privateIP: 10.0.0.8}, {privateIP: 10.0.0.9}]")),
	Entry(nil, "frontendIPs[0].privateIP is", apiServer("type: Internal, frontendIPs: [{privateIP: a}]")),
	Entry(nil, "outside the control plane subnet", apiServer("type: Internal, frontendIPs: [{privateIP: 10.1.0.9}]")),
	Entry(nil, "Ports[0].name repeats", InNetwork("additionalAPIServerLBPorts: [{name: LBRuleHTTPS, port: 1}]")),
	Entry(nil, "Ports[0].name gives", InNetwork("additionalAPIServerLBPorts: [{port: 1}]")),
	Entry(nil, "Ports[0].port repeats", InNetwork("additionalAPIServerLBPorts: [{name: a, port: 6443}]")),
	Entry(nil, "Ports[0].port is", InNetwork("additionalAPIServerLBPorts: [{name: a}]")),
	Entry(nil, "controlPlaneOutboundLB is set", InNetwork("controlPlaneOutboundLB: {}")),
	Entry(nil, "nodeOutboundLB.frontendIPsCount", InNetwork("nodeOutboundLB: {frontendIPsCount: 65}")),
	Entry(nil, "nodeOutboundLB.frontendIPsCount", InNetwork("nodeOutboundLB: {frontendIPsCount: -1}")),
	Entry(nil, "name of an internal load balancer", internal("nodeOutboundLB: {name: demo-internal-lb}")),

	Entry(nil, "privateDNSZone is", internal("privateDNSZone: Mine")),
	Entry(nil, "privateDNSZoneName gives", internal("privateDNSZoneName: a..b")),
	Entry(nil, "two or more DNS labels", internal("privateDNSZoneName: corp")),
	Entry(nil, "privateDNSZoneName is an IP", internal("privateDNSZoneName: 10.0.0.1")),
	Entry(nil, "privateDNSZoneName is set", InNetwork("privateDNSZoneName: a.example.com")),
	Entry(nil, "privateDNSZoneResourceGroup needs", internal("privateDNSZoneResourceGroup: dns")),
	Entry(nil, "privateDNSZoneResourceGroup gives", internal("privateDNSZoneResourceGroup: a/b")),

	Entry(nil, "azureBastion.name", bastion("name: a b")),
	Entry(nil, "azureBastion.sku", bastion("sku: Gold")),
	Entry(nil, "azureBastion.enableTunneling", bastion("enableTunneling: true")),
	Entry(nil, "azureBastion.subnet.name", bastion("subnet: {name: mine}")),
	Entry(nil, "azureBastion.publicIP.name", bastion("publicIP: {name: a b}")),
)

var _ = DescribeTable("An edit to a built AzureCluster is refused, with the old value",
	func(field, old, before, after string) {
		c := NewCluster(before).Built()
		ExpectRefusal(c.Edit(after).Refusal(), field, old)

		By("but taken while nothing is built")
		c = NewCluster(before)
		c.Graph()
		Expect(Wants(c.Edit(after).Graph())).To(Equal(Wants(NewCluster(after).Graph())))
	},
	func(field, _, _, _ string) string { return field },
	Entry(nil, "subnets[0].cidrBlocks", "10.1.0.0/16", nodes(""), nodes("cidrBlocks: [10.7.0.0/16]")),
	Entry(nil, "securityGroup.name", "demo-node-nsg", nodes(""), nodes("securityGroup: {name: other}")),
	Entry(nil, "natGateway.name", "demo-node-natgw-1", nodes(""), nodes("natGateway: {name: other}")),
	Entry(nil, "routeTable.name", "demo-routetable", Subnets("{name: a, role: cluster}"),
		Subnets("{name: a, role: cluster, routeTable: {name: other}}")),
	Entry(nil, "apiServerLB.name", "demo-public-lb", "", apiServer("name: other")),
	Entry(nil, "apiServerLB.type", "Public", "", apiServer("type: Internal")),
	Entry(nil, "apiServerLB.idleTimeoutInMinutes", "4", "", apiServer("idleTimeoutInMinutes: 5")),
	Entry(nil, "apiServerLB.availabilityZones", "unset", "", apiServer("availabilityZones: ['1']")),
	Entry(nil, "backendPool.name", "demo-public-lb-backendPool", "", apiServer("backendPool: {name: other}")),
	Entry(nil, "frontendIPs[0].name", "demo-public-lb-frontEnd", "", apiServer("frontendIPs: [{name: other}]")),
	Entry(nil, "publicIP.name", "pip-demo-apiserver", "", apiServer("frontendIPs: [{publicIP: {name: other}}]")),
	Entry(nil, "publicIP.dnsName", "demo-6171a3fb", "",
		apiServer("frontendIPs: [{publicIP: {dnsName: other.example.com}}]")),
	Entry(nil, "privateIP", "10.0.0.100", internal(""),
		apiServer("type: Internal, frontendIPs: [{privateIP: 10.0.0.9}]")),
	Entry(nil, "controlPlaneEndpoint.port", "6443", "", "controlPlaneEndpoint: {port: 443}"),
	Entry(nil, "nodeOutboundLB.name", "demo", InNetwork("nodeOutboundLB: {}"),
		InNetwork("nodeOutboundLB: {name: other}")),
	Entry(nil, "controlPlaneOutboundLB.frontendIPsCount", "2",
		internal("controlPlaneOutboundLB: {frontendIPsCount: 2}"),
		internal("controlPlaneOutboundLB: {frontendIPsCount: 3}")),
	Entry(nil, "privateDNSZoneName", "demo.capz.io", internal(""), internal("privateDNSZoneName: a.example.com")),
	Entry(nil, "privateDNSZone", "System", internal(""), internal("privateDNSZone: None")),
	Entry(nil, "privateDNSZoneResourceGroup", "unset", internal("privateDNSZoneName: a.b"),
		internal("privateDNSZoneName: a.b, privateDNSZoneResourceGroup: dns")),
	Entry(nil, "azureBastion.name", "demo-azure-bastion", bastion(""), bastion("name: other")),
	Entry(nil, "azureBastion.sku", "Standard", bastion("sku: Standard"), bastion("sku: Basic")),
	Entry(nil, "azureBastion.publicIP.name", "demo-azure-bastion-pip", bastion(""), bastion("publicIP: {name: other}")),
)
