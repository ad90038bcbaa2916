package gate_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

var _ = Describe("Kinds that keep changing", func() {
	var f *fixture
	BeforeEach(func(ctx SpecContext) { f = newFixture(ctx, server) })

	DescribeTable("leaves nothing behind", func(ctx SpecContext, cycles int) {
		r := f.newReplica()
		r.controller.Options.MaxConcurrentReconciles = 1
		// Each activation ends with its worker busy, slow to stop, and work queued.
		r.during = func(ctx context.Context, _ reconcile.Request) error {
			<-ctx.Done()
			time.Sleep(30 * time.Millisecond)
			return ctx.Err()
		}
		f.install(ctx, f.owners)
		r.start().awaitReady(f.owners)
		cycle := func() {
			f.install(ctx, f.widgets)
			f.put(ctx, f.widgets, "cog", spec{})
			Eventually(r.busy.count).WithArguments("cog").Should(Equal(1))
			f.put(ctx, f.widgets, "pin", spec{})
			Eventually(r.cachedWidgets).Should(HaveLen(2))
			f.remove(ctx, f.widgets)
			r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
		}
		r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
		idle := settled(goroutines)
		cycle()
		heap := liveHeap()

		for range cycles - 1 {
			cycle()
		}

		r.awaitController(gate.Waiting)
		Expect(r.activations.count("")).To(Equal(cycles))
		Eventually(goroutines).Should(BeNumerically("<=", idle))
		Eventually(r.proxy.Open).WithArguments(faultproxy.Resource("widgets")).Should(BeZero())
		Expect(r.gate.Subscriptions(f.owners) + r.gate.Subscriptions(f.widgets)).To(BeZero())
		Expect(series("controller_runtime_active_workers", "controller", r.controller.Name)).To(HaveEach(BeZero()))
		Expect(series("workqueue_depth", "controller", r.controller.Name)).To(HaveEach(BeZero()))
		// The proxy's record of requests and the log account for about a megabyte.
		Expect(liveHeap() - heap).To(BeNumerically("<", 4<<20))
	},
		Entry("after five starts and stops", 5),
		Entry("after fifty starts and stops", Label("full"), 50),
	)

	It("converges, and destroys nothing, whatever order the faults come in", func(ctx SpecContext) {
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		f.install(ctx, f.widgets, f.owners)
		f.put(ctx, f.owners, "ann", spec{"size": 1})
		names := []string{"cog", "nut", "pin"}
		for _, name := range names {
			f.put(ctx, f.widgets, name, spec{"owner": "ann"})
		}
		r := f.newReplica()
		r.options.Timing.Settle = poll
		r.options.Timing.Patience = 3 * poll
		r.start()
		for _, name := range names {
			Eventually(r.finding(name)).Should(Equal("owner of size 1 at v1"))
		}
		working := settled(goroutines)

		faults := []faultproxy.Fault{
			faultproxy.Status(http.StatusForbidden, "no"), faultproxy.Status(http.StatusServiceUnavailable, "later"),
			faultproxy.NoSuchPath(), faultproxy.Drop(), faultproxy.Hang(),
		}
		rules := map[string]*faultproxy.Rule{}
		toggle := func(name string, match faultproxy.Match) {
			if rule, ok := rules[name]; ok {
				rule.Lift()
				delete(rules, name)
				return
			}
			rules[name] = r.proxy.Inject(match, faults[random.IntN(len(faults))])
			r.proxy.Cut(match)
		}
		for range 60 {
			k := []*gate.Kind{f.widgets, f.owners}[random.IntN(2)]
			switch random.IntN(5) {
			case 0, 1:
				versions := [][]string{{}, {"v1"}, {"v2"}, {"v1", "v2"}}[random.IntN(4)]
				By(fmt.Sprint(k.Name, " serves ", versions))
				f.define(ctx, crdOf(k, servingOnly(versions...)))
			case 2:
				By(k.Name + " fails or recovers")
				toggle(k.Name, faultproxy.Resource(k.Resource))
			case 3:
				By("discovery fails or recovers")
				toggle("discovery", faultproxy.Discovery())
			case 4:
				By("every connection breaks")
				r.proxy.Cut(faultproxy.Everything())
			}
			time.Sleep(time.Duration(random.Int64N(int64(2 * poll))))
		}

		for _, rule := range rules {
			rule.Lift()
		}
		f.install(ctx, f.widgets, f.owners)
		f.put(ctx, f.owners, "ann", spec{"size": 2})
		for _, name := range names {
			Eventually(r.finding(name)).Should(Equal("owner of size 2 at v1"))
			Expect(r.destroyed.count(name)).To(BeZero())
		}
		Eventually(goroutines).Should(BeNumerically("<=", working))
		Eventually(r.proxy.Open).WithArguments(faultproxy.Resource("owners")).Should(Equal(1))
	})
})
