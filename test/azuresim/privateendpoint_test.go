package azuresim_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = DescribeTable("A private endpoint to a key vault with a fixed address",
	func(groupID, member string, accepted bool) {
		f := withNetwork(Options{})
		answer := f.put(PrivateEndpoints.ID(group, "link"), located(
			"properties.subnet.id", subnet,
			"properties.privateLinkServiceConnections", []any{named("link", "properties.groupIds", []any{"vault"})},
			"properties.ipConfigurations", []any{named("fixed", "properties.privateIPAddress", "10.0.0.9",
				"properties.groupId", groupID, "properties.memberName", member)}))
		if accepted {
			Expect(answer).To(beAccepted())
			return
		}
		Expect(answer).
			To(beRefused(http.StatusBadRequest, "PrivateEndpointIpConfigurationMissingMemberNamesRequiredByFps"))
	},
	Entry("is refused without its member", "", "", false),
	Entry("is refused without its group", "", "default", false),
	Entry("is refused with another member", "vault", "vault", false),
	Entry("is created with both", "vault", "default", true),
)
