package rules_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// sources returns the text of a neighbouring package's files, without its tests.
func sources(pkg string) map[string]string {
	GinkgoHelper()
	paths, err := filepath.Glob(filepath.Join("..", pkg, "*.go"))
	Expect(err).NotTo(HaveOccurred())
	Expect(paths).NotTo(BeEmpty())
	texts := map[string]string{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		text, err := os.ReadFile(path)
		Expect(err).NotTo(HaveOccurred())
		texts[path] = string(text)
	}
	return texts
}

// typeNames matches the use of one of package arm's constants for types, and a type that is spelled out.
func typeNames() *regexp.Regexp {
	GinkgoHelper()
	declaration := regexp.MustCompile(`(\w+)\s+Type = "`)
	var names []string
	for _, text := range sources("arm") {
		for _, match := range declaration.FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
	}
	Expect(names).To(ContainElements("Groups", "ManagedClusters"))
	return regexp.MustCompile(`\barm\.(` + strings.Join(names, "|") + `)\b|(?i:"microsoft\.\w+/)`)
}

var _ = DescribeTable("No resource type is named in package",
	func(pkg string) {
		names := typeNames()
		for path, text := range sources(pkg) {
			Expect(names.FindAllString(text, -1)).To(BeEmpty(), "%s should ask package rules", path)
		}
	},
	Entry(nil, "converge"),
	Entry(nil, "diff"),
	Entry(nil, "graph"),
	Entry(nil, "ownership"),
)
