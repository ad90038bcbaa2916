package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A record that is incomplete", func() {
	const stripped = "metadata: {annotations: null, finalizers: null}"

	It("after kubectl replace has the subnet named that may be ours in a borrowed network", func() {
		theirNetwork("network", "theirs", "10.5")
		cluster := readyCluster(`networkSpec: {vnet: {name: theirs, resourceGroup: network},
			subnets: [{name: mine, role: cluster, cidrBlocks: [10.5.9.0/24], natGateway: {name: egress}}]}`)
		s.Patch(cluster, stripped)
		Eventually(finalizersOf(cluster)).ShouldNot(BeEmpty())

		deleteCluster(cluster)
		expectLeft("the record is incomplete", "subnet mine", "NAT gateway egress")
		Expect(namesOf(azuresim.LoadBalancers)).To(BeEmpty())
	})

	It("after kubectl replace has the rule named that left the spec, and not the cloud provider's", func() {
		const subnets = "networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node, " +
			"securityGroup: {name: nodes, securityRules: [%s]}}]}"
		cluster := s.Cluster(fmt.Sprintf(subnets,
			"{name: debug, protocol: Tcp, priority: 3000, source: '*', sourcePorts: '*', destination: '*', "+
				"destinationPorts: '8080'}"))
		s.ExpectReady(cluster)
		group := s.ID(azuresim.SecurityGroups, "nodes")
		change(group, func(r azuresim.Resource) {
			r.Append("properties.securityRules",
				map[string]any{"name": serviceRule + "-TCP-80-Internet", "properties": map[string]any{"priority": 500}})
		})
		s.Patch(cluster, "{%s, spec: {%s}}", stripped, fmt.Sprintf(subnets, ""))

		applied := s.Condition(cluster, infrav1.SpecAppliedCondition)
		Eventually(applied).Should(fixture.BeFalseCondition(infrav1.NotAppliedReason,
			"security group nodes differs in securityRules[debug]:"))
		s.ExpectRest(cluster)
		Expect(applied()).To(fixture.BeFalseCondition(infrav1.NotAppliedReason, "securityRules[debug]"))

		Expect(azure.Delete(group + "/securityRules/debug")).To(Succeed())
		s.Resync(cluster)
		Eventually(applied).Should(fixture.BeTrueCondition())
	})

	It("from an older backup still has later resources deleted, by their tags, in a borrowed group", func() {
		seed(database(s.Group()))
		before := azure.Snapshot(s.Subscription)
		cluster := readyCluster("")
		backup := cluster.Annotations[infrav1.RecordAnnotation]
		s.Patch(cluster, "spec: {networkSpec: {nodeOutboundLB: {}}}")
		Eventually(namesOf).WithArguments(azuresim.LoadBalancers).Should(HaveLen(2))
		s.ExpectReady(cluster)
		s.WhileStopped(func() {
			s.Patch(cluster, "spec: {networkSpec: {nodeOutboundLB: null}}")
			s.Annotate(cluster, infrav1.RecordAnnotation, backup)
		})
		deleteAndExpect(before, cluster)
	})
})
