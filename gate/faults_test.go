package gate_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

var _ = Describe("Kinds that break", func() {
	var f *fixture
	var r *replica
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		f.install(ctx, f.widgets, f.owners)
		f.put(ctx, f.owners, "ann", spec{"size": 1})
		f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
		r = f.newReplica()
	})
	AfterEach(func() { Expect(r.destroyed.count("cog")).To(BeZero()) })

	expectDegraded := func(ctx context.Context, reason, message, cause string) {
		GinkgoHelper()
		r.await(f.owners, gate.Degraded, reason)
		Eventually(r.status(f.owners)).Should(HaveField("Cause", ContainSubstring(cause)))
		Expect(r.gate.Get(ctx, f.key("ann"), &owner{})).To(beUnavailable(f.owners, reason))
		Eventually(r.finding("cog")).Should(And(ContainSubstring(f.owners.CRD()), ContainSubstring(message)))
		Consistently(r.history).WithArguments(f.owners).Should(Equal(r.history(f.owners)))
	}

	It("names a dead conversion webhook, before and after the first sync", func(ctx SpecContext) {
		hook := startWebhook()
		hook.Dead.Store(true)
		f.define(ctx, crdOf(f.owners, servingOnly("v2"), hook.Converts))
		r.start()
		expectDegraded(ctx, gate.ReasonConversionFailing, "conversion webhook", hook.URL)
		Expect(r.gate.Live().Get(ctx, f.key("ann"), &owner{})).To(beUnavailable(f.owners, gate.ReasonConversionFailing))
		hook.Dead.Store(false)
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v2"))

		By("killing it again, which shows when the server next converts")
		hook.Dead.Store(true)
		f.define(ctx, crdOf(f.owners, servingOnly("v2", "v3"), hook.Converts))
		expectDegraded(ctx, gate.ReasonConversionFailing, "conversion webhook", hook.URL)
		hook.Dead.Store(false)
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v2"))
		Expect(r.activations.count("")).To(Equal(1))
	})

	It("follows a permission that is missing, granted and revoked", func(ctx SpecContext) {
		r.user = f.tenant(ctx, "widgets")
		r.options.Namespaces = []string{f.namespace}
		r.start()
		expectDegraded(ctx, gate.ReasonForbidden, "get, list and watch", "cannot list")
		Expect(r.gate.Live().Get(ctx, f.key("ann"), &owner{})).To(beUnavailable(f.owners, gate.ReasonForbidden))

		revoke, err := server.Grant(ctx, f.group, f.role("owners"))
		Expect(err).NotTo(HaveOccurred())
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))

		Expect(revoke(ctx)).To(Succeed())
		r.proxy.Cut(faultproxy.Resource("owners", "watch"))
		expectDegraded(ctx, gate.ReasonForbidden, "get, list and watch", "cannot list")

		By("telling a missing kind from a forbidden one, though both are refused alike")
		f.define(ctx, crdOf(f.owners, servingOnly()))
		r.await(f.owners, gate.Absent, gate.ReasonNotServed)
		Expect(r.gate.Live().Get(ctx, f.key("ann"), &owner{})).To(beUnavailable(f.owners, gate.ReasonNotServed))
	})

	It("is never ready with a kind that it may list but not watch", func(ctx SpecContext) {
		r.connect().Inject(faultproxy.Resource("owners", "watch"),
			faultproxy.Status(http.StatusForbidden, "cannot watch"))
		r.start()
		expectDegraded(ctx, gate.ReasonForbidden, "get, list and watch", "cannot watch")
		Expect(r.history(f.owners)).To(Equal([]string{"Degraded/Forbidden"}))
	})

	It("gives up a cache that has gone without a watch for too long", func(ctx SpecContext) {
		r.options.Timing.Patience = 10 * poll
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		outage := r.proxy.Inject(faultproxy.Resource("owners"),
			faultproxy.Status(http.StatusInternalServerError, "etcd is down"))
		r.proxy.Cut(faultproxy.Resource("owners"))
		expectDegraded(ctx, gate.ReasonUnreachable, "check its health", "etcd is down")
		outage.Lift()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
	})

	Describe("for a moment", func() {
		BeforeEach(func() { r.options.Timing.Settle = never })
		JustBeforeEach(func() {
			r.start()
			Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		})
		expectUndisturbed := func(ctx context.Context) {
			GinkgoHelper()
			f.put(ctx, f.owners, "ann", spec{"size": 2})
			Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
			Expect(r.history(f.widgets)).To(Equal([]string{"Ready/Watching"}))
			Expect(r.history(f.owners)).To(Equal([]string{"Ready/Watching"}))
			Expect(r.activations.count("")).To(Equal(1))
		}

		DescribeTable("stops no controller for a fault of discovery",
			func(ctx SpecContext, times int, fault faultproxy.Fault) {
				rule := r.proxy.InjectTimes(times, faultproxy.Discovery(f.group).At("v1"), fault)
				Eventually(rule.Hits).Should(Equal(times))
				Consistently(r.status(f.widgets)).Should(beIn(gate.Ready, gate.ReasonWatching))
				expectUndisturbed(ctx)
			},
			Entry("503", 5, faultproxy.Status(http.StatusServiceUnavailable, "starting")),
			Entry("no answer", 1, faultproxy.Hang()),
			Entry("one false 404", 1, faultproxy.NoSuchPath()),
			Entry("false 404s for a while", 10, faultproxy.NoSuchPath()),
		)

		DescribeTable("stops no controller for a fault of the kind, and misses no change",
			func(ctx SpecContext, fault faultproxy.Fault) {
				f.put(ctx, f.owners, "bob", spec{})
				Eventually(r.gate.Get).WithArguments(ctx, f.key("bob"), &owner{}).Should(Succeed())
				rule := r.proxy.Inject(faultproxy.Resource("owners"), fault)
				r.proxy.Cut(faultproxy.Resource("owners"))
				Eventually(rule.Hits).Should(BeNumerically(">", 6))
				f.delete(ctx, f.owners, "bob")
				rule.Lift()
				expectUndisturbed(ctx)
				var list ownerList
				Expect(r.gate.List(ctx, &list)).To(Succeed())
				Expect(list.names()).To(ConsistOf("ann"))
			},
			Entry("429", faultproxy.Status(http.StatusTooManyRequests, "slow down")),
			Entry("403, as from a server that is starting", faultproxy.Status(http.StatusForbidden, "no roles yet")),
			Entry("a 404 that discovery does not confirm", faultproxy.NoSuchPath()),
			Entry("broken connections", faultproxy.Drop()),
		)

		It("resumes a closed watch without listing again", func(ctx SpecContext) {
			f.put(ctx, f.owners, "bob", spec{})
			Eventually(r.gate.Get).WithArguments(ctx, f.key("bob"), &owner{}).Should(Succeed())
			fullLists := func(q faultproxy.Request) bool {
				return q.Resource == "owners" && q.Query.Get("limit") == "500"
			}
			lists := r.proxy.Requests(fullLists)
			r.proxy.Cut(faultproxy.Resource("owners"))
			expectUndisturbed(ctx)
			Expect(r.proxy.Requests(fullLists)).To(Equal(lists))
		})

		It("stops no controller when a CRD's spec is updated", func(ctx SpecContext) {
			watches := faultproxy.Resource("widgets", "watch")
			opened := len(r.proxy.Requests(watches))
			categorized := func(crd *gatetest.CRD) { crd.Spec.Names.Categories = []string{"gate"} }
			f.define(ctx, crdOf(f.widgets, categorized), crdOf(f.owners, categorized))
			Eventually(func() int { return len(r.proxy.Requests(watches)) }).Should(BeNumerically(">", opened))
			expectUndisturbed(ctx)
		})
	})

	It("works while all of discovery hangs", func() {
		r.connect().Inject(faultproxy.Discovery(), faultproxy.Hang())
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
	})

	It("asks nothing about other groups, so a broken aggregated API is not its concern", func(ctx SpecContext) {
		broken := &unstructured.Unstructured{Object: spec{
			"apiVersion": "apiregistration.k8s.io/v1",
			"kind":       "APIService",
			"metadata":   spec{"name": "v1.broken." + f.group},
			"spec": spec{
				"group":                "broken." + f.group,
				"version":              "v1",
				"groupPriorityMinimum": int64(1),
				"versionPriority":      int64(1),
				"service":              spec{"namespace": f.namespace, "name": "missing"},
			},
		}}
		Expect(server.Client.Create(ctx, broken)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) error { return server.Client.Delete(ctx, broken) })
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		Expect(r.proxy.Requests(faultproxy.Discovery())).To(HaveEach(HaveField("Group", f.group)))
	})
})
