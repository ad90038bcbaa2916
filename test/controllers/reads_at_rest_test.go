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
)

var _ = Describe("Machines at rest", func() {
	It("share lists, but one that is annotated reads its own VM", func() {
		cluster := s.Cluster("")
		var machines []*infrav1.AzureMachine
		for i := range 4 {
			machines = append(machines, s.Worker(fmt.Sprint("demo-", i), ""))
		}
		s.ExpectReady(cluster, machines[0], machines[1], machines[2], machines[3])
		s.Settle()
		azure.ForgetRequests(s.Subscription)
		reads := func() []string { return sent(requests(http.MethodGet, azuresim.VirtualMachines))().IDs() }

		s.Touch(cluster) // This wakes every machine.
		Eventually(reads).Should(HaveLen(3), "the first machine's own read, and two lists")
		s.Settle()
		Expect(reads()).To(HaveLen(3))

		listed := machines[slices.IndexFunc(machines, func(m *infrav1.AzureMachine) bool {
			return !strings.Contains(fmt.Sprint(reads()), m.Name)
		})]
		Expect(azure.SetPowerState(s.ID(azuresim.VirtualMachines, listed.Name), azuresim.Stopped)).To(Succeed())
		s.Touch(listed)
		s.ExpectUnready(listed, "VMStopped")
	})
})
