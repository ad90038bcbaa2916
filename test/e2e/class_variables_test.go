package e2e_test

import (
	"encoding/base64"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// seedNetwork creates someone else's network, of which the subnet nodes has the security group guard.
func (f fixture) seedNetwork(name, prefix string) string {
	GinkgoHelper()
	group := azuresim.GroupID(f.subscription, "networks")
	guard := azuresim.SecurityGroups.ID(group, "guard")
	network := azuresim.Resource{"id": azuresim.VirtualNetworks.ID(group, name)}
	network.Set("properties.addressSpace.addressPrefixes", []string{prefix + ".0.0/16"})
	network.Append("properties.subnets", map[string]any{
		"name": "masters", "properties": map[string]any{"addressPrefix": prefix + ".0.0/24"},
	})
	network.Append("properties.subnets", map[string]any{"name": "nodes", "properties": map[string]any{
		"addressPrefix": prefix + ".1.0/24", "networkSecurityGroup": map[string]any{"id": guard},
	}})
	Expect(f.Azure.Seed(azuresim.Resource{"id": guard}, network)).To(Succeed())
	return network.ID()
}

// having matches an Azure resource by the value at a path.
func having(path string, want any) OmegaMatcher {
	return WithTransform(func(r azuresim.Resource) any { return r.At(path) }, BeEquivalentTo(want))
}

// mentioning matches an Azure resource that has a text anywhere.
func mentioning(text string) OmegaMatcher {
	return WithTransform(func(r azuresim.Resource) string { return fmt.Sprint(r) }, ContainSubstring(text))
}

var _ = Describe("The variables of the class azure-kubeadm", Label("clusterclass", "full"), func() {
	var f classFixture
	BeforeEach(func(ctx SpecContext) {
		f = classFixture{newFixture(ctx)}
		f.applyClass(ctx, kubeadmClass)
	})
	list := func(t azuresim.Type) []azuresim.Resource { return f.Azure.List(f.subscription, t) }

	It("give VMs and scale sets an existing network, spot prices, tags, a key and an identity", func(ctx SpecContext) {
		network := f.seedNetwork("shared", "172.16")
		identity := azuresim.UserAssignedIdentities.ID(azuresim.GroupID(f.subscription, "identities"), "workers")
		Expect(f.Azure.Seed(azuresim.Resource{"id": identity})).To(Succeed())
		const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
		before := f.Azure.Snapshot(f.subscription)

		cluster := f.start(ctx, `
      machineDeployments: [{class: worker, name: workers, replicas: 1,
        healthCheck: {checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}]}}}],
      machinePools: [{class: worker, name: pool, replicas: 1}]`, fmt.Sprintf(`
      {name: network, value: {name: shared, resourceGroup: networks}},
      {name: subnets, value: [
        {name: masters, role: control-plane}, {name: nodes, role: node, securityGroup: {name: guard}}]},
      {name: spot, value: true},
      {name: sshPublicKey, value: %q},
      {name: tags, value: {team: "a: b"}},
      {name: workerIdentity, value: UserAssigned},
      {name: workerIdentities, value: [{providerID: "azure://%s"}]}`,
			base64.StdEncoding.EncodeToString([]byte(key)), identity))
		Eventually(ctx, f.states("Machine")).Should(And(HaveLen(3), HaveEach("Running")))

		tagged := having("tags.team", "a: b")
		withIdentity := And(having("identity.type", "UserAssigned"), mentioning(identity))
		inSubnet := func(name string) OmegaMatcher { return mentioning(azuresim.Subnets.ID(network, name)) }
		Expect(list(azuresim.VirtualNetworks)).To(HaveLen(1))
		Expect(list(azuresim.LoadBalancers)).To(ConsistOf(tagged))
		Expect(list(azuresim.NetworkInterfaces)).To(ContainElements(inSubnet("masters"), inSubnet("nodes")))
		Expect(list(azuresim.VirtualMachines)).To(ConsistOf(
			And(tagged, Not(mentioning("Spot")), Not(HaveKey("identity"))),
			And(tagged, having("properties.priority", "Spot"), withIdentity)))
		Expect(append(list(azuresim.VirtualMachines), list(azuresim.ScaleSets)...)).To(HaveEach(mentioning(key)))
		Expect(list(azuresim.ScaleSets)).To(ConsistOf(
			And(tagged, having("properties.virtualMachineProfile.priority", "Spot"), withIdentity, inSubnet("nodes"))))

		clientID := f.Azure.Get(identity).Text("properties.clientId")
		var workers []string
		for _, data := range f.bootstrapData(ctx) {
			if data.Role != "init" {
				workers = append(workers, data.Text)
			}
		}
		Expect(workers).To(And(HaveLen(2), HaveEach(And(
			ContainSubstring(`"userAssignedIdentityID": %q`, clientID), Not(ContainSubstring("aadClientSecret")),
			ContainSubstring(`"securityGroupName": "guard"`), ContainSubstring(`"vnetResourceGroup": "networks"`)))))

		f.deleteCluster(ctx, cluster)
		Expect(f.Azure.Snapshot(f.subscription).Diff(before)).To(BeEmpty())
	})

	It("make the API server private for good, and can be overridden for some workers", func(ctx SpecContext) {
		hub := f.seedNetwork("hub", "10.0")
		const workers = `
      machineDeployments: [{class: worker, name: workers, replicas: 1,
        variables: {overrides: [{name: workerIdentity, value: SystemAssigned}]}}],
      machinePools: [{class: worker, name: pool, replicas: 1, variables: {overrides: [{name: spot, value: true}]}}]`
		cluster := f.start(ctx, workers, `
      {name: privateAPIServer, value: true},
      {name: privateAPIServerIP, value: 10.128.0.100},
      {name: network, value: {cidrBlocks: [10.128.0.0/16], peerings: [{remoteVnetName: hub, resourceGroup: networks}]}},
      {name: subnets, value: [
        {name: control-plane, role: control-plane, cidrBlocks: [10.128.0.0/24]},
        {name: nodes, role: node, cidrBlocks: [10.128.128.0/17]}]}`)
		Eventually(ctx, f.states("Machine")).Should(And(HaveLen(3), HaveEach("Running")))

		Expect(list(azuresim.LoadBalancers)).To(ConsistOf(
			And(mentioning("10.128.0.100"), mentioning("6443"), Not(mentioning("publicIPAddress"))),
			And(mentioning("outboundRules/"), Not(mentioning("6443")))))
		Expect(list(azuresim.NATGateways)).To(HaveLen(1))
		Expect(list(azuresim.ARecords)).To(ConsistOf(
			And(mentioning("/demo.internal/A/apiserver"), mentioning("10.128.0.100"))))
		Expect(list(azuresim.PrivateDNSLinks)).To(ContainElement(having("properties.virtualNetwork.id", hub)))
		Expect(list(azuresim.Peerings)).To(HaveLen(2))
		Expect(list(azuresim.VirtualMachines)).To(And(
			HaveEach(Not(mentioning("Spot"))), ContainElement(having("identity.type", "SystemAssigned"))))
		Expect(list(azuresim.ScaleSets)).To(ConsistOf(And(mentioning("Spot"), Not(HaveKey("identity")))))

		Expect(f.Apply(ctx, f.kubeadmCluster(workers, "{name: privateAPIServer, value: false}")...)).
			To(MatchError(ContainSubstring("privateAPIServer cannot change")))
		f.deleteCluster(ctx, cluster)
	})
})
