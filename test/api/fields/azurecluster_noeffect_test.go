package fields_test

import "github.com/capaz-project/capaz/v2/test/harness/fixture"

const (
	chosenByName   = "the resource is found by its name"
	neverSent      = "CAPZ sends only additionalTags"
	alwaysStandard = "an outbound load balancer is always public and Standard"
	madeFromCount  = "CAPZ overwrites the list with one made from frontendIPsCount"
	notForBastion  = "CAPZ makes none of these for the bastion's subnet"
)

func inCluster(name, field string) subject { return of("AzureCluster", name).under(field) }

// A condition's message has room for three or four fields, so they are spread over several clusters.
var _ = example("clusters, where they have none",
	func(s *fixture.Fixture) ready {
		const outbound = `{id: /other, type: Internal, sku: Basic,
			frontendIPs: [{name: a, privateIP: 10.0.0.9,
				publicIP: {name: b, dnsName: c, ipTags: [{type: d, tag: e}]}}]}`
		const private = "apiServerLB: {type: Internal, frontendIPsCount: 2}"
		var clusters ready
		for name, spec := range map[string]string{
			"network": `{networkSpec: {vnet: {id: /other, name: net, tags: {a: b}}, apiServerLB: {id: /other}},
				failureDomains: {"1": {attributes: {a: b}}},
				identityRef: {apiVersion: example.com/v1, fieldPath: spec, resourceVersion: "1", uid: other}}`,
			"subnet": `networkSpec: {subnets: [{name: a, role: cluster, id: /other,
				routeTable: {name: a, id: /other}, natGateway: {name: a, id: /other}}]}`,
			"guard": "networkSpec: {" + private +
				", subnets: [{name: a, role: cluster, securityGroup: {name: a, id: /other, tags: {a: b}}}]}",
			"nodes":   "networkSpec: {nodeOutboundLB: " + outbound + "}",
			"control": "networkSpec: {apiServerLB: {type: Internal}, controlPlaneOutboundLB: " + outbound + "}",
			"ids": `bastionSpec: {azureBastion: {subnet: {id: /other,
				routeTable: {id: /other}, securityGroup: {id: /other}}}}`,
			"rules": `bastionSpec: {azureBastion: {subnet: {role: node, securityGroup: {tags: {a: b},
				securityRules: [{name: a, priority: 100, protocol: Tcp, direction: Inbound}]}}}}`,
			"gateway": `bastionSpec: {azureBastion: {subnet: {natGateway: {zones: ["1"]}}}}`,
			"endpoint": "bastionSpec: {azureBastion: {subnet: {privateEndpoints: [{name: blobs, " +
				"privateLinkServiceConnections: [{privateLinkServiceID: " + elsewhere +
				"Microsoft.Storage/storageAccounts/a}]}]}}}",
		} {
			clusters = append(clusters, beside(s, name).Cluster(spec))
		}
		return clusters
	},
	inCluster("network", "networkSpec").noEffect("vnet.id", chosenByName, "vnet.id has no effect"),
	inCluster("network", "networkSpec").noEffect("vnet.tags", neverSent, "vnet.tags has no effect"),
	inCluster("network", "networkSpec").noEffect("apiServerLB.id", chosenByName, "apiServerLB.id has no effect"),
	inCluster("network", "failureDomains.*").noEffect("attributes",
		"only controlPlane is copied to the status", "attributes for zone"),
	inCluster("network", "identityRef").silentNoEffect("apiVersion fieldPath resourceVersion uid",
		"they come with the type ObjectReference, and the name picks the identity"),

	inCluster("subnet", "networkSpec.subnets").noEffect("id", chosenByName, "subnets[0].id has no effect"),
	inCluster("subnet", "networkSpec.subnets").noEffect("routeTable.id", chosenByName, "routeTable.id has no effect"),
	inCluster("subnet", "networkSpec.subnets").noEffect("natGateway.id", chosenByName, "natGateway.id has no effect"),
	inCluster("guard", "networkSpec.subnets").noEffect("securityGroup.id", chosenByName,
		"securityGroup.id has no effect"),
	inCluster("guard", "networkSpec.subnets").noEffect("securityGroup.tags", neverSent,
		"securityGroup.tags has no effect"),
	inCluster("guard", "networkSpec").noEffect("apiServerLB.frontendIPsCount", "the API server has one address",
		"frontendIPsCount has no effect"),

	inCluster("nodes", "networkSpec.nodeOutboundLB").noEffect("id", chosenByName, "nodeOutboundLB.id has no effect"),
	inCluster("nodes", "networkSpec.nodeOutboundLB").noEffect("type sku", alwaysStandard,
		"nodeOutboundLB has a type or sku with no effect"),
	inCluster("nodes", "networkSpec.nodeOutboundLB").noEffect("frontendIPs", madeFromCount,
		"nodeOutboundLB.frontendIPs has no effect"),
	inCluster("control", "networkSpec.controlPlaneOutboundLB").noEffect("id", chosenByName,
		"controlPlaneOutboundLB.id has no effect"),
	inCluster("control", "networkSpec.controlPlaneOutboundLB").noEffect("type sku", alwaysStandard,
		"controlPlaneOutboundLB has a type or sku with no effect"),
	inCluster("control", "networkSpec.controlPlaneOutboundLB").noEffect("frontendIPs", madeFromCount,
		"controlPlaneOutboundLB.frontendIPs has no effect"),

	inCluster("ids", "bastionSpec.azureBastion.subnet").noEffect("id", chosenByName, "subnet.id has no effect"),
	inCluster("ids", "bastionSpec.azureBastion.subnet").noEffect("routeTable.id", chosenByName,
		"routeTable.id has no effect"),
	inCluster("ids", "bastionSpec.azureBastion.subnet").noEffect("securityGroup.id", chosenByName,
		"securityGroup.id has no effect"),
	inCluster("rules", "bastionSpec.azureBastion.subnet").noEffect("role",
		"the subnet is the bastion's whatever it says", "subnet.role has no effect"),
	inCluster("rules", "bastionSpec.azureBastion.subnet").noEffect("securityGroup.tags", neverSent,
		"securityGroup.tags has no effect"),
	inCluster("rules", "bastionSpec.azureBastion.subnet").noEffect("securityGroup.securityRules", notForBastion,
		"securityRules has no effect"),
	inCluster("gateway", "bastionSpec.azureBastion.subnet").noEffect("natGateway", notForBastion,
		"natGateway or privateEndpoints, which have no effect"),
	inCluster("endpoint", "bastionSpec.azureBastion.subnet").noEffect("privateEndpoints", notForBastion,
		"natGateway or privateEndpoints, which have no effect"),
)
