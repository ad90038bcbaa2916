package arm_test

import (
	"context"
	"errors"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clocks "k8s.io/utils/clock/testing"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// jumpingClock jumps to the end of every wait.
type jumpingClock struct{ *clocks.FakeClock }

func (c jumpingClock) After(d time.Duration) <-chan time.Time {
	defer c.Step(d)
	return c.FakeClock.After(d)
}

var _ = Describe("Under Azure's limits", func() {
	var began time.Time
	table := group.Child(arm.RouteTables, "routes")
	jumping := func() *arm.Client {
		return arm.NewConnector(arm.Options{Transport: azure, Clock: jumpingClock{clock}}).Client(arm.Public,
			azure.Credential(azuresim.ClientID))
	}
	read := func(c *arm.Client) { must(c.Get(ctx, group)) }
	BeforeEach(func() {
		azure.Configure(func(o *azuresim.Options) { o.RateLimits = true })
		began = clock.Now()
	})

	DescribeTable("a client is never refused, and takes little longer than they demand",
		func(count int, demanded time.Duration, request func(*arm.Client)) {
			c := jumping()
			for range count {
				request(c)
			}
			Expect(azure.Requests("")).
				To(And(HaveLen(count), HaveEach(HaveField("Status", Not(Equal(http.StatusTooManyRequests))))))
			Expect(clock.Since(began)).To(BeNumerically("~", demanded, demanded/3))
		},
		Entry("in reads", 500, 10*time.Second, read),
		Entry("in deletes", 400, 20*time.Second, func(c *arm.Client) {
			must(c.Delete(ctx, group.Child(arm.Disks, "missing")))
		}),
		Entry("in Network's writes", 2000, 300*time.Second, func(c *arm.Client) { must(c.Delete(ctx, table)) }),
	)

	It("two clients of one identity make room for each other", func() {
		first := jumping()
		second := jumping()
		for range 300 {
			read(first)
			read(second)
		}
	})

	It("a client does not wait where Azure allows more", func() {
		azure.Configure(func(o *azuresim.Options) { o.RateLimits = false })
		c := jumping()
		for range 500 {
			read(c)
		}
		Expect(clock.Now()).To(Equal(began))
	})

	It("a subscription that has no requests to spare tells each caller a later time to try again", func() {
		for range 225 {
			Expect(client.Backlog(azuresim.SubscriptionID)).To(Succeed())
			read(client)
		}
		first, _ := errors.AsType[*arm.Error](client.Backlog(azuresim.SubscriptionID))
		Expect(first).To(HaveField("Class", arm.Throttled))
		Expect(client.Backlog(azuresim.SubscriptionID)).
			To(HaveField("RetryAfter", BeNumerically(">", first.RetryAfter)))
		Expect(client.Backlog("22222222-2222-3333-4444-555555555555")).To(Succeed())

		clock.Step(first.RetryAfter)
		Expect(client.Backlog(azuresim.SubscriptionID)).To(Succeed())
	})

	It("a request that waits holds up no other subscription, and can be cancelled", func() {
		for range 225 {
			read(client)
		}
		waiting, cancel := context.WithCancel(ctx)
		ended := make(chan error)
		go func() {
			_, err := client.Get(waiting, group)
			ended <- err
		}()
		Eventually(clock.HasWaiters).WithTimeout(time.Minute).Should(BeTrue())
		must(client.Get(ctx, arm.GroupID("22222222-2222-3333-4444-555555555555", "demo")))

		cancel()
		Expect(<-ended).To(MatchError(context.Canceled))
		Expect(azure.Requests(azuresim.SubscriptionID)).To(HaveLen(225))
	})
})
