package text_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/text"
)

func TestText(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Text")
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

var _ = DescribeTable("OneLine", func(given, line string) {
	Expect(text.OneLine(given)).To(Equal(line))
},
	Entry("joins lines with single spaces", " one\n\ttwo  three\n", "one two three"),
	Entry("keeps 600 characters", strings.Repeat("ö", 600), strings.Repeat("ö", 600)),
	Entry("cuts off the rest", strings.Repeat("ö", 601), strings.Repeat("ö", 600)+"..."),
)

var _ = DescribeTable("ShortenName", func(name string, limit int, short string) {
	Expect(text.ShortenName(name, limit)).To(Equal(short))
},
	Entry("keeps a name that fits", "abcdef", 6, "abcdef"),
	Entry("keeps both ends within an even limit", "abcdefgh", 6, "abc…gh"),
	Entry("keeps both ends within an odd limit", "abcdefgh", 5, "ab…gh"),
	Entry("counts characters, not bytes", "äöüäöü", 6, "äöüäöü"),
)

var _ = Describe("ShortenMessage", func() {
	It("keeps a message that fits", func() {
		message := strings.Repeat("x", text.LongestMessage)
		Expect(text.ShortenMessage(message)).To(Equal(message))
	})

	DescribeTable("keeps the cause and the remedy, and splits no character", func(filler string) {
		short := text.ShortenMessage("cause " + strings.Repeat(filler, 400) + "; the remedy")
		Expect(short).To(And(HavePrefix("cause "), ContainSubstring("…"), HaveSuffix("; the remedy")))
		Expect(len(short)).To(BeNumerically("<=", text.LongestMessage))
		Expect(utf8.ValidString(short)).To(BeTrue())
	},
		Entry("of one byte", "x"),
		Entry("of two bytes", "ö"),
		Entry("of four bytes", "𝄞"),
	)

	It("keeps a command whole, even over the limit", func() {
		command := "run: kubectl annotate " + strings.Repeat("n", 500)
		short := text.ShortenMessage(strings.Repeat("x", 200) + command)
		Expect(short).To(Equal(strings.Repeat("x", 100) + "…" + command))
	})

	It("does not take more than 1,000 characters of arguments for a command", func() {
		longest := "run: kubectl " + strings.Repeat("n", 1000)
		Expect(text.CommandIn("to go on, " + longest)).To(Equal(longest))
		Expect(text.CommandIn("to go on, " + longest + "n")).To(BeEmpty())
	})
})
