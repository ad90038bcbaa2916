package e2e_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("CAPZ's self-managed templates", Label("templates", "full"), Ordered, ContinueOnFailure, func() {
	var (
		s     *stack.Stack
		names []string
	)

	BeforeAll(func(ctx SpecContext) {
		for _, path := range must(filepath.Glob(shared.Path("capz", "templates", "*.yaml"))) {
			name := strings.TrimSuffix(filepath.Base(path), ".yaml")
			// The topology is the Cluster of both classes.
			if !strings.HasPrefix(name, "aks") && !strings.HasPrefix(name, "machinepool") && name != "topology" {
				names = append(names, name)
			}
		}
		s = bareStack(ctx)
		Expect(s.InstallCapaz(ctx)).To(Succeed())
		Expect(s.InstallClusterAPI(ctx)).To(Succeed())
	})

	// The clusters of an entry go through each step together, since much of a step is waiting.
	DescribeTable("come up, can be applied again, and go", func(ctx SpecContext, gates string, internalBalancer bool) {
		m := must(s.StartManager(ctx, "--reconciler-requeue=1s", "--feature-gates="+gates))
		DeferCleanup(m.Stop)
		var clusters templateFixtures
		for _, name := range names {
			if strings.HasSuffix(name, "apiserver-ilb") == internalBalancer {
				clusters = append(clusters, newTemplateFixture(ctx, s, name))
			}
		}
		before := s.Azure.Snapshot("")

		By("creating half of them client-side, and half server-side")
		half := len(clusters) / 2
		Expect(half).NotTo(BeZero(), "each way of applying needs a template")
		kubectlApply(ctx, s, clusters[:half].objects())
		kubectlApply(ctx, s, clusters[half:].objects(), "--server-side")
		clusters.expectBuilt(ctx, s)

		s.Azure.ForgetRequests("")
		expectNoChange := func() {
			GinkgoHelper()
			clusters.expectBuilt(ctx, s)
			Consistently(ctx, s.Azure.Writes).WithArguments("").WithTimeout(2 * time.Second).Should(BeEmpty())
		}
		By("applying all again, client-side")
		kubectlApply(ctx, s, clusters.objects())
		expectNoChange()

		By("applying all again, server-side")
		kubectlApply(ctx, s, clusters.objects().Where(isAzure), "--server-side")
		// Cluster API's v1beta1 kinds conflict with their own client-side apply, as conversion rewrites references.
		kubectlApply(ctx, s, slices.DeleteFunc(clusters.objects(), isAzure), "--server-side", "--force-conflicts")
		expectNoChange()

		By("deleting the Clusters")
		Expect(s.Delete(ctx, clusters.objects().OfKind("Cluster")...)).To(Succeed())
		Eventually(ctx, clusters.left).WithArguments(s).
			WithPolling(time.Second).WithTimeout(templatesTimeout).Should(BeEmpty())
		Expect(s.Azure.Snapshot("").Diff(before)).To(BeEmpty())
		Expect(m.Errors()).To(BeEmpty())
	},
		Entry("with a second, internal load balancer", "APIServerILB=true", true),
		Entry("all others", "EdgeZone=true", false),
	)
})

// templatesTimeout allows for Cluster API's work on some thirty machines.
const templatesTimeout = 3 * env.Timeout

// oneWorker is an edit that fills in the templates' count of workers anew, to spare Cluster API work.
var oneWorker = []string{"replicas: 2", "replicas: 1"}

// templateFixture is the cluster of one template.
type templateFixture struct {
	fixture
	objects  env.Objects
	machines int
}

func newTemplateFixture(ctx context.Context, s *stack.Stack, name string) templateFixture {
	GinkgoHelper()
	f := templateFixture{
		fixture:  fixture{Stack: s, namespace: must(s.NewNamespace(ctx, name)), subscription: string(uuid.NewUUID())},
		machines: 2,
	}
	switch name {
	case "clusterclass":
		f.objects = f.classAndCluster(oneWorker...)
	case "clusterclass-rke2":
		f.objects = f.rke2UnderKubeadm()
	default:
		// A DNS label can be taken only once in a region.
		f.objects = f.template(name, append(oneWorker, "demo-abc123", name)...)
	}
	if strings.HasPrefix(name, "windows") {
		f.machines = 3
	}
	f.seedNodeIdentity()
	f.startWorkload(ctx, "demo")
	return f
}

// rke2UnderKubeadm puts the Azure kinds of the RKE2 class in the kubeadm class, and patches in what they leave out.
func (f fixture) rke2UnderKubeadm() env.Objects {
	GinkgoHelper()
	patches := fmt.Sprintf(`
  patches:
  - name: left-out
    definitions:
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate,
        matchResources: {infrastructureCluster: true}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/subscriptionID, value: %q}
      - {op: add, path: /spec/template/spec/location, value: westus2}
      - {op: add, path: /spec/template/spec/resourceGroup, value: rke2}
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate,
        matchResources: {controlPlane: true, machineDeploymentClass: {names: [demo-worker]}}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/vmSize, value: Standard_D2s_v3}
`, f.subscription)
	rke2 := f.template("clusterclass-rke2", "name: demo-worker", "name: demo-md-0")
	kubeadm := f.classAndCluster(append(oneWorker, "\n  patches:\n", patches)...)
	return append(rke2.Where(isAzure), slices.DeleteFunc(kubeadm, isAzure)...)
}

func isAzure(o *unstructured.Unstructured) bool { return strings.HasPrefix(o.GetKind(), "Azure") }

type templateFixtures []templateFixture

func (all templateFixtures) objects() (objects env.Objects) {
	for _, f := range all {
		objects = append(objects, f.objects...)
	}
	return objects
}

// expectBuilt waits until each AzureCluster and all its AzureMachines are ready at their latest generation.
func (all templateFixtures) expectBuilt(ctx context.Context, s *stack.Stack) {
	GinkgoHelper()
	Eventually(ctx, func(ctx context.Context) (string, error) {
		objects, err := s.Objects(ctx, metav1.NamespaceAll, "AzureCluster", "AzureMachine")
		var lacking strings.Builder
		for _, f := range all {
			ready := objects.Where(func(o *unstructured.Unstructured) bool {
				return o.GetNamespace() == f.namespace && stack.State(o) == "Ready" && isObserved(o)
			})
			if len(ready) != 1+f.machines {
				fmt.Fprintf(&lacking, "%s has %d of %d; ", f.namespace, len(ready), 1+f.machines)
			}
		}
		return lacking.String(), err
	}).WithPolling(time.Second).WithTimeout(templatesTimeout).Should(BeEmpty())
}

func isObserved(o *unstructured.Unstructured) bool {
	observed, _, _ := unstructured.NestedInt64(o.Object, "status", "observedGeneration")
	return observed == o.GetGeneration()
}

// left lists what must go with a Cluster and is still there.
func (all templateFixtures) left(ctx context.Context, s *stack.Stack) (names []string, err error) {
	objects, err := s.Objects(ctx, metav1.NamespaceAll, "Cluster", "AzureCluster", "AzureMachine")
	for _, object := range objects {
		if slices.ContainsFunc(all, func(f templateFixture) bool { return f.namespace == object.GetNamespace() }) {
			names = append(names, object.GetNamespace()+" "+stack.Name(object)+" "+stack.State(object))
		}
	}
	return names, err
}
