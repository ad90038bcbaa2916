package fields_test

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/fields"
)

func TestFields(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Fields")
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = DescribeTable("A patch of the spec",
	func(operation, owned, stored, filled, want string) {
		encode := func(network string) []byte {
			return must(yaml.YAMLToJSON([]byte("{kind: AzureCluster, spec: {networkSpec: " + network + "}, " +
				"metadata: {managedFields: [{operation: " + operation + ", fieldsV1: " +
				"{f:spec: {f:networkSpec: " + owned + "}}}]}}")))
		}
		var (
			live          unstructured.Unstructured
			before, after infrav1.AzureCluster
		)
		Expect(json.Unmarshal(encode(stored), &live)).To(Succeed())
		Expect(json.Unmarshal(encode(stored), &before)).To(Succeed())
		Expect(json.Unmarshal(encode(filled), &after)).To(Succeed())

		patch := must(jsonpatch.DecodePatch(must(json.Marshal(must(fields.SpecPatch(&live, &before, &after))))))
		Expect(patch.Apply(encode(stored))).To(MatchJSON(encode(want)))
	},
	Entry("fills an empty field that was only written", "Update", "{f:vnet: {f:name: {}}}",
		"{vnet: {name: ''}}", "{vnet: {name: a}}", "{vnet: {name: a}}"),
	Entry("leaves an empty field that is applied", "Apply", "{f:vnet: {f:name: {}}}",
		"{vnet: {name: ''}}", "{vnet: {name: a, id: b}}", "{vnet: {name: '', id: b}}"),
	Entry("leaves out a field that is applied as null", "Apply", "{f:vnet: {f:name: {}}}",
		"{vnet: {}}", "{vnet: {name: a, id: b}}", "{vnet: {id: b}}"),
	Entry("fills an empty object that is applied", "Apply", "{f:nodeOutboundLB: {}}",
		"{nodeOutboundLB: {}}", "{nodeOutboundLB: {name: a}}", "{nodeOutboundLB: {name: a}}"),
	Entry("leaves a list that is applied as one value", "Apply", "{f:vnet: {f:cidrBlocks: {}}}",
		"{vnet: {cidrBlocks: [a]}}", "{vnet: {cidrBlocks: [a, b]}}", "{vnet: {cidrBlocks: [a]}}"),
	Entry("shortens a list that is not applied", "Apply", "{f:vnet: {f:name: {}}}",
		"{vnet: {cidrBlocks: [a, b]}}", "{vnet: {cidrBlocks: [b]}}", "{vnet: {cidrBlocks: [b]}}"),
	Entry("removes what is not applied", "Apply", "{f:vnet: {f:name: {}}}",
		"{vnet: {name: a, cidrBlocks: [a]}}", "{vnet: {name: a}}", "{vnet: {name: a}}"),
	Entry("tells the items of a list apart", "Apply", `{f:subnets: {'k:{"name":"b"}': {.: {}, f:id: {}}}}`,
		"{subnets: [{name: a, id: ''}, {name: b, id: ''}]}",
		"{subnets: [{name: a, id: x}, {name: b, id: x}, {name: c}]}",
		"{subnets: [{name: a, id: x}, {name: b, id: ''}, {name: c}]}"),
)
