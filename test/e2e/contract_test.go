package e2e_test

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = It("A Cluster is provisioned by an external manager that knows only the v1beta1 contract",
	func(ctx SpecContext) {
		f := newFixture(ctx)
		manifest := f.plainCluster()
		external := manifest.OfKind("AzureCluster")[0]
		external.SetAnnotations(map[string]string{"cluster.x-k8s.io/managed-by": "another"})
		endpoint := map[string]any{"host": "example.com", "port": int64(6443)}
		Expect(unstructured.SetNestedMap(external.Object, endpoint, "spec", "controlPlaneEndpoint")).To(Succeed())
		Expect(f.Apply(ctx, manifest...)).To(Succeed())
		report := func(status string) {
			GinkgoHelper()
			patch := client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))
			Expect(f.Client.Status().Patch(ctx, external, patch)).To(Succeed())
		}
		zone := func(name string) OmegaMatcher {
			return And(HaveKeyWithValue("name", name), HaveKeyWithValue("controlPlane", true))
		}

		report(`{"ready": true, "failureDomains": {"1": {"controlPlane": true}}}`)
		f.expectProvisioned(ctx, 0)
		Eventually(ctx, f.failureDomains("Cluster")).Should(ConsistOf(zone("1")))

		report(`{"failureDomains": {"1": {"controlPlane": true}, "2": {"controlPlane": true}}}`)
		Eventually(ctx, f.failureDomains("Cluster")).Should(ConsistOf(zone("1"), zone("2")))
		Expect(f.Azure.Requests(f.subscription)).To(BeEmpty())
	})

var _ = Describe("With the admission plugin OwnerReferencesPermissionEnforcement,", func() {
	// disown takes the owners from an object, as a restore does, and expects capaz to become its controller again.
	disown := func(ctx context.Context, f fixture, kind, name, owner string) {
		GinkgoHelper()
		object := f.parse("{apiVersion: v1, kind: %s, metadata: {name: %s}}", kind, name)[0]
		controller := func() (*metav1.OwnerReference, error) {
			err := f.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
			return metav1.GetControllerOf(object), err
		}
		isOwner := And(Not(BeNil()), HaveField("Kind", owner))
		Eventually(ctx, controller).Should(isOwner)
		noOwners := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"ownerReferences": null}}`))
		Expect(f.Client.Patch(ctx, object, noOwners)).To(Succeed())
		// capaz does not watch ConfigMaps, so it needs another cause to look.
		touch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: ""}}}`, kind))
		Expect(f.Client.Patch(ctx, must(f.Objects(ctx, f.namespace, owner))[0], touch)).To(Succeed())
		Eventually(ctx, controller).Should(isOwner)
	}

	Specify("an azure.json Secret that has lost its owner is taken on again", func(ctx SpecContext) {
		f := newFixture(ctx)
		Expect(f.Apply(ctx, append(f.plainCluster(), f.parse(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: workers, labels: {cluster.x-k8s.io/cluster-name: plain}}
spec: {template: {spec: {vmSize: Standard_D2s_v3}}}
`)...)...)).To(Succeed())
		disown(ctx, f, "Secret", "workers-azure-json", "AzureMachineTemplate")
	})

	Specify("so are the outputs of an AKS cluster", Label("full"), func(ctx SpecContext) {
		f := &aksFixture{fixture: newFixture(ctx), name: "managed", kinds: managedKinds}
		f.objects = slices.Concat(f.example("identity"), f.example("aks"))
		f.start(ctx)
		disown(ctx, f.fixture, "Secret", "managed-kubeconfig", "AzureManagedControlPlane")
		disown(ctx, f.fixture, "ConfigMap", "managed-aso-oidc-issuer-profile", "AzureManagedControlPlane")
	})
})
