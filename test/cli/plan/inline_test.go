package plan_test

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/test/azuresim"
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

func inlineSpecs() {
	It("predicts the writes of inline monitoring, and fetches no key", func() {
		s := suite.NewFixture()
		writes := written(s)
		s.ASOCredential("aso-credential")
		workspace := func(days string) string {
			return fixture.Manifest("Workspace", "logs",
				"owner: {name: demo}, location: westus2, retentionInDays: "+days+
					", operatorSpec: {secrets: {primarySharedKey: {name: keys, key: first}}}")
		}
		cluster := s.ASOCluster(s.ASOOwner(), fixture.Resources(s.GroupManifest(""), workspace("30")))
		s.ExpectUnready(cluster, infrav1.WaitingForControlPlaneReason)
		s.Settle()
		writes()

		logs := fixture.Link("Workspace", "logs")
		edit := s.Object(infraVersion, infrav1.AzureASOManagedClusterKind, s.Name, nil, fixture.Resources(
			s.GroupManifest(""), workspace("60"),
			fixture.Manifest("RouteTable", "routes", "owner: {name: demo}, location: westus2"),
			fixture.Manifest("DiagnosticSetting", "audit", "owner: "+logs+", workspaceReference: "+logs+
				", logs: [{categoryGroup: audit, enabled: true}]")))
		var changes []converge.Change
		s.WhileStopped(func() {
			s.Azure.ForgetRequests(s.Subscription)
			changes = azureChanges(plannedOver(s, edit))
			Expect(s.Azure.Requests(s.Subscription)).To(HaveEach(HaveField("Method", http.MethodGet)))
		})
		Expect(changes).To(HaveLen(3))
		Expect(s.Apply(ctx, edit)).To(Succeed())
		Eventually(func() []azuresim.Resource { return s.Azure.List(s.Subscription, azuresim.DiagnosticSettings) }).
			Should(HaveLen(1))
		s.Settle()
		Expect(predicted(changes)).To(ConsistOf(writes()))
	})
}
