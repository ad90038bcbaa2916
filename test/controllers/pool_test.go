package controllers_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// rotateToken changes the bootstrap data, and waits until the pool has read it.
func rotateToken(n int) string {
	GinkgoHelper()
	data := fmt.Sprint(stack.BootstrapData, n)
	rotate := func() { s.Patch(s.Bootstrap, "stringData: {value: %s}", data) }
	if s.Manager == nil {
		// A virtual suite shows no reads, and does all that is due in any wait.
		rotate()
		s.Wait(0)
		return data
	}
	isRead := func(r faultproxy.Request) bool { return r.Namespace == s.Namespace && r.Name == "bootstrap" }
	reads := func() int { return len(s.Manager.Proxy.Requests(isRead)) }
	before := reads()
	rotate()
	Eventually(reads).Should(BeNumerically(">", before))
	return data
}

var _ = Describe("A pool", Label("pools"), func() {
	DescribeTable("reports what Cluster API and an autoscaler ask for, scales, and rests on one list",
		func(mode string, listed azuresim.Type) {
			pool := runningPool(2, "orchestrationMode: "+mode)
			first := pool.Instances()[0]

			Expect(pool.Spec.ProviderID).To(Equal("azure://" + pool.ScaleSet))
			Expect(pool.Spec.ProviderIDList).To(ConsistOf("azure://"+first.ID, "azure://"+pool.Instances()[1].ID))
			Expect(pool.Finalizers).To(ConsistOf("machinepool.cluster.x-k8s.io"))
			Expect(pool.Status).To(And(
				HaveField("Ready", true), HaveField("Replicas", HaveValue(BeEquivalentTo(2))),
				HaveField("InfrastructureMachineKind", "AzureMachinePoolMachine"),
				HaveField("Image.ComputeGallery.Version", "1.34.1"), HaveField("NodeInfo",
					infrav1.NodeInfo{Architecture: "amd64", OperatingSystem: "linux"}),
			))
			Expect(fmt.Sprint(new(pool.Status.Capacity["cpu"]), new(pool.Status.Capacity["memory"]))).To(Equal("2 8Gi"))
			member := fixture.Fresh(s, &infrav1.AzureMachinePoolMachine{
				ObjectMeta: s.Named("workers-" + strings.ReplaceAll(first.InstanceID, "_", "-")),
			})
			Expect(member.Spec).To(Equal(infrav1.AzureMachinePoolMachineSpec{
				ProviderID: "azure://" + first.ID, InstanceID: first.InstanceID,
			}))
			Expect(member.Labels).To(Equal(map[string]string{
				"cluster.x-k8s.io/cluster-name": "demo", "cluster.x-k8s.io/pool-name": "workers", "demo": "owned",
				"azuremachinepool.infrastructure.cluster.x-k8s.io/machine-pool": "workers",
			}))
			Expect(member.Status).To(And(
				HaveField("Ready", true), HaveField("LatestModelApplied", HaveValue(BeTrue())),
				HaveField("InstanceName", first.ComputerName), HaveField("NodeRef.Name",
					strings.ToLower(first.ComputerName)),
			))
			Expect(secretNamed("workers-azure-json").Data).To(HaveKey("worker-node-azure.json"))
			Expect(fixture.Fresh(s, s.Identity).Finalizers).To(ContainElement(infrav1.MachinePoolsIdentityFinalizer))

			s.ExpectRest(pool.AzureMachinePool)
			Expect(azure.Requests(s.Subscription)).
				To(HaveExactElements(HaveField("Type", azuresim.ScaleSets), HaveField("Type", listed)))

			By("sending only the capacity to scale out")
			scale(pool, 4)
			expectPoolReady(pool, 4)
			Expect(azure.Writes(s.Subscription)).To(ConsistOf(HaveField("Body", And(HaveLen(1), HaveKey("sku")))))

			By("deleting no instance before its node is drained")
			azure.ForgetRequests(s.Subscription)
			newest := pool.InstanceIDs()[2:]
			pool.HoldDrains(true)
			scale(pool, 2)
			s.ExpectUnready(pool.AzureMachinePool, "ScaleSetScalingDown", "drain Machine "+member.Name[:8])
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
			Expect(pool.Spec.ProviderIDList).To(HaveLen(4))
			pool.HoldDrains(false)
			expectPoolReady(pool, 2)
			Expect(pool.InstanceIDs()).To(Equal(newest))
			Expect(azure.Writes(s.Subscription)).NotTo(ContainElement(HaveField("Method", http.MethodPatch)))
		},
		Entry(nil, onServer, "Uniform", azuresim.ScaleSetVMs),
		Entry(nil, "Flexible", azuresim.VirtualMachines),
	)

	It("is built from any bootstrap provider's Secret, where no kubeadm kind is served", func() {
		s.Cluster("")
		owner := s.OwningMachinePool("workers", 1,
			"spec: {template: {spec: {bootstrap: {dataSecretName: null, configRef: {apiGroup: "+
				"bootstrap.cluster.x-k8s.io, kind: TalosConfig, name: a}}}}}")
		pool := s.AzureMachinePool("workers", owner)
		s.ExpectUnready(pool.AzureMachinePool, "WaitingForBootstrapData", "MachinePool workers", "dataSecretName")
		Expect(pool.Finalizers).To(BeEmpty())

		s.Patch(owner, "spec: {template: {spec: {bootstrap: {dataSecretName: bootstrap}}}}")
		expectPoolReady(pool, 1)
		Expect(pool.Instances()).To(ConsistOf(HaveField("CustomData", stack.BootstrapData)))

		By("staying ready without the Secret, and adding no instance that could not join")
		s.Remove(s.Bootstrap)
		s.ExpectRest(pool.AzureMachinePool)
		s.ExpectReady(pool.AzureMachinePool)
		scale(pool, 2)
		s.ExpectUnready(pool.AzureMachinePool, "WaitingForBootstrapData", "Secret bootstrap")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("replaces an instance that is marked, deleted by hand, evicted, or whose Machine or object is deleted", func() {
		pool := runningPool(2, "template: {spotVMOptions: {}}")
		for _, lose := range []func(instance azuresim.Instance, name string){
			func(_ azuresim.Instance, name string) {
				s.Annotate(s.Owner("Machine", name), capi.DeleteMachineAnnotation, "")
			},
			func(_ azuresim.Instance, name string) { s.Remove(s.Owner("Machine", name)) },
			func(_ azuresim.Instance, name string) {
				s.Remove(&infrav1.AzureMachinePoolMachine{ObjectMeta: s.Named(name)})
			},
			func(instance azuresim.Instance, _ string) { Expect(azure.Delete(instance.ID)).To(Succeed()) },
			func(instance azuresim.Instance, _ string) { Expect(azure.Evict(instance.ID)).To(Succeed()) },
		} {
			lost := pool.Instances()[1]
			lose(lost, "workers-"+lost.InstanceID)
			s.ExpectGone(s.Owner("Machine", "workers-"+lost.InstanceID))
			expectPoolReady(pool, 2)
			Expect(pool.InstanceIDs()).To(And(ContainElement("0"), Not(ContainElement(lost.InstanceID))))
		}
	})

	DescribeTable("holds on to a drained instance that a list lacks, and deletes it later",
		func(mode string, listed azuresim.Type) {
			pool := runningPool(1, "orchestrationMode: "+mode)
			pool.HoldDrains(true)
			scale(pool, 0)
			s.ExpectUnready(pool.AzureMachinePool, "ScaleSetScalingDown", "drain Machine")
			lists := requests(http.MethodGet, listed)
			lists.If = func(r azuresim.Request) bool { return strings.HasSuffix(r.ID, "/virtualMachines") }
			empty := azure.Garble(lists, `{"value": []}`)
			Eventually(empty.Hits).ShouldNot(BeZero())

			pool.HoldDrains(false)
			drained := ConsistOf(HaveField("DeletionTimestamp", Not(BeNil())))
			Eventually(pool.Members).Should(drained)
			Eventually(empty.Hits).Should(BeNumerically(">", empty.Hits()+2))
			Expect(pool.Members()).To(drained)
			Expect(azure.Requests(s.Subscription).IDs()).
				To(ContainElement(pool.Instances()[0].ID), "it asks for the instance itself")
			Expect(fixture.Fresh(s, pool.AzureMachinePool).Spec.ProviderIDList).To(HaveLen(1))

			empty.Lift()
			Eventually(pool.Members).Should(BeEmpty())
			Expect(pool.Instances()).To(BeEmpty())
		},
		Entry(nil, "Uniform", azuresim.ScaleSetVMs),
		Entry(nil, "Flexible", azuresim.VirtualMachines),
	)

	It("removes nothing while the workload cluster is unreachable, and says so", func() {
		pool := runningPool(3, "")
		probe := "{conditions: [{type: RemoteConnectionProbe, status: '%s', reason: Probed, message: '', " +
			"lastTransitionTime: '2001-02-03T04:05:06Z'}]}"
		s.PatchStatus(s.Owner("Cluster", "demo"), fmt.Sprintf(probe, "False"))
		Eventually(s.Condition(pool.AzureMachinePool, infrav1.NodeHealthyCondition)).
			Should(HaveField("Reason", "WorkloadClusterUnreachable"))
		s.ExpectReady(pool.AzureMachinePool)

		By("though the Machines still show their nodes as ready")
		scale(pool, 1)
		s.ExpectUnready(pool.AzureMachinePool, "WorkloadClusterUnreachable", "RemoteConnectionProbe")

		By("or only the Machines tell of it")
		pool.Disconnect(true)
		Eventually(s.Machines).
			Should(HaveEach(HaveField("Object", WithTransform(json.Marshal, ContainSubstring("ConnectionDown")))))
		s.Resync(pool.AzureMachinePool)
		s.PatchStatus(s.Owner("Cluster", "demo"), fmt.Sprintf(probe, "True"))
		s.ExpectUnready(pool.AzureMachinePool, "ScaleSetScalingDown", "must reach the workload cluster")
		Expect(pool.InstanceIDs()).To(HaveLen(3))
		Expect(s.Events()).NotTo(ContainElement(HavePrefix("RemovingInstance")))

		pool.Disconnect(false)
		expectPoolReady(pool, 1)
	})

	It("loses only the bad instance when one fails the scale set", func() {
		pool := runningPool(2, "")
		failing := azure.FailNewInstances(requests("", ""), azuresim.ExtensionFailed())
		scale(pool, 3)

		Eventually(s.Ready(pool.AzureMachinePool)).
			Should(HaveField("Message", ContainSubstring("VMExtensionProvisioningError")))
		Expect(pool.Status.Ready).To(BeTrue())
		Eventually(s.Events).
			Should(ContainElement(And(HavePrefix("Failed"), ContainSubstring("VMExtensionProvisioningError"))))
		Eventually(pool.InstanceIDs).Should(ContainElement("3"), "the failed instance is replaced")

		failing.Lift()
		expectPoolReady(pool, 3)
		Expect(pool.InstanceIDs()).To(ContainElements("0", "1"))
		Expect(azure.Deleted(pool.ScaleSet)).To(BeZero())
	})

	It("keeps instances that Azure calls failed while their nodes work", func() {
		pool := runningPool(1, "")
		Expect(azure.Fail(pool.Instances()[0].ID, azuresim.ExtensionFailed())).To(Succeed())
		s.Resync(pool.AzureMachinePool)
		s.ExpectUnready(pool.AzureMachinePool, "Failed", "instance 0")
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	Context("whose join token rotates", func() {
		It("keeps scaling, and writes the token only with new instances", func() {
			pool := runningPool(1, "")
			rotateToken(0)
			s.ExpectRest(pool.AzureMachinePool)

			for n := 2; n <= 13; n++ {
				data := rotateToken(n)
				scale(pool, n)
				Eventually(pool.Instances).Should(HaveLen(n))
				Expect(pool.Instances()[n-1].CustomData).To(Equal(data))
			}
			expectPoolReady(pool, 13)
			Expect(pool.InstanceIDs()).To(ContainElements("0", "12"))
			Expect(sent(requests(http.MethodPatch, ""))()).To(HaveLen(12))
			Expect(azure.Writes(s.Subscription)).To(HaveEach(HaveField("Status", BeNumerically("<", 300))))
		})

		It("has a fresh one ready for an autoscaler, which owns the count", func() {
			pool := runningPool(1, "")
			s.Annotate(pool.Owner, capi.ReplicasManagedByAnnotation, "cluster-autoscaler")

			for n := 2; n <= 13; n++ {
				data := rotateToken(n)
				Eventually(azure.CustomData).WithArguments(pool.ScaleSet).Should(Equal(data))
				Expect(azure.SetCapacity(pool.ScaleSet, n)).To(Succeed())
				Expect(pool.Instances()[n-1].CustomData).To(Equal(data))
			}
			expectPoolReady(pool, 13)
			Expect(fixture.Fresh(s, pool.Owner).Object["spec"]).To(HaveKeyWithValue("replicas", BeEquivalentTo(13)))
			Expect(pool.InstanceIDs()).To(ContainElements("0", "12"))

			By("not undoing a scale-in, nor replacing instances for a new spec")
			Expect(azure.SetCapacity(pool.ScaleSet, 2)).To(Succeed())
			expectPoolReady(pool, 2)
			Expect(sent(requests(http.MethodPatch, ""))()).To(HaveEach(HaveField("Body", Not(HaveKey("sku")))))
			Expect(azure.Writes(s.Subscription)).NotTo(ContainElement(HaveField("Status", http.StatusBadRequest)))
			s.Patch(pool.AzureMachinePool, "spec: {template: {vmSize: Standard_D4s_v3}}")
			Eventually(s.Condition(pool.AzureMachinePool, infrav1.ScaleSetModelUpdatedCondition)).
				Should(fixture.BeFalseCondition("ScaleSetModelOutOfDate", "2 of 2", "autoscaler"))
			expectPoolReady(pool, 2)
			Expect(pool.InstanceIDs()).To(Equal([]string{"0", "1"}))
		})

		It("frees models that others have used up, and says why if it cannot", func() {
			pool := runningPool(1, "")
			s.WhileStopped(func() {
				for n := 2; n <= 10; n++ {
					change(pool.ScaleSet, func(set azuresim.Resource) {
						set.Set(vmProfile+"userData", fmt.Sprint("dXNlcg0", n%10))
					})
					Expect(azure.SetCapacity(pool.ScaleSet, n)).To(Succeed())
				}
				scale(pool, 10)
			})
			expectPoolReady(pool, 10)
			Expect(azure.ModelsInUse(pool.ScaleSet)).To(Equal(10))

			refusal := azure.Refuse(azuresim.Match{Scope: s.Subscription, Action: "manualupgrade"},
				azuresim.MissingRole())
			rotateToken(0)
			scale(pool, 11)
			s.ExpectUnready(pool.AzureMachinePool, "NotAuthorized", "only ten in use")
			refusal.Lift()
			expectPoolReady(pool, 11)
			Expect(pool.InstanceIDs()).To(ContainElements("0", "10"))
		})
	})
})

var _ = Describe("A pool beside an AKS cluster", Label("pools"), func() {
	It("lives in the node resource group, behind AKS's load balancer, and needs no AzureCluster", func() {
		owner := s.ManagedOwner()
		s.ManagedCluster(owner)
		plane := s.ManagedControlPlane(owner)
		s.ManagedPool("system", infrav1.PoolModeSystem)
		pool := s.Pool("workers", 1, "identity: SystemAssigned")
		s.ExpectReady(plane)
		nodeGroup := azure.NodeGroup(s.AKS())
		pool.MoveTo(azuresim.ScaleSets.ID(nodeGroup, "workers"))
		expectPoolReady(pool, 1)

		Expect(pool.Spec.ProviderIDList).To(ConsistOf(ContainSubstring("/resourceGroups/mc_demo_demo_westus2/")))
		address := azure.Get(pool.ScaleSet).Items(vmProfile + "networkProfile.networkInterfaceConfigurations")[0].Items(
			"properties.ipConfigurations")[0]
		Expect(address.Text("properties.subnet.id")).
			To(HaveSuffix("/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/demo/subnets/demo"))
		Expect(address.Items("properties.loadBalancerBackendAddressPools")).To(ConsistOf(
			HaveKeyWithValue("id", HaveSuffix("/loadBalancers/kubernetes/backendAddressPools/aksOutboundBackendPool"))))
		Expect(secretNamed("workers-azure-json").Data["azure.json"]).
			To(ContainSubstring(`"resourceGroup": "MC_demo_demo_westus2"`))

		s.Remove(pool.AzureMachinePool)
		s.ExpectGone(pool.AzureMachinePool)
		Expect(azure.Exists(pool.ScaleSet)).To(BeFalse())
		Expect(azure.List(s.Subscription, azuresim.RoleAssignments)).To(BeEmpty())
	})
})
