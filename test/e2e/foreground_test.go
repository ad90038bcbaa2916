package e2e_test

import (
	"context"
	"net/http"
	"path"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = It("A MachineDeployment that is deleted in the foreground has its node drained first", func(ctx SpecContext) {
	site := newSite(ctx)
	s := site.withPools(ctx, "hello", slices.Concat(
		site.load(repo.Path("examples", "identity.yaml"),
			"[default]", "["+site.namespace+"]", "replace-with-the-client-secret", stack.ClientSecret),
		site.load(repo.Path("examples", "cluster.yaml"), "replicas: 2", "replicas: 1"),
	))
	s.expectRunning(ctx, 2)
	cordoned := make(chan bool, 1)
	vmDeletion := azuresim.Match{
		Scope: s.subscription, Type: azuresim.VirtualMachines, Method: http.MethodDelete, Times: 1,
	}
	s.Azure.Before(vmDeletion, func(r azuresim.Request) {
		var node corev1.Node
		err := s.nodes.Client.Get(context.Background(), client.ObjectKey{Name: path.Base(r.ID)}, &node)
		cordoned <- err == nil && node.Spec.Unschedulable
	})

	// The garbage collector races Cluster API for the dependents. The pause lets it win.
	s.pause(ctx, "hello", true)
	foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
	Expect(s.Client.Delete(ctx, s.object("MachineDeployment", "hello-workers"), foreground)).To(Succeed())
	Eventually(ctx, s.Objects).WithArguments(s.namespace, "AzureMachine").Should(ContainElement(And(
		HaveField("GetOwnerReferences()", ConsistOf(HaveField("Kind", "Cluster"))),
		HaveField("GetDeletionTimestamp()", BeNil()))))
	s.pause(ctx, "hello", false)

	Eventually(ctx, cordoned).Should(Receive(BeTrue()))
	Eventually(ctx, s.states("Machine", "AzureMachine")).Should(HaveLen(2), "only the control plane's are left")
	s.deleteCluster(ctx, s.objects)
	Expect(s.Azure.List(s.subscription, azuresim.VirtualMachines)).To(BeEmpty())
})
