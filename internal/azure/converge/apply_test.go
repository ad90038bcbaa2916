package converge_test

import (
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/backoff"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Apply", func() {
	var f *fixture
	BeforeEach(func() { f = newFixture() })

	It("creates each resource once, after its prerequisites and with the ownership tags", func() {
		Expect(f.apply(smallCluster()...).Err).To(Succeed())
		together := BeElementOf(network, routes)
		Expect(f.written()).To(HaveExactElements(group, together, together, subnet))
		Expect(f.tagsOf(network)).To(Equal(f.options.Owner.Tags(network)))
		Expect(f.options.Record.Provisioned()).To(BeTrue())
	})

	It("writes nothing if Azure matches the plan", func() {
		f.build(smallCluster()...)
		Expect(f.applyOnce(smallCluster()...).Err).To(Succeed())
		Expect(f.written()).To(BeEmpty())
	})

	It("saves the record before it writes", func() {
		var savedAtWrite []arm.ID
		f.azure.Before(writesTo(group), func(azuresim.Request) { savedAtWrite = f.saved })
		f.build(groupWith(""))
		Expect(savedAtWrite).To(ConsistOf(group))
	})

	It("writes nothing if the record cannot be saved", func() {
		f.saveErr = errors.New("conflict")
		Expect(f.applyOnce(groupWith("")).Err).To(MatchError(f.saveErr))
		Expect(f.written()).To(BeEmpty())
	})

	It("runs a plan again once it has read what the plan asked for", func() {
		f.seed(routes, nil)
		var answers []bool
		result := f.engine().Apply(ctx, func(observed graph.Observed) (graph.Graph, error) {
			answers = append(answers, observed.Get(routes).Exists())
			return graph.Graph{}, nil
		})
		Expect(result.Err).To(Succeed())
		Expect(answers).To(Equal([]bool{false, true}))
	})

	It("passes on the notes of a graph, and what it holds back", func() {
		held := outcome.Block("Held", "not yet")
		result := f.engine().Apply(ctx, func(graph.Observed) (graph.Graph, error) {
			return graph.Graph{Notes: []string{"no effect"}, Held: held}, nil
		})
		Expect(result.Err).To(Succeed())
		Expect(result.Notes).To(ConsistOf("no effect"))
		Expect(result.Held).To(Equal(held))
	})

	It("removes the tags that have left the plan, and keeps those of others and its own", func() {
		f.build(groupWith("team: a, " + graph.ClusterTagPrefix + "demo: owned"))
		Expect(f.azure.Update(group.String(), func(r azuresim.Resource) { r.SetTag("theirs", "x") })).To(Succeed())
		f.build(groupWith("stage: b"))
		Expect(f.tagsOf(group)).To(Equal(map[string]string{
			"stage": "b", "theirs": "x", graph.ClusterTagPrefix + "demo": "owned", graph.OwnerTag: "team/demo",
		}))
	})

	It("adopts a resource as it finds it, until the plan changes there", func() {
		f.build(groupWith("team: a"))
		f.loseRecord()
		result := f.apply(groupWith("team: b"))
		Expect(result.Notes).To(ConsistOf(ContainSubstring("differs in tags.team: it was adopted like that")))
		Expect(f.written()).To(BeEmpty())

		f.build(groupWith("team: c"))
		Expect(f.tagsOf(group)).To(HaveKeyWithValue("team", "c"))
	})

	It("uses someone else's resource as it is", func() {
		f.seed(group, nil)
		Expect(f.apply(groupWith("team: a"), routeTable()).Err).To(Succeed())
		Expect(f.written()).To(ConsistOf(routes))
		Expect(f.saved).To(ConsistOf(routes))
	})

	It("writes nothing at all if one resource belongs to a cluster of the same name", func() {
		f.seed(routes, map[string]string{graph.ClusterTagPrefix + "demo": "owned", graph.OwnerTag: "other/demo"})
		Expect(f.apply(smallCluster()...).Err).To(MatchError(converge.ErrNotOwned))
		Expect(f.written()).To(BeEmpty())
	})

	It("writes nothing at all if a borrowed resource is missing", func() {
		borrowed := routeTable()
		borrowed.Ownership = graph.Borrowed
		Expect(f.apply(groupWith(""), borrowed).Err).To(HaveField("Reason", infrav1.ResourceNotFoundReason))
		Expect(f.written()).To(BeEmpty())
	})

	It("creates again what was deleted in Azure, unless its type is never rebuilt", func() {
		f.build(groupWith(""), routeTable())
		Expect(f.azure.Delete(routes.String())).To(Succeed())
		f.build(groupWith(""), routeTable())
		Expect(f.exists(routes)).To(BeTrue())

		Expect(f.azure.Delete(group.String())).To(Succeed())
		Expect(f.apply(groupWith(""), routeTable()).Err).To(MatchError(converge.ErrGone))
		Expect(f.written()).To(BeEmpty())
	})

	It("backs off after a refusal, until the back-off is reset", func() {
		refusal := f.azure.Refuse(writesTo(group), azuresim.DeniedByPolicy())
		Expect(f.applyOnce(groupWith("")).Err).To(And(
			HaveField("Reason", infrav1.DeniedByPolicyReason), HaveField("After", time.Duration(backoff.DefaultPace))))
		Expect(f.options.Record.Empty()).To(BeTrue(), "a resource that someone now makes by hand is theirs")

		refusal.Lift()
		Expect(f.applyOnce(groupWith("")).Err).To(HaveField("Reason", infrav1.DeniedByPolicyReason))
		Expect(f.written()).To(HaveLen(1))

		f.options.Memory.ResetBackoff()
		Expect(f.applyOnce(groupWith("")).Err).To(Succeed())
	})

	DescribeTable("treats a resource that has left the graph",
		func(policy graph.Policy, onRemove graph.OnRemove, id arm.ID, stays bool) {
			f.options.Policy = policy
			left := map[arm.ID]graph.Resource{routes: routeTable(), network: virtualNetwork()}[id]
			left.OnRemove = onRemove
			f.build(groupWith(""), left)
			f.build(groupWith(""))
			Expect(f.exists(left.ID)).To(Equal(stays))
		},
		Entry("as pruned if its type is prunable", graph.Policy{}, graph.Delete, routes, false),
		Entry("as kept if the graph said so", graph.Policy{}, graph.Keep, routes, true),
		Entry("as kept if its type is not prunable", graph.Policy{}, graph.Delete, network, true),
		Entry("as pruned all the same if it came from a manifest", graph.ManifestPolicy(), graph.Delete,
			network, false),
	)

	It("adopts and corrects the resource of a manifest, and adds no tags", func() {
		f.options.Policy = graph.ManifestPolicy()
		f.seed(group, map[string]string{"team": "a"})
		f.build(groupWith("team: b"), routeTable())
		Expect(f.tagsOf(group)).To(Equal(map[string]string{"team": "b"}))
		Expect(f.tagsOf(routes)).To(BeEmpty())
		Expect(f.saved).To(ConsistOf(group, routes))
	})
})

var _ = DescribeTable("The summary of several halts",
	func(expected *outcome.Halt, halts ...*outcome.Halt) {
		var statuses []converge.Status
		for _, halt := range halts {
			statuses = append(statuses, converge.Status{Halt: halt})
		}
		Expect(converge.Summary(statuses)).To(Equal(expected))
	},
	Entry("is nil if all resources are ready", nil, nil, nil),
	Entry("lists the operations in progress, and not the queued ones",
		outcome.Wait(infrav1.CreatingReason, 1, "waiting for Azure: creating a, updating b"),
		outcome.Wait(infrav1.CreatingReason, 0, "creating c"),
		outcome.Wait(infrav1.CreatingReason, 2, "creating a"),
		outcome.Wait(infrav1.UpdatingReason, 1, "updating b")),
	Entry("is the worst problem, with the soonest timer",
		&outcome.Halt{State: outcome.Blocked, Reason: infrav1.LockedReason, Message: "locked", After: 1},
		outcome.Wait(infrav1.CreatingReason, 1, "creating a"),
		outcome.Wait(infrav1.ThrottledReason, 2, "throttled"),
		outcome.Block(infrav1.LockedReason, "locked")),
)
