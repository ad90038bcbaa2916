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
		w := withNetwork(Options{})
		started := w.mustPut(nsg, located())
		Expect(started.Body.State()).To(Equal("Updating"))
		Expect(started.Header.Get("Retry-After")).To(Equal("0"))
		Expect(len(started.operation())).To(BeNumerically("~", 3200, 200))
		Expect(w.get(nsg).Body.State()).To(Equal("Succeeded"))
	})

	It("shows the requested properties until the clock ends the operation", func() {
		w := withNetwork(Options{OperationDuration: time.Minute, RetryAfterScale: 0.5})
		started := w.mustPut(subnet, subnetBody("10.0.0.0/20"))
		Expect(started.Header.Get("Retry-After")).To(Equal("2"))
		w.clock.Step(59 * time.Second)
		Expect(w.get(subnet).Body.Text("properties.addressPrefix")).To(Equal("10.0.0.0/20"))
		Expect(w.get(vnet).Body.State()).To(Equal("Updating"))
		Expect(w.statusOf(started)).To(Equal("InProgress"))
		Expect(w.Running(group)).To(ConsistOf(subnet))
		end, ok := w.NextCompletion()
		Expect(ok).To(BeTrue())
		w.clock.SetTime(end)
		Expect(w.statusOf(started)).To(Equal("Succeeded"))
		Expect(w.get(vnet).Body.State()).To(Equal("Succeeded"))
	})

	It("takes the duration from a fault, else the type, else the options", func() {
		w := withNetwork(Options{OperationDuration: time.Second, Durations: map[Type]time.Duration{PublicIPs: time.Minute}})
		w.Delay(Match{Name: "slow"}, time.Hour)
		slow := PublicIPs.ID(group, "slow")
		w.mustPut(nsg, located())
		w.mustPut(ip, ipBody())
		w.mustPut(slow, ipBody())
		Expect(w.mustPut(nic, nicBody()).operation()).To(BeEmpty())
		w.clock.Step(time.Second)
		Expect(w.Running("")).To(ConsistOf(ip, slow))
		w.clock.Step(time.Minute)
		Expect(w.Running("")).To(ConsistOf(slow))
	})

	It("does not know a polling URL that has lost its signature", func() {
		w := withNetwork(Options{})
		bare, _, _ := strings.Cut(w.mustPut(nsg, located()).operation(), "&")
		Expect(w.get(bare)).To(beRefused(404, "NotFound"))
	})

	DescribeTable("takes one write at a time under a network", func(variants Variants, status int, code string) {
		w := withNetwork(Options{OperationDuration: time.Second, Variants: variants})
		w.mustPut(Subnets.ID(vnet, "a"), subnetBody("10.0.1.0/24"))
		Expect(w.put(Subnets.ID(vnet, "b"), subnetBody("10.0.2.0/24"))).To(beRefused(status, code))
		Expect(w.delete(vnet)).To(beRefused(status, code))
		w.clock.Step(time.Second)
		Expect(w.put(Subnets.ID(vnet, "b"), subnetBody("10.0.2.0/24"))).To(beAccepted())
	},
		Entry("with 429", Variants{}, 429, "RetryableError"),
		Entry("with 409", Variants{BusyConflicts: true}, 409, "AnotherOperationInProgress"),
		Entry("even where a write supersedes", Variants{Supersede: true}, 429, "RetryableError"),
	)

	It("can let a newer Network write cancel an older one", func() {
		w := withNetwork(Options{OperationDuration: time.Second, Variants: Variants{Supersede: true}})
		older, newer := w.mustPut(ip, ipBody()), w.mustPut(ip, ipBody())
		Expect(w.get(older.operation()).Body.Text("error.details.0.code")).To(Equal("CanceledAndSupersededDueToAnotherOperation"))
		w.clock.Step(time.Second)
		Expect(w.statusOf(newer)).To(Equal("Succeeded"))
		Expect(w.Get(ip).Text("properties.ipAddress")).To(HavePrefix("203.0.113."))
	})

	It("can update a VM with nothing to poll", func() {
		w := withNetwork(Options{Variants: Variants{UnannouncedVMUpdates: true}})
		Expect(w.machine().operation()).NotTo(BeEmpty())
		updated := w.mustPut(vm, vmBody())
		Expect(updated.Body.State()).To(Equal("Updating"))
		Expect(updated.operation()).To(BeEmpty())
	})

	It("lets a deletion preempt a VM's creation, and refuses a PUT meanwhile", func() {
		w := withNetwork(Options{OperationDuration: time.Minute})
		creation := w.machine()
		deletion := w.delete(vm)
		Expect(w.get(creation.operation()).Body.Text("error.code")).To(Equal("OperationPreempted"))
		Expect(w.put(vm, vmBody())).To(beRefused(409, "OperationNotAllowed"))
		Expect(w.delete(vm).operation()).To(Equal(deletion.operation()))
		Expect(w.get(deletion.Header.Get("Location")).Status).To(Equal(202))
		w.clock.Step(time.Minute)
		Expect(w.get(deletion.Header.Get("Location")).Status).To(Equal(200))
		Expect(w.Deleted(vm)).To(Equal(1))
	})
})

