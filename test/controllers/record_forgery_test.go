package controllers_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// forge adds entries to an object's record and gives it a fresh seal, as anyone can who may edit the object.
func forge(in *fixture.Fixture, obj client.Object, entries ...record.Entry) {
	GinkgoHelper()
	forgeWith(in, obj, func(r *record.Record) {
		for _, entry := range entries {
			r.Inherit(entry)
		}
	})
}

// forgeWith is forge for any change to the record.
func forgeWith(in *fixture.Fixture, obj client.Object, edit func(*record.Record)) {
	GinkgoHelper()
	r := fixture.Must(record.Read(fixture.Fresh(in, obj)))
	if !r.HasPlace() {
		r.SetPlace(in.Name, record.Place{Cloud: arm.Public.Name, Subscription: in.Subscription, Group: in.Name})
	}
	edit(r)
	Expect(record.Write(obj, r)).To(Succeed())
	in.Annotate(obj, infrav1.RecordAnnotation, obj.GetAnnotations()[infrav1.RecordAnnotation])
}

// claiming makes every claim that an entry can to each of the resources.
func claiming(ownedWith string, ids ...string) (entries []record.Entry) {
	for _, id := range ids {
		terms := record.Terms{ByName: true, OwnedWith: arm.ID(ownedWith)}
		entries = append(entries, record.Entry{ID: arm.ID(id), Guest: true, Terms: terms})
	}
	return entries
}

// forgeOnOwnerlessMachine leaves an unverified claim, since that machine gets no reconcile that would check it.
func forgeOnOwnerlessMachine(id string) {
	GinkgoHelper()
	ownerless := s.AzureMachine("ownerless", nil)
	forge(s, ownerless, claiming("", id)...)
	DeferCleanup(setPolicy, ownerless, infrav1.DeletionPolicyKeepAll) // It has no identity to delete with.
}

