package aso

// This file names every field that takes its value from elsewhere, in each version of our kinds in ASO v2.23. The
// fields of a cluster's agentPoolProfiles are those of a pool. Those below identity are in fields_test.go.

// schemaField is a key of the object at a path of the spec, and where its value goes from that path of the properties.
type schemaField struct{ within, key, inAzure string }

// referenceFields name one resource.
var referenceFields = map[string][]schemaField{
	"BastionHost": {
		{"ipConfigurations[]", "publicIPAddress.reference", "properties.publicIPAddress.id"},
		{"ipConfigurations[]", "subnet.reference", "properties.subnet.id"},
		{"virtualNetwork", "reference", "id"},
	},
	"DataCollectionRule": {
		{"", "dataCollectionEndpointReference", "dataCollectionEndpointId"},
		{"destinations.azureDataExplorer[]", "resourceReference", "resourceId"},
		{"destinations.eventHubsDirect[]", "eventHubResourceReference", "eventHubResourceId"},
		{"destinations.eventHubs[]", "eventHubResourceReference", "eventHubResourceId"},
		{"destinations.logAnalytics[]", "workspaceResourceReference", "workspaceResourceId"},
		{"destinations.monitoringAccounts[]", "accountResourceReference", "accountResourceId"},
		{"destinations.storageAccounts[]", "storageAccountResourceReference", "storageAccountResourceId"},
		{"destinations.storageBlobsDirect[]", "storageAccountResourceReference", "storageAccountResourceId"},
		{"destinations.storageTablesDirect[]", "storageAccountResourceReference", "storageAccountResourceId"},
		{"references.applicationInsights[]", "resourceReference", "resourceId"},
		{"references.enrichmentData.storageBlobs[]", "resourceReference", "resourceId"},
	},
	"DataCollectionRuleAssociation": {
		{"", "dataCollectionEndpointReference", "dataCollectionEndpointId"},
		{"", "dataCollectionRuleReference", "dataCollectionRuleId"},
	},
	"DiagnosticSetting": {
		{"", "eventHubAuthorizationRuleReference", "eventHubAuthorizationRuleId"},
		{"", "marketplacePartnerReference", "marketplacePartnerId"},
		{"", "storageAccountReference", "storageAccountId"},
		{"", "workspaceReference", "workspaceId"},
	},
	"FleetsMember": {
		{"", "clusterResourceReference", "clusterResourceId"},
	},
	ClusterKind: {
		{"apiServerAccessProfile", "subnetReference", "subnetId"},
		{
			"azureMonitorProfile.containerInsights",
			"logAnalyticsWorkspaceResourceReference", "logAnalyticsWorkspaceResourceId",
		},
		{"bootstrapProfile", "containerRegistryReference", "containerRegistryId"},
		{"creationData", "sourceResourceReference", "sourceResourceId"},
		{"", "diskEncryptionSetReference", "diskEncryptionSetID"},
		{"hostedSystemProfile", "nodeSubnetReference", "nodeSubnetID"},
		{"hostedSystemProfile", "systemNodeSubnetReference", "systemNodeSubnetID"},
		{"identityProfile.*", "resourceReference", "resourceId"},
		{"networkProfile.loadBalancerProfile.effectiveOutboundIPs[]", "reference", "id"},
		{"networkProfile.loadBalancerProfile.outboundIPPrefixes.publicIPPrefixes[]", "reference", "id"},
		{"networkProfile.loadBalancerProfile.outboundIPs.publicIPs[]", "reference", "id"},
		{"networkProfile.natGatewayProfile.effectiveOutboundIPs[]", "reference", "id"},
		{"podIdentityProfile.userAssignedIdentities[].identity", "resourceReference", "resourceId"},
		{"privateLinkResources[]", "reference", "id"},
		{"securityProfile.azureKeyVaultKms", "keyVaultResourceReference", "keyVaultResourceId"},
		{"securityProfile.defender", "logAnalyticsWorkspaceResourceReference", "logAnalyticsWorkspaceResourceId"},
		{"securityProfile.defender.securityGating.identities[].identity", "resourceReference", "resourceId"},
		{"serviceMeshProfile.istio.certificateAuthority.plugin", "keyVaultReference", "keyVaultId"},
	},
	PoolKind: {
		{"", "capacityReservationGroupReference", "capacityReservationGroupID"},
		{"creationData", "sourceResourceReference", "sourceResourceId"},
		{"", "hostGroupReference", "hostGroupID"},
		{"nodeCustomizationProfile", "nodeCustomizationReference", "nodeCustomizationId"},
		{"", "nodePublicIPPrefixReference", "nodePublicIPPrefixID"},
		{"", "podSubnetReference", "podSubnetID"},
		{"", "proximityPlacementGroupReference", "proximityPlacementGroupID"},
		{"", "vnetSubnetReference", "vnetSubnetID"},
	},
	"NatGateway": {
		{"publicIpAddressesV6[]", "reference", "id"},
		{"publicIpAddresses[]", "reference", "id"},
		{"publicIpPrefixesV6[]", "reference", "id"},
		{"publicIpPrefixes[]", "reference", "id"},
		{"sourceVirtualNetwork", "reference", "id"},
	},
	"NetworkSecurityGroupsSecurityRule": {
		{"destinationApplicationSecurityGroups[]", "reference", "id"},
		{"sourceApplicationSecurityGroups[]", "reference", "id"},
	},
	"PrivateDnsZonesVirtualNetworkLink": {
		{"virtualNetwork", "reference", "id"},
	},
	"PrivateEndpoint": {
		{"applicationSecurityGroups[]", "reference", "id"},
		{"subnet", "reference", "id"},
		{"manualPrivateLinkServiceConnections[]", "privateLinkServiceReference", "properties.privateLinkServiceId"},
		{"privateLinkServiceConnections[]", "privateLinkServiceReference", "properties.privateLinkServiceId"},
	},
	"PrivateEndpointsPrivateDnsZoneGroup": {
		{"privateDnsZoneConfigs[]", "privateDnsZoneReference", "properties.privateDnsZoneId"},
	},
	"PublicIPAddress": {
		{"ddosSettings.ddosCustomPolicy", "reference", "id"},
		{"ddosSettings.ddosProtectionPlan", "reference", "id"},
		{"linkedPublicIPAddress", "reference", "id"},
		{"natGateway", "reference", "id"},
		{"publicIPPrefix", "reference", "id"},
		{"servicePublicIPAddress", "reference", "id"},
	},
	"PublicIPPrefix": {
		{"customIPPrefix", "reference", "id"},
		{"natGateway", "reference", "id"},
	},
	"RoleAssignment": {
		{"", "delegatedManagedIdentityResourceReference", "delegatedManagedIdentityResourceId"},
		{"", "roleDefinitionReference", "roleDefinitionId"},
	},
	"VirtualNetwork": {
		{"addressSpace.ipamPoolPrefixAllocations[]", "reference", "pool.id"},
		{"ddosProtectionPlan", "reference", "id"},
		{"ipAllocations[]", "reference", "id"},
	},
	"VirtualNetworksSubnet": {
		{"applicationGatewayIPConfigurations[]", "reference", "id"},
		{"applicationGatewayIpConfigurations[]", "reference", "id"},
		{"ipAllocations[]", "reference", "id"},
		{"ipamPoolPrefixAllocations[]", "reference", "pool.id"},
		{"natGateway", "reference", "id"},
		{"networkSecurityGroup", "reference", "id"},
		{"routeTable", "reference", "id"},
		{"serviceEndpointPolicies[]", "reference", "id"},
		{"serviceEndpoints[].networkIdentifier", "reference", "id"},
	},
	"VirtualNetworksVirtualNetworkPeering": {
		{"localAddressSpace.ipamPoolPrefixAllocations[]", "reference", "pool.id"},
		{"localVirtualNetworkAddressSpace.ipamPoolPrefixAllocations[]", "reference", "pool.id"},
		{"remoteAddressSpace.ipamPoolPrefixAllocations[]", "reference", "pool.id"},
		{"remoteVirtualNetwork", "reference", "id"},
		{"remoteVirtualNetworkAddressSpace.ipamPoolPrefixAllocations[]", "reference", "pool.id"},
	},
	"Workspace": {
		{"", "defaultDataCollectionRuleResourceReference", "defaultDataCollectionRuleResourceId"},
		{"features", "clusterResourceReference", "clusterResourceId"},
	},
}

