package e2e_test

import (
	"context"
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("The bootstrap data", Label("templates", "full"), Ordered, ContinueOnFailure, func() {
	var s *stack.Stack
	BeforeAll(func(ctx SpecContext) {
		skipWithoutValidators()
		// A second control plane machine that no KubeadmControlPlane made is not left in the shared stack.
		s = bareStack(ctx)
		Expect(s.InstallCapaz(ctx)).To(Succeed())
		Expect(s.InstallClusterAPI(ctx)).To(Succeed())
		must(s.StartManager(ctx, "--reconciler-requeue=1s"))
	})

	// bootstrap builds a cluster, and returns the data of its first node, of a second of its control plane, and of its
	// one worker, which has the given role.
	bootstrap := func(ctx context.Context, f fixture, cluster env.Objects, worker string) []bootstrapData {
		GinkgoHelper()
		Expect(f.Apply(ctx, f.plainCluster()[:2]...)).To(Succeed())
		f.startWorkload(ctx, cluster.OfKind("Cluster")[0].GetName())
		f.applyCluster(ctx, cluster)
		roles := func() (roles []string) {
			for _, data := range f.bootstrapData(ctx) {
				roles = append(roles, data.Role)
			}
			return roles
		}
		Eventually(ctx, f.states("Machine")).Should(And(HaveLen(2), HaveEach("Running")))
		Expect(roles()).To(ConsistOf("init", worker))
		f.joinControlPlane(ctx)
		Eventually(ctx, roles).Should(ContainElement("control plane join"))
		return f.bootstrapData(ctx)
	}

	DescribeTable("of a flavor passes cloud-init and kubeadm", func(ctx SpecContext, flavor, worker string) {
		f := newFixtureIn(ctx, s)
		f.seedNetwork("hub", "10.0")
		if flavor == "topology" {
			classFixture{f}.applyClass(ctx, kubeadmClass)
		}
		cluster := f.flavor(ctx, flavor, flavor,
			"AZURE_MANAGEMENT_VNET_NAME=hub", "AZURE_MANAGEMENT_RESOURCE_GROUP=networks")
		for _, data := range bootstrap(ctx, f, cluster, worker) {
			f.expectSound(ctx, data)
		}
	},
		func(flavor, _ string) string { return flavor },
		Entry(nil, "default", "worker join"),
		Entry(nil, "machinepool", "pool join"),
		Entry(nil, "private", "worker join"),
		Entry(nil, "spot", "worker join"),
		Entry(nil, "ephemeral", "worker join"),
		Entry(nil, "topology", "worker join"),
	)

	It("of a private cluster of the class passes both, and fails them once it is broken", func(ctx SpecContext) {
		f := classFixture{newFixtureIn(ctx, s)}
		f.applyClass(ctx, kubeadmClass)
		cluster := f.kubeadmCluster("machinePools: [{class: worker, name: pool, replicas: 1}]",
			"{name: privateAPIServer, value: true}")

		for _, data := range bootstrap(ctx, f.fixture, cluster, "pool join") {
			f.expectSound(ctx, data)
			for _, fault := range []struct{ old, new, refusal string }{
				{"local_hostname", "no_such_key", "a variable that the VM lacks"},
				{"permissions:", "permission:", "Cloud config schema errors"},
				{"kubeletExtraArgs:", "kubeletArgs:", `unknown field "nodeRegistration.kubeletArgs"`},
				{`{{ ds.meta_data["local_hostname"] }}`, "no_node", "nodeRegistration.name: Invalid value"},
			} {
				Expect(validate(ctx, strings.ReplaceAll(data.Text, fault.old, fault.new))).Error().
					To(MatchError(ContainSubstring(fault.refusal)), data.Role)
			}
		}
	})
})

// joinControlPlane asks for a second control plane node's bootstrap data. The KubeadmControlPlane would do the same
// if the stand-in for the workload cluster had an etcd member.
func (f fixture) joinControlPlane(ctx context.Context) {
	GinkgoHelper()
	spec, _, _ := unstructured.NestedMap(f.only(ctx, "KubeadmControlPlane").Object, "spec", "kubeadmConfigSpec")
	delete(spec, "initConfiguration")
	cluster := f.only(ctx, "Cluster")
	Expect(f.Apply(ctx, f.parse(`
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata: {name: second}
spec: %[1]s
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata: {name: second, annotations: {cluster.x-k8s.io/paused: ""}}
spec: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: second
  labels: {cluster.x-k8s.io/control-plane: ""}
  # With a controller of its own, the machine is not adopted, and so not removed as one too many.
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: %[2]s, uid: %[3]q, controller: true}]
spec:
  clusterName: %[2]s
  version: v1.34.1
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: second}}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachine, name: second}
`, must(json.Marshal(spec)), cluster.GetName(), cluster.GetUID())...)).To(Succeed())
}

// expectSound runs the validators, and checks what they cannot know: that the data fits the cluster in Azure.
func (f fixture) expectSound(ctx context.Context, data bootstrapData) {
	GinkgoHelper()
	By("checking the data for " + data.Role)
	config := must(validate(ctx, data.Text))
	endpoint, _, _ := unstructured.NestedString(f.only(ctx, "Cluster").Object, "spec", "controlPlaneEndpoint", "host")
	settings := config.file("/run/kubeadm/")
	Expect(settings).To(And(
		MatchRegexp(`name: '?%s\b`, hostname), ContainSubstring(endpoint+":6443"),
		MatchRegexp(`kubeletExtraArgs:\s+- name: cloud-provider\s+value: external`)))

	var cloud struct{ SubscriptionID, ResourceGroup, VnetName, VnetResourceGroup, SubnetName string }
	Expect(json.Unmarshal([]byte(config.file("/etc/kubernetes/azure.json")), &cloud)).To(Succeed())
	networkGroup := azuresim.GroupID(cloud.SubscriptionID, cloud.VnetResourceGroup)
	network := azuresim.VirtualNetworks.ID(networkGroup, cloud.VnetName)
	Expect(f.Azure.Get(azuresim.Subnets.ID(network, cloud.SubnetName)).Text("properties.natGateway.id")).
		NotTo(BeEmpty(), "azure.json must name the nodes' subnet, which must have a way out")

	if data.Role != "init" && data.Role != "control plane join" {
		return
	}
	Expect(f.Azure.List(azuresim.GroupID(f.subscription, cloud.ResourceGroup), azuresim.VirtualMachines)).
		To(ContainElement(WithTransform(
			func(vm azuresim.Resource) any { return vm.At("properties.storageProfile.dataDisks") },
			ConsistOf(HaveKeyWithValue("lun", BeEquivalentTo(0))))))
	Expect(config.Filesystems).To(ConsistOf(HaveField("Device", "/dev/disk/azure/scsi1/lun0")))
	Expect(config.Mounts).To(ConsistOf(HaveExactElements("LABEL="+config.Filesystems[0].Label, HavePrefix("/"))))
	if data.Role == "init" {
		Expect(settings).To(And(
			ContainSubstring("dataDir: %s/", config.Mounts[0][1]),
			MatchRegexp(`name: allocate-node-cidrs\s+value: "false"`)))
	}
	if strings.HasSuffix(endpoint, ".internal") {
		toItself := HaveSuffix("|| echo 127.0.0.1 %s >>/etc/hosts", endpoint)
		Expect(config.Commands).To(HaveExactElements(toItself, HavePrefix("kubeadm "), toItself))
	}
}
