package controllers_test

import (
	"net/http"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/garbage"
)

var _ = Describe("The deletion policy keep-all", Label("keep"), func() {
	Context("on a cluster whose namespace is deleted", func() {
		// The members' kinds are swept, and each has time to act, before the Cluster is marked.
		sweep := func(first ...string) {
			s.RemoveNamespaceInOrder(garbage.Order{First: first, Pause: fixture.Pace.Lag() / 3})
		}
		forbid := func(plural string) {
			rule := s.Manager.Proxy.Inject(faultproxy.Resource(plural), faultproxy.Status(http.StatusForbidden, "no"))
			DeferCleanup(rule.Lift)
		}
		setPace := func(pace time.Duration) { s.WhileStopped(func() { s.Options.Retry = pace }) }

		DescribeTable("keeps VMs and instances, for a manager that",
			func(forbidden ...string) {
				pool := runningPool(1, "")
				cluster := ownAzureCluster()
				machine := s.Worker("demo-0", "")
				s.ExpectReady(machine)
				setPolicy(cluster, infrav1.DeletionPolicyKeepAll)
				s.Settle()
				if slices.Contains(forbidden, "events") {
					// Such a manager can only wait, and at the suite's pace it would not outwait the sweep.
					setPace(15 * time.Second)
					DeferCleanup(setPace, time.Duration(fixture.Pace))
				}
				azure.ForgetRequests(s.Subscription)
				for _, plural := range forbidden {
					forbid(plural)
				}

				sweep("Machine", "AzureMachinePoolMachine", "AzureMachinePool")
				s.ExpectGone(machine, pool.AzureMachinePool, cluster)
				Expect(azure.Writes(s.Subscription)).To(BeEmpty())
			},
			Entry("may read namespaces", onServer),
			Entry("may not read namespaces", onServer, "namespaces"),
			Entry("may not create events either", onServer, "namespaces", "events"),
		)

		It("still lets a cluster scale down under a manager that may not read namespaces", onServer, func() {
			cluster, machine := running("")
			setPolicy(cluster, infrav1.DeletionPolicyKeepAll)
			forbid("namespaces")
			s.Remove(machine)
			s.ExpectGone(machine)
			Expect(namesOf(azuresim.VirtualMachines)).To(BeEmpty())
		})

		It("keeps the agent pools of the managed kinds", Label("managed"), func() {
			a := runningManaged("", "")
			setPolicy(a.plane, infrav1.DeletionPolicyKeepAll)
			sweep("AzureManagedMachinePool", "MachinePool")
			s.ExpectGone(a.user, a.system, a.plane)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		})

		It("keeps the agent pools and the AKS cluster of the ASO kinds", Label("aso"), func() {
			a := runningASO(asoManifests{})
			setPolicy(a.cluster, infrav1.DeletionPolicyKeepAll)
			sweep("AzureASOManagedMachinePool", "AzureASOManagedControlPlane")
			s.ExpectGone(a.objects()...)
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		})
	})

	Context("on one member of a cluster that is deleted", func() {
		It("keeps a machine with its network and peering, and nothing else", func() {
			theirNetwork("hub", "hub", "172.16")
			cluster, machine := running("networkSpec: {vnet: {peerings: [{resourceGroup: hub, remoteVnetName: hub}]}}")
			other := s.ControlPlane("demo-cp", "")
			s.ExpectReady(other)
			setPolicy(machine, infrav1.DeletionPolicyKeepAll)
			setPolicy(cluster, infrav1.DeletionPolicyDeleteGroup)

			deleteCluster(machine, other, cluster)
			Expect(namesOf(azuresim.VirtualMachines, azuresim.NetworkInterfaces, azuresim.LoadBalancers)).
				To(ConsistOf("demo-0", "demo-0-nic"))
			Expect(namesOf(azuresim.Disks, azuresim.Peerings)).To(HaveLen(4))
			Expect(azure.Get(nodeSubnet()).Text("properties.natGateway.id")).NotTo(BeEmpty())
			Expect(namesOf(azuresim.SecurityGroups, azuresim.PublicIPs)).To(HaveLen(2))
			expectLeft("VM demo-0", "subnet demo-node-subnet", "NAT gateway demo-node-natgw", "resource group demo")
		})

		It("keeps a machine that outlasts the cluster, though the cache has yet to show the policy", onServer, func() {
			cluster, machine := running("")
			release := sync.OnceFunc(s.Manager.Proxy.Hold(faultproxy.Resource("azuremachines", "watch")))
			defer release()
			setPolicy(machine, infrav1.DeletionPolicyKeepAll)
			s.Remove(s.Owner("Cluster", "demo"))
			s.ExpectUnready(cluster, infrav1.DeletingReason, "latest state")

			release()
			s.ExpectGone(cluster)
			Expect(namesOf(azuresim.VirtualMachines, azuresim.Subnets)).To(ConsistOf("demo-0", "demo-node-subnet"))
		})

		It("keeps a scale set with its subnet", Label("pools"), func() {
			pool := runningPool(1, "")
			setPolicy(pool.AzureMachinePool, infrav1.DeletionPolicyKeepAll)
			deleteCluster(pool.AzureMachinePool, ownAzureCluster())
			Expect(pool.Instances()).To(HaveLen(1))
			Expect(namesOf(azuresim.Subnets, azuresim.LoadBalancers)).To(ConsistOf("demo-node-subnet"))
		})

		It("keeps an agent pool with its AKS cluster", Label("managed"), func() {
			a := runningManaged("", "")
			setPolicy(a.user, infrav1.DeletionPolicyKeepAll)
			deleteCluster(a.user, a.system, a.plane)
			Expect(deletes()).To(BeEmpty())
			expectLeft("were kept", "AKS cluster demo", "agent pool user")
		})

		It("keeps an agent pool that has lost its record", Label("managed"), func() {
			a := runningManaged("", "")
			s.WhileStopped(func() {
				loseRecords(a.user)
				setPolicy(a.user, infrav1.DeletionPolicyKeepAll)
				s.Remove(a.user)
			})
			deleteCluster(a.user, a.system, a.plane)
			Expect(deletes()).To(BeEmpty())
		})

		It("keeps what a control plane lists beside its detached AKS cluster", Label("aso"), func() {
			a := runningASO(asoManifests{plane: []string{
				s.AKSManifest("", detach),
				appIdentity(),
			}})
			a.deleteInOrder()
			Expect(deletes()).To(BeEmpty())
		})

		It("keeps a detached pool of the ASO kinds with its AKS cluster", Label("aso"), func() {
			a := runningASO(asoManifests{user: []string{s.PoolManifest("user", "User", "", detach)}})
			a.deleteInOrder()
			Expect(deletes()).To(BeEmpty())
		})
	})

	It("on an AKS control plane that goes first keeps all of its pools", Label("managed"), func() {
		a := runningManaged("", "")
		pool := s.Pool("workers", 1, "")
		pool.MoveTo(azuresim.ScaleSets.ID(azure.NodeGroup(s.AKS()), "workers"))
		expectPoolReady(pool, 1)
		s.WhileStopped(func() {
			setPolicy(a.plane, infrav1.DeletionPolicyKeepAll)
			s.Remove(a.plane)
		})
		s.ExpectGone(a.plane)

		deleteCluster(pool.AzureMachinePool, a.user, a.system)
		Expect(deletes()).To(BeEmpty())
		expectLeft("scale set workers")
		expectLeft("agent pool user")
	})
})
