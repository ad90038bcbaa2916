package plan_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = It("capaz plan -f draws each inline kind under what it belongs to", func() {
	const inGroup = "owner: {name: inline}, location: westus2"
	aks := "owner: " + fixture.Link("ManagedCluster", "inline")
	var added strings.Builder
	var drawn []string
	for _, m := range []struct{ kind, name, spec, line string }{
		{"PublicIPPrefix", "range", inGroup, "public IP prefix"},
		{"PublicIPAddress", "egress", inGroup, "public IP"},
		{"RouteTable", "routes", inGroup, "route table"},
		{"RouteTablesRoute", "office", "owner: {name: routes}", "route"},
		{"NetworkSecurityGroup", "firewall", inGroup, "security group"},
		{"NetworkSecurityGroupsSecurityRule", "https", "owner: {name: firewall}", "security rule"},
		{"ApplicationSecurityGroup", "web", inGroup, "application security group"},
		{"VirtualNetwork", "hub", inGroup, "virtual network"},
		{"VirtualNetworksVirtualNetworkPeering", "spoke", "owner: {name: hub}", "peering"},
		{"PrivateDnsZone", "example.com", inGroup, "private DNS zone"},
		{"PrivateDnsZonesVirtualNetworkLink", "resolve", "owner: {name: example.com}", "private DNS link"},
		{"PrivateEndpoint", "pull", inGroup, "private endpoint"},
		{"PrivateEndpointsPrivateDnsZoneGroup", "zones", "owner: {name: pull}", "private DNS zone group"},
		{"Registry", "images", inGroup, "container registry"},
		{"Workspace", "logs", inGroup, "workspace"},
		{"DiagnosticSetting", "audit", aks, "diagnostic setting"},
		{"DataCollectionEndpoint", "ingest", inGroup, "data collection endpoint"},
		{"DataCollectionRule", "insights", inGroup, "data collection rule"},
		{"DataCollectionRuleAssociation", "containers", aks, "data collection association"},
	} {
		added.WriteString("  - " + fixture.Manifest(m.kind, m.name, m.spec) + "\n")
		drawn = append(drawn, "── "+m.line+" "+m.name)
	}
	result := planOffline(edited(example("aks-inline.yaml"), "  resources:\n", "  resources:\n"+added.String()))
	Expect(result.Code).To(BeZero(), result.Stdout)
	for _, line := range drawn {
		Expect(result.Stdout).To(ContainSubstring(line))
	}
	Expect(result.Stdout).To(MatchRegexp(`route table routes.*\n[│ ]+└── route office`))
})
