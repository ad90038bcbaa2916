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

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// fixture is one spec's part of an API server: a group and a namespace.
type fixture struct {
	server           *env.Server
	admin            dynamic.Interface
	group, namespace string
	widgets, owners  *gate.Kind
}

func newFixture(ctx context.Context, s *env.Server) *fixture {
	GinkgoHelper()
	f := &fixture{server: s, admin: dynamic.NewForConfigOrDie(s.Config), group: "g" + rand.String(8) + ".gate.test"}
	f.widgets, f.owners = testKinds(f.group)
	var err error
	f.namespace, err = s.NewNamespace(ctx, "gate")
	Expect(err).NotTo(HaveOccurred())
	return f
}

// crdOf defines a kind that is stored and served at v1. It accepts any content.
func crdOf(k *gate.Kind) env.CRDs {
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: k.CRD()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: k.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: k.Name, Plural: k.Resource},
		},
	}
	for _, version := range []string{"v1", "v2", "v3"} {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version,
			// The server adds a warning to every answer, which must not be logged.
			Deprecated: version == "v1",
			Subresources: &apiextensionsv1.CustomResourceSubresources{
				Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
			},
			Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			},
		})
	}
	return env.CRDs{crd}.Serving("v1")
}

func (f *fixture) install(ctx context.Context, kinds ...*gate.Kind) {
	GinkgoHelper()
	for _, k := range kinds {
		f.define(ctx, crdOf(k))
	}
}

func (f *fixture) define(ctx context.Context, crds env.CRDs) {
	GinkgoHelper()
	Expect(f.server.InstallCRDs(ctx, crds)).To(Succeed())
}

func (f *fixture) remove(ctx context.Context, kinds ...*gate.Kind) {
	GinkgoHelper()
	var crds env.CRDs
	for _, k := range kinds {
		crds = append(crds, crdOf(k)...)
	}
	Expect(f.server.RemoveCRDs(ctx, crds)).To(Succeed())
}

func (f *fixture) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: f.namespace, Name: name}
}

func (f *fixture) objects(k *gate.Kind, version, namespace string) dynamic.ResourceInterface {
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
	object.SetNamespace(f.namespace)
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

func heldBy(finalizers ...string) func(*unstructured.Unstructured) {
	return func(o *unstructured.Unstructured) { o.SetFinalizers(finalizers) }
}

func (f *fixture) delete(ctx context.Context, k *gate.Kind, name string) {
	GinkgoHelper()
	Expect(f.objects(k, "v1", f.namespace).Delete(ctx, name, metav1.DeleteOptions{})).To(Succeed())
}

// role grants everything on some of the fixture's resources, in its namespace.
func (f *fixture) role(resources ...string) env.Role {
	return env.Role{
		Namespace: f.namespace,
		Rules:     []rbacv1.PolicyRule{{APIGroups: []string{f.group}, Resources: resources, Verbs: []string{"*"}}},
	}
}

// tenant returns a user with one namespaced Role, who may not read CRDs.
func (f *fixture) tenant(ctx context.Context, resources ...string) *rest.Config {
	GinkgoHelper()
	user, err := f.server.NewUser(ctx, f.group, f.role(resources...))
	Expect(err).NotTo(HaveOccurred())
	return user.Config
}

// startWebhook converts objects, which have the same fields at every version.
func (f *fixture) startWebhook() *env.ConversionWebhook {
	GinkgoHelper()
	hook, err := f.server.StartConversionWebhook(func(map[string]any) {})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(hook.Close)
	return hook
}

// servingOnly keeps objects stored at v1, whichever versions are served.
func servingOnly(versions ...string) func(*apiextensionsv1.CustomResourceDefinition) {
	return func(crd *apiextensionsv1.CustomResourceDefinition) {
		for i := range crd.Spec.Versions {
			crd.Spec.Versions[i].Served = slices.Contains(versions, crd.Spec.Versions[i].Name)
		}
	}
}
