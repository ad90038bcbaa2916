package doctor_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/capaz-project/capaz/gate/gatetest"
	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

func convertedBy(service string) func(*apiextensionsv1.CustomResourceDefinition) {
	return func(crd *apiextensionsv1.CustomResourceDefinition) {
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter,
			Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"},
				ClientConfig: &apiextensionsv1.WebhookClientConfig{
					Service: &apiextensionsv1.ServiceReference{Namespace: namespace, Name: service},
				},
			}}
	}
}

var _ = Describe("A conversion webhook", func() {
	const group = "bootstrap.cluster.x-k8s.io"

	It("is tried, and found out when it dies", func() {
		hook := gatetest.StartConversionWebhook(nil)
		DeferCleanup(hook.Close)
		install(env.SchemalessCRD(group, "Boot", "v2", "v1").Edited(hook.Converts))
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
		install(env.SchemalessCRD(group, "Twin", "v2", "v1").Edited(convertedBy("gone")))
		install(env.SchemalessCRD("infrastructure.cluster.x-k8s.io", "AzureSingle",
			"v1").Edited(convertedBy("capz-webhook-service")))
		install(env.SchemalessCRD("infrastructure.cluster.x-k8s.io", "OtherCloud", "v2",
			"v1").Edited(convertedBy("gone")))
		Expect(findings("conversion-webhooks")).To(ConsistOf(
			finding(doctor.Error, "ConversionFailing", "twins."+group, namespace+"/gone does not exist"),
			finding(doctor.Warning, "ConversionUnserved",
				"azuresingles.infrastructure.cluster.x-k8s.io", "capaz takeover"),
		))
	})
})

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

		const (
			validating = "ValidatingWebhookConfiguration"
			ours       = "azuremanagedclusters"
		)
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
