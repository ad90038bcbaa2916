package plan_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// examples are the YAML documents of a page, as the contents of a spec.
func examples(page string) []string {
	text, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", page))
	Expect(err).NotTo(HaveOccurred())
	var specs []string
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		for document := range strings.SplitSeq(block[1], "---\n") {
			var spec any = parse[object](document)
			switch at(spec, "kind") {
			case "Cluster":
				continue
			case "AzureCluster":
				spec = at(spec, "spec")
			case "AzureMachineTemplate":
				spec = at(spec, "spec.template.spec")
			}
			specs = append(specs, inner(convert[json.RawMessage](spec)))
		}
	}
	Expect(specs).NotTo(BeEmpty())
	return specs
}

var _ = Describe("Every example takes full effect", func() {
	It("on the page for clusters", func() {
		for _, spec := range examples("azurecluster.md") {
			Expect(newWorld(spec).graph().Notes).To(BeEmpty())
		}
	})

	It("on the page for machines", func() {
		for _, spec := range examples("azuremachine.md") {
			Expect(newWorld("").machine("a", spec).graph().Notes).To(BeEmpty())
		}
	})
})
