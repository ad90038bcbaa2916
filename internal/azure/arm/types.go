package arm

import "strings"

// Type is a type of Azure resource.
type Type string

// The types that capaz reads or writes.
const (
	Groups              Type = "Microsoft.Resources/resourceGroups"
	Networks            Type = "Microsoft.Network/virtualNetworks"
	Subnets             Type = "Microsoft.Network/virtualNetworks/subnets"
	Peerings            Type = "Microsoft.Network/virtualNetworks/virtualNetworkPeerings"
	SecurityGroups      Type = "Microsoft.Network/networkSecurityGroups"
	RouteTables         Type = "Microsoft.Network/routeTables"
	PublicIPs           Type = "Microsoft.Network/publicIPAddresses"
	NATGateways         Type = "Microsoft.Network/natGateways"
	LoadBalancers       Type = "Microsoft.Network/loadBalancers"
	InboundNATRules     Type = "Microsoft.Network/loadBalancers/inboundNatRules"
	NetworkInterfaces   Type = "Microsoft.Network/networkInterfaces"
	BastionHosts        Type = "Microsoft.Network/bastionHosts"
	PrivateEndpoints    Type = "Microsoft.Network/privateEndpoints"
	PrivateLinkServices Type = "Microsoft.Network/privateLinkServices"
	DNSZones            Type = "Microsoft.Network/privateDnsZones"
	DNSLinks            Type = "Microsoft.Network/privateDnsZones/virtualNetworkLinks"
	DNSRecordsA         Type = "Microsoft.Network/privateDnsZones/A"
	DNSRecordsAAAA      Type = "Microsoft.Network/privateDnsZones/AAAA"
	AvailabilitySets    Type = "Microsoft.Compute/availabilitySets"
	VMs                 Type = "Microsoft.Compute/virtualMachines"
	VMExtensions        Type = "Microsoft.Compute/virtualMachines/extensions"
	Disks               Type = "Microsoft.Compute/disks"
	ManagedIdentities   Type = "Microsoft.ManagedIdentity/userAssignedIdentities"
	RoleAssignments     Type = "Microsoft.Authorization/roleAssignments"

	ScaleSets         Type = "Microsoft.Compute/virtualMachineScaleSets"
	ScaleSetInstances Type = "Microsoft.Compute/virtualMachineScaleSets/virtualMachines"

	ManagedClusters           Type = "Microsoft.ContainerService/managedClusters"
	AgentPools                Type = "Microsoft.ContainerService/managedClusters/agentPools"
	MaintenanceConfigurations Type = "Microsoft.ContainerService/managedClusters/maintenanceConfigurations"
	Fleets                    Type = "Microsoft.ContainerService/fleets"
	FleetMembers              Type = "Microsoft.ContainerService/fleets/members"
	ClusterExtensions         Type = "Microsoft.KubernetesConfiguration/extensions"
	AvailabilityStatuses      Type = "Microsoft.ResourceHealth/availabilityStatuses"
	FederatedCredentials      Type = "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials"

	PublicIPPrefixes          Type = "Microsoft.Network/publicIPPrefixes"
	Routes                    Type = "Microsoft.Network/routeTables/routes"
	SecurityRules             Type = "Microsoft.Network/networkSecurityGroups/securityRules"
	ApplicationSecurityGroups Type = "Microsoft.Network/applicationSecurityGroups"
	DNSZoneGroups             Type = "Microsoft.Network/privateEndpoints/privateDnsZoneGroups"

	Workspaces                 Type = "Microsoft.OperationalInsights/workspaces"
	DiagnosticSettings         Type = "Microsoft.Insights/diagnosticSettings"
	DataCollectionRules        Type = "Microsoft.Insights/dataCollectionRules"
	DataCollectionEndpoints    Type = "Microsoft.Insights/dataCollectionEndpoints"
	DataCollectionAssociations Type = "Microsoft.Insights/dataCollectionRuleAssociations"
	Registries                 Type = "Microsoft.ContainerRegistry/registries"
)

// An API version sets Azure's defaults, so raising one can change what a cluster gets: network
// versions after March 2026 take implicit outbound access away from new subnets.
const (
	resourcesVersion = "2021-04-01"
	networkVersion   = "2025-03-01"
	dnsVersion       = "2024-06-01"
	computeVersion   = "2025-04-01"
	aksVersion       = "2025-08-01"
	fleetVersion     = "2025-03-01"
	identityVersion  = "2024-11-30"
	monitorVersion   = "2023-03-11"
	skusVersion      = "2021-07-01"
)

type typeInfo struct {
	noun, apiVersion string
	// onGet and onDelete are added to the query.
	onGet, onDelete string
}

