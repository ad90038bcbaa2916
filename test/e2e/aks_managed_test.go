package e2e_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var managedKinds = []string{
	infrav1.AzureManagedClusterKind, infrav1.AzureManagedControlPlaneKind, infrav1.AzureManagedMachinePoolKind,
}

// managedFixture loads some of CAPZ's templates into a fixture.
func managedFixture(at fixture, templates ...string) *aksFixture {
	GinkgoHelper()
	f := &aksFixture{fixture: at, name: "demo", kinds: managedKinds}
	for _, template := range templates {
		f.objects = append(f.objects, f.template(template)...)
	}
	return f
}

func newManagedFixture(ctx context.Context, templates ...string) *aksFixture {
	GinkgoHelper()
	return managedFixture(newFixture(ctx), templates...)
}

var _ = Describe("An AKS cluster of the managed kinds", Label("managed"), func() {
	// The clusters of a spec go through each step together, since much of a step is waiting.
	It("comes up from each of CAPZ's templates and from the example, scales, upgrades and goes", func(ctx SpecContext) {
		plain := newManagedFixture(ctx, "aks")
		fromClass := newManagedFixture(ctx, "aks-clusterclass", "aks-topology")
		fromExample := &aksFixture{fixture: newFixture(ctx), name: "managed", kinds: managedKinds}
		fromExample.objects = slices.Concat(fromExample.example("identity"), fromExample.example("aks"))
		all := []*aksFixture{plain, fromClass, fromExample}
		errorsBefore := sharedSuite(ctx).Manager.Errors()
		for _, f := range all {
			f.start(ctx)
		}
		plain.expectNodes(ctx, 2, 2)
		fromClass.expectNodes(ctx, 1, 1)
		fromExample.expectNodes(ctx, 2, 1)

		By("applying the same manifests again")
		for _, f := range all {
			f.Azure.ForgetRequests(f.subscription)
			Expect(f.Apply(ctx, f.objects...)).To(Succeed())
			f.touch(ctx)
			Eventually(ctx, f.Azure.Requests).WithArguments(f.subscription).
				Should(ContainElement(HaveField("Type", azuresim.ScaleSetVMs)))
		}
		for _, f := range all {
			Expect(f.Azure.Writes(f.subscription)).To(BeEmpty())
		}

		By("scaling and upgrading")
		plain.patch(ctx, "MachinePool", "/spec/replicas", 3)
		plain.patch(ctx, "MachinePool", "/spec/template/spec/version", "v1.35.0")
		plain.patch(ctx, infrav1.AzureManagedControlPlaneKind, "/spec/version", "v1.35.0")
		fromClass.patch(ctx, "Cluster", "/spec/topology/workers/machinePools/1/replicas", 2)
		fromClass.patch(ctx, "Cluster", "/spec/topology/version", "v1.35.0")
		autoscaled := azuresim.AgentPools.ID(azuresim.ManagedClusters.ID(fromExample.group(), "managed"), "work")
		Expect(fromExample.Azure.Autoscale(autoscaled, 3)).To(Succeed())
		plain.expectUpgraded(ctx, "1.35.0")
		fromClass.expectUpgraded(ctx, "1.35.0")
		plain.expectNodes(ctx, 3, 3)
		fromClass.expectNodes(ctx, 1, 2)
		fromExample.expectNodes(ctx, 2, 3)

		By("deleting the Cluster, or all objects at once")
		plain.remove(ctx)
		fromClass.remove(ctx)
		Expect(fromExample.DeleteAtOnce(ctx, fromExample.objects)).To(Succeed())
		for _, f := range all {
			f.expectGone(ctx)
		}
		Eventually(ctx, fromExample.states()).Should(BeEmpty())
		Expect(sharedSuite(ctx).Manager.Errors()).To(HaveExactElements(errorsBefore))
	})

	It("can have its CRDs added and removed beside a self-managed cluster", Label("full"), func(ctx SpecContext) {
		s := bareStack(ctx)
		m := must(s.StartManager(ctx, "--reconciler-requeue=1s"))
		own := must(env.OwnCRDs())
		Expect(s.InstallCRDs(ctx, own.Only("AzureCluster", "AzureClusterIdentity", "AzureMachine"))).To(Succeed())
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		neighbour := newFixtureIn(ctx, s)
		Expect(s.Apply(ctx, neighbour.plainCluster()...)).To(Succeed())
		Expect(s.Apply(ctx, neighbour.plainMachine("first", stack.FromSecret)...)).To(Succeed())
		neighbour.expectProvisioned(ctx, 1)
		s.Azure.ForgetRequests("")
		versions := func() (all []string) {
			for _, object := range must(s.Objects(ctx, neighbour.namespace, "AzureCluster", "AzureMachine")) {
				all = append(all, object.GetResourceVersion())
			}
			return all
		}
		undisturbed := versions()

		By("adding them")
		crds := own.Only(managedKinds...)
		aks := managedFixture(newFixtureIn(ctx, s), "aks")
		Expect(s.InstallCRDs(ctx, crds)).To(Succeed())
		aks.start(ctx)
		aks.expectNodes(ctx, 2, 2)

		By("removing them, which leaves Azure alone")
		s.Azure.ForgetRequests(aks.subscription)
		Expect(s.RemoveCRDs(ctx, crds)).To(Succeed())
		Eventually(ctx, aks.leftInAzure).Should(ContainElements(ContainSubstring("AKS cluster demo"),
			ContainSubstring("agent pool pool0"), ContainSubstring("agent pool pool1")))
		Eventually(ctx, m.Status).Should(HaveField("Controllers",
			ContainElement(And(HaveField("Name", "azuremanagedcontrolplane"), HaveField("State", gate.Waiting)))))
		Expect(versions()).To(Equal(undisturbed))
		Expect(s.Azure.Writes("")).To(BeEmpty())
		Expect(s.Apply(ctx, neighbour.plainMachine("second", stack.FromSecret)...)).To(Succeed())
		neighbour.expectProvisioned(ctx, 2)

		By("adding them again, and adopting what was left")
		Expect(s.InstallCRDs(ctx, crds)).To(Succeed())
		Expect(s.Apply(ctx, aks.objects...)).To(Succeed())
		aks.expectAdopted(ctx, 4, managedKinds...)
		Expect(s.Azure.Writes(aks.subscription)).To(BeEmpty())
		Expect(m.Errors()).To(BeEmpty())
		Expect(env.Get(ctx, m.ProbeURL("/readyz"))).To(Equal("ok"))
	})
})
