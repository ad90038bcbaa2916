package scaleset_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

var _ = Describe("The revision of a pool with protected settings", func() {
	spec := func(password string) string {
		return "template: {vmExtensions: [{name: a, publisher: b, version: '1.0', " +
			"protectedSettings: {password: " + password + "}}]}"
	}
	var p *Pool
	BeforeEach(func() { p = NewCluster("").Built().Pool("workers", spec("hunter2")) })

	It("takes the key to compute, and changes with the password", func() {
		plain := p.Revision()
		p.Key = record.Key("one")
		first := p.Revision()
		p.Key = record.Key("another")
		second := p.Revision()
		Expect([]string{first, second}).To(HaveEach(Not(ContainSubstring(plain))))
		Expect(first).NotTo(Equal(second))

		revision := p.Built().Edit(spec("hunter3")).Revision()
		Expect(p.ScaleSet.Has(revision)).To(BeFalse())
	})

	DescribeTable("replaces no instance, and leaves no trace of the old one",
		func(before record.Key) {
			p.Key = before
			old := p.Built().Revision()
			p.Key = record.Key("new")
			g, revision := p.Graph()
			Expect(p.ScaleSet.Has(revision)).To(BeTrue())
			Expect(WantAt(g, arm.ScaleSets, "workers", "tags.capaz_model")).To(Equal(revision))
			Expect(fmt.Sprint(g.Defaults)).NotTo(ContainSubstring(old))
		},
		Entry("when it first gets a key", nil),
		Entry("when the key was lost", record.Key("lost")),
	)

	It("hides that of an earlier password, which still counts as out of date", func() {
		old := p.Built().Revision()
		p.Key = record.Key("new")
		g, revision := p.Edit(spec("hunter3")).Graph()
		Expect(p.ScaleSet.Has(revision)).To(BeFalse())
		Expect(fmt.Sprint(g.Defaults)).NotTo(ContainSubstring(old))
	})
})
