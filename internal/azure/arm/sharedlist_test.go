package arm_test

import (
	"fmt"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A shared list", func() {
	lists := azuresim.Match{If: func(r azuresim.Request) bool { return strings.HasSuffix(r.ID, string(r.Type)) }}
	seed := func(t arm.Type, prefix string, count int) (ids []arm.ID) {
		for i := range count {
			ids = append(ids, group.Child(t, fmt.Sprintf("%s-%02d", prefix, i)))
			Expect(azure.Seed(azuresim.Resource{"id": ids[i].String()})).To(Succeed())
		}
		return ids
	}
	// resync asks for each in turn, some minutes after the last, and returns what was not found.
	resync := func(ids []arm.ID) (missed []arm.ID) {
		last := clock.Now()
		clock.Step(10 * time.Minute)
		azure.ForgetRequests("")
		for _, id := range ids {
			if live, found := client.Listed(ctx, id, last); !found {
				missed = append(missed, id)
			} else {
				Expect(live.ID.Is(id)).To(BeTrue())
			}
		}
		return missed
	}

	It("is not made for one caller", func() {
		vms := seed(arm.VMs, "ours", 1)
		Expect(resync(vms)).To(Equal(vms))
		Expect(azure.Requests("")).To(BeEmpty())
	})

	It("is read once for all who ask together", func() {
		var askers sync.WaitGroup
		for _, id := range seed(arm.VMs, "ours", 20) {
			askers.Go(func() { client.Listed(ctx, id, time.Time{}) })
		}
		askers.Wait()
		Expect(azure.Requests("").IDs()).To(ConsistOf(
			"/subscriptions/"+azuresim.SubscriptionID+"/providers/"+string(arm.VMs),
			group.String()+"/providers/"+string(arm.VMs)))
	})

	It("leaves to a read what is stopped, busy, failed or missing", func() {
		vms := seed(arm.VMs, "ours", 7)
		Expect(azure.SetPowerState(vms[1].String(), azuresim.Deallocated)).To(Succeed())
		must(azure.UpdateSlowly(vms[2].String()))
		Expect(azure.Fail(vms[3].String(), azuresim.AllocationFailed())).To(Succeed())
		Expect(azure.Delete(vms[4].String())).To(Succeed())
		Expect(resync(vms)).To(Equal(vms[:5]))
	})

	It("serves nobody who has read since it was begun, nor another identity, nor for more than two minutes", func() {
		nics := seed(arm.NetworkInterfaces, "ours", 4)
		found := func(c *arm.Client, since time.Time) bool {
			_, found := c.Listed(ctx, nics[3], since)
			return found
		}
		Expect(resync(nics)).To(Equal(nics[:1]))
		Expect(found(clientOver(azure), time.Time{})).To(BeFalse())
		Expect(found(client.At("2024-01-01"), time.Time{})).To(BeFalse())
		Expect(found(client, time.Time{})).To(BeTrue())
		Expect(found(client, clock.Now())).To(BeFalse())

		Expect(resync(nics)).To(Equal(nics[:1]))
		clock.Step(3 * time.Minute)
		Expect(found(client, time.Time{})).To(BeFalse())
	})

	It("costs a small cluster in a large subscription a page for each machine, once an hour", func() {
		azure.Configure(func(o *azuresim.Options) { o.PageSize = 2 })
		seed(arm.VMs, "other", 20)
		vms := seed(arm.VMs, "small", 3)
		var pages []int
		for range 10 {
			Expect(resync(vms)).To(Equal(vms))
			pages = append(pages, len(azure.Requests("")))
		}
		Expect(pages).To(Equal([]int{2, 0, 0, 0, 0, 0, 0, 0, 2, 0}))
	})

	DescribeTable("that is throttled closes the subscription",
		func(answer azuresim.Error, closed bool) {
			vms := seed(arm.VMs, "ours", 2)
			azure.Refuse(lists, answer)
			resync(vms)
			_, err := client.Get(ctx, vms[0])
			Expect(arm.Is(err, arm.Throttled)).To(Equal(closed))
		},
		Entry("if Resource Manager says so", azuresim.Throttled(time.Minute), true),
		Entry("but not for Compute's limit on lists", azuresim.Error{
			Status:     429,
			Code:       "OperationNotAllowed",
			RetryAfter: time.Minute,
			Details:    []azuresim.Error{{Code: "TooManyRequests", Target: "HighCostGet"}},
		}, false),
	)

	It("that hangs keeps only its own caller waiting", Label("full"), func() {
		nics := seed(arm.NetworkInterfaces, "ours", 3)
		proceed := make(chan struct{})
		hanging := azure.Before(lists, func(azuresim.Request) { <-proceed })
		var asking sync.WaitGroup
		asking.Go(func() {
			client.Listed(ctx, nics[0], time.Time{})
			client.Listed(ctx, nics[1], time.Time{})
		})
		Eventually(hanging.Hits).WithTimeout(time.Minute).Should(Equal(1))

		_, found := client.Listed(ctx, nics[2], time.Time{})
		close(proceed)
		asking.Wait()
		Expect(found).To(BeFalse())
	})

	DescribeTable("that fails is tried again",
		func(answer azuresim.Error, atNextResync int) {
			nics := seed(arm.NetworkInterfaces, "ours", 5)
			refusing := azure.Refuse(lists, answer)
			Expect(resync(nics)).To(Equal(nics))
			Expect(refusing.Hits()).To(Equal(1))

			refusing.Lift()
			Expect(resync(nics)).To(HaveLen(atNextResync))
			clock.Step(time.Hour)
			Expect(resync(nics)).To(HaveLen(1))
		},
		Entry("at the next resync, after an outage", azuresim.HTMLError(), 1),
		Entry("after an hour, if it is forbidden", azuresim.MissingRole(), 5),
	)
})
