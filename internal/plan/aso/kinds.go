package aso

import (
	"maps"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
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
	// owner is the kind that spec.owner.name names, and ownerType what spec.owner.armId must be.
	owner     string
	ownerType arm.Type
	// top are the keys of the spec that stay at the top of the body. All others go under properties.
	top []string
	// fields are those that are not passed on as they are.
	fields fields
	// outputs are the values that operatorSpec can ask for, by their path below it.
	outputs map[string]Source
}

// fields are keyed by their dotted path in the spec, with [] for the items of a list and * for
// the keys of a keyed map.
type fields map[string]field

type field struct {
	form form
	// key is Resource Manager's, where that differs. It cannot be derived: Id and ID both became Reference.
	key string
}

type form int

const (
	plain form = iota
	// reference becomes an ID, and references a list of them.
	reference
	references
	// role is a reference that may also be the name of a built-in role.
	role
	// identities is a list of references that becomes a map keyed by ID.
	identities
	// secret, config and wholeSecret are read from a key of a Secret, a key of a ConfigMap and all keys of a Secret.
	secret
	config
	wholeSecret
	// opaque maps hold the user's own keys and values.
	opaque
	// keyed maps hold objects under the user's own keys.
	keyed
	// nested objects keep their name, and have the rest under properties.
	nested
)

func ref(key string) field { return field{reference, key} }

var (
	id   = ref("id")
	tags = field{form: opaque}
)

var poolFields = fields{
	"tags":                                 tags,
	"nodeLabels":                           {form: opaque},
	"vnetSubnetReference":                  ref("vnetSubnetID"),
	"podSubnetReference":                   ref("podSubnetID"),
	"nodePublicIPPrefixReference":          ref("nodePublicIPPrefixID"),
	"proximityPlacementGroupReference":     ref("proximityPlacementGroupID"),
	"hostGroupReference":                   ref("hostGroupID"),
	"capacityReservationGroupReference":    ref("capacityReservationGroupID"),
	"creationData.sourceResourceReference": ref("sourceResourceId"),

	"networkProfile.applicationSecurityGroupsReferences": {references, "applicationSecurityGroups"},
}

var identityFields = fields{
	"resourceReference":  ref("resourceId"),
	"clientIdFromConfig": {config, "clientId"},
	"objectIdFromConfig": {config, "objectId"},
}

var clusterFields = fields{
	"tags":                   tags,
	"addonProfiles":          {form: keyed},
	"addonProfiles.*.config": {form: opaque},
	"identityProfile":        {form: keyed},

	"identity.userAssignedIdentities":                 {form: identities},
	"identity.delegatedResources":                     {form: keyed},
	"identity.delegatedResources.*.resourceReference": ref("resourceId"),

	"servicePrincipalProfile.secret": {form: secret},
	"windowsProfile.adminPassword":   {form: secret},

	"diskEncryptionSetReference":                  ref("diskEncryptionSetID"),
	"privateLinkResources[].reference":            id,
	"apiServerAccessProfile.subnetReference":      ref("subnetId"),
	"bootstrapProfile.containerRegistryReference": ref("containerRegistryId"),

	"podIdentityProfile.userAssignedIdentityExceptions[].podLabels": {form: opaque},
	"ingressProfile.webAppRouting.dnsZoneResourceReferences": {
		references, "dnsZoneResourceIds",
	},
	"networkProfile.loadBalancerProfile.outboundIPs.publicIPs[].reference":               id,
	"networkProfile.loadBalancerProfile.outboundIPPrefixes.publicIPPrefixes[].reference": id,
	"securityProfile.azureKeyVaultKms.keyVaultResourceReference":                         ref("keyVaultResourceId"),
	"securityProfile.defender.logAnalyticsWorkspaceResourceReference": ref(
		"logAnalyticsWorkspaceResourceId"),
	"serviceMeshProfile.istio.certificateAuthority.plugin.keyVaultReference": ref("keyVaultId"),
}.with("agentPoolProfiles[]", poolFields).
	with("identityProfile.*", identityFields).
	with("podIdentityProfile.userAssignedIdentities[].identity", identityFields)

// with adds the fields of an object that lies at path.
func (f fields) with(path string, inner fields) fields {
	all := maps.Clone(f)
	for name, field := range inner {
		all[jsondoc.Join(path, name)] = field
	}
	return all
}

const (
	aksGroup      = "containerservice.azure.com"
	networkGroup  = "network.azure.com"
	identityGroup = "managedidentity.azure.com"
)

