package plan_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

// examples are the YAML documents of a page, as the contents of a spec.
func examples(page string) []string {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	Expect(err).NotTo(HaveOccurred())
	var specs []string
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		for document := range strings.SplitSeq(block[1], "---\n") {
			var spec any = Parse[Object](document)
			switch At(spec, "kind") {
			case "Cluster":
				continue
			case "AzureCluster":
				spec = At(spec, "spec")
			case "AzureMachineTemplate":
				spec = At(spec, "spec.template.spec")
			}
			specs = append(specs, inner(Convert[json.RawMessage](spec)))
		}
	}
	Expect(specs).NotTo(BeEmpty())
	return specs
}

var _ = Describe("Every example takes full effect", func() {
	It("on the page for clusters", func() {
		for _, spec := range examples("azurecluster.md") {
			Expect(NewCluster(spec).Graph().Notes).To(BeEmpty())
		}
	})

	It("on the page for machines", func() {
		for _, spec := range examples("azuremachine.md") {
			Expect(NewCluster("").Machine("a", spec).Graph().Notes).To(BeEmpty())
		}
	})
})
