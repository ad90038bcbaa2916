package arm_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A client", func() {
	table := group.Child(arm.RouteTables, "routes")
	body := []byte(`{"location":"westus2"}`)

	It("follows an operation to its failure, which comes as a 200", func() {
		azure.Delay(azuresim.Match{}, time.Minute)
		azure.FailOperations(azuresim.Match{}, azuresim.AllocationFailed())
		receipt := must(client.Put(ctx, table, body, arm.Live{}))
		Expect(receipt.Live.Busy()).To(BeTrue())
		Expect(client.Poll(ctx, receipt.Operation)).To(HaveField("Ended", false))

		clock.Step(time.Minute)
		Expect(client.Poll(ctx, receipt.Operation)).
			To(And(HaveField("Ended", true), HaveField("Failure.Class", arm.Capacity)))
		Expect(must(client.Get(ctx, table)).Failed()).To(BeTrue())
		Expect(azure.Requests("")).To(HaveEach(HaveField("UserAgent", HaveSuffix("cluster-api-provider-azure/v2.0.0"))))
	})

	It("lets go of an operation that Azure has forgotten", func() {
		receipt := must(client.Put(ctx, table, body, arm.Live{}))
		azure.ExpirePolls(azuresim.Match{})
		Expect(client.Poll(ctx, receipt.Operation)).To(Equal(arm.Progress{Ended: true, Lost: true}))
	})

	It("writes only over what it has read", func() {
		Expect(azure.Seed(azuresim.Resource{"id": table.String()})).To(Succeed())
		read := must(client.Get(ctx, table))
		Expect(azure.Update(table.String(), func(r azuresim.Resource) { r.SetTag("a", "b") })).To(Succeed())

		for _, basis := range []arm.Live{read, {}} {
			_, err := client.Put(ctx, table, body, basis)
			Expect(arm.Is(err, arm.Conflict)).To(BeTrue(), "got %v", err)
		}
	})

	It("lists through empty pages", func() {
		azure.Configure(func(o *azuresim.Options) { o.PageSize, o.EmptyPages = 2, true })
		for i := range 5 {
			Expect(azure.Seed(azuresim.Resource{"id": group.Child(arm.Disks, fmt.Sprint("disk-", i)).String()})).
				To(Succeed())
		}
		Expect(client.Contents(ctx, group)).To(HaveLen(5))
		Expect(client.List(ctx, group, arm.Disks, nil)).To(HaveLen(5))
	})

	It("lists a zone's record sets and its links apart", func() {
		zone := group.Child(arm.DNSZones, "demo.internal")
		network := group.Child(arm.Networks, "net")
		Expect(client.Records(ctx, zone)).Error().To(HaveField("Class", arm.NotFound))

		record := zone.Child(arm.DNSRecordsA, "api")
		link := zone.Child(arm.DNSLinks, "net")
		for _, id := range []arm.ID{network, zone, record, link} {
			Expect(azure.Seed(azuresim.Resource{"id": id.String()})).To(Succeed())
		}
		Expect(client.Records(ctx, zone)).
			To(ConsistOf(HaveField("ID", record), HaveField("ID", zone.Child(arm.DNSRecordsSOA, "@"))))
		Expect(client.List(ctx, zone, arm.DNSLinks, nil)).To(ConsistOf(HaveField("ID", link)))
	})

	DescribeTable("sends its token to no other host",
		func(link string) {
			server := &canned{
				status: http.StatusAccepted, header: http.Header{"Azure-Asyncoperation": {link}, "Location": {link}},
			}
			Expect(clientOver(server).Delete(ctx, vm)).To(HaveField("Operation", BeNil()))

			server.status = http.StatusTemporaryRedirect
			Expect(clientOver(server).Get(ctx, vm)).Error().To(HaveOccurred())

			server.status = http.StatusOK
			server.body = fmt.Sprintf(`{"value":[],"nextLink":%q}`, link)
			Expect(clientOver(server).Contents(ctx, group)).Error().To(MatchError(HavePrefix("ForeignLink")))
			Expect(clientOver(server).Catalog(ctx, "s", "westus2")).Error().To(MatchError(HavePrefix("ForeignLink")))

			Expect(server.urls).To(And(HaveLen(4), HaveEach(HavePrefix("https://management.azure.com/subscriptions/"))))
		},
		Entry(nil, "https://example.com/next"),
		Entry(nil, "https://management.azure.com.example.com/next"),
		Entry(nil, "https://management.azure.com@example.com/next"),
		Entry(nil, "https://notmanagement.azure.com/next"),
		Entry(nil, "https://management.azure.com:8443/next"),
		Entry(nil, "http://management.azure.com/next"),
		Entry(nil, "https://management.chinacloudapi.cn/next"),
	)

	Describe("that is told to slow down", func() {
		elsewhere := arm.GroupID("22222222-2222-3333-4444-555555555555", "demo")
		reaches := func(id arm.ID) bool {
			before := len(azure.Requests(""))
			_, _ = client.Get(ctx, id) // only whether it was sent matters
			return len(azure.Requests("")) > before
		}

		DescribeTable("keeps away for as long as it was told",
			func(answer azuresim.Error, hold time.Duration, wholeSubscription bool) {
				azure.Refuse(azuresim.Match{Times: 1}, answer)
				Expect(reaches(vm)).To(BeTrue())

				clock.Step(hold - time.Second)
				Expect(reaches(vm)).To(BeFalse())
				Expect(client.Get(ctx, vm)).Error().To(HaveField("RetryAfter", time.Second))
				Expect(reaches(table)).To(Equal(!wholeSubscription))
				Expect(reaches(elsewhere)).To(BeTrue())

				clock.Step(time.Second)
				Expect(reaches(vm)).To(BeTrue())
			},
			Entry("from a subscription", azuresim.Throttled(time.Minute), time.Minute, true),
			Entry("or for 30 s if it was not", azuresim.Throttled(0), 30*time.Second, true),
			Entry("from a busy resource", azuresim.Busy(12*time.Second), 12*time.Second, false),
			Entry("from a VM that has used up its own limit", azuresim.Error{
				Status: 429, Code: "OperationNotAllowed", RetryAfter: time.Minute,
				Details: []azuresim.Error{
					{
						Code:    "TooManyRequests",
						Target:  "UpdateVMResource",
						Message: `{"operationGroup":"UpdateVMResource"}`,
					},
				},
			}, time.Minute, false),
		)
	})

	Describe("that is asked for a region's catalog", func() {
		It("reads it once for all who ask, and again after an hour", func() {
			var askers sync.WaitGroup
			for range 10 {
				askers.Go(func() { _, _ = client.Catalog(ctx, azuresim.SubscriptionID, "West US 2") })
			}
			askers.Wait()
			catalog := must(client.Catalog(ctx, azuresim.SubscriptionID, "westus2"))
			Expect(azure.Requests("")).To(HaveLen(1))

			Expect(catalog.Zones).To(Equal([]string{"1", "2", "3"}))
			size, _ := catalog.Size("standard_d2s_V3")
			Expect(size).To(And(HaveField("VCPUs", 2.0), HaveField("MemoryGB", 8.0),
				HaveField("AcceleratedNetworking", true), HaveField("Confidential", false)))

			clock.Step(time.Hour)
			must(client.Catalog(ctx, azuresim.SubscriptionID, "westus2"))
			Expect(azure.Requests("")).To(HaveLen(2))
		})

		It("keeps the old one while Azure gives no new one, and asks again after a minute", func() {
			old := must(client.Catalog(ctx, azuresim.SubscriptionID, "westus2"))
			outage := azure.Refuse(azuresim.Match{Scope: azuresim.SubscriptionID},
				azuresim.Error{Status: http.StatusInternalServerError, Code: "InternalServerError"})
			clock.Step(time.Hour)
			for range 3 {
				Expect(client.Catalog(ctx, azuresim.SubscriptionID, "westus2")).To(BeIdenticalTo(old))
			}
			Expect(outage.Hits()).To(Equal(1))

			outage.Lift()
			clock.Step(time.Minute)
			Expect(client.Catalog(ctx, azuresim.SubscriptionID, "westus2")).NotTo(BeIdenticalTo(old))
		})

		It("serves the old one for as long as the request for a new one hangs", func() {
			old := must(client.Catalog(ctx, azuresim.SubscriptionID, "westus2"))
			answer := make(chan struct{})
			hung := azure.Before(azuresim.Match{Scope: azuresim.SubscriptionID}, func(azuresim.Request) { <-answer })
			clock.Step(time.Hour)
			var first sync.WaitGroup
			first.Go(func() { _, _ = client.Catalog(ctx, azuresim.SubscriptionID, "westus2") })
			defer first.Wait()
			defer close(answer)
			Eventually(hung.Hits).WithTimeout(time.Minute).Should(Equal(1))

			clock.Step(2 * time.Minute)
			Expect(client.Catalog(ctx, azuresim.SubscriptionID, "westus2")).To(BeIdenticalTo(old))
		})

		It("does not hold a caller that has been stopped while another's request hangs", func() {
			answer := make(chan struct{})
			hung := azure.Before(azuresim.Match{Scope: azuresim.SubscriptionID}, func(azuresim.Request) { <-answer })
			var first sync.WaitGroup
			first.Go(func() { _, _ = client.Catalog(ctx, azuresim.SubscriptionID, "westus2") })
			defer first.Wait()
			defer close(answer)
			Eventually(hung.Hits).WithTimeout(time.Minute).Should(Equal(1))

			stopped, stop := context.WithCancel(ctx)
			stop()
			Expect(client.Catalog(stopped, azuresim.SubscriptionID, "westus2")).Error().To(MatchError(context.Canceled))
		})

		It("leaves out the zones that are closed to every size", func() {
			server := &canned{status: http.StatusOK, body: `{"nextLink":null,"value":[
				{"resourceType":"virtualMachines","name":"A","locationInfo":[{"zones":["3","1"]}],
				 "restrictions":[{"type":"Zone","restrictionInfo":{"zones":["1"]}}]},
				{"resourceType":"virtualMachines","name":"B","locationInfo":[{"zones":["2"]}],
				 "restrictions":[{"type":"Location"}]},
				{"resourceType":"disks","name":"C","locationInfo":[{"zones":["4"]}]}]}`}
			Expect(clientOver(server).Catalog(ctx, "s", "it's")).To(HaveField("Zones", []string{"3"}))
			Expect(server.urls).To(ConsistOf(HaveSuffix("$filter=location+eq+%27it%27%27s%27")))
		})

		It("does not keep one that was cut short", func() {
			server := &canned{status: http.StatusOK, body: `{"value":[{"resourceType":"virtualMachines","name":"A"}`}
			Expect(clientOver(server).Catalog(ctx, "s", "westus2")).Error().To(HaveField("Class", arm.Outage))
		})
	})
})