var types = map[Type]typeInfo{
	Groups:              {noun: "resource group", apiVersion: resourcesVersion},
	Networks:            {noun: "virtual network", apiVersion: networkVersion},
	Subnets:             {noun: "subnet", apiVersion: networkVersion},
	Peerings:            {noun: "peering", apiVersion: networkVersion},
	SecurityGroups:      {noun: "security group", apiVersion: networkVersion},
	RouteTables:         {noun: "route table", apiVersion: networkVersion},
	PublicIPs:           {noun: "public IP", apiVersion: networkVersion},
	NATGateways:         {noun: "NAT gateway", apiVersion: networkVersion},
	LoadBalancers:       {noun: "load balancer", apiVersion: networkVersion},
	InboundNATRules:     {noun: "inbound NAT rule", apiVersion: networkVersion},
	NetworkInterfaces:   {noun: "network interface", apiVersion: networkVersion},
	BastionHosts:        {noun: "bastion host", apiVersion: networkVersion},
	PrivateEndpoints:    {noun: "private endpoint", apiVersion: networkVersion},
	PrivateLinkServices: {noun: "private link service", apiVersion: networkVersion},
	DNSZones:            {noun: "private DNS zone", apiVersion: dnsVersion},
	DNSLinks:            {noun: "private DNS link", apiVersion: dnsVersion},
	DNSRecordsA:         {noun: "DNS record", apiVersion: dnsVersion},
	DNSRecordsAAAA:      {noun: "DNS record", apiVersion: dnsVersion},
	AvailabilitySets:    {noun: "availability set", apiVersion: "2024-11-01"},
	VMs: {
		noun:       "VM",
		apiVersion: computeVersion,
		onGet:      "&$expand=instanceView",
		onDelete:   "&forceDeletion=true",
	},
	VMExtensions:      {noun: "VM extension", apiVersion: computeVersion},
	Disks:             {noun: "disk", apiVersion: "2024-03-02"},
	ManagedIdentities: {noun: "managed identity", apiVersion: identityVersion},
	RoleAssignments:   {noun: "role assignment", apiVersion: "2022-04-01"},

	ScaleSets:         {noun: "scale set", apiVersion: computeVersion},
	ScaleSetInstances: {noun: "instance", apiVersion: computeVersion},

	ManagedClusters:           {noun: "AKS cluster", apiVersion: aksVersion},
	AgentPools:                {noun: "agent pool", apiVersion: aksVersion},
	MaintenanceConfigurations: {noun: "maintenance configuration", apiVersion: aksVersion},
	Fleets:                    {noun: "fleet", apiVersion: fleetVersion},
	FleetMembers:              {noun: "fleet member", apiVersion: fleetVersion},
	ClusterExtensions:         {noun: "cluster extension", apiVersion: "2023-05-01"},
	AvailabilityStatuses:      {noun: "health status", apiVersion: "2022-10-01"},
	FederatedCredentials:      {noun: "federated credential", apiVersion: identityVersion},

	PublicIPPrefixes:          {noun: "public IP prefix", apiVersion: networkVersion},
	Routes:                    {noun: "route", apiVersion: networkVersion},
	SecurityRules:             {noun: "security rule", apiVersion: networkVersion},
	ApplicationSecurityGroups: {noun: "application security group", apiVersion: networkVersion},
	DNSZoneGroups:             {noun: "private DNS zone group", apiVersion: networkVersion},

	// A workspace is deleted without force, so that Azure keeps its data for 14 days.
	Workspaces:                 {noun: "workspace", apiVersion: "2023-09-01"},
	DiagnosticSettings:         {noun: "diagnostic setting", apiVersion: "2021-05-01-preview"},
	DataCollectionRules:        {noun: "data collection rule", apiVersion: monitorVersion},
	DataCollectionEndpoints:    {noun: "data collection endpoint", apiVersion: monitorVersion},
	DataCollectionAssociations: {noun: "data collection association", apiVersion: monitorVersion},
	Registries:                 {noun: "container registry", apiVersion: "2023-07-01"},
}

var typesByKey = func() map[string]Type {
	byKey := make(map[string]Type, len(types))
	for t := range types {
		byKey[strings.ToLower(string(t))] = t
	}
	return byKey
}()

// Noun is what a person calls a resource of this type.
func (t Type) Noun() string {
	if info, ok := types[t]; ok {
		return info.noun
	}
	return string(t)
}

// Known reports whether the type has an API version here, and so can be read.
func (t Type) Known() bool { return types[t].apiVersion != "" }

// InNetwork reports whether the type is one of the Network provider's.
func (t Type) InNetwork() bool { return strings.HasPrefix(string(t), "Microsoft.Network/") }

func (t Type) canonical() Type {
	if known, ok := typesByKey[strings.ToLower(string(t))]; ok {
		return known
	}
	return t
}
