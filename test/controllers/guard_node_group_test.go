package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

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

var _ = It("An AKS cluster stays, with all it needs, for a database among its nodes", Label("guard",
	"managed"), func() {
	a := runningManaged("", "")
	seed(database(azure.NodeGroup(s.AKS())))
	deleteCluster(a.user, a.system, a.plane)
	Expect(deletes()).To(BeEmpty())
	expectLeft("AKS cluster demo", "flexibleServers orders", "agent pool system", "virtual network demo",
		"resource group demo")
})

var _ = DescribeTable("An AKS cluster's node resource group", Label("guard", "managed"),
	func(path string, tags map[string]any, stays bool) {
		a := runningManaged("", "")
		seed(azuresim.Resource{"id": azure.NodeGroup(s.AKS()) + "/providers/" + path, "tags": tags})
		deleteCluster(a.user, a.system, a.plane)
		Expect(azure.Exists(s.AKS())).To(Equal(stays))
	},
	Entry("goes with an alert rule", "Microsoft.Insights/metricAlerts/cpu", nil, false),
	Entry("stays for another cluster's address",
		"Microsoft.Network/publicIPAddresses/api", map[string]any{"capaz_owner": "elsewhere/other"}, true),
)
