package diff_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

var _ = DescribeTable("The body of an update",
	func(method diff.Method, live, want string, options diff.Options, body string) {
		patch := diff.Diff(document(live), document(want), diff.NewSchema(method, fields), options)
		Expect(patch.Body()).To(Equal(document(body)))
	},
	Entry("by overlay is the whole resource", diff.Overlay,
		"etag: e, properties: {a: 1, b: 1}", "properties: {a: 2}", wasSet(),
		"etag: e, properties: {a: 2, b: 1}"),

	Entry("of own fields has what is planned, with what others have added inside it", diff.OwnFields,
		"etag: e, properties: {a: {ours: 1, theirs: 1}, b: 1, c: 1}", "properties: {a: {ours: 2}, b: 1}", wasSet(),
		"properties: {a: {ours: 2, theirs: 1}, b: 1}"),
	Entry("of own fields lacks what is sent only at creation", diff.OwnFields,
		"properties: {seed: 1}", "properties: {a: 1, seed: 1}", wasSet(),
		"properties: {a: 1}"),
	Entry("of own fields empties a list to remove it", diff.OwnFields,
		"properties: {gateway: [x]}", "properties: {}", wasSet("gateway"),
		"properties: {gateway: []}"),
	Entry("of own fields empties a string to remove it", diff.OwnFields,
		"properties: {gateway: x}", "properties: {}", wasSet("gateway"),
		`properties: {gateway: ""}`),
	Entry("of own fields has the rest of a map to remove a key", diff.OwnFields,
		"properties: {labels: {a: x, b: x}, addons: {dns: {config: {c: x}}}}", "properties: {}",
		wasSet("labels.a", "addons.dns.config.c"),
		"properties: {labels: {b: x}, addons: {dns: {config: {}}}}"),

	Entry("by PATCH has only what changes", diff.PatchChanges,
		"properties: {a: {b: 1, c: 1}, d: 1}", "properties: {a: {b: 2, c: 1}, d: 1}", wasSet(),
		"properties: {a: {b: 2}}"),
	Entry("by PATCH has all tags", diff.PatchChanges,
		"tags: {theirs: x}", "tags: {ours: x}", wasSet(),
		"tags: {ours: x, theirs: x}"),
	Entry("by PATCH has all of an object that goes whole", diff.PatchChanges,
		"sku: {name: a, capacity: 3}", "sku: {name: b}", wasSet(),
		"sku: {name: b, capacity: 3}"),
	Entry("by PATCH has nulls for what an atomic object loses", diff.PatchChanges,
		"identity: {type: a, users: {u: {}}}", "identity: {type: b}", wasSet(),
		"identity: {type: b, users: null}"),
	Entry("by PATCH has a null to remove a field", diff.PatchChanges,
		"properties: {gateway: x}", "properties: {}", wasSet("gateway"),
		"properties: {gateway: null}"),
	Entry("by PATCH has false to remove a switch", diff.PatchChanges,
		"properties: {gateway: true}", "properties: {}", wasSet("gateway"),
		"properties: {gateway: false}"),
	Entry("by PATCH has a list whole, without the removed field", diff.PatchChanges,
		"properties: {rules: [{name: a, properties: {note: x}}, {name: b}]}",
		"properties: {rules: [{name: a, properties: {}}]}", wasSet(),
		"properties: {rules: [{name: a, properties: {}}, {name: b}]}"),
)
