package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/workload"
)

// poolFixture is a fixture whose cluster has pools.
type poolFixture struct {
	fixture
	objects env.Objects
	nodes   *workload.Cluster

	mu sync.Mutex
	// drained and undrained are the nodes whose instances were deleted, by whether they were cordoned then.
	drained, undrained []string
}

func newPoolFixture(ctx context.Context) *poolFixture {
	GinkgoHelper()
	return &poolFixture{fixture: newFixture(ctx)}
}

// create applies the manifests of the named Cluster, and runs its nodes until the spec ends.
func (f *poolFixture) create(ctx context.Context, cluster string, manifests ...env.Objects) {
	GinkgoHelper()
	f.seedNodeIdentity()
	f.objects = slices.Concat(manifests...)
	f.nodes = f.startWorkload(ctx, cluster)
	scaleSetWrites := azuresim.Match{Scope: f.subscription, Type: azuresim.ScaleSets, Writes: true}
	DeferCleanup(f.Azure.Before(scaleSetWrites, f.noteDeletion).Lift)
	Expect(f.Apply(ctx, f.objects...)).To(Succeed())
}

func (f *poolFixture) scaleSet(group, name string) string {
	return azuresim.ScaleSets.ID(azuresim.GroupID(f.subscription, group), name)
}

func (f *poolFixture) noteDeletion(r azuresim.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ids, _ := r.Body["instanceIds"].([]any)
	for _, instance := range f.Azure.Instances(r.ID) {
		if r.Method != http.MethodDelete && (r.Action != "delete" || !slices.Contains(ids, any(instance.InstanceID))) {
			continue
		}
		var node corev1.Node
		name := client.ObjectKey{Name: strings.ToLower(instance.ComputerName)}
		if err := f.nodes.Client.Get(context.Background(), name, &node); err == nil && node.Spec.Unschedulable {
			f.drained = append(f.drained, node.Name)
		} else {
			f.undrained = append(f.undrained, instance.ComputerName)
		}
	}
}

func (f *poolFixture) expectDrained(count int) {
	GinkgoHelper()
	f.mu.Lock()
	defer f.mu.Unlock()
	Expect(f.undrained).To(BeEmpty())
	Expect(f.drained).To(HaveLen(count))
}

func (f *poolFixture) object(kind, name string) *unstructured.Unstructured {
	named := func(o *unstructured.Unstructured) bool { return o.GetName() == name }
	return f.objects.OfKind(kind).Where(named)[0].DeepCopy()
}

func (f *poolFixture) patch(ctx context.Context, kind, name, spec string) {
	GinkgoHelper()
	Expect(f.Client.Patch(ctx, f.object(kind, name),
		client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))).To(Succeed())
}

// pause pauses or unpauses a Cluster. Cluster API does not requeue the Machines for that, so each is touched.
func (f *poolFixture) pause(ctx context.Context, cluster string, paused bool) {
	GinkgoHelper()
	f.patch(ctx, "Cluster", cluster, fmt.Sprintf(`{"paused": %t}`, paused))
	status := map[bool]string{true: "True", false: "False"}[paused]
	seen := ContainElement(And(HaveKeyWithValue("type", "Paused"), HaveKeyWithValue("status", status)))
	Eventually(ctx, f.Objects).WithArguments(f.namespace, "Cluster").
		Should(ConsistOf(HaveField("Object", HaveKeyWithValue("status", HaveKeyWithValue("conditions", seen)))))
	touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/paused":%q}}}`, status)
	for _, machine := range must(f.Objects(ctx, f.namespace, "Machine")) {
		err := f.Client.Patch(ctx, machine, client.RawPatch(types.MergePatchType, touch))
		Expect(client.IgnoreNotFound(err)).To(Succeed())
	}
}

// expectPool waits until Azure, the MachinePool, its Machines and the Nodes agree on this many
// instances, all running, and returns their provider IDs.
func (f *poolFixture) expectPool(ctx context.Context, name, scaleSet string, replicas int) (want []string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		want = nil
		for _, instance := range f.Azure.Instances(scaleSet) {
			want = append(want, "azure://"+scaleSet+"/virtualMachines/"+instance.InstanceID)
		}
		g.Expect(want).To(HaveLen(replicas))
		g.Expect(f.states("AzureMachinePool")(ctx)).To(HaveKeyWithValue("AzureMachinePool/"+name, "Ready"))

		var listed, running, joined []string
		for _, object := range must(f.Objects(ctx, f.namespace, "MachinePool", "Machine")) {
			if object.GetName() == name {
				listed, _, _ = unstructured.NestedStringSlice(object.Object, "spec", "providerIDList")
				g.Expect(object.Object["status"]).To(HaveKeyWithValue("readyReplicas", BeEquivalentTo(replicas)))
			} else if object.GetLabels()["cluster.x-k8s.io/pool-name"] == name {
				id, _, _ := unstructured.NestedString(object.Object, "spec", "providerID")
				running = append(running, id)
				g.Expect(stack.State(object)).To(Equal("Running"))
			}
		}
		var nodes corev1.NodeList
		g.Expect(f.nodes.Client.List(ctx, &nodes)).To(Succeed())
		for _, node := range nodes.Items {
			if strings.HasPrefix(node.Spec.ProviderID, "azure://"+scaleSet+"/") {
				joined = append(joined, node.Spec.ProviderID)
			}
		}
		g.Expect([][]string{listed, running, joined}).To(HaveEach(ConsistOf(want)))
	}).WithPolling(time.Second).Should(Succeed())
	return want
}
