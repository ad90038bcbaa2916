package e2e_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
)

var _ = Describe("A kubeadm cluster", func() {
	It("comes up from CAPZ's default template, applied client-side, and leaves Azure as it was", func(ctx SpecContext) {
		template := must(env.ReadObjects(shared.Path("capz", "templates", "default.yaml")))
		suite := sharedSuite(ctx)
		f := fixtureAt(suite.Stack, "default", azuresim.SubscriptionID)
		errorsBefore := suite.Manager.Errors()
		f.seedNodeIdentity()
		before := f.Azure.Snapshot(f.subscription)
		f.startWorkload(ctx, "demo")

		kubectlApply(ctx, f.Stack, template)

		f.expectRunning(ctx, 3)
		Expect(f.Azure.List(f.subscription, azuresim.VirtualMachines)).To(HaveLen(3))
		Expect(f.Objects(ctx, f.namespace, "AzureCluster")).To(ConsistOf(
			HaveField("GetManagedFields()",
				ContainElement(HaveField("Manager", "cluster-api-provider-azure-manager")))))

		f.deleteCluster(ctx, template)

		Expect(f.Azure.Snapshot(f.subscription).Diff(before)).To(BeEmpty())
		Eventually(ctx, f.states()).Should(Equal(map[string]string{"AzureClusterIdentity/demo-identity": "Ready"}))
		Expect(suite.Manager.Errors()).To(HaveExactElements(errorsBefore))
	})

	It("comes up from the examples, and goes when they are deleted all at once", Label("full"), func(ctx SpecContext) {
		f := newFixture(ctx)
		examples := slices.Concat(f.example("identity"), f.example("cluster"))
		f.startWorkload(ctx, "hello")

		Expect(f.Apply(ctx, examples...)).To(Succeed())
		f.expectRunning(ctx, 3)

		Expect(f.DeleteAtOnce(ctx, examples)).To(Succeed())
		Eventually(ctx, f.states()).Should(BeEmpty())
		Expect(f.Azure.List(f.subscription)).To(BeEmpty())
	})
})
