package e2e_test

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/shared"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// sampledTemplates are the least alike. Other specs build the default one and the ClusterClass, and test/cli/plan plans them all.
var sampledTemplates = []string{"private", "windows-apiserver-ilb"}

var _ = Describe("CAPZ's self-managed templates", Label("templates"), Ordered, ContinueOnFailure, func() {
	var (
		s          *stack.Stack
		names      []string
		kubeconfig corev1.Secret
	)

	BeforeAll(func(ctx SpecContext) {
		for _, path := range must(filepath.Glob(shared.Path("capz", "templates", "*.yaml"))) {
			name := strings.TrimSuffix(filepath.Base(path), ".yaml")
			// The topology is the Cluster of both classes.
			selfManaged := !strings.HasPrefix(name, "aks") && !strings.HasPrefix(name, "machinepool") && name != "topology"
			if selfManaged && (full || slices.Contains(sampledTemplates, name)) {
				names = append(names, name)
			}
		}
		s = bareStack(ctx)
		Expect(s.InstallCapaz(ctx)).To(Succeed())
		Expect(s.InstallClusterAPI(ctx)).To(Succeed())
		// Every cluster is named demo, and one API server has the nodes of all.
		must(s.StartWorkload(ctx, client.ObjectKey{Namespace: "default", Name: "demo"}, ""))
		Expect(s.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "demo-kubeconfig"}, &kubeconfig)).To(Succeed())
	})

	DescribeTable("come up, can be applied again, and go", func(ctx SpecContext, gates string, internalTwin bool) {
		m := must(s.StartManager(ctx, "--reconciler-requeue=1s", "--feature-gates="+gates))
		DeferCleanup(m.Stop)
		var f fleet
		for _, name := range names {
			if strings.HasSuffix(name, "apiserver-ilb") == internalTwin {
				f.add(ctx, s, name, &kubeconfig)
			}
		}
		before := s.Azure.Snapshot("")

		By("creating half of them client-side, and half server-side")
		if half := f.sites[:len(f.sites)/2]; len(half) > 0 {
			f.kubectlApply(ctx, f.objects(half))
		}
		f.kubectlApply(ctx, f.objects(f.sites[len(f.sites)/2:]), "--server-side")
		f.expectBuilt(ctx)

		s.Azure.ForgetRequests("")
		expectNoChange := func() {
			GinkgoHelper()
			f.expectBuilt(ctx)
			Consistently(ctx, s.Azure.Writes).WithArguments("").WithTimeout(2 * time.Second).Should(BeEmpty())
		}
		By("applying all again, client-side")
		f.kubectlApply(ctx, f.objects(f.sites))
		expectNoChange()

		By("applying all again, server-side")
		f.kubectlApply(ctx, only(f.objects(f.sites), isAzure), "--server-side")
		// Cluster API's v1beta1 kinds conflict with their own client-side apply, as conversion rewrites their references.
		f.kubectlApply(ctx, slices.DeleteFunc(f.objects(f.sites), isAzure), "--server-side", "--force-conflicts")
		expectNoChange()

		By("deleting the Clusters")
		Expect(s.Delete(ctx, only(f.objects(f.sites), isCluster)...)).To(Succeed())
		Eventually(ctx, f.left).WithPolling(time.Second).WithTimeout(fleetPatience).Should(BeEmpty())
		Expect(s.Azure.Snapshot("").Diff(before)).To(BeEmpty())
		Expect(m.Errors()).To(BeEmpty())
	},
		Entry("with an internal twin of the load balancer", "APIServerILB=true", true),
		Entry("all others", "EdgeZone=true", false),
	)
})

// fleetPatience allows for Cluster API's work on some thirty machines.
const fleetPatience = 3 * env.Timeout

// oneWorker is an edit that fills in the templates' count of workers anew, to spare Cluster API work.
var oneWorker = []string{"replicas: 2", "replicas: 1"}

// fleet is a cluster from each of several templates. They go through each step together.
type fleet struct {
	*stack.Stack
	sites []templateSite
}

type templateSite struct {
	site
	objects  env.Objects
	machines int
}

