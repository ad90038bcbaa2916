package diff_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

// edit diffs a plan against Azure, with all the fields of an earlier plan tracked. Each is a whole document.
func edit(method diff.Method, earlier, live, want string) *diff.Patch {
	GinkgoHelper()
	schema := diff.NewSchema(method, fields)
	options := diff.Options{TrackAll: true}
	options.Tracked = diff.Created(document(earlier), schema, options).Tracked
	return diff.Diff(document(live), document(want), schema, options)
}

func inProperties(text string) string { return "properties: {" + text + "}" }

var _ = Describe("A field that leaves a plan whose fields are all tracked", func() {
	DescribeTable("is reset",
		func(method diff.Method, earlier, live, want, body string, released ...string) {
			patch := edit(method, inProperties(earlier), inProperties(live), inProperties(want))
			Expect(patch.Changes).To(HaveLen(1))
			Expect(patch.Body()).To(Equal(properties(body)))
			Expect(patch.Released).To(ConsistOf(released))
			Expect(patch.Stuck).To(BeEmpty())
		},
		Entry("by a PUT without it, which keeps what others have set", diff.Overlay,
			"a: {ours: 1}", "a: {ours: 1, theirs: 1}", "", "a: {theirs: 1}", "properties.a.ours"),
		Entry("also if it is false, which need not be the default", diff.Overlay,
			"a: false", "a: false", "", "", "properties.a"),
		Entry("with the object that it leaves empty", diff.Overlay,
			"plan: {id: p}", "plan: {id: p}", "", "", "properties.plan.id"),
		Entry("inside an item that has a key", diff.Overlay,
			"rules: [{name: r, port: 1}]", "rules: [{name: r, port: 1}]", "rules: [{name: r}]", "rules: [{name: r}]",
			"properties.rules[r].port"),
		Entry("inside an item that has none", diff.Overlay,
			"flows: [{a: 1}, {a: 2, b: 2}]", "flows: [{a: 1}, {a: 2, b: 2}]", "flows: [{a: 1}, {a: 2}]",
			"flows: [{a: 1}, {a: 2}]", "properties.flows[1].b"),
		Entry("by a replacement", diff.Replace,
			"a: 1, b: 1", "a: 1, b: 1", "a: 1", "a: 1", "properties.b"),
		Entry("to its default, where Azure keeps what a PUT leaves out", diff.OwnFields,
			"tier: paid", "tier: paid", "", "tier: free"),
	)

	DescribeTable("is reported for as long as Azure keeps it",
		func(method diff.Method, name string) {
			fields := inProperties(name + ": x")
			patch := edit(method, fields, fields, "")
			Expect(patch.Changes).To(BeEmpty())
			Expect(patch.DescribeStuck()).To(ConsistOf(diff.Field{Path: name, From: "x"}))
			Expect(patch.SettledPaths()).To(ConsistOf("properties." + name))
		},
		Entry("if it is fixed", diff.Overlay, "size"),
		Entry("if its rule says so", diff.Overlay, "kind"),
		Entry("if its type is never updated", diff.NoUpdate, "a"),
		Entry("if Azure keeps what a PUT leaves out, and it has no default", diff.OwnFields, "a"),
	)

	DescribeTable("needs nothing",
		func(earlier, live string) {
			patch := edit(diff.OwnFields, inProperties(earlier), live, "")
			Expect(patch.Changes).To(BeEmpty())
			Expect(patch.Stuck).To(BeEmpty())
			Expect(patch.SettledPaths()).To(BeEmpty())
		},
		Entry("if it has its default", "tier: paid, kind: usual", "properties: {tier: Free, kind: usual}"),
		Entry("if it is blank", "a: false", "properties: {a: false}"),
		Entry("if it is never removed", "left: x", "properties: {left: x}"),
		Entry("if only a field of its name outside the properties is left", "type: x", "type: Microsoft.Some/things"),
	)

	It("stays if Azure's value was found there, and was never the plan's", func() {
		found := diff.Diff(properties("a: theirs"), properties("a: ours"), overlay,
			diff.Options{TrackAll: true, TolerateAll: true})
		Expect(found.SettledPaths()).To(BeEmpty())
	})
})

var _ = It("The last secret that leaves a replacement's plan causes an update", func() {
	schema := diff.NewSchema(diff.Replace, diff.FieldRules{"properties.login": {Send: diff.WriteOnly}})
	patch := diff.Diff(properties("a: 1"), properties("a: 1"), schema, diff.Options{})
	patch.ResendWriteOnly()
	Expect(patch.Changes).To(ConsistOf("login"))
})

var _ = Describe("A field that Azure may not show", func() {
	DescribeTable("differs",
		func(live string, changes ...string) {
			patch := diff.Diff(properties(live), properties("shy: a"), overlay, diff.Options{})
			Expect(patch.Changes).To(ConsistOf(changes))
			Expect(patch.Body()).To(Equal(properties("shy: a")))
		},
		Entry("not if it is absent", ""),
		Entry("not if it is null", "shy: null"),
		Entry("if it has another value", "shy: b", "shy"),
	)

	It("counts in the plan's hash like an ordinary field", func() {
		plain := diff.NewSchema(diff.Overlay, nil)
		Expect(diff.Created(properties("shy: a"), overlay, diff.Options{}).PlanHash()).
			To(Equal(diff.Created(properties("shy: a"), plain, diff.Options{}).PlanHash()))
	})
})

var _ = DescribeTable("The Tags API is used",
	func(method diff.Method, want string, expected bool) {
		patch := diff.Diff(document("properties: {a: 1}"), document(want), diff.NewSchema(method, fields), wasSet())
		Expect(patch.ChangesOnlyTags()).To(Equal(expected))
	},
	Entry("in place of an overlay that changes only tags", diff.Overlay, "tags: {a: b}, properties: {a: 1}", true),
	Entry("not if it changes more", diff.Overlay, "tags: {a: b}, properties: {a: 2}", false),
	Entry("not for tags among the properties", diff.Overlay, "properties: {tags: {a: b}}", false),
	Entry("not for a service that passes its tags on to what it runs", diff.OwnFields, "tags: {a: b}", false),
)
