package lease

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestLease(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Lease")
}

var _ = Describe("A renewal", func() {
	const s, ms = time.Second, time.Millisecond
	renewal := record{
		HolderIdentity: "us", LeaseDurationSeconds: 15,
		RenewTime: metav1.Date(2030, 1, 1, 0, 0, 0, int(800*ms), time.UTC),
	}

	DescribeTable("is good or not",
		func(renewDeadline time.Duration, a age, good bool) {
			Expect(isGood(renewal, renewDeadline, a)).To(Equal(good))
		},
		Entry("when it is new", 10*s, age{}, true),
		Entry("just before the deadline", 10*s, age{10*s - ms, 10*s - ms}, true),
		Entry("at the deadline", 10*s, age{10 * s, 10 * s}, false),
		Entry("after the process was stopped", 10*s, age{60 * s, 60 * s}, false),
		Entry("after the machine was suspended", 10*s, age{monotonic: s, wall: 60 * s}, false),
		Entry("when it is new and the clock was set back", 10*s, age{monotonic: s, wall: -60 * s}, true),
		Entry("when it is old and the clock was set back", 10*s, age{monotonic: 60 * s, wall: s}, false),
		Entry("just before a standby could take over", 15*s-ms, age{14100 * ms, 14100 * ms}, true),
		Entry("when a standby could take over before the deadline", 15*s-ms, age{14200 * ms, 14200 * ms}, false),
	)
})
