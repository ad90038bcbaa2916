package controllers_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// theirNetwork seeds a network without tags, with the subnets cp and nodes, and returns its ID.
func theirNetwork(group, name, prefix string) string {
	GinkgoHelper()
	id := azuresim.VirtualNetworks.ID(azuresim.GroupID(s.Subscription, group), name)
	network := azuresim.Resource{"id": id}
	network.Set("properties.addressSpace.addressPrefixes", []string{prefix + ".0.0/16"})
	for i, name := range []string{"cp", "nodes"} {
		network.Append("properties.subnets", map[string]any{"name": name, "properties": map[string]any{"addressPrefix": fmt.Sprintf("%s.%d.0/24", prefix, i)}})
	}
	seed(network)
	return id
}

// expectTraceless deletes the cluster and its machines, and sees Azure as it was.
func expectTraceless(before azuresim.Snapshot, cluster *infrav1.AzureCluster, machines ...*infrav1.AzureMachine) {
	GinkgoHelper()
	for _, machine := range machines {
		s.Remove(machine)
	}
	s.Remove(cluster)
	s.ExpectGone(cluster)
	Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
}

var _ = Describe("Someone else's network", func() {
	const borrowing = "networkSpec: {vnet: {name: theirs, resourceGroup: %s}, subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}"

	DescribeTable("is used, and never written or deleted",
		func(group string) {
			network := theirNetwork(group, "theirs", "10.5")
			before := azure.Snapshot(s.Subscription)
			cluster, machine := s.Cluster(fmt.Sprintf(borrowing, group)), s.ControlPlane("demo-0", "")
			s.ExpectReady(cluster, machine)
			Expect(machine.Status.Addresses).To(ContainElement(HaveField("Address", "10.5.0.4")))

			expectTraceless(before, cluster, machine)
			Expect(azure.Writes(network)).To(BeEmpty())
		},
		Entry("in a group of its own", "network"),
		Entry("in the cluster's group, which is then someone else's too", "demo"),
	)

	It("gets no security group or route table, though its subnets name them", func() {
		theirNetwork("network", "theirs", "10.5")
		before := azure.Snapshot(s.Subscription)
		cluster := s.Cluster(`networkSpec:
  vnet: {name: theirs, resourceGroup: network}
  apiServerLB: {type: Internal, frontendIPs: [{name: api, privateIP: 10.5.0.100}]}
  subnets:
  - {name: cp, role: control-plane, securityGroup: {name: cp-nsg}}
  - {name: nodes, role: node, securityGroup: {name: node-nsg}, routeTable: {name: routes}}`)
		s.ExpectReady(cluster)
		Expect(namesOf(azuresim.SecurityGroups, azuresim.RouteTables)).To(BeEmpty())

		expectTraceless(before, cluster)
	})

	It("gets no NAT gateway that nobody asked for", func() {
		subnet := azuresim.Subnets.ID(theirNetwork("network", "theirs", "10.5"), "nodes")
		s.ExpectReady(s.Cluster("networkSpec: {vnet: {name: theirs, resourceGroup: network}, subnets: [{name: nodes, role: cluster, id: " + subnet + "}]}"))

		Expect(namesOf(azuresim.NATGateways)).To(BeEmpty())
		Expect(sent(requests(http.MethodPut, azuresim.PublicIPs))().IDs()).To(ConsistOf(HaveSuffix("/pip-demo-apiserver")))
	})

	It("loses the subnet that was made in it, and no other", func() {
		network := theirNetwork("network", "theirs", "10.5")
		before := azure.Snapshot(s.Subscription)
		cluster := s.Cluster("networkSpec: {vnet: {name: theirs, resourceGroup: network}, subnets: [{name: cp, role: control-plane}, {name: mine, role: node, cidrBlocks: [10.5.9.0/24]}]}")
		s.ExpectReady(cluster)
		Expect(azure.Exists(azuresim.Subnets.ID(network, "mine"))).To(BeTrue())

		expectTraceless(before, cluster)
	})

	It("keeps a subnet that its owner made after ours was refused", func() {
		network := theirNetwork("network", "theirs", "10.5")
		azure.Refuse(azuresim.Match{Scope: network, Method: http.MethodPut}, azuresim.MissingRole())
		cluster := s.Cluster("networkSpec: {vnet: {name: theirs, resourceGroup: network}, subnets: [{name: mine, role: cluster, cidrBlocks: [10.5.9.0/24]}]}")
		s.ExpectUnready(cluster, "NotAuthorized", "subnet mine")
		subnet := azuresim.Subnets.ID(network, "mine")
		s.WhileHalted(func() {
			seed(azuresim.Resource{"id": subnet, "properties": map[string]any{"addressPrefix": "10.5.9.0/24"}})
		})
		s.ExpectReady(cluster)

		s.Remove(cluster)
		s.ExpectGone(cluster)
		Expect(azure.Exists(subnet)).To(BeTrue())
	})

	It("keeps a subnet that its owner made a moment before we tried", func() {
		subnet := azuresim.Subnets.ID(theirNetwork("network", "theirs", "10.5"), "mine")
		azure.Before(azuresim.Match{ID: subnet, Method: http.MethodPut, Times: 1}, func(azuresim.Request) {
			_ = azure.Seed(azuresim.Resource{"id": subnet, "properties": map[string]any{"addressPrefix": "10.5.9.0/24"}})
		})
		cluster := s.Cluster("networkSpec: {vnet: {name: theirs, resourceGroup: network}, subnets: [{name: mine, role: cluster, cidrBlocks: [10.5.9.0/24]}]}")
		s.ExpectReady(cluster)

		s.Remove(cluster)
		s.ExpectGone(cluster)
		Expect(azure.Exists(subnet)).To(BeTrue())
	})

	It("loses our half of a peering, so the cluster can be made again", func() {
		hub, other := theirNetwork("hub-rg", "hub-net", "172.16"), theirNetwork("hub-rg", "spoke", "172.17")
		peering := azuresim.Resource{"id": azuresim.Peerings.ID(hub, "to-spoke")}
		peering.Set("properties.remoteVirtualNetwork.id", other)
		seed(peering)
		before := azure.Snapshot(s.Subscription)
		owner := s.OwningCluster()

		for range 2 {
			cluster := s.AzureCluster(owner, "spec: {networkSpec: {vnet: {peerings: [{resourceGroup: hub-rg, remoteVnetName: hub-net}]}}}")
			s.ExpectReady(cluster)
			Expect(azure.Get(azuresim.Peerings.ID(hub, "hub-net-To-demo-vnet")).Text("properties.peeringState")).To(Equal("Connected"))
			expectTraceless(before, cluster)
		}
	})
})

