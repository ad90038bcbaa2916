package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

func subnetIn(g graph.Graph, name string) any {
	return Want(g, arm.Subnets, name)["properties"]
}

var _ = Describe("A cluster's endpoint", func() {
	DescribeTable("has CAPZ's DNS name",
		func(name, spec, host string) {
			c := NewCluster(spec)
			c.Object.Name = name
			c.ClusterName = name
			Expect(c.Plan().Endpoint()).To(Equal(infrav1.APIEndpoint{Host: host, Port: 6443}))
		},
		Entry("by default", "demo", "", "demo-6171a3fb.westeurope.cloudapp.azure.com"),
		Entry("hashing the group's case", "demo", "resourceGroup: Demo-RG",
			"demo-bac67c6d.westeurope.cloudapp.azure.com"),
		Entry("without a leading zero", "demo5", "", "demo5-7305e43.westeurope.cloudapp.azure.com"),
		Entry("in another cloud", "demo", "azureEnvironment: AzureChinaCloud, location: ChinaNorth3",
			"demo-6171a3fb.chinanorth3.cloudapp.chinacloudapi.cn"),
		Entry("if internal, even with no zone", "demo", internal("privateDNSZone: None"), "apiserver.demo.capz.io"),
	)

	It("is left to others when the control plane is", func() {
		c := NewCluster("controlPlaneEnabled: false")
		Expect(c.Plan().Endpoint()).To(BeZero())
		Expect(Names(c.Graph(), arm.LoadBalancers)).To(BeEmpty())
		Expect(Names(c.Graph(), arm.Subnets)).To(ConsistOf("demo-node-subnet"))

		c = NewCluster("").Built().Edit("controlPlaneEnabled: false")
		ExpectRefusal(c.Refusal(), "controlPlaneEnabled", "demo-public-lb")
	})

	It("follows a place that is corrected before anything is built", func() {
		c := NewCluster("location: westeurop")
		c.Graph()
		Expect(c.Edit("").Plan().Endpoint().Host).To(HaveSuffix(".westeurope.cloudapp.azure.com"))
	})

	It("comes back when the spec loses it", func() {
		c := NewCluster("controlPlaneEndpoint: {host: api.example.com, port: 443}").Built()
		Expect(c.Edit("").Plan().Endpoint()).To(Equal(infrav1.APIEndpoint{Host: "api.example.com", Port: 443}))
	})

	It("is asked for where someone else's address has another name", func() {
		c := NewCluster("")
		c.Azure.Seed(Group.Child(arm.PublicIPs, "pip-demo-apiserver"),
			"properties: {dnsSettings: {domainNameLabel: mine, fqdn: mine.example.com}}")
		ExpectRefusal(c.Refusal(), "controlPlaneEndpoint.host", "mine.example.com")
		c.Edit("controlPlaneEndpoint: {host: mine.example.com}")
		Expect(Essence(Want(c.Graph(), arm.PublicIPs, "pip-demo-apiserver"))).To(BeNil())
	})
})

