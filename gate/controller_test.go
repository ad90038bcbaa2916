package gate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capaz-project/capaz/gate"
)

var _ = Describe("A controller", func() {
	var f *fixture
	var r *replica
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{"owner": "ann"}, labelled("shard", "mine"))
		r = f.newReplica()
	})

	It("is given only what its predicates allow, also when everything is requeued", func(ctx SpecContext) {
		f.put(ctx, f.widgets, "pin", spec{})
		r.controller.Predicates = []predicate.Predicate{inMyShard, predicate.GenerationChangedPredicate{}}
		r.options.Timing.Resync = poll
		r.start()
		f.install(ctx, f.owners)
		r.awaitReady(f.owners)
		Eventually(r.reconcileCount("cog")).Should(BeNumerically(">", r.reconciles.count("cog")+5))
		Expect(r.reconciles.count("pin")).To(BeZero())
	})

	It("hears of a watched kind only what the watch's predicates allow", func(ctx SpecContext) {
		r.controller.Watches[0].Predicates = []predicate.Predicate{inMyShard}
		f.install(ctx, f.owners)
		r.start()
		Eventually(r.finding("cog")).Should(Equal("orphaned"))
		reconciles := r.quiet("cog")
		f.put(ctx, f.owners, "ann", spec{"size": 1})
		Consistently(r.reconcileCount("cog")).Should(Equal(reconciles))
		f.put(ctx, f.owners, "ann", spec{"size": 2}, labelled("shard", "mine"))
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
		f.delete(ctx, f.owners, "ann")
		Eventually(r.finding("cog")).Should(Equal("orphaned"))
	})

	It("is woken by the state of a kind that it only reads", func(ctx SpecContext) {
		r.controller.Watches[0].Handler = nil
		r.start()
		Eventually(r.finding("cog")).Should(ContainSubstring("is not installed"))
		f.install(ctx, f.owners)
		Eventually(r.finding("cog")).Should(Equal("orphaned"))
	})

	It("holds up no cache with a handler that hangs, and survives one that panics", func(ctx SpecContext) {
		finish := make(chan struct{})
		r.noisy = true
		odd := func(ctx context.Context, o client.Object) []reconcile.Request {
			if o.GetName() == "odd" {
				<-finish
				panic("odd indeed")
			}
			return r.widgetsOf(ctx, o)
		}
		r.controller.Watches[0].Handler = handler.EnqueueRequestsFromMapFunc(odd)
		f.install(ctx, f.owners)
		f.put(ctx, f.owners, "odd", spec{})
		r.start()
		Eventually(r.finding("cog")).Should(Equal("orphaned"))
		f.put(ctx, f.owners, "ann", spec{"size": 1})
		Eventually(r.gate.Get).WithArguments(ctx, f.key("ann"), &owner{}).Should(Succeed())
		close(finish)
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		Eventually(r.log.errors).Should(ConsistOf(HaveKeyWithValue("error", "panic: odd indeed")))
	})

	It("logs and retries a failure, and a reconcile that runs out of time", func() {
		r.noisy = true
		r.controller.Options.ReconciliationTimeout = poll
		r.during = func(ctx context.Context, _ reconcile.Request) error {
			<-ctx.Done()
			return ctx.Err()
		}
		r.start()
		Eventually(r.reconcileCount("cog")).Should(BeNumerically(">=", 3))
		Expect(r.log.errors()).To(ContainElement(And(
			HaveKeyWithValue("error", context.DeadlineExceeded.Error()),
			HaveKeyWithValue("controller", r.controller.Name),
			HaveKeyWithValue("Widget", HaveKeyWithValue("name", "cog")))))
	})

	It("may return an unavailable kind as its error, which is not logged", func(ctx SpecContext) {
		r.during = func(ctx context.Context, _ reconcile.Request) error {
			if err := r.gate.List(ctx, &ownerList{}); err != nil {
				return fmt.Errorf("listing owners: %w", err)
			}
			return nil
		}
		r.start()
		Eventually(r.reconcileCount("cog")).ShouldNot(BeZero())
		f.install(ctx, f.owners)
		Eventually(r.finding("cog")).Should(Equal("orphaned"))
	})

	It("logs a failure that is joined to an unavailable kind", func() {
		r.noisy = true
		r.during = func(ctx context.Context, _ reconcile.Request) error {
			return errors.Join(r.gate.List(ctx, &ownerList{}), errors.New("no luck"))
		}
		r.start()
		Eventually(r.log.errors).Should(ContainElement(HaveKeyWithValue("error", ContainSubstring("no luck"))))
	})

	It("says when a source cannot start, logs that once, and tries again", func() {
		var attempts atomic.Int32
		var repaired atomic.Bool
		r.noisy = true
		r.controller.Sources = []source.Source{source.Func(func(_ context.Context, q queue) error {
			attempts.Add(1)
			if !repaired.Load() {
				return errors.New("no luck")
			}
			q.Add(reconcile.Request{NamespacedName: f.key("from-source")})
			return nil
		})}
		r.start()
		Eventually(attempts.Load).Should(BeNumerically(">", 3))
		Expect(r.controllerStatus()).
			To(And(HaveField("Reason", gate.ReasonStartFailed), HaveField("Message", "no luck")))
		repaired.Store(true)
		Eventually(r.reconcileCount("from-source")).Should(Equal(1))
		Expect(r.log.errors()).To(HaveLen(1))
	})

	It("is stopping until its work without a worker has ended", func(ctx SpecContext) {
		work, finish := context.WithCancel(context.Background())
		defer finish()
		r.controller.Drain = func() { <-work.Done() }
		r.start().awaitController(gate.Running)
		f.remove(ctx, f.widgets)
		r.awaitController(gate.Stopping)
		Consistently(r.controllerStatus).Should(HaveField("State", gate.Stopping))
		finish()
		r.awaitController(gate.Waiting)
	})

	It("has its gauges under the caller's prefix, in the caller's registry alone", func() {
		registry := prometheus.NewPedanticRegistry()
		r.options.Metrics = registry
		r.options.MetricPrefix = "acme"
		r.start().awaitController(gate.Running)
		Expect(registry.Gather()).To(ConsistOf(
			HaveField("GetName()", "acme_kind_state"), HaveField("GetName()", "acme_controller_state")))
		Expect(series("acme_kind_state", "crd", f.widgets.CRD())).To(BeEmpty())
		Expect(series("gate_kind_state", "crd", f.widgets.CRD())).To(BeEmpty())
	})

	It("shows in the status endpoint and in the gauges, beside another gate", func(ctx SpecContext) {
		began := time.Now()
		twin := f.newReplica().start()
		r.start().awaitController(gate.Running)
		twin.awaitController(gate.Running)

		answer := httptest.NewRecorder()
		r.gate.StatusHandler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/statusz", http.NoBody))
		Expect(answer).To(HaveHTTPHeaderWithValue("Content-Type", "application/json"))
		status := r.gate.Status()
		since := func(t time.Time) []byte {
			Expect(t).To(BeTemporally(">", began))
			text, err := json.Marshal(t)
			Expect(err).NotTo(HaveOccurred())
			return text
		}
		Expect(answer.Body).To(MatchJSON(fmt.Sprintf(`{
			"version": "v2.3.4", "leading": true,
			"kinds": [
				{"crd": %[1]q, "state": "Absent", "reason": "NotServed", "since": %[4]s,
				 "message": "CRD %[1]s is not installed, or does not serve v2 or v1; install it"},
				{"crd": %[2]q, "state": "Ready", "reason": "Watching", "since": %[5]s, "version": "v1"}],
			"controllers": [
				{"name": %[3]q, "crd": %[2]q, "state": "Running", "reason": "Watching",
				 "since": %[6]s, "lacks": [%[1]q]}]}`,
			f.owners.CRD(), f.widgets.CRD(), r.controller.Name,
			since(status.Kinds[0].Since), since(status.Kinds[1].Since), since(status.Controllers[0].Since))))

		answer = httptest.NewRecorder()
		r.gate.StatusHandler().ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/statusz", http.NoBody))
		Expect(answer).To(HaveHTTPStatus(http.StatusMethodNotAllowed))

		ownerSeries := func() map[string]float64 { return series("gate_kind_state", "crd", f.owners.CRD()) }
		Expect(ownerSeries()).To(Equal(map[string]float64{"reason=NotServed,state=Absent": 1}))
		Expect(series("gate_controller_state", "controller", r.controller.Name)).
			To(Equal(map[string]float64{"state=Running": 1}))
		f.install(ctx, f.owners)
		twin.stop()
		Eventually(ownerSeries).Should(Equal(map[string]float64{"reason=Watching,state=Ready": 1}))
		r.stop()
		Expect(ownerSeries()).To(BeEmpty())
	})
})
