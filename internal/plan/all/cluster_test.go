package plan_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

func subnetIn(graph converge.Graph, name string) any {
	return want(graph, arm.Subnets, name)["properties"]
}

var _ = Describe("A cluster's endpoint", func() {
	DescribeTable("has CAPZ's DNS name",
		func(name, spec, host string) {
			w := newWorld(spec)
			w.Object.Name, w.ClusterName = name, name
			Expect(w.cluster().Endpoint()).To(Equal(infrav1.APIEndpoint{Host: host, Port: 6443}))
		},
		Entry("by default", "demo", "", "demo-6171a3fb.westeurope.cloudapp.azure.com"),
		Entry("hashing the group's case", "demo", "resourceGroup: Demo-RG", "demo-bac67c6d.westeurope.cloudapp.azure.com"),
		Entry("without a leading zero", "demo5", "", "demo5-7305e43.westeurope.cloudapp.azure.com"),
		Entry("in another cloud", "demo", "azureEnvironment: AzureChinaCloud, location: ChinaNorth3", "demo-6171a3fb.chinanorth3.cloudapp.chinacloudapi.cn"),
		Entry("if internal, even with no zone", "demo", internal("privateDNSZone: None"), "apiserver.demo.capz.io"),
	)

	It("is left to others when the control plane is", func() {
		w := newWorld("controlPlaneEnabled: false")
		Expect(w.cluster().Endpoint()).To(BeZero())
		Expect(names(w.graph(), arm.LoadBalancers)).To(BeEmpty())
		Expect(names(w.graph(), arm.Subnets)).To(ConsistOf("demo-node-subnet"))
		expectRefusal(newWorld("").built().edit("controlPlaneEnabled: false").refusal(), "controlPlaneEnabled", "demo-public-lb")
	})

	It("follows a place that is corrected before anything is built", func() {
		w := newWorld("location: westeurop")
		w.graph()
		Expect(w.edit("").cluster().Endpoint().Host).To(HaveSuffix(".westeurope.cloudapp.azure.com"))
	})

	It("comes back when the spec loses it", func() {
		w := newWorld("controlPlaneEndpoint: {host: api.example.com, port: 443}").built()
		Expect(w.edit("").cluster().Endpoint()).To(Equal(infrav1.APIEndpoint{Host: "api.example.com", Port: 443}))
	})

	It("is asked for where someone else's address has another name", func() {
		w := newWorld("")
		w.azure.seed(group.Child(arm.PublicIPs, "pip-demo-apiserver"), "properties: {dnsSettings: {domainNameLabel: mine, fqdn: mine.example.com}}")
		expectRefusal(w.refusal(), "controlPlaneEndpoint.host", "mine.example.com")
		Expect(essence(want(w.edit("controlPlaneEndpoint: {host: mine.example.com}").graph(), arm.PublicIPs, "pip-demo-apiserver"))).To(BeNil())
	})
})

