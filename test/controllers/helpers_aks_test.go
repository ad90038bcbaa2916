package controllers_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// managedAKS is a cluster of the managed kinds with a system pool and a user pool.
type managedAKS struct {
	owner        *unstructured.Unstructured
	cluster      *infrav1.AzureManagedCluster
	plane        *infrav1.AzureManagedControlPlane
	system, user *infrav1.AzureManagedMachinePool
}

// newManaged takes the inside of a YAML flow mapping for each spec.
func newManaged(planeSpec, userSpec string) *managedAKS {
	GinkgoHelper()
	a := &managedAKS{owner: s.ManagedOwner()}
	a.user = s.ManagedPool("user", infrav1.PoolModeUser, "spec: {"+userSpec+"}")
	a.system = s.ManagedPool("system", infrav1.PoolModeSystem)
	a.plane = s.ManagedControlPlane(a.owner, "spec: {"+planeSpec+"}")
	a.cluster = s.ManagedCluster(a.owner)
	return a
}

func runningManaged(planeSpec, userSpec string) *managedAKS {
	GinkgoHelper()
	a := newManaged(planeSpec, userSpec)
	a.expectReady()
	azure.ForgetRequests(s.Subscription)
	return a
}

func (a *managedAKS) expectReady() {
	GinkgoHelper()
	s.ExpectReady(a.plane, a.system, a.user, a.cluster)
}

func (a *managedAKS) expectRest() {
	GinkgoHelper()
	s.ExpectRest(a.plane, a.system, a.user)
}

// deleteAll deletes the given objects in order, and then all the rest. It sees that they go and that
// nothing is created.
func (a *managedAKS) deleteAll(first ...client.Object) {
	GinkgoHelper()
	created := len(puts())
	s.Remove(append(first, a.owner)...)
	s.ExpectGone(a.plane, a.cluster)
	s.Remove(a.user, a.system)
	s.ExpectGone(a.user, a.system)
	Expect(puts()).To(HaveLen(created))
}

// asoAKS is a cluster of the ASO kinds with a system pool and a user pool.
type asoAKS struct {
	credential   *corev1.Secret
	owner        *unstructured.Unstructured
	cluster      *infrav1.AzureASOManagedCluster
	plane        *infrav1.AzureASOManagedControlPlane
	system, user *infrav1.AzureASOManagedMachinePool
}

// asoManifests replace those of a plain cluster, where they are set.
type asoManifests struct {
	cluster, plane, system, user []string
}

func newASO(m asoManifests) *asoAKS {
	GinkgoHelper()
	or := func(given []string, plain string) string {
		if given == nil {
			given = []string{plain}
		}
		return fixture.Resources(given...)
	}
	a := &asoAKS{credential: s.ASOCredential("aso-credential"), owner: s.ASOOwner()}
	a.system = s.ASOPool("system", or(m.system, s.PoolManifest("system", "System", "")))
	a.user = s.ASOPool("user", or(m.user, s.PoolManifest("user", "User", "")))
	a.plane = s.ASOControlPlane(a.owner, or(m.plane, s.AKSManifest("")))
	a.cluster = s.ASOCluster(a.owner, or(m.cluster, s.GroupManifest("")))
	return a
}

func runningASO(m asoManifests) *asoAKS {
	GinkgoHelper()
	a := newASO(m)
	a.expectReady()
	azure.ForgetRequests(s.Subscription)
	return a
}

func (a *asoAKS) expectReady() {
	GinkgoHelper()
	s.ExpectReady(a.plane, a.system, a.user, a.cluster)
}

func (a *asoAKS) objects() []client.Object {
	return []client.Object{a.cluster, a.plane, a.system, a.user}
}

// deleteInOrder does what Cluster API does with a deleted Cluster.
func (a *asoAKS) deleteInOrder() {
	GinkgoHelper()
	deleteClusterInTurns([]client.Object{a.system, a.user}, []client.Object{a.plane}, []client.Object{a.cluster})
}

func asoNetwork(annotations ...string) []string {
	return []string{
		fixture.Manifest("VirtualNetwork", "net",
			"owner: {name: demo}, location: westus2, addressSpace: {addressPrefixes: [10.8.0.0/16]}", annotations...),
		fixture.Manifest("VirtualNetworksSubnet", "nodes",
			"owner: {name: net}, addressPrefix: 10.8.0.0/24", annotations...),
	}
}

var asoSubnet = "vnetSubnetReference: " + fixture.Link("VirtualNetworksSubnet", "nodes")

func machinePoolOf(pool client.Object) *unstructured.Unstructured {
	return fixture.Fresh(s, s.Owner("MachinePool", pool.GetName()))
}

// nodesOf polls a pool's provider IDs.
func nodesOf(pool *infrav1.AzureManagedMachinePool) func() []string {
	return func() []string { return fixture.Fresh(s, pool).Spec.ProviderIDList }
}

func secretNamed(name string) *corev1.Secret {
	return fixture.Fresh(s, &corev1.Secret{ObjectMeta: s.Named(name)})
}

func userIn(secretName string) *clientcmdapi.AuthInfo {
	GinkgoHelper()
	config := fixture.Must(clientcmd.Load(secretNamed(secretName).Data["value"]))
	return config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo]
}

// ASO's reconcile policies, as annotations for fixture.Manifest.
const (
	skip   = "reconcile-policy: skip"
	detach = "reconcile-policy: detach-on-delete"
)

// appIdentity is the manifest of a managed identity in the fixture's group.
func appIdentity(annotations ...string) string {
	return fixture.Manifest("UserAssignedIdentity", "app", "owner: {name: demo}, location: westus2", annotations...)
}

// guestIdentity is appIdentity for another namespace, which has to name the group by its ID.
func guestIdentity() string {
	return fixture.Manifest("UserAssignedIdentity", "app", "owner: {armId: "+s.Group()+"}, location: westus2")
}

// replicasOf polls the replicas of a pool's MachinePool.
func replicasOf(pool client.Object) func() any {
	return func() any { return jsondoc.Get(machinePoolOf(pool).Object, "spec.replicas") }
}

// machinePoolAnnotationsOf polls the annotations of a pool's MachinePool.
func machinePoolAnnotationsOf(pool client.Object) func() map[string]string {
	return func() map[string]string { return machinePoolOf(pool).GetAnnotations() }
}

// asoNodesOf polls a pool's provider IDs.
func asoNodesOf(pool *infrav1.AzureASOManagedMachinePool) func() []string {
	return func() []string { return fixture.Fresh(s, pool).Spec.ProviderIDList }
}
