package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var someProviders = azuresim.Role{
	Actions: []string{"Microsoft.Network/*", "Microsoft.Compute/*", "Microsoft.Resources/*"},
}

var _ = DescribeTable("A group in which the identity cannot see everything", Label("guard"),
	func(limit func(), policy infrav1.DeletionPolicy) {
		cluster := s.Cluster("")
		s.ExpectReady(cluster)
		limit()
		setPolicy(cluster, policy)

		deleteCluster(cluster)
		if policy == infrav1.DeletionPolicyDeleteGroup {
			Expect(namesOf()).To(BeEmpty())
		} else {
			Expect(namesOf()).To(ConsistOf("demo"))
			expectLeft("lacks the right */read", "resource group demo")
		}
	},
	Entry("stays, and loses what is the cluster's", limitRoles, infrav1.DeletionPolicyDelete),
	Entry("stays if the identity may not even ask for its rights",
		func() { azure.Refuse(requests(http.MethodGet, azuresim.Permissions), azuresim.MissingRole()) },
		infrav1.DeletionPolicyDelete),
	Entry("goes under delete-group", limitRoles, infrav1.DeletionPolicyDeleteGroup),
)

func limitRoles() { Expect(azure.SetRoles(s.Group(), someProviders)).To(Succeed()) }

var _ = Describe("An AKS cluster", Label("guard", "managed"), func() {
	var a *managedAKS
	BeforeEach(func() { a = runningManaged("", "") })
	among := func(t azuresim.Type, name string, tags map[string]any) azuresim.Resource {
		return azuresim.Resource{"id": t.ID(azure.NodeGroup(s.AKS()), name), "tags": tags}
	}
	csi := map[string]any{"k8s-azure-created-by": "kubernetes-azure-dd"}

	It("goes with the volumes, addresses, nodes and add-ons in its node resource group", func() {
		seed(
			among(azuresim.Disks, "pvc-1", csi),
			among("Microsoft.Storage/storageAccounts", "files", csi),
			among(azuresim.PublicIPs, "kubernetes-web",
				map[string]any{"k8s-azure-service": "default/web", "k8s-azure-cluster-name": "kubernetes"}),
			among(azuresim.PublicIPs, "ingress-appgwpip", nil),
			among(azuresim.VirtualMachines, "aks-default-abcde", map[string]any{"karpenter.azure.com_cluster": "demo"}),
			among(azuresim.RouteTables, "aks-agentpool-12345678-routetable", nil),
		)
		const outboundIPs = "properties.networkProfile.loadBalancerProfile.effectiveOutboundIPs"
		for _, outbound := range azure.Get(s.AKS()).Items(outboundIPs) {
			change(outbound.ID(), func(r azuresim.Resource) { r["tags"] = map[string]any{} })
		}
		deleteCluster(a.user, a.system, a.plane)
		Expect(namesOf()).To(BeEmpty())
	})

	It("stays for a snapshot, and for a disk, VM or address that nothing shows to be AKS's", func() {
		seed(
			among("Microsoft.Compute/snapshots", "nightly", csi),
			among(azuresim.Disks, "archive", nil),
			among(azuresim.VirtualMachines, "jumpbox", nil),
			among(azuresim.PublicIPs, "reserved", map[string]any{"k8s-azure-dns-label-service": "default/web"}),
		)
		deleteCluster(a.user, a.system, a.plane)
		Expect(deletes()).To(BeEmpty())
		expectLeft("AKS cluster demo", "nightly", "disk archive", "VM jumpbox", "public IP reserved")
	})

	DescribeTable("waits for delete-group while the identity", func(limit func(group string)) {
		limit(azure.NodeGroup(s.AKS()))
		seed(among("Microsoft.Compute/snapshots", "nightly", nil))
		s.Remove(a.plane)
		s.ExpectUnready(a.plane, infrav1.DeletionFailedReason, "resource group MC_", "Reader", "delete-group")
		Expect(deletes()).To(BeEmpty())

		setPolicy(a.plane, infrav1.DeletionPolicyDeleteGroup)
		s.ExpectGone(a.plane)
		Expect(azure.Exists(s.AKS())).To(BeFalse())
	},
		Entry("may not list its node resource group", func(group string) {
			azure.Refuse(azuresim.Match{Scope: group, Type: azuresim.Resources}, azuresim.MissingRole())
		}),
		Entry("sees only a part of that",
			func(group string) { Expect(azure.SetRoles(group, someProviders)).To(Succeed()) }),
	)
})

var _ = DescribeTable("A Service's address with the Cluster's name stays beside a namesake's", Label("guard"),
	func(namesake func()) {
		seed(database(s.Group()))
		cluster := s.Cluster("")
		s.ExpectReady(cluster)
		namesake()
		seed(serviceAddress("demo-web", "demo"))

		deleteCluster(cluster)
		Expect(namesOf(azuresim.PublicIPs)).To(ConsistOf("demo-web"))
		expectLeft("nothing proves", "public IP demo-web")
	},
	Entry("claim", func() {
		twin := suite.NewFixture()
		twin.Subscription = s.Subscription
		twin.ASOCredential("aso-credential")
		twin.ExpectUnready(twin.ASOCluster(twin.ASOOwner(), fixture.Resources(
			fixture.Manifest("UserAssignedIdentity", "app", "owner: {armId: "+s.Group()+"}, location: westus2"))),
			infrav1.WaitingForControlPlaneReason)
	}),
	Entry("tag", func() {
		seed(azuresim.Resource{"id": s.ID(azuresim.RouteTables, "theirs"), "tags": map[string]any{
			"sigs.k8s.io_cluster-api-provider-azure_cluster_demo": "owned",
		}})
	}),
)
