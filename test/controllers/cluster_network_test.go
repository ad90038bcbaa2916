package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = It("The OpenShift installer's private dual-stack cluster is built and deleted", onServer, func() {
	const securityGroup = `securityGroup: {name: demo-nsg, securityRules: [{name: apiserver_in, priority: 100,
		protocol: Tcp, direction: Inbound, source: "*", sourcePorts: "*", destination: "*", destinationPorts: "6443"}]}`
	cluster := readyCluster(`networkSpec: {
		privateDNSZoneName: demo.example.com, privateDNSZone: System,
		vnet: {name: "", cidrBlocks: [10.0.0.0/16, "fd00::/56"]},
		apiServerLB: {name: demo-internal, type: Internal, backendPool: {name: demo-internal}, frontendIPs: [
			{name: demo-internal-frontEnd, privateIP: 10.0.0.100}, {name: demo-internal-frontEnd-v6}]},
		controlPlaneOutboundLB: {name: demo, frontendIPsCount: 1,
			backendPool: {name: demo-outbound-lb-outboundBackendPool}},
		nodeOutboundLB: {name: demo, frontendIPsCount: 1, frontendIPs: [{name: "", privateIP: "fd00::64"}]},
		subnets: [
			{name: master, role: control-plane, cidrBlocks: [10.0.0.0/17, "fd00::/64"], ` + securityGroup + `},
			{name: worker, role: node, id: UNKNOWN, cidrBlocks: [10.0.128.0/17, "fd00:0:0:1::/64"], ` +
		securityGroup + `}]}`)
	master := s.ControlPlane("master-0", "")
	worker := s.Worker("worker-0", "")
	s.ExpectReady(master, worker)

	outbound := azure.Get(s.ID(azuresim.LoadBalancers, "demo"))
	Expect(outbound.Items("properties.outboundRules")).To(HaveLen(2))
	for _, rule := range outbound.Items("properties.outboundRules") {
		pool := azure.Get(rule.Text("properties.backendAddressPool.id"))
		Expect(pool.Items("properties.backendIPConfigurations")).To(HaveLen(1), "the members of %s", pool.Name())
	}
	Expect(azure.List(s.Subscription, azuresim.LoadBalancers)).To(HaveLen(2))
	Expect(s.Condition(cluster, infrav1.SpecAppliedCondition)()).
		To(HaveField("Message", ContainSubstring("apiServerLB.frontendIPs[1] has no effect")))
	s.ExpectRest(cluster)

	s.Remove(master, worker, cluster)
	s.ExpectGone(cluster)
	Expect(azure.Exists(s.Group())).To(BeFalse())
})

var _ = It("azure.json leads to the route table of a network in another group", func() {
	running("networkSpec: {vnet: {resourceGroup: network}}")
	secret := fixture.Fresh(s, &corev1.Secret{ObjectMeta: s.Named("demo-0-azure-json")})
	Expect(string(secret.Data["azure.json"])).To(ContainSubstring(`"routeTableResourceGroup": "network"`))
	table := azuresim.RouteTables.ID(azuresim.GroupID(s.Subscription, "network"), "demo-node-routetable")
	Expect(azure.Exists(table)).To(BeTrue())
})

var _ = DescribeTable("A private endpoint gets its fixed addresses",
	func(service, groups string, addresses []string, members ...string) {
		cluster := readyCluster(`networkSpec: {subnets: [{name: nodes, role: node, privateEndpoints: [{name: link,
			privateIPAddresses: [` + strings.Join(addresses, ",") + `],
			privateLinkServiceConnections: [{groupIDs: [` + groups + `],
				privateLinkServiceID: ` + s.Group() + "/providers/" + service + `/one}]}]}]}`)

		endpoint := azure.Get(s.ID(azuresim.PrivateEndpoints, "link"))
		memberAt := map[string]string{}
		for _, c := range endpoint.Items("properties.ipConfigurations") {
			memberAt[c.Text("properties.privateIPAddress")] = c.Text("properties.memberName")
		}
		for i, address := range addresses {
			Expect(memberAt).To(HaveKeyWithValue(address, members[i]))
		}
		s.ExpectRest(cluster)
	},
	Entry("for storage", "Microsoft.Storage/storageAccounts", "blob", []string{"10.1.0.9"}, "blob"),
	Entry("for a key vault", "Microsoft.KeyVault/vaults", "vault", []string{"10.1.0.9"}, "default"),
	Entry("for a registry", "Microsoft.ContainerRegistry/registries", "registry", []string{"10.1.0.9", "10.1.0.8"},
		"registry", "registry_data_westus2"),
	Entry("for a private link service", "Microsoft.Network/privateLinkServices", "", []string{"10.1.0.9"}, ""),
)

var _ = It("A bastion is built in its default subnet, and refused by Azure in a /27", func() {
	s.ExpectReady(s.Cluster("bastionSpec: {azureBastion: {}}"))

	other := otherTenant("other")
	other.ExpectUnready(other.Cluster("bastionSpec: {azureBastion: {subnet: {cidrBlocks: [10.255.255.224/27]}}}"),
		infrav1.RequestRejectedReason, "/26")
})
