package e2e_test

import (
	"context"
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// aksFixture is a fixture with one AKS cluster, of either API.
type aksFixture struct {
	fixture
	name string
	// kinds are those of the infrastructure, the control plane and the pools.
	kinds   []string
	objects env.Objects
}

// start creates the cluster, and runs its nodes until the spec ends.
func (f *aksFixture) start(ctx context.Context) {
	GinkgoHelper()
	cluster := client.ObjectKey{Namespace: f.namespace, Name: f.name}
	DeferCleanup(must(f.StartAKSWorkload(ctx, cluster, f.subscription)).Stop)
	Expect(f.Apply(ctx, f.objects...)).To(Succeed())
}

func (f *aksFixture) group() string { return azuresim.GroupID(f.subscription, f.name) }

// patch applies a JSON patch to every object of a kind.
func (f *aksFixture) patch(ctx context.Context, kind, path string, value any) {
	GinkgoHelper()
	patch := client.RawPatch(types.JSONPatchType,
		fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %#v}]`, path, value))
	for _, object := range must(f.Objects(ctx, f.namespace, kind)) {
		Eventually(ctx, func() error { return f.Client.Patch(ctx, object, patch) }).Should(Succeed())
	}
}

func (f *aksFixture) touch(ctx context.Context) {
	GinkgoHelper()
	for _, kind := range f.kinds {
		f.patch(ctx, kind, "/metadata/labels/touched", "yes")
	}
}

// values polls one field of every object of a kind.
func (f *aksFixture) values(kind string, path ...string) func(context.Context) ([]any, error) {
	return func(ctx context.Context) (values []any, err error) {
		objects, err := f.Objects(ctx, f.namespace, kind)
		for _, object := range objects {
			value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
			values = append(values, value)
		}
		return values, err
	}
}

// expectNodes waits until Cluster API has found this many nodes in each pool.
func (f *aksFixture) expectNodes(ctx context.Context, nodes ...int) {
	GinkgoHelper()
	var want []any
	for _, n := range nodes {
		want = append(want, HaveLen(n))
	}
	Eventually(ctx, f.values("MachinePool", "status", "nodeRefs")).
		Should(And(HaveEach(Not(BeNil())), HaveExactElements(want...)))
	Eventually(ctx, f.states(f.kinds...)).Should(And(HaveLen(2+len(nodes)), HaveEach("Ready")))
	Eventually(ctx, f.states("Cluster")).Should(ConsistOf("Provisioned"))
}

func (f *aksFixture) expectUpgraded(ctx context.Context, version string) {
	GinkgoHelper()
	poolVersions := func() (versions []string) {
		for _, pool := range f.Azure.List(f.subscription, azuresim.AgentPools) {
			versions = append(versions, pool.Text("properties.currentOrchestratorVersion"))
		}
		return versions
	}
	Eventually(ctx, poolVersions).Should(HaveEach(version))
	Eventually(ctx, f.values(f.kinds[1], "status", "version")).Should(ConsistOf("v" + version))
	Eventually(ctx, f.values("Cluster", "status", "controlPlane", "versions")).
		Should(ConsistOf(ConsistOf(HaveKeyWithValue("version", "v"+version))))
	Expect(f.Azure.Writes(f.subscription)).NotTo(ContainElement(HaveField("Status", http.StatusBadRequest)),
		"a pool was taken past its control plane")
}

// expectGone waits until the cluster has gone, here and in Azure.
func (f *aksFixture) expectGone(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, f.states(append([]string{"Cluster", "MachinePool"}, f.kinds...)...)).Should(BeEmpty())
	Expect(f.Azure.List(f.subscription)).To(BeEmpty())
	Eventually(ctx, f.states("Secret")).ShouldNot(HaveKey("Secret/" + f.name + "-kubeconfig"))
}

func (f *aksFixture) remove(ctx context.Context) {
	GinkgoHelper()
	Expect(f.Delete(ctx, must(f.Objects(ctx, f.namespace, "Cluster"))...)).To(Succeed())
}
