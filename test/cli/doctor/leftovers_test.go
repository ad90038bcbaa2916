package doctor_test

import (
	"net/http"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("What CAPZ and ASO installed", func() {
	const (
		provider = "labels: {cluster.x-k8s.io/provider: infrastructure-azure}"
		aso      = "azureserviceoperator-controller-manager"
		asoRole  = "azureserviceoperator-manager-role"
		asoCRD   = "resourcegroups.resources.azure.com"
		webhooks = "capz-validating-webhook-configuration"
		owned    = "ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, " +
			"name: one, uid: one, controller: true}]"
		group = "apiVersion: resources.azure.com/v1api20200601\nkind: ResourceGroup\nmetadata: {name: %s, %s}"
	)
	leftBy := func(product, name string) OmegaMatcher {
		return finding(doctor.Warning, "LeftBy"+product, name, "capaz takeover")
	}
	leftovers := func() []doctor.Finding { return findings("leftovers", "-A") }

	BeforeEach(func() {
		install(append(env.SchemalessCRD("resources.azure.com", "ResourceGroup", "v1api20200601"),
			env.SchemalessCRD("acn.azure.com", "NodeNetworkConfig", "v1")...))
		create(admission, "ValidatingWebhookConfiguration", webhooks, namespace, "capz-webhook-service", "Fail",
			"azuremanagedclusters")
		create("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: %s, %s}",
			asoRole, provider)
		deploy(aso, "example.com/azureserviceoperator:v2.19.0", "")
		create(secret, "aso-controller-settings", provider)
		create(secret, "one-aso-secret", "labels: {one: owned}")
		create(secret, "users-own-aso-secret", "")
		create(group, "managed", owned)
		create(group, "skipped", owned+", annotations: {serviceoperator.azure.com/reconcile-policy: skip}")
	})

	It("is not left over until CAPZ is scaled to zero, even if its pod is down", func() {
		elsewhere := httptest.NewServer(http.NotFoundHandler())
		DeferCleanup(elsewhere.Close)
		deploy(usualName, capzImage, "")
		Expect(leftovers()).To(BeEmpty())
		Expect(findings("leftovers", "-A", "--manager-url", elsewhere.URL)).To(BeEmpty())

		capz := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: usualName}}
		Expect(server.Client.Patch(ctx, capz,
			client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`)))).To(Succeed())
		Expect(examineAs(admin).Findings).To(ContainElements(leftBy("CAPZ", webhooks),
			finding(doctor.Error, "NotRunning", usualName, "takeover was interrupted")))
	})

	It("is left over also where kustomize installed ASO, without the provider's label", func() {
		deploy(usualName, capazImage, "", "a")
		operator := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: aso}}
		const kustomized = `{"metadata": {"labels": null}, "spec": {"template": {"spec": {
			"initContainers": [{"name": "migrate-aso-crd-stored-versions", "image": "any"}]}}}}`
		Expect(server.Client.Patch(ctx, operator, client.RawPatch(types.MergePatchType, []byte(kustomized)))).
			To(Succeed())
		Expect(leftovers()).To(ContainElements(leftBy("ASO", aso), leftBy("ASO", asoRole), leftBy("ASO", asoCRD)))
	})

	It("is left over beside capaz, but for what is still in use", func() {
		deploy(usualName, capazImage, "", "a")
		always := []any{
			leftBy("CAPZ", webhooks),
			leftBy("ASO", "skipped"),
			finding(doctor.Error, "ASOStillManages", "managed", "Do not delete"),
		}
		operator := []any{leftBy("ASO", aso), leftBy("ASO", asoRole), leftBy("ASO", asoCRD)}
		Expect(leftovers()).To(ConsistOf(append(append(operator, always...), leftBy("ASO", "one-aso-secret"),
			leftBy("ASO", "aso-controller-settings"))))

		By("sparing the Secrets of an ASO manifest")
		create(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedCluster
metadata: {name: inline}
spec:
  resources:
  - apiVersion: resources.azure.com/v1api20200601
    kind: ResourceGroup
    metadata: {name: inline, annotations: {serviceoperator.azure.com/credential-from: one-aso-secret}}
    spec: {location: westus2}`)
		Expect(leftovers()).To(ConsistOf(append(operator, always...)))

		By("sparing the Secret of a template, and a certificate that capaz mounts")
		install(fixture.OwnCRDs().Only("AzureASOManagedClusterTemplate"))
		create(secret, "two-aso-secret", "labels: {two: owned}")
		create(secret, "cert", "annotations: {cert-manager.io/certificate-name: capz-serving-cert}")
		Expect(leftovers()).To(ContainElements(leftBy("ASO", "two-aso-secret"), leftBy("CAPZ", "cert")))
		create(`
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedClusterTemplate
metadata: {name: inline}
spec:
  template:
    spec: {resources: [{metadata: {annotations: {serviceoperator.azure.com/credential-from: two-aso-secret}}}]}`)
		capaz := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: usualName}}
		mount := `{"spec":{"template":{"spec":{"volumes":[{"name":"cert","secret":{"secretName":"cert"}}]}}}}`
		Expect(server.Client.Patch(ctx, capaz, client.RawPatch(types.MergePatchType, []byte(mount)))).To(Succeed())

		By("knowing a paused manifest's object, which has no owner")
		paused := create(group, "inline", "labels: {cluster.x-k8s.io/cluster-name: inline}")[0]
		skip := `{"metadata":{"annotations":{"serviceoperator.azure.com/reconcile-policy":"skip"}}}`
		Expect(server.Client.Patch(ctx, paused, client.RawPatch(types.MergePatchType, []byte(skip)),
			client.FieldOwner("capz-manager"))).To(Succeed())
		always = append(always, leftBy("ASO", "inline"))
		Expect(leftovers()).To(ConsistOf(append(operator, always...)))

		By("sparing ASO where the user has installed one")
		create(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, namespace: default}
spec:
  selector: {matchLabels: {app: aso}}
  template: {metadata: {labels: {app: aso}}, spec: {containers: [{name: manager, image: any}]}}`, aso)
		Expect(leftovers()).To(ConsistOf(always))

		By("telling that ASO has other work")
		create(group, "users-own", "")
		Expect(leftovers()).To(ConsistOf(append(always, finding(doctor.Info, "ASOInUse", aso))))
	})
})
