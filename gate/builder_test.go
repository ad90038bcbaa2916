package gate_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

var _ = Describe("A controller from the builder", func() {
	var f *fixture
	var o *operator
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		o = &operator{parent: &owner{}, child: &corev1.ConfigMap{}}
	})
	build := func(calls func(*gate.Builder) *gate.Builder) *replica {
		r := f.inFixture(func(_ manager.Manager, g *gate.Gate) error {
			o.Client = g.Client()
			return calls(g.NewController()).Complete(o)
		})
		r.controller.Name = "owner"
		return r
	}
	count := func(name string) func() int { return func() int { return o.reconciles.count(name) } }

	DescribeTable("runs an unchanged reconciler while its own kind is there, and follows what that owns",
		func(ctx SpecContext, adjust func()) {
			adjust()
			r := build(func(b *gate.Builder) *gate.Builder { return b.For(o.parent).Owns(&corev1.ConfigMap{}) }).start()
			r.await(f.owners, gate.Absent, gate.ReasonNotServed)
			r.awaitController(gate.Waiting)

			f.install(ctx, f.owners)
			f.put(ctx, f.owners, "ann", spec{})
			child := &corev1.ConfigMap{}
			uid := f.uidOf(ctx, child, "ann")
			Eventually(o.outcome("ann")).Should(Equal("unchanged"))
			first := uid()
			Expect(server.Client.Delete(ctx, child)).To(Succeed())
			Eventually(uid).ShouldNot(BeElementOf("", first))

			f.remove(ctx, f.owners)
			r.awaitController(gate.Waiting)
		},
		Entry("with a Go type from the scheme", func() {}),
		Entry("unstructured", func() { o.parent = generic(f.owners) }),
		Entry("cluster-scoped", func() {
			f.owners.ClusterScoped = true
			o.child.SetNamespace(f.namespace)
		}),
	)

	Describe("whose kind is installed", func() {
		BeforeEach(func(ctx SpecContext) {
			f.install(ctx, f.owners, f.widgets)
			f.put(ctx, f.owners, "ann", spec{}, labelled("shard", "mine"))
		})
		ownedBy := func(name, version string, isController bool) func(*unstructured.Unstructured) {
			return func(object *unstructured.Unstructured) {
				object.SetOwnerReferences([]metav1.OwnerReference{{
					APIVersion: f.group + "/" + version, Kind: "Owner", Name: name, UID: "1", Controller: &isController,
				}})
			}
		}

		DescribeTable("follows owner references at any version",
			func(ctx SpecContext, want int, options ...gate.Option) {
				build(func(b *gate.Builder) *gate.Builder {
					return b.For(&owner{}).Owns(&widget{}, options...)
				}).start()
				f.put(ctx, f.widgets, "cog", spec{}, ownedBy("shared", "v1", false))
				f.put(ctx, f.widgets, "pin", spec{}, ownedBy("controlling", "v1alpha1", true))
				Eventually(count("controlling")).Should(Equal(1))
				Eventually(count("shared")).Should(Equal(want))
				Consistently(count("shared")).Should(Equal(want))
			},
			Entry("of controllers", 0),
			Entry("of controllers, in metadata", 0, gate.OnlyMetadata),
			Entry("of every owner", 1, gate.MatchEveryOwner),
		)

		It("gives any handler each type of event, after the filter that all watches share", func(ctx SpecContext) {
			events := make(chan string, 10)
			record := handler.Funcs{
				CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) {
					events <- "+" + e.Object.GetName()
				},
				DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
					events <- "-" + e.Object.GetName()
				},
				UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
					events <- fmt.Sprint(e.ObjectOld.(*widget).Spec.Size, " to ", e.ObjectNew.(*widget).Spec.Size)
				},
			}
			f.put(ctx, f.owners, "bob", spec{})
			build(func(b *gate.Builder) *gate.Builder {
				return b.For(&owner{}).Watches(&widget{}, record).WithEventFilter(inMyShard)
			}).start().awaitController(gate.Running)

			f.put(ctx, f.widgets, "pin", spec{})
			f.put(ctx, f.widgets, "cog", spec{"size": 1}, labelled("shard", "mine"))
			f.put(ctx, f.widgets, "cog", spec{"size": 2}, labelled("shard", "mine"))
			f.delete(ctx, f.widgets, "cog")
			for _, want := range []string{"+cog", "1 to 2", "-cog"} {
				Eventually(events).Should(Receive(Equal(want)))
			}
			Eventually(count("ann")).ShouldNot(BeZero())
			Expect(count("bob")()).To(BeZero())
			Expect(events).To(BeEmpty())
		})

		It("keeps a channel working when the CRD goes and returns, with what was sent meanwhile", func(
			ctx SpecContext,
		) {
			channel := make(chan event.GenericEvent)
			send := func(name string) {
				channel <- event.GenericEvent{Object: &owner{ObjectMeta: metav1.ObjectMeta{Name: name}}}
			}
			r := build(func(b *gate.Builder) *gate.Builder {
				return b.For(&owner{}).WatchesRawSource(source.Channel(channel, &handler.EnqueueRequestForObject{}))
			}).start()
			send("before")
			Eventually(count("before")).Should(Equal(1))

			f.remove(ctx, f.owners)
			r.awaitController(gate.Waiting)
			send("meanwhile")
			f.install(ctx, f.owners)
			send("after")
			Eventually(count("meanwhile")).Should(Equal(1))
			Eventually(count("after")).Should(Equal(1))
		})

		It("leaves a built-in kind to the manager's cache, unless that is declared", func() {
			r := build(func(b *gate.Builder) *gate.Builder {
				return b.For(&owner{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{})
			})
			r.options.Kinds = []*gate.Kind{{Object: &corev1.Secret{}}}
			r.start()
			Eventually(o.outcome("ann")).Should(Equal("unchanged"))
			Expect(r.gate.Status().Kinds).To(ConsistOf(HaveField("CRD", f.owners.CRD()), HaveField("CRD", "secrets")))
			Expect(r.proxy.Open(faultproxy.Resource("configmaps", "watch"))).To(Equal(1))
		})

		It("logs a read outside its namespaces, with the usual keys, and skips a request for one", func() {
			r := f.inFixture(func(_ manager.Manager, g *gate.Gate) error {
				far := reconcile.Request{NamespacedName: client.ObjectKey{Namespace: "far", Name: "away"}}
				toFar := func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{far} }
				return g.NewController().For(&owner{}).Watches(&owner{}, handler.EnqueueRequestsFromMapFunc(toFar)).
					Complete(reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
						return reconcile.Result{}, g.Client().Get(ctx, far.NamespacedName, &owner{})
					}))
			})
			r.noisy = true
			r.start()
			Eventually(func() int { return len(r.log.errors()) }).Should(BeNumerically(">", 2))
			Expect(r.log.errors()).To(HaveEach(And(
				HaveKeyWithValue("error", ContainSubstring("not watched in namespace far")),
				HaveKeyWithValue("controllerKind", "Owner"), HaveKeyWithValue("name", "ann"))))
		})

		It("takes a source on the manager's cache", func(ctx SpecContext) {
			f.inFixture(func(mgr manager.Manager, g *gate.Gate) error {
				o.Client = g.Client()
				secrets := source.Kind[client.Object](mgr.GetCache(), &corev1.Secret{}, f.toName("mapped"))
				return g.NewController().For(&owner{}).WatchesRawSource(secrets).Complete(o)
			}).start()
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "key"}}
			Expect(server.Client.Create(ctx, secret)).To(Succeed())
			Eventually(count("mapped")).Should(Equal(1))
		})

		DescribeTable("has its name and its number of workers",
			func(own, managers int) {
				name := "named-" + f.namespace
				r := build(func(b *gate.Builder) *gate.Builder {
					return b.For(&owner{}).Named(name).WithOptions(controller.Options{MaxConcurrentReconciles: own})
				})
				r.manager.Controller.GroupKindConcurrency = map[string]int{"Owner." + f.group: managers}
				r.controller.Name = name
				r.start().awaitController(gate.Running)
				Expect(series("controller_runtime_max_concurrent_reconciles", "controller", name)).
					To(Equal(map[string]float64{"": 3}))
			},
			Entry("from its options", 3, 7),
			Entry("from the manager's", 0, 3),
		)
	})
})
