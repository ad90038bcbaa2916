package gate_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

const crds = "customresourcedefinitions"

var _ = Describe("Kinds that are missing or arrive late", func() {
	var f *fixture
	BeforeEach(func(ctx SpecContext) { f = newFixture(ctx, server) })

	It("stays ready and quiet with no CRD, long past the time that a cache is given to sync", func(ctx SpecContext) {
		r := f.newReplica()
		r.manager.Controller.CacheSyncTimeout = poll
		ready := r.withProbes(ctx)
		r.start()

		r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
		r.await(f.owners, gate.Absent, gate.ReasonNotServed)
		Eventually(ctx, ready).Should(Succeed())
		lines := r.log.all()
		lists := r.proxy.Requests(faultproxy.Resource("widgets"))

		Consistently(r.exited).WithTimeout(15 * poll).ShouldNot(BeClosed())
		Expect(ready(ctx)).To(Succeed())
		Expect(r.log.all()).To(Equal(lines))
		Expect(r.history(f.widgets)).To(Equal([]string{"Absent/NotServed"}))
		Expect(r.proxy.Requests(faultproxy.Resource("widgets"))).To(Equal(lists), "an absent kind costs only discovery")
		Expect(r.controllerStatus()).
			To(And(HaveField("State", gate.Waiting), HaveField("Message", ContainSubstring(f.widgets.CRD()))))
	})

	DescribeTable("starts work without waiting for a poll, and picks up each kind of a group by itself",
		func(ctx SpecContext, ownersFirst bool) {
			r := f.newReplica()
			r.options.Timing.Poll = never
			r.start()
			r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
			r.await(f.owners, gate.Absent, gate.ReasonNotServed)

			if ownersFirst {
				f.install(ctx, f.owners)
				f.put(ctx, f.owners, "ann", spec{"size": 1})
				r.awaitReady(f.owners)
				Expect(r.history(f.widgets)).To(Equal([]string{"Absent/NotServed"}))
			}
			f.install(ctx, f.widgets)
			f.put(ctx, f.widgets, "cog", spec{})
			Eventually(r.finding("cog")).Should(Equal("alone"))
			if !ownersFirst {
				Expect(r.history(f.owners)).To(Equal([]string{"Absent/NotServed"}))
				f.install(ctx, f.owners)
				f.put(ctx, f.owners, "ann", spec{"size": 1})
			}

			f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
			Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
			Expect(r.history(f.widgets)).To(Equal([]string{"Absent/NotServed", "Syncing/Listing", "Ready/Watching"}))
			Expect(r.log.states("Controller changed state", "controller", r.controller.Name)).
				To(Equal([]string{"Running"}))
		},
		Entry("its own kind first", false),
		Entry("its own kind last", true),
	)

	It("asks discovery again and again after an event of one of its CRDs", func(ctx SpecContext) {
		r := f.newReplica()
		r.options.Timing.Poll = never
		r.start()
		polls := func() int { return len(r.proxy.Requests(faultproxy.Discovery(f.group).At("v1"))) }
		Eventually(polls).Should(BeNumerically(">", 7))

		// The pauses double and have grown long, so only an event brings six more polls this soon.
		before := polls()
		f.install(ctx, f.widgets)
		Eventually(polls).WithTimeout(15 * time.Second).Should(BeNumerically(">=", before+6))
	})

	It("finds a late kind by polling, under a namespaced Role that may not read CRDs", func(ctx SpecContext) {
		r := f.newReplica().asTenant(ctx).start()
		r.await(f.widgets, gate.Absent, gate.ReasonNotServed)

		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{})
		Eventually(r.finding("cog")).Should(Equal("alone"))

		Eventually(func() int { return len(r.proxy.Requests(faultproxy.Resource(crds, "list"))) }).
			Should(BeNumerically(">", 1))
		Expect(r.log.where(func(l line) bool { return l["resource"] != nil })).
			To(HaveLen(1), "the refusal is logged once")
		Expect(r.proxy.Requests(faultproxy.Resource("widgets"))).To(HaveEach(HaveField("Namespace", f.namespace)))
	})

	It("calls a kind absent if it is served only at a version that cannot be read", func(ctx SpecContext) {
		f.define(ctx, crdOf(f.widgets, servingOnly("v3")))
		r := f.newReplica().start()
		r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
		Expect(r.status(f.widgets)().Message).To(ContainSubstring("v2 or v1"))
	})

	It("follows an optional kind that comes and goes, with one run of the controller", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
		r := f.newReplica().start()
		lacksOwners := Equal("CRD " + f.owners.CRD() + " is not installed, or does not serve v2 or v1; install it")
		Eventually(r.finding("cog")).Should(lacksOwners)
		Expect(r.controllerStatus().Lacks).To(ConsistOf(f.owners.CRD()))

		By("waking dependents when the kind comes and goes with no object")
		f.install(ctx, f.owners)
		Eventually(r.finding("cog")).Should(Equal("orphaned"))
		f.remove(ctx, f.owners)
		Eventually(r.finding("cog")).Should(lacksOwners)
		Expect(r.gate.Get(ctx, f.key("ann"), &owner{})).To(beUnavailable(f.owners, gate.ReasonNotServed))
		Expect(r.gate.List(ctx, &ownerList{})).To(beUnavailable(f.owners, gate.ReasonNotServed))

		By("mapping its events once it is back")
		f.install(ctx, f.owners)
		f.put(ctx, f.owners, "ann", spec{"size": 1})
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		f.put(ctx, f.owners, "ann", spec{"size": 2})
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))

		By("never taking its objects for deleted when it is withdrawn")
		destroyed := r.destroyed.count("cog")
		f.define(ctx, crdOf(f.owners, servingOnly()))
		Eventually(r.finding("cog")).Should(lacksOwners)
		f.install(ctx, f.owners)
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
		Expect(r.destroyed.count("cog")).To(Equal(destroyed))
		Expect(r.activations.count("")).To(Equal(1))
	})

	Describe("when an optional kind is slow to load", func() {
		var r *replica
		var slow *faultproxy.Rule
		BeforeEach(func(ctx SpecContext) {
			f.install(ctx, f.widgets, f.owners)
			f.put(ctx, f.owners, "ann", spec{"size": 1})
			f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
			r = f.newReplica()
			slow = r.connect().Inject(faultproxy.Resource("owners"), faultproxy.Hang())
		})

		It("holds the controller back, so that a restart reports no wait", func() {
			r.start().awaitReady(f.widgets)
			Consistently(r.controllerStatus).
				Should(And(HaveField("State", gate.Waiting), HaveField("Reason", gate.ReasonWarmingUp)))
			Expect(r.reconciles.count("cog")).To(BeZero())
			slow.Lift()
			Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		})

		It("does not hold it back for long", func() {
			r.options.Timing.Warmup = poll
			r.start()
			Eventually(r.finding("cog")).Should(ContainSubstring(f.owners.CRD() + " are being loaded"))
			slow.Lift()
			Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		})
	})
})
