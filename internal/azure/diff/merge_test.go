package diff_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

var _ = DescribeTable("There is no difference",
	func(live, want string) {
		patch := diff.Diff(properties(live), properties(want), overlay, diff.Options{})
		Expect(patch.Changes).To(BeEmpty())
		Expect(patch.Unmet).To(BeEmpty())
		Expect(patch.Merged).To(Equal(properties(live)))
	},
	Entry("if Azure has added a field", "a: 1, b: 2", "a: 1"),
	Entry("if Azure has changed a value's case", "a: TCP", "a: Tcp"),
	Entry("if Azure has changed a name's case", "Tier: x", "tier: x"),
	Entry("if Azure has trimmed a value", "a: x", `a: "x\n"`),
	Entry("if Azure has reordered a list", "a: [p, q]", "a: [q, p]"),
	Entry("if Azure has added a field to an item", "a: [{p: 1, q: 2}]", "a: [{p: 1}]"),
	Entry("if Azure leaves out blank values", "", `a: false, b: "", c: [], d: {e: false}`),
	Entry("in a field that is sent only at creation", "seed: 1", "seed: 2"),
	Entry("in an item that someone else has added", "rules: [{name: theirs}, {name: ours}]", "rules: [{name: ours}]"),
	Entry("in the case of an item's key", "rules: [{name: SSH}]", "rules: [{name: ssh}]"),
	Entry("in an optional field that the plan never set", "gateway: theirs", ""),
	Entry("in a label that someone else has added", "labels: {theirs: x}", "labels: {}"),
	Entry("in a choice that the plan does not make", "outbound: {managed: 1}", "outbound: {other: false}"),
)

var _ = DescribeTable("An update",
	func(live, want string, options diff.Options, merged string, changes ...string) {
		patch := diff.Diff(properties(live), properties(want), overlay, options)
		Expect(patch.Changes).To(Equal(changes))
		Expect(patch.Unmet).To(BeEmpty())
		Expect(patch.Merged).To(Equal(properties(merged)))
	},
	Entry("changes a value, and keeps the others",
		"a: 1, b: 2", "a: 3", wasSet(), "a: 3, b: 2", "a"),
	Entry("adds a nested field",
		"", "a: {b: 1}", wasSet(), "a: {b: 1}", "a.b"),
	Entry("adds a zero, which is not blank",
		"", "a: 0", wasSet(), "a: 0", "a"),
	Entry("replaces a list that has no merge key",
		"a: [p, q]", "a: [p]", wasSet(), "a: [p]", "a"),
	Entry("corrects the order of a verbatim list",
		"servers: [p, q]", "servers: [q, p]", wasSet(), "servers: [q, p]", "servers"),
	Entry("corrects the case of a label's value",
		"labels: {a: X}", "labels: {a: x}", wasSet(), "labels: {a: x}", "labels.a"),
	Entry("adds a label with an empty value",
		"", `labels: {a: ""}`, wasSet(), `labels: {a: ""}`, "labels.a"),
	Entry("adds an item after those of others",
		"rules: [{name: theirs}]", "rules: [{name: ours}]", wasSet(),
		"rules: [{name: theirs}, {name: ours}]", "rules[ours]"),
	Entry("changes a field of an item, and keeps the item's other fields",
		"rules: [{name: a, etag: e, properties: {port: 1}}]", "rules: [{name: a, properties: {port: 2}}]", wasSet(),
		"rules: [{name: a, etag: e, properties: {port: 2}}]", "rules[a].port"),
	Entry("removes an item that the plan had set, and no other",
		"rules: [{name: Ours}, {name: theirs}]", "rules: []", wasSet("rules[ours]"),
		"rules: [{name: theirs}]", "rules[Ours]"),
	Entry("removes an item although the plan has dropped the whole list",
		"rules: [{name: ours}]", "", wasSet("rules[ours]"), "rules: []", "rules[ours]"),
	Entry("names an item by the end of its ID",
		"pools: [{id: /subscriptions/s/providers/Microsoft.Network/loadBalancers/LB}]", "",
		wasSet("pools[loadbalancers/lb]"), "pools: []", "pools[loadbalancers/lb]"),
	Entry("removes an optional field that the plan had set",
		"gateway: ours", "", wasSet("gateway"), "", "gateway"),
	Entry("removes a label that the plan had set, even an empty one",
		`labels: {a: "", b: theirs}`, "", wasSet("labels.a"), "labels: {b: theirs}", "labels.a"),
	Entry("removes a key below a key of the user's choosing",
		"addons: {dns: {config: {a: x, b: theirs}}}", "", wasSet("addons.dns.config.a"),
		"addons: {dns: {config: {b: theirs}}}", "addons.dns.config.a"),
	Entry("removes a field that is always removed, whoever set it",
		"prefix: theirs", "", wasSet(), "", "prefix"),
	Entry("removes such a field from the plan's items only",
		"rules: [{name: ours, properties: {note: x}}, {name: theirs, properties: {note: x}}]",
		"rules: [{name: ours, properties: {}}]", wasSet(),
		"rules: [{name: ours, properties: {}}, {name: theirs, properties: {note: x}}]", "rules[ours].note"),
	Entry("removes the choice that the plan's replaces",
		"outbound: {managed: 1}", "outbound: {given: x}", wasSet(),
		"outbound: {given: x}", "outbound.given", "outbound.managed"),
	Entry("carries the fields that go with every update",
		"a: 1", "a: 2, boot: data, login: pw", wasSet(), "a: 2, boot: data, login: pw", "a"),
)

