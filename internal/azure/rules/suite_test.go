package rules_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

func TestRules(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Rules")
}

var group = arm.GroupID("s", "demo")

// resource returns what Azure shows of a resource with the given fields, which are the inside of a YAML flow mapping.
func resource(id arm.ID, fields string) arm.Live {
	GinkgoHelper()
	body, err := yaml.YAMLToJSON([]byte("{id: " + id.String() + ", " + fields + "}"))
	Expect(err).NotTo(HaveOccurred())
	live, err := arm.ParseLive(body)
	Expect(err).NotTo(HaveOccurred())
	return live
}

// reference returns a reference to a resource, in YAML.
func reference(id arm.ID) string { return "{id: " + id.String() + "}" }
