package aso

import (
	"path"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// The kinds that Cluster API's objects stand for.
const (
	ClusterKind = "ManagedCluster"
	PoolKind    = "ManagedClustersAgentPool"
)

const (
	groupKind = "ResourceGroup"
	// anyKind owns the kinds that attach to any resource.
	anyKind = "*"
)

// kind is how one of ASO's kinds maps to Resource Manager.
type kind struct {
	group   string
	armType arm.Type
	// owner is the kind that spec.owner.name names.
	owner string
	// top are the keys of the spec that stay at the top of the body. All others go under properties.
	top []string
	// outputs are the values that operatorSpec can ask for, by their path below it.
	outputs map[string]Source
	// replaceable is set for a setting, which holds nothing that deleting it would lose.
	replaceable bool
	// changesOwner is set if the resource alters what its owner does, or sends its owner's data elsewhere.
	changesOwner bool
	// complete, if set, adds to a body what depends on the resource in Azure.
	complete func(Body, arm.Live)
}

// ownerType is what spec.owner.armId must be the ID of, unless the kind attaches to any resource.
func (k *kind) ownerType() arm.Type {
	if parent := path.Dir(string(k.armType)); strings.Contains(parent, "/") {
		return arm.Type(parent)
	}
	return arm.Groups
}

// located gives the top keys of a kind that has a location and tags.
func located(others ...string) []string { return append([]string{"location", "tags"}, others...) }

const (
	aksGroup      = "containerservice.azure.com"
	networkGroup  = "network.azure.com"
	identityGroup = "managedidentity.azure.com"
	monitorGroup  = "insights.azure.com"
)

var kinds = map[string]*kind{
	groupKind: {group: "resources.azure.com", armType: arm.Groups, top: located("managedBy")},

	ClusterKind: {
		group: aksGroup, armType: arm.ManagedClusters, owner: groupKind,
		top: located("sku", "identity", "extendedLocation", "kind"),
		outputs: map[string]Source{
			"secrets.adminCredentials":     AdminCredentials,
			"secrets.userCredentials":      UserCredentials,
			"configMaps.oidcIssuerProfile": "properties.oidcIssuerProfile.issuerURL",
			"configMaps.principalId":       "identity.principalId",
		},
	},
	PoolKind: {group: aksGroup, armType: arm.AgentPools, owner: ClusterKind},
	"MaintenanceConfiguration": {
		group: aksGroup, armType: arm.MaintenanceConfigurations, owner: ClusterKind, replaceable: true,
	},
	"FleetsMember": {group: aksGroup, armType: arm.FleetMembers, owner: "Fleet"},
	"Extension": {
		group: "kubernetesconfiguration.azure.com", armType: arm.ClusterExtensions, owner: anyKind,
		top:     []string{"identity", "plan", "systemData"},
		outputs: map[string]Source{"configMaps.principalId": "properties.aksAssignedIdentity.principalId"},
	},

	"VirtualNetwork": {
		group: networkGroup, armType: arm.Networks, owner: groupKind, top: located("extendedLocation"),
	},
	"VirtualNetworksSubnet": {group: networkGroup, armType: arm.Subnets, owner: "VirtualNetwork"},
	"VirtualNetworksVirtualNetworkPeering": {
		group: networkGroup, armType: arm.Peerings, owner: "VirtualNetwork", replaceable: true,
	},
	"NatGateway":  {group: networkGroup, armType: arm.NATGateways, owner: groupKind, top: located("sku", "zones")},
	"BastionHost": {group: networkGroup, armType: arm.BastionHosts, owner: groupKind, top: located("sku", "zones")},
	"PublicIPAddress": {
		group: networkGroup, armType: arm.PublicIPs, owner: groupKind, top: located("sku", "zones", "extendedLocation"),
	},
	"PublicIPPrefix": {
		group: networkGroup, armType: arm.PublicIPPrefixes, owner: groupKind,
		top: located("sku", "zones", "extendedLocation"),
	},
	"RouteTable": {group: networkGroup, armType: arm.RouteTables, owner: groupKind, top: located()},
	"RouteTablesRoute": {
		group: networkGroup, armType: arm.Routes, owner: "RouteTable", replaceable: true, changesOwner: true,
	},
	"NetworkSecurityGroup": {group: networkGroup, armType: arm.SecurityGroups, owner: groupKind, top: located()},
	"NetworkSecurityGroupsSecurityRule": {
		group: networkGroup, armType: arm.SecurityRules, owner: "NetworkSecurityGroup",
		replaceable: true, changesOwner: true,
	},
	"ApplicationSecurityGroup": {
		group: networkGroup, armType: arm.ApplicationSecurityGroups, owner: groupKind, top: located(),
	},
	"PrivateEndpoint": {
		group: networkGroup, armType: arm.PrivateEndpoints, owner: groupKind, top: located("extendedLocation"),
		outputs: map[string]Source{"configMaps.primaryNicPrivateIpAddress": EndpointAddress},
	},
	"PrivateEndpointsPrivateDnsZoneGroup": {
		group: networkGroup, armType: arm.DNSZoneGroups, owner: "PrivateEndpoint",
		replaceable: true, changesOwner: true,
	},
	"PrivateDnsZone": {group: networkGroup, armType: arm.DNSZones, owner: groupKind, top: located()},
	"PrivateDnsZonesVirtualNetworkLink": {
		group: networkGroup, armType: arm.DNSLinks, owner: "PrivateDnsZone", top: located(), replaceable: true,
	},

	"UserAssignedIdentity": {
		group: identityGroup, armType: arm.ManagedIdentities, owner: groupKind, top: located(),
		outputs: map[string]Source{
			"secrets.clientId": "properties.clientId", "configMaps.clientId": "properties.clientId",
			"secrets.principalId": "properties.principalId", "configMaps.principalId": "properties.principalId",
			"secrets.tenantId": "properties.tenantId", "configMaps.tenantId": "properties.tenantId",
			"secrets.subscriptionId": ownSubscription,
		},
	},
	"FederatedIdentityCredential": {
		group: identityGroup, armType: arm.FederatedCredentials, owner: "UserAssignedIdentity", replaceable: true,
	},
	"RoleAssignment": {
		group: "authorization.azure.com", armType: arm.RoleAssignments, owner: anyKind, replaceable: true,
	},

	"Workspace": {
		group: "operationalinsights.azure.com", armType: arm.Workspaces, owner: groupKind, top: located("identity"),
		outputs: map[string]Source{
			"secrets.primarySharedKey": primarySharedKey, "secrets.secondarySharedKey": secondarySharedKey,
		},
	},
	"DiagnosticSetting": {
		group: monitorGroup, armType: arm.DiagnosticSettings, owner: anyKind,
		replaceable: true, changesOwner: true, complete: turnOffOtherCategories,
	},
	"DataCollectionRule": {
		group: monitorGroup, armType: arm.DataCollectionRules, owner: groupKind,
		top: located("identity", "kind", "sku"),
	},
	"DataCollectionEndpoint": {
		group: monitorGroup, armType: arm.DataCollectionEndpoints, owner: groupKind,
		top: located("identity", "kind", "sku"),
	},
	"DataCollectionRuleAssociation": {
		group: monitorGroup, armType: arm.DataCollectionAssociations, owner: anyKind,
		replaceable: true, changesOwner: true,
	},

	"Registry": {
		group: "containerregistry.azure.com", armType: arm.Registries, owner: groupKind,
		top: located("sku", "identity"),
	},
}
