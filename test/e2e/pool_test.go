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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
	"github.com/capaz-project/capaz/v2/test/harness/workload"
)

// poolSite is a site whose cluster has pools.
type poolSite struct {
	site
	objects env.Objects
	nodes   *workload.Cluster

	mu sync.Mutex
	// drained and undrained are the nodes whose instances were deleted, by whether they were cordoned then.
	drained, undrained []string
}

func (s site) withPools(ctx context.Context, cluster string, objects env.Objects) *poolSite {
	GinkgoHelper()
	identity := azuresim.UserAssignedIdentities.ID(azuresim.GroupID(s.subscription, "capz-ci"), "cloud-provider-user-identity")
	Expect(s.Azure.Seed(azuresim.Resource{"id": identity})).To(Succeed())
	p := &poolSite{site: s, objects: objects, nodes: s.startWorkload(ctx, cluster)}
	DeferCleanup(s.Azure.Before(azuresim.Match{Scope: s.subscription, Type: azuresim.ScaleSets, Writes: true}, p.noteDeletion).Lift)
	Expect(s.Apply(ctx, objects...)).To(Succeed())
	return p
}

func (s *poolSite) noteDeletion(r azuresim.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids, _ := r.Body["instanceIds"].([]any)
	for _, instance := range s.Azure.Instances(r.ID) {
		if r.Method != http.MethodDelete && (r.Action != "delete" || !slices.Contains(ids, any(instance.InstanceID))) {
			continue
		}
		var node corev1.Node
		if err := s.nodes.Client.Get(context.Background(), client.ObjectKey{Name: strings.ToLower(instance.ComputerName)}, &node); err == nil && node.Spec.Unschedulable {
			s.drained = append(s.drained, node.Name)
		} else {
			s.undrained = append(s.undrained, instance.ComputerName)
		}
	}
}

func (s *poolSite) expectDrained(count int) {
	GinkgoHelper()
	s.mu.Lock()
	defer s.mu.Unlock()
	Expect(s.undrained).To(BeEmpty())
	Expect(s.drained).To(HaveLen(count))
}

func (s *poolSite) object(kind, name string) *unstructured.Unstructured {
	return s.objects[slices.IndexFunc(s.objects, func(o *unstructured.Unstructured) bool { return stack.Name(o) == kind+"/"+name })].DeepCopy()
}

func (s *poolSite) patch(ctx context.Context, kind, name, spec string) {
	GinkgoHelper()
	Expect(s.Client.Patch(ctx, s.object(kind, name), client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))).To(Succeed())
}

// pause pauses or unpauses a Cluster. Cluster API does not wake the Machines for that, so each is touched.
func (s *poolSite) pause(ctx context.Context, cluster string, paused bool) {
	GinkgoHelper()
	s.patch(ctx, "Cluster", cluster, fmt.Sprintf(`{"paused": %t}`, paused))
	status := map[bool]string{true: "True", false: "False"}[paused]
	seen := ContainElement(And(HaveKeyWithValue("type", "Paused"), HaveKeyWithValue("status", status)))
	Eventually(ctx, s.Objects).WithArguments(s.namespace, "Cluster").
		Should(ConsistOf(HaveField("Object", HaveKeyWithValue("status", HaveKeyWithValue("conditions", seen)))))
	touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/paused":%q}}}`, status)
	for _, machine := range must(s.Objects(ctx, s.namespace, "Machine")) {
		err := s.Client.Patch(ctx, machine, client.RawPatch(types.MergePatchType, touch))
		Expect(client.IgnoreNotFound(err)).To(Succeed())
	}
}

// expectPool waits until Azure, the MachinePool, its Machines and the Nodes agree on this many
// instances, all running, and returns their provider IDs.
func (s *poolSite) expectPool(ctx context.Context, name, scaleSet string, replicas int) (want []string) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		want = nil
		for _, instance := range s.Azure.Instances(scaleSet) {
			want = append(want, "azure://"+scaleSet+"/virtualMachines/"+instance.InstanceID)
		}
		g.Expect(want).To(HaveLen(replicas))
		g.Expect(s.states("AzureMachinePool")(ctx)).To(HaveKeyWithValue("AzureMachinePool/"+name, "Ready"))

		var listed, running, joined []string
		for _, object := range must(s.Objects(ctx, s.namespace, "MachinePool", "Machine")) {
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
		g.Expect(s.nodes.Client.List(ctx, &nodes)).To(Succeed())
		for _, node := range nodes.Items {
			if strings.HasPrefix(node.Spec.ProviderID, "azure://"+scaleSet+"/") {
				joined = append(joined, node.Spec.ProviderID)
			}
		}
		g.Expect([][]string{listed, running, joined}).To(HaveEach(ConsistOf(want)))
	}).WithPolling(time.Second).Should(Succeed())
	return want
}

