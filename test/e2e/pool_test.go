package e2e_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = Describe("A cluster with pools", Label("pools"), func() {
	DescribeTable("comes up from CAPZ's template, rolls, scales from zero and back, and leaves Azure as it was",
		func(ctx SpecContext, template, pool, scaleSetName, osType string, most int) {
			f := newPoolFixture(ctx)
			errorsBefore := sharedSuite(ctx).Manager.Errors()
			f.create(ctx, "demo", f.template(template))
			scaleSet := f.scaleSet("demo", scaleSetName)
			scale := func(replicas int) []string {
				GinkgoHelper()
				By(fmt.Sprint("scaling to ", replicas))
				f.patch(ctx, "MachinePool", pool, fmt.Sprintf(`{"replicas": %d}`, replicas))
				return f.expectPool(ctx, pool, scaleSet, replicas)
			}
			old := f.expectPool(ctx, pool, scaleSet, 2)
			Expect(f.Azure.Get(scaleSet).Text("properties.virtualMachineProfile.storageProfile.osDisk.osType")).
				To(Equal(osType))
			Expect(f.Azure.Instances(scaleSet)).To(HaveEach(HaveField("CustomData", ContainSubstring("kubeadm"))))

			By("rolling")
			f.patch(ctx, "AzureMachinePool", pool, `{"template": {"vmSize": "Standard_D4s_v3"}}`)
			Eventually(ctx, func() []string { return f.expectPool(ctx, pool, scaleSet, 2) }).
				ShouldNot(ContainElement(BeElementOf(old)))
			f.expectDrained(2)

			scale(0)
			f.Azure.ForgetRequests(f.subscription)
			scale(most)
			scale(0)
			f.expectDrained(4 + most)
			perInstance := azuresim.Match{
				Type: azuresim.ScaleSetVMs,
				If:   func(r azuresim.Request) bool { return !strings.HasSuffix(r.ID, "/virtualMachines") },
			}
			found := HaveField("Status", Not(Equal(http.StatusNotFound)))
			Expect(f.Azure.Requests(f.subscription).Matching(perInstance)).NotTo(ContainElement(found),
				"an instance is read alone only to make sure that it is gone")

			f.deleteCluster(ctx, f.objects)
			Expect(f.Azure.List(f.subscription)).To(HaveEach(HaveKeyWithValue("id", ContainSubstring("/capz-ci"))))
			Eventually(ctx, f.states()).Should(HaveLen(1), "only the identity is left")
			Expect(sharedSuite(ctx).Manager.Errors()).To(HaveExactElements(errorsBefore))
		},
		Entry("with 3 Linux nodes", "machinepool", "demo-mp-0", "demo-mp-0", "Linux", 3),
		Entry("with 50 Linux nodes", Label("full"), "machinepool", "demo-mp-0", "demo-mp-0", "Linux", 50),
		Entry("with 50 Windows nodes", Label("full"), "machinepool-windows", "demo-mp-win", "win-p-win", "Windows", 50),
	)

	It("comes up from the examples, and drains a pool however it is deleted", Label("full"), func(ctx SpecContext) {
		f := newPoolFixture(ctx)
		f.create(ctx, "hello",
			f.example("identity"),
			f.example("cluster", "replicas: 2", "replicas: 0"),
			f.example("machinepool", "replicas: 3", "replicas: 2"),
			f.example("machinepool", "replicas: 3", "replicas: 1", "hello-pool", "other"),
		)
		scaleSet := f.scaleSet("hello", "hello-pool")
		f.expectPool(ctx, "hello-pool", scaleSet, 2)
		f.expectPool(ctx, "other", f.scaleSet("hello", "other"), 1)

		By("leaving the node alone when a copy of an instance's object comes and goes")
		copied := must(f.Objects(ctx, f.namespace, "AzureMachinePoolMachine"))[0]
		copied.SetName("copy")
		copied.SetResourceVersion("")
		copied.SetOwnerReferences(nil)
		Expect(f.Client.Create(ctx, copied)).To(Succeed())
		Eventually(ctx, f.states("AzureMachinePoolMachine")).
			Should(HaveKeyWithValue("AzureMachinePoolMachine/copy", ContainSubstring("NotOwned")))
		Eventually(ctx, f.states("Machine")).Should(HaveKey("Machine/copy"))
		Expect(f.Delete(ctx, copied)).To(Succeed())
		Eventually(ctx, f.states("Machine")).ShouldNot(HaveKey("Machine/copy"))
		var nodes corev1.NodeList
		Expect(f.nodes.Client.List(ctx, &nodes)).To(Succeed())
		Expect(nodes.Items).To(And(HaveLen(4), HaveEach(HaveField("Spec.Unschedulable", false))))

		By("deleting one pool in the foreground, as Argo CD does, and one in the background")
		foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
		// The garbage collector races Cluster API for the MachinePool's dependents. The pause lets it win.
		f.pause(ctx, "hello", true)
		Expect(f.Client.Delete(ctx, f.object("MachinePool", "hello-pool"), foreground)).To(Succeed())
		Expect(f.Delete(ctx, f.object("MachinePool", "other"))).To(Succeed())
		spared := HaveField("GetOwnerReferences()", ConsistOf(HaveField("Kind", "Cluster")))
		Eventually(ctx, f.Objects).WithArguments(f.namespace, "AzureMachinePoolMachine").Should(And(
			HaveEach(HaveField("GetDeletionTimestamp()", BeNil())),
			ConsistOf(spared, spared, HaveField("GetName()", "other-0"))))
		f.pause(ctx, "hello", false)
		Eventually(ctx, f.states("MachinePool", "AzureMachinePool", "AzureMachinePoolMachine")).Should(BeEmpty())
		Eventually(ctx, f.states("Machine")).Should(HaveLen(1), "only the control plane's is left")
		Expect(f.Azure.List(f.subscription, azuresim.ScaleSets)).To(BeEmpty())
		f.expectDrained(3)
		f.deleteCluster(ctx, f.objects)
	})
})