var _ = Describe("Editing a built cluster", func() {
	It("moves no subnet, whatever is added, removed or reordered", func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 20 {
			c := NewCluster("")
			first := map[arm.ID]Object{}
			for range 8 {
				var list []string
				for _, i := range random.Perm(5)[:1+random.IntN(5)] {
					list = append(list, fmt.Sprintf("{name: s%d, role: node}", i))
				}
				g := c.Edit(Subnets(strings.Join(list, ","))).Graph()
				now := Wants(g)
				for id, body := range first {
					if now[id] == nil {
						Expect(id.Type()).To(BeElementOf(arm.Subnets, arm.NATGateways, arm.PublicIPs))
						delete(c.Azure.Bodies, id.Key())
					} else {
						Expect(now[id]).To(Equal(body))
					}
				}
				Expect(Names(g, arm.NATGateways)).To(HaveLen(len(list)))
				first = now
				c.Azure.Build(g)
			}
		}
	})

	It("keeps a default subnet until it has been declared and removed", func() {
		c := NewCluster("").Built()
		g := c.Edit(nodes("")).Built().Graph()
		Expect(Names(g, arm.Subnets)).To(ConsistOf("nodes", "demo-node-subnet", "demo-controlplane-subnet"))
		Expect(subnetIn(g, "nodes")).To(HaveKeyWithValue("addressPrefix", "10.2.0.0/16"))
		Expect(c.AzureJSON(azurejson.Credential{})).To(ContainSubstring(`"subnetName": "demo-node-subnet"`))

		c.Edit(Subnets("{name: nodes, role: node}, {name: demo-node-subnet, role: node}"))
		Expect(Wants(c.Graph())).To(Equal(Wants(g)))
		Expect(Names(c.Edit(nodes("")).Graph(), arm.Subnets)).To(ConsistOf("nodes", "demo-controlplane-subnet"))
	})

	It("keeps the name of a nameless subnet when its position changes", func() {
		c := NewCluster(Subnets("{role: node}")).Built()
		c.Edit(Subnets("{name: a, role: node}, {role: node}"))
		Expect(Names(c.Graph(), arm.Subnets)).To(ContainElement("demo-node-subnet-1"))
	})

	It("falls back to the pin of every name that is cleared", func() {
		c := NewCluster(InNetwork(`vnet: {cidrBlocks: [10.0.0.0/9]},
			apiServerLB: {name: api, type: Internal, backendPool: {name: pool},
				frontendIPs: [{name: front, privateIP: 10.5.0.9}]},
			privateDNSZoneName: a.example.com, privateDNSZoneResourceGroup: dns,
			nodeOutboundLB: {name: out, frontendIPsCount: 2}, controlPlaneOutboundLB: {name: cp-out},
			subnets: [{name: a, role: cluster, cidrBlocks: [10.5.0.0/24], securityGroup: {name: g},
				routeTable: {name: r}, natGateway: {name: nat, ip: {name: ip}}}]`)).Built()
		before := Wants(c.Graph())
		g := c.Edit(Subnets("{name: a, role: cluster}")).Graph()
		Expect(Wants(g)).To(Equal(before))
		Expect(g.Notes).To(ConsistOf(ContainSubstring("nodeOutboundLB is unset"),
			ContainSubstring("controlPlaneOutboundLB is unset")))

		delete(c.Azure.Bodies, Group.Child(arm.LoadBalancers, "out").Key())
		Expect(Names(c.Graph(), arm.LoadBalancers)).To(ConsistOf("api", "cp-out"))
	})

	It("keeps the first outbound address when the count changes", func() {
		c := NewCluster("controlPlaneEnabled: false, " + InNetwork("nodeOutboundLB: {}")).Built()
		c.Object.Spec.NetworkSpec.NodeOutboundLB.FrontendIPsCount = new(int32(2))
		g := c.Graph()
		Expect(Names(g, arm.PublicIPs)).To(ContainElements("pip-demo-node-outbound", "pip-demo-node-outbound-2"))
		Expect(WantAt(g, arm.LoadBalancers, "demo", "properties.outboundRules.0.properties.frontendIPConfigurations")).
			To(HaveLen(2))
	})

	It("keeps the internal twin when its gate is turned off", func() {
		c := NewCluster("")
		c.Features.APIServerILB = true
		c.Built().Features.APIServerILB = false
		Expect(Names(c.Graph(), arm.LoadBalancers)).To(ContainElement("demo-public-lb-internal"))
	})

	It("gives no gateway or route table to an old subnet that has none", func() {
		c := NewCluster(InNetwork("nodeOutboundLB: {}, subnets: [{name: nodes, role: node}]"))
		c.Azure.Seed(VNet, "{tags: {"+OwnedTag+": owned}, properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}}")
		c.Azure.Seed(VNet.Child(arm.Subnets, "nodes"), "properties: {addressPrefixes: [10.9.0.0/24]}")
		Expect(subnetIn(c.Graph(), "nodes")).To(Equal(Object{"addressPrefixes": []any{"10.9.0.0/24"}}))
		Expect(Names(c.Graph(), arm.NATGateways)).To(BeEmpty())
		Expect(BackendPools(c.Machine("a", "").Graph(), "a-nic")).To(ConsistOf("demo-outboundBackendPool"))
	})

	It("does not let machines follow an edit that it refuses", func() {
		c := NewCluster("").Built().Edit(apiServer("name: other"))
		Expect(BackendPools(c.Machine("a", "").InControlPlane().Graph(), "a-nic")).
			To(ConsistOf("demo-public-lb-backendPool"))
	})
})

