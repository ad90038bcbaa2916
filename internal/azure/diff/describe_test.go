package diff_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

var _ = Describe("A description", func() {
	It("gives both values of each change, in order and without secrets", func() {
		live := properties("b: old, rules: [{name: Gone}, {name: r, properties: {port: p}}]")
		want := properties("a: new, login: pw, rules: [{name: r, properties: {port: q}}]")
		patch := diff.Diff(live, want, overlay, wasSet("rules[gone]"))
		patch.ResendWriteOnly()
		Expect(patch.DescribeChanges()).To(Equal([]diff.Field{
			{Path: "a", To: "new"},
			{Path: "login", To: diff.Hidden},
			{Path: "rules[Gone]", From: jsondoc.Object{"name": "Gone"}},
			{Path: "rules[r].port", From: "p", To: "q"},
		}))
	})

	It("gives the wanted value of a difference that stays", func() {
		patch := diff.Diff(properties("size: s"), properties("size: m"), overlay, diff.Options{})
		Expect(patch.DescribeUnmet()).To(Equal([]diff.Field{{Path: "size", From: "s", To: "m"}}))
	})
})

var _ = DescribeTable("Redaction",
	func(text, shown string) {
		resource := properties(text)
		Expect(overlay.Redact(resource)).To(Equal(properties(shown)))
		Expect(resource).To(Equal(properties(text)))
	},
	Entry("hides a write-only field", "login: pw", "login: (hidden)"),
	Entry("hides a field by its name", "adminPassword: pw, customData: d",
		"adminPassword: (hidden), customData: (hidden)"),
	Entry("hides a whole object", "protectedSettings: {a: b}", "protectedSettings: (hidden)"),
	Entry("looks inside lists", "a: [{apiKeys: [k]}]", "a: [{apiKeys: (hidden)}]"),
	Entry("hides a URL with credentials", `a: "http://u:pw@proxy.example"`, "a: (hidden)"),
	Entry("hides a signed URL", `a: ["https://blob.example/x?sv=1&sig=s"]`, "a: [(hidden)]"),
	Entry("hides a private key", `a: "-----BEGIN PRIVATE KEY-----"`, "a: (hidden)"),
	Entry("shows a plain URL", `a: "https://example.com/a@b"`, `a: "https://example.com/a@b"`),
	Entry("shows public keys", "publicKeys: [{path: p}]", "publicKeys: [{path: p}]"),
	Entry("shows a switch and a null", "usePassword: true, token: null", "usePassword: true, token: null"),
)
