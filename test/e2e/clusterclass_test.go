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
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("A ClusterClass and its Cluster", Label("clusterclass"), func() {
	var (
		s site
		m *process.Manager
	)
	installCapaz := func(ctx context.Context) {
		Expect(s.InstallCapaz(ctx)).To(Succeed())
		m = must(s.StartManager(ctx, "--reconciler-requeue=1s", "--sync-period=2s"))
	}
	installKubeadm := func(ctx context.Context) {
		Expect(s.InstallClusterAPI(ctx, clusterapi.KubeadmBootstrap, clusterapi.KubeadmControlPlane)).To(Succeed())
	}

	// comeUp creates all that has a CRD, then installs the late provider and adds only its own kinds.
	comeUp := func(ctx context.Context, early, late func(context.Context), lateKinds string) {
		GinkgoHelper()
		bare := bareStack(ctx)
		s = siteAt(bare, "default", azuresim.SubscriptionID)
		Expect(s.InstallClusterAPI(ctx, clusterapi.Core)).To(Succeed())
		early(ctx)
		s.startWorkload(ctx, "demo")
		isLate := func(o *unstructured.Unstructured) bool { return strings.HasPrefix(o.GetKind(), lateKinds) }

		Expect(s.Apply(ctx, slices.DeleteFunc(s.classAndCluster(), isLate)...)).To(Succeed())
		Eventually(ctx, s.Logs[clusterapi.Core.Name].Lines).Should(ContainElement(And(
			ContainSubstring(`controller="clusterclass"`), ContainSubstring("Reconciler error"), ContainSubstring(lateKinds))))
		Expect(s.Azure.Requests("")).To(BeEmpty())

		late(ctx)
		Expect(s.Apply(ctx, only(s.classAndCluster(), isLate)...)).To(Succeed())
		s.expectRunning(ctx, 3)
		Eventually(ctx, s.Objects).WithArguments(s.namespace, "ClusterClass", "Cluster", "AzureCluster", "AzureMachine", "AzureClusterIdentity").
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

		By("changing no spec, however often both controllers look")
		cluster := must(s.Objects(ctx, s.namespace, "Cluster"))[0]
		var last map[string]int64
		Eventually(ctx, func(g Gomega) {
			before := last
			last = s.generations(ctx)
			g.Expect(last).To(Equal(before))
		}).WithPolling(2 * time.Second).Should(Succeed())
		s.Azure.ForgetRequests("")
		Consistently(ctx, func() map[string]int64 {
			touch := fmt.Appendf(nil, `{"metadata": {"annotations": {"example.com/touched": "%d"}}}`, time.Now().UnixNano())
			Expect(s.Client.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, touch))).To(Succeed())
			return s.generations(ctx)
		}).WithTimeout(6 * time.Second).WithPolling(time.Second).Should(Equal(last))
		Eventually(ctx, s.Azure.Requests).WithArguments("").ShouldNot(BeEmpty())
		Expect(s.Azure.Writes("")).To(BeEmpty())

		By("pointing the class at a template for larger workers")
		const was, is = "kind: AzureMachineTemplate\n            name: demo-md-0", "kind: AzureMachineTemplate\n            name: larger"
		larger := only(s.classAndCluster("Standard_D2s_v3", "Standard_D4s_v3"), func(o *unstructured.Unstructured) bool {
			return stack.Name(o) == "AzureMachineTemplate/demo-md-0"
		})[0]
		larger.SetName("larger")
		Expect(s.Apply(ctx, larger, s.classAndCluster(was, is)[0])).To(Succeed())

		Eventually(ctx, func() (sizes []string) {
			for _, vm := range s.Azure.List(s.subscription, azuresim.VirtualMachines) {
				sizes = append(sizes, vm.Text("properties.hardwareProfile.vmSize"))
			}
			return sizes
		}).Should(ConsistOf("Standard_D2s_v3", "Standard_D4s_v3", "Standard_D4s_v3"))
		s.expectRunning(ctx, 3)
		Expect(s.Azure.List(s.subscription, azuresim.NetworkInterfaces)).To(HaveLen(3))
		Expect(s.Azure.List(s.subscription, azuresim.Disks)).To(HaveLen(4))
	})
})

// classAndCluster is CAPZ's kubeadm class, first, then its templates and its Cluster.
func (s site) classAndCluster(edits ...string) env.Objects {
	GinkgoHelper()
	return append(s.load(shared.Path("capz", "templates", "clusterclass.yaml"), edits...), s.load(shared.Path("capz", "templates", "topology.yaml"), edits...)...)
}

func (s site) generations(ctx context.Context) map[string]int64 {
	GinkgoHelper()
	generations := map[string]int64{}
	for _, object := range must(s.Objects(ctx, s.namespace)) {
		generations[stack.Name(object)] = object.GetGeneration()
	}
	return generations
}
