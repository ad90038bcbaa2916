package clusterapi

import (
	"encoding/base64"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// webhookServer takes the place of a manager's Service and of cert-manager.
type webhookServer struct {
	address   env.Address
	authority []byte
}

func (w webhookServer) url(path string) string { return "https://" + w.address.String() + path }

// convert makes the server convert between the versions of crd.
func (w webhookServer) convert(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig: &apiextensionsv1.WebhookClientConfig{
				URL: new(w.url("/convert")), CABundle: w.authority,
			},
		},
	}
}

// admit returns the webhook configurations of a manifest, pointed at the server.
func (w webhookServer) admit(provider, manifest string) (env.Objects, error) {
	configurations, err := env.ReadObjects(manifest)
	if err != nil {
		return nil, err
	}
	for _, configuration := range configurations {
		configuration.SetName(provider + "-" + configuration.GetName())
		hooks, _ := configuration.Object["webhooks"].([]any)
		for _, item := range hooks {
			hook, _ := item.(map[string]any)
			path, found, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
			if !found {
				return nil, fmt.Errorf("%s: a webhook names no path", manifest)
			}
			hook["clientConfig"] = map[string]any{
				"url": w.url(path), "caBundle": base64.StdEncoding.EncodeToString(w.authority),
			}
			// The longest allowed, for a busy machine.
			hook["timeoutSeconds"] = int64(30)
		}
	}
	return configurations, nil
}