var _ = DescribeTable("A difference is reported and not changed",
	func(method diff.Method, live, want string, unmet ...string) {
		patch := diff.Diff(document(live), document(want), diff.NewSchema(method, fields), diff.Options{})
		Expect(patch.Unmet).To(Equal(unmet))
		Expect(patch.Changes).To(BeEmpty())
		Expect(patch.Tolerated).To(BeEmpty())
		Expect(patch.Merged).To(Equal(document(live)))
	},
	Entry("in a fixed field", diff.Overlay, "properties: {size: s}", "properties: {size: m}", "size"),
	Entry("in a fixed field of an item", diff.Overlay,
		"properties: {rules: [{name: a, properties: {zone: 1}}]}",
		"properties: {rules: [{name: a, properties: {zone: 2}}]}", "rules[a].zone"),
	Entry("in the location of any type", diff.Overlay, "location: westus2", "location: eastus", "location"),
	Entry("in anything but tags, if only tags can change", diff.TagsOnly, "a: 1", "a: 2", "a"),
	Entry("in tags too, if nothing can change", diff.NoUpdate, "tags: {a: b}", "tags: {a: c}", "tags.a"),
)

var _ = Describe("A merge", func() {
	It("takes two spellings of a number for the same", func() {
		live, err := diff.Decode([]byte(`{"a": 1.0}`))
		Expect(err).NotTo(HaveOccurred())
		Expect(diff.Diff(live, document("a: 1"), overlay, diff.Options{}).Changes).To(BeEmpty())
	})

	It("lets a type's own row replace the common one", func() {
		schema := diff.NewSchema(diff.Overlay, diff.FieldRules{"location": {Send: diff.Initial}})
		Expect(diff.Diff(document("location: a"), document("location: b"), schema, diff.Options{}).Unmet).To(BeEmpty())
	})

	It("replaces an atomic object that differs", func() {
		live := document("identity: {type: SystemAssigned, principalId: p}")
		want := document("identity: {type: UserAssigned}")
		Expect(diff.Diff(live, want, overlay, diff.Options{}).Merged).To(Equal(want))
	})

	It("finds an identity missing although its value is empty", func() {
		live := document("identity: {users: {/subscriptions/s/a: {}}}")
		want := document("identity: {users: {/subscriptions/s/b: {}}}")
		Expect(diff.Diff(live, want, overlay, diff.Options{}).Changes).To(ConsistOf("identity"))
	})

	It("removes no ordinary field, whatever a forged record says was set", func() {
		patch := diff.Diff(properties("firewall: {active: true}"), properties(""), overlay,
			wasSet("firewall", "firewall.active", ""))
		Expect(patch.Changes).To(BeEmpty())
	})

	It("lists the tags, items and optional fields that the plan has", func() {
		want := document("tags: {team: a}, properties: {a: 1, gateway: g, labels: {l: v}, rules: [{name: r}]}")
		Expect(diff.Created(want, overlay, diff.Options{}).Tracked).
			To(Equal([]string{"gateway", "labels.l", "rules[r]", "tags.team"}))
	})
})

