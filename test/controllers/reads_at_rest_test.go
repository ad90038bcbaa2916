package controllers_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/faultproxy"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Machines at rest", func() {
	It("share lists, but one that is annotated looks for itself", func() {
		cluster := s.Cluster("")
		var machines []*infrav1.AzureMachine
		for i := range 4 {
			machines = append(machines, s.Worker(fmt.Sprint("demo-", i), ""))
		}
		s.ExpectReady(cluster, machines[0], machines[1], machines[2], machines[3])
		s.Settle()
		azure.ForgetRequests(s.Subscription)
		reads := func() []string { return sent(requests(http.MethodGet, azuresim.VirtualMachines))().IDs() }

		s.Annotate(cluster, "example.com/touched", "") // which wakes them all
		Eventually(reads).Should(HaveLen(3), "the first machine's own read, and two lists")
		s.Settle()
		Expect(reads()).To(HaveLen(3))

		listed := machines[slices.IndexFunc(machines, func(m *infrav1.AzureMachine) bool { return !strings.Contains(fmt.Sprint(reads()), m.Name) })]
		Expect(azure.SetPowerState(s.ID(azuresim.VirtualMachines, listed.Name), azuresim.Stopped)).To(Succeed())
		s.Annotate(listed, "example.com/touched", "")
		s.ExpectUnready(listed, "VMStopped")
	})
})

var _ = Describe("An event that comes during a pass", func() {
	var machine *infrav1.AzureMachine
	reads := func() azuresim.Log { return sent(requests(http.MethodGet, azuresim.VirtualMachines))() }
	BeforeEach(func() { _, machine = running("") })

	It("causes no other if it is that of our own patch, even ahead of the answer", func() {
		release := s.Manager.Proxy.Hold(func(r faultproxy.Request) bool { return r.Namespace == s.Namespace && r.Subresource == "status" })
		defer release()
		s.PatchStatus(machine, "{addresses: null}")
		Eventually(func() []infrav1.MachineAddress { return fixture.Fresh(s, machine).Status.Addresses }).ShouldNot(BeEmpty())
		s.Settle()

		release()
		Consistently(reads).Should(HaveLen(1))
	})

	It("causes another if it is someone else's", func() {
		proceed := make(chan struct{})
		holding := azure.After(azuresim.Match{Scope: s.Subscription, Type: azuresim.VirtualMachines, Times: 1}, func(azuresim.Request) { <-proceed })
		s.Annotate(machine, "example.com/touched", "once")
		Eventually(holding.Hits).Should(Equal(1))
		s.Annotate(machine, "example.com/touched", "twice")
		s.Settle()

		close(proceed)
		Eventually(reads).Should(HaveLen(2))
	})
})
