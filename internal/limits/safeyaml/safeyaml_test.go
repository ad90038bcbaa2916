package safeyaml_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/limits/safeyaml"
)

func TestSafeYAML(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Safe YAML")
}

func convert(text string) ([]byte, error) {
	return safeyaml.NewConverter(64 << 10).ToJSON([]byte(text))
}

func nested(depth int, inner string) string {
	return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
}

// chain has anchors that each use the one before, which the format gets as its argument.
func chain(links int, format string) string {
	text := "a0: &a0 {}\n"
	for i := range links {
		text += fmt.Sprintf("a%d: &a%[1]d %s\n", i+1, fmt.Sprintf(format, fmt.Sprint("*a", i)))
	}
	return text
}

var _ = DescribeTable("A document is converted", func(text, result string) {
	Expect(convert(text)).To(MatchJSON(result))
},
	Entry("with aliases and merge keys", "a: &a {b: yes}\nc: {<<: *a, d: *a}",
		`{"a": {"b": true}, "c": {"b": true, "d": {"b": true}}}`),
	Entry("with a name anchored twice", "[&a 1, *a, &a 2, *a]", `[1, 1, 2, 2]`),
	Entry("with brackets in text", `a: '\"`+strings.Repeat("[", 200)+`'`, `{"a": "\\\"`+strings.Repeat("[", 200)+`"}`),
	Entry("at the greatest depth", nested(128, "&a 1, *a"), nested(128, "1, 1")),
	Entry("whatever its own size", `["*&`+strings.Repeat("x", 70_000)+`"]`, `["*&`+strings.Repeat("x", 70_000)+`"]`),
)

var _ = DescribeTable("A document is refused", func(text, message string) {
	Expect(convert(text)).Error().
		To(And(BeAssignableToTypeOf(safeyaml.LimitError("")), MatchError(ContainSubstring(message))))
},
	Entry("for a long text repeated", "[&a "+strings.Repeat("x", 1000)+strings.Repeat(", *a", 100)+"]", "64 KiB"),
	Entry("for a long key repeated", "[&a "+strings.Repeat("x", 1000)+strings.Repeat(", {*a : 1}", 100)+"]", "64 KiB"),
	Entry("for doubling", chain(60, "[%[1]s, %[1]s]"), "64 KiB"),
	Entry("for doubling by merge keys", chain(30, "{<<: [%[1]s, %[1]s]}"), "64 KiB"),
	Entry("for an anchor in itself", "&a [*a]", "contains itself"),
	Entry("for depth", nested(129, ""), "128 levels"),
	Entry("for depth that aliases add up to", chain(3, nested(50, "%s")), "128 levels"),
)
