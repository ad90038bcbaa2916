package rules_test

import (
	"maps"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/test/harness/sdkmodel"
)

// knownTypes returns the types that package arm can read.
func knownTypes() []arm.Type {
	GinkgoHelper()
	var types []arm.Type
	for _, text := range sources("arm") {
		for _, match := range regexp.MustCompile(`\w+\s+Type = "(.+)"`).FindAllStringSubmatch(text, -1) {
			if t := arm.Type(match[1]); t.Known() {
				types = append(types, t)
			}
		}
	}
	Expect(types).To(ContainElements(arm.Groups, arm.ManagedClusters))
	return types
}

var _ = It("Every type whose updates carry what was read has a model that marks its read-only fields", func() {
	rows := maps.Collect(rules.All())
	for _, t := range knownTypes() {
		Expect(rows).To(HaveKey(t), "add its model to sdkmodel.Models, and run make generate")
		if method := rows[t].Update; method != diff.Replace && method != diff.NoUpdate {
			Expect(sdkmodel.Models).To(HaveKey(t))
		}
	}
})
