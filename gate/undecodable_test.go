package gate_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/capaz-project/capaz/gate"
)

func beUndecodable(words string) types.GomegaMatcher {
	return And(
		BeAssignableToTypeOf(&gate.UndecodableError{}), MatchError(ContainSubstring(words)),
		MatchError(gate.IsUnavailable, "IsUnavailable"), Not(MatchError(apierrors.IsNotFound, "IsNotFound")),
	)
}

var _ = Describe("An object that does not decode", func() {
	var f *fixture
	var r *replica
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		f.install(ctx, f.widgets, f.owners)
		f.put(ctx, f.owners, "ann", spec{"size": 1})
		f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
		r = f.newReplica()
	})
	AfterEach(func() {
		Expect(r.destroyed.count("cog")).To(BeZero())
		Expect(r.history(f.widgets)).To(Equal([]string{"Ready/Watching"}))
		Expect(r.history(f.owners)).To(Equal([]string{"Ready/Watching"}))
	})

	It("is unknown to the reads that select it, and to no others", func(ctx SpecContext) {
		f.put(ctx, f.widgets, "odd", spec{"owner": "bob", "size": "large"}, labelled("odd", "yes"))
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))

		const cause = "/odd cannot be read until it is corrected: spec.size cannot be of type string"
		for _, reader := range []client.Reader{r.gate, r.gate.Live()} {
			var list widgetList
			Expect(reader.Get(ctx, f.key("odd"), &widget{})).To(beUndecodable(cause))
			Expect(reader.List(ctx, &list)).To(beUndecodable(cause))
			Expect(reader.List(ctx, &list, client.MatchingLabels{"odd": "no"})).To(Succeed())
			Expect(reader.List(ctx, &list, client.InNamespace("default"))).To(Succeed())
			Expect(reader.List(ctx, &list, gate.WithUndecodable)).To(Succeed())
			Expect(list.names()).To(Equal([]string{"cog", "odd"}))
			Expect(list.Items[1]).To(And(HaveField("Spec.Owner", "bob"), HaveField("Labels", HaveKey("odd"))))
		}
		Expect(r.cachedWidgets(client.MatchingFields{"owner": "ann"})).To(Equal([]string{"cog"}))
		Expect(r.gate.List(ctx, &widgetList{}, client.MatchingFields{"owner": "bob"})).To(beUndecodable(cause))

		f.delete(ctx, f.widgets, "odd")
		Eventually(r.cachedWidgets).Should(Equal([]string{"cog"}))
	})

	It("is reported until that succeeds, and wakes its dependents whatever their predicates say", func(
		ctx SpecContext,
	) {
		var reports counters
		r.noisy = true
		r.report = func(_ context.Context, broken *gate.UndecodableError) error {
			switch reports.add(broken.Partial.GetName(), 1) {
			case 1:
				return errors.New("not now")
			case 2:
				panic("nor now")
			}
			return nil
		}
		r.controller.Watches[0].Predicates = []predicate.Predicate{
			predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }},
		}
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))

		f.put(ctx, f.owners, "ann", spec{"size": "large"})
		Eventually(r.finding("cog")).Should(ContainSubstring("Owner " + f.namespace + "/ann cannot be read"))
		Eventually(reports.count).WithArguments("ann").Should(Equal(3))
		f.put(ctx, f.owners, "bob", spec{"size": "large"})
		Eventually(reports.count).WithArguments("bob").Should(Equal(3))

		f.put(ctx, f.owners, "ann", spec{"size": 2})
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
		Expect(reports.count("ann")).To(Equal(3))
	})

	It("is not reconciled for being corrected, if the controller's predicates leave it out", func(ctx SpecContext) {
		r.controller.Predicates = []predicate.Predicate{inMyShard}
		r.start().awaitController(gate.Running)
		f.put(ctx, f.widgets, "foreign", spec{"size": "large"})
		f.put(ctx, f.widgets, "foreign", spec{"size": 1})
		f.put(ctx, f.widgets, "last", spec{}, labelled("shard", "mine"))
		Eventually(r.finding("last")).Should(Equal("alone"))
		Expect(r.reconciles.count("foreign")).To(BeZero())
	})

	It("is also one on which an index panics", func(ctx SpecContext) {
		f.widgets.Indexes["share"] = func(o client.Object) []string {
			return []string{strings.Repeat("x", o.(*widget).Spec.Size)}
		}
		f.put(ctx, f.widgets, "listed", spec{"size": -1})
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		f.put(ctx, f.widgets, "watched", spec{"size": -1})
		for _, name := range []string{"listed", "watched"} {
			Eventually(r.gate.Get).WithArguments(ctx, f.key(name), &widget{}).
				Should(beUndecodable("indexing it by share panicked"))
			f.put(ctx, f.widgets, name, spec{"size": 1})
			Eventually(r.finding(name)).Should(Equal("alone"))
		}
	})

	It("is not one that is nested as deeply as the API server allows", func(ctx SpecContext) {
		const depth = 10000 - 2 // the object and its spec are the other two
		nest := func(name string) {
			f.put(ctx, f.owners, name, spec{"size": 1})
			DeferCleanup(f.delete, f.owners, name)
			owners := f.objects(f.owners, "v1", f.namespace)
			object, err := owners.Get(ctx, name, metav1.GetOptions{})
			Expect(err).NotTo(HaveOccurred())

			// The API server's work to merge a patch, or to track fields, grows with the square of the depth, and
			// can outlast its time limit for a request. An update that clears the managed fields needs neither.
			object.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
			object.Object["spec"] = spec{
				"deep": json.RawMessage(strings.Repeat("[", depth) + strings.Repeat("]", depth)),
			}
			stored, err := owners.Update(ctx, object, metav1.UpdateOptions{})
			Expect(err).NotTo(HaveOccurred())

			data, err := stored.MarshalJSON()
			Expect(err).NotTo(HaveOccurred())
			Expect(json.Valid([]byte("["+string(data)+"]"))).To(BeFalse(), "one more level is too many")
		}
		nest("listed")
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		nest("watched")
		f.put(ctx, f.owners, "ann", spec{"size": 2})
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
		Expect(r.gate.List(ctx, &ownerList{})).To(Succeed())
	})
})
