package install_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const capzVersion = "v1.28.1"

// withConversion gives a CRD the conversion webhook that seven of CAPZ's name. Its Service does not exist.
func withConversion(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig: &apiextensionsv1.WebhookClientConfig{
				Service: &apiextensionsv1.ServiceReference{Namespace: stack.Namespace, Name: "capz-webhook-service"},
			},
		},
	}
}

// capzRelease writes a stand-in for a release of CAPZ, with the parts that could get in the way of its successor.
func capzRelease() (folder string) {
	GinkgoHelper()
	components := `
apiVersion: v1
kind: Namespace
metadata:
  name: capz-system
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: capz-controller-manager}
spec:
  selector:
    matchLabels: &labels {control-plane: capz-controller-manager, cluster.x-k8s.io/provider: infrastructure-azure}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
      - {name: manager, image: "example.com/cluster-api-azure-controller:` + capzVersion + `"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: capz-validating-webhook-configuration}
webhooks:
- name: validation.azurecluster.infrastructure.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {namespace: capz-system, name: capz-webhook-service}
  rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    apiVersions: [v1beta1]
    resources: [azureclusters]
    operations: [CREATE, UPDATE]
`
	for _, crd := range must(env.OwnCRDs()).Only("AzureCluster", "AzureClusterIdentity").Edited(withConversion) {
		crd.Labels = map[string]string{"cluster.x-k8s.io/v1beta1": "v1beta1"}
		components += "---\n" + string(must(yaml.Marshal(crd)))
	}
	folder = filepath.Join(GinkgoT().TempDir(), "infrastructure-azure", capzVersion)
	write(filepath.Join(folder, "infrastructure-components.yaml"), components)
	write(filepath.Join(folder, "metadata.yaml"), `
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries: [{major: 1, minor: 28, contract: v1beta1}]
`)
	return folder
}