var _ = Describe("Deleting a group", func() {
	It("takes its content, and refuses writes meanwhile", func() {
		w := withNetwork(Options{Durations: map[Type]time.Duration{ResourceGroups: time.Minute}})
		w.machine()
		w.mustPut(RoleAssignments.ID(Type("Microsoft.KeyVault/vaults").ID(group, "vault"), ClientID), with(Resource{}, "properties", Resource{
			"principalId": ClientID, "principalType": "User", "roleDefinitionId": "/providers/Microsoft.Authorization/roleDefinitions/" + TenantID,
		}))
		Expect(w.delete(group).Status).To(Equal(202))
		Expect(w.get(group).Body.State()).To(Equal("Deleting"))
		Expect(w.get(vm).Status).To(Equal(200))
		Expect(w.put(nsg, located())).To(beRefused(409, "ResourceGroupBeingDeleted"))
		Expect(w.put(group, located())).To(beRefused(409, "ResourceGroupBeingDeleted"))
		Expect(w.delete(group).Status).To(Equal(202))
		w.clock.Step(time.Minute)
		Expect(w.Snapshot("")).To(BeEmpty())
		Expect(w.Deleted(disk)).To(Equal(1))
		Expect(w.delete(group)).To(beRefused(404, "ResourceGroupNotFound"))
		w.Configure(func(o *Options) { o.Variants.MissingGroupsDeleteQuietly = true })
		Expect(w.delete(group).Status).To(Equal(204))
	})

	It("fails at the end, and keeps what another group uses", func() {
		w := withNetwork(Options{})
		Expect(w.Seed(Resource{"id": nsg}, with(nicBody(), "id", NetworkInterfaces.ID(GroupID(SubscriptionID, "other"), "nic")))).To(Succeed())
		Expect(w.get(w.delete(group).Header.Get("Location"))).To(beRefused(409, "ResourceGroupDeletionBlocked"))
		Expect(ids(w.List(group))).To(ConsistOf(group, vnet, subnet))
		Expect(w.Get(group).State()).To(Equal("Succeeded"))
	})
})

var _ = Describe("Lists", func() {
	walk := func(w *world, link string) (pages [][]string) {
		for link != "" {
			page := w.get(link).Body
			pages, link = append(pages, ids(page.Items("value"))), page.Text("nextLink")
		}
		return pages
	}

	It("come in small pages, with empty ones between", func() {
		w := withNetwork(Options{PageSize: 2, EmptyPages: true})
		Expect(w.Seed(Resource{"id": nsg}, Resource{"id": ip})).To(Succeed())
		Expect(walk(w, group+"/resources")).To(Equal([][]string{{}, {nsg, ip}, {}, {vnet}, {}}))
	})

	It("give tags and no properties in the generic list, and filter by tag", func() {
		w := withNetwork(Options{})
		w.machine("tags", Resource{"Owner": "it's me"})
		entry := w.get(group + "/resources").Body.Items("value.vm")[0]
		Expect(entry.Tags()).To(HaveKeyWithValue("Owner", "it's me"))
		Expect(entry).NotTo(HaveKey("properties"))
		Expect(walk(w, group+"/resources?api-version=2021-04-01&$filter=tagName+eq+'owner'+and+tagValue+eq+'it''s+me'")).
			To(Equal([][]string{{strings.Replace(disk, "demo", "DEMO", 1), vm}}))
		Expect(w.get(group + "/resources?api-version=2021-04-01&$filter=nonsense")).To(beRefused(400, "InvalidFilterInQueryString"))
	})

	It("lag behind writes when told to", func() {
		w := withNetwork(Options{ReadLag: time.Second, ListLag: time.Minute})
		w.Lag(Match{ID: ip}, time.Hour)
		w.mustPut(nsg, located())
		w.mustPut(ip, ipBody())
		Expect(w.get(nsg)).To(beRefused(404, "ResourceNotFound"))
		w.clock.Step(time.Second)
		Expect(w.get(nsg).Status).To(Equal(200))
		Expect(walk(w, group+"/resources")).To(Equal([][]string{{vnet}}))
		w.clock.Step(time.Minute)
		Expect(walk(w, group+"/resources")).To(Equal([][]string{{nsg, vnet}}))
	})
})

var _ = Describe("Rate limits", func() {
	It("empty a subscription's bucket for one principal, and refill it", func() {
		w := withNetwork(Options{RateLimits: true})
		for range 250 {
			Expect(w.get(group).Status).To(Equal(200))
		}
		refused := w.get(group)
		Expect(refused).To(beRefused(429, "SubscriptionRequestsThrottled"))
		Expect(refused.Header.Get("Retry-After")).To(Equal("1"))
		Expect(w.get(GroupID("another", "demo")).Status).To(Equal(404))
		Expect(w.send(http.MethodGet, group, nil, "Authorization", "Bearer "+w.tokenFor("another", Public)).Status).To(Equal(200))
		w.clock.Step(time.Second)
		Expect(w.get(group).Header.Get("x-ms-ratelimit-remaining-subscription-reads")).To(Equal("24"))
	})

	It("hold each VM to its own budget", func() {
		w := withNetwork(Options{RateLimits: true})
		w.machine()
		for range 36 {
			Expect(w.get(vm).Status).To(Equal(200))
		}
		refused := w.get(vm)
		Expect(refused).To(beRefused(429, "OperationNotAllowed"))
		Expect(refused.Body.Text("error.details.0.code")).To(Equal("TooManyRequests"))
		Expect(refused.Header.Get("Retry-After")).To(Equal("5"))
		Expect(w.get(nic).Status).To(Equal(200))
	})
})
