package e2e_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var typedKinds = []string{infrav1.AzureManagedClusterKind, infrav1.AzureManagedControlPlaneKind, infrav1.AzureManagedMachinePoolKind}

// typedSite loads some of CAPZ's templates into a site.
func typedSite(at site, templates ...string) *aksSite {
	GinkgoHelper()
	s := &aksSite{site: at, name: "demo", kinds: typedKinds}
	for _, template := range templates {
		s.objects = append(s.objects, s.load(shared.Path("capz", "templates", template+".yaml"))...)
	}
	return s
}

func newTypedSite(ctx context.Context, templates ...string) *aksSite {
	GinkgoHelper()
	return typedSite(newSite(ctx), templates...)
}

var _ = Describe("An AKS cluster of the typed API", Label("managed"), func() {
	// The clusters of a spec go through each step together, since much of a step is waiting.
	It("comes up from each of CAPZ's templates and from the example, scales, upgrades and goes", func(ctx SpecContext) {
		plain, classy := newTypedSite(ctx, "aks"), newTypedSite(ctx, "aks-clusterclass", "aks-topology")
		example := &aksSite{site: newSite(ctx), name: "managed", kinds: typedKinds}
		example.objects = slices.Concat(
			example.load(repo.Path("examples", "identity.yaml"), "[default]", "["+example.namespace+"]", "replace-with-the-client-secret", stack.ClientSecret),
			example.load(repo.Path("examples", "aks.yaml")))
		all := []*aksSite{plain, classy, example}
		errorsBefore := sharedStack(ctx).Manager.Errors()
		startTogether(ctx, plain, classy)
		example.start(ctx)
		plain.expectNodes(ctx, 2, 2)
		classy.expectNodes(ctx, 1, 1)
		example.expectNodes(ctx, 2, 1)

		By("applying the same manifests again")
		for _, s := range all {
			s.Azure.ForgetRequests(s.subscription)
			Expect(s.Apply(ctx, s.objects...)).To(Succeed())
			s.touch(ctx)
			Eventually(ctx, s.Azure.Requests).WithArguments(s.subscription).Should(ContainElement(HaveField("Type", azuresim.ScaleSetVMs)))
		}
		for _, s := range all {
			Expect(s.Azure.Writes(s.subscription)).To(BeEmpty())
		}

		By("scaling and upgrading")
		plain.patch(ctx, "MachinePool", "/spec/replicas", 3)
		plain.patch(ctx, "MachinePool", "/spec/template/spec/version", "v1.35.0")
		plain.patch(ctx, infrav1.AzureManagedControlPlaneKind, "/spec/version", "v1.35.0")
		classy.patch(ctx, "Cluster", "/spec/topology/workers/machinePools/1/replicas", 2)
		classy.patch(ctx, "Cluster", "/spec/topology/version", "v1.35.0")
		Expect(example.Azure.Autoscale(azuresim.AgentPools.ID(azuresim.ManagedClusters.ID(example.group(), "managed"), "work"), 3)).To(Succeed())
		plain.expectUpgraded(ctx, "1.35.0")
		classy.expectUpgraded(ctx, "1.35.0")
		plain.expectNodes(ctx, 3, 3)
		classy.expectNodes(ctx, 1, 2)
		example.expectNodes(ctx, 2, 3)

		By("deleting the Cluster, or all objects at once")
		plain.remove(ctx)
		classy.remove(ctx)
		Expect(example.DeleteAtOnce(ctx, example.objects)).To(Succeed())
		for _, s := range all {
			s.expectEnd(ctx)
		}
		Eventually(ctx, example.states()).Should(BeEmpty())
		Expect(sharedStack(ctx).Manager.Errors()).To(HaveExactElements(errorsBefore))
	})

	It("can have its CRDs added and removed under a running manager, beside a self-managed cluster", func(ctx SpecContext) {
		s := bareStack(ctx)
		m := must(s.StartManager(ctx, "--reconciler-requeue=1s"))
		own := must(env.OwnCRDs())
		Expect(s.InstallCRDs(ctx, own.Only("AzureCluster", "AzureClusterIdentity", "AzureMachine"))).To(Succeed())
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		neighbour := newSiteAt(ctx, s)
		Expect(s.Apply(ctx, slices.Concat(neighbour.plainCluster(), neighbour.plainMachine("first", stack.FromSecret))...)).To(Succeed())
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
		crds, aks := own.Only(typedKinds...), typedSite(newSiteAt(ctx, s), "aks")
		Expect(s.InstallCRDs(ctx, crds)).To(Succeed())
		aks.start(ctx)
		aks.expectNodes(ctx, 2, 2)

		By("removing them, which leaves Azure alone")
		s.Azure.ForgetRequests(aks.subscription)
		Expect(s.RemoveCRDs(ctx, crds)).To(Succeed())
		Eventually(ctx, aks.leftInAzure).Should(ContainElements(ContainSubstring("AKS cluster demo"), ContainSubstring("agent pool pool0"), ContainSubstring("agent pool pool1")))
		Eventually(ctx, m.Status).Should(HaveField("Controllers", ContainElement(And(HaveField("Name", "azuremanagedcontrolplane"), HaveField("State", gate.Waiting)))))
		Expect(versions()).To(Equal(undisturbed))
		Expect(s.Azure.Writes("")).To(BeEmpty())
		Expect(s.Apply(ctx, neighbour.plainMachine("second", stack.FromSecret)...)).To(Succeed())
		neighbour.expectProvisioned(ctx, 2)

		By("adding them again, and adopting what was left")
		Expect(s.InstallCRDs(ctx, crds)).To(Succeed())
		Expect(s.Apply(ctx, aks.objects...)).To(Succeed())
		aks.expectAdopted(ctx, 4, typedKinds...)
		Expect(s.Azure.Writes(aks.subscription)).To(BeEmpty())
		Expect(m.Errors()).To(BeEmpty())
		Expect(env.Get(ctx, m.ProbeURL("/readyz"))).To(Equal("ok"))
	})
})
