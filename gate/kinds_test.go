package gate_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
)

var _ = DescribeTable("A kind without a Resource is named by its usual plural",
	func(name, crd string) { Expect((&gate.Kind{Group: "example.com", Name: name}).CRD()).To(Equal(crd)) },
	Entry(nil, "ServiceMonitor", "servicemonitors.example.com"),
	Entry(nil, "Gateway", "gateways.example.com"),
	Entry(nil, "BackendTLSPolicy", "backendtlspolicies.example.com"),
	Entry(nil, "GatewayClass", "gatewayclasses.example.com"),
	Entry(nil, "Mesh", "meshes.example.com"),
)

var _ = Describe("A kind", func() {
	var f *fixture
	BeforeEach(func(ctx SpecContext) { f = newFixture(ctx, server) })
	caching := func(kinds ...*gate.Kind) *replica {
		r := f.inFixture(func(manager.Manager, *gate.Gate) error { return nil })
		r.options.Kinds = kinds
		return r
	}
	configMaps := &gate.Kind{Name: "ConfigMap"}
	namesIn := func(ctx context.Context, reader client.Reader, opts ...client.ListOption) func() ([]string, error) {
		return func() (names []string, err error) {
			var list corev1.ConfigMapList
			err = reader.List(ctx, &list, opts...)
			for i := range list.Items {
				names = append(names, list.Items[i].Name)
			}
			return names, err
		}
	}

	It("gets its plural and scope from discovery, also when they change", func(ctx SpecContext) {
		r := caching(&gate.Kind{Object: &widget{}})
		r.options.Timing.Poll = never
		r.start().await(f.widgets, gate.Absent, gate.ReasonNotServed)
		Expect(r.proxy.Requests(faultproxy.Resource("widgets"))).To(BeEmpty(), "a guess is only for show")

		f.widgets.Resource = "widgetry"
		f.widgets.ClusterScoped = true
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{})
		r.awaitReady(f.widgets)
		for _, reader := range []client.Reader{r.gate, r.gate.Live()} {
			for _, key := range []client.ObjectKey{{Name: "cog"}, {Namespace: "ignored", Name: "cog"}} {
				Eventually(reader.Get).WithArguments(ctx, key, &widget{}).Should(Succeed())
			}
		}
		Expect(r.gate.Removing(ctx, &widget{}, time.Now())).To(BeFalse())

		f.remove(ctx, f.widgets)
		f.widgets.ClusterScoped = false
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "pin", spec{})
		Eventually(r.cachedWidgets).WithArguments(client.InNamespace(f.namespace)).Should(Equal([]string{"pin"}))
	})

	It("takes from the scheme only what its declaration lacks", func(ctx SpecContext) {
		f.install(ctx, f.widgets)
		caching(&gate.Kind{Object: &widget{}, Name: "Widget", Versions: []string{"v2", "v1"}}).start().
			awaitReady(f.widgets)
	})

	It("can be read live, and asked about, before the manager starts", func(ctx SpecContext) {
		mgr, err := manager.New(server.Config, managerOptions(f.scheme()))
		Expect(err).NotTo(HaveOccurred())
		g := gate.New(mgr, gate.Options{Kinds: []*gate.Kind{{Object: &widget{}}}})
		Expect(g.Client().Get(ctx, f.key("cog"), &widget{})).To(beUnavailable(f.widgets, gate.ReasonNotRunning))
		Expect(g.Live().Get(ctx, f.key("cog"), &widget{})).To(beUnavailable(f.widgets, gate.ReasonNotServed))
		Expect(g.Removing(ctx, &widget{}, time.Now())).To(BeTrue())

		f.widgets.Resource = "widgetry"
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{})
		Expect(g.Removing(ctx, &widget{}, time.Now())).To(BeFalse())
		Expect(g.Live().Get(ctx, f.key("cog"), &widget{})).To(Succeed())
	})

	It("may be built in, and then costs no request for CRDs", func(ctx SpecContext) {
		f.putConfigMap(ctx, f.namespace, "listed", nil)
		r := caching(&gate.Kind{Object: &corev1.ConfigMap{}}, &gate.Kind{Object: &corev1.Namespace{}},
			&gate.Kind{Object: &appsv1.Deployment{}}).start()
		r.awaitReady(configMaps, &gate.Kind{Name: "Namespace"}, &gate.Kind{Group: "apps", Name: "Deployment"})
		f.putConfigMap(ctx, f.namespace, "watched", nil)
		Eventually(namesIn(ctx, r.gate)).Should(Equal([]string{"listed", "watched"}))

		var listed corev1.ConfigMap
		Expect(r.gate.Get(ctx, f.key("listed"), &listed)).To(Succeed())
		Expect(listed.TypeMeta).To(Equal(metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}))
		Expect(r.gate.Get(ctx, client.ObjectKey{Name: f.namespace}, &corev1.Namespace{})).To(Succeed())
		Expect(r.gate.Removing(ctx, &listed, time.Now())).To(BeFalse())
		Expect(r.proxy.Requests(faultproxy.Resource(crds))).To(BeEmpty())
	})

	It("may be a built-in one that this server does not serve", func() {
		future := &unstructured.Unstructured{Object: spec{"apiVersion": "apps/v2", "kind": "Deployment"}}
		r := caching(&gate.Kind{Object: future}).start()
		Eventually(r.status(&gate.Kind{Group: "apps", Name: "Deployment"})).Should(And(
			beIn(gate.Absent, gate.ReasonNotServed),
			HaveField("Message", "the API server does not serve resource deployments.apps at v2; enable that API")))
	})

	It("may be cached whole, unstructured and as metadata, side by side", func(ctx SpecContext) {
		f.putConfigMap(ctx, f.namespace, "listed", nil)
		gvk := corev1.SchemeGroupVersion.WithKind("ConfigMap")
		whole, metadata := &unstructured.Unstructured{}, &metav1.PartialObjectMetadata{}
		whole.SetGroupVersionKind(gvk)
		metadata.SetGroupVersionKind(gvk)
		r := caching(&gate.Kind{Object: &corev1.ConfigMap{}},
			&gate.Kind{Object: whole.DeepCopy()}, &gate.Kind{Object: metadata.DeepCopy()})
		var metadataRequests atomic.Int32
		r.connect().Inject(faultproxy.Resource("configmaps"), func(next http.Handler, _ <-chan struct{}) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if strings.Contains(request.Header.Get("Accept"), "as=PartialObjectMetadata") {
					metadataRequests.Add(1)
				}
				next.ServeHTTP(w, request)
			})
		})
		r.start()
		Eventually(r.gate.Status).Should(HaveField("Kinds", And(HaveLen(3), HaveEach(HaveField("State", gate.Ready)))))
		Expect(metadataRequests.Load()).To(BeEquivalentTo(2), "one list and one watch")
		f.putConfigMap(ctx, f.namespace, "watched", nil)

		for _, reader := range []client.Reader{r.gate.Client(), r.gate.Live()} {
			for _, name := range []string{"listed", "watched"} {
				for _, object := range []client.Object{whole, metadata} {
					Eventually(reader.Get).WithArguments(ctx, f.key(name), object).Should(Succeed())
					Expect(object.GetName()).To(Equal(name))
					Expect(object.GetObjectKind().GroupVersionKind()).To(Equal(gvk))
				}
				Expect(whole.Object).To(HaveKeyWithValue("data", spec{"key": "value"}))
			}
			for _, list := range []client.ObjectList{
				&unstructured.UnstructuredList{}, &metav1.PartialObjectMetadataList{},
			} {
				list.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMapList"))
				Expect(reader.List(ctx, list)).To(Succeed())
				Expect(meta.LenList(list)).To(Equal(2))
			}
		}
	})

	Describe("in several namespaces", func() {
		var r *replica
		var second, outside string
		BeforeEach(func(ctx SpecContext) {
			second, outside = f.newNamespace(ctx), f.newNamespace(ctx)
			f.putConfigMap(ctx, f.namespace, "first", nil)
			f.putConfigMap(ctx, second, "second", nil)
			f.putConfigMap(ctx, outside, "outside", nil)
			r = caching(&gate.Kind{Object: &corev1.ConfigMap{}, Namespaces: []string{second, f.namespace, second}})
		})

		It("has the objects of those, and does not call any other missing", func(ctx SpecContext) {
			r.start().awaitReady(configMaps)
			Expect(namesIn(ctx, r.gate)()).To(ConsistOf("first", "second"))
			Expect(namesIn(ctx, r.gate.Live())()).To(ConsistOf("first", "second"))
			Expect(namesIn(ctx, r.gate, client.InNamespace(second))()).To(ConsistOf("second"))
			Expect(namesIn(ctx, r.gate, client.InNamespace(outside))()).Error().
				To(beUnavailable(configMaps, gate.ReasonOutsideNamespace))
			Expect(namesIn(ctx, r.gate.Live(), client.Limit(1))()).Error().
				To(MatchError(ContainSubstring("name one namespace")))
			Expect(r.proxy.Open(faultproxy.Resource("configmaps", "watch"))).To(Equal(2))
		})

		It("misses no change in any of them when one watch breaks, and does not list again", func(ctx SpecContext) {
			r.start().awaitReady(configMaps)
			lists := r.proxy.Requests(faultproxy.Resource("configmaps", "list"))
			outage := r.proxy.Inject(faultproxy.Resource("configmaps", "watch"), faultproxy.Hang())
			r.proxy.Cut(faultproxy.Resource("configmaps").In(second))
			Eventually(outage.Hits).ShouldNot(BeZero())
			f.putConfigMap(ctx, f.namespace, "third", nil)
			f.putConfigMap(ctx, second, "fourth", nil)
			outage.Lift()
			Eventually(namesIn(ctx, r.gate)).Should(ConsistOf("first", "second", "third", "fourth"))
			Expect(r.proxy.Requests(faultproxy.Resource("configmaps", "list"))).To(Equal(lists))
		})

		It("is not ready, and holds no watch open, while one of them is forbidden", func(ctx SpecContext) {
			refusal := r.connect().Inject(faultproxy.Resource("configmaps", "watch").In(max(second, f.namespace)),
				faultproxy.Status(http.StatusForbidden, "not here"))
			r.start().await(configMaps, gate.Degraded, gate.ReasonForbidden)
			Eventually(refusal.Hits).Should(BeNumerically(">", 3))
			refusal.Lift()
			Eventually(namesIn(ctx, r.gate)).Should(ConsistOf("first", "second"))
			Eventually(r.proxy.Open).WithArguments(faultproxy.Resource("configmaps", "watch")).Should(Equal(2))
		})
	})

	It("caches what its selectors match, and drops what stops matching", func(ctx SpecContext) {
		mine := map[string]string{"shard": "mine"}
		f.putConfigMap(ctx, f.namespace, "both", mine)
		f.putConfigMap(ctx, f.namespace, "unlabelled", nil)
		f.putConfigMap(ctx, f.namespace, "excluded", mine)
		r := caching(&gate.Kind{
			Object:        &corev1.ConfigMap{},
			FieldSelector: fields.OneTermNotEqualSelector("metadata.name", "excluded"),
		})
		r.options.LabelSelector = labels.SelectorFromSet(mine)
		r.start()
		Eventually(namesIn(ctx, r.gate)).Should(ConsistOf("both"))
		f.putConfigMap(ctx, f.namespace, "unlabelled", mine)
		f.putConfigMap(ctx, f.namespace, "both", nil)
		Eventually(namesIn(ctx, r.gate)).Should(ConsistOf("unlabelled"))
		Expect(namesIn(ctx, r.gate.Live())()).To(HaveLen(3))
	})

	It("is degraded, with the cause, if the server cannot watch it or select by its field", func() {
		review := &unstructured.Unstructured{}
		review.SetGroupVersionKind(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"))
		r := caching(&gate.Kind{Object: review},
			&gate.Kind{Object: &corev1.ConfigMap{}, FieldSelector: fields.OneTermEqualSelector("data.key", "value")})
		Eventually(r.start().gate.Status).
			Should(HaveField("Kinds", HaveEach(beIn(gate.Degraded, gate.ReasonRejected))))
		Expect(r.status(configMaps)().Cause).To(ContainSubstring("data.key"))
	})

	It("caches what its Transform returns, and fails only the objects on which that fails", func(ctx SpecContext) {
		strip := func(object any) (any, error) {
			switch name := object.(*corev1.ConfigMap).Name; name {
			case "fails":
				return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
			case "panics":
				panic("odd indeed")
			case "strays":
				return &corev1.Secret{}, nil
			}
			return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Labels: object.(*corev1.ConfigMap).Labels}}, nil
		}
		for _, name := range []string{"app", "fails", "panics", "strays"} {
			f.putConfigMap(ctx, f.namespace, name, nil)
		}
		r := caching(&gate.Kind{Object: &corev1.ConfigMap{}, Transform: strip}).start()
		r.awaitReady(configMaps)
		f.putConfigMap(ctx, f.namespace, "app", map[string]string{"edited": "yes"})

		var app corev1.ConfigMap
		Eventually(func() (any, error) { return &app, r.gate.Get(ctx, f.key("app"), &app) }).
			Should(And(HaveField("Labels", HaveKey("edited")), HaveField("Data", BeEmpty())))
		Expect(r.gate.Live().Get(ctx, f.key("app"), &app)).To(Succeed())
		Expect(app.Data).NotTo(BeEmpty())
		Expect(r.gate.Get(ctx, f.key("fails"), &app)).To(beUndecodable("its Transform failed"))
		Expect(r.gate.Get(ctx, f.key("panics"), &app)).To(beUndecodable("odd indeed"))
		Expect(r.gate.Get(ctx, f.key("strays"), &app)).To(beUndecodable("must return a *v1.ConfigMap"))
	})

	It("takes an index while its CRD is missing", func(ctx SpecContext) {
		r := f.inFixture(func(_ manager.Manager, g *gate.Gate) error {
			return g.IndexField(ctx, &widget{}, "owner", f.widgets.Indexes["owner"])
		}).start()
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{"owner": "ann"})
		f.put(ctx, f.widgets, "pin", spec{"owner": "bob"})
		Eventually(r.cachedWidgets).WithArguments(client.MatchingFields{"owner": "bob"}).Should(ConsistOf("pin"))
	})
})
