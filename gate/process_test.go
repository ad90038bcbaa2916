package gate_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/gate/internal/testserver"
)

var _ = Describe("The process", func() {
	var f *fixture
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{})
	})

	DescribeTable("ends promptly and leaves no goroutine while a kind is syncing",
		func(fault faultproxy.Fault) {
			before := settled(goroutines)
			r := f.newReplica()
			rule := r.connect().Inject(faultproxy.Resource("widgets", "watch"), fault)
			r.start()
			Eventually(rule.Hits).ShouldNot(BeZero())
			r.stop()
			Eventually(goroutines).Should(BeNumerically("<=", before))
		},
		Entry("against a server that hangs", faultproxy.Hang()),
		Entry("against a server that throttles", faultproxy.Status(http.StatusTooManyRequests, "slow down")),
	)

	It("interrupts a reconcile at shutdown, and waits for its end", func() {
		r := f.newReplica()
		finish := make(chan struct{})
		r.during = func(ctx context.Context, _ reconcile.Request) error {
			defer GinkgoRecover()
			<-ctx.Done()
			<-finish
			Expect(r.gate.Get(ctx, f.key("cog"), &widget{})).To(Succeed(), "the caches outlast the workers")
			logr.FromContextOrDiscard(ctx).WithName("client").Error(ctx.Err(), "The response broke off")
			return ctx.Err()
		}
		r.start()
		Eventually(r.busy.count).WithArguments("cog").Should(Equal(1))
		r.cancel()
		r.awaitController(gate.Stopping)
		Consistently(r.exited).ShouldNot(BeClosed())
		close(finish)
		r.stop()
		Expect(r.log.errors()).To(BeEmpty())
	})

	It("lets a stuck reconcile delay no kind and no other controller, and gives its object no second worker", func(
		ctx SpecContext,
	) {
		r := f.newReplica()
		finish := make(chan struct{})
		r.during = func(context.Context, reconcile.Request) error {
			<-finish
			return nil
		}
		var seen counters
		r.others = []gate.Controller{{Name: "owner-" + f.namespace, For: f.owners, Reconciler: reconcile.Func(
			func(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
				seen.add(request.Name, 1)
				return reconcile.Result{}, nil
			})}}
		r.start()
		Eventually(r.busy.count).WithArguments("cog").Should(Equal(1))

		f.define(ctx, crdOf(f.widgets, servingOnly()))
		r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
		f.install(ctx, f.widgets, f.owners)
		f.put(ctx, f.owners, "ann", spec{})
		Eventually(seen.count).WithArguments("ann").ShouldNot(BeZero())
		r.awaitReady(f.widgets)
		Consistently(r.controllerStatus).Should(HaveField("State", gate.Stopping))

		close(finish)
		Eventually(r.finding("cog")).Should(Equal("alone"))
		Expect(r.activations.count("")).To(Equal(2))
	})

	candidate := func(ctx context.Context, leaderOnly bool) (*replica, func(context.Context) error) {
		r := f.newReplica()
		r.options.LeaderOnly = leaderOnly
		r.noisy = true // The election logs its own failures.
		r.manager.LeaderElection = true
		r.manager.LeaderElectionReleaseOnCancel = true
		r.manager.LeaderElectionID = "gate"
		r.manager.LeaderElectionNamespace = f.namespace
		r.manager.LeaseDuration = new(never)
		r.manager.RenewDeadline = new(20 * time.Second)
		r.manager.RetryPeriod = new(poll)
		ready := r.withProbes(ctx)
		return r.start(), ready
	}

	It("caches on a standby, for its webhooks, and reconciles only while it leads", func(ctx SpecContext) {
		DeferCleanup(libraries.clear)
		first, _ := candidate(ctx, false)
		Eventually(first.finding("cog")).Should(Equal("alone"))
		second, _ := candidate(ctx, false)
		f.put(ctx, f.widgets, "pin", spec{})
		Eventually(second.gate.Client().Get).WithArguments(ctx, f.key("pin"), &widget{}).Should(Succeed())
		Expect(second.gate.Client().Get(ctx, f.key("none"), &widget{})).
			To(MatchError(apierrors.IsNotFound, "IsNotFound"))
		Expect(second.proxy.Requests(faultproxy.Resource("widgets", "get"))).To(BeEmpty())
		Consistently(second.controllerStatus).
			Should(And(HaveField("State", gate.Waiting), HaveField("Reason", gate.ReasonNotLeading)))
		Expect(second.reconciles.count("cog")).To(BeZero())

		lists := second.proxy.Requests(faultproxy.Resource("widgets", "list"))
		first.stop()
		Eventually(second.finding("cog")).Should(Equal("alone"))
		Expect(second.proxy.Requests(faultproxy.Resource("widgets", "list"))).To(Equal(lists))
	})

	It("with LeaderOnly, reads nothing until it leads, and is ready either way", func(ctx SpecContext) {
		DeferCleanup(libraries.clear)
		first, firstReady := candidate(ctx, true)
		Eventually(first.finding("cog")).Should(Equal("alone"))
		second, secondReady := candidate(ctx, true)
		Eventually(ctx, firstReady).Should(Succeed())
		Eventually(ctx, secondReady).Should(Succeed())

		Consistently(second.gate.Status).Should(HaveField("Leading", false))
		Expect(first.gate.Status().Leading).To(BeTrue())
		Expect(second.proxy.Requests(faultproxy.Everything())).To(HaveEach(HaveField("Resource", "leases")))
		Expect(second.controllerStatus()).
			To(And(HaveField("State", gate.Waiting), HaveField("Reason", gate.ReasonNotLeading)))
		Expect(second.gate.Get(ctx, f.key("cog"), &widget{})).To(beUnavailable(f.widgets, gate.ReasonNotLeading))
		Expect(second.gate.Live().Get(ctx, f.key("cog"), &widget{})).To(Succeed())

		first.stop()
		Eventually(second.finding("cog")).Should(Equal("alone"))
	})

	It("ends when it loses the lease", Label("full"), func(ctx SpecContext) {
		DeferCleanup(libraries.clear)
		r, _ := candidate(ctx, true)
		Eventually(r.finding("cog")).Should(Equal("alone"))

		r.proxy.Inject(faultproxy.Resource("leases"), faultproxy.Status(http.StatusServiceUnavailable, "later"))
		Eventually(r.exited).Should(BeClosed())
		Expect(r.exitError).To(MatchError(ContainSubstring("leader election lost")))
		Eventually(r.gate.Status).Should(HaveField("Leading", false))
	})
})

