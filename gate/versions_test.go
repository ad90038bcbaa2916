package gate_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

var _ = Describe("Kinds that change version", func() {
	var f *fixture
	var r *replica
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		f.install(ctx, f.widgets, f.owners)
		f.put(ctx, f.owners, "ann", spec{"size": 1})
		f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
		r = f.newReplica()
		r.options.Timing.Settle = never
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
	})
	AfterEach(func() {
		Expect(r.history(f.owners)).To(HaveEach("Ready/Watching"))
		Expect(r.history(f.widgets)).To(HaveEach("Ready/Watching"))
		Expect(r.destroyed.count("cog")).To(BeZero())
		Expect(r.activations.count("")).To(Equal(1))
	})

	It("moves to a better version when it is added, and back when it is withdrawn", func(ctx SpecContext) {
		serve := func(versions ...string) {
			f.define(ctx, crdOf(f.owners, servingOnly(versions...)), crdOf(f.widgets, servingOnly(versions...)))
		}
		serve("v1", "v2")
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v2"))
		Eventually(r.status(f.widgets)).Should(HaveField("Version", "v2"))
		Eventually(r.proxy.Open).WithArguments(faultproxy.Resource("owners").At("v1")).Should(BeZero())

		serve("v2")
		f.put(ctx, f.owners, "ann", spec{"size": 2}, func(o *unstructured.Unstructured) {
			o.SetAPIVersion(f.group + "/v2")
		})
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v2"))

		serve("v1")
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
	})

	It("keeps following the old version while the new one hangs", func(ctx SpecContext) {
		hang := r.proxy.Inject(faultproxy.Resource("owners").At("v2"), faultproxy.Hang())
		f.define(ctx, crdOf(f.owners, servingOnly("v1", "v2")))
		Eventually(hang.Hits).ShouldNot(BeZero())
		By("reopening the old watch in the middle of the trial")
		r.proxy.Cut(faultproxy.Resource("owners").At("v1"))
		f.put(ctx, f.owners, "ann", spec{"size": 2})
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))

		hang.Lift()
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v2"))
	})

	It("keeps following the old version while the new one's webhook is dead", func(ctx SpecContext) {
		hook := startWebhook()
		hook.Dead.Store(true)
		f.define(ctx, crdOf(f.owners, servingOnly("v1", "v2"), hook.Converts))
		Eventually(r.status(f.owners)).Should(And(
			beIn(gate.Ready, gate.ReasonWatching), HaveField("Version", "v1"), HaveField("Cause",
				ContainSubstring("conversion webhook"))))
		f.put(ctx, f.owners, "ann", spec{"size": 2})
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
		Expect(r.gate.Live().Get(ctx, f.key("ann"), &owner{})).To(Succeed())

		hook.Dead.Store(false)
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v2"))
		Eventually(r.status(f.owners)).Should(HaveField("Cause", BeEmpty()))
	})
})
