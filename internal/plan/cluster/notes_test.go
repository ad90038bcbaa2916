package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = DescribeTable("A field with no effect is noted",
	func(note, spec string) { Expect(NewCluster(spec).Graph().Notes).To(ConsistOf(ContainSubstring(note))) },
	func(note, _ string) string { return note },
	Entry(nil, "vnet.tags", InNetwork("vnet: {tags: {a: b}}")),
	Entry(nil, "vnet.id", InNetwork("vnet: {id: other}")),
	Entry(nil, "subnets[0].id", nodes("id: other")),
	Entry(nil, "securityGroup.id", nodes("securityGroup: {id: other}")),
	Entry(nil, "securityGroup.tags", nodes("securityGroup: {tags: {a: b}}")),
	Entry(nil, "routeTable.id", nodes("routeTable: {id: other}")),
	Entry(nil, "natGateway.id", nodes("natGateway: {id: other}")),
	Entry(nil, "natGateway has an ip", Subnets("{name: a, role: control-plane, natGateway: {zones: ['1']}}")),
	Entry(nil, "apiServerLB.id", apiServer("id: other")),
	Entry(nil, "apiServerLB.frontendIPsCount", apiServer("type: Internal, frontendIPsCount: 2")),
	Entry(nil, "apiServerLB has no effect", "controlPlaneEnabled: false, "+apiServer("name: a")),
	Entry(nil, "nodeOutboundLB.frontendIPs",
		InNetwork("nodeOutboundLB: {frontendIPs: [{name: a, publicIP: {name: b}}]}")),
	Entry(nil, "nodeOutboundLB has a type", InNetwork("nodeOutboundLB: {type: Internal}")),
	Entry(nil, "privateDNSZoneResourceGroup",
		internal("privateDNSZone: None, privateDNSZoneName: a.b, privateDNSZoneResourceGroup: dns")),
	Entry(nil, "azureBastion.subnet has a natGateway", bastion("subnet: {natGateway: {name: a}}")),
	Entry(nil, "failureDomains", "failureDomains: {'7': {}}"),
	Entry(nil, "gives way", "additionalTags: {name: mine}"),
	Entry(nil, "more than private DNS takes", internal("")+", additionalTags: {"+Repeated(14, "t%d: a")+"}"),
)
