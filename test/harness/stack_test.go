package harness_test

import (
	"encoding/base64"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A stack", func() {
	It("finds a secret in an event or an annotation, plain or encoded", func(ctx SpecContext) {
		Expect(suite.InstallCapaz(ctx)).To(Succeed())
		Expect(suite.ApplyYAML(ctx, `
apiVersion: v1
kind: Secret
metadata: {namespace: default, name: where-it-belongs}
stringData: {clientSecret: `+stack.ClientSecret+`}
---
apiVersion: v1
kind: Event
metadata: {namespace: default, name: careless}
involvedObject: {namespace: default}
message: signed in with `+stack.ClientSecret+`
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  namespace: default
  name: careless
  annotations: {sent: `+base64.StdEncoding.EncodeToString([]byte(stack.BootstrapData))+`}
spec: {type: WorkloadIdentity, clientID: `+azuresim.ClientID+`, tenantID: `+azuresim.TenantID+`}
`)).To(Succeed())

		Expect(suite.Leaks(ctx)).To(ConsistOf(HaveSuffix("event default/careless"),
			HaveSuffix("AzureClusterIdentity default/careless")))
	})

	It("takes Cluster API's webhooks down and up with its manager", Label("full"), func(ctx SpecContext) {
		s := startStack(ctx)
		Expect(s.InstallCapaz(ctx)).To(Succeed())
		const cluster = `{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster,
			metadata: {namespace: default, name: old}, spec: {paused: true,
			infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: old}}}`
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		core := s.Providers[clusterapi.Core.Name]

		core.Stop()
		Expect(s.ApplyYAML(ctx, cluster)).To(MatchError(ContainSubstring("webhook")))

		Expect(core.Start(ctx)).To(Succeed())
		Expect(s.ApplyYAML(ctx, cluster)).To(Succeed())
		Expect(s.Objects(ctx, "default", "Cluster")).
			To(ConsistOf(HaveField("GetAPIVersion()", "cluster.x-k8s.io/v1beta2")))
	})
})
