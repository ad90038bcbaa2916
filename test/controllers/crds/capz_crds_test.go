package crds_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Under CAPZ's CRDs, which prune the status fields that capaz adds, a cluster", func() {
	It("is built, gets no write at rest or after a restart, and is deleted", Label("full"), func() {
		install(fixture.CAPZCRDs().Only(azureCluster, azureMachine, template, identity))
		all := running()
		all.each((*tenant).expectAdopted)
		all.expectQuiet()
		all.each(func(t *tenant) {
			Expect(t.cluster.Status).To(And(HaveField("Ready", true), HaveField("Initialization", BeZero()),
				HaveField("FailureDomains.Shape", infrav1.FailureDomainsMap), HaveField("FailureDomains.Items",
					HaveLen(3))))
			t.ExpectRest(t.cluster, t.machine)
			t.WhileStopped(func() { t.Azure.ForgetRequests(t.Subscription) })
		})
		all.each(func(t *tenant) {
			Eventually(t.Azure.Requests).WithArguments(t.Subscription).Should(ContainElement(HaveField("ID", t.vm())))
		})
		all.expectQuiet()
		all.each(func(t *tenant) {
			Expect(t.KubernetesWrites()).To(BeEmpty())
			Expect(t.Azure.Writes(t.Subscription)).To(BeEmpty())
			t.Remove(t.Owner(cluster, t.Name), t.Identity, t.Credential)
		})
		all.each(func(t *tenant) {
			t.ExpectGone(t.machine, t.cluster, t.Identity, t.Credential)
			Expect(t.Azure.List(t.Subscription)).To(BeEmpty())
		})
	})
})
