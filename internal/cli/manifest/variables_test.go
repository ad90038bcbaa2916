package manifest_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
)

var _ = Describe("Expanding variables", func() {
	expand := func(source string) (string, error) {
		environment := map[string]string{"REGION": "westus2"}
		expanded, err := manifest.ExpandVariables([]byte(source), func(name string) string { return environment[name] })
		return string(expanded), err
	}

	DescribeTable("fills in", func(source, expanded string) {
		Expect(expand(source)).To(Equal(expanded))
	},
		Entry("a value", "a: ${REGION}", "a: westus2"),
		Entry("a value over a default", "${REGION:=eastus}", "westus2"),
		Entry("each form of default", "${A:=1} ${B=2} ${C:-3}", "1 2 3"),
		Entry("an empty default", `[${A:=}] ${B:=""}`, `[] ""`),
		Entry("a default that begins with a colon", "--address=${A:=:8443}", "--address=:8443"),
		Entry("a default that is a variable", "${A:=${REGION}}", "westus2"),
		Entry("nothing for an escaped dollar", "$${REGION}", "${REGION}"),
		Entry("nothing in a pattern or a pod's variable", `^\d+\\$ $(POD) $REGION`, `^\d+\\$ $(POD) $REGION`),
	)

	DescribeTable("refuses", func(source, message string) {
		Expect(expand(source)).Error().To(MatchError(HavePrefix(message)))
	},
		Entry("variables without a value", "${B} ${A} ${B} ${REGION}", "set the variables A, B, which have no default"),
		Entry("a default that lacks its own value", "${A:=${B}}", "set the variables B,"),
		Entry("a variable that does not end", "${REGION", "a variable in it is malformed"),
	)
})

var _ = Describe("A variable that is not filled in", func() {
	const cluster = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: a}\n"
	read := func(text string) error {
		_, err := manifest.Source{Paths: []string{"-"}, Stdin: strings.NewReader(text)}.Read()
		return err
	}

	DescribeTable("is named", func(text string) {
		Expect(read(text)).To(MatchError(ContainSubstring("these variables are not filled in: ${A}.")))
	},
		Entry("in a value", cluster+"spec: {a: ['${A:=1}']}"),
		Entry("in a key", cluster+"spec: {'${A}': 1}"),
		Entry("with spaces", cluster+"spec: {a: '${ A }'}"),
		Entry("where it breaks the YAML", cluster+"spec: {a: ${A}}"),
		Entry("in another provider's replicas", head+"spec: {replicas: '${A}'}"),
	)

	DescribeTable("is left alone", func(text string) {
		Expect(read(text)).To(Succeed())
	},
		Entry("in the settings of an extension", cluster+"spec: {settings: {script: 'echo ${A}'}}"),
		Entry("in another provider's data", head+"data: {script: 'echo ${A}'}"),
	)
})
