// Package docs_test keeps the manual in step with the code.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

func TestDocs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Docs")
}

func files(pattern ...string) []string {
	GinkgoHelper()
	paths, err := filepath.Glob(repo.Path(pattern...))
	Expect(paths, err).NotTo(BeEmpty())
	return paths
}

// captures lists what the first group of pattern matches in the files.
func captures(pattern string, paths ...string) (found []string) {
	GinkgoHelper()
	compiled := regexp.MustCompile(pattern)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		Expect(err).NotTo(HaveOccurred())
		for _, match := range compiled.FindAllSubmatch(text, -1) {
			found = append(found, string(match[1]))
		}
	}
	return found
}

var _ = Describe("The troubleshooting page", func() {
	It("has a cause and a remedy for every reason, and for no other", func() {
		reasons := captures(`(?m)^(?:const)?\s+\w+Reason\s+= "(\w+)"`, files("api", "v1beta1", "*.go")...)
		listed := captures("(?m)^\\| `(\\w+)` \\| [^|]+ \\| [^|]+ \\|$", repo.Path("docs", "troubleshooting.md"))
		Expect(listed).To(ConsistOf(append(reasons, "LeftInAzure")))
	})

	It("misses none that the code spells out in place of a constant", func() {
		var source []string
		Expect(filepath.Walk(repo.Path("internal"), func(path string, _ os.FileInfo, err error) error {
			if filepath.Ext(path) == ".go" && !strings.HasSuffix(path, "_test.go") {
				source = append(source, path)
			}
			return err
		})).To(Succeed())
		Expect(captures(`outcome\.(?:Block|Wait)\(\s*"(\w+)"`, source...)).To(BeEmpty())
	})
})

var _ = Describe("The manual", func() {
	It("has every page in the README's table", func() {
		linked := captures(`\]\(docs/([\w-]+\.md)\)`, repo.Path("README.md"))
		for _, page := range files("docs", "*.md") {
			Expect(linked).To(ContainElement(filepath.Base(page)))
		}
	})

	It("links only to files and headings that exist", func() {
		anchors := map[string][]string{}
		for _, page := range append(files("docs", "*.md"), files("*.md")...) {
			for _, link := range captures(`\]\(([\w./#-]+)\)`, page) {
				file, anchor, _ := strings.Cut(link, "#")
				target := page
				if file != "" {
					target = filepath.Join(filepath.Dir(page), file)
				}
				Expect(target).To(BeAnExistingFile(), "%s links to %s", page, link)
				if anchor == "" {
					continue
				}
				if anchors[target] == nil {
					anchors[target] = anchorsIn(target)
				}
				Expect(anchors[target]).To(ContainElement(anchor), "%s links to %s", page, link)
			}
		}
	})
})

var punctuation = regexp.MustCompile(`[^\w -]`)

// anchorsIn spells the headings of a page as GitHub does in links.
func anchorsIn(page string) (anchors []string) {
	GinkgoHelper()
	for _, heading := range captures(`(?m)^#+ (.*)$`, page) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
