package crds_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// expectUntouched checks that no controller has taken up the tenant's cluster.
func (t *tenant) expectUntouched() {
	GinkgoHelper()
	Expect(fixture.Fresh(t.Fixture, t.cluster)).
		To(And(HaveField("Status.Conditions", BeEmpty()), HaveField("Finalizers", BeEmpty())))
	Expect(fixture.Fresh(t.Fixture, t.machine)).
		To(And(HaveField("Status.Conditions", BeEmpty()), HaveField("Finalizers", BeEmpty())))
	Expect(t.Objects(ctx, t.Namespace, "Secret")).To(HaveLen(2))
	Expect(t.Azure.Requests(t.Subscription)).To(BeEmpty())
}

var _ = Describe("A manager's share of the objects", func() {
	It("is one namespace, outside which it asks only for CRDs", func() {
		outside := newIdleTenant()
		outside.apply()

		all := running()
		all.expectQuiet()
		outside.expectUntouched()
		all.each(func(t *tenant) {
			Expect(t.Manager.Proxy.Requests(func(r faultproxy.Request) bool {
				return r.Resource != "" && r.Namespace != t.Namespace
			})).To(HaveEach(HaveField("Resource", "customresourcedefinitions")))
		})
	})

	It("is what has the label of its watch filter, in any namespace", Label("full"), func() {
		label := func(value string) string {
			return fmt.Sprintf("metadata: {labels: {%s: %s}}", capi.WatchFilterLabel, value)
		}
		blue := newTenant(shippedRoles, func(o *manager.Options) { o.Namespace, o.WatchFilter = "", "blue" })
		green := newIdleTenant()
		plain := newIdleTenant()
		blue.labels = label("blue")
		green.labels = label("green")
		others := tenants{green, plain}
		others.each((*tenant).apply)

		tenants{blue}.build().expectQuiet()
		others.each((*tenant).expectUntouched)

		By("taking up objects that get the label")
		green.labels = blue.labels
		tenants{green}.build()
		plain.expectUntouched()
	})
})