func (f *fleet) add(ctx context.Context, s *stack.Stack, name string, kubeconfig *corev1.Secret) {
	GinkgoHelper()
	f.Stack = s
	t := templateSite{site: site{s, must(s.NewNamespace(ctx, name)), string(uuid.NewUUID())}, machines: 2}
	switch name {
	case "clusterclass":
		t.objects = t.classAndCluster(oneWorker...)
	case "clusterclass-rke2":
		t.objects = t.rke2UnderKubeadm()
	default:
		// A DNS label can be taken only once in a region.
		t.objects = t.load(shared.Path("capz", "templates", name+".yaml"), append(oneWorker, "demo-abc123", name)...)
	}
	if strings.HasPrefix(name, "windows") {
		t.machines = 3
	}
	Expect(s.Azure.Seed(azuresim.Resource{
		"id": azuresim.UserAssignedIdentities.ID(azuresim.GroupID(t.subscription, "capz-ci"), "cloud-provider-user-identity"),
	})).To(Succeed())
	Expect(s.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: kubeconfig.Name, Labels: kubeconfig.Labels}, Type: kubeconfig.Type, Data: kubeconfig.Data,
	})).To(Succeed())
	f.sites = append(f.sites, t)
}

// rke2UnderKubeadm puts the Azure kinds of the RKE2 class in the kubeadm class, and patches in what they leave out.
func (s site) rke2UnderKubeadm() env.Objects {
	GinkgoHelper()
	patches := fmt.Sprintf(`
  patches:
  - name: left-out
    definitions:
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterTemplate, matchResources: {infrastructureCluster: true}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/subscriptionID, value: %q}
      - {op: add, path: /spec/template/spec/location, value: westus2}
      - {op: add, path: /spec/template/spec/resourceGroup, value: rke2}
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureMachineTemplate,
        matchResources: {controlPlane: true, machineDeploymentClass: {names: [demo-worker]}}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/vmSize, value: Standard_D2s_v3}
`, s.subscription)
	return append(
		only(s.load(shared.Path("capz", "templates", "clusterclass-rke2.yaml"), "name: demo-worker", "name: demo-md-0"), isAzure),
		slices.DeleteFunc(s.classAndCluster(append(oneWorker, "\n  patches:\n", patches)...), isAzure)...)
}

func isCluster(o *unstructured.Unstructured) bool { return o.GetKind() == "Cluster" }
func isAzure(o *unstructured.Unstructured) bool   { return strings.HasPrefix(o.GetKind(), "Azure") }

func only(objects env.Objects, keep func(*unstructured.Unstructured) bool) env.Objects {
	return slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return !keep(o) })
}

func (*fleet) objects(sites []templateSite) (all env.Objects) {
	for _, t := range sites {
		all = append(all, t.objects...)
	}
	return all
}

func (f *fleet) kubectlApply(ctx context.Context, objects env.Objects, flags ...string) {
	GinkgoHelper()
	var manifest bytes.Buffer
	for _, object := range objects {
		manifest.Write(must(object.MarshalJSON()))
	}
	args := append([]string{
		"apply", "--filename=-", "--kubeconfig=" + f.Kubeconfig, "--cache-dir=" + filepath.Join(f.Dir, "kubectl"),
		"--validate=false", "--openapi-patch=false", // spares the API server building its OpenAPI documents
	}, flags...)
	kubectl := exec.CommandContext(ctx, must(env.Asset("kubectl")), args...)
	kubectl.Stdin = &manifest
	output, err := kubectl.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// expectBuilt waits until each site has its AzureCluster and all its AzureMachines, ready at their latest generation.
func (f *fleet) expectBuilt(ctx context.Context) {
	GinkgoHelper()
	Eventually(ctx, func(ctx context.Context) (string, error) {
		objects, err := f.Objects(ctx, metav1.NamespaceAll, "AzureCluster", "AzureMachine")
		var lacking strings.Builder
		for _, t := range f.sites {
			ready := only(objects, func(o *unstructured.Unstructured) bool {
				return o.GetNamespace() == t.namespace && stack.State(o) == "Ready" && isObserved(o)
			})
			if len(ready) != 1+t.machines {
				fmt.Fprintf(&lacking, "%s has %d of %d; ", t.namespace, len(ready), 1+t.machines)
			}
		}
		return lacking.String(), err
	}).WithPolling(time.Second).WithTimeout(fleetPatience).Should(BeEmpty())
}

func isObserved(o *unstructured.Unstructured) bool {
	observed, _, _ := unstructured.NestedInt64(o.Object, "status", "observedGeneration")
	return observed == o.GetGeneration()
}

// left lists what must go with a Cluster and is still there.
func (f *fleet) left(ctx context.Context) (names []string, err error) {
	objects, err := f.Objects(ctx, metav1.NamespaceAll, "Cluster", "AzureCluster", "AzureMachine")
	for _, object := range objects {
		if slices.ContainsFunc(f.sites, func(t templateSite) bool { return t.namespace == object.GetNamespace() }) {
			names = append(names, object.GetNamespace()+" "+stack.Name(object)+" "+stack.State(object))
		}
	}
	return names, err
}