var _ = Describe("In someone else's network", func() {
	var c *Cluster
	BeforeEach(func() {
		c = NewCluster("")
		c.Azure.Seed(VNet, "properties: {addressSpace: {addressPrefixes: [192.168.0.0/16]}}")
		c.Azure.Seed(VNet.Child(arm.Subnets, "theirs"), "properties: {addressPrefix: 192.168.0.0/24}")
	})

	It("makes no security group, route table or gateway", func() {
		g := c.Edit(Subnets(`{name: theirs, role: cluster,
			securityGroup: {name: g, securityRules: [{name: a, priority: 100, protocol: Tcp}]},
			routeTable: {name: r}, natGateway: {name: nat}}`)).Graph()
		for _, t := range []arm.Type{arm.SecurityGroups, arm.RouteTables, arm.NATGateways} {
			Expect(Names(g, t)).To(BeEmpty())
		}
		Expect(Names(g, arm.PublicIPs)).To(ConsistOf("pip-demo-apiserver"))
		Expect(Want(g, arm.Networks, "demo-vnet")).To(BeEmpty())
		Expect(subnetIn(g, "theirs")).To(Equal(Object{"addressPrefix": "192.168.0.0/24"}))
		Expect(g.Notes).To(HaveLen(4))
	})

	It("creates a missing subnet with the gateway that it names, and keeps both", func() {
		c.Azure.Seed(Group.Child(arm.SecurityGroups, "g"), "{}")
		c.Edit(Subnets(`{name: theirs, role: control-plane},
			{name: ours, role: node, cidrBlocks: [192.168.1.0/24], natGateway: {name: nat}, securityGroup: {name: g}}`))
		g := c.Graph()
		Expect(subnetIn(g, "ours")).To(And(HaveKey("natGateway"), HaveKey("networkSecurityGroup")))
		Expect(Wants(c.Built().Graph())).To(Equal(Wants(g)))
	})

	It("does not make the network when it vanishes", func() {
		c.Edit(Subnets("{name: theirs, role: cluster}")).Graph()
		clear(c.Azure.Bodies)
		Expect(c.Graph().Resources).
			To(ContainElement(And(HaveField("ID", VNet), HaveField("Ownership", graph.Borrowed))))
	})
})

var _ = Describe("A peering", func() {
	far := Group.Child(arm.Networks, "hub").Child(arm.Peerings, "hub-To-demo-vnet")

	It("is not claimed if it leads to another network of the same name", func() {
		c := NewCluster(peerings("{remoteVnetName: hub}"))
		Expect(cluster.Leftovers(c.Facts)(c.Azure)).
			To(HaveField("Resources", ContainElement(graph.Resource{ID: far, OwnedWith: VNet})))

		other := arm.GroupID(Subscription, "other").Child(arm.Networks, "demo-vnet")
		c.Azure.Seed(far, "properties: {remoteVirtualNetwork: {id: "+other.String()+"}}")
		ExpectRefusal(c.Refusal(), "peerings[0]", "other")
		Expect(cluster.Leftovers(c.Facts)(c.Azure)).NotTo(HaveField("Resources", ContainElement(HaveField("ID", far))))
	})
})

var _ = Describe("A cluster", func() {
	It("needs a location and a subscription", func() {
		o := &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Name: "demo"}}
		_, err := cluster.PlaceOf(o, "")
		ExpectRefusal(err, "spec.subscriptionID", "AZURE_SUBSCRIPTION_ID")
		_, err = cluster.PlaceOf(o, Subscription)
		ExpectRefusal(err, "spec.location")
	})

	It("closes to the control plane only the zones that the spec lists so", func() {
		spec := NewCluster("failureDomains: {'1': {}, '2': {controlPlane: true}, '9': {}}").Object.Spec
		Expect(cluster.FailureDomains(spec, []string{"3", "1", "2"})).To(Equal([]infrav1.FailureDomain{
			{Name: "1"}, {Name: "2", ControlPlane: true}, {Name: "3", ControlPlane: true},
		}))
		spec.ExtendedLocation = &infrav1.ExtendedLocation{}
		Expect(cluster.FailureDomains(spec, []string{"1"})).To(BeEmpty())
	})

	It("lists its leftovers whatever is wrong with its spec", func() {
		c := NewCluster(InNetwork(`apiServerLB: {name: "a b", type: Odd},
			nodeOutboundLB: {frontendIPsCount: -4}, vnet: {peerings: [{}]},
			subnets: [{name: "..", cidrBlocks: [a], privateEndpoints: [{}]},
				{name: demo-controlplane-subnet, role: node}]`))
		g, err := cluster.Leftovers(c.Facts)(c.Azure)
		Expect(err).NotTo(HaveOccurred())
		Expect(g.Resources).To(ContainElement(graph.Resource{ID: VNet}))
		Expect(c.Azure.Asked).NotTo(ContainElement(Or(ContainSubstring(" "), ContainSubstring(".."), HaveSuffix("/"))))
	})
})
