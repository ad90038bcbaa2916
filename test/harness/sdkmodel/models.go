// Package sdkmodel tells what the Azure SDK's models say of the resource types that capaz writes.
package sdkmodel

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerregistry/armcontainerregistry"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/msi/armmsi"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/operationalinsights/armoperationalinsights"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Models has the SDK's model of each type. A type whose updates have only the plan's fields needs none.
var Models = map[arm.Type]any{
	arm.Groups:               armresources.ResourceGroup{},
	arm.ManagedIdentities:    armmsi.Identity{},
	arm.FederatedCredentials: armmsi.FederatedIdentityCredential{},
	arm.RoleAssignments:      armauthorization.RoleAssignment{},

	arm.BastionHosts:      armnetwork.BastionHost{},
	arm.InboundNATRules:   armnetwork.InboundNatRule{},
	arm.LoadBalancers:     armnetwork.LoadBalancer{},
	arm.NATGateways:       armnetwork.NatGateway{},
	arm.NetworkInterfaces: armnetwork.Interface{},
	arm.Networks:          armnetwork.VirtualNetwork{},
	arm.Peerings:          armnetwork.VirtualNetworkPeering{},
	arm.PrivateEndpoints:  armnetwork.PrivateEndpoint{},
	arm.PublicIPs:         armnetwork.PublicIPAddress{},
	arm.RouteTables:       armnetwork.RouteTable{},
	arm.SecurityGroups:    armnetwork.SecurityGroup{},
	arm.Subnets:           armnetwork.Subnet{},

	arm.ApplicationSecurityGroups: armnetwork.ApplicationSecurityGroup{},
	arm.PublicIPPrefixes:          armnetwork.PublicIPPrefix{},
	arm.Routes:                    armnetwork.Route{},
	arm.SecurityRules:             armnetwork.SecurityRule{},
	arm.DNSZoneGroups:             armnetwork.PrivateDNSZoneGroup{},

	arm.DNSZones:       armprivatedns.PrivateZone{},
	arm.DNSLinks:       armprivatedns.VirtualNetworkLink{},
	arm.DNSRecordsA:    armprivatedns.RecordSet{},
	arm.DNSRecordsAAAA: armprivatedns.RecordSet{},

	arm.AvailabilitySets: armcompute.AvailabilitySet{},
	arm.ScaleSets:        armcompute.VirtualMachineScaleSet{},
	arm.VMExtensions:     armcompute.VirtualMachineExtension{},
	arm.VMs:              armcompute.VirtualMachine{},

	arm.AgentPools:                armcontainerservice.AgentPool{},
	arm.MaintenanceConfigurations: armcontainerservice.MaintenanceConfiguration{},
	arm.ManagedClusters:           armcontainerservice.ManagedCluster{},

	arm.Registries:                 armcontainerregistry.Registry{},
	arm.DataCollectionRules:        armmonitor.DataCollectionRuleResource{},
	arm.DataCollectionAssociations: armmonitor.DataCollectionRuleAssociationProxyOnlyResource{},
	arm.DataCollectionEndpoints:    armmonitor.DataCollectionEndpointResource{},
	arm.DiagnosticSettings:         armmonitor.DiagnosticSettingsResource{},
	arm.Workspaces:                 armoperationalinsights.Workspace{},
}
