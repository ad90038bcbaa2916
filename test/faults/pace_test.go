package faults_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// gaps are the times between one request and the next.
func gaps(log azuresim.Log) (between []time.Duration) {
	for i := 1; i < len(log); i++ {
		between = append(between, log[i].Time.Sub(log[i-1].Time))
	}
	return between
}

var _ = Describe("Waiting", func() {
	var f *virtualFixture
	vmPuts := azuresim.Match{Type: azuresim.VirtualMachines, Method: http.MethodPut}
	BeforeEach(func() {
		f = newFixture(azuresim.Options{})
		f.Cluster("")
		f.settle()
		f.Azure.ForgetRequests("")
	})

	DescribeTable("backs off with the age of a problem",
		func(lasting, longest time.Duration) {
			f.Azure.Refuse(vmPuts, azuresim.QuotaExceeded())
			f.newWorker("demo-0", "")
			f.runFor(lasting)

			Expect(gaps(f.requests(vmPuts))).To(And(
				HaveEach(And(BeNumerically(">=", 15*time.Second), BeNumerically("<=", longest))),
				ContainElement(BeNumerically(">", longest/2)),
			))
		},
		Entry("so that a short one clears within 30 s", 2*time.Minute, 30*time.Second),
		Entry("and never beyond five minutes", 3*time.Hour, 5*time.Minute),
	)

	It("makes no request for as long as a throttled poll was told, however often the object is edited", func() {
		throttling := f.Azure.Throttle(azuresim.Match{OnlyPolls: true}, time.Minute)
		machine := f.newWorker("demo-0", "")
		for range 45 {
			for _, sameMeaning := range []string{"false", "null"} {
				f.runFor(time.Second)
				f.Patch(machine, "spec: {enableIPForwarding: %s}", sameMeaning)
				f.virtual.Resync()
			}
		}
		f.settle()

		Expect(throttling.Hits()).To(Equal(1))
		Expect(gaps(f.Azure.Requests(""))).To(ContainElement(BeNumerically(">=", time.Minute)))
		Expect(f.requests(vmPuts)).To(HaveLen(1))
	})

	DescribeTable("gets past the poll of a deletion that",
		func(answer azuresim.Error) {
			f.Azure.Refuse(azuresim.Match{OnlyPolls: true, Type: azuresim.ResourceGroups}, answer)
			f.deleteCluster(atOnce)
			f.runFor(time.Hour)
			Expect(f.infrastructure()).To(BeEmpty())
		},
		Entry("fails for good", azuresim.HTMLError()),
		Entry("reports an internal error as the outcome", azuresim.Error{
			Status:  http.StatusConflict,
			Code:    "ResourceGroupDeletionBlocked",
			Details: []azuresim.Error{{Code: "InternalServerError"}},
		}),
	)

	It("holds only the resource that is busy", func() {
		nicWrites := azuresim.Match{Name: "demo-0-nic", Writes: true, Times: 1}
		f.Azure.Refuse(nicWrites, azuresim.Busy(4*time.Minute))
		held := f.newWorker("demo-0", "")
		free := f.newWorker("demo-1", "")

		f.runFor(3 * time.Minute)
		Expect(fixture.Fresh(f.Fixture, held).Spec.ProviderID).To(BeEmpty())
		Expect(fixture.Fresh(f.Fixture, free).Spec.ProviderID).NotTo(BeEmpty())
		Expect(f.requests(nicWrites)).To(HaveLen(1))

		f.runFor(2 * time.Minute)
		Expect(fixture.Fresh(f.Fixture, held).Spec.ProviderID).NotTo(BeEmpty())
	})

	DescribeTable("polls an operation that lasts 20 minutes at a bounded rate",
		func(retryAfterScale float64, fewest, most int) {
			f.Azure.Configure(func(o *azuresim.Options) { o.RetryAfterScale = retryAfterScale })
			f.Azure.Hold(azuresim.Match{Type: azuresim.VirtualMachines})
			f.newWorker("demo-0", "")
			f.runFor(20 * time.Minute)

			polls := len(f.requests(azuresim.Match{Type: azuresim.VirtualMachines, OnlyPolls: true}))
			Expect(polls).To(And(BeNumerically(">=", fewest), BeNumerically("<=", most)))
		},
		Entry("every 5 s if Azure asks for every second", 0.001, 230, 250),
		Entry("every 5 minutes if it asks for days", 100_000.0, 3, 4),
	)
})

var _ = It("sends an update again whose failure no poll has shown", func() {
	f := newFixture(azuresim.Options{})
	cluster := f.Cluster("networkSpec: {apiServerLB: {type: Internal}}")
	f.settle()
	zones := azuresim.Match{Type: azuresim.PrivateDNSZones, Times: 1}
	f.Azure.ExpirePolls(zones)
	zones.Method = http.MethodPut
	// A zone accepts a write with a stale ETag, and then fails its operation.
	f.Azure.Before(zones, func(r azuresim.Request) { _ = f.Azure.Update(r.ID, func(azuresim.Resource) {}) })

	f.Patch(cluster, "spec: {additionalTags: {team: blue}}")
	f.settle()

	Expect(f.Azure.List("", azuresim.PrivateDNSZones)[0].Tags()).To(HaveKey("team"))
})

var _ = Describe("A network whose parts take 3 s each", func() {
	It("is not held up by polls that Azure sets ten seconds apart, and gets none early", func() {
		f := newFixture(azuresim.Options{OperationDuration: 3 * time.Second})
		began := f.virtual.Clock.Now()
		f.Cluster("")
		f.settle()

		Expect(f.virtual.Clock.Since(began)).To(Equal(9*time.Second), "an address, its gateway and their subnet")
		Expect(f.requests(azuresim.Match{Type: azuresim.NATGateways, OnlyPolls: true})).To(BeEmpty())
	})
})
