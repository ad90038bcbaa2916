package fields_test

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var (
	_ = kind(infrav1.AzureASOManagedClusterKind)
	_ = kind(infrav1.AzureASOManagedControlPlaneKind)
	_ = kind(infrav1.AzureASOManagedMachinePoolKind)
	_ = template(infrav1.AzureASOManagedClusterTemplateKind, infrav1.AzureASOManagedClusterKind)
	_ = template(infrav1.AzureASOManagedControlPlaneTemplateKind, infrav1.AzureASOManagedControlPlaneKind)
	_ = template(infrav1.AzureASOManagedMachinePoolTemplateKind, infrav1.AzureASOManagedMachinePoolKind)
)

var (
	asoCluster = of(infrav1.AzureASOManagedClusterKind, "demo")
	asoPlane   = of(infrav1.AzureASOManagedControlPlaneKind, "demo")
	asoPool    = of(infrav1.AzureASOManagedMachinePoolKind, "demo-system")
)

var _ = example("an AKS cluster of the ASO kinds with a network, an identity and attachments",
	func(s *fixture.Fixture) ready {
		hub := azuresim.GroupID(s.Subscription, "hub")
		address := func(name string) azuresim.Resource {
			return azuresim.Resource{
				"id": azuresim.PublicIPs.ID(hub, name), "location": "westus2",
				"sku":        map[string]any{"name": "Standard"},
				"properties": map[string]any{"publicIPAllocationMethod": "Static"},
			}
		}
		egress := address("egress")
		entrance := address("entrance")
		fleet := azuresim.Resource{"id": azuresim.Fleets.ID(hub, "fleet"), "location": "westus2"}
		seed(egress, entrance, fleet)
		s.ASOCredential("aso-credential")
		s.Secret("flux", "token", stack.Planted+"flux")
		fixture.Create(s, s.Object(infrav1.GroupVersion.String(), infrav1.AzureASOManagedMachinePoolTemplateKind,
			"pools", nil, "spec: {template: {spec: {version: v1.0.0}}}"))

		const here = "owner: {name: demo}, location: westus2, "
		manifest := fixture.Manifest
		nodes := fixture.Link("VirtualNetworksSubnet", "nodes")
		bastion := fixture.Link("VirtualNetworksSubnet", "bastion")
		gateway := fixture.Link("NatGateway", "nat")
		aks := fixture.Link("ManagedCluster", "demo")
		owner := s.ASOOwner()
		return ready{
			s.ASOCluster(owner, fixture.Resources(
				s.GroupManifest("tags: {team: blue}"),
				manifest("VirtualNetwork", "net", here+"addressSpace: {addressPrefixes: [10.8.0.0/16]}"),
				manifest("NatGateway", "nat",
					here+"sku: {name: Standard}, publicIpAddresses: [{reference: {armId: "+egress.ID()+"}}]"),
				manifest("VirtualNetworksSubnet", "nodes",
					"owner: {name: net}, addressPrefix: 10.8.0.0/24, natGateway: {reference: "+gateway+"}"),
				manifest("VirtualNetworksSubnet", "bastion",
					"owner: {name: net}, azureName: AzureBastionSubnet, addressPrefix: 10.8.1.0/26"),
				manifest("BastionHost", "door",
					here+"sku: {name: Basic}, ipConfigurations: [{name: main, subnet: {reference: "+bastion+
						"}, publicIPAddress: {reference: {armId: "+entrance.ID()+"}}}]"),
				manifest("PrivateEndpoint", "vault",
					here+"subnet: {reference: "+nodes+
						"}, privateLinkServiceConnections: [{name: vault, groupIds: [vault], "+
						"privateLinkServiceReference: {armId: "+hub+"/providers/Microsoft.KeyVault/vaults/keys}}]"),
				manifest("UserAssignedIdentity", "app",
					here+"operatorSpec: {configMaps: {principalId: {name: app, key: principal}}}"),
				manifest("FederatedIdentityCredential", "trust",
					`owner: {name: app}, audiences: [exchange], subject: pod, issuer: "https://issuer.example.com/"`),
				manifest("RoleAssignment", "66666666-0000-0000-0000-000000000000", "owner: "+nodes+
					", principalIdFromConfig: {name: app, key: principal}, "+
					"roleDefinitionReference: {wellKnownName: Reader}"),
			)),
			s.ASOControlPlane(owner, "spec: {version: v1.34.1}", fixture.Resources(
				s.AKSManifest("sku: {name: Base, tier: Standard}"),
				manifest("MaintenanceConfiguration", "default",
					"owner: {name: demo}, timeInWeek: [{day: Sunday, hourSlots: [1]}]"),
				manifest("FleetsMember", "member", "owner: {armId: "+fleet.ID()+"}, clusterResourceReference: "+aks),
				manifest("Extension", "flux",
					"owner: "+aks+", extensionType: microsoft.flux, configurationProtectedSettings: {name: flux}"),
			)),
			s.ASOPool("system", fixture.Resources(s.PoolManifest("system", "System", "vnetSubnetReference: "+nodes))),
		}
	},
	asoCluster.show(sent("resourceGroups/demo"), rows{{"resources", "tags.team", "blue"}}),
	asoCluster.show(sent("virtualNetworks/net"),
		rows{{"resources", "properties.addressSpace.addressPrefixes", []string{"10.8.0.0/16"}}}),
	asoCluster.show(sent("natGateways/nat"),
		rows{{"resources", "properties.publicIpAddresses.0.id", containing("/egress")}}),
	asoCluster.show(sent("subnets/nodes"),
		rows{{"resources", "properties.natGateway.id", containing("/natGateways/nat")}}),
	asoCluster.show(sent("bastionHosts/door"), rows{
		{"resources", "properties.ipConfigurations.main.properties.subnet.id", containing("/AzureBastionSubnet")},
	}),
	asoCluster.show(sent("privateEndpoints/vault"), rows{
		{
			"resources",
			"properties.privateLinkServiceConnections.vault.properties.privateLinkServiceId",
			containing("/keys"),
		},
	}),
	asoCluster.show(sent("userAssignedIdentities/app"), rows{{"resources", "location", "westus2"}}),
	asoCluster.show(sent("federatedIdentityCredentials/trust"), rows{{"resources", "properties.subject", "pod"}}),
	asoCluster.show(sent("roleAssignments/66666666-0000-0000-0000-000000000000"),
		rows{{"resources", "properties.roleDefinitionId", containing("/acdd72a7-")}}),
	asoCluster.show(stored(asoCluster.kind, "demo"), rows{
		{"controlPlaneEndpoint.host", "spec.controlPlaneEndpoint.host", containing(".azmk8s.")},
		{"controlPlaneEndpoint.port", "spec.controlPlaneEndpoint.port", 443},
	}),
	asoPlane.show(sent("managedClusters/demo"),
		rows{{"resources", "sku.tier", "Standard"}, {"version", "properties.kubernetesVersion", "1.34.1"}}),
	asoPlane.show(sent("maintenanceConfigurations/default"),
		rows{{"resources", "properties.timeInWeek.0.day", "Sunday"}}),
	asoPlane.show(sent("members/member"),
		rows{{"resources", "properties.clusterResourceId", containing("/managedClusters/demo")}}),
	asoPlane.show(sent("extensions/flux"),
		rows{{"resources", "properties.configurationProtectedSettings.token", stack.Planted + "flux"}}),
	asoPool.show(sent("managedClusters/demo"),
		rows{{"resources", "properties.agentPoolProfiles.system.vnetSubnetID", containing("/subnets/nodes")}}),
	asoPool.show(stored(asoPool.kind, "demo-system"),
		rows{{"providerIDList", "spec.providerIDList.0", containing("/virtualMachines/0")}}),
	of(infrav1.AzureASOManagedMachinePoolTemplateKind, "pools").silentNoEffect("template.spec.version",
		"a pool has no such field, and takes the version of its MachinePool"),
)
