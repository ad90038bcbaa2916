package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A kubeadm cluster", func() {
	It("comes up from CAPZ's default template, unedited, and leaves Azure as it was", func(ctx SpecContext) {
		template := must(env.ReadObjects(shared.Path("capz", "templates", "default.yaml")))
		installation := sharedStack(ctx)
		s := siteAt(installation.Stack, "default", azuresim.SubscriptionID)
		errorsBefore := installation.Manager.Errors()
		nodeIdentity := azuresim.UserAssignedIdentities.ID(azuresim.GroupID(s.subscription, "capz-ci"), "cloud-provider-user-identity")
		Expect(s.Azure.Seed(azuresim.Resource{"id": nodeIdentity})).To(Succeed())
		before := s.Azure.Snapshot(s.subscription)
		s.startWorkload(ctx, "demo")

		Expect(s.Apply(ctx, template...)).To(Succeed())

		s.expectRunning(ctx, 3)
		Expect(s.Azure.List(s.subscription, azuresim.VirtualMachines)).To(HaveLen(3))
		Expect(s.Objects(ctx, s.namespace, "AzureCluster")).To(ConsistOf(
			HaveField("GetManagedFields()", ContainElement(HaveField("Manager", "cluster-api-provider-azure-manager")))))

		s.deleteCluster(ctx, template)

		Expect(s.Azure.Snapshot(s.subscription).Diff(before)).To(BeEmpty())
		Eventually(ctx, s.states()).Should(Equal(map[string]string{"AzureClusterIdentity/demo-identity": "Ready"}))
		Expect(installation.Manager.Errors()).To(HaveExactElements(errorsBefore))
	})

	It("comes up from the examples, and goes when they are deleted all at once", func(ctx SpecContext) {
		s := newSite(ctx)
		examples := append(
			s.load(repo.Path("examples", "identity.yaml"), "[default]", "["+s.namespace+"]", "replace-with-the-client-secret", stack.ClientSecret),
			s.load(repo.Path("examples", "cluster.yaml"))...,
		)
		s.startWorkload(ctx, "hello")

		Expect(s.Apply(ctx, examples...)).To(Succeed())
		s.expectRunning(ctx, 3)

		Expect(s.DeleteAtOnce(ctx, examples)).To(Succeed())
		Eventually(ctx, s.states()).Should(BeEmpty())
		Expect(s.Azure.List(s.subscription)).To(BeEmpty())
	})
})
