package text_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/text"
)

func TestProse(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Prose")
}

var _ = DescribeTable("A list of names", func(names, few, several string) {
	Expect(text.Few(strings.Fields(names))).To(Equal(few))
	Expect(text.Several(strings.Fields(names))).To(Equal(several))
},
	Entry("is whole when it is short", "a b c", "a, b, c", "a, b, c"),
	Entry("counts what it leaves out", "a b c d e f", "a, b, c and 3 more", "a, b, c, d, e and 1 more"),
	Entry("counts a repeated name once", "a a b c", "a, b, c", "a, b, c"),
)

var _ = It("Printable text keeps its letters, and can neither break nor erase a line", func() {
	Expect(text.Printable("größe\n\x1b[2K\u202ex")).To(Equal("größe  [2K x"))
})
