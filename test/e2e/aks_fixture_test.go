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

// aksSite is a site with one AKS cluster, of either API.
type aksSite struct {
	site
	name string
	// kinds are those of the infrastructure, the control plane and the pools.
	kinds   []string
	objects env.Objects
}

func (s *aksSite) start(ctx context.Context) {
	GinkgoHelper()
	DeferCleanup(must(s.StartAKSWorkload(ctx, client.ObjectKey{Namespace: s.namespace, Name: s.name}, s.subscription)).Stop)
	Expect(s.Apply(ctx, s.objects...)).To(Succeed())
}

// startTogether starts clusters of one name with a single API server for all their nodes, to spare the machine.
func startTogether(ctx context.Context, sites ...*aksSite) {
	GinkgoHelper()
	first := sites[0]
	DeferCleanup(must(first.StartAKSWorkload(ctx, client.ObjectKey{Namespace: first.namespace, Name: first.name}, "")).Stop)
	DeferCleanup(first.Azure.SetAPIServer, "", azuresim.APIServer{})
	for _, s := range sites {
		Expect(s.Apply(ctx, s.objects...)).To(Succeed())
	}
}

func (s *aksSite) group() string { return azuresim.GroupID(s.subscription, s.name) }

// patch applies a JSON patch to every object of a kind.
func (s *aksSite) patch(ctx context.Context, kind, path string, value any) {
	GinkgoHelper()
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %#v}]`, path, value))
	for _, object := range must(s.Objects(ctx, s.namespace, kind)) {
		Eventually(ctx, func() error { return s.Client.Patch(ctx, object, patch) }).Should(Succeed())
	}
}

func (s *aksSite) touch(ctx context.Context) {
	GinkgoHelper()
	for _, kind := range s.kinds {
		s.patch(ctx, kind, "/metadata/labels/touched", "yes")
	}
}

// values polls one field of every object of a kind.
func (s *aksSite) values(kind string, path ...string) func(context.Context) ([]any, error) {
	return func(ctx context.Context) (values []any, err error) {
		objects, err := s.Objects(ctx, s.namespace, kind)
		for _, object := range objects {
			value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
			values = append(values, value)
		}
		return values, err
	}
}

// expectNodes waits until Cluster API has found this many nodes in each pool.
func (s *aksSite) expectNodes(ctx context.Context, nodes ...int) {
	GinkgoHelper()
	var want []any
	for _, n := range nodes {
		want = append(want, HaveLen(n))
	}
	Eventually(ctx, s.values("MachinePool", "status", "nodeRefs")).Should(And(HaveEach(Not(BeNil())), HaveExactElements(want...)))
	Eventually(ctx, s.states(s.kinds...)).Should(And(HaveLen(2+len(nodes)), HaveEach("Ready")))
	Eventually(ctx, s.states("Cluster")).Should(ConsistOf("Provisioned"))
}

func (s *aksSite) expectUpgraded(ctx context.Context, version string) {
	GinkgoHelper()
	Eventually(ctx, func() []azuresim.Resource { return s.Azure.List(s.subscription, azuresim.AgentPools) }).
		Should(HaveEach(WithTransform(func(pool azuresim.Resource) string { return pool.Text("properties.currentOrchestratorVersion") }, Equal(version))))
	Eventually(ctx, s.values(s.kinds[1], "status", "version")).Should(ConsistOf("v" + version))
	Expect(s.Azure.Writes(s.subscription)).NotTo(ContainElement(HaveField("Status", http.StatusBadRequest)), "a pool was taken past its control plane")
}

// expectEnd waits until the cluster has gone, here and in Azure.
func (s *aksSite) expectEnd(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, s.states(append([]string{"Cluster", "MachinePool"}, s.kinds...)...)).Should(BeEmpty())
	Expect(s.Azure.List(s.subscription)).To(BeEmpty())
	Eventually(ctx, s.states("Secret")).ShouldNot(HaveKey("Secret/" + s.name + "-kubeconfig"))
}

func (s *aksSite) remove(ctx context.Context) {
	GinkgoHelper()
	Expect(s.Delete(ctx, must(s.Objects(ctx, s.namespace, "Cluster"))...)).To(Succeed())
}
