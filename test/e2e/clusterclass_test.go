package e2e_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/clusterapi"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/process"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A ClusterClass and its Cluster", Label("clusterclass", "full"), func() {
	var (
		f fixture
		m *process.Manager
	)
	installCapaz := func(ctx context.Context) {
		Expect(f.InstallCapaz(ctx)).To(Succeed())
		m = must(f.StartManager(ctx, "--reconciler-requeue=1s", "--sync-period=2s"))
	}
	installKubeadm := func(ctx context.Context) {
		Expect(f.InstallClusterAPI(ctx, clusterapi.KubeadmBootstrap, clusterapi.KubeadmControlPlane)).To(Succeed())
	}

	// comeUp creates all that has a CRD, then installs the late provider and adds only its own kinds.
	comeUp := func(ctx context.Context, early, late func(context.Context), lateKinds string) {
		GinkgoHelper()
		f = fixtureAt(bareStack(ctx), "default", azuresim.SubscriptionID)
		Expect(f.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		early(ctx)
		f.startWorkload(ctx, "demo")
		isLate := func(o *unstructured.Unstructured) bool { return strings.HasPrefix(o.GetKind(), lateKinds) }

		Expect(f.Apply(ctx, slices.DeleteFunc(f.classAndCluster(), isLate)...)).To(Succeed())
		Eventually(ctx, f.Logs[clusterapi.Core.Name].Lines).Should(ContainElement(And(
			ContainSubstring(`controller="clusterclass"`), ContainSubstring("Reconciler error"),
			ContainSubstring(lateKinds))))
		Expect(f.Azure.Requests("")).To(BeEmpty())

		late(ctx)
		Expect(f.Apply(ctx, f.classAndCluster().Where(isLate)...)).To(Succeed())
		f.expectRunning(ctx, 3)
		Eventually(ctx, f.Objects).
			WithArguments(f.namespace,
				"ClusterClass", "Cluster", "AzureCluster", "AzureMachine", "AzureClusterIdentity").
			Should(HaveEach(Satisfy(isObserved)))
	}
	AfterEach(func() {
		if m != nil {
			Expect(m.Errors()).To(BeEmpty())
		}
	})

	It("come up untouched when the kubeadm providers are late", func(ctx SpecContext) {
		comeUp(ctx, installCapaz, installKubeadm, "Kubeadm")
	})

	It("come up untouched when capaz is late, come to rest, and roll when a template changes", func(ctx SpecContext) {
		comeUp(ctx, installKubeadm, installCapaz, "Azure")

		By("changing no spec, however often both controllers reconcile")
		cluster := must(f.Objects(ctx, f.namespace, "Cluster"))[0]
		var last map[string]int64
		Eventually(ctx, func(g Gomega) {
			before := last
			last = f.generations(ctx)
			g.Expect(last).To(Equal(before))
		}).WithPolling(2 * time.Second).Should(Succeed())
		f.Azure.ForgetRequests("")
		Consistently(ctx, func() map[string]int64 {
			touch := fmt.Appendf(nil,
				`{"metadata": {"annotations": {"example.com/touched": "%d"}}}`, time.Now().UnixNano())
			Expect(f.Client.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, touch))).To(Succeed())
			return f.generations(ctx)
		}).WithTimeout(6 * time.Second).WithPolling(time.Second).Should(Equal(last))
		Eventually(ctx, f.Azure.Requests).WithArguments("").ShouldNot(BeEmpty())
		Expect(f.Azure.Writes("")).To(BeEmpty())
		Expect(must(f.Objects(ctx, f.namespace, "AzureCluster"))[0].Object).To(HaveKeyWithValue("spec",
			HaveKeyWithValue("networkSpec", HaveKeyWithValue("subnets", HaveEach(And(
				HaveKey("cidrBlocks"), HaveKeyWithValue("securityGroup", HaveKey("name"))))))))

		By("pointing the class at a template for larger workers")
		const reference = "kind: AzureMachineTemplate\n            name: "
		resized := f.classAndCluster("Standard_D2s_v3", "Standard_D4s_v3")
		larger := resized.Where(func(o *unstructured.Unstructured) bool {
			return stack.Name(o) == "AzureMachineTemplate/demo-md-0"
		})[0]
		larger.SetName("larger")
		Expect(f.Apply(ctx, larger, f.classAndCluster(reference+"demo-md-0", reference+"larger")[0])).To(Succeed())

		Eventually(ctx, func() (sizes []string) {
			for _, vm := range f.Azure.List(f.subscription, azuresim.VirtualMachines) {
				sizes = append(sizes, vm.Text("properties.hardwareProfile.vmSize"))
			}
			return sizes
		}).Should(ConsistOf("Standard_D2s_v3", "Standard_D4s_v3", "Standard_D4s_v3"))
		f.expectRunning(ctx, 3)
		Expect(f.Azure.List(f.subscription, azuresim.NetworkInterfaces)).To(HaveLen(3))
		Expect(f.Azure.List(f.subscription, azuresim.Disks)).To(HaveLen(4))
	})
})

// classAndCluster returns CAPZ's kubeadm class, then its templates and its Cluster.
func (f fixture) classAndCluster(edits ...string) env.Objects {
	GinkgoHelper()
	return append(f.template("clusterclass", edits...), f.template("topology", edits...)...)
}

func (f fixture) generations(ctx context.Context) map[string]int64 {
	GinkgoHelper()
	generations := map[string]int64{}
	for _, object := range must(f.Objects(ctx, f.namespace)) {
		generations[stack.Name(object)] = object.GetGeneration()
	}
	return generations
}