var kinds = map[string]*kind{
	groupKind: {
		group: "resources.azure.com", armType: arm.Groups,
		top: []string{"location", "tags", "managedBy"}, fields: fields{"tags": tags},
	},
	ClusterKind: {
		group: aksGroup, armType: arm.ManagedClusters, owner: groupKind, ownerType: arm.Groups,
		top: []string{"location", "tags", "sku", "identity", "extendedLocation", "kind"}, fields: clusterFields,
		outputs: map[string]Source{
			"secrets.adminCredentials":     AdminCredentials,
			"secrets.userCredentials":      UserCredentials,
			"configMaps.oidcIssuerProfile": "properties.oidcIssuerProfile.issuerURL",
		},
	},
	PoolKind: {
		group:     aksGroup,
		armType:   arm.AgentPools,
		owner:     ClusterKind,
		ownerType: arm.ManagedClusters,
		fields:    poolFields,
	},
	"MaintenanceConfiguration": {
		group: aksGroup, armType: arm.MaintenanceConfigurations, owner: ClusterKind, ownerType: arm.ManagedClusters,
	},
	"FleetsMember": {
		group: aksGroup, armType: arm.FleetMembers, owner: "Fleet", ownerType: arm.Fleets,
		fields: fields{"clusterResourceReference": ref("clusterResourceId"), "labels": {form: opaque}},
	},
	"Extension": {
		group: "kubernetesconfiguration.azure.com", armType: arm.ClusterExtensions, owner: anyKind,
		top:     []string{"identity", "plan", "systemData"},
		fields:  fields{"configurationSettings": {form: opaque}, "configurationProtectedSettings": {form: wholeSecret}},
		outputs: map[string]Source{"configMaps.principalId": "properties.aksAssignedIdentity.principalId"},
	},
	"VirtualNetwork": {
		group: networkGroup, armType: arm.Networks, owner: groupKind, ownerType: arm.Groups,
		top:    []string{"location", "tags", "extendedLocation"},
		fields: fields{"tags": tags, "ddosProtectionPlan.reference": id, "ipAllocations[].reference": id},
	},
	"VirtualNetworksSubnet": {
		group: networkGroup, armType: arm.Subnets, owner: "VirtualNetwork", ownerType: arm.Networks,
		fields: fields{
			"delegations[]":                       {form: nested},
			"natGateway.reference":                id,
			"routeTable.reference":                id,
			"networkSecurityGroup.reference":      id,
			"ipAllocations[].reference":           id,
			"serviceEndpointPolicies[].reference": id,
		},
	},
	"NatGateway": {
		group: networkGroup, armType: arm.NATGateways, owner: groupKind, ownerType: arm.Groups,
		top:    []string{"location", "tags", "sku", "zones"},
		fields: fields{"tags": tags, "publicIpAddresses[].reference": id, "publicIpPrefixes[].reference": id},
	},
	"PrivateEndpoint": {
		group: networkGroup, armType: arm.PrivateEndpoints, owner: groupKind, ownerType: arm.Groups,
		top: []string{"location", "tags", "extendedLocation"},
		fields: fields{
			"tags":                                  tags,
			"subnet.reference":                      id,
			"applicationSecurityGroups[].reference": id,
			"ipConfigurations[]":                    {form: nested},
			"privateLinkServiceConnections[]":       {form: nested},
			"manualPrivateLinkServiceConnections[]": {form: nested},

			"privateLinkServiceConnections[].privateLinkServiceReference":       ref("privateLinkServiceId"),
			"manualPrivateLinkServiceConnections[].privateLinkServiceReference": ref("privateLinkServiceId"),
		},
	},
	"BastionHost": {
		group: networkGroup, armType: arm.BastionHosts, owner: groupKind, ownerType: arm.Groups,
		top: []string{"location", "tags", "sku", "zones"},
		fields: fields{
			"tags":                                         tags,
			"virtualNetwork.reference":                     id,
			"ipConfigurations[]":                           {form: nested},
			"ipConfigurations[].subnet.reference":          id,
			"ipConfigurations[].publicIPAddress.reference": id,
		},
	},
	"UserAssignedIdentity": {
		group: identityGroup, armType: arm.ManagedIdentities, owner: groupKind, ownerType: arm.Groups,
		top: []string{"location", "tags"}, fields: fields{"tags": tags},
		outputs: map[string]Source{
			"secrets.clientId": "properties.clientId", "configMaps.clientId": "properties.clientId",
			"secrets.principalId": "properties.principalId", "configMaps.principalId": "properties.principalId",
			"secrets.tenantId": "properties.tenantId", "configMaps.tenantId": "properties.tenantId",
		},
	},
	"FederatedIdentityCredential": {
		group:     identityGroup,
		armType:   arm.FederatedCredentials,
		owner:     "UserAssignedIdentity",
		ownerType: arm.ManagedIdentities,
		fields:    fields{"issuerFromConfig": {config, "issuer"}, "subjectFromConfig": {config, "subject"}},
	},
	"RoleAssignment": {
		group: "authorization.azure.com", armType: arm.RoleAssignments, owner: anyKind,
		fields: fields{
			"principalIdFromConfig":                     {config, "principalId"},
			"roleDefinitionReference":                   {role, "roleDefinitionId"},
			"delegatedManagedIdentityResourceReference": ref("delegatedManagedIdentityResourceId"),
		},
	},
}

// builtInRoles are those that clusters commonly grant. Their IDs are the same in every cloud.
var builtInRoles = map[string]string{
	"owner":                        "8e3af657-a8ff-443c-a75c-2fe8c4bcb635",
	"contributor":                  "b24988ac-6180-42a0-ab88-20f7382dd24c",
	"reader":                       "acdd72a7-3385-48ef-bd42-f606fba81ae7",
	"acrpull":                      "7f951dda-4ed3-4680-a7ca-43fe172d538d",
	"network contributor":          "4d97b98b-1d4f-4787-a291-c67834d212e7",
	"managed identity operator":    "f1a07417-d97a-45cb-824c-7a7467783830",
	"dns zone contributor":         "befefa01-2a29-4197-83a8-272ff33ce314",
	"private dns zone contributor": "b12aa53e-6015-4669-85d0-8515ebb3ae7f",
	"key vault secrets user":       "4633458b-17de-408a-b874-0445c86b69e6",

	"azure kubernetes service rbac cluster admin": "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b",
}
