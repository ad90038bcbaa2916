package rollout_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
)

func TestRollout(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Rollout")
}

func strategyOf(rollingUpdate string) (rollout.Strategy, error) {
	GinkgoHelper()
	var spec infrav1.PoolStrategy
	Expect(yaml.UnmarshalStrict([]byte("rollingUpdate: {"+rollingUpdate+"}"), &spec)).To(Succeed())
	return rollout.StrategyOf(spec)
}

// instancesOf reads one word for each instance, the oldest first. They are named 0, 1 and so on,
// and are healthy and up to date unless the word says otherwise.
func instancesOf(words string) (instances []rollout.Instance) {
	for i, word := range strings.Fields(words) {
		has := func(trait string) bool { return strings.Contains(word, trait) }
		instance := rollout.Instance{
			Name: fmt.Sprint(i), Created: time.Unix(int64(i), 0), Health: rollout.Healthy,
			Outdated: has("old"),
			Broken:   has("broken"),
			Failed:   has("failed"),
			Marked:   has("marked"),
			Leaving:  has("leaving"),
		}
		if has("sick") {
			instance.Health = rollout.Unhealthy
		} else if has("unknown") {
			instance.Health = rollout.Unknown
		}
		instances = append(instances, instance)
	}
	return instances
}

var _ = DescribeTable("The next step",
	func(instances string, replicas int, rollingUpdate, want string) {
		strategy, err := strategyOf(rollingUpdate)
		Expect(err).NotTo(HaveOccurred())
		step := rollout.Next(instancesOf(instances), replicas, strategy)
		var got []string
		if step.Add > 0 {
			got = append(got, fmt.Sprint("add ", step.Add))
		}
		for _, removal := range step.Remove {
			got = append(got, "remove "+removal.Name)
		}
		Expect(strings.Join(got, ", ")).To(Equal(want))
	},
	Entry("is none at rest", "ok ok", 2, "", ""),
	Entry("scales out all at once", "ok", 50, "", "add 49"),
	Entry("scales in from the oldest", "ok ok ok", 1, "", "remove 0, remove 1"),
	Entry("scales in from the newest", "ok ok ok", 1, "deletePolicy: Newest", "remove 2, remove 1"),
	Entry("scales in from the unhealthy", "ok ok sick", 2, "", "remove 2"),
	Entry("scales in from the outdated", "ok ok old", 2, "", "remove 2"),
	Entry("scales to zero", "ok old sick", 0, "", "remove 2, remove 0, remove 1"),

	Entry("surges first", "old old old", 3, "", "add 1"),
	Entry("waits for the new node", "old old old sick", 3, "", ""),
	Entry("then removes one", "old old old ok", 3, "", "remove 0"),
	Entry("counts a leaving instance against the surge", "old,leaving old old ok", 3, "", ""),
	Entry("does not surge beyond what is outdated", "old ok ok", 3, "maxSurge: 3", "add 1"),
	Entry("rounds the surge up and the unavailable down", "old old old old old", 5,
		"maxSurge: 25%, maxUnavailable: 25%", "add 2, remove 0"),
	Entry("removes first where there is no surge", "old old", 2, "maxSurge: 0, maxUnavailable: 1", "remove 0"),
	Entry("takes one where both limits come to nothing", "old old", 2, "maxSurge: 0%, maxUnavailable: 10%", "remove 0"),
	Entry("takes a limit of any size", "old old", 2, "maxSurge: 2000000000", "add 2"),
	Entry("backs out of an update whose nodes never came", "ok ok old,sick", 2, "", "remove 2"),

	Entry("keeps to the budget when every node looks unready", "old,sick old,sick old,sick ok", 3, "", "remove 0"),
	Entry("removes nothing whose health is unknown", "old,unknown broken,unknown marked,unknown unknown", 0, "", ""),
	Entry("does not count on an instance whose health is unknown", "ok ok unknown", 2, "maxUnavailable: 1", ""),

	Entry("removes all that were evicted or never joined", "ok broken,sick broken,sick", 3, "", "remove 1, remove 2"),
	Entry("keeps a failed instance whose node works", "failed broken", 2, "", ""),
	Entry("removes one failed instance when every node looks unready",
		"failed,sick failed,sick failed,sick", 3, "", "remove 0"),
	Entry("removes no other until that one has gone", "leaving failed,sick failed,sick sick", 3, "", ""),
	Entry("removes as many failed instances as may be unavailable",
		"failed,sick failed,sick failed,sick", 3, "maxUnavailable: 2", "remove 0, remove 1"),
	Entry("replaces an instance while it is drained", "ok leaving", 2, "", "add 1"),
	Entry("removes a marked instance at once, and no other", "ok marked ok", 2, "", "remove 1"),
	Entry("removes a marked instance even without a scale-in", "ok marked", 2, "", "remove 1"),
	Entry("gives an autoscaler time to lower the count", "ok marked,leaving", 2, "", ""),
)

var _ = Describe("A strategy", func() {
	DescribeTable("is refused with its field and a remedy", func(rollingUpdate, field string) {
		Expect(strategyOf(rollingUpdate)).Error().
			To(MatchError(And(ContainSubstring("spec.strategy.rollingUpdate."+field), ContainSubstring("25%"))))
	},
		Entry(nil, "maxSurge: -1", "maxSurge"), Entry(nil, "maxSurge: many", "maxSurge"), Entry(nil,
			"maxUnavailable: 1.5%", "maxUnavailable"),
	)

	It("has a random order that holds still", func() {
		strategy, err := rollout.StrategyOf(infrav1.PoolStrategy{})
		Expect(err).NotTo(HaveOccurred())
		instances := instancesOf(strings.Repeat("ok ", 10))
		five := rollout.Next(instances, 5, strategy).Remove
		four := rollout.Next(instances, 6, strategy).Remove
		Expect(five[:4]).To(Equal(four))
		Expect(five).NotTo(HaveEach(HaveField("Name", BeElementOf("0", "1", "2", "3", "4"))))
	})
})
