package azuresim_test

import (
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Operations", func() {
	It("answers asynchronously by default and has finished by the next request", func() {
		f := withNetwork(Options{})
		started := f.mustPut(nsg, located())
		Expect(started.Body.State()).To(Equal("Updating"))
		Expect(started.Header.Get("Retry-After")).To(Equal("0"))
		Expect(len(started.operation())).To(BeNumerically("~", 3200, 200))
		Expect(f.get(nsg).Body.State()).To(Equal("Succeeded"))
	})

	It("shows the requested properties until the clock ends the operation", func() {
		f := withNetwork(Options{OperationDuration: time.Minute, RetryAfterScale: 0.5})
		started := f.mustPut(subnet, subnetBody("10.0.0.0/20"))
		Expect(started.Header.Get("Retry-After")).To(Equal("2"))
		f.clock.Step(59 * time.Second)
		Expect(f.get(subnet).Body.Text("properties.addressPrefix")).To(Equal("10.0.0.0/20"))
		Expect(f.get(vnet).Body.State()).To(Equal("Updating"))
		Expect(f.statusOf(started)).To(Equal("InProgress"))
		Expect(f.Running(group)).To(ConsistOf(subnet))
		end, ok := f.NextCompletion()
		Expect(ok).To(BeTrue())
		f.clock.SetTime(end)
		Expect(f.statusOf(started)).To(Equal("Succeeded"))
		Expect(f.get(vnet).Body.State()).To(Equal("Succeeded"))
	})

	It("takes the duration from a fault, else the type, else the options", func() {
		f := withNetwork(Options{
			OperationDuration: time.Second, Durations: map[Type]time.Duration{PublicIPs: time.Minute},
		})
		f.Delay(Match{Name: "slow"}, time.Hour)
		slow := PublicIPs.ID(group, "slow")
		f.mustPut(nsg, located())
		f.mustPut(ip, ipBody())
		f.mustPut(slow, ipBody())
		Expect(f.mustPut(nic, nicBody()).operation()).To(BeEmpty())
		f.clock.Step(time.Second)
		Expect(f.Running("")).To(ConsistOf(ip, slow))
		f.clock.Step(time.Minute)
		Expect(f.Running("")).To(ConsistOf(slow))
	})

	It("does not know a polling URL that has lost its signature", func() {
		f := withNetwork(Options{})
		bare, _, _ := strings.Cut(f.mustPut(nsg, located()).operation(), "&")
		Expect(f.get(bare)).To(beRefused(404, "NotFound"))
	})

	DescribeTable("takes one write at a time under a network", func(variants Variants, status int, code string) {
		f := withNetwork(Options{OperationDuration: time.Second, Variants: variants})
		f.mustPut(Subnets.ID(vnet, "a"), subnetBody("10.0.1.0/24"))
		Expect(f.put(Subnets.ID(vnet, "b"), subnetBody("10.0.2.0/24"))).To(beRefused(status, code))
		Expect(f.delete(vnet)).To(beRefused(status, code))
		f.clock.Step(time.Second)
		Expect(f.put(Subnets.ID(vnet, "b"), subnetBody("10.0.2.0/24"))).To(beAccepted())
	},
		Entry("with 429", Variants{}, 429, "RetryableError"),
		Entry("with 409", Variants{BusyConflicts: true}, 409, "AnotherOperationInProgress"),
		Entry("even where a write supersedes", Variants{Supersede: true}, 429, "RetryableError"),
	)

	It("can let a newer Network write cancel an older one", func() {
		f := withNetwork(Options{OperationDuration: time.Second, Variants: Variants{Supersede: true}})
		older := f.mustPut(ip, ipBody())
		newer := f.mustPut(ip, ipBody())
		Expect(f.get(older.operation()).Body.Text("error.details.0.code")).
			To(Equal("CanceledAndSupersededDueToAnotherOperation"))
		f.clock.Step(time.Second)
		Expect(f.statusOf(newer)).To(Equal("Succeeded"))
		Expect(f.Get(ip).Text("properties.ipAddress")).To(HavePrefix("203.0.113."))
	})

	It("can update a VM with nothing to poll", func() {
		f := withNetwork(Options{Variants: Variants{UnannouncedVMUpdates: true}})
		Expect(f.machine().operation()).NotTo(BeEmpty())
		updated := f.mustPut(vm, vmBody())
		Expect(updated.Body.State()).To(Equal("Updating"))
		Expect(updated.operation()).To(BeEmpty())
	})

	It("lets a deletion preempt a VM's creation, and refuses a PUT meanwhile", func() {
		f := withNetwork(Options{OperationDuration: time.Minute})
		creation := f.machine()
		deletion := f.delete(vm)
		Expect(f.get(creation.operation()).Body.Text("error.code")).To(Equal("OperationPreempted"))
		Expect(f.put(vm, vmBody())).To(beRefused(409, "OperationNotAllowed"))
		Expect(f.delete(vm).operation()).To(Equal(deletion.operation()))
		Expect(f.get(deletion.Header.Get("Location")).Status).To(Equal(202))
		f.clock.Step(time.Minute)
		Expect(f.get(deletion.Header.Get("Location")).Status).To(Equal(200))
		Expect(f.Deleted(vm)).To(Equal(1))
	})
})