var _ = Describe("Tags", func() {
	tagsOnly := diff.NewSchema(diff.TagsOnly, nil)

	DescribeTable("are set and removed one by one",
		func(live, want string, options diff.Options, set, remove map[string]string) {
			patch := diff.Diff(document("tags: {"+live+"}"), document("tags: {"+want+"}"), tagsOnly, options)
			gotSet, gotRemove := patch.Tags()
			Expect(gotSet).To(Equal(set))
			Expect(gotRemove).To(Equal(remove))
		},
		Entry("without touching those of others", "theirs: x, old: o", "new: w", wasSet(diff.TagPath("old")),
			map[string]string{"new": "w"}, map[string]string{"old": "o"}),
		Entry("in Azure's spelling of the name", "Team: a", "team: b", wasSet(),
			map[string]string{"Team": "b"}, map[string]string{}),
		Entry("also if a tag is called properties", "properties: x", "", wasSet(diff.TagPath("properties")),
			map[string]string{}, map[string]string{"properties": "x"}),
		Entry("except that a reserved tag is never removed", "Owner: us", "",
			diff.Options{Tracked: []string{"tags.Owner"}, NeverRemove: []string{diff.TagPath("owner")}},
			map[string]string{}, map[string]string{}),
	)
})

var _ = Describe("A tolerated difference", func() {
	var live, want jsondoc.Object
	var adopted *diff.Patch
	BeforeEach(func() {
		live = properties("a: 1, b: 1, rules: [{name: r, properties: {p: 1, q: 1}}]")
		want = properties("a: 2, b: 2, rules: [{name: r, properties: {p: 2, q: 1}}]")
		adopted = diff.Diff(live, want, overlay, diff.Options{TolerateAll: true})
	})

	It("is reported, and stays while the plan does", func() {
		Expect(adopted.Unmet).To(Equal([]string{"a", "b", "rules[r].p"}))
		next := diff.Diff(live, want, overlay, diff.Options{Tolerated: adopted.Tolerated})
		Expect(next.Changes).To(BeEmpty())
		Expect(next.Tolerated).To(Equal(adopted.Tolerated))
	})

	It("is corrected once the plan wants something else there", func() {
		jsondoc.Set(want, "properties.a", "3")
		next := diff.Diff(live, want, overlay, diff.Options{Tolerated: adopted.Tolerated})
		Expect(next.Changes).To(Equal([]string{"a"}))
		Expect(next.Unmet).To(Equal([]string{"b", "rules[r].p"}))
	})

	It("is corrected with the rest of its item", func() {
		want = properties("a: 2, b: 2, rules: [{name: r, properties: {p: 2, q: 2}}]")
		next := diff.Diff(live, want, overlay, diff.Options{Tolerated: adopted.Tolerated})
		Expect(next.Changes).To(Equal([]string{"rules[r].p", "rules[r].q"}))
	})

	It("is what a change becomes when it is given up", func() {
		patch := diff.Diff(live, want, overlay, diff.Options{})
		patch.TolerateChanges()
		Expect(patch.Changes).To(BeEmpty())
		Expect(patch.Unmet).To(Equal(adopted.Unmet))
		Expect(patch.Tolerated).To(Equal(adopted.Tolerated))
	})

	It("stays tracked after the plan has dropped it", func() {
		patch := diff.Diff(properties("gateway: g"), properties("labels: {a: b}"), overlay,
			diff.Options{Tracked: []string{"gateway", "labels.gone"}, TolerateAll: true})
		Expect(patch.SettledPaths()).To(ConsistOf("gateway", "labels.a"))
	})
})
