package cluster_test

import (
	"context"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

var _ = Describe("Deleting the manager's own namespace", func() {
	remove := func(ctx context.Context, namespace string, flags ...string) error {
		_, err := cluster.Kubectl(ctx, append([]string{"delete", "namespace", namespace, "--wait=false"}, flags...)...)
		return err
	}

	// expectRefusedThenRescued also goes past the refusal, as someone does who deletes the policies first.
	expectRefusedThenRescued := func(ctx context.Context, t team, namespace string) {
		GinkgoHelper()
		Eventually(ctx, remove).WithArguments(namespace, "--dry-run=server").
			Should(MatchError(ContainSubstring("the manager of capaz runs in this namespace")))
		cluster.Azure.ForgetRequests(t.subscription)

		kubectl(ctx, "delete", "validatingadmissionpolicybindings",
			"capz-namespace-has-clusters", "capz-namespace-has-identities", "capz-namespace-has-secrets")
		Eventually(ctx, remove).WithArguments(namespace).Should(Succeed())

		Eventually(ctx, doctor()).Should(finds("NamespaceStuck", "capaz rescue "+namespace+" --apply"))
		Eventually(ctx, capaz).
			WithArguments("rescue", namespace, "--apply", "--backup", filepath.Join(scratch(), "backup.yaml")).
			Should(HaveField("Code", 0))
	}

	It("with a Secret that other namespaces use is refused, or else rescued with nothing lost", func(ctx SpecContext) {
		installUsual(ctx)
		t := newTeam(ctx)
		plain := t.plain(1)
		credential := slices.Concat(plain.OfKind("Secret"), plain.OfKind("AzureClusterIdentity")).In(usual.namespace)
		t.apply(ctx, slices.Concat(credential, borrowingFrom(usual.namespace, plain)))
		t.expectReady(ctx, 1)

		expectRefusedThenRescued(ctx, t, usual.namespace)

		checkout.deploy(ctx, "config/default")
		usual.awaitLeader(ctx)
		Expect(t.writes()).To(BeEmpty())
		t.apply(ctx, t.machines("later", 1))
		t.expectReady(ctx, 2)
		t.deleteClusters(ctx)
		kubectl(ctx, "delete", "azureclusteridentities", "--all", "--all-namespaces")
	})

	It("with clusters is refused, or else rescued with their resources still on record", func(ctx SpecContext) {
		installClusterAPI(ctx)
		afterwards(uninstallUsual)
		t := newTeam(ctx)
		installNamespaced(ctx, t)
		t.apply(ctx, t.plain(1))
		t.expectReady(ctx, 1)

		expectRefusedThenRescued(ctx, t, t.namespace)

		installNamespaced(ctx, t)
		t.apply(ctx, t.plain(1))
		t.expectReady(ctx, 1)
		Expect(t.writes()).To(BeEmpty())
		t.deleteClusters(ctx)
		kubectl(ctx, "delete", "azureclusteridentities", "--all", "--namespace", t.namespace)
	})
})

// borrowingFrom returns a manifest without its identity, whose AzureCluster signs in with that of another namespace.
func borrowingFrom(namespace string, manifest env.Objects) env.Objects {
	GinkgoHelper()
	Expect(unstructured.SetNestedField(manifest.OfKind("AzureCluster")[0].Object, namespace,
		"spec", "identityRef", "namespace")).To(Succeed())
	return manifest.Where(func(object *unstructured.Unstructured) bool {
		return object.GetKind() != "AzureClusterIdentity"
	})
}
