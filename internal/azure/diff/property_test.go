package diff_test

import (
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// randomResource draws a resource in which each field that has a rule is missing, or has one of a few values.
func randomResource(random *rand.Rand) jsondoc.Object {
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	someOf := func(choices ...string) string {
		var chosen []string
		for _, choice := range choices {
			if random.IntN(3) > 0 {
				chosen = append(chosen, strings.ReplaceAll(choice, "?", oneOf("p", "P", "q")))
			}
		}
		return strings.Join(chosen, ", ")
	}
	rule := func(name string) string {
		return "{name: " + name + ", properties: {" + someOf("port: ?", "note: ?") + "}}"
	}
	return document(someOf(
		"tags: {"+someOf("a: ?", "b: ?")+"}",
		"identity: {"+someOf("type: ?", "user: ?")+"}",
		"properties: {"+someOf(
			"plain: ?", "size: ?", "seed: ?", "login: ?", "boot: ?", "gateway: ?", "prefix: ?", "servers: [?, z]",
			"labels: {"+someOf("a: ?", "b: ?")+"}",
			"addons: {dns: {config: {"+someOf("a: ?", "b: ?")+"}}}",
			"outbound: {"+oneOf("managed", "given")+": ?}",
			"rules: ["+someOf(rule("a"), rule("b"), rule("c"))+"]",
		)+"}",
	))
}

var _ = DescribeTable("For random resources and plans, a merge",
	func(method diff.Method) {
		schema := diff.NewSchema(method, fields)
		random := rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0))
		for range 300 {
			live, want := randomResource(random), randomResource(random)
			options := wasSet(diff.Created(randomResource(random), schema, diff.Options{}).Tracked...)
			inputs := diff.Hash([]any{live, want})

			patch := diff.Diff(live, want, schema, options)
			Expect(diff.Hash([]any{live, want})).To(Equal(inputs), "changes neither input")
			Expect(diff.Diff(patch.Merged, want, schema, options).Changes).To(BeEmpty(),
				"leaves nothing to change: %v over %v", want, live)
			Expect(diff.Created(want, schema, diff.Options{}).Changes).
				To(BeEmpty(), "finds a plan equal to itself: %v", want)

			options.TolerateAll = true
			options.Tolerated = diff.Diff(live, want, schema, options).Tolerated
			options.TolerateAll = false
			Expect(diff.Diff(live, want, schema, options).Changes).To(BeEmpty(),
				"changes nothing that is tolerated: %v over %v", want, live)
		}
	},
	Entry("by overlay settles", diff.Overlay),
	Entry("of own fields settles", diff.OwnFields),
	Entry("by PATCH settles", diff.PatchChanges),
	Entry("of tags settles", diff.TagsOnly),
)
