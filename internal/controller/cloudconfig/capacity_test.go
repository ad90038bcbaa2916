package cloudconfig_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A template's status", func() {
	BeforeEach(func() { newSite() })
	be := func(status string) OmegaMatcher { return WithTransform(json.Marshal, MatchJSON(status)) }

	It("describes its nodes, from one list of sizes", func() {
		linux := newTemplate("linux", "identity: SystemAssigned, osDisk: {osType: Linux}, vmSize: "+azuresim.SizeArm64)
		windows := newTemplate("windows", "identity: SystemAssigned, osDisk: {osType: Windows}, vmSize: standard_a2_v2")
		Eventually(statusOf(linux)).
			Should(be(
				`{"capacity":{"cpu":"2","memory":"8Gi"},` +
					`"nodeInfo":{"architecture":"arm64","operatingSystem":"linux"}}`))
		Eventually(statusOf(windows)).
			Should(be(
				`{"capacity":{"cpu":"2","memory":"4Gi"},` +
					`"nodeInfo":{"architecture":"amd64","operatingSystem":"windows"}}`))
		Expect(azure.Requests(subscription)).To(HaveLen(1))
	})

	It("is corrected, and keeps what others add", func() {
		template := newTemplate("nodes", asVM)
		Eventually(statusOf(template)).Should(HaveKey("capacity"))
		edit := client.RawPatch(types.MergePatchType,
			[]byte(`{"status":{"capacity":{"cpu":"64","nvidia.com/gpu":"1"}}}`))
		Expect(server.Client.Status().Patch(ctx, template, edit)).To(Succeed())
		Eventually(statusOf(template)).
			Should(HaveKeyWithValue("capacity", be(`{"cpu":"2","memory":"8Gi","nvidia.com/gpu":"1"}`)))
	})

	It("stays empty for an unknown size, with a warning, while the Secret is written", func() {
		template := newTemplate("nodes", "identity: SystemAssigned, osDisk: {osType: Linux}, vmSize: Standard_Typo")
		Eventually(events).Should(
			ConsistOf(warning(infrav1.SKUNotFoundReason, "nodes", `"Standard_Typo", which westus2 does not offer`)))
		Expect(secretOf("nodes")()).NotTo(BeNil())
		Expect(statusOf(template)()).To(BeNil())
	})

	It("is filled in once Azure allows it", func() {
		refusal := azure.Refuse(azuresim.Match{Scope: subscription}, azuresim.MissingRole())
		template := newTemplate("nodes", asVM)
		Eventually(events).
			Should(ConsistOf(warning(infrav1.NotAuthorizedReason, "nodes", "cannot fill in status.capacity")))
		refusal.Lift()
		Eventually(statusOf(template)).Should(HaveKey("capacity"))
	})
})
