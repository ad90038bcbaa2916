package e2e_test

import (
	"context"
	"fmt"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

var kubeadmClass = repo.Path("templates", "clusterclass-azure-kubeadm.yaml")

// classFixture is a fixture with a Cluster named demo, of one of our classes.
type classFixture struct{ fixture }

func (f classFixture) applyClass(ctx context.Context, path string, edits ...string) {
	GinkgoHelper()
	Expect(f.Apply(ctx, f.load(path, edits...).In(f.namespace)...)).To(Succeed())
	Eventually(ctx, f.Objects).WithArguments(f.namespace, "ClusterClass").Should(HaveEach(Satisfy(isObserved)))
}

// kubeadmCluster has the given workers, and the given variables after the required ones. Both are in YAML's flow style.
func (f classFixture) kubeadmCluster(workers, variables string) env.Objects {
	GinkgoHelper()
	return f.parse(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  topology:
    classRef: {name: azure-kubeadm}
    version: v1.34.1
    controlPlane: {replicas: 1}
    workers: {%s}
    variables: [
      {name: subscriptionID, value: %q}, {name: location, value: westus2}, {name: resourceGroup, value: demo},
      {name: identityName, value: plain}, %s]
`, workers, f.subscription, variables)
}

// start creates a Cluster of the kubeadm class, and runs its nodes until the spec ends.
func (f classFixture) start(ctx context.Context, workers, variables string) env.Objects {
	GinkgoHelper()
	Expect(f.Apply(ctx, f.plainCluster()[:2]...)).To(Succeed())
	f.startWorkload(ctx, "demo")
	cluster := f.kubeadmCluster(workers, variables)
	f.applyCluster(ctx, cluster)
	return cluster
}

// applyCluster tries until Cluster API's webhooks, which read from a cache, know the class.
func (f fixture) applyCluster(ctx context.Context, objects env.Objects) {
	GinkgoHelper()
	Eventually(ctx, func() error { return f.Apply(ctx, objects...) }).Should(Succeed())
}

// only returns the fixture's one object of a kind.
func (f fixture) only(ctx context.Context, kind string) *unstructured.Unstructured {
	GinkgoHelper()
	objects := must(f.Objects(ctx, f.namespace, kind))
	Expect(objects).To(HaveLen(1), kind)
	return objects[0]
}

// settle returns when Cluster API has twice more brought the topology's objects up to date. A label of the first
// MachineDeployment shows that, as it is written after the control plane, reaches the MachineSets and rolls nothing.
func (f classFixture) settle(ctx context.Context) {
	GinkgoHelper()
	for range 2 {
		mark := string(uuid.NewUUID())
		Expect(f.Client.Patch(ctx, f.only(ctx, "Cluster"), client.RawPatch(types.JSONPatchType, fmt.Appendf(nil,
			`[{"op": "add", "path": "/spec/topology/workers/machineDeployments/0/metadata",
			   "value": {"labels": {"mark": %q}}}]`, mark)))).To(Succeed())
		Eventually(ctx, f.Objects).WithArguments(f.namespace, "MachineSet").
			Should(ContainElement(HaveField("GetLabels()", HaveKeyWithValue("mark", mark))))
	}
}

// revision counts the MachineSets that the one MachineDeployment has had.
func (f classFixture) revision(ctx context.Context) string {
	GinkgoHelper()
	return f.only(ctx, "MachineDeployment").GetAnnotations()["machinedeployment.clusters.x-k8s.io/revision"]
}

func (f fixture) vmSizes() (sizes []string) {
	for _, vm := range f.Azure.List(f.subscription, azuresim.VirtualMachines) {
		sizes = append(sizes, vm.Text("properties.hardwareProfile.vmSize"))
	}
	return sizes
}

// createdVMs are the IDs of the VMs that Azure was asked for since it last forgot its requests.
func (f fixture) createdVMs() map[string]bool {
	ids := map[string]bool{}
	for _, write := range f.Azure.Writes(f.subscription) {
		if write.Method == http.MethodPut && write.Type == azuresim.VirtualMachines {
			ids[write.ID] = true
		}
	}
	return ids
}
