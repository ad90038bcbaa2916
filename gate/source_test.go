package gate_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/gate/internal/testserver"
)

var _ = Describe("An ordinary controller with a source of the gate's", func() {
	var f *fixture
	var o *operator
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		f.putConfigMap(ctx, f.namespace, "app", map[string]string{"shard": "mine"})
		o = &operator{parent: &corev1.ConfigMap{}, child: &widget{}}
	})
	replicaWith := func(optional func(*gate.Gate) *gate.Source) *replica {
		return f.inFixture(func(mgr manager.Manager, g *gate.Gate) error {
			o.Client = g.Client()
			return builder.ControllerManagedBy(mgr).
				For(&corev1.ConfigMap{}, builder.WithPredicates(inMyShard)).
				WatchesRawSource(optional(g)).
				Complete(o)
		})
	}
	owning := func(g *gate.Gate) *gate.Source {
		return g.SourceFor(&corev1.ConfigMap{}, gate.WithPredicates(inMyShard)).Owns(o.child)
	}

	DescribeTable("makes its optional objects when their CRD arrives, replaces them, and outlives the CRD",
		func(ctx SpecContext, adjust func(SpecContext, *replica)) {
			f.putConfigMap(ctx, f.namespace, "other", nil)
			r := replicaWith(owning)
			r.noisy = true // A write can fail in the moment in which the CRD goes.
			adjust(ctx, r)
			r.start()
			Eventually(o.outcome("app")).Should(Equal("no CRD"))

			uid := f.uidOf(ctx, &widget{}, "app")
			for range 2 {
				f.install(ctx, f.widgets)
				Eventually(uid).ShouldNot(BeEmpty())
				first := uid()
				Eventually(o.outcome("app")).Should(Equal("unchanged"))
				f.delete(ctx, f.widgets, "app")
				Eventually(uid).ShouldNot(BeElementOf("", first))

				f.remove(ctx, f.widgets)
				r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
				Eventually(o.outcome("app")).Should(Equal("no CRD"))
			}
			Expect(o.reconciles.count("other")).To(BeZero(), "its predicates hold when all is requeued")
		},
		Entry("with a Go type from the scheme", func(_ SpecContext, r *replica) { r.options.Timing.Poll = never }),
		Entry("unstructured, without rights on CRDs", func(ctx SpecContext, r *replica) {
			o.child = generic(f.widgets)
			r.asTenant(ctx)
			Expect(server.Grant(ctx, f.group, testserver.Role{Namespace: f.namespace, Rule: rbacv1.PolicyRule{
				APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"*"},
			}})).Error().NotTo(HaveOccurred())
		}),
	)

	It("gets the events that a watch's predicates allow, and hears of a kind that it only reads", func(
		ctx SpecContext,
	) {
		f.install(ctx, f.owners)
		r := replicaWith(func(g *gate.Gate) *gate.Source {
			return g.SourceFor(&corev1.ConfigMap{}).
				Watches(&owner{}, f.toName("mapped"), gate.WithPredicates(inMyShard)).
				Reads(&widget{})
		}).start()
		Eventually(o.outcome("app")).Should(Equal("no CRD"))
		f.put(ctx, f.owners, "ann", spec{})
		Eventually(r.gate.Get).WithArguments(ctx, f.key("ann"), &owner{}).Should(Succeed())
		Consistently(o.reconciles.count).WithArguments("mapped").Should(BeZero())
		f.put(ctx, f.owners, "bob", spec{}, labelled("shard", "mine"))
		Eventually(o.reconciles.count).WithArguments("mapped").Should(Equal(1))

		f.install(ctx, f.widgets)
		Eventually(f.uidOf(ctx, &widget{}, "app")).ShouldNot(BeEmpty())
	})

	It("waits at its start for a kind that is being loaded, and leaves no subscription", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		r := replicaWith(owning)
		slow := r.connect().Inject(faultproxy.Resource("widgets"), faultproxy.Hang())
		r.start()
		Eventually(slow.Hits).ShouldNot(BeZero())
		Consistently(o.reconciles.count).WithArguments("app").Should(BeZero())
		slow.Lift()
		Eventually(o.outcome("app")).Should(Equal("unchanged"))

		r.stop()
		Eventually(r.gate.Subscriptions).WithArguments(f.widgets).Should(BeZero())
	})

	It("starts although a kind is forbidden, and says so", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		r := replicaWith(owning)
		r.noisy = true
		refusal := r.connect().Inject(faultproxy.Resource("widgets"), faultproxy.Status(http.StatusForbidden, "no"))
		r.start()
		Eventually(r.log.errors).
			Should(ContainElement(HaveKeyWithValue("error", ContainSubstring("grant the manager"))))
		refusal.Lift()
		Eventually(o.outcome("app")).Should(Equal("unchanged"))
	})
})
