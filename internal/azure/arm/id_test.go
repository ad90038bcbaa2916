package arm_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

var _ = Describe("An ID", func() {
	const g = "/subscriptions/s/resourceGroups/g"
	network := arm.GroupID("s", "g").Child(arm.Networks, "net")

	DescribeTable("knows its type and its parent",
		func(id arm.ID, text string, t arm.Type, parent arm.ID) {
			Expect(id.String()).To(Equal(text))
			Expect(id.Type()).To(Equal(t))
			Expect(id.Parent()).To(Equal(parent))
		},
		Entry("a group", arm.GroupID("s", "g"), g, arm.Groups, arm.ID("")),
		Entry("a resource", network, g+"/providers/Microsoft.Network/virtualNetworks/net", arm.Networks, arm.ID(g)),
		Entry("a child", network.Child(arm.Subnets, "a"), network.String()+"/subnets/a", arm.Subnets, network),
		Entry("a child named like a keyword", network.Child(arm.Subnets, "providers"),
			network.String()+"/subnets/providers", arm.Subnets, network),
		Entry("an attachment", network.Child(arm.RoleAssignments, "r"),
			network.String()+"/providers/Microsoft.Authorization/roleAssignments/r", arm.RoleAssignments, network),
		Entry("one on a subscription", arm.ID("/subscriptions/s/").Child(arm.RoleAssignments, "r"),
			"/subscriptions/s/providers/Microsoft.Authorization/roleAssignments/r", arm.RoleAssignments, arm.ID("")),
	)

	It("ignores case, as Azure does", func() {
		shouted := must(arm.ParseID(
			"azure:///SUBSCRIPTIONS/s/resourcegroups/G/providers/microsoft.network/VIRTUALNETWORKS/NET\n"))
		Expect(shouted.Is(network)).To(BeTrue())
		Expect(shouted.Type()).To(Equal(arm.Networks))
		Expect(shouted.Within(arm.GroupID("s", "g"))).To(BeTrue())
		Expect(arm.GroupID("s", "g2").Child(arm.VMs, "a").Within(arm.GroupID("s", "g"))).To(BeFalse())
	})

	It("has a provider ID in which only the group's name is in lower case", func() {
		Expect(arm.GroupID("S", "Group").Child(arm.VMs, "Node").ProviderID()).
			To(Equal("azure:///subscriptions/S/resourceGroups/group/providers/Microsoft.Compute/virtualMachines/Node"))
	})

	DescribeTable("is refused if it is not one",
		func(text string) {
			Expect(arm.ParseID(text)).Error().To(MatchError(ContainSubstring("/subscriptions/<id>")))
		},
		Entry(nil, ""), Entry(nil, "demo"), Entry(nil, "/subscriptions/s"), Entry(nil,
			g+"/providers/Microsoft.Compute/virtualMachines"),
		Entry(nil, g+"/providers/Microsoft.Compute/virtualMachines/.."),
	)

	It("keeps a name to its place in a URL", func() {
		server := &canned{status: http.StatusNotFound, body: `{"error":{"code":"ResourceNotFound"}}`}
		must(clientOver(server).Get(ctx, arm.GroupID("s", "a/../b?x=1#")))
		Expect(server.urls).To(Equal([]string{
			"https://management.azure.com/subscriptions/s/resourceGroups/a%252F..%252Fb%3Fx=1%23" +
				"?api-version=2021-04-01",
		}))

		for _, name := range []string{"", ".", ".."} {
			Expect(clientOver(server).Delete(ctx, network.Child(arm.Subnets, name))).Error().
				To(MatchError(HavePrefix("InvalidResourceID")))
		}
		Expect(server.urls).To(HaveLen(1))
	})
})
