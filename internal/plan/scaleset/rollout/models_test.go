package rollout_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
)

var _ = Describe("Where models are scarce", func() {
	// removed takes one letter for each instance, which is its origin. Those of origin z are up to date.
	removed := func(
		decide func([]rollout.Instance, int, rollout.Strategy) rollout.Step, origins string, replicas int, first string,
	) string {
		instances := instancesOf(first + strings.Repeat(" ok", len(origins)-1))
		for i := range instances {
			instances[i].Origin = origins[i : i+1]
			instances[i].Outdated = origins[i] != 'z'
		}
		strategy, err := strategyOf("deletePolicy: Oldest")
		Expect(err).NotTo(HaveOccurred())
		var names []string
		for _, removal := range decide(instances, replicas, strategy).Remove {
			names = append(names, removal.Name)
		}
		return strings.Join(names, " ")
	}

	DescribeTable("the next step removes",
		func(origins, want string) {
			Expect(removed(rollout.Next, origins, len(origins)-1, "ok")).To(Equal(want))
		},
		Entry("the oldest among few origins", "aabccz", "0"),
		Entry("one of the rarest origin among many", "aabbcddz", "4"),
	)

	DescribeTable("freeing one removes",
		func(origins string, replicas int, first, want string) {
			Expect(removed(rollout.FreeModel, origins, replicas, first)).To(Equal(want))
		},
		Entry("the oldest instance that is alone on its model", "aabcdefghiz", 11, "ok", "2"),
		Entry("that also while the pool is to grow", "abcdefghiz", 15, "ok", "0"),
		Entry("nothing if no outdated instance is alone", "aabbccddeeffgghhiiz", 19, "ok", ""),
		Entry("nothing if a model may be free already", "abcdefghz", 9, "ok", ""),
		Entry("nothing while a surge is under way", "abcdefghiz", 9, "ok", ""),
		Entry("nothing while an instance leaves", "aabcdefghiz", 11, "leaving", ""),
		Entry("no ready node while another is not ready", "aabcdefghiz", 11, "sick", ""),
	)
})
