package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("An event that comes during a reconcile", onServer, func() {
	var machine *infrav1.AzureMachine
	reads := func() azuresim.Log { return sent(requests(http.MethodGet, azuresim.VirtualMachines))() }
	addresses := func() []infrav1.MachineAddress { return fixture.Fresh(s, machine).Status.Addresses }
	// holdReconcile stops the reconcile that follows the cause, once it has read the VM.
	holdReconcile := func(cause func()) (proceed func()) {
		GinkgoHelper()
		released := make(chan struct{})
		holding := azure.After(azuresim.Match{Scope: s.Subscription, Type: azuresim.VirtualMachines, Times: 1},
			func(azuresim.Request) { <-released })
		cause()
		Eventually(holding.Hits).Should(Equal(1))
		return func() { close(released) }
	}
	BeforeEach(func() { _, machine = running("") })

	It("causes no other if it is that of our own patch, even ahead of the answer", func() {
		release := s.Manager.Proxy.Hold(func(r faultproxy.Request) bool {
			return r.Namespace == s.Namespace && r.Subresource == "status"
		})
		defer release()
		s.PatchStatus(machine, "{addresses: null}")
		Eventually(addresses).ShouldNot(BeEmpty())
		s.Settle()

		release()
		Consistently(reads).Should(HaveLen(1))
	})

	It("causes another if it is someone else's", func() {
		proceed := holdReconcile(func() { s.Touch(machine) })
		s.Touch(machine)
		s.Settle()

		proceed()
		Eventually(reads).Should(HaveLen(2))
	})

	It("causes another if a new list merges it with that of our own patch", func() {
		proceed := holdReconcile(func() { s.PatchStatus(machine, "{addresses: null}") })
		watches := faultproxy.Resource("azuremachines", "watch")
		release := s.Manager.Proxy.Hold(watches)
		defer release()
		s.Remove(machine)
		proceed()
		Eventually(addresses).ShouldNot(BeEmpty())

		s.Manager.Proxy.InjectTimes(1, watches, faultproxy.Status(http.StatusGone, "too old resource version"))
		s.Manager.Proxy.Cut(watches)
		release()
		s.ExpectGone(machine)
	})
})