var _ = Describe("A name that is taken", func() {
	DescribeTable("blocks a machine, which then deletes nothing",
		func(t azuresim.Type, name string) {
			s.ExpectReady(s.Cluster(""))
			seed(azuresim.Resource{"id": s.ID(t, name)})
			azure.ForgetRequests(s.Subscription)

			machine := s.Worker("demo-0", "")
			s.ExpectUnready(machine, "NotOwned", name)
			s.Remove(machine)
			s.ExpectGone(machine)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		},
		Entry("by a VM", azuresim.VirtualMachines, "demo-0"),
		Entry("by a disk", azuresim.Disks, "demo-0_OSDisk"),
	)

	DescribeTable("by a cluster of another namespace blocks the newcomer, which then deletes nothing",
		func(prepare func()) {
			first, original := running("")
			prepare()
			before := azure.Snapshot(s.Subscription)
			elsewhere := suite.NewFixture()
			elsewhere.Subscription = s.Subscription

			second := elsewhere.Cluster("")
			elsewhere.ExpectUnready(second, "NotOwned", "resource group demo")
			Expect(elsewhere.Ready(second)()).To(HaveField("Message", Not(ContainSubstring("elete"))), "it advises harm")
			twin := elsewhere.Worker("demo-0", "providerID: "+original.Spec.ProviderID)
			elsewhere.ExpectUnready(twin, "NotOwned", "demo-0")
			elsewhere.Remove(twin)
			elsewhere.ExpectGone(twin)
			elsewhere.Patch(second, "metadata: {finalizers: [%s], annotations: {%s: %q}}",
				infrav1.ClusterFinalizer, infrav1.RecordAnnotation, first.Annotations[infrav1.RecordAnnotation])
			elsewhere.Remove(second)

			elsewhere.ExpectGone(second)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
			Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
		},
		Entry("if capaz made the resources", func() {}),
		Entry("if CAPZ did, with no namespace in its tags", func() {
			for _, resource := range azure.List(s.Subscription) {
				Expect(azure.Update(resource.ID(), func(r azuresim.Resource) { r.Remove("tags.capaz_owner") })).To(Succeed())
			}
		}),
	)

	Context("by a shortened Windows name that CAPZ gave", func() {
		expectRefused := func(name string, newcomer func() lifecycle.Object) {
			GinkgoHelper()
			s.Settle()
			for _, resource := range azure.List(s.Subscription, azuresim.ScaleSets, azuresim.VirtualMachines, azuresim.NetworkInterfaces, azuresim.Disks) {
				Expect(azure.Update(resource.ID(), func(r azuresim.Resource) { r.Remove("tags.capaz_owner") })).To(Succeed())
			}
			azure.ForgetRequests(s.Subscription)
			second := newcomer()
			s.ExpectUnready(second, "NotOwned", name, "shortened alike")
			s.Remove(second)
			s.ExpectGone(second)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		}

		It("blocks a second pool, which then deletes nothing", Label("pools"), func() {
			const windows = "template: {osDisk: {osType: Windows}}"
			s.Cluster("")
			first := s.Pool("prod-a-windows", 1, windows)
			first.MoveTo(s.ID(azuresim.ScaleSets, "win-ndows"))
			expectSettled(first, 1)
			expectRefused("win-ndows", func() lifecycle.Object { return s.Pool("prod-b-windows", 2, windows).AzureMachinePool })
			s.Resync(first.AzureMachinePool)
			expectSettled(first, 1)
		})

		It("blocks a second machine, which then deletes nothing", func() {
			const windows = "osDisk: {osType: Windows}"
			s.ExpectReady(s.Cluster(""), s.Worker("demo-windows-a-12345", windows))
			expectRefused("demo-wind-12345", func() lifecycle.Object { return s.Worker("demo-windows-b-12345", windows) })
		})
	})

	It("by a namesake that rebuilt a vanished group keeps the first cluster from deleting in it", func() {
		first := s.Cluster("")
		s.ExpectReady(first)
		Expect(azure.Delete(s.Group())).To(Succeed())
		elsewhere := suite.NewFixture()
		elsewhere.Subscription = s.Subscription
		elsewhere.ExpectReady(elsewhere.Cluster(""))

		expectTraceless(azure.Snapshot(s.Subscription), first)
	})

	DescribeTable("by another cluster's group is shared, and outlives the cluster that made it", func(listLag time.Duration) {
		first := s.Cluster("")
		s.ExpectReady(first)
		azure.Configure(func(o *azuresim.Options) { o.ListLag = listLag })
		DeferCleanup(func() { azure.Configure(func(o *azuresim.Options) { o.ListLag = 0 }) })
		guest := suite.NewFixture()
		guest.Subscription, guest.Name = s.Subscription, "guest"
		second := guest.Cluster("resourceGroup: demo")
		guest.ExpectReady(second)

		s.Remove(first)
		s.ExpectGone(first)

		Expect(namesOf(azuresim.VirtualNetworks, azuresim.LoadBalancers)).To(ConsistOf("guest-vnet", "guest-public-lb"))
		Eventually(s.Events).Should(ContainElement(And(HavePrefix("LeftInAzure: another cluster"), ContainSubstring("resource group demo"))))
		guest.ExpectRest(second)
	},
		Entry("if the group's list shows that", time.Duration(0)),
		Entry("if that is too new for the list", time.Hour),
	)

	It("by another cluster's resource that only the group's list still shows does not keep the group", func() {
		cluster, theirs := s.Cluster(""), azuresim.Resource{"id": s.ID(azuresim.RouteTables, "guest")}
		s.ExpectReady(cluster)
		theirs.SetTag(converge.ClusterTagPrefix+"guest", "owned")
		seed(theirs)
		azure.Before(azuresim.Match{ID: theirs.ID(), Times: 1}, func(azuresim.Request) { _ = azure.Delete(theirs.ID()) })

		s.Remove(cluster)
		s.ExpectGone(cluster)
		Expect(namesOf()).To(BeEmpty())
	})
})

