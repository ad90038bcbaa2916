package cluster_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

var _ = Describe("Under the real garbage collector and namespace controller", Ordered, func() {
	BeforeAll(func(ctx SpecContext) { installUsual(ctx) })

	// run builds a kubeadm cluster with a pool, and an AKS cluster of each API.
	run := func(ctx context.Context, policy string) team {
		GinkgoHelper()
		t := newTeam(ctx)
		t.apply(ctx, t.examples(checkout, "identity", "cluster", "machinepool", "aks", "aks-inline"))
		t.expectReady(ctx, 3)
		Eventually(ctx, t.states("Machine", "MachinePool")).Should(HaveEach("Running"))
		kubectl(ctx, "annotate", "--namespace", t.namespace, "--all",
			"azureclusters,azuremanagedcontrolplanes,azureasomanagedclusters,azureasomanagedcontrolplanes",
			"infrastructure.cluster.x-k8s.io/deletion-policy="+policy)
		cluster.Azure.ForgetRequests(t.subscription)
		return t
	}
	clusters := func(cascade string) func(context.Context, team) {
		return func(ctx context.Context, t team) {
			kubectl(ctx, "delete", "clusters", "--all", "--namespace", t.namespace, "--cascade="+cascade,
				"--timeout", env.Timeout.String())
		}
	}
	namespace := func(ctx context.Context, t team) { t.deleteNamespace(ctx) }
	expectKept := func(t team) {
		GinkgoHelper()
		Expect(t.writes()).To(BeEmpty())
		Expect(t.inAzure(azuresim.VirtualMachines)).To(HaveLen(3))
	}

	DescribeTableSubtree("deleting", func(deletion func(context.Context, team)) {
		It("leaves nothing in Azure", func(ctx SpecContext) {
			t := run(ctx, "delete")
			deletion(ctx, t)
			Expect(t.inAzure()).To(BeEmpty())
			usual.expectSound(ctx)
		})

		It("writes nothing to Azure under keep-all", func(ctx SpecContext) {
			t := run(ctx, "keep-all")
			deletion(ctx, t)
			expectKept(t)
			usual.expectSound(ctx)
		})
	},
		Entry("the Clusters", clusters("background")),
		Entry("the Clusters in the foreground", clusters("foreground")),
		Entry("the namespace", namespace),
	)

	DescribeTable("deleting CRDs writes nothing to Azure, and the manager runs on",
		func(ctx SpecContext, crds, policy string) {
			t := run(ctx, policy)

			deleteCRDs(ctx, crds)

			expectKept(t)
			checkout.deploy(ctx, "config/default")
			installClusterAPI(ctx)
			t.deleteNamespace(ctx)
			expectKept(t)
			newTeam(ctx).buildAndDelete(ctx)
			usual.expectSound(ctx)
		},
		Entry("when they are ours", ourCRDs, "delete"),
		Entry("when they are ours, under keep-all", ourCRDs, "keep-all"),
		Entry("when it is that of Cluster", "--field-selector=metadata.name=clusters.cluster.x-k8s.io", "delete"),
	)
})

const ourCRDs = "--selector=cluster.x-k8s.io/provider=infrastructure-azure"

// deleteCRDs deletes the CRDs that a flag of kubectl's selects, and waits until they have gone.
func deleteCRDs(ctx context.Context, selector string) {
	GinkgoHelper()
	Expect(kubectl(ctx, "delete", "crds", selector, "--timeout", env.Timeout.String())).To(ContainSubstring(" deleted"))
}
