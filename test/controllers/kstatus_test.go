package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("To kstatus, which Flux uses,", func() {
	verdict := func(obj client.Object) func() kstatus.Status {
		return func() kstatus.Status {
			stored := &unstructured.Unstructured{}
			stored.SetGroupVersionKind(fixture.Must(s.Client.GroupVersionKindFor(obj)))
			Expect(s.Client.Get(ctx, client.ObjectKeyFromObject(obj), stored)).To(Succeed())
			return fixture.Must(kstatus.Compute(stored)).Status
		}
	}
	expect := func(want kstatus.Status, objects ...client.Object) {
		GinkgoHelper()
		for _, obj := range objects {
			Expect(verdict(obj)()).To(Equal(want), "%T", obj)
		}
	}

	Specify("an object is current only while Azure matches it", func() {
		var cluster *infrav1.AzureCluster
		var machine *infrav1.AzureMachine
		balancer := azure.Hold(requests(http.MethodPut, azuresim.LoadBalancers))
		vm := azure.Hold(requests(http.MethodPut, azuresim.VirtualMachines))
		s.WhileStopped(func() {
			cluster = s.Cluster("")
			machine = s.Worker("demo-0", "")
			s.Patch(s.Identity, "spec: {allowedNamespaces: {list: [%s]}}", s.Namespace)
			expect(kstatus.InProgressStatus, cluster, machine, s.Identity)
		})
		Eventually(balancer.Hits).ShouldNot(BeZero())
		Consistently(verdict(cluster)).Should(Equal(kstatus.InProgressStatus))
		balancer.Lift()
		Eventually(vm.Hits).ShouldNot(BeZero())
		Consistently(verdict(machine)).Should(Equal(kstatus.InProgressStatus))
		vm.Lift()
		s.ExpectReady(cluster, machine, s.Identity)
		expect(kstatus.CurrentStatus, cluster, machine, s.Identity)

		By("staying current through a pause, until it is edited")
		s.Patch(s.Owner("Cluster", "demo"), "spec: {paused: true}")
		Eventually(s.Condition(cluster, "Paused")).Should(fixture.BeTrueCondition())
		Eventually(s.Condition(machine, "Paused")).Should(fixture.BeTrueCondition())
		expect(kstatus.CurrentStatus, cluster, machine)
		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		Consistently(verdict(cluster)).Should(Equal(kstatus.InProgressStatus))

		s.Patch(s.Owner("Cluster", "demo"), "spec: {paused: false}")
		Eventually(verdict(cluster)).Should(Equal(kstatus.CurrentStatus))
		Expect(azure.Get(s.Group()).Tags()).To(HaveKeyWithValue("team", "blue"))
	})

	Specify("an externally managed cluster is current once its manager says that it is ready", func() {
		cluster := s.AzureCluster(s.OwningCluster(), "metadata: {annotations: {cluster.x-k8s.io/managed-by: ''}}")
		Consistently(verdict(cluster)).Should(Equal(kstatus.InProgressStatus))

		s.PatchStatus(cluster, "{ready: true}")
		Eventually(verdict(cluster)).Should(Equal(kstatus.CurrentStatus))

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		expect(kstatus.CurrentStatus, cluster)
		Consistently(func() string { return fixture.Fresh(s, cluster).ResourceVersion }).
			Should(Equal(cluster.ResourceVersion))
		Expect(cluster.Status.Ready).To(BeTrue())
	})
})