// referenceListFields name several.
var referenceListFields = map[string][]schemaField{
	ClusterKind: {
		{"ingressProfile.webAppRouting", "dnsZoneResourceReferences", "dnsZoneResourceIds"},
	},
	PoolKind: {
		{"networkProfile", "applicationSecurityGroupsReferences", "applicationSecurityGroups"},
	},
}

// configMapFields name a key of a ConfigMap.
var configMapFields = map[string][]schemaField{
	"FederatedIdentityCredential": {
		{"", "issuerFromConfig", "issuer"},
		{"", "subjectFromConfig", "subject"},
	},
	ClusterKind: {
		{"identityProfile.*", "clientIdFromConfig", "clientId"},
		{"identityProfile.*", "objectIdFromConfig", "objectId"},
		{"podIdentityProfile.userAssignedIdentities[].identity", "clientIdFromConfig", "clientId"},
		{"podIdentityProfile.userAssignedIdentities[].identity", "objectIdFromConfig", "objectId"},
		{"securityProfile.defender.securityGating.identities[].identity", "clientIdFromConfig", "clientId"},
		{"securityProfile.defender.securityGating.identities[].identity", "objectIdFromConfig", "objectId"},
	},
	"Registry": {
		{"encryption.keyVaultProperties", "identityFromConfig", "identity"},
	},
	"RoleAssignment": {
		{"", "principalIdFromConfig", "principalId"},
	},
}

// secretFields name a key of a Secret.
var secretFields = map[string][]schemaField{
	ClusterKind: {
		{"aadProfile", "serverAppSecret", "serverAppSecret"},
		{"servicePrincipalProfile", "secret", "secret"},
		{"windowsProfile", "adminPassword", "adminPassword"},
	},
}
