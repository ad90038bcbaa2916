package diff_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
)

var _ = Describe("The hashes of a plan", func() {
	created := func(want string) *diff.Patch { return diff.Created(properties(want), overlay, diff.Options{}) }

	// Records in users' clusters hold such hashes. If these change, every adopted resource is written.
	It("are those of earlier releases", func() {
		patch := created("a: 1, login: pw, rules: [{name: r, properties: {port: 22}}]")
		Expect(patch.PlanHash()).To(Equal("81b068f85444"))
		Expect(patch.WriteOnlyHash("id")).To(Equal("0268761bd919"))
	})

	It("do not depend on the live resource", func() {
		const want = "a: 1, login: pw, rules: [{name: r}]"
		patch := diff.Diff(properties("a: 2, b: 3"), properties(want), overlay, diff.Options{})
		Expect(patch.PlanHash()).To(Equal(created(want).PlanHash()))
	})

	It("do not depend on the fields that cause no update", func() {
		Expect(created("a: 1, size: s, seed: 1, boot: data").PlanHash()).To(Equal(created("a: 1").PlanHash()))
	})

	It("tell a new password from any other change", func() {
		hash := created("a: 1, login: old").WriteOnlyHash("id")
		Expect(created("a: 2, login: old").WriteOnlyHash("id")).To(Equal(hash))
		Expect(created("a: 1, login: new").WriteOnlyHash("id")).NotTo(Equal(hash))
		Expect(created("a: 1, login: old").WriteOnlyHash("other")).NotTo(Equal(hash))
		Expect(created("a: 1").WriteOnlyHash("id")).To(BeEmpty())
	})

	It("are all protected if they are to be stored", func() {
		protect := func(string) string { return "protected" }
		patch := diff.Diff(properties("a: 1"), properties("a: 2, login: pw"), overlay,
			diff.Options{TolerateAll: true, Protect: protect})
		Expect([]string{patch.PlanHash(), patch.WriteOnlyHash("id"), patch.Tolerated["a"]}).To(HaveEach("protected"))
	})
})

var _ = Describe("A field that Azure never returns", func() {
	It("causes an update only when the caller says that it has changed", func() {
		patch := diff.Diff(properties(""), properties("login: pw"), overlay, diff.Options{})
		Expect(patch.Changes).To(BeEmpty())
		patch.ResendWriteOnly()
		Expect(patch.Changes).To(ConsistOf("login"))
	})
})

var _ = DescribeTable("A plan has a secret",
	func(want string, expected bool) { Expect(overlay.HasSecret(properties(want))).To(Equal(expected)) },
	Entry("in a write-only field", "login: pw", true),
	Entry("in a field that is marked so", "sealed: {a: b}", true),
	Entry("not in a null", "login: null", false),
	Entry("not in other fields", "boot: data", false),
)
