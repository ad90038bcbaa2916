package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("Load balancers of one name", func() {
	// ruleFrontends has the names of the frontends of each outbound rule, by the name of its pool.
	ruleFrontends := func(c *Cluster, name string) map[string][]string {
		byPool := map[string][]string{}
		for _, rule := range WantAt(c.Graph(), arm.LoadBalancers, name, "properties.outboundRules").([]any) {
			pool := arm.ID(At(rule, "properties.backendAddressPool.id").(string)).Name()
			for _, f := range At(rule, "properties.frontendIPConfigurations").([]any) {
				byPool[pool] = append(byPool[pool], arm.ID(At(f, "id").(string)).Name())
			}
		}
		return byPool
	}

	It("share the rule of a pool that they share", func() {
		const both = "{name: out, backendPool: {name: all}}"
		c := NewCluster(internal("nodeOutboundLB: " + both + ", controlPlaneOutboundLB: " + both))
		Expect(ruleFrontends(c, "out")).
			To(Equal(map[string][]string{"all": {"out-frontEnd", "out-frontEnd-controlPlaneOutbound"}}))
		Expect(WantAt(c.Graph(), arm.LoadBalancers, "out", "properties.backendAddressPools")).To(HaveLen(1))
	})

	It("leave the usual names to the one that was built first", func() {
		c := NewCluster(internal("controlPlaneOutboundLB: {name: out}")).Built()
		c.Edit(internal("controlPlaneOutboundLB: {name: out}, nodeOutboundLB: {name: out}"))
		for range 2 {
			Expect(ruleFrontends(c, "out")).To(Equal(map[string][]string{
				"demo-outbound-lb-outboundBackendPool": {"out-frontEnd"},
				"out-outboundBackendPool":              {"out-frontEnd-nodeOutbound"},
			}))
		}
	})

	It("can be the public API server's and the nodes'", func() {
		c := NewCluster(InNetwork("apiServerLB: {name: demo}, nodeOutboundLB: {}"))
		Expect(ruleFrontends(c, "demo")).To(Equal(map[string][]string{
			"demo-backendPool":         {"demo-frontEnd"},
			"demo-outboundBackendPool": {"demo-frontEnd-nodeOutbound"},
		}))
		Expect(WantAt(c.Graph(), arm.LoadBalancers, "demo", "properties.loadBalancingRules")).To(HaveLen(1))
	})
})

var _ = DescribeTable("A further frontend of the API server is admitted, and said to have no effect",
	func(fields, name, unused string) {
		g := NewCluster(apiServer("name: api, " + fields)).Graph()
		Expect(WantAt(g, arm.LoadBalancers, "api", "properties.frontendIPConfigurations")).
			To(ConsistOf(HaveKeyWithValue("name", name)))
		Expect(g.Notes).To(ConsistOf(ContainSubstring(unused + " has no effect")))
	},
	Entry("if internal", "type: Internal, frontendIPs: [{name: a, privateIP: 10.0.0.9}, {name: b}]",
		"a", "frontendIPs[1]"),
	Entry("if public", "frontendIPs: [{name: a}, {name: b, publicIP: {name: ip}}]", "b", "frontendIPs[0]"),
)

var _ = It("An internal API server can be in a zone of one label, if the user provides that", func() {
	c := NewCluster(internal("privateDNSZone: None, privateDNSZoneName: corp")).Built()
	Expect(c.Plan().Endpoint().Host).To(Equal("apiserver.corp"))
})