var _ = Describe("Editing a built cluster", func() {
	It("moves no subnet, whatever is added, removed or reordered", func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 20 {
			w, first := newWorld(""), map[arm.ID]object{}
			for range 8 {
				var list []string
				for _, i := range random.Perm(5)[:1+random.IntN(5)] {
					list = append(list, fmt.Sprintf("{name: s%d, role: node}", i))
				}
				graph := w.edit(subnets(strings.Join(list, ","))).graph()
				now := wants(graph)
				for id, body := range first {
					if now[id] == nil {
						Expect(id.Type()).To(BeElementOf(arm.Subnets, arm.NATGateways, arm.PublicIPs))
						delete(w.azure.bodies, id.Key())
					} else {
						Expect(now[id]).To(Equal(body))
					}
				}
				Expect(names(graph, arm.NATGateways)).To(HaveLen(len(list)))
				first = now
				w.azure.build(graph)
			}
		}
	})

	It("keeps a default subnet until it has been declared and removed", func() {
		w := newWorld("").built()
		graph := w.edit(nodes("")).built().graph()
		Expect(names(graph, arm.Subnets)).To(ConsistOf("nodes", "demo-node-subnet", "demo-controlplane-subnet"))
		Expect(subnetIn(graph, "nodes")).To(HaveKeyWithValue("addressPrefix", "10.2.0.0/16"))
		Expect(w.cluster().CloudConfig(plan.NodeCredential{})).To(ContainSubstring(`"subnetName": "demo-node-subnet"`))

		Expect(wants(w.edit(subnets("{name: nodes, role: node}, {name: demo-node-subnet, role: node}")).graph())).To(Equal(wants(graph)))
		Expect(names(w.edit(nodes("")).graph(), arm.Subnets)).To(ConsistOf("nodes", "demo-controlplane-subnet"))
	})

	It("keeps the name of a nameless subnet when its position changes", func() {
		w := newWorld(subnets("{role: node}")).built()
		Expect(names(w.edit(subnets("{name: a, role: node}, {role: node}")).graph(), arm.Subnets)).To(ContainElement("demo-node-subnet-1"))
	})

	It("falls back to the pin of every name that is cleared", func() {
		w := newWorld(inNetwork(`vnet: {cidrBlocks: [10.0.0.0/9]},
			apiServerLB: {name: api, type: Internal, backendPool: {name: pool}, frontendIPs: [{name: front, privateIP: 10.5.0.9}]},
			privateDNSZoneName: a.example.com, privateDNSZoneResourceGroup: dns,
			nodeOutboundLB: {name: out, frontendIPsCount: 2}, controlPlaneOutboundLB: {name: cp-out},
			subnets: [{name: a, role: cluster, cidrBlocks: [10.5.0.0/24], securityGroup: {name: g}, routeTable: {name: r}, natGateway: {name: nat, ip: {name: ip}}}]`)).built()
		before := wants(w.graph())
		graph := w.edit(subnets("{name: a, role: cluster}")).graph()
		Expect(wants(graph)).To(Equal(before))
		Expect(graph.Notes).To(ConsistOf(ContainSubstring("nodeOutboundLB is unset"), ContainSubstring("controlPlaneOutboundLB is unset")))

		delete(w.azure.bodies, group.Child(arm.LoadBalancers, "out").Key())
		Expect(names(w.graph(), arm.LoadBalancers)).To(ConsistOf("api", "cp-out"))
	})

	It("keeps the first outbound address when the count changes", func() {
		w := newWorld("controlPlaneEnabled: false, " + inNetwork("nodeOutboundLB: {}")).built()
		w.Object.Spec.NetworkSpec.NodeOutboundLB.FrontendIPsCount = new(int32(2))
		graph := w.graph()
		Expect(names(graph, arm.PublicIPs)).To(ContainElements("pip-demo-node-outbound", "pip-demo-node-outbound-2"))
		Expect(at(want(graph, arm.LoadBalancers, "demo"), "properties.outboundRules.0.properties.frontendIPConfigurations")).To(HaveLen(2))
	})

	It("keeps the internal twin when its gate is turned off", func() {
		w := newWorld("")
		w.Features.APIServerILB = true
		w.built().Features.APIServerILB = false
		Expect(names(w.graph(), arm.LoadBalancers)).To(ContainElement("demo-public-lb-internal"))
	})

	It("stores IDs with the gateway, and is the same plan with or without them and the record", func() {
		w := newWorld(nodes("")).built()
		before := wants(w.graph())
		w.cluster().WriteBack(&w.Object.Spec, w.azure)
		Expect(w.Object.Spec.NetworkSpec).To(Equal(infrav1.NetworkSpec{
			Vnet: infrav1.VnetSpec{ID: network.String(), Name: network.Name()},
			Subnets: []infrav1.SubnetSpec{{
				Name: "nodes", Role: infrav1.SubnetNode, ID: network.String() + "/subnets/nodes", NatGateway: infrav1.NatGateway{Name: "demo-node-natgw-1"},
			}},
		}))
		Expect(wants(w.graph())).To(Equal(before))
		w.Object.Spec.NetworkSpec.Subnets[0].NatGateway.Name, w.Defaults = "", nil
		Expect(wants(w.graph())).To(Equal(before))
	})

	It("gives no gateway or route table to an old subnet that has none", func() {
		w := newWorld(inNetwork("nodeOutboundLB: {}, subnets: [{name: nodes, role: node}]"))
		w.azure.seed(network, "{tags: {"+ownedTag+": owned}, properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}}")
		w.azure.seed(network.Child(arm.Subnets, "nodes"), "properties: {addressPrefixes: [10.9.0.0/24]}")
		Expect(subnetIn(w.graph(), "nodes")).To(Equal(object{"addressPrefixes": []any{"10.9.0.0/24"}}))
		Expect(names(w.graph(), arm.NATGateways)).To(BeEmpty())
		Expect(pools(w.machine("a", "").graph(), "a-nic")).To(ConsistOf("demo-outboundBackendPool"))
	})

	It("does not let machines follow an edit that it refuses", func() {
		w := newWorld("").built().edit(apiServer("name: other"))
		Expect(pools(w.machine("a", "").inControlPlane().graph(), "a-nic")).To(ConsistOf("demo-public-lb-backendPool"))
	})
})

