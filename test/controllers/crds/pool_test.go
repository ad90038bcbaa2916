package crds_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Deleting the CRDs of a running pool", Label("pools"), func() {
	const machinePool, azurePool, instance = "MachinePool", infrav1.AzureMachinePoolKind,
		infrav1.AzureMachinePoolMachineKind

	It("leaves its instances alone, and the objects adopt them when they return", func() {
		ofPools := slices.Concat(fixture.OwnCRDs(), fixture.ClusterAPI()).Only(machinePool, azurePool, instance)
		install(ofPools)
		DeferCleanup(func() { Expect(server.RemoveCRDs(ctx, ofPools)).To(Succeed()) })
		t := newTenant(shippedRoles, func(o *manager.Options) { o.Features.MachinePool = true })
		t.apply()
		pool := t.Pool("pool", 2, "")
		expectAdopted := func() {
			GinkgoHelper()
			Eventually(t.Condition(pool.AzureMachinePool, infrav1.NodeHealthyCondition)).
				Should(fixture.BeTrueCondition())
			t.ExpectReady(pool.AzureMachinePool)
			Eventually(pool.Members).Should(HaveLen(2))
			Expect(pool.InstanceIDs()).To(Equal([]string{"0", "1"}))
		}
		expectAdopted()
		t.ExpectReady(t.machine)
		t.Azure.ForgetRequests(t.Subscription)

		By("that of its instances")
		Expect(server.RemoveCRDs(ctx, ofPools.Only(instance))).To(Succeed())
		t.ExpectUnready(pool.AzureMachinePool, "WaitingForCRD", "azuremachinepoolmachines")
		Expect(pool.Spec.ProviderIDList).To(HaveLen(2), "Cluster API would delete the Nodes")
		install(ofPools.Only(instance))
		expectAdopted()

		By("its own")
		Expect(server.RemoveCRDs(ctx, ofPools.Only(azurePool))).To(Succeed())
		Eventually(t.Events).Should(ContainElement(And(HavePrefix("LeftInAzure"), ContainSubstring("scale set pool"))))
		install(ofPools.Only(azurePool))
		fixture.Create(t.Fixture, t.Object(infrav1.GroupVersion.String(), azurePool, "pool", pool.Owner,
			"spec: {template: {vmSize: Standard_D2s_v3}}"))
		expectAdopted()
		Expect(t.Azure.Writes(t.Subscription)).To(BeEmpty())
	})
})

var _ = It("An agent pool is left in Azure, and named, without its control plane's CRD", Label("managed"), func() {
	const plane = infrav1.AzureManagedControlPlaneKind
	ofAKS := slices.Concat(fixture.OwnCRDs(), fixture.ClusterAPI()).Only("MachinePool", plane,
		infrav1.AzureManagedMachinePoolKind)
	install(ofAKS)
	DeferCleanup(func() { Expect(server.RemoveCRDs(ctx, ofAKS)).To(Succeed()) })
	t := newTenant(shippedRoles, func(o *manager.Options) { o.Features.MachinePool = true })
	t.apply()
	t.ExpectReady(t.cluster, t.machine)
	t.Name = "aks"
	pool := t.ManagedPool("system", infrav1.PoolModeSystem)
	t.ExpectReady(t.ManagedControlPlane(t.ManagedOwner()), pool)
	t.Azure.ForgetRequests(t.Subscription)

	Expect(server.RemoveCRDs(ctx, ofAKS.Only(plane))).To(Succeed())
	t.Remove(pool)
	t.ExpectGone(pool)
	Eventually(t.Events).Should(ContainElement(
		And(HavePrefix("LeftInAzure: CRD azuremanagedcontrolplanes"), HaveSuffix("agent pool system"))))
	Expect(t.Azure.Writes(t.Subscription)).To(BeEmpty())
})
