package aso

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// aliased is a patch that repeats a text through aliases.
func aliased(length, times int) string {
	return "spec: {a: &a " + strings.Repeat("x", length) + ", b: [" + strings.Repeat("*a,", times) + "]}"
}

func patched(texts ...string) (Body, error) {
	return Patches{Kind: ClusterKind, Field: "spec.patches", Texts: texts, Inputs: inputs}.Apply(object{})
}

func BenchmarkPatch(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"plain", "spec: {supportPlan: AKSLongTermSupport, tags: {team: blue}}"},
		{"anchors", aliased(100, 10)},
		{"60KB_of_aliases", aliased(30_000, 10_000)},
		{
			"60KB_under_a_long_key",
			`{spec: {? ` + strings.Repeat("k", 30_000) + `: [` + strings.Repeat("1,", 15_000) + `]}}`,
		},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = patched(c.text) // a refusal is measured too
			}
		})
	}
}

var _ = Describe("The size of a request", func() {
	It("leaves room for anchors and merge keys", func() {
		Expect(patched("spec:\n  tags: &t {a: b}\n  addonProfiles: {x: {config: {<<: *t, c: d}}}")).
			To(matchBody(`tags: {a: b}, properties: {addonProfiles: {x: {config: {a: b, c: d}}}}`))
	})

	DescribeTable("is bounded in patches", func(message, text string) {
		_, err := patched(slices.Repeat([]string{text}, 64)...)
		expectRefusal(err, "spec.patches[", message)
	},
		Entry("60 KB of aliases", "aliases", aliased(30_000, 10_000)),
		Entry("aliases that are modest in each patch", "aliases", aliased(1000, 100)),
		Entry("deep lists", "levels deep", "spec: {a: "+strings.Repeat("[", 9000)+strings.Repeat("]", 9000)+"}"),
		Entry("deep tags", "levels deep", "spec: {tags: "+strings.Repeat("{a: ", 40)+strings.Repeat("}", 41)),
		Entry("a long key", "characters", `{spec: {tags: {? `+strings.Repeat("k", 30_000)+`: [1, 2]}}}`),
	)

	It("is bounded where one input is used over and over", func() {
		large := func(Store) (map[string]string, error) {
			return map[string]string{"k": strings.Repeat("x", 100<<10)}, nil
		}
		patch := `spec: {windowsProfile: {adminPassword: {name: vault, key: k}}}`
		apply := func(times int) error {
			_, err := Patches{
				Kind:   ClusterKind,
				Field:  "spec.patches",
				Texts:  slices.Repeat([]string{patch}, times),
				Inputs: large,
			}.Apply(object{})
			return err
		}
		Expect(apply(2)).To(Succeed())
		expectRefusal(apply(3), "spec.patches[2]", "inputs and references")
	})

	It("is bounded where one long ID is referred to over and over", func() {
		long := fmt.Sprintf("{armId: %s/%s}", groupID, strings.Repeat("providers/a/b/c/", 5000)+"providers/a/b/c")
		target, err := Parse(manifest("RoleAssignment", "long", "owner: "+long))
		Expect(err).NotTo(HaveOccurred())
		links := strings.Repeat("{group: authorization.azure.com, kind: RoleAssignment, name: long},", 100)
		subject, err := Parse(manifest(ClusterKind, "x",
			"owner: {armId: "+groupID+"}, ingressProfile: {webAppRouting: {dnsZoneResourceReferences: ["+links+"]}}"))
		Expect(err).NotTo(HaveOccurred())
		_, err = Namespace{Find: func(Name) (*Manifest, error) { return target, nil }}.Translate(subject)
		expectRefusal(err, "inputs and references")
	})
})
