package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// running returns a ready cluster with a worker, demo-0, that has a data disk.
func running(clusterSpec string) (*infrav1.AzureCluster, *infrav1.AzureMachine) {
	GinkgoHelper()
	cluster := s.Cluster(clusterSpec)
	machine := s.Worker("demo-0", "dataDisks: [{nameSuffix: data, diskSizeGB: 16}]")
	s.ExpectReady(cluster, machine)
	s.Settle()
	azure.ForgetRequests(s.Subscription)
	return cluster, machine
}

func nodeSubnet() string {
	return azuresim.Subnets.ID(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "demo-node-subnet")
}

// copyOf stores an object again under another name, as people do with kubectl get, sed and kubectl create.
func copyOf[T client.Object](original T) T {
	GinkgoHelper()
	obj, _ := fixture.Fresh(s, original).DeepCopyObject().(T)
	obj.SetName(original.GetName() + "-copy")
	obj.SetResourceVersion("")
	return fixture.Create(s, obj)
}

// neighbourCluster creates a ready cluster of another namespace in the fixture's group.
func neighbourCluster() {
	GinkgoHelper()
	guest := otherTenant("guest")
	guest.ExpectReady(guest.Cluster("resourceGroup: demo"))
}

const vmProfile = "properties.virtualMachineProfile."

// runningPool returns the pool "workers" of a new cluster, with all of its nodes ready.
func runningPool(replicas int, spec string) *fixture.Pool {
	GinkgoHelper()
	s.Cluster("")
	pool := s.Pool("workers", replicas, spec)
	expectPoolReady(pool, replicas)
	azure.ForgetRequests(s.Subscription)
	return pool
}

// expectPoolReady waits until the pool is ready and has this many instances, all with a ready node.
func expectPoolReady(pool *fixture.Pool, replicas int) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(s.Ready(pool.AzureMachinePool)()).To(fixture.BeTrueCondition())
		g.Expect(s.Condition(pool.AzureMachinePool, infrav1.NodeHealthyCondition)()).To(fixture.BeTrueCondition())
		g.Expect(pool.Spec.ProviderIDList).To(HaveLen(replicas))
		g.Expect(pool.Instances()).To(HaveLen(replicas))
		g.Expect(pool.Members()).To(HaveLen(replicas))
	}).Should(Succeed())
}

func scale(pool *fixture.Pool, replicas int) { s.Patch(pool.Owner, "spec: {replicas: %d}", replicas) }

func poolMember(name string) *infrav1.AzureMachinePoolMachine {
	return &infrav1.AzureMachinePoolMachine{ObjectMeta: s.Named(name)}
}

// expectReplaced waits until none of the instances is left, and the pool is ready with as many others.
func expectReplaced(pool *fixture.Pool, old []string) {
	GinkgoHelper()
	Eventually(pool.InstanceIDs).ShouldNot(ContainElement(BeElementOf(old)))
	expectPoolReady(pool, len(old))
}

// otherTenant returns a fixture in another namespace that shares the spec's subscription.
func otherTenant(clusterName string) *fixture.Fixture {
	GinkgoHelper()
	other := s.NewFixture()
	other.Subscription = s.Subscription
	other.Name = clusterName
	return other
}

// readyCluster returns a ready cluster that has no machines.
func readyCluster(spec string) *infrav1.AzureCluster {
	GinkgoHelper()
	cluster := s.Cluster(spec)
	s.ExpectReady(cluster)
	return cluster
}

// ownAzureCluster names the fixture's AzureCluster. The rest of it is filled in when it is read.
func ownAzureCluster() *infrav1.AzureCluster {
	return &infrav1.AzureCluster{ObjectMeta: s.Named(s.Name)}
}

// finalizersOf polls an object's finalizers.
func finalizersOf(obj client.Object) func() []string {
	return func() []string { return fixture.Fresh(s, obj).GetFinalizers() }
}

// recordOf polls an object's record.
func recordOf(obj client.Object) func() (*record.Record, error) {
	return func() (*record.Record, error) { return record.Read(fixture.Fresh(s, obj)) }
}

// loseRecords removes the record from each object.
func loseRecords(objects ...client.Object) {
	GinkgoHelper()
	for _, obj := range objects {
		s.Annotate(obj, infrav1.RecordAnnotation, nil)
	}
}
