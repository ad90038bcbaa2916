package gate_test

import (
	"context"
	"errors"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

var _ = Describe("CRDs that are deleted", func() {
	var f *fixture
	BeforeEach(func(ctx SpecContext) { f = newFixture(ctx, server) })

	// The server checks every five seconds whether a CRD's objects have gone, so
	// the cases run side by side: each in a fixture with CRD access and one without.
	type setup struct {
		*fixture
		*replica
	}
	setUpBoth := func(ctx context.Context) []setup {
		var setups []setup
		for _, tenant := range []bool{false, true} {
			f := newFixture(ctx, server)
			f.install(ctx, f.widgets, f.owners)
			f.put(ctx, f.owners, "ann", spec{"size": 1}, heldBy("gate.test/owner"))
			f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
			f.put(ctx, f.widgets, "pin", spec{})
			r := f.newReplica()
			r.options.Timing.Settle = 2 * time.Second
			if tenant {
				r.asTenant(ctx)
			}
			r.start()
			Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
			Eventually(r.finding("pin")).Should(Equal("alone"))
			setups = append(setups, setup{f, r})
		}
		return setups
	}
	awaitGone := func(ctx context.Context, s setup, name string) {
		GinkgoHelper()
		Eventually(func() error {
			_, err := s.objects(s.widgets, "v1", s.namespace).Get(ctx, name, metav1.GetOptions{})
			return err
		}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}

	It("lets finalizers be released with nothing destroyed, falls silent, and works again when the CRD is back", func(
		ctx SpecContext,
	) {
		setups := setUpBoth(ctx)
		By("destroying what is deleted on purpose")
		for _, s := range setups {
			s.delete(ctx, s.widgets, "pin")
		}
		for _, s := range setups {
			awaitGone(ctx, s, "pin")
			Expect(s.destroyed.count("pin")).To(Equal(1))
			Expect(server.CRDs.Delete(ctx, crdOf(s.widgets))).To(Succeed())
		}

		for _, s := range setups {
			widgets := s.widgets
			s.await(widgets, gate.Absent, gate.ReasonNotServed)
			s.remove(ctx, widgets)
			s.awaitController(gate.Waiting)
			Expect(s.destroyed.count("cog")).To(BeZero())
			Eventually(s.proxy.Open).WithArguments(faultproxy.Resource("widgets")).Should(BeZero())
			Consistently(s.log.all).Should(Equal(s.log.all()))

			s.install(ctx, widgets)
			s.put(ctx, widgets, "nut", spec{"owner": "ann"})
			Eventually(s.finding("nut")).Should(Equal("owner of size 1 at v1"))
			Expect(s.cachedWidgets(client.MatchingFields{"owner": "ann"})).To(ConsistOf("nut"))
		}
	})

	It("destroys nothing when all CRDs go at once", func(ctx SpecContext) {
		setups := setUpBoth(ctx)
		for _, s := range setups {
			Expect(server.CRDs.Delete(ctx, crdOf(s.owners), crdOf(s.widgets))).To(Succeed())
		}
		for _, s := range setups {
			awaitGone(ctx, s, "cog")
			awaitGone(ctx, s, "pin")
			Expect(s.destroyed.count("cog") + s.destroyed.count("pin")).To(BeZero())
		}
	})

	It("destroys nothing when the owner's CRD goes first", func(ctx SpecContext) {
		setups := setUpBoth(ctx)
		By("deleting a widget while its owner is terminating, as the owner's controller would")
		for _, s := range setups {
			Expect(server.CRDs.Delete(ctx, crdOf(s.owners))).To(Succeed())
			s.await(s.owners, gate.Ready, gate.ReasonTerminating)
			s.delete(ctx, s.widgets, "cog")
		}
		for _, s := range setups {
			awaitGone(ctx, s, "cog")
			s.put(ctx, s.owners, "ann", spec{})
		}

		By("deleting the widgets' CRD when the owners' is already gone")
		for _, s := range setups {
			s.await(s.owners, gate.Absent, gate.ReasonNotServed)
			s.put(ctx, s.widgets, "pin", spec{"owner": "ann"})
			Eventually(s.finding("pin")).Should(ContainSubstring(s.owners.CRD() + " is not installed"))
			Expect(server.CRDs.Delete(ctx, crdOf(s.widgets))).To(Succeed())
		}
		for _, s := range setups {
			awaitGone(ctx, s, "pin")
			Expect(s.destroyed.count("cog") + s.destroyed.count("pin")).To(BeZero())
		}
	})

	It("keeps no object of a CRD that was replaced between two polls", func(ctx SpecContext) {
		f.install(ctx, f.owners)
		f.put(ctx, f.owners, "old", spec{})
		f.put(ctx, f.owners, "both", spec{"size": 1})
		r := f.newReplica().asTenant(ctx)
		r.options.Timing.Poll = never
		r.start().awaitReady(f.owners)

		By("letting the gate see nothing of the change")
		watches := faultproxy.Resource("owners", "watch")
		release := r.proxy.Hold(watches)
		f.remove(ctx, f.owners)
		f.install(ctx, f.owners)
		f.put(ctx, f.owners, "both", spec{"size": 2})
		Expect(r.gate.Get(ctx, f.key("old"), &owner{})).To(Succeed())
		r.proxy.Cut(watches)
		release()

		Eventually(func(g Gomega) {
			var list ownerList
			g.Expect(r.gate.List(ctx, &list)).To(Succeed())
			g.Expect(list.Items).To(ConsistOf(And(HaveField("Name", "both"), HaveField("Spec.Size", 2))))
		}).Should(Succeed())
	})

	Describe("Removing", func() {
		longAgo := func() time.Time { return time.Now().Add(-time.Minute) }

		It("answers at once from the CRD, with one request", func(ctx SpecContext) {
			r := f.newReplica()
			r.options.LeaderOnly = true
			r.manager.LeaderElection = true
			r.manager.LeaderElectionID = "never"
			r.manager.LeaderElectionNamespace = f.namespace
			r.connect().Inject(faultproxy.Resource("leases"), faultproxy.Hang())
			r.noisy = true // Giving up the election is logged.
			DeferCleanup(libraries.clear)
			r.start()
			Expect(r.gate.Removing(ctx, f.widgets.Object, time.Now())).To(BeTrue())
			f.install(ctx, f.widgets)
			Expect(r.gate.Removing(ctx, f.widgets.Object, time.Now())).To(BeFalse())
			Expect(r.gate.Removing(ctx, f.widgets.Object, longAgo())).To(BeTrue(),
				"the CRD was not there at the time of the mark")
			Expect(r.proxy.Requests(func(r faultproxy.Request) bool { return r.Resource != "leases" })).To(HaveLen(3))
		})

		DescribeTable("gives an error, which is not \"not found\", when the CRD cannot be read",
			func(ctx SpecContext, fault faultproxy.Fault) {
				r := f.newReplica().start()
				r.proxy.Inject(faultproxy.Resource(crds), fault)
				Expect(r.gate.Removing(ctx, f.widgets.Object, longAgo())).Error().To(And(
					MatchError(ContainSubstring(f.widgets.CRD())), Not(MatchError(apierrors.IsNotFound, "IsNotFound"))))
			},
			Entry("503", faultproxy.Status(http.StatusServiceUnavailable, "starting")),
			Entry("a 404 that is not about the CRD", faultproxy.NoSuchPath()),
		)

		Context("where CRDs may not be read", func() {
			var r *replica
			BeforeEach(func(ctx SpecContext) {
				f.install(ctx, f.widgets)
				r = f.newReplica().asTenant(ctx)
				r.options.Timing.Settle = 30 * time.Second
				r.start()
			})
			waitOf := func(_ bool, err error) time.Duration {
				GinkgoHelper()
				tooSoon, ok := errors.AsType[*gate.TooSoonError](err)
				Expect(ok).To(BeTrue(), "got %v", err)
				return tooSoon.Wait
			}

			It("waits until discovery has had time to catch up", func(ctx SpecContext) {
				Expect(waitOf(r.gate.Removing(ctx, f.widgets.Object, time.Now()))).
					To(BeNumerically("~", 21*time.Second, 10*time.Second))
				Expect(r.gate.Removing(ctx, f.widgets.Object, longAgo())).To(BeFalse())
				Expect(r.gate.Removing(ctx, f.owners.Object, longAgo())).To(BeTrue())
			})

			It("measures that time by the server's clock", func(ctx SpecContext) {
				serverTime := time.Now().Add(-time.Hour).Truncate(time.Second)
				r.proxy.Inject(faultproxy.Everything(), faultproxy.Answer(func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Date", serverTime.UTC().Format(http.TimeFormat))
					w.WriteHeader(http.StatusForbidden)
				}))
				Eventually(func(g Gomega) {
					_, err := r.gate.Removing(ctx, f.widgets.Object, serverTime.Add(-10*time.Second))
					g.Expect(err).To(Equal(&gate.TooSoonError{Wait: 20 * time.Second}))
				}).Should(Succeed())
			})

			It("does not take discovery's word alone that a CRD is gone", func(ctx SpecContext) {
				r.proxy.Inject(faultproxy.Discovery(), faultproxy.NoSuchPath())
				Expect(r.gate.Removing(ctx, f.widgets.Object, longAgo())).Error().
					To(MatchError(ContainSubstring("discovery omits it")))
				r.proxy.Inject(faultproxy.Discovery(), faultproxy.Status(http.StatusServiceUnavailable, "starting"))
				Expect(r.gate.Removing(ctx, f.widgets.Object, longAgo())).Error().
					To(MatchError(ContainSubstring("starting")))
			})

			It("knows that a CRD lives on at a version that cannot be read", func(ctx SpecContext) {
				f.define(ctx, crdOf(f.widgets, servingOnly("v3")))
				Eventually(r.gate.Removing).WithArguments(ctx, f.widgets.Object, longAgo()).Should(BeFalse())
			})
		})
	})
})
