// Package api_test checks the CRDs, admission policies and manifests against a real API server.
package api_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

const (
	cluster         = infrav1.AzureClusterKind
	clusterTemplate = infrav1.AzureClusterTemplateKind
	identity        = infrav1.AzureClusterIdentityKind
	machine         = infrav1.AzureMachineKind
	machineTemplate = infrav1.AzureMachineTemplateKind
)

var (
	server *env.Server
	crds   env.CRDs
	// kube refuses unknown fields, so that a misspelt example cannot pass by being pruned.
	kube client.Client
)

func TestAPI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "API")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	server, err = env.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Stop)
	Expect(infrav1.AddToScheme(server.Client.Scheme())).To(Succeed())
	kube = client.WithFieldValidation(server.Client, "Strict")

	crds, err = env.OwnCRDs()
	Expect(err).NotTo(HaveOccurred())
	Expect(server.InstallCRDs(ctx, crds)).To(Succeed())

	Expect(server.Apply(ctx, kustomize(ctx, "admission")...)).To(Succeed())
	for kind, field := range map[string]string{clusterTemplate: "location", machineTemplate: "vmSize"} {
		template := create(ctx, kind, field+": a")
		Eventually(func() error { return replace(ctx, template, field+": b", client.DryRunAll) }, env.Timeout).
			Should(MatchError(ContainSubstring("cannot change")), "the policy comes into force")
	}
})

var objects int

// newObject returns an object with a name of its own. The spec is the inside of a YAML flow mapping; for a
// template, it is that of spec.template.spec.
func newObject(kind, spec string) *unstructured.Unstructured {
	GinkgoHelper()
	objects++
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(infrav1.GroupVersion.WithKind(kind))
	object.SetNamespace("default")
	object.SetName(fmt.Sprint("object-", objects))
	if strings.HasSuffix(kind, "Template") {
		spec = "template: {spec: {" + spec + "}}"
	}
	object.Object["spec"] = parse(spec)
	return object
}

func parse(fields string) map[string]any {
	GinkgoHelper()
	var parsed map[string]any
	Expect(yaml.UnmarshalStrict([]byte("{"+fields+"}"), &parsed)).To(Succeed())
	return parsed
}

func create(ctx context.Context, kind, spec string) *unstructured.Unstructured {
	GinkgoHelper()
	object := newObject(kind, spec)
	Expect(kube.Create(ctx, object)).To(Succeed())
	return object
}

// replace gives a stored object another spec.
func replace(
	ctx context.Context, object *unstructured.Unstructured, spec string, options ...client.UpdateOption,
) error {
	GinkgoHelper()
	Expect(kube.Get(ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	next := object.DeepCopy()
	next.Object["spec"] = newObject(object.GetKind(), spec).Object["spec"]
	return kube.Update(ctx, next, options...)
}

func mergePatch(content map[string]any) client.Patch {
	GinkgoHelper()
	data, err := (&unstructured.Unstructured{Object: content}).MarshalJSON()
	Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(types.MergePatchType, data)
}

func setStatus(ctx context.Context, object client.Object, status string) {
	GinkgoHelper()
	Expect(kube.Status().Patch(ctx, object, mergePatch(parse("status: {"+status+"}")))).To(Succeed())
}
