package jsondoc_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

func TestJSONDoc(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "JSON documents")
}

func decode(text string) jsondoc.Object {
	GinkgoHelper()
	doc, err := jsondoc.Decode([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	return doc
}

const network = `{
	"name": "net", "none": null, "off": false,
	"vnet": {"id": "v", "subnets": [{"id": "a", "rules": [{"port": 22}, {"port": 80}]}, {"rules": []}, "stray"]}
}`

var _ = Describe("Decode", func() {
	It("keeps numbers as they were written", func() {
		const text = `{"large":9007199254740993,"whole":1.0}`
		Expect(json.Marshal(decode(text))).To(BeEquivalentTo(text))
	})

	It("reads null as an object that can be written to", func() {
		Expect(decode("null")).To(Equal(jsondoc.Object{}))
	})

	DescribeTable("refuses", func(text string) {
		Expect(jsondoc.Decode([]byte(text))).Error().To(HaveOccurred())
	},
		Entry("nothing", ""),
		Entry("a list", "[]"),
		Entry("half an object", `{"a":`),
	)
})

var _ = DescribeTable("Get", func(paths []string, want string) {
	Expect(json.Marshal(jsondoc.Get(decode(network), paths...))).To(MatchJSON(want))
},
	Entry("follows objects", []string{"vnet.id"}, `"v"`),
	Entry("finds nothing under a missing field", []string{"missing.id"}, "null"),
	Entry("finds nothing under a string", []string{"name.id"}, "null"),
	Entry("does not enter lists", []string{"vnet.subnets.id"}, "null"),
	Entry("takes the first path that has a value", []string{"missing", "none", "off", "name"}, "false"),
)

var _ = It("A value of another type reads as the zero value", func() {
	doc := decode(network)
	Expect(jsondoc.String(doc, "name")).To(Equal("net"))
	Expect(jsondoc.String(doc, "vnet")).To(BeEmpty())
	Expect(jsondoc.Map(doc, "vnet")).To(HaveKey("id"))
	Expect(jsondoc.Map(doc, "name")).To(BeNil())
	Expect(jsondoc.List(doc, "vnet.subnets")).To(HaveLen(3))
	Expect(jsondoc.List(doc, "vnet")).To(BeNil())
})

var _ = DescribeTable("All", func(path, want string) {
	Expect(json.Marshal(jsondoc.All(decode(network), path))).To(MatchJSON(want))
},
	Entry("has one value for a path without a list", "vnet.id", `["v"]`),
	Entry("has one value for each item", "vnet.subnets[].id", `["a", null, null]`),
	Entry("enters lists within lists", "vnet.subnets[].rules[].port", "[22, 80]"),
	Entry("has the items of a list that ends the path", "vnet.subnets[].rules[]", `[{"port": 22}, {"port": 80}]`),
	Entry("has nothing where there is no list", "name[].id", "null"),
)

var _ = It("Objects skips other values, and makes no copies", func() {
	doc := decode(network)
	for _, subnet := range jsondoc.Objects(doc, "vnet.subnets[]") {
		subnet["id"] = "new"
	}
	Expect(jsondoc.All(doc, "vnet.subnets[].id")).To(Equal([]any{"new", "new", nil}))
})

var _ = DescribeTable("Set", func(before, after string) {
	doc := decode(before)
	jsondoc.Set(doc, "a.b", "new")
	Expect(json.Marshal(doc)).To(MatchJSON(after))
},
	Entry("creates the objects on the way", "{}", `{"a": {"b": "new"}}`),
	Entry("keeps other fields", `{"a": {"b": 1, "c": 2}}`, `{"a": {"b": "new", "c": 2}}`),
	Entry("replaces what is not an object", `{"a": [1]}`, `{"a": {"b": "new"}}`),
)

var _ = DescribeTable("Join", func(path, name, joined string) {
	Expect(jsondoc.Join(path, name)).To(Equal(joined))
},
	Entry("at the top", "", "spec", "spec"),
	Entry("further down", "spec", "location", "spec.location"),
)