var _ = Describe("In someone else's network", func() {
	var w *world
	BeforeEach(func() {
		w = newWorld("")
		w.azure.seed(network, "properties: {addressSpace: {addressPrefixes: [192.168.0.0/16]}}")
		w.azure.seed(network.Child(arm.Subnets, "theirs"), "properties: {addressPrefix: 192.168.0.0/24}")
	})

	It("makes no security group, route table or gateway", func() {
		graph := w.edit(subnets(`{name: theirs, role: cluster, securityGroup: {name: g, securityRules: [{name: a, priority: 100, protocol: Tcp}]},
			routeTable: {name: r}, natGateway: {name: nat}}`)).graph()
		for _, t := range []arm.Type{arm.SecurityGroups, arm.RouteTables, arm.NATGateways} {
			Expect(names(graph, t)).To(BeEmpty())
		}
		Expect(names(graph, arm.PublicIPs)).To(ConsistOf("pip-demo-apiserver"))
		Expect(want(graph, arm.Networks, "demo-vnet")).To(BeEmpty())
		Expect(subnetIn(graph, "theirs")).To(Equal(object{"addressPrefix": "192.168.0.0/24"}))
		Expect(graph.Notes).To(HaveLen(4))
	})

	It("creates a missing subnet with the gateway that it names, and keeps both", func() {
		w.azure.seed(group.Child(arm.SecurityGroups, "g"), "{}")
		w.edit(subnets("{name: theirs, role: control-plane}, {name: ours, role: node, cidrBlocks: [192.168.1.0/24], natGateway: {name: nat}, securityGroup: {name: g}}"))
		graph := w.graph()
		Expect(subnetIn(graph, "ours")).To(And(HaveKey("natGateway"), HaveKey("networkSecurityGroup")))
		Expect(wants(w.built().graph())).To(Equal(wants(graph)))
	})

	It("does not make the network when it vanishes", func() {
		w.edit(subnets("{name: theirs, role: cluster}")).graph()
		clear(w.azure.bodies)
		Expect(w.graph().Resources).To(ContainElement(And(HaveField("ID", network), HaveField("Ownership", graph.Borrowed))))
	})
})

