package diff_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

func TestDiff(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Diff")
}

// fields has one field for each kind of rule.
var fields = diff.FieldRules{
	"identity": {Object: diff.Atomic},
	"sku":      {Object: diff.Whole},

	"sku.origin": {NoPatch: true},

	"properties.version": {After: "properties.count"},
	"properties.shy":     {Send: diff.IfShown},
	"properties.tier":    {Default: "free"},
	"properties.kind":    {Remove: diff.Reported, Default: "usual"},
	"properties.left":    {Remove: diff.Never},
	"properties.labels":  {Object: diff.Whole},
	"properties.addons":  {Object: diff.Whole},

	"properties.size":     {Send: diff.Fixed},
	"properties.seed":     {Send: diff.Initial},
	"properties.login":    {Send: diff.WriteOnly},
	"properties.boot":     {Send: diff.WithUpdates},
	"properties.sealed":   {Send: diff.WithUpdates, Secret: true},
	"properties.servers":  {Verbatim: true},
	"properties.gateway":  {Remove: diff.IfSet},
	"properties.prefix":   {Remove: diff.Always},
	"properties.labels.*": {Remove: diff.LikeTag},

	"properties.addons.*.config.*": {Remove: diff.IfSet},
	"properties.outbound.managed":  {Remove: diff.IfReplaced},
	"properties.outbound.given":    {Remove: diff.IfReplaced},

	"properties.pools":                   {MergeKey: "id"},
	"properties.rules":                   {MergeKey: "name"},
	"properties.rules[].properties.note": {Remove: diff.Always},
	"properties.rules[].properties.zone": {Send: diff.Fixed},
}

var readOnly = []string{
	"identity.users.*.clientId", "sku.tier", "properties.guid", "properties.rules[].properties.users[]",
}

var overlay = diff.NewSchema(diff.Overlay, fields)

// document parses the inside of a YAML flow mapping.
func document(text string) jsondoc.Object {
	GinkgoHelper()
	body, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
	Expect(err).NotTo(HaveOccurred())
	doc, err := diff.Decode(body)
	Expect(err).NotTo(HaveOccurred())
	return doc
}

// properties returns a document that has the given properties and nothing else.
func properties(text string) jsondoc.Object {
	GinkgoHelper()
	return document("properties: {" + text + "}")
}

// wasSet returns the options for a resource on which the plan has set some paths.
func wasSet(paths ...string) diff.Options { return diff.Options{Tracked: paths} }
