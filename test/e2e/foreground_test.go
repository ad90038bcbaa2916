package e2e_test

import (
	"context"
	"net/http"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

var _ = It("A MachineDeployment deleted in the foreground is drained first", Label("full"), func(ctx SpecContext) {
	f := newPoolFixture(ctx)
	f.create(ctx, "hello", f.example("identity"), f.example("cluster", "replicas: 2", "replicas: 1"))
	f.expectRunning(ctx, 2)
	cordoned := make(chan bool, 1)
	vmDeletion := azuresim.Match{
		Scope: f.subscription, Type: azuresim.VirtualMachines, Method: http.MethodDelete, Times: 1,
	}
	f.Azure.Before(vmDeletion, func(r azuresim.Request) {
		var node corev1.Node
		err := f.nodes.Client.Get(context.Background(), client.ObjectKey{Name: path.Base(r.ID)}, &node)
		cordoned <- err == nil && node.Spec.Unschedulable
	})

	// The garbage collector races Cluster API for the dependents. The pause lets it win.
	f.pause(ctx, "hello", true)
	foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
	Expect(f.Client.Delete(ctx, f.object("MachineDeployment", "hello-workers"), foreground)).To(Succeed())
	Eventually(ctx, f.Objects).WithArguments(f.namespace, "AzureMachine").Should(ContainElement(And(
		HaveField("GetOwnerReferences()", ConsistOf(HaveField("Kind", "Cluster"))),
		HaveField("GetDeletionTimestamp()", BeNil()))))
	f.pause(ctx, "hello", false)

	Eventually(ctx, cordoned).Should(Receive(BeTrue()))
	Eventually(ctx, f.states("Machine", "AzureMachine")).Should(HaveLen(2), "only the control plane's are left")
	f.deleteCluster(ctx, f.objects)
	Expect(f.Azure.List(f.subscription, azuresim.VirtualMachines)).To(BeEmpty())
})
