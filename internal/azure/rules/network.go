package rules

import (
	"context"
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

const (
	securityRule = "properties.securityRules[].properties."
	nicAddress   = "properties.ipConfigurations[].properties."
)

var networkTypes = map[arm.Type]Type{
	arm.Networks: {
		Stage:    stageNetworks,
		Children: subnetsIn,
		// Azure keeps the peerings that a PUT does not list, and asks for rights on the other network for each that it
		// does. The subnets must go along, because older API versions delete them otherwise.
		Unsent: []string{
			"properties.virtualNetworkPeerings",
			"properties.subnets[].properties.applicationGatewayIPConfigurations",
		},
	},
	arm.Subnets: {
		Tags:     ParentTagsOrRecord,
		Stage:    stageSubnets,
		Prunable: true,
		UsedBy: []string{
			"properties.ipConfigurations[]",
			"properties.privateEndpoints[]",
			"properties.ipConfigurationProfiles[]",
			"properties.applicationGatewayIPConfigurations[]",
			"properties.serviceAssociationLinks[].properties.link",
			"properties.resourceNavigationLinks[].properties.link",
		},
		Fields: diff.FieldRules{
			"properties.addressPrefix":         {Remove: diff.Always},
			"properties.addressPrefixes":       {Remove: diff.Always},
			"properties.defaultOutboundAccess": {Remove: diff.Reported, Default: true},
			"properties.natGateway":            {Remove: diff.IfSet},
			"properties.networkSecurityGroup":  {Remove: diff.IfSet},
			"properties.routeTable":            {Remove: diff.IfSet},
			"properties.serviceEndpoints":      {MergeKey: "service"},
		},
	},
	arm.Peerings: {
		Tags:     ParentTagsOrRecord,
		Deletion: AsSetting,
		Prunable: true,
		Unsent: []string{
			"properties.peeringState", "properties.peeringSyncLevel",
			"properties.remoteAddressSpace", "properties.remoteVirtualNetworkAddressSpace",
		},
		Fields: diff.FieldRules{
			"properties.remoteVirtualNetwork": {Send: diff.Fixed},
		},
	},
	arm.SecurityGroups: {
		PortRules: "securityRules",
		Stage:     stageSubnetSettings,
		Prunable:  true,
		UsedBy:    []string{"properties.subnets[]", "properties.networkInterfaces[]"},
		Fields: diff.FieldRules{
			"properties.securityRules":                  {MergeKey: "name"},
			securityRule + "description":                {Remove: diff.Always},
			securityRule + "sourceAddressPrefix":        {Remove: diff.Always},
			securityRule + "sourceAddressPrefixes":      {Remove: diff.Always},
			securityRule + "sourcePortRanges":           {Remove: diff.Always},
			securityRule + "destinationAddressPrefixes": {Remove: diff.Always},
			securityRule + "destinationPortRanges":      {Remove: diff.Always},
		},
	},
	arm.RouteTables: {
		Stage:    stageSubnetSettings,
		Prunable: true,
		UsedBy:   []string{"properties.subnets[]"},
	},
	arm.NATGateways: {
		Stage:    stageSubnetSettings,
		Prunable: true,
		UsedBy:   []string{"properties.subnets[]"},
		Fields: diff.FieldRules{
			"sku":                          {Send: diff.Fixed},
			"zones":                        {Send: diff.Fixed},
			"properties.publicIpAddresses": {MergeKey: "id"},
		},
	},
	arm.PublicIPs: {
		Stage:    stageReferenced,
		Prunable: true,
		UsedBy:   []string{"properties.ipConfiguration", "properties.natGateway"},
		Unsent:   []string{"properties.ipAddress", "properties.dnsSettings.fqdn"},
		Fields: diff.FieldRules{
			"sku":                               {Send: diff.Fixed},
			"zones":                             {Send: diff.Fixed},
			"properties.dnsSettings":            {Remove: diff.IfSet},
			"properties.dnsSettings.fqdn":       {Send: diff.Initial},
			"properties.ipTags":                 {Send: diff.Fixed},
			"properties.publicIPAddressVersion": {Send: diff.Fixed},
			"properties.publicIPPrefix":         {Send: diff.Fixed},
		},
	},
	arm.LoadBalancers: {
		PortRules: "loadBalancingRules",
		Stage:     stageLoadBalancers,
		Prunable:  true,
		UsedBy: []string{
			"properties.backendAddressPools[].properties.backendIPConfigurations[]",
			"properties.inboundNatRules[].properties.backendIPConfiguration",
		},
		// Azure repeats a rule's one pool in this list.
		Unsent: []string{"properties.loadBalancingRules[].properties.backendAddressPools"},
		Fields: diff.FieldRules{
			"sku":                                         {Send: diff.Fixed},
			"properties.backendAddressPools":              {MergeKey: "name"},
			"properties.frontendIPConfigurations":         {MergeKey: "name"},
			"properties.frontendIPConfigurations[].zones": {Send: diff.Fixed},
			"properties.loadBalancingRules":               {MergeKey: "name"},
			"properties.probes":                           {MergeKey: "name"},

			"properties.outboundRules":                                       {MergeKey: "name"},
			"properties.outboundRules[].properties.frontendIPConfigurations": {MergeKey: "id"},
		},
	},
	arm.InboundNATRules: {
		Tags:  ParentTagsOrRecord,
		Stage: stageLoadBalancers,
		Fields: diff.FieldRules{
			"properties.frontendPort": {Send: diff.Initial},
		},
	},
	arm.NetworkInterfaces: {
		Sharing: Exclusive,
		Stage:   stageMachineParts,
		Unsent:  []string{"managedBy"},
		Fields: diff.FieldRules{
			"properties.dnsSettings.dnsServers":            {Remove: diff.IfSet, Verbatim: true},
			"properties.enableAcceleratedNetworking":       {Send: diff.Fixed},
			"properties.ipConfigurations":                  {MergeKey: "name"},
			nicAddress + "loadBalancerBackendAddressPools": {MergeKey: "id"},
			nicAddress + "loadBalancerInboundNatRules":     {MergeKey: "id"},
			nicAddress + "privateIPAllocationMethod":       {Send: diff.Initial},
			nicAddress + "subnet":                          {Send: diff.Fixed},
		},
	},
	arm.BastionHosts: {
		Prunable: true,
		Unsent:   []string{"properties.dnsName", "properties.publicUri"},
		Fields: diff.FieldRules{
			"properties.dnsName":          {Send: diff.Initial},
			"properties.ipConfigurations": {MergeKey: "name"},
		},
	},
	arm.PrivateEndpoints: {
		Prunable: true,
		Fields: diff.FieldRules{
			"properties.applicationSecurityGroups":           {MergeKey: "id"},
			"properties.customNetworkInterfaceName":          {Send: diff.Fixed},
			"properties.ipConfigurations":                    {Send: diff.Fixed},
			"properties.manualPrivateLinkServiceConnections": {Send: diff.Fixed},
			"properties.privateLinkServiceConnections":       {Send: diff.Fixed},
			"properties.subnet":                              {Send: diff.Fixed},
		},
	},
	// capaz creates no private link service. It deletes those of the cloud provider before their load balancers.
	arm.PrivateLinkServices: {Update: diff.NoUpdate, Stage: stageMachineParts, UnlistedUser: true},

	arm.DNSZones: {Stage: stageCompute, Prunable: true, Children: linksAndRecordsIn},
	arm.DNSLinks: {
		Prunable: true,
		Fields: diff.FieldRules{
			"properties.virtualNetwork": {Send: diff.Fixed},
		},
	},
	arm.DNSRecordsA:    {Tags: ParentTagsOrRecord, Prunable: true},
	arm.DNSRecordsAAAA: {Tags: ParentTagsOrRecord, Prunable: true},
}

func subnetsIn(_ context.Context, _ *arm.Client, _ arm.ID, network arm.Live) ([]arm.Live, error) {
	var subnets []arm.Live
	for _, id := range referencesAt(network, "properties.subnets[]") {
		subnets = append(subnets, arm.Live{ID: id})
	}
	return subnets, nil
}

func linksAndRecordsIn(ctx context.Context, azure *arm.Client, zone arm.ID, _ arm.Live) ([]arm.Live, error) {
	links, err := azure.List(ctx, zone, arm.DNSLinks, nil)
	if err != nil {
		return nil, err
	}
	records, err := azure.Records(ctx, zone)
	if err != nil {
		return nil, err
	}
	// Azure makes the SOA record with the zone.
	records = slices.DeleteFunc(records, func(l arm.Live) bool { return l.ID.Type() == arm.DNSRecordsSOA })
	return append(links, records...), nil
}

// Subnet is a subnet as its network lists it.
type Subnet struct{ ID, NATGateway arm.ID }

// Subnets lists the subnets of a network.
func Subnets(network arm.Live) []Subnet {
	var subnets []Subnet
	for _, item := range valuesAt(network, "properties.subnets[]") {
		subnets = append(subnets, Subnet{
			ID:         arm.ID(jsondoc.String(item, "id")),
			NATGateway: arm.ID(jsondoc.String(item, "properties.natGateway.id")),
		})
	}
	return subnets
}

// CreatedWith returns the resource that Azure made this one for and deletes it with, if there is one. Azure makes
// a network interface for each private endpoint and each private link service.
func CreatedWith(live arm.Live) arm.ID {
	return firstReferenceAt(live, "properties.privateEndpoint", "properties.privateLinkService")
}

// OpenPorts returns the record's paths of the rules that let traffic in, except for those of the cloud provider.
func (t *Type) OpenPorts(resource jsondoc.Object) []string {
	if t.PortRules == "" {
		return nil
	}
	var paths []string
	for _, rule := range jsondoc.List(resource, "properties."+t.PortRules) {
		name := jsondoc.String(rule, "name")
		if jsondoc.String(rule, "properties.access") != "Deny" && !serviceRuleName.MatchString(name) {
			paths = append(paths, diff.ItemPath(t.PortRules, name))
		}
	}
	return paths
}

// IsSweepable reports whether the deletion of a cluster may find a resource of this type by its tags alone.
func IsSweepable(id arm.ID) bool {
	row := For(id)
	return row.Prunable || row.Sharing == ClusterWide || id.Type() == arm.Networks
}