var _ = Describe("A forged record", func() {
	const unbacked = "neither the spec nor Azure's tags back it"

	DescribeTable("deletes nothing of others', and all that is the objects' own",
		func(reconcileFirst bool) {
			network := theirNetwork("theirs", "theirs", "10.5")
			group := azuresim.GroupID(s.Subscription, "theirs")
			disk := azuresim.Disks.ID(group, "ledger")
			table := azuresim.RouteTables.ID(group, "routes")
			seed(azuresim.Resource{"id": disk}, azuresim.Resource{"id": table})
			before := azure.Snapshot(s.Subscription)
			cluster, machine := running("networkSpec: {vnet: {name: theirs, resourceGroup: theirs}, " +
				"subnets: [{name: mine, role: cluster, cidrBlocks: [10.5.9.0/24]}]}")

			s.WhileStopped(func() {
				forge(s, machine, claiming(s.ID(azuresim.NetworkInterfaces, "demo-0-nic"), disk)...)
				forge(s, cluster, claiming(s.Group(), group, table, azuresim.Subnets.ID(network, "nodes"))...)
				if !reconcileFirst {
					s.Remove(machine, cluster)
				}
			})
			if reconcileFirst {
				expectLeft(unbacked, "disk ledger")
				s.ExpectReady(cluster, machine)
				s.Remove(machine, cluster)
			}
			s.ExpectGone(machine, cluster)
			Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
			expectLeft(unbacked, "route table routes", "subnet nodes")
		},
		Entry("if the objects live on for a while", true),
		Entry("if they are deleted at once", onServer, false),
	)

	It("does not give a machine the disk whose name it has", func() {
		s.ExpectReady(s.Cluster(""))
		disk := s.ID(azuresim.Disks, "demo-0_OSDisk")
		seed(azuresim.Resource{"id": disk})
		machine := s.Worker("demo-0", "")
		s.ExpectUnready(machine, "NotOwned")
		s.WhileStopped(func() {
			forge(s, machine, claiming("", disk)...)
			s.Patch(machine, "metadata: {finalizers: [%s]}", infrav1.MachineFinalizer)
			s.Remove(machine)
		})
		s.ExpectGone(machine)
		Expect(azure.Exists(disk)).To(BeTrue())
	})

	DescribeTable("on one machine does not make another's resource go with the cluster's group",
		func(seedTheirs func() string) {
			cluster, machine := running("")
			theirs := seedTheirs()
			forgeOnOwnerlessMachine(theirs)

			deleteCluster(machine, cluster)
			Expect(azure.Exists(theirs)).To(BeTrue())
			Expect(deletes()).NotTo(ContainElement(HaveField("ID", s.Group())))
		},
		Entry("a database", func() string {
			seed(database(s.Group()))
			return database(s.Group()).ID()
		}),
		Entry("a database that an application manages", func() string {
			theirs := database(s.Group())
			theirs["managedBy"] = s.Group() + "/providers/Microsoft.Solutions/applications/shop"
			seed(theirs)
			return theirs.ID()
		}),
		Entry("a database to which a policy has copied the group's tags", func() string {
			theirs := database(s.Group())
			theirs["tags"] = azure.Get(s.Group())["tags"]
			seed(theirs)
			return theirs.ID()
		}),
		Entry("a disk that a VM in another group has attached", func() string {
			disk := s.ID(azuresim.Disks, "ledger")
			seed(azuresim.Resource{"id": disk})
			seed(theirVM(disk))
			return disk
		}),
	)

	It("does not make a disk go with the group because one of the cluster's nodes has it attached", func() {
		cluster, machine := running("")
		disk := s.ID(azuresim.Disks, "ledger")
		seed(azuresim.Resource{"id": disk})
		change(s.ID(azuresim.VirtualMachines, "demo-0"), func(vm azuresim.Resource) {
			vm.Append("properties.storageProfile.dataDisks", map[string]any{
				"lun": 9, "createOption": "Attach", "managedDisk": map[string]any{"id": disk},
			})
		})
		forgeOnOwnerlessMachine(disk)

		deleteAheadOf(machine, cluster)
		Expect(azure.Exists(disk)).To(BeTrue())
	})

	It("does not take the ownership tags off a resource, and nor does a spec that listed one", func() {
		clusterTag := graph.ClusterTagPrefix + s.Name
		cluster, _ := running("additionalTags: {team: blue, " + clusterTag + ": owned}")
		tags := azure.Get(s.Group())["tags"]
		forgeWith(s, cluster, func(r *record.Record) {
			r.TrackFields(arm.ID(s.Group()), []string{"tags.CAPAZ_owner", "tag\u017f.capaz_owner"})
		})
		s.Patch(cluster, "spec: {additionalTags: null}")

		Eventually(inAzure(s.Group(), "tags.team")).Should(BeNil())
		s.ExpectRest(cluster)
		Expect(azure.Get(s.Group())["tags"]).To(And(HaveKey(graph.OwnerTag), HaveLen(len(tags.(map[string]any))-1)))
	})

	It("does not remove a field that no spec can remove", func() {
		cluster, _ := running("")
		network := s.ID(azuresim.VirtualNetworks, "demo-vnet")
		change(network, func(r azuresim.Resource) { r.Set("properties.dhcpOptions.dnsServers", []string{"10.0.0.53"}) })
		forgeWith(s, cluster, func(r *record.Record) { r.TrackFields(arm.ID(network), []string{"dhcpOptions"}) })

		s.Patch(cluster, "spec: {additionalTags: {team: blue}}")
		Eventually(inAzure(network, "tags.team")).Should(Equal("blue"))
		Expect(azure.Get(network).At("properties.dhcpOptions.dnsServers")).To(ConsistOf("10.0.0.53"))
	})

	It("does not sweep by the tags of another Cluster, even if it lists nothing", func() {
		address := azuresim.Resource{"id": s.ID(azuresim.PublicIPs, "api"), "tags": map[string]any{
			graph.ClusterTagPrefix + "other": "owned", graph.OwnerTag: s.Namespace + "/other",
		}}
		seed(address)
		s.WhileStopped(func() {
			cluster := s.Cluster("")
			s.Patch(cluster, "metadata: {finalizers: [%s]}", infrav1.ClusterFinalizer)
			forgeWith(s, cluster, func(r *record.Record) { r.SetPlace("other", r.Place()) })
			s.Remove(cluster)
		})
		s.ExpectGone(ownAzureCluster())
		Expect(deletes()).To(BeEmpty())
	})

	It("does not retire an instance of another Cluster's scale set while the pool cannot be planned", func() {
		pool := runningPool(2, "")
		s.Patch(ownAzureCluster(), "spec: {identityRef: null}")
		Eventually(s.Ready(pool.AzureMachinePool)).Should(HaveField("Message", ContainSubstring("identityRef")))
		change(pool.ScaleSet, func(r azuresim.Resource) {
			r["tags"] = map[string]any{graph.ClusterTagPrefix + "other": "owned"}
		})
		s.WhileStopped(func() {
			forgeWith(s, pool.AzureMachinePool, func(r *record.Record) { r.SetPlace("other", r.Place()) })
		})

		s.Remove(s.Owner("Machine", "workers-0"))
		Eventually(pool.Members).Should(ContainElement(HaveField("DeletionTimestamp", Not(BeNil()))))
		s.Settle()
		Consistently(pool.InstanceIDs).Should(HaveLen(2))
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
	})

	It("does not take the SSH rule of another cluster's machine", func() {
		machine := s.ControlPlane("demo-cp", "")
		s.ExpectReady(s.Cluster(""), machine)
		rule := azure.List(s.Subscription, azuresim.InboundNATRules)[0].ID()
		elsewhere := otherTenant("guest")

		var sameName *infrav1.AzureMachine
		s.WhileStopped(func() {
			sameName = elsewhere.AzureMachine("demo-cp", nil)
			elsewhere.Patch(sameName, "metadata: {finalizers: [%s]}", infrav1.MachineFinalizer)
			forgeWith(elsewhere, sameName, func(r *record.Record) {
				r.SetPlace(elsewhere.Name,
					record.Place{Cloud: arm.Public.Name, Subscription: s.Subscription, Group: s.Name})
				r.SignedInAs(record.Ref{Namespace: elsewhere.Namespace, Name: elsewhere.Identity.Name})
				r.Inherit(record.Entry{ID: arm.ID(rule), Guest: true})
			})
			elsewhere.Remove(sameName)
		})
		elsewhere.ExpectGone(sameName)
		Expect(deletes()).To(BeEmpty())
	})

	It("that is an old one with its signature does not delete a subnet that another cluster has made since", func() {
		network := theirNetwork("theirs", "theirs", "10.5")
		const (
			borrowed = "networkSpec: {vnet: {name: theirs, resourceGroup: theirs}, subnets: [%s]}"
			existing = "{name: nodes, role: cluster}"
			withOurs = existing + ", {name: spare, role: node, cidrBlocks: [10.5.9.0/24]}"
		)
		subnet := azuresim.Subnets.ID(network, "spare")
		cluster := s.Cluster(fmt.Sprintf(borrowed, withOurs))
		s.ExpectReady(cluster)
		old := fixture.Fresh(s, cluster).Annotations[infrav1.RecordAnnotation]
		s.Patch(cluster, "spec: {"+borrowed+"}", existing)
		Eventually(azure.Exists).WithArguments(subnet).Should(BeFalse())
		s.ExpectRest(cluster)

		guest := otherTenant("guest")
		guest.ExpectReady(guest.Cluster(fmt.Sprintf(borrowed, withOurs)))
		azure.ForgetRequests(s.Subscription)
		s.Annotate(cluster, infrav1.RecordAnnotation, old)
		Eventually(func() bool { return fixture.Must(record.Read(fixture.Fresh(s, cluster))).Has(arm.ID(subnet)) }).
			Should(BeFalse())
		Expect(deletes()).To(BeEmpty())
	})

	It("does not pass the resource of a cluster of the same name off as kept, to get at its Service address", func() {
		theirs := azuresim.Resource{"id": s.ID(azuresim.RouteTables, "routes"), "tags": map[string]any{
			graph.ClusterTagPrefix + s.Name: "owned",
		}}
		address := serviceAddress("demo-api", s.Name)
		seed(theirs, address)
		cluster := readyCluster("")
		s.WhileStopped(func() {
			forgeWith(s, cluster, func(r *record.Record) { r.Leave(arm.ID(theirs.ID()), "it is kept") })
			s.Remove(s.Owner("Cluster", s.Name), cluster)
		})
		s.ExpectGone(cluster)
		Expect(azure.Exists(address.ID())).To(BeTrue())
	})

	It("does not take over a subnet that another cluster lists, though the spec names it", func() {
		s.ExpectReady(s.Cluster("networkSpec: {subnets: [{name: spare, role: cluster}]}"))
		subnet := azuresim.Subnets.ID(s.ID(azuresim.VirtualNetworks, "demo-vnet"), "spare")
		guest := otherTenant("guest")
		cluster := guest.Cluster(
			"networkSpec: {vnet: {name: demo-vnet, resourceGroup: demo}, subnets: [{name: spare, role: cluster}]}")
		guest.ExpectReady(cluster)
		s.WhileStopped(func() {
			forge(guest, cluster, claiming("", subnet)...)
			guest.Remove(cluster)
		})
		guest.ExpectGone(cluster)
		Expect(azure.Exists(subnet)).To(BeTrue())
	})

	It("does not get the AKS cluster of a paused control plane whose own record is unverified", Label("aso"), func() {
		a := runningASO(asoManifests{})
		s.Patch(a.owner, "spec: {paused: true}")
		Eventually(s.Condition(a.plane, infrav1.PausedCondition)).Should(fixture.BeTrueCondition())
		forge(s, a.plane) // An upgrade leaves a record unsigned too.
		elsewhere := otherTenant(s.Name)
		elsewhere.ASOCredential("aso-credential")

		var twin *infrav1.AzureASOManagedControlPlane
		s.WhileStopped(func() {
			twin = elsewhere.ASOControlPlane(elsewhere.ASOOwner(),
				"metadata: {finalizers: ["+infrav1.InlineControlPlaneFinalizer+"]}",
				fixture.Resources(elsewhere.GroupManifest("", skip), elsewhere.AKSManifest("")))
			forge(elsewhere, twin, claiming("", s.AKS())...)
			elsewhere.Remove(twin)
		})
		elsewhere.ExpectGone(twin)
		Expect(azure.Writes(s.Subscription)).To(BeEmpty())
		s.Patch(a.owner, "spec: {paused: false}")
		a.expectReady()
	})

	It("deletes nothing that an object's ASO manifests do not name", Label("aso"), func() {
		network := theirNetwork("theirs", "theirs", "10.5")
		before := azure.Snapshot(s.Subscription)
		a := runningASO(asoManifests{})
		s.WhileStopped(func() {
			forge(s, a.cluster, claiming("", network)...)
			forge(s, a.plane, claiming("", azuresim.GroupID(s.Subscription, "theirs"))...)
			s.Remove(a.owner, a.plane, a.system, a.user)
		})
		s.ExpectGone(a.plane)
		expectLeft(unbacked, "theirs")
		s.Remove(a.cluster)
		s.ExpectGone(a.objects()...)
		Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
	})

	It("neither stops another namespace's cluster nor keeps its resources", func() {
		elsewhere := s.NewFixture()
		older := elsewhere.AzureCluster(nil)
		cluster, machine := running("")
		s.WhileStopped(func() {
			removeOwnerTags()
			loseRecords(cluster)
			forge(elsewhere, older, claiming("", idsInAzure()...)...)
		})
		s.ExpectRest(cluster, machine)
		s.ExpectReady(cluster, machine)
		deleteAndExpect(nil, cluster, machine)
	})

	It("does not take the name of another namespace's agent pool", Label("managed"), func() {
		elsewhere := s.NewFixture()
		squatter := elsewhere.ManagedPool("squatter", infrav1.PoolModeUser)
		forge(elsewhere, squatter, claiming("", s.AKS(), s.AgentPool("user"))...)

		runningManaged("", "")
		Expect(azure.Exists(s.AgentPool("user"))).To(BeTrue())
		Expect(deletes()).To(BeEmpty())
	})
})
