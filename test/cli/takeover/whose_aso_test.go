package takeover_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// describeWhoseASO lists what a takeover would do to an ASO that lacks clusterctl's labels.
func describeWhoseASO(cluster func() *capzCluster) {
	const (
		ofCAPZ        = "cluster-api-provider-azure/v1.22.0"
		initContainer = "spec: {template: {spec: {initContainers: [{name: migrate-aso-crd-stored-versions, " +
			"image: i}]}}}"
	)
	DescribeTable("would remove an ASO without the provider's label", func(userAgent, patch string, removed bool) {
		for _, o := range partsOfASO() {
			Expect(suite.Client.Get(ctx, client.ObjectKeyFromObject(o), o)).To(Succeed())
			patchForSpec(cluster(), o, "metadata: {labels: null}")
			if o.GetKind() == "Secret" {
				patchForSpec(cluster(), o.DeepCopy(), "stringData: {AZURE_USER_AGENT_SUFFIX: %q}", userAgent)
			}
		}
		patchForSpec(cluster(), component(asoName), "%s", patch)

		listed := takeoverWithoutWrites().Stdout
		if !removed {
			Expect(listed).To(And(ContainSubstring("Remove ASO\n   nothing to do"),
				ContainSubstring("it did not come with CAPZ")))
			return
		}
		for _, part := range []string{
			"Deployment capz-system/" + asoName, "ClusterRole azureserviceoperator-manager-role",
			"Lease capz-system/" + asoLease, "CustomResourceDefinition resourcegroups.resources.azure.com",
		} {
			Expect(listed).To(ContainSubstring("delete " + part))
		}
	},
		Entry("if it has CAPZ's init container", "", initContainer, true),
		Entry("if its settings name CAPZ", ofCAPZ, "{}", true),
		Entry("not if nothing shows that it came with CAPZ", "", "{}", false),
		Entry("not if Helm installed it", ofCAPZ, "metadata: {labels: {app.kubernetes.io/managed-by: Helm}}", false),
	)

	It("would remove no ASO while the user has one in another namespace", func() {
		own := named(installation(), "Deployment", asoName)
		own.SetLabels(nil)
		own.SetNamespace(cluster().Namespace)
		Expect(suite.Client.Create(ctx, own)).To(Succeed())
		defer cluster().Remove(own)
		Expect(takeoverWithoutWrites().Stdout).To(ContainSubstring("Remove ASO\n   nothing to do"))
	})
}
