package converge_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("Delete", func() {
	var f *fixture
	theirs := group.Child(arm.SecurityGroups, "theirs")
	left := func(id arm.ID, why string) OmegaMatcher {
		return And(HaveField("ID", id), HaveField("Why", ContainSubstring(why)))
	}
	BeforeEach(func() {
		f = newFixture()
		f.build(smallCluster()...)
	})

	It("leaves everything to the group, if all that is in it is ours", func() {
		Expect(f.delete(converge.DeleteOptions{}).Err).To(Succeed())
		Expect(f.written()).To(ConsistOf(group))
		Expect(f.exists(group)).To(BeFalse())
		Expect(f.options.Record.Left()).To(BeEmpty())
	})

	It("deletes stage by stage in a group that holds someone else's resource, and reports what stays", func() {
		f.seed(theirs, nil)
		Expect(f.delete(converge.DeleteOptions{}).Err).To(Succeed())
		Expect(f.written()).To(HaveExactElements(subnet, network, routes))
		Expect(f.options.Record.Left()).To(ConsistOf(
			left(group, "not this cluster's"), left(theirs, "not this cluster's")))
	})

	DescribeTable("follows the policy for groups",
		func(policy converge.GroupPolicy, tags map[string]string, groupStays bool) {
			f.seed(theirs, tags)
			Expect(f.delete(converge.DeleteOptions{Groups: policy}).Err).To(Succeed())
			Expect(f.exists(network)).To(BeFalse())
			Expect(f.exists(theirs)).To(Equal(groupStays))
		},
		Entry("that keeps them", converge.GroupNever, nil, true),
		Entry("that deletes their contents", converge.GroupWithContents, nil, false),
		Entry("but never deletes another cluster's resource",
			converge.GroupWithContents, map[string]string{graph.OwnerTag: "team/another"}, true),
	)

	It("keeps a group in which the identity cannot see everything", func() {
		role := azuresim.Role{
			Actions: []string{"Microsoft.Network/*", "Microsoft.Resources/*", "Microsoft.Authorization/*"},
		}
		Expect(f.azure.SetRoles(group.String(), role)).To(Succeed())
		Expect(f.delete(converge.DeleteOptions{}).Err).To(Succeed())
		Expect(f.options.Record.Left()).To(ConsistOf(left(group, "lacks the right */read")))
	})

	It("keeps a group that another object lists too", func() {
		f.claims = []record.Claim{{ID: group, Kind: "AzureCluster", Object: record.Ref{Namespace: "team", Name: "b"}}}
		Expect(f.delete(converge.DeleteOptions{}).Err).To(Succeed())
		Expect(f.options.Record.Left()).To(ConsistOf(left(group, "AzureCluster team/b lists it too")))
	})

	It("keeps a resource that has lost our tags", func() {
		Expect(f.azure.Update(group.String(), func(r azuresim.Resource) { r.Remove("tags") })).To(Succeed())
		Expect(f.delete(converge.DeleteOptions{}).Err).To(Succeed())
		Expect(f.options.Record.Left()).To(ConsistOf(left(group, "does not show it as this cluster's")))
	})

	It("does not delete what only an unverified entry lists", func() {
		f.seed(theirs, nil)
		f.options.Record.Inherit(record.Entry{ID: theirs, Unverified: true, Terms: record.Terms{ByName: true}})
		Expect(f.delete(converge.DeleteOptions{}).Err).To(Succeed())
		Expect(f.exists(theirs)).To(BeTrue())
		Expect(f.options.Record.Left()).To(ContainElement(left(theirs, "the record was edited")))
	})

	It("waits for someone else's resource that uses one of ours", func() {
		user := arm.GroupID(azuresim.SubscriptionID, "other").Child(arm.Networks, "net").Child(arm.Subnets, "theirs")
		Expect(f.azure.Seed(azuresim.Resource{
			"id":         user.String(),
			"properties": map[string]any{"routeTable": map[string]any{"id": routes.String()}},
		})).To(Succeed())
		Expect(f.delete(converge.DeleteOptions{}).Err).To(And(
			MatchError(converge.ErrInUse), MatchError(ContainSubstring("subnet theirs in resource group other"))))
		Expect(f.exists(routes)).To(BeTrue())
	})

	It("does not believe one 404", func() {
		f.azure.Refuse(azuresim.Match{ID: group.String(), Method: http.MethodGet, Times: 1},
			azuresim.Error{Status: http.StatusNotFound, Code: "ResourceGroupNotFound"})
		Expect(f.engine().Delete(ctx, converge.DeleteOptions{}).Err).To(MatchError(converge.ErrAbsenceUnconfirmed))
		Expect(f.delete(converge.DeleteOptions{}).Err).To(Succeed())
		Expect(f.exists(group)).To(BeFalse())
	})

	It("finds the resources of a lost record by the spec and by their tags", func() {
		f.loseRecord()
		byTheSpec := func(graph.Observed) (graph.Graph, error) {
			return graph.Graph{Resources: []graph.Resource{{ID: group}, {ID: subnet}}}, nil
		}
		options := converge.DeleteOptions{Leftovers: byTheSpec, Sweep: true, WholeCluster: true}
		Expect(f.delete(options).Err).To(Succeed())
		Expect(f.exists(group)).To(BeFalse())
	})
})