var _ = Describe("Deleting a group", func() {
	It("takes its content, and refuses writes meanwhile", func() {
		f := withNetwork(Options{Durations: map[Type]time.Duration{ResourceGroups: time.Minute}})
		f.machine()
		f.mustPut(RoleAssignments.ID(Type("Microsoft.KeyVault/vaults").ID(group, "vault"), ClientID),
			with(Resource{}, "properties", Resource{
				"principalId":      ClientID,
				"principalType":    "User",
				"roleDefinitionId": "/providers/Microsoft.Authorization/roleDefinitions/" + TenantID,
			}))
		Expect(f.delete(group).Status).To(Equal(202))
		Expect(f.get(group).Body.State()).To(Equal("Deleting"))
		Expect(f.get(vm).Status).To(Equal(200))
		Expect(f.put(nsg, located())).To(beRefused(409, "ResourceGroupBeingDeleted"))
		Expect(f.put(group, located())).To(beRefused(409, "ResourceGroupBeingDeleted"))
		Expect(f.delete(group).Status).To(Equal(202))
		f.clock.Step(time.Minute)
		Expect(f.Snapshot("")).To(BeEmpty())
		Expect(f.Deleted(disk)).To(Equal(1))
		Expect(f.delete(group)).To(beRefused(404, "ResourceGroupNotFound"))
		f.Configure(func(o *Options) { o.Variants.MissingGroupsDeleteQuietly = true })
		Expect(f.delete(group).Status).To(Equal(204))
	})

	It("fails at the end, and keeps what another group uses", func() {
		f := withNetwork(Options{})
		Expect(f.Seed(Resource{"id": nsg},
			with(nicBody(), "id", NetworkInterfaces.ID(GroupID(SubscriptionID, "other"), "nic")))).To(Succeed())
		Expect(f.get(f.delete(group).Header.Get("Location"))).To(beRefused(409, "ResourceGroupDeletionBlocked"))
		Expect(ids(f.List(group))).To(ConsistOf(group, vnet, subnet))
		Expect(f.Get(group).State()).To(Equal("Succeeded"))
	})
})

var _ = Describe("Lists", func() {
	walk := func(f *fixture, link string) (pages [][]string) {
		for link != "" {
			page := f.get(link).Body
			pages = append(pages, ids(page.Items("value")))
			link = page.Text("nextLink")
		}
		return pages
	}

	It("come in small pages, with empty ones between", func() {
		f := withNetwork(Options{PageSize: 2, EmptyPages: true})
		Expect(f.Seed(Resource{"id": nsg}, Resource{"id": ip})).To(Succeed())
		Expect(walk(f, group+"/resources")).To(Equal([][]string{{}, {nsg, ip}, {}, {vnet}, {}}))
	})

	It("give tags and no properties in the generic list, and filter by tag", func() {
		f := withNetwork(Options{})
		f.machine("tags", Resource{"Owner": "it's me"})
		entry := f.get(group + "/resources").Body.Items("value.vm")[0]
		Expect(entry.Tags()).To(HaveKeyWithValue("Owner", "it's me"))
		Expect(entry).NotTo(HaveKey("properties"))
		Expect(walk(f,
			group+"/resources?api-version=2021-04-01&$filter=tagName+eq+'owner'+and+tagValue+eq+'it''s+me'")).
			To(Equal([][]string{{strings.Replace(disk, "demo", "DEMO", 1), vm}}))
		Expect(f.get(group + "/resources?api-version=2021-04-01&$filter=nonsense")).
			To(beRefused(400, "InvalidFilterInQueryString"))
	})

	It("lag behind writes when told to", func() {
		f := withNetwork(Options{ReadLag: time.Second, ListLag: time.Minute})
		f.Lag(Match{ID: ip}, time.Hour)
		f.mustPut(nsg, located())
		f.mustPut(ip, ipBody())
		Expect(f.get(nsg)).To(beRefused(404, "ResourceNotFound"))
		f.clock.Step(time.Second)
		Expect(f.get(nsg).Status).To(Equal(200))
		Expect(walk(f, group+"/resources")).To(Equal([][]string{{vnet}}))
		f.clock.Step(time.Minute)
		Expect(walk(f, group+"/resources")).To(Equal([][]string{{nsg, vnet}}))
	})
})

var _ = Describe("Rate limits", func() {
	It("empty a subscription's bucket for one principal, and refill it", func() {
		f := withNetwork(Options{RateLimits: true})
		for range 250 {
			Expect(f.get(group).Status).To(Equal(200))
		}
		refused := f.get(group)
		Expect(refused).To(beRefused(429, "SubscriptionRequestsThrottled"))
		Expect(refused.Header.Get("Retry-After")).To(Equal("1"))
		Expect(f.get(GroupID("another", "demo")).Status).To(Equal(404))
		Expect(f.send(http.MethodGet, group, nil, "Authorization", "Bearer "+f.tokenFor("another", Public)).Status).
			To(Equal(200))
		f.clock.Step(time.Second)
		Expect(f.get(group).Header.Get("x-ms-ratelimit-remaining-subscription-reads")).To(Equal("24"))
	})

	It("hold each VM to its own budget", func() {
		f := withNetwork(Options{RateLimits: true})
		f.machine()
		for range 36 {
			Expect(f.get(vm).Status).To(Equal(200))
		}
		refused := f.get(vm)
		Expect(refused).To(beRefused(429, "OperationNotAllowed"))
		Expect(refused.Body.Text("error.details.0.code")).To(Equal("TooManyRequests"))
		Expect(refused.Header.Get("Retry-After")).To(Equal("5"))
		Expect(f.get(nic).Status).To(Equal(200))
	})
})
