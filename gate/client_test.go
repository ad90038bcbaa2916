package gate_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apitypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

var _ = Describe("The gate's client", func() {
	var f *fixture
	var r *replica
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		r = f.inFixture(func(manager.Manager, *gate.Gate) error { return nil })
		r.options.Kinds = []*gate.Kind{{Object: &widget{}}}
	})
	beAbsent := func(reason string) types.GomegaMatcher {
		return And(beUnavailable(f.widgets, reason),
			MatchError(gate.IsAbsent, "IsAbsent"), MatchError(meta.IsNoMatchError, "IsNoMatchError"))
	}
	cog := func() *widget { return &widget{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "cog"}} }

	// everyCall makes each call that names an existing object, and returns the errors by call.
	everyCall := func(ctx context.Context) map[string]error {
		c := r.gate.Client()
		patch := client.RawPatch(apitypes.MergePatchType, []byte("{}"))
		stored := cog()
		stored.ResourceVersion = "1"
		applied := generic(f.widgets)
		applied.SetNamespace(f.namespace)
		applied.SetName("cog")
		metadata := &metav1.PartialObjectMetadata{}
		metadata.SetGroupVersionKind(applied.GroupVersionKind())
		return map[string]error{
			"Get":              c.Get(ctx, f.key("cog"), &widget{}),
			"Get unstructured": c.Get(ctx, f.key("cog"), generic(f.widgets)),
			"Get metadata":     c.Get(ctx, f.key("cog"), metadata),
			"Update":           c.Update(ctx, stored),
			"Patch":            c.Patch(ctx, cog(), patch),
			"Delete":           c.Delete(ctx, cog()),
			"status Get":       c.SubResource("status").Get(ctx, cog(), &widget{}),
			"status Update":    c.Status().Update(ctx, stored),
			"status Patch":     c.Status().Patch(ctx, cog(), patch),
			"status Apply": c.Status().
				Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("test")),
		}
	}
	expectAbsent := func(ctx context.Context) {
		GinkgoHelper()
		r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
		c := r.gate.Client()
		applied := generic(f.widgets)
		applied.SetNamespace(f.namespace)
		applied.SetName("cog")
		errs := everyCall(ctx)
		errs["List"] = c.List(ctx, &widgetList{})
		errs["Create"] = c.Create(ctx, cog())
		errs["DeleteAllOf"] = c.DeleteAllOf(ctx, &widget{}, client.InNamespace(f.namespace))
		errs["Apply"] = c.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("test"))
		errs["status Create"] = c.Status().Create(ctx, cog(), &widget{})
		for call, err := range errs {
			Expect(err).To(beAbsent(gate.ReasonNotServed), call)
		}
	}

	DescribeTable("tells a missing kind from a missing object in every call, before and after the kind was served",
		func(ctx SpecContext, tenant bool) {
			if tenant {
				r.asTenant(ctx)
			}
			r.start()
			expectAbsent(ctx)

			f.install(ctx, f.widgets)
			r.awaitReady(f.widgets)
			Eventually(everyCall).WithArguments(ctx).Should(HaveEach(MatchError(apierrors.IsNotFound, "IsNotFound")))

			f.remove(ctx, f.widgets)
			expectAbsent(ctx)
		},
		Entry("with all rights", false),
		Entry("with one namespaced Role", true),
	)

	It("does not take a removed kind for a missing object while the gate has yet to notice", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		r.start().awaitReady(f.widgets)
		Expect(r.gate.Client().Delete(ctx, cog())).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
		r.proxy.Inject(faultproxy.Discovery(), faultproxy.Hang())
		f.remove(ctx, f.widgets)
		Expect(r.gate.Client().Delete(ctx, cog())).To(MatchError(gate.IsUnavailable, "IsUnavailable"))
		Expect(r.status(f.widgets)()).To(HaveField("State", gate.Ready))
	})

	It("does not call a kind absent that one of several API servers has yet to hear of", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		r.options.Timing.Poll = never
		r.start().awaitReady(f.widgets)
		Expect(r.gate.Client().Delete(ctx, cog())).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
		r.proxy.Inject(faultproxy.Writes(), faultproxy.NoSuchPath())
		Eventually(r.gate.Client().Create).WithArguments(ctx, cog()).
			Should(beUnavailable(f.widgets, gate.ReasonUnreachable))
	})

	It("says so if the manager's mapper lacks a kind that is served", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		r.manager.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) {
			return meta.NewDefaultRESTMapper(nil), nil
		}
		r.start().awaitReady(f.widgets)
		Eventually(r.gate.Client().Create).WithArguments(ctx, cog()).Should(And(
			MatchError(ContainSubstring("add the kind to that mapper")),
			Not(MatchError(meta.IsNoMatchError, "IsNoMatchError"))))
	})

	It("calls a kind absent to one who creates an object while its CRD is being deleted", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "pin", spec{}, heldBy("gate.test/held"))
		r.start()
		Expect(server.CRDs.Delete(ctx, crdOf(f.widgets))).To(Succeed())
		r.await(f.widgets, gate.Ready, gate.ReasonTerminating)
		Expect(r.gate.Client().Create(ctx, cog())).To(beAbsent(gate.ReasonTerminating))
		f.put(ctx, f.widgets, "pin", spec{})
	})

	It("calls a forbidden kind neither absent nor missing", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		r.user = f.tenant(ctx, "owners")
		r.start().await(f.widgets, gate.Degraded, gate.ReasonForbidden)
		Expect(r.gate.Client().Get(ctx, f.key("cog"), &widget{})).To(And(beUnavailable(f.widgets, gate.ReasonForbidden),
			Not(MatchError(gate.IsAbsent, "IsAbsent")), Not(MatchError(meta.IsNoMatchError, "IsNoMatchError"))))
		Expect(r.gate.Client().Delete(ctx, cog())).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	})

	It("leaves other kinds to the manager, and starts no second watch on one of its own", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{})
		f.putConfigMap(ctx, f.namespace, "app", nil)
		c := r.start().gate.Client()
		Eventually(c.Get).WithArguments(ctx, f.key("app"), &corev1.ConfigMap{}).Should(Succeed())
		Expect(r.proxy.Open(faultproxy.Resource("configmaps", "watch"))).To(Equal(1))
		Expect(c.Get(ctx, f.key("ann"), &owner{})).To(Not(MatchError(gate.IsUnavailable, "IsUnavailable")))

		r.awaitReady(f.widgets)
		metadata := &metav1.PartialObjectMetadataList{}
		metadata.SetGroupVersionKind(schema.GroupVersionKind{Group: f.group, Version: "v1", Kind: "WidgetList"})
		Expect(c.List(ctx, metadata)).To(Succeed())
		Expect(metadata.Items).To(HaveLen(1))
		Expect(r.proxy.Open(faultproxy.Resource("widgets", "watch"))).To(Equal(1))
	})

	DescribeTable("reads an unstructured kind as the manager's client would",
		func(ctx SpecContext, indexed bool) {
			f.install(ctx, f.widgets)
			r.setUp = func(_ manager.Manager, g *gate.Gate) error {
				g.SourceFor(&corev1.ConfigMap{}).Owns(generic(f.widgets))
				if indexed {
					return g.IndexField(ctx, generic(f.widgets), "none", func(client.Object) []string { return nil })
				}
				return nil
			}
			r.options.Kinds = nil
			r.start().awaitReady(f.widgets)
			defer r.proxy.Hold(faultproxy.Resource("widgets", "watch"))()
			f.put(ctx, f.widgets, "cog", spec{})
			Expect(apierrors.IsNotFound(r.gate.Client().Get(ctx, f.key("cog"), generic(f.widgets)))).To(Equal(indexed))
		},
		Entry("from the API server", false),
		Entry("from the cache, once it has an index", true),
	)

	It("judges a write by the version that it is for", func(ctx SpecContext) {
		atV2 := generic(f.widgets)
		atV2.SetAPIVersion(f.group + "/v2")
		r.options.Kinds = []*gate.Kind{{Object: &widget{}}, {Object: atV2.DeepCopy()}}
		f.install(ctx, f.widgets)
		r.start()
		Eventually(r.gate.Status).
			Should(HaveField("Kinds", ConsistOf(HaveField("State", gate.Ready), HaveField("State", gate.Absent))))

		r.proxy.Inject(faultproxy.Writes(), faultproxy.Status(http.StatusForbidden, "over quota"))
		Expect(r.gate.Client().Create(ctx, cog())).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
		Expect(r.gate.Client().Create(ctx, atV2)).To(beAbsent(gate.ReasonNotServed))
	})

	It("calls a version absent that the kind has left, while it is read at another", func(ctx SpecContext) {
		r.options.Kinds = []*gate.Kind{f.widgets}
		f.define(ctx, crdOf(f.widgets, servingOnly("v2")))
		r.start().awaitReady(f.widgets)
		Expect(r.gate.Client().Create(ctx, cog())).
			To(And(beAbsent(gate.ReasonNotServed), MatchError(ContainSubstring("does not serve v1;"))))
	})

	It("does not call a kind absent that has come back with another scope", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		r.start().awaitReady(f.widgets)
		Expect(r.gate.Client().Delete(ctx, cog())).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
		f.remove(ctx, f.widgets)
		r.await(f.widgets, gate.Absent, gate.ReasonNotServed)
		f.widgets.ClusterScoped = true
		f.install(ctx, f.widgets)
		r.awaitReady(f.widgets)
		Eventually(r.gate.Client().Delete).WithArguments(ctx, cog()).
			Should(MatchError(ContainSubstring("restart the manager")))
	})

	It("serves the manager's other work from its first moment, also with LeaderOnly", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		for range 5 {
			first := make(chan error, 1)
			r := f.inFixture(func(mgr manager.Manager, g *gate.Gate) error {
				return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
					first <- g.Client().List(ctx, &widgetList{})
					return nil
				}))
			})
			r.options.Kinds = []*gate.Kind{{Object: &widget{}}}
			r.options.LeaderOnly = true
			r.start()
			Eventually(first).Should(Receive(Succeed()))
		}
	})

	Describe("while a kind is being loaded", func() {
		var slow *faultproxy.Rule
		BeforeEach(func(ctx SpecContext) {
			f.install(ctx, f.widgets)
			f.put(ctx, f.widgets, "cog", spec{})
			slow = r.connect().Inject(faultproxy.Resource("widgets"), faultproxy.Hang())
		})

		It("waits for it, as the manager's does", func(ctx SpecContext) {
			r.start().await(f.widgets, gate.Syncing, gate.ReasonListing)
			answer := make(chan error, 1)
			go func() { answer <- r.gate.Client().Get(ctx, f.key("cog"), &widget{}) }()
			Consistently(answer).ShouldNot(Receive())
			slow.Lift()
			Eventually(answer).Should(Receive(Succeed()))
		})

		It("does not wait for long", func(ctx SpecContext) {
			r.options.Timing.Warmup = poll
			r.start().await(f.widgets, gate.Syncing, gate.ReasonListing)
			Expect(r.gate.Client().Get(ctx, f.key("cog"), &widget{})).To(beUnavailable(f.widgets, gate.ReasonListing))
		})
	})
})
