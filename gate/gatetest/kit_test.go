package gatetest_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/gate/gatetest"
	"github.com/capaz-project/capaz/gate/internal/testserver"
)

var server *testserver.Server

func TestMain(m *testing.M) { testserver.Main(m, &server) }

func TestKit(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Test kit")
}

// objectsOf reaches the objects of a CRD in the default namespace.
func objectsOf(crd *gatetest.CRD, version string) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural}
	return dynamic.NewForConfigOrDie(server.Config).Resource(resource).Namespace(metav1.NamespaceDefault)
}

func create(ctx context.Context, crd *gatetest.CRD, name string) (*unstructured.Unstructured, error) {
	return objectsOf(crd, "v1").Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": crd.Spec.Group + "/v1",
		"kind":       crd.Spec.Names.Kind,
		"metadata":   map[string]any{"name": name},
		"spec":       map[string]any{"size": int64(3)},
	}}, metav1.CreateOptions{})
}

var _ = Describe("Breaking a CRD", func() {
	var crd *gatetest.CRD
	BeforeEach(func(ctx SpecContext) {
		crd = gatetest.NewCRD(schema.GroupVersionKind{
			Group:   rand.String(8) + ".test",
			Version: "v1",
			Kind:    "Widget",
		}, "v2")
		Expect(server.CRDs.Install(ctx, crd)).To(Succeed())
	})

	It("fails every version, and the repair leaves the CRD and its objects as they were", func(ctx SpecContext) {
		before, err := create(ctx, crd, "cog")
		Expect(err).NotTo(HaveOccurred())
		installed := &gatetest.CRD{}
		Expect(server.Client.Get(ctx, client.ObjectKeyFromObject(crd), installed)).To(Succeed())

		repair, err := server.CRDs.Break(ctx, crd)
		Expect(err).NotTo(HaveOccurred())
		for _, version := range []string{"v1", "v2"} {
			Expect(objectsOf(crd, version).Get(ctx, "cog", metav1.GetOptions{})).Error().
				To(MatchError(ContainSubstring("conversion webhook")))
		}

		Expect(repair(ctx)).To(Succeed())
		after, err := objectsOf(crd, "v1").Get(ctx, "cog", metav1.GetOptions{})
		Expect(err).NotTo(HaveOccurred())
		after.SetResourceVersion(before.GetResourceVersion())
		Expect(after).To(Equal(before))
		repaired := &gatetest.CRD{}
		Expect(server.Client.Get(ctx, client.ObjectKeyFromObject(crd), repaired)).To(Succeed())
		Expect(repaired.Spec).To(Equal(installed.Spec))
		Expect(server.CRDs.Remove(ctx, crd)).To(Succeed())
	})

	It("is refused, with the remedy, where it would have no effect or lose data", func(ctx SpecContext) {
		Expect(server.CRDs.Break(ctx, crd)).Error().To(MatchError(ContainSubstring("create one first")))

		hook := gatetest.StartConversionWebhook(nil)
		DeferCleanup(hook.Close)
		hook.Converts(crd)
		Expect(server.CRDs.Install(ctx, crd)).To(Succeed())
		Expect(server.CRDs.Break(ctx, crd)).Error().To(MatchError(ContainSubstring("stop that instead")))
	})
})
