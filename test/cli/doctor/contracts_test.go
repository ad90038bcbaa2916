package doctor_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/doctor"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The check of contracts", func() {
	const crd = "azureclusters.infrastructure.cluster.x-k8s.io"
	check := func() []doctor.Finding { return findings("contracts") }
	replace := func(usual, other env.CRDs) {
		GinkgoHelper()
		Expect(server.InstallCRDs(ctx, other)).To(Succeed())
		DeferCleanup(func() error { return server.InstallCRDs(ctx, usual) })
	}
	clusterAPIServes := func(stored string, others ...string) {
		GinkgoHelper()
		clusters := fixture.Must(env.ClusterAPICRDs()).Only("Cluster")
		replace(clusters.Serving("v1beta2"), clusters.Serving(stored, others...))
	}

	It("warns of the default installation under Cluster API before 1.11", func() {
		Expect(check()).To(BeEmpty())
		clusterAPIServes("v1beta1")
		Eventually(check).Should(ConsistOf(
			finding(doctor.Warning, "ContractMismatch", crd, "config/overlays/v1beta1-contract")))
	})

	It("warns of the v1beta1 contract only once Cluster API has dropped it", func() {
		own := fixture.OwnCRDs().Only("AzureCluster")
		replace(own, own.Labelled("cluster.x-k8s.io/v1beta1", "v1beta1").Labelled("cluster.x-k8s.io/v1beta2", ""))
		Expect(check()).To(ConsistOf(finding(doctor.Warning, "ContractMismatch", crd, "cluster.x-k8s.io/v1beta2")))
		clusterAPIServes("v1beta2", "v1beta1")
		Eventually(check).Should(BeEmpty())
	})

	It("finds failure domains in the shape of the other contract", func() {
		const cluster = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, " +
			"metadata: {name: %s}, status: {failureDomains: %s}}"
		create(cluster, "listed", `[{name: "1"}]`)
		create(cluster, "mapped", `{"1": {}}`)
		Expect(check()).To(ConsistOf(
			finding(doctor.Warning, "FailureDomainsUnreadable", "mapped", "--azurecluster-contract=v1beta2")))
	})
})
