package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("azure.json of a cluster whose network is in another group", func() {
	const (
		vnet  = "vnet: {name: net, resourceGroup: network}"
		named = "securityGroup: {name: filter}, routeTable: {name: routes}"
	)
	rendered := func(c *Cluster) Object {
		text, err := c.Built().AzureJSON(azurejson.Credential{})
		Expect(err).NotTo(HaveOccurred())
		return Parse[Object](string(text))
	}

	It("leads to the cluster's own resources where they are", func() {
		c := NewCluster(InNetwork(vnet + ", nodeOutboundLB: {}"))
		config := rendered(c)
		in := func(group string, t arm.Type, name string) arm.ID {
			return arm.GroupID(Subscription, config[group].(string)).Child(t, config[name].(string))
		}
		for _, id := range []arm.ID{
			in("routeTableResourceGroup", arm.RouteTables, "routeTableName"),
			in("securityGroupResourceGroup", arm.SecurityGroups, "securityGroupName"),
			in("vnetResourceGroup", arm.Networks, "vnetName").Child(arm.Subnets, config["subnetName"].(string)),
			in("resourceGroup", arm.LoadBalancers, "loadBalancerName"),
		} {
			Expect(c.Azure.Bodies).To(HaveKey(id.Key()))
		}
	})

	DescribeTable("has, in someone else's network, the groups",
		func(fields, attachedIn, table, securityGroupIn string, routeTableIn any) {
			c := NewCluster(InNetwork(vnet + ", subnets: [{name: all, role: cluster, " + fields + "}]"))
			network := arm.GroupID(Subscription, "network").Child(arm.Networks, "net")
			c.Azure.Seed(network, "properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}")
			c.Azure.Seed(network.Child(arm.Subnets, "all"), "properties: {addressPrefix: 10.0.0.0/16}")
			if attachedIn != "" {
				group := arm.GroupID(Subscription, attachedIn)
				subnet := c.Azure.Properties(network.Child(arm.Subnets, "all"))
				subnet["networkSecurityGroup"] = Object{"id": group.Child(arm.SecurityGroups, "filter")}
				subnet["routeTable"] = Object{"id": group.Child(arm.RouteTables, table)}
			}
			config := rendered(c)
			Expect([]any{config["securityGroupResourceGroup"], config["routeTableResourceGroup"]}).
				To(Equal([]any{securityGroupIn, routeTableIn}))
		},
		Entry("of the network, for what is attached there", named, "NETWORK", "routes", "network", "network"),
		Entry("of what is attached from a third group", named, "shared", "routes", "shared", "shared"),
		Entry("of the network, for what is named and not attached", named, "", "", "network", "network"),
		Entry("of a table with the default name", "", "network", "demo-routetable", "network", "network"),
		Entry("of a table that the cloud provider made", "", "demo", "demo-routetable", "network", nil),
		Entry("that CAPZ gives, where there is no table", "", "", "", "network", nil),
	)
})
