package azurerole_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/azurerole"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

func TestAzureRole(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Azure roles")
}

var group = azuresim.GroupID(azuresim.SubscriptionID, "demo")

func read(path string) string {
	GinkgoHelper()
	text, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func actionsIn(root, role string) []string {
	GinkgoHelper()
	var definition struct{ Actions []string }
	Expect(json.Unmarshal([]byte(read(filepath.Join(root, "config", "azure", role+".json"))), &definition)).
		To(Succeed())
	return definition.Actions
}

// put is a request of capaz whose body has an ID at each path.
func put(t azuresim.Type, links map[string]string) azuresim.Request {
	r := azuresim.Request{
		Method:    http.MethodPut,
		Type:      t,
		ID:        t.ID(group, "it"),
		UserAgent: "capaz cluster-api-provider-azure/dev",
		Body:      azuresim.Resource{},
	}
	for path, id := range links {
		r.Body.Set(path+".id", id)
	}
	return r
}

var _ = Describe("An audit", func() {
	var root string
	var audit *azurerole.Audit
	BeforeEach(func() {
		root = GinkgoT().TempDir()
		audit = &azurerole.Audit{Root: azurerole.Root(root)}
		Expect(audit.Root.Generate()).To(Succeed())
	})
	learn := func() {
		GinkgoHelper()
		Expect(audit.Check()).To(MatchError(ContainSubstring("run `make azure-roles`")))
		Expect(audit.Root.Learn()).To(Succeed())
		Expect(audit.Root.Generate()).To(Succeed())
		Expect(audit.Check()).To(Succeed())
	}

	It("fails until the roles have learnt a write, its poll and its links, but not what is only sent back", func() {
		audit.Observe(put(azuresim.NATGateways, map[string]string{
			"properties.publicIpAddresses": azuresim.PublicIPs.ID(group, "ip"),
			"properties.subnets":           azuresim.Subnets.ID(azuresim.VirtualNetworks.ID(group, "net"), "nodes"),
		}))
		learn()
		Expect(actionsIn(root, "self-managed")).To(ConsistOf(
			"Microsoft.Network/natGateways/write", "Microsoft.Network/natGateways/delete",
			"Microsoft.Network/publicIPAddresses/join/action",
			"Microsoft.Network/locations/operations/read", "Microsoft.Network/locations/operationResults/read",
		))
		Expect(actionsIn(root, "machine-pools")).To(BeEmpty())
	})

	It("needs no row for a new Network type, or for a link to one", func() {
		const newType = "Microsoft.Network/azureFirewalls"
		policy := group + "/providers/Microsoft.Network/firewallPolicies/a"
		audit.Observe(put(newType, map[string]string{"properties.firewallPolicy": policy}))
		learn()
		Expect(actionsIn(root, "self-managed")).To(ConsistOf(
			newType+"/write", newType+"/delete", "Microsoft.Network/firewallPolicies/join/action",
			"Microsoft.Network/locations/operations/read", "Microsoft.Network/locations/operationResults/read",
		))
		Expect(actionsIn(root, "aks")).To(BeEmpty())
	})

	DescribeTable("gives a new type to the role of its provider", func(t azuresim.Type, role string) {
		audit.Observe(put(t, nil))
		learn()
		Expect(actionsIn(root, role)).To(ContainElement(string(t) + "/write"))
	},
		Entry(nil, azuresim.Type("Microsoft.Compute/snapshots"), "self-managed"),
		Entry(nil, azuresim.Type("Microsoft.ContainerService/snapshots"), "aks"),
	)

	It("finds an identity that is a key, however its ID is spelt", func() {
		request := put(azuresim.ScaleSets, nil)
		identity := strings.ToLower(azuresim.UserAssignedIdentities.ID(group, "nodes"))
		request.Body.Set("identity.userAssignedIdentities", map[string]any{identity: struct{}{}})
		audit.Observe(request)
		learn()
		Expect(actionsIn(root, "machine-pools")).
			To(ContainElement("Microsoft.ManagedIdentity/userAssignedIdentities/assign/action"))
	})

	DescribeTable("learns what a list takes", func(t azuresim.Type, actions ...string) {
		audit.Observe(azuresim.Request{Method: http.MethodGet, Type: t, UserAgent: "capaz dev"})
		learn()
		Expect(actionsIn(root, "self-managed")).To(ConsistOf(actions))
	},
		Entry("of a group", azuresim.Resources,
			"Microsoft.Resources/subscriptions/resourceGroups/resources/read", "*/read"),
		Entry("of a zone's records", azuresim.AllRecords, "Microsoft.Network/privateDnsZones/ALL/read"),
		Entry("of a zone's links", azuresim.PrivateDNSLinks,
			"Microsoft.Network/privateDnsZones/virtualNetworkLinks/read"),
	)

	It("leaves out the requests of others", func() {
		request := put(azuresim.NATGateways, nil)
		request.UserAgent = "az"
		audit.Observe(request)
		Expect(audit.Check()).To(Succeed())
	})

	hostGroup := group + "/providers/Microsoft.Compute/hostGroups/a"
	DescribeTable("guesses nothing for another provider, and names the table that lacks a row",
		func(request azuresim.Request, table string) {
			audit.Observe(request)
			Expect(audit.Check()).To(MatchError(ContainSubstring(table)))
			Expect(audit.Root.Learn()).To(MatchError(ContainSubstring(table)))
		},
		Entry("for a type", put("Microsoft.Storage/storageAccounts", nil), "add it to usages"),
		Entry("for a link", put(azuresim.VirtualMachines, map[string]string{"properties.host": hostGroup}),
			"add it to linkActions"),
	)
})

var _ = Describe("The shipped roles", func() {
	DescribeTable("have no wildcard but for reading, and no way to hand out rights", func(role string) {
		Expect(actionsIn(repo.Path(), role)).To(And(
			Not(ContainElement(And(HavePrefix("Microsoft.Authorization/"), Not(HaveSuffix("/read"))))),
			Not(ContainElement(MatchRegexp(`^Microsoft\.ManagedIdentity/.*/(write|delete)$`))),
			HaveEach(Or(Equal("*/read"), Not(ContainSubstring("*")))),
		))
	},
		Entry(nil, "self-managed"), Entry(nil, "machine-pools"), Entry(nil, "aks"), Entry(nil, "vm-sizes"),
	)

	It("may read everything if they may delete a group, and only then", func() {
		files, err := filepath.Glob(repo.Path("config", "azure", "*.json"))
		Expect(files, err).NotTo(BeEmpty())
		for _, file := range files {
			actions := actionsIn(repo.Path(), strings.TrimSuffix(filepath.Base(file), ".json"))
			deletesGroups := slices.Contains(actions, "Microsoft.Resources/subscriptions/resourceGroups/delete")
			Expect(slices.Contains(actions, "*/read")).To(Equal(deletesGroups), file)
		}
	})

	It("come from requests for every type that the manager knows, and for no other", func() {
		typesIn := func(pattern, text string) map[string]bool {
			types := map[string]bool{}
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
				types[match[1]] = true
			}
			return types
		}
		known := typesIn(`Type = "(.*)"`, read(repo.Path("internal", "azure", "arm", "types.go")))
		for _, other := range []azuresim.Type{
			azuresim.SKUs, azuresim.Tags, azuresim.Resources, azuresim.AllRecords, azuresim.Permissions,
		} {
			known[string(other)] = true
		}
		listed := typesIn(`(?m)^(Microsoft\S+)`, read(repo.Path("test", "harness", "azurerole", "requests.txt")))
		Expect(listed).To(Equal(known),
			"a new type needs a test that sends it to the simulator, then `make azure-roles`")
	})
})
