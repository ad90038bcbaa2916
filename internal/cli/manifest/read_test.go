package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

const (
	head   = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	asJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": "*"}}`
)

func aliased(length, times int) string {
	return head + "a: &a " + strings.Repeat("x", length) + "\nb: [" + strings.Repeat("*a,", times) + "]\n"
}

func BenchmarkParseAliases(b *testing.B) {
	text := []byte(aliased(30_000, 10_000))
	b.ReportAllocs()
	for b.Loop() {
		_, _ = manifest.Parse(text) // a refusal is what is measured
	}
}

var _ = Describe("Reading manifests", func() {
	DescribeTable("finds every object", func(text string, count int) {
		Expect(manifest.Parse([]byte(text))).To(HaveLen(count))
	},
		Entry("with anchors", aliased(100, 100)+"---\n"+aliased(100, 100), 2),
		Entry("in a stream of JSON", asJSON+"\n"+asJSON+asJSON, 3),
		Entry("in JSON and YAML", asJSON+" # a comment\n---\n"+head+"---\n"+asJSON, 3),
		Entry("in YAML that begins like JSON", "{apiVersion: v1, kind: ConfigMap}\n---\n# nothing\n---\n"+head, 2),
	)

	DescribeTable("refuses", func(text, message string) {
		Expect(manifest.Parse([]byte(text))).Error().To(MatchError(MatchRegexp(message)))
	},
		Entry("60 KB of aliases", head+"---\n"+aliased(30_000, 10_000), "^document 2: .*aliases"),
		Entry("aliases right after JSON", asJSON+"\n"+aliased(30_000, 10_000), "^document 2: .*aliases"),
		Entry("aliases that are modest in each document", strings.Repeat(aliased(1000, 1000)+"---\n", 20), "aliases"),
		Entry("deep JSON", `{"a": `+strings.Repeat("[", 5000)+strings.Repeat("]", 5000)+"}", "levels deep"),
		Entry("broken JSON in a stream", asJSON+`{"a": 1,}`+asJSON, "^document 2: invalid character"),
	)

	It("counts the aliases of all files together", func() {
		file := filepath.Join(GinkgoT().TempDir(), "a.yaml")
		Expect(os.WriteFile(file, []byte(aliased(5000, 1000)), 0o600)).To(Succeed())
		Expect(manifest.Source{Paths: []string{file}}.Read()).To(HaveField("Objects", HaveLen(1)))
		Expect(manifest.Source{Paths: []string{file, file}}.Read()).Error().To(MatchError(ContainSubstring("aliases")))
	})
})
