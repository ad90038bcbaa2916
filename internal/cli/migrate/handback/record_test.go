package handback

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
)

var _ = Describe("The record that stays under CAPZ", func() {
	network := group.Child(arm.Networks, "demo-vnet")
	subnet := network.Child(arm.Subnets, "Nodes_1")
	gateway := group.Child(arm.NATGateways, "gateway")
	ofCluster := func(r *record.Record) *objectPlan { return planned(infrav1.AzureClusterKind, "demo", cluster(""), r) }

	It("has the role scope and what CAPZ will take for borrowed, and nothing that could go out of date", func() {
		r := recorded(map[string]string{"roleScope": "groups", "vnet.cidrBlocks": "10.0.0.0/8"},
			group, gateway, group.Child(arm.LoadBalancers, "demo-public-lb"))
		r.Inherit(record.Entry{ID: subnet, Guest: true, Sent: "hash"})
		p := ofCluster(r)

		short := p.shortRecord()
		Expect(short.Entries()).To(ConsistOf(
			record.Entry{ID: subnet, Guest: true, AsFound: true}, record.Entry{ID: gateway, AsFound: true}))
		Expect(short.HasPlace()).To(BeFalse(), "it would pass for a complete record")
		Expect(rolescope.GrantsOnGroups(short.Defaults())).To(BeTrue())
		Expect(migrate.IsHandedBack(short)).To(BeTrue())
		Expect(short.Defaults()).NotTo(HaveKey("vnet.cidrBlocks"))
		Expect(p.warnings).To(ConsistOf(
			ContainSubstring("natgateways.network.azure.com gateway serviceoperator.azure.com/reconcile-policy=manage"),
			ContainSubstring("virtualnetworkssubnets.network.azure.com demo-vnet-nodes-1 ")))

		By("staying as it is in a second run")
		Expect(release(p.stored, short)).To(Succeed())
		again := ofCluster(short)
		Expect(needsRelease(again.stored, again.shortRecord())).To(BeFalse())
		Expect(again.warnings).To(Equal(p.warnings))
	})

	It("does not exist where tags and ASO's objects tell everything", func() {
		Expect(ofCluster(recorded(nil, group, network, subnet, gateway)).shortRecord()).To(BeNil())
	})

	It("has the pools that were kept on purpose", func() {
		pool := group.Child(arm.ManagedClusters, "demo").Child(arm.AgentPools, "kept")
		r := recorded(nil)
		r.KeepForPool(pool, true)
		p := planned(infrav1.AzureManagedControlPlaneKind, "demo", cluster("version: v1.33.2"), r)
		Expect(p.shortRecord().KeptByPools()).To(ConsistOf(pool))
		Expect(p.warnings).To(ConsistOf(ContainSubstring("kept, which CAPZ would delete with the cluster")))
	})

	It("has nothing of inline manifests, which state their own policy", func() {
		const manifests = "spec: {resources: [{apiVersion: network.azure.com/v1api20220701, kind: NatGateway}]}"
		Expect(planned(infrav1.AzureASOManagedClusterKind, "demo", manifests, recorded(nil, gateway)).shortRecord()).
			To(BeNil())
	})
})

var _ = It("A handback passes on what capaz has not applied", func() {
	const status = "spec: {}, status: {conditions: [{type: SpecApplied, status: 'False', message: it was revoked}]}"
	Expect(planned(infrav1.AzureMachineKind, "worker", status, nil).warnings).
		To(ConsistOf(HaveSuffix("CAPZ may apply: it was revoked")))
})
