package cluster_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/capaz-project/capaz/v2/test/harness/node"
)

// finds matches a run of `capaz doctor` that needs attention, and says all of these.
func finds(texts ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Code", 3)}
	for _, text := range texts {
		matchers = append(matchers, HaveField("Stdout", ContainSubstring(text)))
	}
	return And(matchers...)
}

var _ = Describe("capaz doctor", Ordered, func() {
	BeforeAll(func(ctx SpecContext) { installUsual(ctx) })

	DescribeTable("gives the cause of a roll-out that is stuck while the old pod leads",
		func(ctx SpecContext, command, change, cause string) {
			usual.kubectl(ctx, command, change)

			Eventually(ctx, doctor()).Should(finds("RolloutStuck", cause))

			usual.kubectl(ctx, "rollout undo")
			usual.awaitLeader(ctx)
			Eventually(ctx, doctor()).Should(HaveField("Code", 0))
		},
		Entry("on an image", "set image", "manager="+node.Image("capaz-missing"), node.Image("capaz-missing")),
		Entry("on a request that no node can meet", "set resources", "--requests=cpu=1000", "Insufficient cpu"),
		Entry("on a bad setting", "set env", "HTTPS_PROXY=http://[", "HTTPS_PROXY"),
	)

	It("names our CRDs when they are gone, and not Cluster API's webhook", func(ctx SpecContext) {
		t := newTeam(ctx)
		t.apply(ctx, t.plain(1))
		t.expectReady(ctx, 1)

		deleteCRDs(ctx, ourCRDs)

		Eventually(ctx, doctor()).Should(finds("NoKindServed"))
		Expect(doctor()(ctx)).NotTo(HaveField("Stdout", ContainSubstring("Start what serves the webhook")))
		checkout.deploy(ctx, "config/default")
	})

	It("finds the cluster-wide rival of a namespace's manager", func(ctx SpecContext) {
		t := newTeam(ctx)
		installNamespaced(ctx, t)

		Expect(doctor("--namespace", t.namespace)(ctx)).To(finds("CompetingManagers", usual.namespace+"/"+usual.name))
	})
})
