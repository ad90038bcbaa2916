package doctor_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("Cluster API's own conversion webhook", Label("full"), func() {
	It("is not blamed for a CRD that a Cluster refers to", func() {
		own := fixture.Must(env.Start(ctx))
		DeferCleanup(own.Stop)
		core := fixture.Must(clusterapi.Install(ctx, own, clusterapi.Core, nil))
		DeferCleanup(core.Stop)
		Eventually(own.ApplyYAML).WithArguments(ctx, `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: default, name: demo}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: demo}}`).
			Should(Succeed())

		found := func(args ...string) func() []doctor.Finding {
			return func() []doctor.Finding {
				return examineAs(own.User, append(args, only("conversion-webhooks"))...).Findings
			}
		}
		missing := func(cause string) OmegaMatcher {
			return ConsistOf(finding(doctor.Error, "ReferredCRDMissing", "clusters.cluster.x-k8s.io",
				"AzureCluster.infrastructure.cluster.x-k8s.io "+cause))
		}
		Eventually(found()).Should(missing("is not served"))
		Expect(found("-n", "kube-public")()).To(Or(BeEmpty(), missing("is not served")))

		Expect(own.InstallCRDs(ctx, env.SchemalessCRD("infrastructure.cluster.x-k8s.io", "AzureCluster", "v1beta1"))).
			To(Succeed())
		Eventually(found()).Should(missing("has no contract label"))

		Expect(own.InstallCRDs(ctx, fixture.OwnCRDs().Only("AzureCluster"))).To(Succeed())
		Eventually(found()).Should(BeEmpty())
	})
})
