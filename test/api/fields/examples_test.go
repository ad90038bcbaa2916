package fields_test

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("The fields take effect", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		if config, _ := GinkgoConfiguration(); len(config.FocusStrings) == 0 {
			for _, e := range examples {
				e.start()
			}
		}
	})

	for _, e := range examples {
		Specify("of "+e.name, func() {
			e.start()
			e.fixture.ExpectReady(e.objects...)
			Eventually(e.unmet).Should(BeEmpty())
		})
	}
})

func (e *liveExample) start() {
	if e.fixture == nil {
		e.fixture = suite.NewFixture()
		e.objects = e.create(e.fixture)
	}
}

// unmet has a line for each case that does not hold.
func (e *liveExample) unmet() string {
	var lines strings.Builder
	specs := map[[2]string]any{}
	for _, c := range e.cases {
		key := [2]string{c.kind, c.name}
		if specs[key] == nil {
			for _, object := range stored(c.kind, c.name)(e.fixture) {
				specs[key] = object["spec"]
			}
		}
		for _, field := range c.fields {
			if !sets(specs[key], strings.Split(field, ".")) {
				lines.WriteString(c.kind + " " + c.name + " does not set " + field + "\n")
			}
		}
		if found, holds := c.check(e.fixture); !holds {
			lines.WriteString(c.name + " " + c.fields[0] + ": " + c.path + " is " + found + "\n")
		}
	}
	return lines.String()
}

func (c fieldCase) check(s *fixture.Fixture) (found string, holds bool) {
	if c.source == nil {
		return "", true
	}
	matcher, given := c.value.(types.GomegaMatcher)
	if !given {
		var want any
		text := strings.NewReplacer("$SUB", s.Subscription, "$NS",
			s.Namespace).Replace(string(fixture.Must(json.Marshal(c.value))))
		Expect(json.Unmarshal([]byte(text), &want)).To(Succeed())
		matcher = Equal(want)
		if want == nil {
			matcher = BeNil()
		}
	}
	found = "in no document"
	for _, document := range c.source(s) {
		if matches, _ := matcher.Match(document.At(c.path)); matches {
			return "", true
		}
		found = string(fixture.Must(json.Marshal(document.At(c.path))))
	}
	return found, false
}

// sets reports whether a value has something at a field's path.
func sets(value any, path []string) bool {
	if len(path) == 0 {
		return value != nil
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if sets(item, path) {
				return true
			}
		}
	case map[string]any:
		for name, member := range value {
			if (name == path[0] || path[0] == "*") && sets(member, path[1:]) {
				return true
			}
		}
	}
	return false
}
