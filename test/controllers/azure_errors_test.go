package controllers_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A refusal by Azure", func() {
	vms := func() azuresim.Match { return requests(http.MethodPut, azuresim.VirtualMachines) }
	BeforeEach(func() { s.ExpectReady(s.Cluster("")) })

	It("shows in Ready with its code and remedy, holds still, and clears by itself", func() {
		// Each refusal is put in place before the one ahead of it is lifted.
		previous := azure.Refuse(vms(), azuresim.Locked())
		machine := s.Worker("demo-0", "")
		for _, problem := range []struct {
			refusal        azuresim.Error
			reason, remedy string
		}{
			{azuresim.QuotaExceeded(), "QuotaExceeded", "Raise the quota"},
			{azuresim.SKUNotAvailable(), "NoCapacity", "another size"},
			{azuresim.DeniedByPolicy(), "DeniedByPolicy", "deny-by-default"},
			{azuresim.ProviderNotRegistered("Microsoft.Compute"), "ProviderNotRegistered", "Register"},
			{azuresim.ServerTimeout(), "AzureUnavailable", "retried"},
		} {
			By(problem.reason)
			fault := azure.Refuse(vms(), problem.refusal)
			previous.Lift()
			previous = fault
			s.ExpectUnready(machine, problem.reason, "VM demo-0", problem.refusal.Code, problem.remedy)
			first := fixture.Must(s.Ready(machine)())
			hits := fault.Hits()

			Eventually(fault.Hits).Should(BeNumerically(">", hits))
			Expect(s.Ready(machine)()).To(Equal(first))
		}
		previous.Lift()
		s.ExpectReady(machine)
	})

	It("is tried again if the VM's creation failed, with no second VM and one message throughout", func() {
		full := azure.FailOperations(vms(), azuresim.AllocationFailed())
		machine := s.Worker("demo-0", "")
		s.ExpectUnready(machine, "NoCapacity", "AllocationFailed")
		first := fixture.Must(s.Ready(machine)())
		Consistently(s.Ready(machine)).Should(Equal(first))
		Eventually(full.Hits).Should(BeNumerically(">", 1))
		Expect(machine.Spec.ProviderID).To(BeEmpty())

		By("giving the same cause after a restart")
		s.WhileStopped(func() { s.PatchStatus(machine, "null") })
		Eventually(s.Ready(machine)).Should(HaveField("Message", first.Message))

		full.Lift()
		s.ExpectReady(machine)
		Expect(azure.Created(s.ID(azuresim.VirtualMachines, "demo-0"))).To(Equal(1))
	})

	It("never leads to a write if it is a read that failed", func() {
		azure.ForgetRequests(s.Subscription)
		outage := azure.Refuse(requests(http.MethodGet, azuresim.NetworkInterfaces), azuresim.HTMLError())
		machine := s.Worker("demo-0", "")
		s.ExpectUnready(machine, "AzureUnavailable", "reading network interface demo-0-nic", "HTTP 500")
		Eventually(outage.Hits).Should(BeNumerically(">", 1))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		outage.Lift()
		s.ExpectReady(machine)
	})

	It("that throttles a poll stops the whole subscription, however often it is asked, and no other", func() {
		slow := azure.Hold(vms())
		machine := s.Worker("demo-0", "")
		s.ExpectUnready(machine, "Creating", "VM demo-0")
		other := s.NewFixture()
		s.Azure.ForgetRequests(s.Subscription)

		const pause = 4 * time.Second
		throttling := azure.Throttle(azuresim.Match{Scope: s.Subscription}, pause)
		// The condition passes with the pause, and the log of it stays.
		Eventually(s.ManagerLog).Should(ContainElement(And(
			ContainSubstring(s.Namespace), ContainSubstring(`"reason":"Throttled"`),
			ContainSubstring("SubscriptionRequestsThrottled"))))
		slow.Lift()
		second := s.Worker("demo-1", "")
		other.ExpectReady(other.Cluster(""))
		Eventually(func(g Gomega) {
			s.Touch(machine)
			g.Expect(s.Ready(machine)()).To(fixture.BeTrueCondition())
		}).Should(Succeed())

		s.ExpectReady(second)
		Expect(throttling.Hits()).To(Equal(1), "a request came before Retry-After")
		Expect(sent(vms())().IDs()).To(ConsistOf(HaveSuffix("/demo-1")))
	})
})

var _ = Describe("Under Azure's request limits", func() {
	It("a cluster that is reconciled without end stays ready, is never throttled, and still takes an edit", func() {
		cluster := readyCluster("")
		azure.Configure(func(o *azuresim.Options) { o.RateLimits = true })
		DeferCleanup(azure.Configure, func(o *azuresim.Options) { o.RateLimits = false })
		azure.ForgetRequests(s.Subscription)

		const twiceTheBucket = 500
		Eventually(func() int {
			s.Touch(cluster)
			Expect(s.Ready(cluster)()).To(fixture.BeTrueCondition())
			return len(azure.Requests(s.Subscription))
		}).Should(BeNumerically(">", twiceTheBucket))

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		Eventually(func() any { return azure.Get(s.Group()).Tags() }).Should(HaveKeyWithValue("team", "blue"))
		s.ExpectReady(cluster)
		Expect(azure.Requests(s.Subscription)).NotTo(ContainElement(HaveField("Status", http.StatusTooManyRequests)))
	})
})
