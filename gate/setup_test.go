package gate_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/gate"
)

// stranger is in no scheme.
type stranger = example[struct{ stranger bool }]

var _ = Describe("A mistake in setting up", func() {
	var f *fixture
	var options manager.Options
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		options = managerOptions(f.scheme())
		options.Logger = GinkgoLogr
	})
	newManager := func() manager.Manager {
		GinkgoHelper()
		mgr, err := manager.New(server.Config, options)
		Expect(err).NotTo(HaveOccurred())
		return mgr
	}
	expectRefusal := func(ctx context.Context, mgr manager.Manager, g *gate.Gate, remedy string) {
		GinkgoHelper()
		Expect(g.Err()).To(MatchError(ContainSubstring(remedy)))
		Expect(mgr.Start(ctx)).To(MatchError(ContainSubstring(remedy)))
	}
	nothing := reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{}, nil
	})
	kinds := func(all ...*gate.Kind) gate.Options { return gate.Options{Kinds: all} }
	taken := prometheus.NewRegistry()
	taken.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "gate_kind_state"}))

	DescribeTable("in the options stops the manager at once, with the remedy",
		func(ctx SpecContext, o gate.Options, remedy string) {
			mgr := newManager()
			g := gate.New(mgr, o)
			Expect(g.NewController().For(&corev1.Node{}).Complete(nothing)).To(MatchError(ContainSubstring(remedy)))
			expectRefusal(ctx, mgr, g, remedy)
		},
		Entry(nil, gate.Options{Timing: gate.Timing{Poll: -1}}, "leave it zero for the default"),
		Entry(nil, gate.Options{MetricPrefix: "my-operator"}, "use a letter, then letters, digits and underscores"),
		Entry(nil, gate.Options{Metrics: taken}, "choose another Options.MetricPrefix"),
		Entry(nil, kinds(nil), "Options.Kinds[0]: the kind is nil"),
		Entry(nil, kinds(&gate.Kind{}), "give an empty one"),
		Entry(nil, kinds(&gate.Kind{Object: (*widget)(nil)}), "give an empty one"),
		Entry(nil, kinds(&gate.Kind{Object: &stranger{}}), "call the AddToScheme of its package"),
		Entry(nil, kinds(&gate.Kind{Object: &unstructured.Unstructured{}}), "call its SetGroupVersionKind"),
		Entry(nil, kinds(&gate.Kind{Object: &metav1.PartialObjectMetadata{}}), "call its SetGroupVersionKind"),
		Entry(nil, kinds(&gate.Kind{Object: &corev1.Binding{}}), "has no BindingList; register it"),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}, List: &ownerList{}}), "give one whose Items are of the type"),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}, Versions: []string{""}}), `give versions such as "v1"`),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}}, &gate.Kind{Object: &widget{}}),
			"put one *Kind in Options.Kinds"),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}}, &gate.Kind{Object: &widget{}, Name: "Gadget"}),
			"give each its own"),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}, Namespaces: []string{"a", " b"}}), `" b" is not the name`),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}, Namespaces: []string{"a", ""}}), "give no Namespaces for all"),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}, Namespaces: []string{"a,b"}}), `"a,b" is not the name`),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}, LabelSelector: labels.Nothing()}), "one that selects objects"),
		Entry(nil, kinds(&gate.Kind{Object: &widget{}, Indexes: map[string]client.IndexerFunc{"size": nil}}),
			"needs a name and a function"),
	)

	DescribeTable("in a source stops the manager at once, with the remedy",
		func(ctx SpecContext, build func(*gate.Gate) *gate.Source, remedy string) {
			mgr := newManager()
			g := gate.New(mgr, gate.Options{})
			Expect(build(g).Start(ctx, nil)).To(MatchError(ContainSubstring(remedy)))
			expectRefusal(ctx, mgr, g, remedy)
		},
		Entry(nil, func(g *gate.Gate) *gate.Source { return g.SourceFor(nil).Owns(&widget{}) }, "give an empty one"),
		Entry(nil, func(g *gate.Gate) *gate.Source { return g.SourceFor(&stranger{}).Owns(&widget{}) }, "AddToScheme"),
		Entry(nil, func(g *gate.Gate) *gate.Source { return g.SourceFor(&owner{}).Owns(&stranger{}) }, "AddToScheme"),
		Entry(nil, func(g *gate.Gate) *gate.Source {
			return g.SourceFor(&owner{}).Watches(&widget{}, nil)
		}, "use Reads"),
	)

	DescribeTable("that only the whole set-up shows stops the manager at once, with the remedy",
		func(ctx SpecContext, setUp func(context.Context, *gate.Gate) error, remedy string) {
			mgr := newManager()
			g := gate.New(mgr, gate.Options{})
			Expect(setUp(ctx, g)).To(Succeed())
			expectRefusal(ctx, mgr, g, remedy)
		},
		Entry("a source that watches nothing", func(_ context.Context, g *gate.Gate) error {
			g.SourceFor(&owner{})
			return nil
		}, "call its Owns, Watches or Reads"),
		Entry("an ordinary controller's kind in the gate", func(ctx context.Context, g *gate.Gate) error {
			g.SourceFor(&widget{}).Owns(&owner{})
			return g.IndexField(ctx, &widget{}, "owner", f.widgets.Indexes["owner"])
		}, "build its controller with NewController"),
		Entry("a built-in kind in both caches", func(_ context.Context, g *gate.Gate) error {
			err := g.NewController().For(&widget{}).Owns(&corev1.Secret{}).Complete(nothing)
			g.SourceFor(&owner{}).Owns(&corev1.Secret{})
			return err
		}, "put it in gate.Options.Kinds"),
	)

	It("that asks all controllers to run without the lease is refused", func() {
		options.Controller.NeedLeaderElection = new(false)
		g := gate.New(newManager(), gate.Options{})
		Expect(g.NewController().For(&widget{}).Complete(nothing)).
			To(MatchError(ContainSubstring("set its NeedLeaderElection to true")))
		Expect(g.NewController().For(&widget{}).WithOptions(controller.Options{NeedLeaderElection: new(true)}).
			Complete(nothing)).To(Succeed())
	})

	It("that limits one kind in the manager's cache, and not in the gate's, is refused", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		options.Cache.ByObject = map[client.Object]cache.ByObject{
			&widget{}: {Namespaces: map[string]cache.Config{"mine": {}}},
		}
		Expect(gate.New(newManager(), gate.Options{}).NewController().For(&widget{}).Complete(nothing)).
			To(MatchError(ContainSubstring("move that to a Kind in gate.Options.Kinds")))
		limited := kinds(&gate.Kind{Object: &widget{}, Namespaces: []string{"mine"}})
		Expect(gate.New(newManager(), limited).NewController().For(&widget{}).Complete(nothing)).To(Succeed())
	})

	type calls = func(b *gate.Builder) *gate.Builder
	with := func(o controller.Options) calls {
		return func(b *gate.Builder) *gate.Builder { return b.WithOptions(o) }
	}
	DescribeTable("in a builder comes from Complete, with the remedy",
		func(more calls, remedy string) {
			g := gate.New(newManager(), gate.Options{})
			Expect(g.NewController().For(&widget{}).Complete(nothing)).To(Succeed())
			Expect(more(g.NewController().For(&owner{})).Complete(nothing)).To(MatchError(ContainSubstring(remedy)))
		},
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.For(&widget{}) }, "call For once"),
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.Named("widget") }, "give each controller its own"),
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.Owns(nil) }, "Owns(<nil>): the object is nil"),
		Entry(nil, func(b *gate.Builder) *gate.Builder {
			return b.Owns(&stranger{}, gate.OnlyMetadata)
		}, "AddToScheme"),
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.Watches(&widget{}, nil) }, "use Reads"),
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.Reads(&widget{}, gate.MatchEveryOwner) },
			"applies only to Owns"),
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.Reads(&widget{}, gate.WithPredicates(inMyShard)) },
			"use Watches"),
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.Owns(&widget{}, gate.WithPredicates(nil)) },
			"leave that one out"),
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.WithEventFilter(nil) }, "leave that call out"),
		Entry(nil, func(b *gate.Builder) *gate.Builder { return b.WatchesRawSource(nil) }, "leave that one out"),
		Entry(nil, with(controller.Options{NeedLeaderElection: new(false)}), "a source from SourceFor"),
		Entry(nil, with(controller.Options{UsePriorityQueue: new(false)}), "leave out NewQueue and UsePriorityQueue"),
		Entry(nil, with(controller.Options{Reconciler: nothing}), "a second reconciler"),
	)

	It("that leaves out a part of a controller, or adds an index twice, is refused", func(ctx SpecContext) {
		g := gate.New(newManager(), gate.Options{})
		Expect(g.NewController().Complete(nothing)).To(MatchError(ContainSubstring("call For once")))
		Expect(g.NewController().For(&widget{}).Complete(nil)).To(MatchError(ContainSubstring("pass one to Complete")))
		Expect(g.Add(gate.Controller{Name: "other"})).To(MatchError(ContainSubstring("needs Name, For and Reconciler")))
		Expect(g.Add(gate.Controller{Name: "other", For: f.owners, Watches: []gate.Watch{{}}, Reconciler: nothing})).
			To(MatchError(ContainSubstring("watch 0: the kind is nil")))
		Expect(g.Add(gate.Controller{
			Name: "other", For: f.owners, Predicates: []predicate.Predicate{nil}, Reconciler: nothing,
		})).To(MatchError(ContainSubstring("one of its predicates is nil")))

		byOwner := f.widgets.Indexes["owner"]
		Expect(g.IndexField(ctx, &widget{}, "owner", byOwner)).To(Succeed())
		Expect(g.IndexField(ctx, &widget{}, "owner", byOwner)).To(MatchError(ContainSubstring("add it once")))
	})

	DescribeTable("that limits the manager to a namespace, and not the gate, is refused",
		func(byObject map[client.Object]cache.ByObject) {
			options.Cache = cache.Options{DefaultNamespaces: map[string]cache.Config{"mine": {}}, ByObject: byObject}
			Expect(gate.New(newManager(), gate.Options{}).NewController().For(&widget{}).Complete(nothing)).
				To(MatchError(ContainSubstring("name them in gate.Options.Namespaces too")))
			everywhere := gate.Options{Namespaces: []string{metav1.NamespaceAll}}
			Expect(gate.New(newManager(), everywhere).NewController().For(&widget{}).Complete(nothing)).To(Succeed())
		},
		Entry("with one cache", nil),
		Entry("with a cache for one kind besides", map[client.Object]cache.ByObject{&corev1.Secret{}: {}}),
	)

	It("that comes after the manager has started is refused", func(ctx SpecContext) {
		r := f.newReplica().start()
		r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
		late := MatchError(ContainSubstring("set it up before you start the manager"))
		Expect(r.gate.Add(r.controller)).To(late)
		Expect(r.gate.NewController().For(&widget{}).Complete(nothing)).To(late)
		Expect(r.gate.IndexField(ctx, &widget{}, "size", f.widgets.Indexes["owner"])).To(late)
		Expect(r.gate.SourceFor(&owner{}).Owns(&widget{}).Start(ctx, nil)).To(late)
	})
})
