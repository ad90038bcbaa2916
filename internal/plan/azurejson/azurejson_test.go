package azurejson_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan/azurejson"
)

func TestAzureJSON(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "azure.json")
}

var _ = It("Overrides come at the end of azure.json", func() {
	var overrides infrav1.CloudProviderConfigOverrides
	Expect(yaml.UnmarshalStrict([]byte(`{
		rateLimits: [{name: diskRateLimit, config: {cloudProviderRateLimitBucket: 1}}, {name: diskRateLimit},
			{name: routeRateLimit, config: {cloudProviderRateLimitQPSWrite: 2, cloudProviderRateLimitBucketWrite: 3}},
			{name: defaultRateLimit, config: {cloudProviderRateLimit: true, cloudProviderRateLimitQPS: 1200m}}],
		backOffs: {cloudProviderBackoff: true, cloudProviderBackoffRetries: 4,
			cloudProviderBackoffExponent: 1500m, cloudProviderBackoffDuration: 5,
			cloudProviderBackoffJitter: 1}}`), &overrides)).To(Succeed())
	credential := azurejson.Credential{ClientSecret: "unused", UserAssignedClientID: "nodes"}
	Expect(azurejson.Render(azurejson.Cluster{Overrides: overrides}, credential, false)).To(And(
		Not(ContainSubstring("unused")), HaveSuffix(`
    "useManagedIdentityExtension": true,
    "useInstanceMetadata": true,
    "userAssignedIdentityID": "nodes",
    "cloudProviderRateLimit": true,
    "cloudProviderRateLimitQPS": 1.2,
    "routeRateLimit": {
        "cloudProviderRateLimitQPSWrite": 2,
        "cloudProviderRateLimitBucketWrite": 3
    },
    "diskRateLimit": {},
    "cloudProviderBackoff": true,
    "cloudProviderBackoffRetries": 4,
    "cloudProviderBackoffExponent": 1.5,
    "cloudProviderBackoffDuration": 5,
    "cloudProviderBackoffJitter": 1
}`)))
})
