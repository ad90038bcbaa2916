package plan_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

const clonedFrom = "cluster.x-k8s.io/cloned-from-name"

// aksPlane has a system pool. Its spec is the inside of a YAML flow mapping.
func aksPlane(spec string) plan.ControlPlane {
	object := parse[infrav1.AzureManagedControlPlane](`{metadata: {name: plane}, spec: {` + spec + `}}`)
	if object.Spec.Version == "" {
		object.Spec.Version = "v1.34.1"
	}
	object.Spec.Location = "westus2"
	c := plan.ControlPlane{Object: &object, ClusterName: "demo", DefaultSubscription: "sub"}
	c.Pools = []plan.AgentPool{aksPool(c, "name: system, mode: System, sku: big")}
	return c
}

func aksPool(c plan.ControlPlane, spec string) plan.AgentPool {
	object := parse[infrav1.AzureManagedMachinePool](`{metadata: {name: pool}, spec: {` + spec + `}}`)
	return plan.AgentPool{Object: &object, ControlPlane: c, Replicas: 2, Version: "v1.34.1"}
}

func aksGraph(c plan.ControlPlane, seen converge.Observed) converge.Graph {
	GinkgoHelper()
	Expect(c.Check()).To(Succeed())
	graph, err := c.Graph(seen)
	Expect(err).NotTo(HaveOccurred())
	return graph
}

var _ = Describe("An AzureManagedControlPlane", func() {
	ranges := func(graph converge.Graph) []any {
		return []any{
			at(want(graph, arm.Networks, "plane"), "properties.addressSpace.addressPrefixes").([]any)[0],
			at(want(graph, arm.Subnets, graph.Defaults["subnet.name"]), "properties.addressPrefix"),
		}
	}

	It("gets CAPZ's defaults", func() {
		c := aksPlane("")
		c.PodRanges, c.ServiceRanges = []string{"172.16.0.0/16"}, []string{"192.168.0.0/16"}
		graph := aksGraph(c, newAzure("demo"))
		Expect(c.ID()).To(BeEquivalentTo("/subscriptions/sub/resourceGroups/demo/providers/Microsoft.ContainerService/managedClusters/plane"))
		Expect(want(graph, arm.ManagedClusters, "plane")).To(Equal(parse[object](`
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
  networkProfile: {networkPlugin: azure, loadBalancerSku: standard, podCidr: 172.16.0.0/16, serviceCidr: 192.168.0.0/16, dnsServiceIP: 192.168.0.10}
  agentPoolProfiles:
  - {name: system, mode: System, type: VirtualMachineScaleSets, vmSize: big, osType: Linux, count: 2, enableAutoScaling: false, orchestratorVersion: 1.34.1,
     vnetSubnetID: /subscriptions/sub/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/plane/subnets/plane}`)))
		Expect(ranges(graph)).To(Equal([]any{"10.0.0.0/8", "10.240.0.0/16"}))
	})

	It("keeps an overlay's ranges when the schema later adds its own", func() {
		azure := newAzure("demo")
		first := aksGraph(aksPlane("networkPluginMode: overlay"), azure)
		azure.build(first)
		edited := aksPlane("virtualNetwork: {cidrBlock: 10.0.0.0/8, subnet: {cidrBlock: 10.240.0.0/16}}")
		edited.Defaults = first.Defaults
		Expect(ranges(first)).To(Equal([]any{"10.224.0.0/12", "10.224.0.0/16"}))
		Expect(ranges(aksGraph(edited, azure))).To(Equal(ranges(first)))
	})

	It("takes its template's defaults, and keeps them when the class gets another template", func() {
		c := aksPlane("networkPluginMode: overlay")
		c.Object.Annotations = map[string]string{clonedFrom: "first"}
		graph := aksGraph(c, newAzure("demo"))
		Expect(ranges(graph)).To(Equal([]any{"10.0.0.0/8", "10.240.0.0/16"}))
		c.Object.Annotations[clonedFrom], c.Defaults = "second", graph.Defaults
		Expect(names(aksGraph(c, newAzure("demo")), arm.Subnets)).To(ConsistOf("first"))
	})

	It("names the AKS cluster, not the Cluster, in its fleet", func() {
		c := aksPlane("fleetsMember: {managerName: fleet, managerResourceGroup: hub}")
		Expect(at(want(aksGraph(c, newAzure("demo")), arm.FleetMembers, "demo"), "properties.clusterResourceId")).To(BeEquivalentTo(c.ID()))
	})

	It("is not created with a system pool that is ahead of it", func() {
		_, err := aksPlane("version: v1.33.0").Graph(newAzure("demo"))
		Expect(outcome.Of(err)).To(HaveField("Reason", infrav1.WaitingForSystemPoolReason))
	})

	DescribeTable("is refused for its Cluster's ranges", func(words, spec string, pods, services []string) {
		c := aksPlane(spec)
		c.PodRanges, c.ServiceRanges = pods, services
		expectRefusal(c.Check(), words)
	},
		Entry(nil, "pods.cidrBlocks has 2", "", []string{"10.1.0.0/16", "10.2.0.0/16"}, nil),
		Entry(nil, "services.cidrBlocks[0]", "", nil, []string{"nonsense"}),
		Entry(nil, "needs a service range", "dnsServiceIP: 10.0.0.10", nil, nil),
		Entry(nil, "outside the Cluster's service range", "", nil, []string{"10.0.0.128/25"}),
	)

	DescribeTable("is refused",
		func(field, spec string) {
			c := aksPlane(spec)
			err := c.Check()
			if err == nil {
				_, err = c.Graph(newAzure("demo"))
			}
			expectRefusal(err, field)
		},
		func(field, spec string) string { return fmt.Sprintf("for %s in %.100s", field, spec) },
		Entry(nil, "spec.version", "version: latest"),
		Entry(nil, "spec.resourceGroupName", "resourceGroupName: a/b"),
		Entry(nil, "spec.nodeResourceGroupName", "resourceGroupName: "+long(80)),
		Entry(nil, "spec.dnsPrefix", "dnsPrefix: a.b"),
		Entry(nil, "spec.sshPublicKey", "sshPublicKey: YQ=="),
		Entry(nil, "spec.additionalTags", "additionalTags: {capaz_owner: me}"),
		Entry(nil, "spec.virtualNetwork.name", "virtualNetwork: {name: a/b}"),
		Entry(nil, "spec.virtualNetwork.cidrBlock", "virtualNetwork: {cidrBlock: 10.0.0.0}"),
		Entry(nil, "subnet.name", "virtualNetwork: {subnet: {name: a/b}}"),
		Entry(nil, "subnet.cidrBlock gives", "virtualNetwork: {cidrBlock: 172.16.0.0/12}"),
		Entry(nil, "subnet.serviceEndpoints[0].locations", "virtualNetwork: {subnet: {serviceEndpoints: [{service: Microsoft.Sql}]}}"),
		Entry(nil, "privateEndpoints[0].privateIPAddresses", "virtualNetwork: {subnet: {privateEndpoints: [{name: pe, privateIPAddresses: [10.0.0.4], "+connection+"}]}}"),
		Entry(nil, "userAssignedIdentityResourceID", "identity: {type: UserAssigned}"),
		Entry(nil, "kubeletUserAssignedIdentity", "kubeletUserAssignedIdentity: me"),
		Entry(nil, "disableLocalAccounts", "disableLocalAccounts: true"),
		Entry(nil, "authorizedIPRanges[0]", "apiServerAccessProfile: {authorizedIPRanges: [everyone]}"),
		Entry(nil, "privateDNSZone", "apiServerAccessProfile: {privateDNSZone: "+someID+"}"),
		Entry(nil, "outboundIPs[0]", "loadBalancerProfile: {outboundIPs: [192.0.2.1]}"),
		Entry(nil, "newPodScaleUpDelay", "autoscalerProfile: {newPodScaleUpDelay: soon}"),
		Entry(nil, "maxEmptyBulkDelete", "autoscalerProfile: {maxEmptyBulkDelete: '-1'}"),
		Entry(nil, "scaleDownUtilizationThreshold", "autoscalerProfile: {scaleDownUtilizationThreshold: '2'}"),
		Entry(nil, "fleetsMember.managerName", "fleetsMember: {managerName: ../a, managerResourceGroup: a}"),
		Entry(nil, "extensions[1].name", "extensions: [{name: a, extensionType: a}, {name: A, extensionType: a}]"),
		Entry(nil, "addonProfiles[1].name", "addonProfiles: [{name: a}, {name: a}]"),
		Entry(nil, "spec.extensions has 65", "extensions: ["+repeated(65, "{name: e%d, extensionType: a}")+"]"),
	)
})

