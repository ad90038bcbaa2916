package capi_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/capaz-project/capaz/v2/internal/kube/capi"
)

func TestCAPI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Cluster API")
}

var _ = DescribeTable("A Machine tells of its node, at either version",
	func(providerID, condition string, want capi.NodeState) {
		list := `{"conditions": [{"type": "Ready", "status": "True"}, {"type": "NodeReady", ` + condition + `}]}`
		for _, status := range []string{
			list, `{"conditions": [{"type": "Ready", "status": "True"}], "v1beta2": ` + list + `}`,
		} {
			var machine capi.Machine
			Expect(json.Unmarshal([]byte(`{"spec": {"providerID": "`+providerID+`"}, "status": `+status+`}`),
				&machine)).To(Succeed())
			Expect(machine.Node()).To(Equal(want))
		}
	},
	Entry("that is ready", "azure://a", `"status": "True", "reason": "NodeReady"`, capi.NodeReady),
	Entry("that is deleted", "azure://a", `"status": "False", "reason": "NodeDeleted"`, capi.NodeUnready),
	Entry("whose kubelet is silent", "azure://a",
		`"status": "Unknown", "reason": "NodeReadyUnknown"`, capi.NodeUnready),
	Entry("that has not joined", "azure://a",
		`"status": "Unknown", "reason": "InspectionFailed", "message": "Waiting for azure://a"`, capi.NodeAwaited),
	Entry("whose VM never came up", "",
		`"status": "Unknown", "reason": "InspectionFailed", "message": "Waiting"`, capi.NodeAwaited),
	Entry("that was not looked for since a move", "azure://a",
		`"status": "Unknown", "reason": "InspectionFailed", "message": "Waiting"`, capi.NodeUnknown),
	Entry("in a cluster that is unreachable", "", `"status": "Unknown", "reason": "ConnectionDown"`, capi.NodeUnknown),
)
