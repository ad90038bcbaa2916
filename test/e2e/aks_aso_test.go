package e2e_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var asoKinds = []string{
	infrav1.AzureASOManagedClusterKind, infrav1.AzureASOManagedControlPlaneKind, infrav1.AzureASOManagedMachinePoolKind,
}

// newASOFixture loads some of CAPZ's templates, and makes the Secret that they sign in with.
func newASOFixture(ctx context.Context, templates ...string) *aksFixture {
	GinkgoHelper()
	f := &aksFixture{fixture: newFixture(ctx), kinds: asoKinds, name: "demo"}
	for _, template := range templates {
		f.objects = append(f.objects, f.template(template)...)
	}
	Expect(f.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "aso-credential"},
		StringData: map[string]string{
			"AZURE_SUBSCRIPTION_ID": f.subscription, "AZURE_TENANT_ID": azuresim.TenantID,
			"AZURE_CLIENT_ID": azuresim.ClientID, "AUTH_MODE": "workloadidentity",
		},
	})).To(Succeed())
	return f
}

var _ = Describe("An AKS cluster of the ASO kinds", Label("aso"), func() {
	// The clusters of a spec go through each step together, since much of a step is waiting.
	It("comes up from each of CAPZ's templates, scales, upgrades and goes", Label("full"), func(ctx SpecContext) {
		plain := newASOFixture(ctx, "aks-aso")
		maintained := newASOFixture(ctx, "aks-aso-maintenance")
		fromClass := newASOFixture(ctx, "aks-aso-clusterclass", "aks-aso-topology")
		all := []*aksFixture{plain, maintained, fromClass}
		errorsBefore := sharedSuite(ctx).Manager.Errors()
		for _, f := range all {
			f.start(ctx)
		}
		plain.expectNodes(ctx, 2, 2)
		maintained.expectNodes(ctx, 2, 2)
		fromClass.expectNodes(ctx, 1, 1)
		Expect(maintained.Azure.List(maintained.subscription, azuresim.MaintenanceConfigurations)).To(HaveLen(3))

		By("scaling and upgrading")
		fromClass.patch(ctx, "Cluster", "/spec/topology/workers/machinePools/1/replicas", 2)
		fromClass.patch(ctx, "Cluster", "/spec/topology/version", "v1.35.0")
		for _, f := range all[:2] {
			f.patch(ctx, "MachinePool", "/spec/replicas", 3)
			f.patch(ctx, "MachinePool", "/spec/template/spec/version", "v1.35.0")
			f.patch(ctx, infrav1.AzureASOManagedControlPlaneKind, "/spec/version", "v1.35.0")
		}
		for _, f := range all {
			f.expectUpgraded(ctx, "1.35.0")
		}
		plain.expectNodes(ctx, 3, 3)
		maintained.expectNodes(ctx, 3, 3)
		fromClass.expectNodes(ctx, 1, 2)

		By("deleting the Cluster, or all objects at once")
		plain.remove(ctx)
		fromClass.remove(ctx)
		Expect(maintained.Delete(ctx, maintained.objects...)).To(Succeed())
		for _, f := range all {
			f.expectGone(ctx)
		}
		Expect(sharedSuite(ctx).Manager.Errors()).To(HaveExactElements(errorsBefore))
	})

	It("comes up from the example, and goes with its Secret", func(ctx SpecContext) {
		f := &aksFixture{fixture: newFixture(ctx), kinds: asoKinds, name: "inline"}
		f.objects = f.example("aks-inline")
		f.start(ctx)
		f.expectNodes(ctx, 2)
		Expect(f.Apply(ctx, f.objects...)).To(Succeed())

		Expect(f.DeleteAtOnce(ctx, f.objects)).To(Succeed())
		f.expectGone(ctx)
		Eventually(ctx, f.states()).Should(BeEmpty())
	})
})
