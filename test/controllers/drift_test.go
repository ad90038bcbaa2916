package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A resource that others write to as well", func() {
	const (
		subnets = "networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node, securityGroup: " +
			"{securityRules: [%s]}}]}"
		web = "{name: web, protocol: Tcp, priority: 3000, source: '*', sourcePorts: '*', destination: '*', " +
			"destinationPorts: '443'}"
	)
	var (
		cluster *infrav1.AzureCluster
		machine *infrav1.AzureMachine
		nsg     string
	)
	theirRule := func(name string, priority int) func(azuresim.Resource) {
		return func(r azuresim.Resource) {
			r.Append("properties.securityRules", map[string]any{"name": name, "properties": map[string]any{
				"priority": priority, "access": "Allow", "direction": "Inbound", "protocol": "Tcp",
				"sourceAddressPrefix":      "Internet",
				"sourcePortRange":          "*",
				"destinationAddressPrefix": "*",
				"destinationPortRange":     "80",
			}})
		}
	}
	BeforeEach(func() {
		cluster, machine = running(
			"networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}")
		nsg = s.ID(azuresim.SecurityGroups, "demo-node-nsg")
	})

	It("keeps their rules, also one added between our read and our write, and loses only ours", func() {
		change(nsg, theirRule("k8s-early", 500))
		s.ExpectRest(cluster)

		azure.Before(azuresim.Match{ID: nsg, Method: http.MethodPut, Times: 1}, func(azuresim.Request) {
			_ = azure.Update(nsg, theirRule("k8s-late", 501))
		})
		s.Patch(cluster, "spec: {"+subnets+"}", web)
		s.ExpectReady(cluster)
		Expect(namesIn(nsg, "properties.securityRules")).To(ConsistOf("k8s-early", "k8s-late", "web"))

		s.Patch(cluster, "spec: {"+subnets+"}", "")
		s.ExpectReady(cluster)
		Expect(namesIn(nsg, "properties.securityRules")).To(ConsistOf("k8s-early", "k8s-late"))
	})

	It("keeps their tags, routes, pools and inbound NAT rules while our tags come and go", func() {
		s.ExpectReady(s.ControlPlane("demo-cp", ""))
		balancer := s.ID(azuresim.LoadBalancers, "demo-public-lb")
		routes := s.ID(azuresim.RouteTables, "demo-node-routetable")
		nic := s.ID(azuresim.NetworkInterfaces, "demo-0-nic")
		vm := s.ID(azuresim.VirtualMachines, "demo-0")
		const pools = "properties.ipConfigurations.0.properties.loadBalancerBackendAddressPools"
		change(balancer, func(r azuresim.Resource) {
			r.Append("properties.backendAddressPools", map[string]any{"name": "theirs"})
		})
		change(nic, func(r azuresim.Resource) {
			r.Append(pools, map[string]any{"id": azuresim.BackendPools.ID(balancer, "theirs")})
		})
		change(routes, func(r azuresim.Resource) {
			r.Append("properties.routes", map[string]any{
				"name":       "pods",
				"properties": map[string]any{"addressPrefix": "192.168.1.0/24", "nextHopType": "VnetLocal"},
			})
		})
		tagged := []string{s.Group(), balancer, routes, nic, vm}
		for _, id := range tagged {
			change(id, func(r azuresim.Resource) { r.SetTag("costCentre", "42") })
		}
		before := azure.Snapshot(s.Subscription)

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		for _, id := range tagged {
			Eventually(inAzure(id, "tags")).
				Should(And(HaveKeyWithValue("team", "blue"), HaveKeyWithValue("costCentre", "42")), id)
		}
		s.Patch(cluster, "spec: {additionalTags: null}")
		for _, id := range tagged {
			Eventually(inAzure(id, "tags")).ShouldNot(HaveKey("team"), id)
		}

		s.ExpectReady(cluster, machine)
		Eventually(func() []string { return azure.Snapshot(s.Subscription).Diff(before) }).Should(BeEmpty())
	})

	It("has a rule of the spec put back, and no default rule opened again", func() {
		const (
			rules  = "properties.securityRules"
			source = ".properties.sourceAddressPrefix"
		)
		controlPlane := s.ID(azuresim.SecurityGroups, "demo-controlplane-nsg")
		s.Patch(cluster, "spec: {"+subnets+"}", web)
		s.ExpectReady(cluster)
		change(nsg, func(r azuresim.Resource) { r.Set(rules+".web"+source, "203.0.113.0/24") })
		change(controlPlane, func(r azuresim.Resource) {
			r.Set(rules+".allow_apiserver"+source, "203.0.113.0/24")
			r.Set(rules, []any{r.At(rules + ".allow_apiserver")})
		})

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		s.ExpectReady(cluster)
		Expect(azure.Get(nsg).Text(rules + ".web" + source)).To(Equal("*"))
		Expect(azure.Get(controlPlane).Tags()).To(HaveKey("team"))
		Expect(namesIn(controlPlane, rules)).To(ConsistOf("allow_apiserver"))
		Expect(azure.Get(controlPlane).Text(rules + ".allow_apiserver" + source)).To(Equal("203.0.113.0/24"))
		Expect(s.Condition(cluster, "SpecApplied")()).
			To(fixture.BeFalseCondition("NotApplied", "allow_ssh", "deleted", "allow_apiserver", "narrowed"))
	})

	It("is adopted as it is found, and a narrowed rule stays so through other changes", func() {
		const source = "properties.securityRules.allow_ssh.properties.sourceAddressPrefix"
		controlPlane := s.ID(azuresim.SecurityGroups, "demo-controlplane-nsg")
		s.WhileStopped(func() {
			change(controlPlane, func(r azuresim.Resource) { r.Set(source, "203.0.113.0/24") })
			loseRecords(cluster)
		})
		Eventually(s.Condition(cluster, "SpecApplied")).
			Should(fixture.BeFalseCondition("NotApplied", "allow_ssh", "narrowed"))
		s.ExpectReady(cluster)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		s.ExpectReady(cluster)
		Expect(azure.Get(controlPlane).Tags()).To(HaveKey("team"))
		Expect(azure.Get(controlPlane).Text(source)).To(Equal("203.0.113.0/24"))

		s.Patch(cluster,
			`spec: {networkSpec: {subnets: [{name: nodes, role: node},
				{name: cp, role: control-plane, securityGroup: {securityRules: [
			{name: allow_ssh, protocol: Tcp, priority: 2200, sources: [198.51.100.0/24], sourcePorts: '*',
				destination: '*', destinationPorts: '22'}]}}]}}`)
		Eventually(s.Condition(cluster, "SpecApplied")).Should(fixture.BeTrueCondition())
		Expect(azure.Get(controlPlane).At(source + "es")).To(ConsistOf("198.51.100.0/24"))
		Expect(azure.Get(controlPlane).At(source)).To(BeNil())
	})

	It("is not written again and again when a policy undoes the change", func() {
		azure.After(azuresim.Match{Scope: s.Group(), Type: azuresim.Tags}, func(azuresim.Request) {
			_ = azure.Update(s.Group(), func(r azuresim.Resource) { r.SetTag("team", "red") })
		})
		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")

		Eventually(s.Condition(cluster, "SpecApplied")).
			Should(fixture.BeFalseCondition("NotApplied", "resource group demo", "tags.team"))
		s.ExpectReady(cluster, machine)
		s.ExpectRest(cluster)
	})

	It("loses a subnet that left the spec, with its gateway, once no machine is in it", func() {
		s.Patch(cluster, "spec: {networkSpec: {subnets: [{name: cp, role: control-plane}, {name: more, role: node}]}}")
		s.ExpectUnready(cluster, "ResourceInUse", "subnet nodes", "network interface demo-0-nic", "Delete the machine")

		s.Remove(machine)
		s.ExpectReady(cluster)
		Expect(namesOf(azuresim.Subnets)).To(ConsistOf("cp", "more"))
		Expect(namesOf(azuresim.NATGateways)).To(HaveLen(1))
		Expect(namesOf(azuresim.PublicIPs)).To(HaveLen(2))
	})

	It("shows in Ready when they stop the VM, until they start it", func() {
		vm := s.ID(azuresim.VirtualMachines, "demo-0")
		Expect(azure.SetPowerState(vm, azuresim.Deallocated)).To(Succeed())
		s.Touch(machine)
		s.ExpectUnready(machine, "VMStopped", "deallocated")

		Expect(azure.SetPowerState(vm, azuresim.Running)).To(Succeed())
		s.ExpectReady(machine)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})
})
