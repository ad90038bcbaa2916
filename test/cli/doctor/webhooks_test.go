package doctor_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// toy is a CRD that takes any content, and stores the first version.
func toy(kind, group string, versions ...string) env.CRDs {
	plural := strings.ToLower(kind) + "s"
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
		},
	}
	for i, version := range versions {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: i == 0,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		})
	}
	return env.CRDs{crd}
}

func convertedBy(service string) func(*apiextensionsv1.CustomResourceDefinition) {
	return func(crd *apiextensionsv1.CustomResourceDefinition) {
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{Namespace: namespace, Name: service}},
		}}
	}
}

var _ = Describe("A conversion webhook", func() {
	const group = "bootstrap.cluster.x-k8s.io"

	It("is tried, and found out when it dies", func() {
		hook := must(server.StartConversionWebhook(func(map[string]any) {}))
		DeferCleanup(hook.Close)
		install(toy("Boot", group, "v2", "v1").Edited(hook.Converts))
		create("apiVersion: %s/v2\nkind: Boot\nmetadata: {name: one}", group)
		Expect(findings("conversion-webhooks")).To(BeEmpty())

		hook.Dead.Store(true)
		defer hook.Dead.Store(false)
		// A server that lists from its cache notices only when it has something new to convert.
		create("apiVersion: %s/v2\nkind: Boot\nmetadata: {name: two}", group)
		Eventually(func() []doctor.Finding { return examineAs(admin, only("conversion-webhooks")).Findings }).Should(
			ConsistOf(finding(doctor.Error, "ConversionFailing", "boots."+group, "read at v1")))
	})

	It("is found out by its Service before there is anything to convert", func() {
		install(toy("Twin", group, "v2", "v1").Edited(convertedBy("gone")))
		install(toy("AzureSingle", "infrastructure.cluster.x-k8s.io", "v1").Edited(convertedBy("capz-webhook-service")))
		install(toy("OtherCloud", "infrastructure.cluster.x-k8s.io", "v2", "v1").Edited(convertedBy("gone")))
		Expect(findings("conversion-webhooks")).To(ConsistOf(
			finding(doctor.Error, "ConversionFailing", "twins."+group, namespace+"/gone does not exist"),
			finding(doctor.Warning, "ConversionUnserved", "azuresingles.infrastructure.cluster.x-k8s.io", "capaz takeover"),
		))
	})
})

// admission is for a resource that no spec writes, so the API server never calls it.
const admission = `
apiVersion: admissionregistration.k8s.io/v1
kind: %s
metadata: {name: %s, labels: {cluster.x-k8s.io/provider: infrastructure-azure}}
webhooks:
- name: hook.example.com
  clientConfig: {service: {namespace: %s, name: %s}}
  failurePolicy: %s
  rules: [{apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [UPDATE], resources: [%s]}]
  sideEffects: None
  admissionReviewVersions: [v1]`

var _ = Describe("An admission webhook", func() {
	It("is reported if it fails closed on our kinds and nothing serves it", func() {
		const backed = `
apiVersion: v1
kind: Service
metadata: {name: %s}
spec: {ports: [{port: 443, targetPort: webhook-server}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: %[1]s, labels: {kubernetes.io/service-name: %[1]s}}
addressType: IPv4
ports: %s
endpoints: [{addresses: [192.0.2.1], conditions: {ready: %t}}]`
		create(backed, "well", "[{port: 9443}]", true)
		create(backed, "starting", "[{port: 9443}]", false)
		create(backed, "capz-webhook-service", "[]", true)

		const validating, ours = "ValidatingWebhookConfiguration", "azuremanagedclusters"
		create(admission, validating, "well", namespace, "well", "Fail", ours)
		create(admission, validating, "open", namespace, "gone", "Ignore", ours)
		create(admission, validating, "other-cloud", namespace, "gone", "Fail", "awsclusters")
		create(admission, validating, "gone", namespace, "gone", "Fail", ours)
		create(admission, validating, "starting", namespace, "starting", "Fail", ours)
		create(admission, "MutatingWebhookConfiguration", "of-capz", namespace, "capz-webhook-service", "Fail", ours)

		Expect(findings("admission-webhooks")).To(ConsistOf(
			finding(doctor.Error, "WebhookFailsClosed", "gone", "does not exist"),
			finding(doctor.Error, "WebhookFailsClosed", "starting", "no ready pod"),
			finding(doctor.Error, "WebhookFailsClosed", "of-capz", "no ready pod", "capaz takeover"),
		))
	})
})
