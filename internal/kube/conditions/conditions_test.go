package conditions_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

func TestConditions(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Conditions")
}

var _ = DescribeTable("The severity of a halt",
	func(state outcome.State, reason string, severity infrav1.ConditionSeverity) {
		c := conditions.For(infrav1.ReadyCondition, &outcome.Halt{State: state, Reason: reason})
		Expect(c.Status).To(Equal(metav1.ConditionFalse))
		Expect(c.Severity).To(Equal(severity))
	},
	Entry("a wait", outcome.Waiting, infrav1.ThrottledReason, infrav1.ConditionSeverityInfo),
	Entry("a block that every object meets", outcome.Blocked, infrav1.WaitingForOwnerReason,
		infrav1.ConditionSeverityInfo),
	Entry("any other block", outcome.Blocked, infrav1.NotAuthorizedReason, infrav1.ConditionSeverityWarning),
	Entry("a failure", outcome.Failed, infrav1.FailedReason, infrav1.ConditionSeverityError),
)

var _ = Describe("Setting a condition", func() {
	var obj *infrav1.AzureCluster
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	BeforeEach(func() { obj = &infrav1.AzureCluster{ObjectMeta: metav1.ObjectMeta{Generation: 3}} })

	It("puts Ready first and the rest in order", func() {
		for _, conditionType := range []string{"VNetReady", "Ready", "Paused"} {
			conditions.Set(obj, conditions.For(conditionType, nil), start)
		}
		Expect(obj.GetConditions()).To(HaveExactElements(
			HaveField("Type", "Ready"), HaveField("Type", "Paused"), HaveField("Type", "VNetReady")))
	})

	It("moves the time of transition only when the status changes", func() {
		since := func() time.Time { return conditions.Get(obj, "Ready").LastTransitionTime.Time }
		conditions.Set(obj, conditions.For("Ready", outcome.Block("One", "one")), start)
		conditions.Set(obj, conditions.For("Ready", outcome.Block("Two", "two")), start.Add(time.Hour))
		Expect(since()).To(BeTemporally("==", start))
		conditions.Set(obj, conditions.For("Ready", nil), start.Add(2*time.Hour))
		Expect(since()).To(BeTemporally("==", start.Add(2*time.Hour)))
	})

	It("is outdated by the next generation", func() {
		conditions.Set(obj, conditions.For("Ready", nil), start)
		Expect(conditions.IsOutdated(conditions.Get(obj, "Ready"), obj)).To(BeFalse())
		obj.Generation++
		Expect(conditions.IsOutdated(conditions.Get(obj, "Ready"), obj)).To(BeTrue())
	})
})
