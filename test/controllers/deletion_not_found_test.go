package controllers_test

import (
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A deletion does not take one 404 for proof", func() {
	// missOnce answers the first read of each resource, and of each list, with a 404.
	missOnce := func() {
		asked := map[string]bool{}
		azure.Refuse(azuresim.Match{Scope: s.Subscription,
			Method:  http.MethodGet,
			NoPolls: true,
			If: func(r azuresim.Request) bool {
				first := !asked[strings.ToLower(r.ID)]
				asked[strings.ToLower(r.ID)] = true
				return first
			}}, notFound())
	}

	DescribeTable("of a cluster and its machine", func(withoutRecords bool) {
		cluster, machine := running("")
		seed(theirSubnet(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "10.200.0.0/24"))
		s.WhileStopped(func() {
			if withoutRecords {
				loseRecords(cluster, machine)
			}
			s.Remove(machine, cluster)
			missOnce()
		})
		s.ExpectGone(machine, cluster)
		Expect(namesOf()).To(ConsistOf("demo", "demo-vnet", "theirs"))
	},
		Entry("with their records", false),
		Entry("without them", true),
	)

	It("of an agent pool", Label("managed"), func() {
		a := runningManaged("", "")
		s.Settle()
		missOnce()
		s.Remove(a.user)
		s.ExpectGone(a.user)
		Expect(namesOf(azuresim.AgentPools)).To(ConsistOf("system"))
	})

	It("of an instance", Label("pools"), func() {
		pool := runningPool(2, "")
		s.Settle()
		s.WhileStopped(func() {
			s.Remove(s.Owner("Machine", "workers-0"))
			Eventually(pool.Members).Should(ContainElement(HaveField("DeletionTimestamp", Not(BeNil()))))
			azure.Refuse(azuresim.Match{ID: pool.ScaleSet, Method: http.MethodGet, Times: 1}, notFound())
		})
		s.ExpectGone(s.Owner("Machine", "workers-0"))
		Expect(pool.InstanceIDs()).NotTo(ContainElement("0"))
	})

	It("of what has left the spec", func() {
		cluster := readyCluster("networkSpec: {subnets: [{name: all, role: cluster}, {name: spare, role: node}]}")
		spare := azuresim.Subnets.ID(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "spare")
		s.Settle()
		miss := azure.Refuse(azuresim.Match{ID: spare, Method: http.MethodGet, Times: 1}, notFound())
		s.Patch(cluster, "spec: {networkSpec: {subnets: [{name: all, role: cluster}]}}")
		Eventually(azure.Exists).WithArguments(spare).Should(BeFalse())
		Expect(miss.Hits()).To(Equal(1))
	})
})
