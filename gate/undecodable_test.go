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

	"github.com/capaz-project/capaz/v2/gate"
)

func beUndecodable(words string) types.GomegaMatcher {
	return And(
		BeAssignableToTypeOf(&gate.UndecodableError{}), MatchError(ContainSubstring(words)),
		MatchError(gate.ErrUnavailable), Not(MatchError(apierrors.IsNotFound, "IsNotFound")),
	)
}

var _ = Describe("An object that does not decode", func() {
	var w *world
	var r *replica
	BeforeEach(func(ctx SpecContext) {
		w = newWorld(ctx, server)
		w.install(ctx, w.widgets, w.owners)
		w.put(ctx, w.owners, "ann", spec{"size": 1})
		w.put(ctx, w.widgets, "cog", spec{"owner": "ann"})
		r = w.newReplica()
	})
	AfterEach(func() {
		Expect(r.destroyed.count("cog")).To(BeZero())
		Expect(r.history(w.widgets)).To(Equal([]string{"Ready/Watching"}))
		Expect(r.history(w.owners)).To(Equal([]string{"Ready/Watching"}))
	})

	It("is unknown to the reads that select it, and to no others", func(ctx SpecContext) {
		w.put(ctx, w.widgets, "odd", spec{"owner": "bob", "size": "large"}, labelled("odd", "yes"))
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))

		const cause = "/odd cannot be read until it is corrected: spec.size cannot be of type string"
		for _, reader := range []client.Reader{r.gate, r.gate.Live()} {
			var list widgetList
			Expect(reader.Get(ctx, w.key("odd"), &widget{})).To(beUndecodable(cause))
			Expect(reader.List(ctx, &list)).To(beUndecodable(cause))
			Expect(reader.List(ctx, &list, client.MatchingLabels{"odd": "no"})).To(Succeed())
			Expect(reader.List(ctx, &list, client.InNamespace("default"))).To(Succeed())
			Expect(reader.List(ctx, &list, gate.WithUndecodable)).To(Succeed())
			Expect(list.names()).To(Equal([]string{"cog", "odd"}))
			Expect(list.Items[1]).To(And(HaveField("Spec.Owner", "bob"), HaveField("Labels", HaveKey("odd"))))
		}
		Expect(r.cachedWidgets(client.MatchingFields{"owner": "ann"})).To(Equal([]string{"cog"}))
		Expect(r.gate.List(ctx, &widgetList{}, client.MatchingFields{"owner": "bob"})).To(beUndecodable(cause))

		w.delete(ctx, w.widgets, "odd")
		Eventually(r.cachedWidgets).Should(Equal([]string{"cog"}))
	})

	It("is reported until that succeeds, and wakes its dependents whatever their predicates say", func(ctx SpecContext) {
		var reports tally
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

		w.put(ctx, w.owners, "ann", spec{"size": "large"})
		Eventually(r.finding("cog")).Should(ContainSubstring("Owner " + w.namespace + "/ann cannot be read"))
		Eventually(reports.count).WithArguments("ann").Should(Equal(3))
		w.put(ctx, w.owners, "bob", spec{"size": "large"})
		Eventually(reports.count).WithArguments("bob").Should(Equal(3))

		w.put(ctx, w.owners, "ann", spec{"size": 2})
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
		Expect(reports.count("ann")).To(Equal(3))
	})

	It("is also one on which an index panics", func(ctx SpecContext) {
		w.widgets.Indexes["share"] = func(o client.Object) []string {
			return []string{strings.Repeat("x", o.(*widget).Spec.Size)}
		}
		w.put(ctx, w.widgets, "listed", spec{"size": -1})
		r.start()
		Eventually(r.finding("cog")).Should(Equal("owner of size 1 at v1"))
		w.put(ctx, w.widgets, "watched", spec{"size": -1})
		for _, name := range []string{"listed", "watched"} {
			Eventually(r.gate.Get).WithArguments(ctx, w.key(name), &widget{}).
				Should(beUndecodable("indexing it by share panicked"))
			w.put(ctx, w.widgets, name, spec{"size": 1})
			Eventually(r.finding(name)).Should(Equal("alone"))
		}
	})

	It("is not one that is nested as deeply as the API server allows", func(ctx SpecContext) {
		const depth = 10000 - 2 // the object and its spec are the other two
		nest := func(name string) {
			w.put(ctx, w.owners, name, spec{"size": 1})
			DeferCleanup(w.delete, w.owners, name)
			owners := w.objects(w.owners, "v1", w.namespace)
			object, err := owners.Get(ctx, name, metav1.GetOptions{})
			Expect(err).NotTo(HaveOccurred())

			// The API server's work to merge a patch, or to track fields, grows with the square of the depth, and
			// can outlast its time limit for a request. An update that clears the managed fields needs neither.
			object.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
			object.Object["spec"] = spec{"deep": json.RawMessage(strings.Repeat("[", depth) + strings.Repeat("]", depth))}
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
		w.put(ctx, w.owners, "ann", spec{"size": 2})
		Eventually(r.finding("cog")).Should(Equal("owner of size 2 at v1"))
		Expect(r.gate.List(ctx, &ownerList{})).To(Succeed())
	})
})