var _ = Describe("An AzureManagedMachinePool", func() {
	DescribeTable("is refused",
		func(field, spec string) {
			_, err := aksPool(aksPlane(""), "mode: User, "+spec).Check()
			expectRefusal(err, field)
		},
		func(field, spec string) string { return fmt.Sprintf("for %s in %.100s", field, spec) },
		Entry(nil, "spec.sku", ""),
		Entry(nil, "spec.name", "sku: a, name: my-pool"),
		Entry(nil, "at most 6", "sku: a, name: windows, osType: Windows"),
		Entry(nil, "spec.scaling", "sku: a, scaling: {}"),
		Entry(nil, "spec.nodeLabels", "sku: a, nodeLabels: {kubernetes.azure.com/mode: system}"),
		Entry(nil, "spec.spotMaxPrice", "sku: a, spotMaxPrice: 0"),
		Entry(nil, "spec.nodePublicIPPrefixID", "sku: a, nodePublicIPPrefixID: a"),
		Entry(nil, "allowedUnsafeSysctls[0]", "sku: a, kubeletConfig: {allowedUnsafeSysctls: [vm.swappiness]}"),
		Entry(nil, "netIpv4IPLocalPortRange", "sku: a, linuxOSConfig: {sysctls: {netIpv4IPLocalPortRange: 1024 40000 5}}"),
	)

	It("keeps its name once Azure has it, since another would delete its nodes", func() {
		c, azure := aksPlane(""), newAzure("demo")
		azure.seed(c.ID(), "properties: {currentKubernetesVersion: 1.34.1}")
		graph, err := aksPool(c, "mode: User, sku: a, name: old").Graph(func(*outcome.Halt) {})(azure)
		Expect(err).NotTo(HaveOccurred())
		azure.build(graph)

		renamed := aksPool(c, "mode: User, sku: a, name: new")
		renamed.Defaults = graph.Defaults
		_, err = renamed.Graph(func(*outcome.Halt) {})(azure)
		expectRefusal(err, "spec.name", `"old"`)
	})
})