var _ = Describe("A peering", func() {
	far := group.Child(arm.Networks, "hub").Child(arm.Peerings, "hub-To-demo-vnet")

	It("is not claimed if it leads to a namesake of our network", func() {
		w := newWorld(peerings("{remoteVnetName: hub}"))
		Expect(plan.ClusterRemains(w.ClusterFacts)(w.azure)).To(HaveField("Resources", ContainElement(converge.Resource{ID: far, OwnedWith: network})))

		w.azure.seed(far, "properties: {remoteVirtualNetwork: {id: "+arm.GroupID(subscription, "other").Child(arm.Networks, "demo-vnet").String()+"}}")
		expectRefusal(w.refusal(), "peerings[0]", "other")
		Expect(plan.ClusterRemains(w.ClusterFacts)(w.azure)).NotTo(HaveField("Resources", ContainElement(HaveField("ID", far))))
	})
})

var _ = Describe("A cluster", func() {
	It("needs a location and a subscription", func() {
		o := &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Name: "demo"}}
		_, err := plan.PlaceOf(o, "")
		expectRefusal(err, "spec.subscriptionID", "AZURE_SUBSCRIPTION_ID")
		_, err = plan.PlaceOf(o, subscription)
		expectRefusal(err, "spec.location")
	})

	It("closes to the control plane only the zones that the spec lists so", func() {
		spec := newWorld("failureDomains: {'1': {}, '2': {controlPlane: true}, '9': {}}").Object.Spec
		Expect(plan.FailureDomains(spec, []string{"3", "1", "2"})).To(Equal([]infrav1.FailureDomain{
			{Name: "1"}, {Name: "2", ControlPlane: true}, {Name: "3", ControlPlane: true},
		}))
		spec.ExtendedLocation = &infrav1.ExtendedLocation{}
		Expect(plan.FailureDomains(spec, []string{"1"})).To(BeEmpty())
	})

	It("lists its remains whatever is wrong with its spec", func() {
		w := newWorld(inNetwork(`apiServerLB: {name: "a b", type: Odd}, nodeOutboundLB: {frontendIPsCount: -4}, vnet: {peerings: [{}]},
			subnets: [{name: "..", cidrBlocks: [a], privateEndpoints: [{}]}, {name: demo-controlplane-subnet, role: node}]`))
		graph, err := plan.ClusterRemains(w.ClusterFacts)(w.azure)
		Expect(err).NotTo(HaveOccurred())
		Expect(graph.Resources).To(ContainElement(converge.Resource{ID: network}))
		Expect(w.azure.asked).NotTo(ContainElement(Or(ContainSubstring(" "), ContainSubstring(".."), HaveSuffix("/"))))
	})

	It("puts overrides at the end of azure.json", func() {
		w := newWorld(`cloudProviderConfigOverrides: {
			rateLimits: [{name: diskRateLimit, config: {cloudProviderRateLimitBucket: 1}}, {name: diskRateLimit},
				{name: routeRateLimit, config: {cloudProviderRateLimitQPSWrite: 2, cloudProviderRateLimitBucketWrite: 3}},
				{name: defaultRateLimit, config: {cloudProviderRateLimit: true, cloudProviderRateLimitQPS: 1200m}}],
			backOffs: {cloudProviderBackoff: true, cloudProviderBackoffRetries: 4, cloudProviderBackoffExponent: 1500m, cloudProviderBackoffDuration: 5, cloudProviderBackoffJitter: 1}}`)
		Expect(w.cluster().CloudConfig(plan.NodeCredential{ClientSecret: "unused", UserAssignedClientID: "nodes"})).To(And(
			Not(ContainSubstring("unused")), HaveSuffix(`
    "useManagedIdentityExtension": true,
    "useInstanceMetadata": true,
    "userAssignedIdentityID": "nodes",
    "cloudProviderRateLimit": true,
    "cloudProviderRateLimitQPS": 1.2,
    "routeRateLimit": {
        "cloudProviderRateLimitQPSWrite": 2,
        "cloudProviderRateLimitBucketWrite": 3
    },
    "diskRateLimit": {},
    "cloudProviderBackoff": true,
    "cloudProviderBackoffRetries": 4,
    "cloudProviderBackoffExponent": 1.5,
    "cloudProviderBackoffDuration": 5,
    "cloudProviderBackoffJitter": 1
}`)))
	})
})
