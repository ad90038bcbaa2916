package topology_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/plan/topology"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

const files = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: class}
    variables: [{name: zones, value: [a, b]}]
    workers: {machineDeployments: [%[3]s]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: class}
spec:
  infrastructure: &part
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, name: a}
  controlPlane: {templateRef: {apiVersion: example.com/v1, kind: PlaneTemplate, name: a}}
  workers: {machineDeployments: [{class: a, infrastructure: *part}]}
  variables: [{name: zones}, {name: other, schema: {openAPIV3Schema: {%[2]s}}}]
  patches:
  - name: costly
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
        kind: AzureClusterTemplate
        matchResources: {infrastructureCluster: true, machineDeploymentClass: {names: [a]}}
      jsonPatches: [%[1]s]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterTemplate
metadata: {name: a}
spec: {template: {spec: {}}}
---
{apiVersion: example.com/v1, kind: PlaneTemplate, metadata: {name: a}}
`

// class is what the files leave open.
type class struct {
	operations, schema string
	workers            int
}

func rendering(template string) class {
	quoted, _ := json.Marshal(template) // a string always encodes
	return class{
		operations: "{op: add, path: /spec/template/spec/result, valueFrom: {template: " + string(quoted) + "}}",
	}
}

// expand returns what the patch has put in the AzureCluster.
func (c class) expand() (any, error) {
	created, err := expandFirst(fmt.Sprintf(files, c.operations, c.schema, strings.Repeat("{class: a},", c.workers)))
	if err != nil {
		return nil, err
	}
	return jsondoc.Get(created[0].Object, "spec.result"), nil
}

func BenchmarkTemplate(b *testing.B) {
	for _, c := range []struct{ name, template string }{
		{"plain", `{{ .builtin.cluster.name | upper }}`},
		{"repeat", `{{ repeat 200000000 "x" | len }}`},
		{"doubling", `{{ $s := "x" }}{{ range 28 }}{{ $s = print $s $s }}{{ end }}{{ len $s }}`},
		{"loop", `{{ range 20000000 }}{{ end }}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = rendering(c.template).expand() // a refusal is measured too
			}
		})
	}
}

var _ = DescribeTable("A template gives", func(template, result string) {
	Expect(rendering(template).expand()).To(WithTransform(json.Marshal, MatchJSON(result)))
},
	Entry(nil, `[{{ range $i, $z := .zones }}{{ printf "%s-%03d" $z $i }},{{ end }}]`, `["a-000", "b-001"]`),
	Entry(nil, `{{ range until 1000 }}{{ if eq . 3 5 }}{{ continue }}`+
		`{{ else if ge . 7 }}{{ break }}{{ end }}x{{ . }}{{ end }}`, `"x0x1x2x4x6"`),
	Entry(nil, `{{ range .missing }}a{{ else }}b{{ end }}`+
		`{{ with .zones }}{{ join "+" . }}{{ end }}{{ range 2 }}c{{ end }}`, `"ba+bcc"`),
	Entry(nil, `[{{ eq .missing "a" }}, {{ ne .missing nil }}, {{ eq (len .zones) 2 }}, {{ .missing | default "d" }}]`,
		`[false, false, true, "d"]`),
	Entry(nil, `{{ $d := dict }}{{ range .zones }}{{ $_ := set $d . (seq 2) }}{{ end }}{{ toJson $d }}`,
		`{"a": "1 2", "b": "1 2"}`),
	Entry(nil,
		`{{ define "n" }}{{ if . }}x{{ template "n" (sub . 1) }}{{ end }}{{ end }}{{ template "n" 3 }}`, `"xxx"`),
	Entry(nil, `a:{{ "b: &x c\nd: *x" | nindent 2 }}`, `{"a": {"b": "c", "d": "c"}}`),
	Entry(nil, `{{ regexReplaceAll "^([a-z]{2}).{1,63}$" .builtin.cluster.name "${1}" | replace "e" "o" | repeat 2 }}`,
		`"dodo"`),
)

var _ = DescribeTable("A template cannot be worked out offline", func(template string) {
	Expect(rendering(template).expand()).Error().To(MatchError(topology.ErrUnknown))
},
	Entry("if it prints what is unset", `{{ .missing }}`),
	Entry("if it calls what meters it", `{{ _depth -100 }}`),
)

