package crds_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

// expectUntouched sees that no controller has taken up the site's cluster.
func (s *site) expectUntouched() {
	GinkgoHelper()
	Expect(fixture.Fresh(s.Fixture, s.cluster)).To(And(HaveField("Status.Conditions", BeEmpty()), HaveField("Finalizers", BeEmpty())))
	Expect(fixture.Fresh(s.Fixture, s.machine)).To(And(HaveField("Status.Conditions", BeEmpty()), HaveField("Finalizers", BeEmpty())))
	Expect(s.Objects(ctx, s.Namespace, "Secret")).To(HaveLen(2))
	Expect(s.Azure.Requests(s.Subscription)).To(BeEmpty())
}

var _ = Describe("A manager's share of the objects", func() {
	It("is one namespace, outside which it asks only for CRDs", func() {
		outside := newSite(shippedRoles)
		outside.Halt()
		outside.apply()

		all := running()
		all.expectSilence()
		outside.expectUntouched()
		all.each(func(s *site) {
			Expect(s.Manager.Proxy.Requests(func(r faultproxy.Request) bool {
				return r.Resource != "" && r.Namespace != s.Namespace
			})).To(HaveEach(HaveField("Resource", "customresourcedefinitions")))
		})
	})

	It("is what has the label of its watch filter, in any namespace", func() {
		label := func(value string) string {
			return fmt.Sprintf("metadata: {labels: {%s: %s}}", capi.WatchFilterLabel, value)
		}
		blue := newSite(shippedRoles, func(o *manager.Options) { o.Namespace, o.WatchFilter = "", "blue" })
		green, plain := newSite(shippedRoles), newSite(shippedRoles)
		blue.labels, green.labels = label("blue"), label("green")
		others := sites{green, plain}
		others.each((*site).Halt)
		others.each((*site).apply)

		sites{blue}.build().expectSilence()
		others.each((*site).expectUntouched)

		By("taking up objects that get the label")
		green.labels = blue.labels
		sites{green}.build()
		plain.expectUntouched()
	})
})

var _ = Describe("Under CAPZ's CRDs, which prune the status fields that capaz adds, a cluster", func() {
	It("is built, gets no write at rest or after a restart, and is deleted", func() {
		install(fixture.Must(env.CAPZCRDs(shared.Path("capz", "crds"))).Only(azureCluster, azureMachine, template, identity))
		all := running()
		all.each((*site).expectAdopted)
		all.expectSilence()
		all.each(func(s *site) {
			Expect(s.cluster.Status).To(And(HaveField("Ready", true), HaveField("Initialization", BeZero()),
				HaveField("FailureDomains.Shape", infrav1.FailureDomainsMap), HaveField("FailureDomains.Items", HaveLen(3))))
			s.ExpectRest(s.cluster, s.machine)
			s.WhileHalted(func() { s.Azure.ForgetRequests(s.Subscription) })
		})
		all.each(func(s *site) {
			Eventually(s.Azure.Requests).WithArguments(s.Subscription).Should(ContainElement(HaveField("ID", s.vm())))
		})
		all.expectSilence()
		all.each(func(s *site) {
			Expect(s.Manager.Writes(s.Namespace)).To(BeEmpty())
			Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())
			s.Remove(s.Owner(cluster, s.Name), s.Identity, s.Credential)
		})
		all.each(func(s *site) {
			s.ExpectGone(s.machine, s.cluster, s.Identity, s.Credential)
			Expect(s.Azure.List(s.Subscription)).To(BeEmpty())
		})
	})
})
