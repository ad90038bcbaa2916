package doctor_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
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

		found := func() []doctor.Finding { return examineAs(own.User, only("conversion-webhooks")).Findings }
		missing := func(cause string) OmegaMatcher {
			return ConsistOf(finding(doctor.Error, "ReferredCRDMissing", "clusters.cluster.x-k8s.io",
				"AzureCluster.infrastructure.cluster.x-k8s.io "+cause))
		}
		Eventually(found).Should(missing("is not served"))

		Expect(own.InstallCRDs(ctx, env.SchemalessCRD("infrastructure.cluster.x-k8s.io", "AzureCluster", "v1beta1"))).
			To(Succeed())
		Eventually(found).Should(missing("has no contract label"))

		Expect(own.InstallCRDs(ctx, fixture.OwnCRDs().Only("AzureCluster"))).To(Succeed())
		Eventually(found).Should(BeEmpty())
	})
})

var _ = Describe("A cluster that was rescued while Cluster API ran", Label("full"), func() {
	It("is taken back by its manifest, with no write to Azure", func() {
		const subscription = "11111111-2222-3333-4444-555555555555"
		s := fixture.Must(stack.Start(ctx, azuresim.Options{}))
		DeferCleanup(s.Stop)
		crds := fixture.Must(env.Kustomize(ctx, "crd"))
		Expect(s.Apply(ctx, crds...)).To(Succeed())
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		home := fixture.Must(s.NewNamespace(ctx, "home"))
		manifest := fixture.Must(env.ParseObjects(
			[]byte(stack.PlainCluster(subscription) + stack.PlainMachine("one", stack.FromSecret)))).In(home)
		allReady := And(HaveLen(2), HaveEach("Ready"))

		manager := fixture.Must(s.StartManager(ctx))
		Eventually(func() error { return s.Apply(ctx, manifest...) }).Should(Succeed())
		Eventually(ctx, s.States(home, "AzureCluster", "AzureMachine")).Should(allReady)
		Expect(manager.Stop()).To(Succeed())
		writes := len(s.Azure.Writes(subscription))

		Expect(s.Client.Delete(ctx, namespaceNamed(home))).To(Succeed())
		backup := filepath.Join(GinkgoT().TempDir(), "backup.yaml")
		Expect(runAs(s.User, "rescue", home, "--apply", "--backup", backup).Code).To(BeZero())

		fixture.Must(s.StartManager(ctx))
		Expect(s.Apply(ctx, manifest...)).To(Succeed())
		Eventually(ctx, s.States(home, "AzureCluster", "AzureMachine")).Should(allReady)
		Expect(s.Azure.Writes(subscription)).To(HaveLen(writes))
	})
})
