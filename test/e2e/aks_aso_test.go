package e2e_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var inlineKinds = []string{infrav1.AzureASOManagedClusterKind, infrav1.AzureASOManagedControlPlaneKind, infrav1.AzureASOManagedMachinePoolKind}

// newInlineSite loads some of CAPZ's templates, and makes the Secret that they sign in with.
func newInlineSite(ctx context.Context, templates ...string) *aksSite {
	GinkgoHelper()
	s := &aksSite{site: newSite(ctx), kinds: inlineKinds, name: "demo"}
	for _, template := range templates {
		s.objects = append(s.objects, s.load(shared.Path("capz", "templates", template+".yaml"))...)
	}
	Expect(s.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "aso-credential"},
		StringData: map[string]string{
			"AZURE_SUBSCRIPTION_ID": s.subscription, "AZURE_TENANT_ID": azuresim.TenantID,
			"AZURE_CLIENT_ID": azuresim.ClientID, "AUTH_MODE": "workloadidentity",
		},
	})).To(Succeed())
	return s
}

var _ = Describe("An AKS cluster of the inline API", Label("inline"), func() {
	// The clusters of a spec go through each step together, since much of a step is waiting.
	It("comes up from each of CAPZ's templates, scales, upgrades and goes", func(ctx SpecContext) {
		plain, maintained := newInlineSite(ctx, "aks-aso"), newInlineSite(ctx, "aks-aso-maintenance")
		classy := newInlineSite(ctx, "aks-aso-clusterclass", "aks-aso-topology")
		all := []*aksSite{plain, maintained, classy}
		errorsBefore := sharedStack(ctx).Manager.Errors()
		startTogether(ctx, all...)
		plain.expectNodes(ctx, 2, 2)
		maintained.expectNodes(ctx, 2, 2)
		classy.expectNodes(ctx, 1, 1)
		Expect(maintained.Azure.List(maintained.subscription, azuresim.MaintenanceConfigurations)).To(HaveLen(3))

		By("scaling and upgrading")
		classy.patch(ctx, "Cluster", "/spec/topology/workers/machinePools/1/replicas", 2)
		classy.patch(ctx, "Cluster", "/spec/topology/version", "v1.35.0")
		for _, s := range all[:2] {
			s.patch(ctx, "MachinePool", "/spec/replicas", 3)
			s.patch(ctx, "MachinePool", "/spec/template/spec/version", "v1.35.0")
			s.patch(ctx, infrav1.AzureASOManagedControlPlaneKind, "/spec/version", "v1.35.0")
		}
		for _, s := range all {
			s.expectUpgraded(ctx, "1.35.0")
		}
		plain.expectNodes(ctx, 3, 3)
		maintained.expectNodes(ctx, 3, 3)
		classy.expectNodes(ctx, 1, 2)

		By("deleting the Cluster, or all objects at once")
		plain.remove(ctx)
		classy.remove(ctx)
		Expect(maintained.Delete(ctx, maintained.objects...)).To(Succeed())
		for _, s := range all {
			s.expectEnd(ctx)
		}
		Expect(sharedStack(ctx).Manager.Errors()).To(HaveExactElements(errorsBefore))
	})

	It("comes up from the example, and goes with its Secret", func(ctx SpecContext) {
		s := &aksSite{site: newSite(ctx), kinds: inlineKinds, name: "inline"}
		s.objects = s.load(repo.Path("examples", "aks-inline.yaml"), "replace-with-the-client-secret", stack.ClientSecret)
		s.start(ctx)
		s.expectNodes(ctx, 2)
		Expect(s.Apply(ctx, s.objects...)).To(Succeed())

		Expect(s.DeleteAtOnce(ctx, s.objects)).To(Succeed())
		s.expectEnd(ctx)
		Eventually(ctx, s.states()).Should(BeEmpty())
	})
})
