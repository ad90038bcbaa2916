package live

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

// These specs cover the decisions that need no API server. test/cli/plan runs the command against one.
func TestLive(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Live plans")
}

var _ = DescribeTable("An edit triggers Cluster API", func(kind schema.GroupKind, before, after string, triggers bool) {
	// An empty spec stands for an object that does not exist.
	withSpec := func(spec string) *unstructured.Unstructured {
		if spec == "" {
			return &unstructured.Unstructured{}
		}
		objects, err := manifest.Parse(fmt.Appendf(nil,
			"{apiVersion: %s/v1beta1, kind: %s, metadata: {name: a, uid: a}, spec: {%s}}", kind.Group, kind.Kind, spec))
		Expect(err).NotTo(HaveOccurred())
		return objects[0]
	}
	Expect(triggersClusterAPI(withSpec(before), withSpec(after))).To(Equal(triggers))
},
	Entry("in a MachineDeployment", core("MachineDeployment"), "replicas: 1", "replicas: 2", true),
	Entry("in a Cluster's topology", core("Cluster"), "topology: {version: a}", "topology: {version: b}", true),
	Entry("in a template that exists", ours("AzureMachineTemplate"), "a: 1", "a: 2", true),
	Entry("not in a new template", ours("AzureMachineTemplate"), "", "a: 1", false),
	Entry("not in the rest of a Cluster", core("Cluster"), "paused: true", "paused: false", false),
	Entry("not in what capaz reads itself", ours("AzureCluster"), "a: 1", "a: 2", false),
	Entry("not if it changes nothing", core("MachineDeployment"), "replicas: 1", "replicas: 1", false),
)

func core(kind string) schema.GroupKind { return schema.GroupKind{Group: capi.Group, Kind: kind} }

func ours(kind string) schema.GroupKind { return infrav1.GroupVersion.WithKind(kind).GroupKind() }

var _ = DescribeTable("The API server's error", func(message, shown string) {
	Expect(echoedInput.ReplaceAllString(message, "")).To(Equal(shown))
},
	Entry("loses a patch that it repeats",
		`"" is invalid: patch: Invalid value: "{\"data\":{\"a\":\"hunter2\"}}": illegal base64`, "illegal base64"),
	Entry("loses a value of the wrong type",
		".stringData.a: expected string, got &{1234}", ".stringData.a: expected string"),
	Entry("keeps the value of one field",
		`spec.location: Invalid value: "mars": unknown`, `spec.location: Invalid value: "mars": unknown`),
)