var _ = Describe("A ClusterClass is refused", func() {
	const big = `{{ $big := repeat 100000 "x" }}`

	DescribeTable("for a template that multiplies", func(template string) {
		_, err := rendering(template).expand()
		Expect(err).To(MatchError(MatchRegexp(`^patch costly of ClusterClass class: .*more than \d+ .*; \w`)))
		Expect(len(err.Error())).To(BeNumerically("<", 300))
	},
		Entry("an empty loop", `{{ range 9000000000000 }}{{ end }}`),
		Entry("loops in loops",
			`{{ range until 999 }}{{ range until 999 }}{{ range until 999 }}{{ end }}{{ end }}{{ end }}`),
		Entry("output", `{{ range 20000 }}`+strings.Repeat("x", 9000)+`{{ end }}`),
		Entry("repeat", `{{ repeat 9000000000000 "x" }}`),
		Entry("until", `{{ until -9000000000000 }}`),
		Entry("untilStep that overflows", `{{ untilStep 9223372036854775800 9223372036854775807 100 }}`),
		Entry("seq", `{{ seq 1 2 9000000000000 }}`),
		Entry("indent", `{{ repeat 100000 "\n" | nindent 100000 }}`),
		Entry("a width", `{{ printf "%999999v" (until 9000) }}`),
		Entry("a width as an argument", `{{ printf "%*v" 999999 (until 9000) }}`),
		Entry("an argument used again", big+`{{ printf (repeat 100000 "%[1]s") $big }}`),
		Entry("replace", big+`{{ replace "" $big $big }}`),
		Entry("join", big+`{{ join $big (until 50000) }}`),
		Entry("a replacement", big+`{{ regexReplaceAll "x" (repeat 9000 "x") $big }}`),
		Entry("a pattern", `{{ regexMatch (repeat 100 "x{1000}") (repeat 9000 "x") }}`),
		Entry("uniq", `{{ until 50000 | uniq }}`),
		Entry("a doubled text", `{{ $s := "x" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}`),
		Entry("a text that is escaped again", `{{ $s := "\\" }}{{ range 60 }}{{ $s = js $s }}{{ end }}`),
		Entry("a doubled list", `{{ $l := list }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}{{ $l }}`),
		Entry("a map in itself", `{{ $d := dict }}{{ $_ := set $d "a" $d }}{{ $d }}`),
		Entry("a map that grows inside a list", big+`{{ $d := dict }}{{ $l := list`+strings.Repeat(" $d", 2000)+
			` }}{{ $_ := set $d "a" $big }}{{ $l }}`),
		Entry("the same, in an error", big+`{{ $d := dict }}{{ $l := list`+strings.Repeat(" $d", 2000)+
			` }}{{ eq $l (list (set $d "a" $big)) }}`),
		Entry("recursion", `{{ define "a" }}{{ range 1 }}{{ template "a" }}{{ end }}{{ end }}{{ template "a" }}`),
		Entry("recursion that forks", `{{ define "a" }}{{ if . }}`+
			`{{ template "a" (sub . 1) }}{{ template "a" (sub . 1) }}{{ end }}{{ end }}{{ template "a" 30 }}`),
		Entry("nesting", strings.Repeat("{{ if 1 }}", 200)+strings.Repeat("{{ end }}", 200)),
		Entry("aliases", `{a: &a {{ repeat 30000 "x" }}, b: [{{ repeat 10000 "*a," }}]}`),
		Entry("deep output", `{{ repeat 9000 "[" }}{{ repeat 9000 "]" }}`),
	)

	DescribeTable("for", func(c class, message string) {
		Expect(c.expand()).Error().To(MatchError(ContainSubstring(message)))
	},
		Entry("a patch that copies", class{operations: "{op: copy, from: /spec, path: /spec/a}"},
			"use add, replace or remove"),
		Entry("defaults that multiply", class{
			schema: strings.Repeat("default: ["+strings.Repeat("null,", 10)+"], items: {",
				12) + strings.Repeat("}", 12),
		}, "variable other"),
		Entry("a large variable in many places", class{
			schema:     "default: " + strings.Repeat("x", 30000),
			operations: strings.Repeat("{op: add, path: /spec/a/-, valueFrom: {variable: other}},", 2000),
		}, "more than"),
		Entry("a large patch for many workers",
			class{operations: rendering(`{{ repeat 500000 "x" }}`).operations, workers: 1000}, "more than"),
	)

	It("but not for a few hundred workers", func() {
		c := rendering(`{{ range .zones }}{{ . | upper }}{{ end }}`)
		c.operations = strings.Repeat(c.operations+",", 10)
		c.workers = 300
		Expect(c.expand()).To(Equal("AB"))
	})
})
