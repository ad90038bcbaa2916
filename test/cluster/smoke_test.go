package cluster_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/manager/diagnostics"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

var _ = Describe("The pod", Label("smoke"), Ordered, func() {
	const clientID = "77777777-2222-3333-4444-555555555555"
	var (
		pod corev1.Pod
		t   team
	)
	status := func(ctx context.Context) (diagnostics.Status, error) { return statusOf(ctx, pod) }

	BeforeAll(func(ctx SpecContext) {
		removeClusterAPI(ctx)
		afterwards(uninstallUsual)
		t = newTeam(ctx)
	})

	It("starts in a cluster with no CRDs, under the restricted Pod Security level, and leads", func(ctx SpecContext) {
		manifest := must(env.ParseObjects([]byte(must(checkout.make(ctx, "manifest")))))
		Expect(manifest.OfKind("Namespace")).To(ConsistOf(
			HaveField("GetLabels()", HaveKeyWithValue("pod-security.kubernetes.io/enforce", "restricted"))))
		Expect(cluster.Apply(ctx, manifest.Where(func(object *unstructured.Unstructured) bool {
			return object.GetKind() != "CustomResourceDefinition"
		})...)).To(Succeed())

		pod = usual.awaitLeader(ctx)

		Eventually(ctx, status).Should(HaveField("Kinds", HaveEach(HaveField("State", gate.Absent))))
	})

	It("starts its controllers when the CRDs and Cluster API come", func(ctx SpecContext) {
		checkout.deploy(ctx, "config/default")
		installClusterAPI(ctx)

		Eventually(ctx, status).Should(HaveField("Controllers", HaveEach(HaveField("State", gate.Running))))
	})

	It("builds a kubeadm cluster, signed in with the token that the kubelet projects", func(ctx SpecContext) {
		token := must(cluster.ProjectedFile(pod, "azure-identity-token", "azure-identity-token"))
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{
			Token: token, Audiences: []string{"api://AzureADTokenExchange"},
		}}
		Expect(cluster.Client.Create(ctx, review)).To(Succeed())
		Expect(review.Status.User.Username).To(Equal("system:serviceaccount:capz-system:capz-manager"))
		cluster.Azure.SetPrincipal(azuresim.Principal{ClientID: clientID, FederatedTokens: []string{token}})

		t.apply(ctx, slices.Concat(t.parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata: {name: azure}
spec: {type: WorkloadIdentity, allowedNamespaces: {}, tenantID: `+azuresim.TenantID+`, clientID: `+clientID+`}
`), t.examples(checkout, "cluster")))

		t.expectReady(ctx, 3)
		Eventually(ctx, t.states("Machine")).Should(HaveEach("Running"))
		Expect(cluster.Azure.SignIns(clientID)).To(HaveEach(HaveField("Method", azuresim.WithFederatedToken)))
		Expect(capaz(ctx, "version")).To(HaveField("Stdout", ContainSubstring("in capz-system/"+usual.name)))
	})

	It("deletes it, and the garbage collector all that it owned", func(ctx SpecContext) {
		t.deleteClusters(ctx)

		Eventually(ctx, t.states()).Should(Equal(map[string]string{"AzureClusterIdentity/azure": "Ready"}))
		Expect(usual.pods(ctx)).To(ConsistOf(HaveField("UID", pod.UID)))
		usual.expectSound(ctx)
	})
})
