package controllers_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A deletion does not take one 404 for proof", Label("doubt"), func() {
	// missOnce answers the first read of each resource, and of each list, with a 404.
	missOnce := func() {
		asked := map[string]bool{}
		azure.Refuse(azuresim.Match{Scope: s.Subscription, Method: http.MethodGet, NoPolls: true, If: func(r azuresim.Request) bool {
			first := !asked[strings.ToLower(r.ID)]
			asked[strings.ToLower(r.ID)] = true
			return first
		}}, notFound())
	}

	DescribeTable("of a cluster and its machine", func(withoutRecords bool) {
		cluster, machine := running("")
		seed(theirSubnet(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "10.200.0.0/24"))
		s.WhileHalted(func() {
			if withoutRecords {
				s.Annotate(cluster, infrav1.RecordAnnotation, nil)
				s.Annotate(machine, infrav1.RecordAnnotation, nil)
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
		s.WhileHalted(func() {
			s.Remove(s.Owner("Machine", "workers-0"))
			Eventually(pool.Members).Should(ContainElement(HaveField("DeletionTimestamp", Not(BeNil()))))
			azure.Refuse(azuresim.Match{ID: pool.ScaleSet, Method: http.MethodGet, Times: 1}, notFound())
		})
		s.ExpectGone(s.Owner("Machine", "workers-0"))
		Expect(pool.InstanceIDs()).NotTo(ContainElement("0"))
	})

	It("of what has left the spec", func() {
		cluster := s.Cluster("networkSpec: {subnets: [{name: all, role: cluster}, {name: spare, role: node}]}")
		s.ExpectReady(cluster)
		spare := azuresim.Subnets.ID(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "spare")
		s.Settle()
		miss := azure.Refuse(azuresim.Match{ID: spare, Method: http.MethodGet, Times: 1}, notFound())
		s.Patch(cluster, "spec: {networkSpec: {subnets: [{name: all, role: cluster}]}}")
		Eventually(azure.Exists).WithArguments(spare).Should(BeFalse())
		Expect(miss.Hits()).To(Equal(1))
	})
})

var _ = Describe("A record that is incomplete", Label("doubt"), func() {
	const stripped = "metadata: {annotations: null, finalizers: null}"

	It("after kubectl replace has the subnet named that may be ours in a borrowed network", func() {
		theirNetwork("network", "theirs", "10.5")
		cluster := s.Cluster(`networkSpec: {vnet: {name: theirs, resourceGroup: network},
			subnets: [{name: mine, role: cluster, cidrBlocks: [10.5.9.0/24], natGateway: {name: egress}}]}`)
		s.ExpectReady(cluster)
		s.Patch(cluster, stripped)
		Eventually(func() []string { return fixture.Fresh(s, cluster).Finalizers }).ShouldNot(BeEmpty())

		deleteCluster(cluster)
		expectLeft("the record is incomplete", "subnet mine", "NAT gateway egress")
		Expect(namesOf(azuresim.LoadBalancers)).To(BeEmpty())
	})

	It("after kubectl replace has the rule named that left the spec in the same edit, and not the cloud provider's", func() {
		const subnets = "networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node, securityGroup: {name: nodes, securityRules: [%s]}}]}"
		cluster := s.Cluster(fmt.Sprintf(subnets,
			"{name: debug, protocol: Tcp, priority: 3000, source: '*', sourcePorts: '*', destination: '*', destinationPorts: '8080'}"))
		s.ExpectReady(cluster)
		group := s.ID(azuresim.SecurityGroups, "nodes")
		change(group, func(r azuresim.Resource) {
			r.Append("properties.securityRules", map[string]any{"name": serviceRule + "-TCP-80-Internet", "properties": map[string]any{"priority": 500}})
		})
		s.Patch(cluster, "{%s, spec: {%s}}", stripped, fmt.Sprintf(subnets, ""))

		applied := s.Condition(cluster, infrav1.SpecAppliedCondition)
		Eventually(applied).Should(fixture.Say(infrav1.NotAppliedReason, "security group nodes differs in securityRules[debug]:"))
		s.ExpectRest(cluster)
		Expect(applied()).To(fixture.Say(infrav1.NotAppliedReason, "securityRules[debug]"))

		Expect(azure.Delete(group + "/securityRules/debug")).To(Succeed())
		s.Resync(cluster)
		Eventually(applied).Should(fixture.BeTrueCondition())
	})

	It("from an older backup still has later resources deleted, by their tags, in a borrowed group", func() {
		seed(database(s.Group()))
		before := azure.Snapshot(s.Subscription)
		cluster := s.Cluster("")
		s.ExpectReady(cluster)
		backup := cluster.Annotations[infrav1.RecordAnnotation]
		s.Patch(cluster, "spec: {networkSpec: {nodeOutboundLB: {}}}")
		Eventually(namesOf).WithArguments(azuresim.LoadBalancers).Should(HaveLen(2))
		s.ExpectReady(cluster)
		s.WhileHalted(func() {
			s.Patch(cluster, "spec: {networkSpec: {nodeOutboundLB: null}}")
			s.Annotate(cluster, infrav1.RecordAnnotation, backup)
		})
		expectTraceless(before, cluster)
	})
})
