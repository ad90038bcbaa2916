package crds_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A cache that is behind the controllers' own writes", func() {
	It("causes no second operation in Azure, in creation or deletion", func() {
		t := newTenant(shippedRoles)
		// hold stops a kind's cache when its controller first turns to Azure, which is before it writes its record.
		hold := func(kind, method string) (release func()) {
			released := make(chan func(), 1)
			first := azuresim.Match{Scope: t.Subscription, Method: method, Times: 1, If: func(r azuresim.Request) bool {
				return (r.Type == azuresim.VirtualMachines) == (kind == azureMachine)
			}}
			t.Azure.Before(first, func(azuresim.Request) { released <- t.Manager.Proxy.Hold(watchesOf(kind)) })
			return func() { (<-released)() }
		}
		// wake wakes both controllers through the Cluster, whose cache is not held.
		edits := 0
		wake := func() {
			edits++
			t.Patch(t.Owner(cluster, t.Name),
				"spec: {clusterNetwork: {services: {cidrBlocks: [172.16.%d.0/24]}}}", edits)
			t.Settle()
		}

		releaseClusters := hold(azureCluster, "")
		releaseMachines := hold(azureMachine, "")
		t.apply()
		t.ExpectReady(t.cluster)
		wake()
		releaseClusters()
		t.ExpectReady(t.machine)
		wake()
		releaseMachines()
		t.Settle()
		t.expectMadeOnce()

		t.Azure.ForgetRequests(t.Subscription)
		releaseMachines = hold(azureMachine, http.MethodDelete)
		t.Remove(t.machine)
		t.ExpectGone(t.machine)
		wake()
		releaseMachines()
		t.Settle()
		Expect(t.Azure.Writes(t.Subscription).Matching(azuresim.Match{ID: t.vm()})).To(HaveLen(1))
		Expect(t.Azure.Writes(t.Subscription)).To(HaveEach(HaveField("Method", http.MethodDelete)))
	})
})
