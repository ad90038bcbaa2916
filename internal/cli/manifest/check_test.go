package manifest_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

var _ = Describe("A value that does not decode", func() {
	one := func(text string) *unstructured.Unstructured {
		GinkgoHelper()
		objects, err := manifest.Parse([]byte(text + "\nmetadata: {name: a}"))
		Expect(err).NotTo(HaveOccurred())
		return objects[0]
	}

	DescribeTable("is refused with its field", func(kind, spec, message string) {
		obj := one("apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: " + kind + "\nspec: " + spec)
		Expect(manifest.NewChecker().Check(obj)).To(ConsistOf(MatchError(HavePrefix(message))))
	},
		Entry("a tiny price", "AzureMachine", `{spotVMOptions: {maxPrice: "1e-999999999"}}`,
			`spec.spotVMOptions.maxPrice is not valid: use a number such as "0.05"`),
		Entry("a huge price", "AzureManagedMachinePool", `{spotMaxPrice: "1e999999999"}`,
			"spec.spotMaxPrice is not valid"),
		Entry("a fraction of an exponent", "AzureMachine", `{spotVMOptions: {maxPrice: "1e1.5"}}`,
			"spec.spotVMOptions.maxPrice is not valid"),
		Entry("a huge surge", "AzureMachinePool", `{strategy: {rollingUpdate: {maxSurge: 4294967296}}}`,
			"spec.strategy.rollingUpdate.maxSurge is a number that int32 cannot hold"),
	)

	It("is kept from the parser of Kubernetes' own quantities", func() {
		obj := one(`apiVersion: apps/v1
kind: Deployment
spec: {template: {spec: {containers: [{resources: {limits: {cpu: 500m, memory: "1e-999999999"}}}]}}}`)
		deployment, err := manifest.As[appsv1.Deployment](obj)
		Expect(err).To(MatchError(HavePrefix("spec.template.spec.containers[0].resources.limits.memory is not valid")))
		Expect(deployment.Spec.Template.Spec.Containers[0].Resources.Limits.Cpu().String()).To(Equal("500m"))
	})
})
