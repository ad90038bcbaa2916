package fields_test

import (
	"encoding/json"

	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var (
	_ = kind("AzureCluster")
	_ = template("AzureClusterTemplate", "AzureCluster")
)

const (
	groups    = "/subscriptions/$SUB/resourceGroups/"
	elsewhere = "/subscriptions/11111111-0000-0000-0000-000000000000/resourceGroups/shared/providers/"
)

var (
	cluster        = of("AzureCluster", "demo")
	clusterNetwork = cluster.under("networkSpec")
	clusterSubnet  = clusterNetwork.under("subnets")
	clusterBastion = cluster.under("bastionSpec.azureBastion")
)

func networkID(group, path string) string {
	return groups + group + "/providers/Microsoft.Network/" + path
}

var _ = example("a public cluster",
	func(s *fixture.Fixture) ready {
		seed(azuresim.Resource{
			"id": azuresim.VirtualNetworks.ID(azuresim.GroupID(s.Subscription, "hubs"), "hub"),
			"properties": azuresim.Resource{
				"addressSpace": azuresim.Resource{"addressPrefixes": []string{"192.168.0.0/16"}},
			},
		})
		return ready{s.Cluster(`
location: westeurope
resourceGroup: main
additionalTags: {team: blue}
controlPlaneEndpoint: {host: api.example.com, port: 443}
failureDomains: {"2": {controlPlane: false}}
networkSpec:
  vnet:
    name: spoke
    resourceGroup: nets
    cidrBlocks: [172.16.0.0/12]
    peerings:
    - remoteVnetName: hub
      resourceGroup: hubs
      forwardPeeringProperties: {allowForwardedTraffic: true, allowGatewayTransit: false,
        allowVirtualNetworkAccess: false, useRemoteGateways: true}
      reversePeeringProperties: {allowForwardedTraffic: false, allowGatewayTransit: true,
        allowVirtualNetworkAccess: true, useRemoteGateways: false}
  additionalAPIServerLBPorts: [{name: join, port: 9345}]
  apiServerLB:
    name: front
    sku: Standard
    idleTimeoutInMinutes: 17
    availabilityZones: ["3"]
    backendPool: {name: servers}
    frontendIPs:
    - name: door
      publicIP: {name: door-ip, dnsName: fields-door.westeurope.cloudapp.azure.com,
        ipTags: [{type: FirstPartyUsage, tag: /Door}]}
  subnets:
  - {name: control, role: control-plane, cidrBlocks: [172.16.0.0/24]}
  - name: workers
    role: node
    cidrBlocks: [172.17.0.0/16]
    routeTable: {name: routes}
    serviceEndpoints: [{service: Microsoft.Storage, locations: [northeurope]}]
    natGateway:
      name: way-out
      zones: ["2"]
      ip: {name: way-out-ip, dnsName: fields-way-out.example.com, ipTags: [{type: RoutingPreference, tag: Internet}]}
    securityGroup:
      name: guard
      securityRules:
      - {name: no-mail, description: No mail, priority: 300, protocol: Udp, action: Deny, direction: Outbound,
         source: 172.17.1.0/24, sourcePorts: 1024-2048, destination: Internet, destinationPorts: "25"}
      - {name: offices, priority: 301, protocol: Tcp, direction: Inbound,
         sources: [192.0.2.0/24, 198.51.100.0/24], sourcePorts: "*", destination: "*", destinationPorts: "22"}
    privateEndpoints:
    - name: blobs
      location: westeurope
      manualApproval: true
      customNetworkInterfaceName: blobs-nic
      privateIPAddresses: [172.17.0.9]
      applicationSecurityGroups: [` + elsewhere + `Microsoft.Network/applicationSecurityGroups/data]
      privateLinkServiceConnections:
      - {name: link, privateLinkServiceID: ` + elsewhere +
			`Microsoft.Storage/storageAccounts/blobs, groupIDs: [blob], requestMessage: please}
`)}
	},
	cluster.show(sent("resourceGroups/main"), rows{
		{"subscriptionID resourceGroup", "id", groups + "main"},
		{"location", "location", "westeurope"},
		{"additionalTags", "tags.team", "blue"},
	}),
	cluster.show(stored("AzureCluster", "demo"), rows{
		{"controlPlaneEndpoint.host", "spec.controlPlaneEndpoint.host", "api.example.com"},
		{"failureDomains.*.controlPlane", "status.failureDomains", WithTransform(controlPlaneByZone, And(
			HaveKeyWithValue("1", true), HaveKeyWithValue("2", false)))},
	}),
	clusterNetwork.under("vnet").show(sent("virtualNetworks/spoke"), rows{
		{"name resourceGroup", "id", networkID("nets", "virtualNetworks/spoke")},
		{"cidrBlocks", "properties.addressSpace.addressPrefixes", []string{"172.16.0.0/12"}},
	}),
	clusterNetwork.under("vnet.peerings").show(sent("spoke-To-hub"), rows{
		{
			"remoteVnetName resourceGroup",
			"properties.remoteVirtualNetwork.id",
			networkID("hubs", "virtualNetworks/hub"),
		},
		{"forwardPeeringProperties.allowForwardedTraffic", "properties.allowForwardedTraffic", true},
		{"forwardPeeringProperties.allowGatewayTransit", "properties.allowGatewayTransit", false},
		{"forwardPeeringProperties.allowVirtualNetworkAccess", "properties.allowVirtualNetworkAccess", false},
		{"forwardPeeringProperties.useRemoteGateways", "properties.useRemoteGateways", true},
	}),
	clusterNetwork.under("vnet.peerings.reversePeeringProperties").show(sent("hub-To-spoke"), rows{
		{"allowForwardedTraffic", "properties.allowForwardedTraffic", false},
		{"allowGatewayTransit", "properties.allowGatewayTransit", true},
		{"allowVirtualNetworkAccess", "properties.allowVirtualNetworkAccess", true},
		{"useRemoteGateways", "properties.useRemoteGateways", false},
	}),
	cluster.show(sent("loadBalancers/front"), rows{
		{"controlPlaneEndpoint.port", "properties.loadBalancingRules.LBRuleHTTPS.properties.frontendPort", 443},
		{
			"networkSpec.additionalAPIServerLBPorts.name networkSpec.additionalAPIServerLBPorts.port",
			"properties.loadBalancingRules.join.properties.backendPort", 9345,
		},
	}),
	clusterNetwork.under("apiServerLB").show(sent("loadBalancers/front"), rows{
		{"name", "id", networkID("main", "loadBalancers/front")},
		{"sku", "sku.name", "Standard"},
		{"idleTimeoutInMinutes", "properties.loadBalancingRules.LBRuleHTTPS.properties.idleTimeoutInMinutes", 17},
		{"backendPool.name", "properties.backendAddressPools.0.name", "servers"},
		{
			"frontendIPs.name frontendIPs.publicIP.name",
			"properties.frontendIPConfigurations.door.properties.publicIPAddress.id",
			networkID("main", "publicIPAddresses/door-ip"),
		},
	}),
	clusterNetwork.under("apiServerLB").show(sent("door-ip"), rows{
		{"availabilityZones", "zones", []string{"3"}},
		{"frontendIPs.publicIP.dnsName", "properties.dnsSettings.domainNameLabel", "fields-door"},
		{"frontendIPs.publicIP.ipTags.type", "properties.ipTags.0.ipTagType", "FirstPartyUsage"},
		{"frontendIPs.publicIP.ipTags.tag", "properties.ipTags.0.tag", "/Door"},
	}),
	clusterSubnet.show(sent("subnets/control"), rows{
		{
			"role",
			"properties.networkSecurityGroup.id",
			networkID("nets", "networkSecurityGroups/demo-controlplane-nsg"),
		},
	}),
	clusterSubnet.show(sent("subnets/workers"), rows{
		{"name", "id", networkID("nets", "virtualNetworks/spoke/subnets/workers")},
		{"cidrBlocks", "properties.addressPrefix", "172.17.0.0/16"},
		{"routeTable.name", "properties.routeTable.id", networkID("nets", "routeTables/routes")},
		{"securityGroup.name", "properties.networkSecurityGroup.id", networkID("nets", "networkSecurityGroups/guard")},
		{"natGateway.name", "properties.natGateway.id", networkID("main", "natGateways/way-out")},
		{"serviceEndpoints.service", "properties.serviceEndpoints.0.service", "Microsoft.Storage"},
		{"serviceEndpoints.locations", "properties.serviceEndpoints.0.locations", []string{"northeurope"}},
	}),
	clusterSubnet.under("natGateway").show(sent("natGateways/way-out"), rows{
		{"zones", "zones", []string{"2"}},
		{"ip.name", "properties.publicIpAddresses.0.id", networkID("main", "publicIPAddresses/way-out-ip")},
	}),
	clusterSubnet.under("natGateway.ip").show(sent("way-out-ip"), rows{
		{"dnsName", "properties.dnsSettings.domainNameLabel", "fields-way-out"},
		{"ipTags.type", "properties.ipTags.0.ipTagType", "RoutingPreference"},
		{"ipTags.tag", "properties.ipTags.0.tag", "Internet"},
	}),
	clusterSubnet.under("securityGroup.securityRules").show(sent("networkSecurityGroups/guard"), rows{
		{"name description", "properties.securityRules.no-mail.properties.description", "No mail"},
		{"priority", "properties.securityRules.no-mail.properties.priority", 300},
		{"protocol", "properties.securityRules.no-mail.properties.protocol", "Udp"},
		{"action", "properties.securityRules.no-mail.properties.access", "Deny"},
		{"direction", "properties.securityRules.no-mail.properties.direction", "Outbound"},
		{"source", "properties.securityRules.no-mail.properties.sourceAddressPrefix", "172.17.1.0/24"},
		{"sourcePorts", "properties.securityRules.no-mail.properties.sourcePortRange", "1024-2048"},
		{"destination", "properties.securityRules.no-mail.properties.destinationAddressPrefix", "Internet"},
		{"destinationPorts", "properties.securityRules.no-mail.properties.destinationPortRange", "25"},
		{
			"sources",
			"properties.securityRules.offices.properties.sourceAddressPrefixes",
			[]string{"192.0.2.0/24", "198.51.100.0/24"},
		},
	}),
	clusterSubnet.under("privateEndpoints").show(sent("privateEndpoints/blobs"), rows{
		{"name", "id", networkID("main", "privateEndpoints/blobs")},
		{"location", "location", "westeurope"},
		{"customNetworkInterfaceName", "properties.customNetworkInterfaceName", "blobs-nic"},
		{"privateIPAddresses", "properties.ipConfigurations.0.properties.privateIPAddress", "172.17.0.9"},
		{
			"applicationSecurityGroups",
			"properties.applicationSecurityGroups.0.id",
			elsewhere + "Microsoft.Network/applicationSecurityGroups/data",
		},
		{
			"manualApproval privateLinkServiceConnections.name",
			"properties.manualPrivateLinkServiceConnections.0.name", "link",
		},
	}),
	clusterSubnet.under("privateEndpoints.privateLinkServiceConnections").show(sent("privateEndpoints/blobs"), rows{
		{
			"privateLinkServiceID",
			"properties.manualPrivateLinkServiceConnections.link.properties.privateLinkServiceId",
			elsewhere + "Microsoft.Storage/storageAccounts/blobs",
		},
		{"groupIDs", "properties.manualPrivateLinkServiceConnections.link.properties.groupIds", []string{"blob"}},
		{"requestMessage", "properties.manualPrivateLinkServiceConnections.link.properties.requestMessage", "please"},
	}),
)

var _ = example("a private cluster with a bastion",
	func(s *fixture.Fixture) ready {
		seed(
			azuresim.Resource{"id": azuresim.GroupID(s.Subscription, "dns")},
			azuresim.Resource{"id": s.ID(azuresim.SecurityGroups, "bastion-guard")}, azuresim.Resource{
				"id": s.ID(azuresim.RouteTables, "bastion-routes"),
			},
		)
		return ready{s.Cluster(`
networkSpec:
  apiServerLB: {type: Internal, frontendIPs: [{name: inside, privateIP: 10.0.0.77}]}
  privateDNSZoneName: demo.internal.example.com
  privateDNSZoneResourceGroup: dns
  nodeOutboundLB: {name: nodes-out, frontendIPsCount: 2, idleTimeoutInMinutes: 21, availabilityZones: ["1"],
    backendPool: {name: nodes}}
  controlPlaneOutboundLB: {name: control-out, frontendIPsCount: 3, idleTimeoutInMinutes: 22, availabilityZones: ["2"],
    backendPool: {name: control}}
bastionSpec:
  azureBastion:
    name: way-in
    sku: Standard
    enableTunneling: true
    publicIP: {name: way-in-ip, dnsName: fields-way-in.example.com, ipTags: [{type: FirstPartyUsage, tag: /WayIn}]}
    subnet:
      name: AzureBastionSubnet
      cidrBlocks: [10.200.0.0/26]
      securityGroup: {name: bastion-guard}
      routeTable: {name: bastion-routes}
      serviceEndpoints: [{service: Microsoft.KeyVault, locations: [westus2]}]
`),
			beside(s, "bare").Cluster("networkSpec: {apiServerLB: {type: Internal}, privateDNSZoneName: " +
				"bare-zone.example.com, privateDNSZone: None}")}
	},
	clusterNetwork.under("apiServerLB").show(sent("demo-internal-lb"), rows{
		{
			"type frontendIPs.privateIP",
			"properties.frontendIPConfigurations.inside.properties.privateIPAddress", "10.0.0.77",
		},
	}),
	clusterNetwork.show(sent("A/apiserver"), rows{
		{
			"privateDNSZoneName privateDNSZoneResourceGroup",
			"id",
			networkID("dns", "privateDnsZones/demo.internal.example.com/A/apiserver"),
		},
	}),
	of("AzureCluster", "bare").show(written, rows{
		{"networkSpec.privateDNSZone", "bare-internal-lb", true},
		{"networkSpec.privateDNSZone", "bare-vnet-link", nil},
	}),
	clusterNetwork.under("nodeOutboundLB").show(sent("nodes-out"), rows{
		{"name", "id", networkID("demo", "loadBalancers/nodes-out")},
		{"frontendIPsCount", "properties.outboundRules.0.properties.frontendIPConfigurations", HaveLen(2)},
		{"idleTimeoutInMinutes", "properties.outboundRules.0.properties.idleTimeoutInMinutes", 21},
		{"backendPool.name", "properties.backendAddressPools.0.name", "nodes"},
	}),
	clusterNetwork.show(sent("pip-demo-node-outbound-2"),
		rows{{"nodeOutboundLB.availabilityZones", "zones", []string{"1"}}}),
	clusterNetwork.under("controlPlaneOutboundLB").show(sent("control-out"), rows{
		{"name", "id", networkID("demo", "loadBalancers/control-out")},
		{"frontendIPsCount", "properties.outboundRules.0.properties.frontendIPConfigurations", HaveLen(3)},
		{"idleTimeoutInMinutes", "properties.outboundRules.0.properties.idleTimeoutInMinutes", 22},
		{"backendPool.name", "properties.backendAddressPools.0.name", "control"},
	}),
	clusterNetwork.show(sent("pip-demo-controlplane-outbound-3"),
		rows{{"controlPlaneOutboundLB.availabilityZones", "zones", []string{"2"}}}),
	clusterBastion.show(sent("bastionHosts/way-in"), rows{
		{"name", "id", networkID("demo", "bastionHosts/way-in")},
		{"sku", "sku.name", "Standard"},
		{"enableTunneling", "properties.enableTunneling", true},
		{
			"publicIP.name",
			"properties.ipConfigurations.0.properties.publicIPAddress.id",
			networkID("demo", "publicIPAddresses/way-in-ip"),
		},
		{
			"subnet.name",
			"properties.ipConfigurations.0.properties.subnet.id",
			networkID("demo", "virtualNetworks/demo-vnet/subnets/AzureBastionSubnet"),
		},
	}),
	clusterBastion.under("publicIP").show(sent("way-in-ip"), rows{
		{"dnsName", "properties.dnsSettings.domainNameLabel", "fields-way-in"},
		{"ipTags.type", "properties.ipTags.0.ipTagType", "FirstPartyUsage"},
		{"ipTags.tag", "properties.ipTags.0.tag", "/WayIn"},
	}),
	clusterBastion.under("subnet").show(sent("AzureBastionSubnet"), rows{
		{"cidrBlocks", "properties.addressPrefix", "10.200.0.0/26"},
		{
			"securityGroup.name",
			"properties.networkSecurityGroup.id",
			networkID("demo", "networkSecurityGroups/bastion-guard"),
		},
		{"routeTable.name", "properties.routeTable.id", networkID("demo", "routeTables/bastion-routes")},
		{"serviceEndpoints.service", "properties.serviceEndpoints.0.service", "Microsoft.KeyVault"},
		{"serviceEndpoints.locations", "properties.serviceEndpoints.0.locations", []string{"westus2"}},
	}),
)

var _ = example("a cluster in an edge zone of another cloud, whose control plane runs elsewhere",
	func(s *fixture.Fixture) ready {
		return ready{s.Cluster(`
azureEnvironment: AzureUSGovernmentCloud
location: usgovvirginia
extendedLocation: {name: edge-1, type: EdgeZone}
controlPlaneEnabled: false
controlPlaneEndpoint: {host: hosted.example.com, port: 6443}
cloudProviderConfigOverrides:
  backOffs: {cloudProviderBackoff: true, cloudProviderBackoffDuration: 7, cloudProviderBackoffExponent: "1.5",
    cloudProviderBackoffJitter: "0.25", cloudProviderBackoffRetries: 9}
  rateLimits:
  - name: routeRateLimit
    config: {cloudProviderRateLimit: true, cloudProviderRateLimitBucket: 11, cloudProviderRateLimitBucketWrite: 12,
      cloudProviderRateLimitQPS: "2.5", cloudProviderRateLimitQPSWrite: 3}
`), s.Worker("node", "")}
	},
	cluster.show(sent("demo-vnet"), rows{
		{"azureEnvironment", "host", "management.usgovcloudapi.net"},
		{"extendedLocation.name", "extendedLocation.name", "edge-1"},
		{"extendedLocation.type", "extendedLocation.type", "EdgeZone"},
	}),
	cluster.show(written,
		rows{{"controlPlaneEnabled", "demo-public-lb", nil}, {"controlPlaneEnabled", "demo-controlplane-subnet", nil}}),
	cluster.under("cloudProviderConfigOverrides.backOffs").show(azureJSON("node"), rows{
		{"cloudProviderBackoff", "cloudProviderBackoff", true},
		{"cloudProviderBackoffDuration", "cloudProviderBackoffDuration", 7},
		{"cloudProviderBackoffExponent", "cloudProviderBackoffExponent", 1.5},
		{"cloudProviderBackoffJitter", "cloudProviderBackoffJitter", 0.25},
		{"cloudProviderBackoffRetries", "cloudProviderBackoffRetries", 9},
	}),
	cluster.under("cloudProviderConfigOverrides.rateLimits").show(azureJSON("node"), rows{
		{"name config.cloudProviderRateLimit", "routeRateLimit.cloudProviderRateLimit", true},
		{"config.cloudProviderRateLimitBucket", "routeRateLimit.cloudProviderRateLimitBucket", 11},
		{"config.cloudProviderRateLimitBucketWrite", "routeRateLimit.cloudProviderRateLimitBucketWrite", 12},
		{"config.cloudProviderRateLimitQPS", "routeRateLimit.cloudProviderRateLimitQPS", 2.5},
		{"config.cloudProviderRateLimitQPSWrite", "routeRateLimit.cloudProviderRateLimitQPSWrite", 3},
	}),
)

// controlPlaneByZone reads status.failureDomains, whose shape depends on the contract with Cluster API.
func controlPlaneByZone(status any) (map[string]bool, error) {
	var domains infrav1.FailureDomains
	err := json.Unmarshal(fixture.Must(json.Marshal(status)), &domains)
	zones := map[string]bool{}
	for _, domain := range domains.Items {
		zones[domain.Name] = domain.ControlPlane
	}
	return zones, err
}
