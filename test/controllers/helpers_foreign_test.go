package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/garbage"
)

// What others put beside a cluster, and how specs take a cluster apart.

const serviceRule = "a0123456789abcdef0123456789abcde"

func database(group string) azuresim.Resource {
	return azuresim.Resource{"id": group + "/providers/Microsoft.DBforPostgreSQL/flexibleServers/orders"}
}

// volume is a disk as the CSI driver makes it.
func volume(name string) azuresim.Resource {
	return azuresim.Resource{"id": s.ID(azuresim.Disks, name), "tags": map[string]any{
		"k8s-azure-created-by": "kubernetes-azure-dd", "kubernetes.io-created-for-pv-name": name,
	}}
}

// serviceAddress is a public IP as the cloud provider makes it for a Service.
func serviceAddress(name, clusterName string) azuresim.Resource {
	return azuresim.Resource{"id": s.ID(azuresim.PublicIPs, name), "tags": map[string]any{
		"k8s-azure-service": "default/web", "k8s-azure-cluster-name": clusterName,
	}}
}

// seedBalancer makes the cloud provider's load balancer and its address, under the name that it has by default.
func seedBalancer(interfaces ...string) {
	GinkgoHelper()
	address, balancer := serviceAddress("kubernetes-web", "kubernetes"), azuresim.Resource{"id": s.ID(azuresim.LoadBalancers, "kubernetes")}
	balancer.Append("properties.frontendIPConfigurations", map[string]any{
		"name": serviceRule, "properties": map[string]any{"publicIPAddress": map[string]any{"id": address.ID()}},
	})
	balancer.Append("properties.backendAddressPools", map[string]any{"name": "kubernetes"})
	seed(address, balancer)
	for _, id := range interfaces {
		change(id, func(r azuresim.Resource) {
			r.Items("properties.ipConfigurations")[0].Append("properties.loadBalancerBackendAddressPools",
				map[string]any{"id": azuresim.BackendPools.ID(balancer.ID(), "kubernetes")})
		})
	}
}

// theirInterface is someone else's network interface in a subnet.
func theirInterface(group, subnet string) azuresim.Resource {
	nic := azuresim.Resource{"id": azuresim.NetworkInterfaces.ID(group, "jumpbox-nic")}
	nic.Append("properties.ipConfigurations", map[string]any{
		"name": "primary", "properties": map[string]any{"subnet": map[string]any{"id": subnet}},
	})
	return nic
}

// theirVM is someone else's VM, in a group of its own, that has a disk attached.
func theirVM(disk string) azuresim.Resource {
	vm := azuresim.Resource{"id": azuresim.VirtualMachines.ID(azuresim.GroupID(s.Subscription, "theirs"), "vm")}
	vm.Append("properties.storageProfile.dataDisks", map[string]any{
		"lun": 0, "createOption": "Attach", "managedDisk": map[string]any{"id": disk},
	})
	return vm
}

func theirSubnet(network, prefix string) azuresim.Resource {
	return azuresim.Resource{"id": azuresim.Subnets.ID(network, "theirs"), "properties": map[string]any{"addressPrefix": prefix}}
}

// removeOwnerTagsOfNodes makes the machines and pools look as CAPZ made them.
func removeOwnerTagsOfNodes() {
	GinkgoHelper()
	types := []azuresim.Type{azuresim.ScaleSets, azuresim.VirtualMachines, azuresim.NetworkInterfaces, azuresim.Disks}
	for _, r := range azure.List(s.Subscription, types...) {
		change(r.ID(), func(r azuresim.Resource) { r.Remove("tags.capaz_owner") })
	}
}

func nodeSubnet() string {
	return azuresim.Subnets.ID(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "demo-node-subnet")
}

// neighbour is a ready cluster of another namespace in the scene's group.
func neighbour() (*fixture.Fixture, *infrav1.AzureCluster) {
	GinkgoHelper()
	guest := suite.NewFixture()
	guest.Subscription, guest.Name = s.Subscription, "guest"
	cluster := guest.Cluster("resourceGroup: demo")
	guest.ExpectReady(cluster)
	return guest, cluster
}

// copyOf stores an object again under another name, as people do with kubectl get, sed and kubectl create.
func copyOf[T client.Object](original T) T {
	GinkgoHelper()
	obj, _ := fixture.Fresh(s, original).DeepCopyObject().(T)
	obj.SetName(original.GetName() + "-copy")
	obj.SetResourceVersion("")
	return fixture.Create(s, obj)
}

func setPolicy(obj client.Object, policy infrav1.DeletionPolicy) {
	GinkgoHelper()
	s.Annotate(obj, infrav1.DeletionPolicyAnnotation, policy)
}

// deleteCluster marks the Cluster, and then deletes each object when the one before it has gone, as Cluster API does.
func deleteCluster(inOrder ...client.Object) {
	GinkgoHelper()
	owner := s.Owner("Cluster", s.Name)
	s.Patch(owner, "metadata: {finalizers: [example.com/cluster-api]}")
	defer s.Patch(owner, "metadata: {finalizers: null}")
	s.Remove(owner)
	for _, obj := range inOrder {
		s.Remove(obj)
		s.ExpectGone(obj)
	}
}

// deleteAheadOf has the cluster decide on its group while a member still lives, and then deletes the member too.
func deleteAheadOf(member, cluster client.Object) {
	GinkgoHelper()
	s.Remove(s.Owner("Cluster", s.Name), cluster)
	Eventually(deletes).ShouldNot(BeEmpty())
	s.Remove(member)
	s.ExpectGone(member, cluster)
}

func deleteNamespace(order garbage.Order) {
	GinkgoHelper()
	Expect(garbage.SetOrder(ctx, s.Client, s.Namespace, order)).To(Succeed())
	s.Remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}})
}

// expectLeft waits for one LeftInAzure warning that has all the words.
func expectLeft(words ...string) {
	GinkgoHelper()
	matcher := HavePrefix("LeftInAzure: ")
	for _, word := range words {
		matcher = And(matcher, ContainSubstring(word))
	}
	Eventually(s.Events).Should(ContainElement(matcher))
}

func deletes() azuresim.Log { return sent(requests(http.MethodDelete, ""))() }

func notFound() azuresim.Error {
	return azuresim.Error{Status: http.StatusNotFound, Code: "ResourceNotFound"}
}
