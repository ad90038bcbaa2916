package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A system-assigned identity's default role", func() {
	const identity = "identity: SystemAssigned"
	scopes := func() (found []string) {
		for _, assignment := range azure.List(s.Subscription, azuresim.RoleAssignments) {
			found = append(found, assignment.Text("properties.scope"))
		}
		return found
	}

	It("stays on what the cluster uses, and goes with the machine or pool, though every record is lost", func() {
		shared := azuresim.GroupID(s.Subscription, "shared")
		seed(azuresim.Resource{"id": shared, "location": "westus2"})
		cluster := s.Cluster("networkSpec: {vnet: {resourceGroup: shared}}")
		first := s.Worker("demo-0", identity)
		pool := s.Pool("workers", 1, identity)
		s.ExpectReady(cluster, first, pool.AzureMachinePool)
		network := azuresim.VirtualNetworks.ID(shared, "demo-vnet")
		used := []string{
			s.Group(),
			azuresim.Subnets.ID(network, "demo-controlplane-subnet"),
			azuresim.Subnets.ID(network, "demo-node-subnet"),
			azuresim.SecurityGroups.ID(shared, "demo-node-nsg"),
		}
		Expect(scopes()).To(ConsistOf(append(used, used...)))

		s.WhileStopped(func() {
			loseRecords(cluster, first, pool.AzureMachinePool)
			s.Remove(first, pool.Owner, pool.AzureMachinePool)
		})
		s.ExpectGone(first, pool.AzureMachinePool)
		Expect(scopes()).To(BeEmpty())

		second := s.Worker("demo-1", identity)
		s.ExpectReady(second)
		Expect(scopes()).To(ConsistOf(used))
		s.Remove(s.Owner("Cluster", "demo"), second, cluster)
		s.ExpectGone(second, cluster)
		Expect(namesOf()).To(ConsistOf("shared"))
	})

	It("follows the oldest machine in a cluster that is managed externally", func() {
		theirNetwork("demo", "demo-vnet", "10.5")
		s.PatchStatus(s.AzureCluster(s.OwningCluster(), "metadata: {annotations: {cluster.x-k8s.io/managed-by: ''}}",
			"spec: {networkSpec: {subnets: [{name: nodes, role: node}]}}"), "{ready: true}")
		narrow := s.Worker("demo-0", identity)
		s.ExpectReady(narrow)
		Expect(scopes()).To(ConsistOf(s.Group()))
		s.Remove(narrow)
		s.ExpectGone(narrow)

		subscription := "/subscriptions/" + s.Subscription
		s.ExpectReady(s.Worker("demo-1",
			"{"+identity+", systemAssignedIdentityRole: {name: 6c3f0d9e-1b7a-4a52-9d55-0f6f3f1b2a10, "+
				"scope: "+subscription+"/, definitionID: "+subscription+
				// As CAPZ stores its default.
				"/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c}}"))
		s.ExpectReady(s.Worker("demo-2", identity))
		Expect(scopes()).To(ConsistOf(subscription, subscription))
	})

	It("is on the subscription in a cluster that was adopted", func() {
		cluster := readyCluster("")
		s.WhileStopped(func() {
			loseRecords(cluster)
			for _, resource := range azure.List(s.Subscription, azuresim.ResourceGroups, azuresim.VirtualNetworks,
				azuresim.LoadBalancers) {
				change(resource.ID(), func(r azuresim.Resource) { r.Remove("tags.capaz_role_scope") })
			}
		})
		s.ExpectReady(s.Worker("demo-0", identity))
		Expect(scopes()).To(ConsistOf("/subscriptions/" + s.Subscription))
	})
})
