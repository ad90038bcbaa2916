package kubeconfig_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/controller/aks/kubeconfig"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
)

var _ = DescribeTable("The need for a token, of a cluster that has been read",
	func(properties string, preferUser, before, needs bool) {
		live, err := arm.ParseLive([]byte(`{"id": "/cluster", "properties": {` + properties + `}}`))
		Expect(err).NotTo(HaveOccurred())
		cluster, err := aks.ReadCluster(live)
		Expect(err).NotTo(HaveOccurred())
		Expect(kubeconfig.Wanted{Live: cluster, PreferUser: preferUser}.NeedsToken(before, nil)).To(Equal(needs))
	},
	Entry("arises without local accounts",
		`"aadProfile": {"managed": true}, "disableLocalAccounts": true`, false, false, true),
	Entry("arises from the user's kubeconfig with Entra", `"aadProfile": {"managed": true}`, true, false, true),
	Entry("does not arise from the user's kubeconfig without Entra", ``, true, false, false),
	Entry("does not arise from an update", `"provisioningState": "Updating"`, false, false, false),
	Entry("lasts while local accounts are being turned on", `"provisioningState": "Updating"`, false, true, true),
	Entry("ends once they are on", `"aadProfile": {"managed": true}`, false, true, false),
)

var _ = DescribeTable("The need for a token, of a cluster that has not been read",
	func(reason string, lasts bool) {
		halt := outcome.Block(reason, "some problem")
		Expect(kubeconfig.Wanted{}.NeedsToken(true, halt)).To(Equal(lasts))
		Expect(kubeconfig.Wanted{}.NeedsToken(false, halt)).To(BeFalse())
	},
	Entry("outlasts a bad spec", infrav1.InvalidSpecReason, true),
	Entry("outlasts a refusal", infrav1.NotAuthorizedReason, true),
	Entry("ends when the cluster is someone else's", infrav1.NotOwnedReason, false),
	Entry("ends when the cluster has vanished", infrav1.ResourceGoneReason, false),
	Entry("ends when a borrowed cluster is missing", infrav1.ResourceNotFoundReason, false),
)
