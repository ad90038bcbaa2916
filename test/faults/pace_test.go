package faults_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Waiting", func() {
	var (
		w      *world
		c      *cluster
		vmPuts = azuresim.Match{Type: azuresim.VirtualMachines, Method: http.MethodPut}
	)
	BeforeEach(func() {
		w, c = newWorld(azuresim.Options{}), newCluster("")
		w.add(c)
		w.settle()
		w.azure.ForgetRequests("")
	})
	gaps := func(log azuresim.Log) (between []time.Duration) {
		for i := 1; i < len(log); i++ {
			between = append(between, log[i].Time.Sub(log[i-1].Time))
		}
		return between
	}

	DescribeTable("backs off with the age of a problem",
		func(lasting, longest time.Duration) {
			w.azure.Refuse(vmPuts, azuresim.QuotaExceeded())
			w.add(c.newMachine("demo-0", false, ""))
			w.runFor(lasting)

			Expect(gaps(w.azure.Requests("").Matching(vmPuts))).To(And(
				HaveEach(And(BeNumerically(">=", 15*time.Second), BeNumerically("<=", longest))),
				ContainElement(BeNumerically(">", longest/2)),
			))
		},
		Entry("so that a short one clears within 30 s", 2*time.Minute, 30*time.Second),
		Entry("and never beyond five minutes", 3*time.Hour, 5*time.Minute),
	)

	It("makes no request for as long as a throttled poll was told, however often it is woken", func() {
		throttling := w.azure.Throttle(azuresim.Match{OnlyPolls: true}, time.Minute)
		w.add(c.newMachine("demo-0", false, ""))
		for range 90 {
			w.runFor(time.Second)
			w.wake()
		}
		w.settle()

		Expect(throttling.Hits()).To(Equal(1))
		Expect(gaps(w.azure.Requests(""))).To(ContainElement(BeNumerically(">=", time.Minute)))
		Expect(w.azure.Requests("").Matching(vmPuts)).To(HaveLen(1))
	})

	It("sends an update again that failed unseen, and leaves no mark on the resource", func() {
		c = newCluster("networkSpec: {apiServerLB: {type: Internal}}")
		w = newWorld(azuresim.Options{})
		w.add(c)
		w.settle()
		zones := azuresim.Match{Type: azuresim.PrivateDNSZones, Times: 1}
		w.azure.ExpirePolls(zones)
		zones.Method = http.MethodPut
		w.azure.Before(zones, func(r azuresim.Request) { _ = w.azure.Update(r.ID, func(azuresim.Resource) {}) }) // a stale ETag fails its operation

		set(&c.Spec, "additionalTags: {team: blue}")
		w.wake()
		w.settle()

		Expect(w.azure.List("", azuresim.PrivateDNSZones)[0].Tags()).To(HaveKey("team"))
	})

	DescribeTable("gets past the poll of a deletion that",
		func(answer azuresim.Error) {
			w.azure.Refuse(azuresim.Match{OnlyPolls: true, If: func(r azuresim.Request) bool { return r.Type == azuresim.ResourceGroups }}, answer)
			w.delete()
			w.runFor(time.Hour)
			Expect(w.living()).To(BeEmpty())
		},
		Entry("fails for good", azuresim.HTMLError()),
		Entry("reports an internal error as the outcome", azuresim.Error{
			Status: http.StatusConflict, Code: "ResourceGroupDeletionBlocked", Details: []azuresim.Error{{Code: "InternalServerError"}},
		}),
	)

	It("holds only the resource that is busy", func() {
		w.azure.Refuse(azuresim.Match{Name: "demo-0-nic", Method: http.MethodPut, Times: 1}, azuresim.Busy(4*time.Minute))
		held, free := c.newMachine("demo-0", false, ""), c.newMachine("demo-1", false, "")
		w.add(held, free)

		w.runFor(3 * time.Minute)
		Expect(held.Spec.ProviderID).To(BeEmpty())
		Expect(free.Spec.ProviderID).NotTo(BeEmpty())
		Expect(w.azure.Requests("").Matching(azuresim.Match{Name: "demo-0-nic", Writes: true})).To(HaveLen(1))

		w.runFor(2 * time.Minute)
		Expect(held.Spec.ProviderID).NotTo(BeEmpty())
	})
})