var _ = Describe("On a server of its own, without streaming lists, the gate", Ordered, Label("full"), func() {
	var own *testserver.Server
	var f *fixture
	BeforeAll(func() { own = startServer(map[string]string{"feature-gates": "WatchList=false"}) })
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, own)
		f.install(ctx, f.widgets, f.owners)
		f.put(ctx, f.owners, "ann", spec{"size": 1})
		f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
	})

	It("outlasts a restart of the server, and ends promptly while that is down", func(ctx SpecContext) {
		replicas := []*replica{f.newReplica(), f.newReplica().asTenant(ctx), f.newReplica()}
		for _, r := range replicas {
			// A loaded machine draws out the time in which a new server refuses everyone.
			r.options.Timing.Settle = time.Minute
			r.options.Timing.Patience = never
			r.direct = true
			r.start()
			Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		}

		Expect(own.Halt()).To(Succeed())
		Eventually(replicas[2].status(f.widgets)).Should(HaveField("Cause", ContainSubstring("connection refused")))
		replicas[2].stop()
		Expect(own.Resume()).To(Succeed())

		f.put(ctx, f.owners, "ann", spec{"size": 2})
		for _, r := range replicas[:2] {
			Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
			Expect(r.history(f.widgets)).To(Equal([]string{"Ready/Watching"}))
			Expect(r.activations.count("")).To(Equal(1))
		}
	})

	It("neither fetches nor keeps hundreds of large CRDs that are not its own", func(ctx SpecContext) {
		const count, size = 100, 100 << 10
		addCRDs := func(first int) {
			for i := range count {
				foreign := &gate.Kind{
					Group:    "foreign." + f.group,
					Name:     fmt.Sprintf("K%d", first+i),
					Resource: fmt.Sprintf("k%ds", first+i),
				}
				crd := crdOf(foreign, servingOnly())
				crd.Annotations = map[string]string{"gate.test/last-applied": strings.Repeat("x", size)}
				Expect(own.Client.Create(ctx, crd)).To(Succeed())
			}
		}
		addCRDs(0)
		heap := liveHeap()
		r := f.newReplica()
		r.options.Timing.Poll = never
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		addCRDs(count)

		By("waiting until the CRD watch has got past them all")
		f.define(ctx, crdOf(f.widgets, labelledCRD("last", "yes")))
		Eventually(r.labels).WithArguments(ctx).Should(HaveKey("last"))
		Expect(liveHeap() - heap).To(BeNumerically("<", count*size/3))
		Expect(r.proxy.Requests(faultproxy.Resource(crds, "list"))).
			To(HaveEach(HaveField("Query", HaveKeyWithValue("limit", []string{"1"}))))
		Expect(r.proxy.Requests(faultproxy.Resource(crds, "watch"))).
			To(HaveEach(HaveField("Query", HaveKey("resourceVersion"))))
	})
})
