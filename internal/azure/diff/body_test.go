package diff_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

var _ = DescribeTable("The body of an update",
	func(method diff.Method, live, want string, options diff.Options, body string) {
		patch := diff.Diff(document(live), document(want), diff.NewSchema(method, fields, readOnly...), options)
		Expect(patch.Body()).To(Equal(document(body)))
	},
	Entry("by overlay has the settings of others", diff.Overlay,
		"properties: {a: 1, b: 1}", "properties: {a: 2}", wasSet(),
		"properties: {a: 2, b: 1}"),
	Entry("by overlay lacks what Resource Manager adds to any resource", diff.Overlay,
		"id: i, name: m, etag: e, systemData: {}, properties: {provisioningState: Succeeded}", "properties: {a: 2}",
		wasSet(), "properties: {a: 2}"),
	Entry("by overlay lacks the read-only fields, in lists and maps too", diff.Overlay,
		"identity: {users: {u: {clientId: c}}}, properties: {guid: g, rules: [{name: a, properties: {users: [u]}}]}",
		"identity: {users: {u: {}}}", wasSet(),
		"identity: {users: {u: {}}}, properties: {rules: [{name: a, properties: {}}]}"),
	Entry("by overlay has a read-only field that the plan sets", diff.Overlay,
		"properties: {guid: g}", "properties: {guid: h}", wasSet(),
		"properties: {guid: h}"),

	Entry("by replacement has only what is planned", diff.Replace,
		"properties: {window: {start: old, hours: 4, schedule: {weekly: 1}}}",
		"properties: {window: {hours: 5, schedule: {daily: 1}}}", wasSet(),
		"properties: {window: {hours: 5, schedule: {daily: 1}}}"),
	Entry("by replacement keeps the keys of others in a shared map", diff.Replace,
		"tags: {theirs: x}, properties: {labels: {theirs: x}}", "properties: {a: 1}", wasSet(),
		"tags: {theirs: x}, properties: {a: 1, labels: {theirs: x}}"),
	Entry("by replacement keeps Azure's value of what is planned only for the creation", diff.Replace,
		"properties: {seed: 1}", "properties: {a: 1, seed: 2}", wasSet(),
		"properties: {a: 1, seed: 1}"),
	Entry("by replacement keeps an object in which all that is planned is tolerated", diff.Replace,
		"properties: {schedule: {weekly: 1}}", "properties: {schedule: {daily: 1}}", diff.Options{TolerateAll: true},
		"properties: {schedule: {weekly: 1}}"),

	Entry("of own fields has only what is planned", diff.OwnFields,
		"etag: e, properties: {a: {ours: 1, theirs: 1}, b: 1, c: 1}", "properties: {a: {ours: 2}, b: 1}", wasSet(),
		"properties: {a: {ours: 2}, b: 1}"),
	Entry("of own fields has all of an object that goes whole", diff.OwnFields,
		"sku: {name: a, capacity: 3}, tags: {theirs: x}", "sku: {name: b}", wasSet(),
		"sku: {name: b, capacity: 3}"),
	Entry("of own fields holds back a change that comes after another", diff.OwnFields,
		"properties: {count: 1, version: a}", "properties: {count: 2, version: b}", wasSet(),
		"properties: {count: 2, version: a}"),
	Entry("of own fields has that change once the other is made", diff.OwnFields,
		"properties: {count: 2, version: a}", "properties: {count: 2, version: b}", wasSet(),
		"properties: {count: 2, version: b}"),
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
	Entry("by PATCH lacks the fields of such an object that a PATCH does not take", diff.PatchChanges,
		"sku: {name: a, origin: o, tier: t}", "sku: {name: b}", wasSet(),
		"sku: {name: b}"),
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

var _ = It("A change that was held back is still sent if Azure does not show the one that it waited for", func() {
	live, want := properties("count: 1, version: a"), properties("count: 2, version: b")
	schema := diff.NewSchema(diff.OwnFields, fields)
	first := diff.Diff(live, want, schema, diff.Options{})
	first.TolerateChanges()
	Expect(first.Unmet).To(ConsistOf("count"))

	second := diff.Diff(live, want, schema, diff.Options{Tolerated: first.Tolerated})
	Expect(second.Changes).To(ConsistOf("version"))
	Expect(second.Body()).To(Equal(properties("count: 1, version: b")))
})
