package gate_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest"
	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	"github.com/capaz-project/capaz/gate/internal/testserver"
)

// labels returns those of the widgets' CRD, or an error if they may not be read.
func (r *replica) labels(ctx context.Context) (map[string]string, error) {
	labels, readable, err := r.gate.Labels(ctx, r.widgets.Object)
	if err == nil && !readable {
		err = errUnreadable
	}
	return labels, err
}

var errUnreadable = errors.New("CRDs may not be read")

var _ = Describe("Reading", func() {
	var f *fixture
	BeforeEach(func(ctx SpecContext) {
		f = newFixture(ctx, server)
		f.install(ctx, f.widgets)
		f.put(ctx, f.widgets, "cog", spec{"owner": "ann"}, labelled("colour", "red"))
	})

	It("selects by namespace, label and index, and hands out copies", func(ctx SpecContext) {
		f.put(ctx, f.widgets, "nut", spec{"owner": "ann"})
		f.put(ctx, f.widgets, "pin", spec{"owner": "bob"}, labelled("colour", "red"))
		f.put(ctx, f.widgets, "far", spec{"owner": "ann"}, inNamespace("default"))
		r := f.newReplica().start()
		r.awaitReady(f.widgets)
		here := client.InNamespace(f.namespace)
		ann := client.MatchingFields{"owner": "ann"}
		red := client.MatchingLabels{"colour": "red"}

		Expect(r.cachedWidgets()).To(Equal([]string{"far", "cog", "nut", "pin"}))
		Expect(r.cachedWidgets(here)).To(Equal([]string{"cog", "nut", "pin"}))
		Expect(r.cachedWidgets(ann)).To(Equal([]string{"far", "cog", "nut"}))
		Expect(r.cachedWidgets(here, ann, red)).To(Equal([]string{"cog"}))
		Expect(r.cachedWidgets(red, client.Limit(1))).To(Equal([]string{"cog"}))
		var page widgetList
		Expect(r.gate.List(ctx, &page, client.Limit(1))).To(Succeed())
		Expect(r.gate.List(ctx, &page, client.Continue(page.Continue))).
			To(MatchError(ContainSubstring("cannot be continued")), "a first page never passes for all")
		Expect(r.cachedWidgets(client.MatchingFields{"size": "1"})).Error().
			To(MatchError(ContainSubstring(`no index "size"`)))
		Expect(r.cachedWidgets(client.MatchingFieldsSelector{
			Selector: fields.OneTermNotEqualSelector("owner", "ann"),
		})).
			Error().To(MatchError(ContainSubstring("matched exactly")))
		f.put(ctx, f.widgets, "nut", spec{"owner": "bob"})
		Eventually(r.cachedWidgets).WithArguments(here, ann).Should(Equal([]string{"cog"}))

		for _, reader := range []client.Reader{r.gate, r.gate.Live()} {
			var cog widget
			Expect(reader.Get(ctx, f.key("cog"), &cog)).To(Succeed())
			Expect(cog.ManagedFields).NotTo(BeEmpty())
			Expect(cog.GroupVersionKind().String()).To(Equal(f.group + "/v1, Kind=Widget"))
			cog.Labels["colour"] = "blue"
			var list widgetList
			Expect(reader.List(ctx, &list, here, red)).To(Succeed())
			Expect(list.names()).To(Equal([]string{"cog", "pin"}))
			list.Items[0].Labels["colour"] = "blue"

			Expect(reader.Get(ctx, f.key("none"), &cog)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
			Expect(reader.Get(ctx, f.key("cog"), &corev1.Secret{})).
				To(MatchError(ContainSubstring("Go type *v1.Secret")))
		}
		Expect(r.cachedWidgets(red)).To(Equal([]string{"cog", "pin"}))
	})

	It("loads a kind that takes more than one page", func(ctx SpecContext) {
		f.install(ctx, f.owners)
		for i := range 2 {
			f.put(ctx, f.owners, fmt.Sprint("owner-", i), spec{})
		}
		r := f.newReplica()
		r.connect().Inject(faultproxy.Resource("owners",
			"list"), func(forward http.Handler, _ <-chan struct{}) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				query := request.URL.Query()
				query.Set("limit", "1")
				request.URL.RawQuery = query.Encode()
				forward.ServeHTTP(w, request)
			})
		})
		r.start().awaitReady(f.owners)
		var list ownerList
		Expect(r.gate.List(ctx, &list)).To(Succeed())
		Expect(list.names()).To(Equal([]string{"owner-0", "owner-1"}))
	})

	It("does not call an object missing because it is outside the watched namespace", func(ctx SpecContext) {
		r := f.newReplica().asTenant(ctx).start()
		r.awaitReady(f.widgets)
		far := client.ObjectKey{Namespace: "default", Name: "far"}
		Expect(r.gate.Get(ctx, far, &widget{})).To(beUnavailable(f.widgets, gate.ReasonOutsideNamespace))
		Expect(r.gate.List(ctx, &widgetList{}, client.InNamespace("default"))).
			To(beUnavailable(f.widgets, gate.ReasonOutsideNamespace))
		Expect(r.gate.Live().Get(ctx, far, &widget{})).To(beUnavailable(f.widgets, gate.ReasonForbidden))
		Expect(r.gate.Live().List(ctx, &widgetList{})).To(Succeed())
	})

	It("does not call an object missing, live, because its kind is", func(ctx SpecContext) {
		r := f.newReplica().start()
		live := r.gate.Live()
		Expect(live.Get(ctx, f.key("ann"), &owner{})).To(beUnavailable(f.owners, gate.ReasonNotServed))
		Expect(live.List(ctx, &ownerList{})).To(beUnavailable(f.owners, gate.ReasonNotServed))
		Expect(live.Get(ctx, f.key(""), &widget{})).To(MatchError(ContainSubstring("a namespace and a name")))
		Expect(live.Get(ctx, f.key("../cog"), &widget{})).To(MatchError(ContainSubstring("invalid resource name")))

		r.proxy.Inject(faultproxy.Resource("widgets", "get"),
			faultproxy.Status(http.StatusNotFound, "the server could not find the requested resource"))
		Expect(live.Get(ctx, f.key("cog"), &widget{})).To(beUnavailable(f.widgets, gate.ReasonNotServed))
	})

	It("shows a write live while the cache is behind, and reconciles once that has caught up", func(ctx SpecContext) {
		r := f.newReplica().start()
		Eventually(r.finding("cog")).Should(ContainSubstring("is not installed"))
		release := r.proxy.Hold(faultproxy.Resource("widgets", "watch"))
		f.put(ctx, f.widgets, "cog", spec{"size": 2})

		var cached, live widget
		Expect(r.gate.Get(ctx, f.key("cog"), &cached)).To(Succeed())
		Expect(r.gate.Live().Get(ctx, f.key("cog"), &live)).To(Succeed())
		Expect([]int{cached.Spec.Size, live.Spec.Size}).To(Equal([]int{0, 2}))

		release()
		Eventually(r.finding("cog")).Should(Equal("alone"))
		Expect(r.gate.Get(ctx, f.key("cog"), &cached)).To(Succeed())
		Expect(cached).To(Equal(live))
	})

	It("requeues a kind's objects when it gains or loses the status subresource", func(ctx SpecContext) {
		r := f.newReplica().start()
		Eventually(r.finding("cog")).ShouldNot(BeEmpty())
		reconciles := r.quiet("cog")
		f.define(ctx, crdOf(f.widgets, func(crd *gatetest.CRD) { crd.Spec.Versions[0].Subresources = nil }))
		Eventually(r.reconcileCount("cog")).Should(BeNumerically(">", reconciles))
	})

	Describe("a CRD's labels", func() {
		expectFollowed := func(ctx context.Context, r *replica) {
			GinkgoHelper()
			Eventually(r.finding("cog")).ShouldNot(BeEmpty())
			Eventually(r.labels).WithArguments(ctx).Should(BeEmpty())
			reconciles := r.quiet("cog")
			f.define(ctx, crdOf(f.widgets, labelledCRD("contract", "new")))
			Eventually(r.labels).WithArguments(ctx).Should(HaveKeyWithValue("contract", "new"))
			Eventually(r.reconcileCount("cog")).Should(BeNumerically(">", reconciles))
		}

		It("cost no request until someone asks for them", func() {
			r := f.newReplica().start()
			Eventually(r.finding("cog")).ShouldNot(BeEmpty())
			Consistently(r.proxy.Requests).WithArguments(faultproxy.Resource(crds, "get")).Should(BeEmpty())
		})

		It("come from memory, and a change requeues the kind's objects", func(ctx SpecContext) {
			r := f.newReplica()
			r.options.Timing.Poll = never
			expectFollowed(ctx, r.start())
			Expect(r.gate.Labels(ctx, f.owners.Object)).Error().To(beUnavailable(f.owners, gate.ReasonNotServed))

			r.proxy.Inject(faultproxy.Resource(crds), faultproxy.Drop())
			Expect(r.labels(ctx)).To(HaveKey("contract"))
		})

		It("are unknown without access, and polled where the CRD may be read but not watched", func(ctx SpecContext) {
			r := f.newReplica().asTenant(ctx).start()
			Expect(r.labels(ctx)).Error().To(MatchError(errUnreadable))

			revoke, err := server.Grant(ctx, f.group, testserver.Role{Rule: rbacv1.PolicyRule{
				APIGroups: []string{apiextensionsv1.GroupName}, Resources: []string{crds}, Verbs: []string{"get"},
			}})
			Expect(err).NotTo(HaveOccurred())
			expectFollowed(ctx, r)

			Expect(revoke(ctx)).To(Succeed())
			Eventually(func() error { _, err := r.labels(ctx); return err }).Should(MatchError(errUnreadable))
		})
	})
})
