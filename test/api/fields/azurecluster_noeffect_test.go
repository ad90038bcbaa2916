package fields_test

import "github.com/capaz-project/capaz/v2/test/harness/fixture"

const (
	chosenByName   = "the resource is found by its name"
	neverSent      = "CAPZ sends only additionalTags"
	alwaysStandard = "an outbound load balancer is always public and Standard"
	madeFromCount  = "CAPZ overwrites the list with one made from frontendIPsCount"
	notForBastion  = "CAPZ makes none of these for the bastion's subnet"
)

func idleIn(name, field string) subject { return of("AzureCluster", name).under(field) }

// A condition's message has room for three or four fields, so they are spread over several clusters.
var _ = example("clusters, where they have none",
	func(s *fixture.Fixture) ready {
		const outbound = `{id: /other, type: Internal, sku: Basic,
			frontendIPs: [{name: a, privateIP: 10.0.0.9, publicIP: {name: b, dnsName: c, ipTags: [{type: d, tag: e}]}}]}`
		const private = "apiServerLB: {type: Internal, frontendIPsCount: 2}"
		var clusters ready
		for name, spec := range map[string]string{
			"network": `{networkSpec: {vnet: {id: /other, name: net, tags: {a: b}}, apiServerLB: {id: /other}}, failureDomains: {"1": {attributes: {a: b}}},
				identityRef: {apiVersion: example.com/v1, fieldPath: spec, resourceVersion: "1", uid: other}}`,
			"subnet": "networkSpec: {subnets: [{name: a, role: cluster, id: /other, routeTable: {name: a, id: " +
				"/other}, natGateway: {name: a, id: /other}}]}",
			"guard": "networkSpec: {" + private +
				", subnets: [{name: a, role: cluster, securityGroup: {name: a, id: /other, tags: {a: b}}}]}",
			"nodes":   "networkSpec: {nodeOutboundLB: " + outbound + "}",
			"control": "networkSpec: {apiServerLB: {type: Internal}, controlPlaneOutboundLB: " + outbound + "}",
			"ids": "bastionSpec: {azureBastion: {subnet: {id: /other, routeTable: {id: /other}, securityGroup: " +
				"{id: /other}}}}",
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
	idleIn("network", "networkSpec").noEffectReported("vnet.id", chosenByName, "vnet.id has no effect"),
	idleIn("network", "networkSpec").noEffectReported("vnet.tags", neverSent, "vnet.tags has no effect"),
	idleIn("network", "networkSpec").noEffectReported("apiServerLB.id", chosenByName, "apiServerLB.id has no effect"),
	idleIn("network", "failureDomains.*").noEffectReported("attributes",
		"only controlPlane is copied to the status", "attributes for zone"),
	idleIn("network", "identityRef").noEffectUnreported("apiVersion fieldPath resourceVersion uid",
		"they come with the type ObjectReference, and the name picks the identity"),

	idleIn("subnet", "networkSpec.subnets").noEffectReported("id", chosenByName, "subnets[0].id has no effect"),
	idleIn("subnet", "networkSpec.subnets").noEffectReported("routeTable.id", chosenByName,
		"routeTable.id has no effect"),
	idleIn("subnet", "networkSpec.subnets").noEffectReported("natGateway.id", chosenByName,
		"natGateway.id has no effect"),
	idleIn("guard", "networkSpec.subnets").noEffectReported("securityGroup.id", chosenByName,
		"securityGroup.id has no effect"),
	idleIn("guard", "networkSpec.subnets").noEffectReported("securityGroup.tags", neverSent,
		"securityGroup.tags has no effect"),
	idleIn("guard", "networkSpec").noEffectReported("apiServerLB.frontendIPsCount", "the API server has one address",
		"frontendIPsCount has no effect"),

	idleIn("nodes", "networkSpec.nodeOutboundLB").noEffectReported("id", chosenByName,
		"nodeOutboundLB.id has no effect"),
	idleIn("nodes", "networkSpec.nodeOutboundLB").noEffectReported("type sku", alwaysStandard,
		"nodeOutboundLB has a type or sku with no effect"),
	idleIn("nodes", "networkSpec.nodeOutboundLB").noEffectReported("frontendIPs", madeFromCount,
		"nodeOutboundLB.frontendIPs has no effect"),
	idleIn("control", "networkSpec.controlPlaneOutboundLB").noEffectReported("id", chosenByName,
		"controlPlaneOutboundLB.id has no effect"),
	idleIn("control", "networkSpec.controlPlaneOutboundLB").noEffectReported("type sku", alwaysStandard,
		"controlPlaneOutboundLB has a type or sku with no effect"),
	idleIn("control", "networkSpec.controlPlaneOutboundLB").noEffectReported("frontendIPs", madeFromCount,
		"controlPlaneOutboundLB.frontendIPs has no effect"),

	idleIn("ids", "bastionSpec.azureBastion.subnet").noEffectReported("id", chosenByName, "subnet.id has no effect"),
	idleIn("ids", "bastionSpec.azureBastion.subnet").noEffectReported("routeTable.id", chosenByName,
		"routeTable.id has no effect"),
	idleIn("ids", "bastionSpec.azureBastion.subnet").noEffectReported("securityGroup.id", chosenByName,
		"securityGroup.id has no effect"),
	idleIn("rules", "bastionSpec.azureBastion.subnet").noEffectReported("role",
		"the subnet is the bastion's whatever it says", "subnet.role has no effect"),
	idleIn("rules", "bastionSpec.azureBastion.subnet").noEffectReported("securityGroup.tags", neverSent,
		"securityGroup.tags has no effect"),
	idleIn("rules", "bastionSpec.azureBastion.subnet").noEffectReported("securityGroup.securityRules", notForBastion,
		"securityRules has no effect"),
	idleIn("gateway", "bastionSpec.azureBastion.subnet").noEffectReported("natGateway", notForBastion,
		"natGateway or privateEndpoints, which have no effect"),
	idleIn("endpoint", "bastionSpec.azureBastion.subnet").noEffectReported("privateEndpoints", notForBastion,
		"natGateway or privateEndpoints, which have no effect"),
)
