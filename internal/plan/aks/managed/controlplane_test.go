package managed_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

const clonedFrom = "cluster.x-k8s.io/cloned-from-name"

var _ = Describe("An AzureManagedControlPlane", func() {
	ranges := func(g graph.Graph) []any {
		return []any{
			WantAt(g, arm.Networks, "plane", "properties.addressSpace.addressPrefixes").([]any)[0],
			WantAt(g, arm.Subnets, g.Defaults["subnet.name"], "properties.addressPrefix"),
		}
	}

	It("gets CAPZ's defaults", func() {
		c := NewControlPlane("")
		c.PodRanges = []string{"172.16.0.0/16"}
		c.ServiceRanges = []string{"192.168.0.0/16"}
		g := ControlPlaneGraph(c, NewAzure("demo"))
		Expect(c.ID()).To(BeEquivalentTo(
			"/subscriptions/sub/resourceGroups/demo/providers/Microsoft.ContainerService/managedClusters/plane"))
		Expect(Want(g, arm.ManagedClusters, "plane")).To(Equal(Parse[Object](`
location: westus2
tags: {Name: plane, capaz_role_scope: groups, sigs.k8s.io_cluster-api-provider-azure_role: common}
sku: {name: Base, tier: Free}
identity: {type: SystemAssigned}
properties:
  kubernetesVersion: 1.34.1
  dnsPrefix: plane
  nodeResourceGroup: MC_demo_plane_westus2
  enableRBAC: true
  servicePrincipalProfile: {clientId: msi}
  networkProfile: {networkPlugin: azure, loadBalancerSku: standard, podCidr: 172.16.0.0/16,
    serviceCidr: 192.168.0.0/16, dnsServiceIP: 192.168.0.10}
  agentPoolProfiles:
  - {name: system, mode: System, type: VirtualMachineScaleSets, vmSize: big, osType: Linux, count: 2,
     enableAutoScaling: false, orchestratorVersion: 1.34.1,
     vnetSubnetID:
       /subscriptions/sub/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/plane/subnets/plane}`)))
		Expect(ranges(g)).To(Equal([]any{"10.0.0.0/8", "10.240.0.0/16"}))
	})

	It("keeps an overlay's ranges when the schema later adds its own", func() {
		azure := NewAzure("demo")
		first := ControlPlaneGraph(NewControlPlane("networkPluginMode: overlay"), azure)
		azure.Build(first)
		edited := NewControlPlane("virtualNetwork: {cidrBlock: 10.0.0.0/8, subnet: {cidrBlock: 10.240.0.0/16}}")
		edited.Defaults = first.Defaults
		Expect(ranges(first)).To(Equal([]any{"10.224.0.0/12", "10.224.0.0/16"}))
		Expect(ranges(ControlPlaneGraph(edited, azure))).To(Equal(ranges(first)))
	})

	It("takes its template's defaults, and keeps them when the class gets another template", func() {
		c := NewControlPlane("networkPluginMode: overlay")
		c.Object.Annotations = map[string]string{clonedFrom: "first"}
		g := ControlPlaneGraph(c, NewAzure("demo"))
		Expect(ranges(g)).To(Equal([]any{"10.0.0.0/8", "10.240.0.0/16"}))
		c.Object.Annotations[clonedFrom] = "second"
		c.Defaults = g.Defaults
		Expect(Names(ControlPlaneGraph(c, NewAzure("demo")), arm.Subnets)).To(ConsistOf("first"))
	})

	It("names the AKS cluster, not the Cluster, in its fleet", func() {
		c := NewControlPlane("fleetsMember: {managerName: fleet, managerResourceGroup: hub}")
		g := ControlPlaneGraph(c, NewAzure("demo"))
		Expect(WantAt(g, arm.FleetMembers, "demo", "properties.clusterResourceId")).To(BeEquivalentTo(c.ID()))
	})

	It("is not created with a system pool that is ahead of it", func() {
		_, err := NewControlPlane("version: v1.33.0").Graph(NewAzure("demo"))
		Expect(outcome.Of(err)).To(HaveField("Reason", infrav1.WaitingForSystemPoolReason))
	})

	DescribeTable("is refused for its Cluster's ranges", func(words, spec string, pods, services []string) {
		c := NewControlPlane(spec)
		c.PodRanges = pods
		c.ServiceRanges = services
		ExpectRefusal(c.Check(), words)
	},
		Entry(nil, "pods.cidrBlocks has 2", "", []string{"10.1.0.0/16", "10.2.0.0/16"}, nil),
		Entry(nil, "services.cidrBlocks[0]", "", nil, []string{"nonsense"}),
		Entry(nil, "needs a service range", "dnsServiceIP: 10.0.0.10", nil, nil),
		Entry(nil, "outside the Cluster's service range", "", nil, []string{"10.0.0.128/25"}),
	)

	DescribeTable("is refused",
		func(field, spec string) {
			c := NewControlPlane(spec)
			err := c.Check()
			if err == nil {
				_, err = c.Graph(NewAzure("demo"))
			}
			ExpectRefusal(err, field)
		},
		func(field, spec string) string { return fmt.Sprintf("for %s in %.100s", field, spec) },
		Entry(nil, "spec.version", "version: latest"),
		Entry(nil, "spec.resourceGroupName", "resourceGroupName: a/b"),
		Entry(nil, "spec.nodeResourceGroupName", "resourceGroupName: "+Long(80)),
		Entry(nil, "spec.dnsPrefix", "dnsPrefix: a.b"),
		Entry(nil, "spec.sshPublicKey", "sshPublicKey: YQ=="),
		Entry(nil, "spec.additionalTags", "additionalTags: {capaz_owner: me}"),
		Entry(nil, "spec.virtualNetwork.name", "virtualNetwork: {name: a/b}"),
		Entry(nil, "spec.virtualNetwork.cidrBlock", "virtualNetwork: {cidrBlock: 10.0.0.0}"),
		Entry(nil, "subnet.name", "virtualNetwork: {subnet: {name: a/b}}"),
		Entry(nil, "subnet.cidrBlock gives", "virtualNetwork: {cidrBlock: 172.16.0.0/12}"),
		Entry(nil, "subnet.serviceEndpoints[0].locations",
			"virtualNetwork: {subnet: {serviceEndpoints: [{service: Microsoft.Sql}]}}"),
		Entry(nil, "privateEndpoints[0].privateIPAddresses",
			"virtualNetwork: {subnet: {privateEndpoints: [{name: pe, privateIPAddresses: [10.0.0.4], "+
				Connection+"}]}}"),
		Entry(nil, "list 2, or none",
			"virtualNetwork: {subnet: {privateEndpoints: [{name: pe, privateIPAddresses: [10.240.0.4], "+
				"privateLinkServiceConnections: [{privateLinkServiceID: "+SomeID+", groupIDs: [registry]}]}]}}"),
		Entry(nil, "userAssignedIdentityResourceID", "identity: {type: UserAssigned}"),
		Entry(nil, "kubeletUserAssignedIdentity", "kubeletUserAssignedIdentity: me"),
		Entry(nil, "disableLocalAccounts", "disableLocalAccounts: true"),
		Entry(nil, "authorizedIPRanges[0]", "apiServerAccessProfile: {authorizedIPRanges: [everyone]}"),
		Entry(nil, "privateDNSZone", "apiServerAccessProfile: {privateDNSZone: "+SomeID+"}"),
		Entry(nil, "outboundIPs[0]", "loadBalancerProfile: {outboundIPs: [192.0.2.1]}"),
		Entry(nil, "newPodScaleUpDelay", "autoscalerProfile: {newPodScaleUpDelay: soon}"),
		Entry(nil, "maxEmptyBulkDelete", "autoscalerProfile: {maxEmptyBulkDelete: '-1'}"),
		Entry(nil, "scaleDownUtilizationThreshold", "autoscalerProfile: {scaleDownUtilizationThreshold: '2'}"),
		Entry(nil, "fleetsMember.managerName", "fleetsMember: {managerName: ../a, managerResourceGroup: a}"),
		Entry(nil, "extensions[1].name", "extensions: [{name: a, extensionType: a}, {name: A, extensionType: a}]"),
		Entry(nil, "addonProfiles[1].name", "addonProfiles: [{name: a}, {name: a}]"),
		Entry(nil, "spec.extensions has 65", "extensions: ["+Repeated(65, "{name: e%d, extensionType: a}")+"]"),
	)
})