var _ = Describe("A cluster with pools", Label("pools"), func() {
	scaleSetIn := func(s site, group, name string) string {
		return azuresim.ScaleSets.ID(azuresim.GroupID(s.subscription, group), name)
	}

	DescribeTable("comes up from CAPZ's template, rolls, scales from zero and back, and leaves Azure as it was",
		func(ctx SpecContext, template, pool, scaleSetName, osType string, most int) {
			site := newSite(ctx)
			errorsBefore := sharedStack(ctx).Manager.Errors()
			s := site.withPools(ctx, "demo", site.load(shared.Path("capz", "templates", template)))
			scaleSet := scaleSetIn(site, "demo", scaleSetName)
			scale := func(replicas int) []string {
				GinkgoHelper()
				By(fmt.Sprint("scaling to ", replicas))
				s.patch(ctx, "MachinePool", pool, fmt.Sprintf(`{"replicas": %d}`, replicas))
				return s.expectPool(ctx, pool, scaleSet, replicas)
			}
			old := s.expectPool(ctx, pool, scaleSet, 2)
			Expect(s.Azure.Get(scaleSet).Text("properties.virtualMachineProfile.storageProfile.osDisk.osType")).To(Equal(osType))
			Expect(s.Azure.Instances(scaleSet)).To(HaveEach(HaveField("CustomData", ContainSubstring("kubeadm"))))

			By("rolling")
			s.patch(ctx, "AzureMachinePool", pool, `{"template": {"vmSize": "Standard_D4s_v3"}}`)
			Eventually(ctx, func() []string { return s.expectPool(ctx, pool, scaleSet, 2) }).ShouldNot(ContainElement(BeElementOf(old)))
			s.expectDrained(2)

			scale(0)
			s.Azure.ForgetRequests(s.subscription)
			scale(most)
			scale(0)
			s.expectDrained(4 + most)
			perInstance := azuresim.Match{Type: azuresim.ScaleSetVMs, If: func(r azuresim.Request) bool { return !strings.HasSuffix(r.ID, "/virtualMachines") }}
			Expect(s.Azure.Requests(s.subscription).Matching(perInstance)).NotTo(ContainElement(HaveField("Status", Not(Equal(http.StatusNotFound)))),
				"an instance is read alone only to make sure that it is gone")

			s.deleteCluster(ctx, s.objects)
			Expect(s.Azure.List(s.subscription)).To(HaveEach(HaveKeyWithValue("id", ContainSubstring("/capz-ci"))))
			Eventually(ctx, s.states()).Should(HaveLen(1), "only the identity is left")
			Expect(sharedStack(ctx).Manager.Errors()).To(HaveExactElements(errorsBefore))
		},
		Entry("for Linux", "machinepool.yaml", "demo-mp-0", "demo-mp-0", "Linux", sized(3, 50)),
		Entry("for Windows", "machinepool-windows.yaml", "demo-mp-win", "win-p-win", "Windows", sized(1, 50)),
	)

	It("comes up from the examples, and drains the nodes of a pool however it is deleted", func(ctx SpecContext) {
		site := newSite(ctx)
		s := site.withPools(ctx, "hello", slices.Concat(
			site.load(repo.Path("examples", "identity.yaml"), "[default]", "["+site.namespace+"]", "replace-with-the-client-secret", stack.ClientSecret),
			site.load(repo.Path("examples", "cluster.yaml"), "replicas: 2", "replicas: 0"),
			site.load(repo.Path("examples", "machinepool.yaml"), "replicas: 3", "replicas: 2"),
			site.load(repo.Path("examples", "machinepool.yaml"), "replicas: 3", "replicas: 1", "hello-pool", "other"),
		))
		scaleSet := scaleSetIn(site, "hello", "hello-pool")
		s.expectPool(ctx, "hello-pool", scaleSet, 2)
		s.expectPool(ctx, "other", scaleSetIn(site, "hello", "other"), 1)

		By("leaving the node alone when a copy of an instance's object comes and goes")
		copied := must(s.Objects(ctx, s.namespace, "AzureMachinePoolMachine"))[0]
		copied.SetName("copy")
		copied.SetResourceVersion("")
		copied.SetOwnerReferences(nil)
		Expect(s.Client.Create(ctx, copied)).To(Succeed())
		Eventually(ctx, s.states("AzureMachinePoolMachine")).
			Should(HaveKeyWithValue("AzureMachinePoolMachine/copy", ContainSubstring("NotOwned")))
		Eventually(ctx, s.states("Machine")).Should(HaveKey("Machine/copy"))
		Expect(s.Delete(ctx, copied)).To(Succeed())
		Eventually(ctx, s.states("Machine")).ShouldNot(HaveKey("Machine/copy"))
		var nodes corev1.NodeList
		Expect(s.nodes.Client.List(ctx, &nodes)).To(Succeed())
		Expect(nodes.Items).To(And(HaveLen(4), HaveEach(HaveField("Spec.Unschedulable", false))))

		By("deleting one pool in the foreground, as Argo CD does, and one in the background")
		foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
		// The garbage collector races Cluster API for the MachinePool's dependents. The pause lets it win.
		s.pause(ctx, "hello", true)
		Expect(s.Client.Delete(ctx, s.object("MachinePool", "hello-pool"), foreground)).To(Succeed())
		Expect(s.Delete(ctx, s.object("MachinePool", "other"))).To(Succeed())
		spared := HaveField("GetOwnerReferences()", ConsistOf(HaveField("Kind", "Cluster")))
		Eventually(ctx, s.Objects).WithArguments(s.namespace, "AzureMachinePoolMachine").Should(And(
			HaveEach(HaveField("GetDeletionTimestamp()", BeNil())),
			ConsistOf(spared, spared, HaveField("GetName()", "other-0"))))
		s.pause(ctx, "hello", false)
		Eventually(ctx, s.states("MachinePool", "AzureMachinePool", "AzureMachinePoolMachine")).Should(BeEmpty())
		Eventually(ctx, s.states("Machine")).Should(HaveLen(1), "only the control plane's is left")
		Expect(s.Azure.List(s.subscription, azuresim.ScaleSets)).To(BeEmpty())
		s.expectDrained(3)
		s.deleteCluster(ctx, s.objects)
	})
})