var _ = Describe("A careless edit destroys nothing", func() {
	var (
		cluster *infrav1.AzureCluster
		machine *infrav1.AzureMachine
	)
	BeforeEach(func() {
		cluster, machine = running("networkSpec: {subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}")
	})

	DescribeTable("when it renames",
		func(edit, field, undo string) {
			s.WhileHalted(func() {
				s.Patch(cluster, "spec: %s", undo) // admission refuses a change from one name to another
				s.Patch(cluster, "spec: %s", edit)
			})
			s.ExpectUnready(cluster, "PlaceChanged", field)
			s.ExpectUnready(machine, "PlaceChanged", "AzureCluster demo", field)

			s.Patch(cluster, "spec: %s", undo)
			s.ExpectReady(cluster, machine)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		},
		Entry("the group", "{resourceGroup: other}", "spec.resourceGroup", "{resourceGroup: null}"),
		Entry("the network", "{networkSpec: {vnet: {name: other}}}", "spec.networkSpec.vnet.name", "{networkSpec: {vnet: {name: null}}}"),
	)

	It("when it renames the group just before the deletion", func() {
		theirNetwork("other", "demo-vnet", "10.5")
		theirs := azure.Snapshot(azuresim.GroupID(s.Subscription, "other"))
		s.Patch(cluster, "spec: {resourceGroup: other}")
		expectTraceless(theirs, cluster, machine)
	})

	It("when it replaces the objects with their manifests", func() {
		endpoint, providerID := cluster.Spec.ControlPlaneEndpoint, machine.Spec.ProviderID
		s.Patch(cluster, `{metadata: {annotations: null, finalizers: null},
			spec: {controlPlaneEndpoint: null, networkSpec: {vnet: null, subnets: [{name: cp, role: control-plane}, {name: nodes, role: node}]}}}`)
		s.Patch(machine, "{metadata: {annotations: null, finalizers: null}, spec: {providerID: null}}")

		s.ExpectReady(cluster, machine)
		Expect(cluster.Spec.ControlPlaneEndpoint).To(Equal(endpoint))
		Expect(machine.Spec.ProviderID).To(Equal(providerID))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())

		expectTraceless(nil, cluster, machine)
	})

	It("when it points the provider ID and the record at another machine's VM", func() {
		other := s.Worker("demo-1", "dataDisks: [{nameSuffix: data, diskSizeGB: 16}]")
		s.ExpectReady(other)
		s.WhileHalted(func() {
			s.Patch(machine, "spec: {providerID: null}")
			s.Patch(machine, "spec: {providerID: %q}", other.Spec.ProviderID)
			s.Annotate(machine, infrav1.RecordAnnotation, strings.ReplaceAll(machine.Annotations[infrav1.RecordAnnotation], "demo-0", "demo-1"))
		})
		s.ExpectUnready(machine, "InvalidSpec", "spec.providerID")

		s.Remove(machine)
		s.ExpectGone(machine)
		Expect(namesOf(azuresim.VirtualMachines, azuresim.Disks, azuresim.NetworkInterfaces)).To(And(HaveLen(4), HaveEach(HavePrefix("demo-1"))))
	})

	It("when it changes what Azure cannot", func() {
		s.Patch(machine, "spec: {vmSize: null}")
		s.Patch(machine, "spec: {vmSize: Standard_D4s_v3}")

		Eventually(s.Condition(machine, "SpecApplied")).Should(fixture.Say("NotApplied", "VM demo-0", "hardwareProfile.vmSize"))
		s.ExpectReady(machine)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})
})
