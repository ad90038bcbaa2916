package controllers_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

var _ = Describe("A cluster's resource group", Label("guard"), func() {
	It("stays for a database, even one with the group's tags, and keeps only the cluster's volumes", func() {
		cluster, machine := running("")
		orders := database(s.Group())
		address := azuresim.Resource{"id": s.ID(azuresim.PublicIPs, "reserved")}
		orders["tags"] = azure.Get(s.Group())["tags"]
		address["tags"] = azure.Get(s.Group())["tags"]
		seed(orders, address, volume("pvc-1"))
		seedBalancer(s.ID(azuresim.NetworkInterfaces, "demo-0-nic"))

		deleteCluster(machine, cluster)
		Expect(namesOf()).To(ConsistOf("demo", "orders", "reserved", "pvc-1"))
		expectLeft("resource group demo", "flexibleServers orders", "public IP reserved", "disk pvc-1")
	})

	It("goes with a database under delete-group, however that is spelt", func() {
		cluster, machine := running("")
		seed(database(s.Group()), theirInterface(s.Group(), nodeSubnet()))
		setPolicy(cluster, " Delete-Group")

		deleteCluster(machine, cluster)
		Expect(namesOf()).To(BeEmpty())
	})

	It("stays for a volume that someone else's VM has attached", func() {
		cluster := readyCluster("")
		seed(volume("pvc-1"))
		seed(theirVM(s.ID(azuresim.Disks, "pvc-1")))

		deleteCluster(cluster)
		Expect(azure.Exists(s.ID(azuresim.Disks, "pvc-1"))).To(BeTrue())
		expectLeft("not this cluster's", "disk pvc-1")
	})

	It("stays with the network that someone has put a subnet in, and with what an interface in it uses", func() {
		cluster := readyCluster("")
		seed(theirSubnet(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "10.200.0.0/24"),
			theirInterface(s.Group(), nodeSubnet()))

		deleteCluster(cluster)
		Expect(namesOf(azuresim.Subnets, azuresim.NATGateways, azuresim.LoadBalancers)).
			To(ConsistOf("theirs", "demo-node-subnet", "demo-node-natgw"))
		expectLeft("virtual network demo-vnet", "subnet theirs", "subnet demo-node-subnet", "NAT gateway",
			"interface jumpbox-nic")
	})

	It("stays for a backup of a volume, which has the volume's tags", func() {
		cluster := readyCluster("")
		backup := volume("pvc-1")
		backup["id"] = s.Group() + "/providers/Microsoft.Compute/snapshots/nightly"
		seed(backup)

		deleteCluster(cluster)
		Expect(namesOf()).To(ConsistOf("demo", "nightly"))
	})

	It("loses the cloud provider's private link service first, and keeps what someone else's uses", func() {
		cluster := readyCluster("")
		seedBalancer()
		service := func(name, frontend string, tags map[string]any) azuresim.Resource {
			r := azuresim.Resource{
				"id": s.Group() + "/providers/Microsoft.Network/privateLinkServices/" + name, "tags": tags,
			}
			r.Append("properties.loadBalancerFrontendIpConfigurations", map[string]any{"id": frontend})
			return r
		}
		balancer := s.ID(azuresim.LoadBalancers, "kubernetes")
		providers := service("pls-web", balancer+"/frontendIPConfigurations/"+serviceRule,
			map[string]any{"k8s-azure-cluster-name": "kubernetes", "k8s-azure-owner-service": "default/web"})
		seed(providers,
			service("api", s.ID(azuresim.LoadBalancers, "demo-public-lb")+"/frontendIPConfigurations/any", nil))

		deleteCluster(cluster)
		Expect(namesOf(azuresim.LoadBalancers, azuresim.PublicIPs)).
			To(ConsistOf("demo-public-lb", "pip-demo-apiserver"))
		Expect(deletes().IDs()[:2]).To(Equal([]string{providers.ID(), balancer}))
	})

	It("stays with the subnet that someone's database is delegated into", func() {
		cluster := readyCluster("")
		seed(database(s.Group()))
		change(nodeSubnet(), func(r azuresim.Resource) {
			r.Append("properties.serviceAssociationLinks",
				map[string]any{"properties": map[string]any{"link": database(s.Group()).ID()}})
		})

		deleteCluster(cluster)
		Expect(namesOf(azuresim.Subnets)).To(ConsistOf("demo-node-subnet"))
	})

	It("keeps a neighbour's load balancer whose pool has bare addresses in our network", func() {
		cluster := readyCluster("")
		neighbourCluster()
		seedBalancer()
		change(s.ID(azuresim.LoadBalancers, "kubernetes"), func(r azuresim.Resource) {
			r.Items("properties.backendAddressPools")[0].Set("properties.virtualNetwork.id",
				s.ID(azuresim.VirtualNetworks, "demo-vnet"))
		})

		deleteCluster(cluster)
		Expect(namesOf(azuresim.LoadBalancers, azuresim.PublicIPs)).To(ContainElements("kubernetes", "kubernetes-web"))
	})

	It("goes whole ahead of a Flexible pool that CAPZ made", Label("pools"), func() {
		pool := runningPool(1, "orchestrationMode: Flexible")
		removeOwnerTagsOfNodes()
		deleteCluster(ownAzureCluster(), pool.AzureMachinePool)
		Expect(namesOf()).To(BeEmpty())
	})

	DescribeTable("goes whole ahead of what CAPZ made, if its record has yet to be verified",
		func(build func() conditions.Object) {
			member := build()
			s.Annotate(member, capi.PausedAnnotation, "true")
			Eventually(s.Condition(member, infrav1.PausedCondition)).Should(fixture.BeTrueCondition())
			removeOwnerTagsOfNodes()
			s.WhileStopped(func() { forge(s, member) }) // An upgrade leaves a record unsigned too.
			DeferCleanup(func() { s.Annotate(member, capi.PausedAnnotation, nil) })

			deleteCluster(ownAzureCluster())
			Expect(namesOf()).To(BeEmpty())
		},
		Entry("a machine", func() conditions.Object {
			_, machine := running("")
			return machine
		}),
		Entry("a Flexible pool", Label("pools"), func() conditions.Object {
			return runningPool(1, "orchestrationMode: Flexible").AzureMachinePool
		}),
	)

	It("stays for a database with the group's tags, beside a pool with the group's name", Label("pools"), func() {
		cluster := s.Cluster("")
		pool := s.Pool(s.Name, 1, "").AzureMachinePool
		s.ExpectReady(cluster, pool)
		theirs := database(s.Group())
		theirs["tags"] = azure.Get(s.Group())["tags"]
		seed(theirs)

		deleteAheadOf(pool, cluster)
		Expect(namesOf()).To(ConsistOf("demo", "orders"))
	})

	It("stays with the DNS zone that someone has put a record in", func() {
		cluster := readyCluster("networkSpec: {apiServerLB: {type: Internal}}")
		seed(azuresim.Resource{
			"id": azuresim.CNAMERecords.ID(azure.List(s.Subscription, azuresim.PrivateDNSZones)[0].ID(), "shop"),
		})

		deleteCluster(cluster)
		Expect(namesOf()).To(ConsistOf("demo", "demo.capz.io", "shop"))
		expectLeft("private DNS zone demo.capz.io", "shop")
	})

	It("waits, with one steady reason, for someone's interface in another group that uses a subnet", func() {
		cluster := readyCluster("")
		nic := theirInterface(azuresim.GroupID(s.Subscription, "admin"), nodeSubnet())
		seed(nic)
		s.Remove(cluster)

		s.ExpectUnready(cluster, infrav1.ResourceInUseReason, "subnet demo-node-subnet",
			"network interface jumpbox-nic", "admin")
		Eventually(namesOf).WithArguments(azuresim.Subnets).Should(HaveLen(1))
		s.Resync(cluster)
		Consistently(s.Ready(cluster), 2*fixture.Pace.Lag()).Should(Equal(fixture.Must(s.Ready(cluster)())))
		Expect(deletes().IDs()).NotTo(ContainElement(BeElementOf(s.Group(), nodeSubnet())))

		Expect(azure.Delete(nic.ID())).To(Succeed())
		s.ExpectGone(cluster)
		Expect(namesOf()).To(ConsistOf("admin"))
	})

	It("is not deleted while a kind that could have resources in it cannot be read", onServer, func() {
		cluster := readyCluster("")
		unreadable := faultproxy.Resource("azureasomanagedclusters")
		forbidden := s.Manager.Proxy.Inject(unreadable, faultproxy.Status(http.StatusForbidden, "no"))
		defer forbidden.Lift()
		s.Manager.Proxy.Cut(unreadable)
		Eventually(s.Logged("azureasomanagedclusters.infrastructure.cluster.x-k8s.io is forbidden")).
			ShouldNot(BeEmpty())
		s.Remove(cluster)

		s.ExpectUnready(cluster, infrav1.WaitingForCRDReason,
			"cannot tell who else uses resource group demo", "azureasomanagedclusters")
		Expect(deletes()).To(BeEmpty())
		forbidden.Lift()
		s.ExpectGone(cluster)
		Expect(namesOf()).To(BeEmpty())
	})

	Context("that is borrowed", func() {
		var (
			cluster *infrav1.AzureCluster
			machine *infrav1.AzureMachine
		)
		BeforeEach(func() {
			seed(database(s.Group()))
			cluster, machine = running("")
			seed(volume("pvc-1"), serviceAddress("demo-api", "demo"), serviceAddress("kubernetes-idle", "kubernetes"))
		})

		It("loses the load balancer that served only its nodes, and the addresses that are provably its own", func() {
			seedBalancer(s.ID(azuresim.NetworkInterfaces, "demo-0-nic"))
			s.Resync(cluster)

			deleteCluster(machine, cluster)
			Expect(namesOf()).To(ConsistOf("demo", "orders", "pvc-1", "kubernetes-idle"))
			expectLeft("disk pvc-1", "public IP kubernetes-idle")
		})

		It("keeps someone's load balancer that has the cloud provider's name and serves its nodes", func() {
			seedBalancer(s.ID(azuresim.NetworkInterfaces, "demo-0-nic"))
			change(s.ID(azuresim.LoadBalancers, "kubernetes"), func(r azuresim.Resource) {
				r.Items("properties.frontendIPConfigurations")[0]["name"] = "outbound"
			})
			s.Resync(cluster)

			deleteCluster(machine, cluster)
			Expect(namesOf(azuresim.LoadBalancers)).To(ConsistOf("kubernetes"))
		})

		It("keeps the load balancer that has come to serve someone else's nodes too", func() {
			seedBalancer(s.ID(azuresim.NetworkInterfaces, "demo-0-nic"))
			s.Resync(cluster)
			nic := theirInterface(s.Group(), azuresim.Subnets.ID(theirNetwork("demo", "theirs", "10.5"), "nodes"))
			nic.Items("properties.ipConfigurations")[0].Append("properties.loadBalancerBackendAddressPools",
				map[string]any{
					"id": azuresim.BackendPools.ID(s.ID(azuresim.LoadBalancers, "kubernetes"), "kubernetes"),
				})
			seed(nic)

			deleteCluster(machine, cluster)
			Expect(namesOf(azuresim.LoadBalancers, azuresim.PublicIPs)).
				To(ConsistOf("kubernetes", "kubernetes-web", "kubernetes-idle"))
			expectLeft("load balancer kubernetes", "public IP kubernetes-web")
		})
	})

	Context("of the ASO kinds", Label("aso"), func() {
		It("stays for a database and loses the rest, and one warning names all that stays for each cause", func() {
			identity := appIdentity(detach)
			a := runningASO(asoManifests{cluster: append(asoNetwork(), s.GroupManifest(""), identity)})
			seed(database(s.Group()))

			a.deleteInOrder()
			Expect(namesOf()).To(ConsistOf("demo", "orders", "app"))
			expectLeft("detach-on-delete, so this stays in Azure: managed identity app", "resource group demo",
				"flexibleServers orders")
		})

		It("stays when its manifest leaves the spec while another cluster lives in it", func() {
			spare := fixture.Manifest("ResourceGroup", "spare", "location: westus2")
			a := runningASO(asoManifests{cluster: []string{s.GroupManifest(""), spare}})
			guest := otherTenant("guest")
			guest.ExpectReady(guest.Cluster("resourceGroup: spare"), guest.Worker("guest-0", ""))

			s.SetResources(a.cluster, s.GroupManifest(""))
			s.ExpectUnready(a.cluster, infrav1.ResourceInUseReason,
				"another cluster has resources in resource group spare", "detach-on-delete")
			Expect(deletes()).To(BeEmpty())

			a.deleteInOrder()
			Expect(namesOf(azuresim.ResourceGroups, azuresim.VirtualMachines)).To(ConsistOf("spare", "guest-0"))
		})

		It("stays for a neighbour whose resources have no tags, and are too new for the group's list", func() {
			cluster := readyCluster("")
			setListLag(time.Hour)
			guest := otherTenant("guest")
			guest.ASOCredential("aso-credential")
			theirs := guest.ASOCluster(guest.ASOOwner(),
				fixture.Resources(guestIdentity()))
			guest.ExpectUnready(theirs, infrav1.WaitingForControlPlaneReason)

			deleteCluster(cluster)
			Expect(namesOf()).To(ConsistOf("demo", "app"))
			expectLeft("another cluster", "managed identity app")
		})
	})
})

var _ = DescribeTable("A Service's address stays beside a cluster of the same name, known by its", Label("guard"),
	func(addSameName func()) {
		seed(database(s.Group()))
		cluster := readyCluster("")
		addSameName()
		seed(serviceAddress("demo-web", "demo"))

		deleteCluster(cluster)
		Expect(namesOf(azuresim.PublicIPs)).To(ConsistOf("demo-web"))
		expectLeft("nothing proves", "public IP demo-web")
	},
	Entry("claim", func() {
		twin := otherTenant(s.Name)
		twin.ASOCredential("aso-credential")
		twin.ExpectUnready(twin.ASOCluster(twin.ASOOwner(), fixture.Resources(
			guestIdentity())),
			infrav1.WaitingForControlPlaneReason)
	}),
	Entry("tag", func() {
		seed(azuresim.Resource{"id": s.ID(azuresim.RouteTables, "theirs"), "tags": map[string]any{
			"sigs.k8s.io_cluster-api-provider-azure_cluster_demo": "owned",
		}})
	}),
)
