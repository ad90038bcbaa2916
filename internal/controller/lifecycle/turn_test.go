package lifecycle

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

func TestLifecycle(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Lifecycle")
}

var _ = DescribeTable("A slow answer from Azure", func(state outcome.State, observed int, kept bool) {
	ready := conditions.For(infrav1.ReadyCondition, &outcome.Halt{State: state, Reason: infrav1.NotAuthorizedReason})
	ready.ObservedGeneration = int64(observed)
	cluster := &infrav1.AzureCluster{}
	cluster.Generation = 2
	cluster.Status.Conditions = append(cluster.Status.Conditions, ready)
	Expect(reportsProblem(cluster)).To(Equal(kept))
},
	Entry("leaves a warning", outcome.Blocked, 2, true),
	Entry("leaves an error", outcome.Failed, 2, true),
	Entry("leaves a warning whose CRD keeps no generation", outcome.Blocked, 0, true),
	Entry("replaces a warning about an earlier spec", outcome.Blocked, 1, false),
	Entry("replaces a wait", outcome.Waiting, 2, false),
)
