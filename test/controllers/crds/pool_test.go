package crds_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Deleting the CRDs of a running pool", Label("pools"), func() {
	const machinePool, azurePool, instance = "MachinePool", infrav1.AzureMachinePoolKind, infrav1.AzureMachinePoolMachineKind

	It("leaves its instances alone, and the objects adopt them when they return", func() {
		ofPools := slices.Concat(fixture.Must(env.OwnCRDs()), fixture.ClusterAPI()).Only(machinePool, azurePool, instance)
		install(ofPools)
		DeferCleanup(func() { Expect(server.RemoveCRDs(ctx, ofPools)).To(Succeed()) })
		s := newSite(shippedRoles, func(o *manager.Options) { o.Features.MachinePool = true })
		s.apply()
		pool := s.Pool("pool", 2, "")
		expectAdopted := func() {
			GinkgoHelper()
			Eventually(s.Condition(pool.AzureMachinePool, infrav1.NodeHealthyCondition)).Should(fixture.BeTrueCondition())
			s.ExpectReady(pool.AzureMachinePool)
			Eventually(pool.Members).Should(HaveLen(2))
			Expect(pool.InstanceIDs()).To(Equal([]string{"0", "1"}))
		}
		expectAdopted()
		s.ExpectReady(s.machine)
		s.Azure.ForgetRequests(s.Subscription)

		By("that of its instances")
		Expect(server.RemoveCRDs(ctx, ofPools.Only(instance))).To(Succeed())
		s.ExpectUnready(pool.AzureMachinePool, "WaitingForCRD", "azuremachinepoolmachines")
		Expect(pool.Spec.ProviderIDList).To(HaveLen(2), "Cluster API would delete the Nodes")
		install(ofPools.Only(instance))
		expectAdopted()

		By("its own")
		Expect(server.RemoveCRDs(ctx, ofPools.Only(azurePool))).To(Succeed())
		Eventually(s.Events).Should(ContainElement(And(HavePrefix("LeftInAzure"), ContainSubstring("scale set pool"))))
		install(ofPools.Only(azurePool))
		fixture.Create(s.Fixture, s.Object(infrav1.GroupVersion.String(), azurePool, "pool", pool.Owner, "spec: {template: {vmSize: Standard_D2s_v3}}"))
		expectAdopted()
		Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())
	})
})

var _ = It("An agent pool is left in Azure, and named, once the CRD of its control plane has gone", Label("managed"), func() {
	const plane = infrav1.AzureManagedControlPlaneKind
	ofAKS := slices.Concat(fixture.Must(env.OwnCRDs()), fixture.ClusterAPI()).Only("MachinePool", plane, infrav1.AzureManagedMachinePoolKind)
	install(ofAKS)
	DeferCleanup(func() { Expect(server.RemoveCRDs(ctx, ofAKS)).To(Succeed()) })
	s := newSite(shippedRoles, func(o *manager.Options) { o.Features.MachinePool = true })
	s.apply()
	s.ExpectReady(s.cluster, s.machine)
	s.Name = "aks"
	pool := s.ManagedPool("system", infrav1.PoolModeSystem)
	s.ExpectReady(s.ManagedControlPlane(s.ManagedOwner()), pool)
	s.Azure.ForgetRequests(s.Subscription)

	Expect(server.RemoveCRDs(ctx, ofAKS.Only(plane))).To(Succeed())
	s.Remove(pool)
	s.ExpectGone(pool)
	Eventually(s.Events).Should(ContainElement(
		And(HavePrefix("LeftInAzure: CRD azuremanagedcontrolplanes"), HaveSuffix("agent pool system"))))
	Expect(s.Azure.Writes(s.Subscription)).To(BeEmpty())
})
