package gate_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/gate/gatetest"
	"github.com/capaz-project/capaz/gate/internal/testserver"
)

// fixture is one spec's part of an API server: a group and a namespace.
type fixture struct {
	server           *testserver.Server
	admin            dynamic.Interface
	group, namespace string
	widgets, owners  *gate.Kind
}

func newFixture(ctx context.Context, s *testserver.Server) *fixture {
	GinkgoHelper()
	f := &fixture{server: s, admin: dynamic.NewForConfigOrDie(s.Config), group: "g" + rand.String(8) + ".gate.test"}
	f.widgets, f.owners = testKinds(f.group)
	f.namespace = f.newNamespace(ctx)
	return f
}

func (f *fixture) newNamespace(ctx context.Context) string {
	GinkgoHelper()
	name, err := f.server.NewNamespace(ctx)
	Expect(err).NotTo(HaveOccurred())
	return name
}

// crdOf defines a kind that is stored and served at v1, and also has v2 and v3. It accepts any content.
func crdOf(k *gate.Kind, edits ...func(*gatetest.CRD)) *gatetest.CRD {
	crd := gatetest.NewCRD(schema.GroupVersionKind{Group: k.Group, Version: "v1", Kind: k.Name}, "v2", "v3")
	crd.Name = k.CRD()
	crd.Spec.Names.Plural = k.Resource
	if k.ClusterScoped {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	// The server adds a warning to every answer, which must not be logged.
	crd.Spec.Versions[0].Deprecated = true
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Subresources = &apiextensionsv1.CustomResourceSubresources{
			Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
		}
	}
	servingOnly("v1")(crd)
	for _, edit := range edits {
		edit(crd)
	}
	return crd
}

func labelledCRD(key, value string) func(*gatetest.CRD) {
	return func(crd *gatetest.CRD) { crd.Labels = map[string]string{key: value} }
}

func (f *fixture) install(ctx context.Context, kinds ...*gate.Kind) {
	GinkgoHelper()
	for _, k := range kinds {
		f.define(ctx, crdOf(k))
	}
}

func (f *fixture) define(ctx context.Context, crds ...*gatetest.CRD) {
	GinkgoHelper()
	Expect(f.server.CRDs.Install(ctx, crds...)).To(Succeed())
}

func (f *fixture) remove(ctx context.Context, k *gate.Kind) {
	GinkgoHelper()
	Expect(f.server.CRDs.Remove(ctx, crdOf(k))).To(Succeed())
}

func (f *fixture) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: f.namespace, Name: name}
}

func (f *fixture) objects(k *gate.Kind, version, namespace string) dynamic.ResourceInterface {
	if k.ClusterScoped {
		namespace = ""
	}
	return f.admin.Resource(schema.GroupVersionResource{Group: k.Group, Version: version, Resource: k.Resource}).
		Namespace(namespace)
}

type spec = map[string]any

// put applies an object at v1. The server holds back a POST to a new CRD, but not an apply.
func (f *fixture) put(
	ctx context.Context, k *gate.Kind, name string, s spec, edits ...func(*unstructured.Unstructured),
) {
	GinkgoHelper()
	object := &unstructured.Unstructured{Object: spec{"apiVersion": k.Group + "/v1", "kind": k.Name, "spec": s}}
	object.SetName(name)
	if !k.ClusterScoped {
		object.SetNamespace(f.namespace)
	}
	for _, edit := range edits {
		edit(object)
	}
	Eventually(func() error {
		_, err := f.objects(k, object.GroupVersionKind().Version, object.GetNamespace()).
			Apply(ctx, name, object, metav1.ApplyOptions{FieldManager: "test", Force: true})
		return err
	}).Should(Succeed())
}

func labelled(key, value string) func(*unstructured.Unstructured) {
	return func(o *unstructured.Unstructured) { o.SetLabels(map[string]string{key: value}) }
}

func inNamespace(name string) func(*unstructured.Unstructured) {
	return func(o *unstructured.Unstructured) { o.SetNamespace(name) }
}

func heldBy(finalizers ...string) func(*unstructured.Unstructured) {
	return func(o *unstructured.Unstructured) { o.SetFinalizers(finalizers) }
}

func (f *fixture) delete(ctx context.Context, k *gate.Kind, name string) {
	GinkgoHelper()
	Expect(f.objects(k, "v1", f.namespace).Delete(ctx, name, metav1.DeleteOptions{})).To(Succeed())
}

// role grants everything on some of the fixture's resources, in its namespace.
func (f *fixture) role(resources ...string) testserver.Role {
	return testserver.Role{
		Namespace: f.namespace,
		Rule:      rbacv1.PolicyRule{APIGroups: []string{f.group}, Resources: resources, Verbs: []string{"*"}},
	}
}

// tenant returns a user with one namespaced Role, who may not read CRDs.
func (f *fixture) tenant(ctx context.Context, resources ...string) *rest.Config {
	GinkgoHelper()
	user, err := f.server.NewUser(ctx, f.group, f.role(resources...))
	Expect(err).NotTo(HaveOccurred())
	return user
}

// startWebhook converts objects, which have the same fields at every version.
func startWebhook() *gatetest.ConversionWebhook {
	hook := gatetest.StartConversionWebhook(nil)
	DeferCleanup(hook.Close)
	return hook
}

// servingOnly keeps objects stored at v1, whichever versions are served.
func servingOnly(versions ...string) func(*gatetest.CRD) {
	return func(crd *gatetest.CRD) {
		for i := range crd.Spec.Versions {
			crd.Spec.Versions[i].Served = slices.Contains(versions, crd.Spec.Versions[i].Name)
		}
	}
}
