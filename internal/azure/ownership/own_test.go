package ownership_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

var _ = Describe("The ownership tags", func() {
	It("name the machine, except on what the whole cluster shares", func() {
		Expect(machine.Tags(vm)).To(Equal(byCapaz("team/demo/m0")))
		Expect(machine.Tags(group.Child(arm.AvailabilitySets, "set"))).To(Equal(ourTags))
	})

	It("fit Azure's limit, and still tell long names apart", func() {
		a, b := machine, machine
		a.Member = strings.Repeat("m", 252) + "a"
		b.Member = strings.Repeat("m", 252) + "b"
		Expect(a.Tags(vm)[graph.OwnerTag]).To(HaveLen(256))
		Expect(a.Tags(vm)).NotTo(Equal(b.Tags(vm)))
	})

	It("are reserved, unless the policy adds none", func() {
		Expect(evidence{}.judge().OwnershipTagPaths()).
			To(ConsistOf("tags."+graph.OwnerTag, "tags."+graph.ClusterTagPrefix+"demo"))
		Expect(evidence{policy: graph.ManifestPolicy()}.judge().OwnershipTagPaths()).To(BeEmpty())
	})
})

var _ = Describe("A resource of the graph", func() {
	// The resource in question is the first in Azure.
	expect := func(r graph.Resource) func(evidence, ownership.Relation) {
		return func(e evidence, relation ownership.Relation) {
			r.ID = e.azure[0].ID
			Expect(e.judge().Of(r)).To(Equal(relation))
		}
	}

	DescribeTable("that has tags", expect(graph.Resource{}),
		Entry("is ours by them", evidence{azure: azure{tagged(network, ourTags)}}, ownership.Ours),
		Entry("is ours by CAPZ's alone", evidence{azure: azure{tagged(network, byCAPZ("demo"))}}, ownership.Ours),
		Entry("is a machine's if it is its cluster's",
			evidence{owner: machine, azure: azure{tagged(vm, ourTags)}}, ownership.Ours),
		Entry("is foreign with another cluster's", evidence{azure: azure{tagged(network, byCAPZ("b"))}},
			ownership.Foreign),
		Entry("is foreign without ours, whatever the record says",
			evidence{azure: azure{tagged(network, nil)}, entries: entries(record.Entry{ID: network})},
			ownership.Foreign),
		Entry("is a rival's in another namespace", evidence{azure: azure{tagged(network, rivalTags)}}, ownership.Rival),
		Entry("is a rival's if it is another machine's",
			evidence{owner: machine, azure: azure{tagged(vm, byCapaz("team/demo/m1"))}}, ownership.Rival),
	)

	onlyCAPZ := azure{tagged(vm, byCAPZ("demo"))}
	DescribeTable("that has only CAPZ's tag", expect(graph.Resource{}),
		Entry("is a rival's if another namespace has it on record",
			evidence{azure: onlyCAPZ, claims: claims(claim(vm, "other"))}, ownership.Rival),
		Entry("is a rival's if another machine has it on record",
			evidence{owner: machine, azure: onlyCAPZ, claims: claims(claim(vm, "team"))}, ownership.Rival),
		Entry("is ours despite the claim of a cluster of another name",
			evidence{azure: onlyCAPZ, claims: claims(claim(vm, "other", ofAnotherCluster))}, ownership.Ours),
		Entry("is a rival's by a doubtful claim, if we have none",
			evidence{azure: onlyCAPZ, claims: claims(claim(vm, "other", unverified))}, ownership.Rival),
		Entry("is ours despite a doubtful claim, once we are provisioned",
			evidence{azure: onlyCAPZ, provisioned: true, claims: claims(claim(vm, "other", unverified))},
			ownership.Ours),
		Entry("is ours despite a doubtful claim that comes after ours",
			evidence{
				azure: onlyCAPZ, claims: claims(claim(vm, "team", own), claim(vm, "other", unverified, provisioned)),
			},
			ownership.Ours),
		Entry("is a rival's by the doubtful claim of a provisioned object that comes before ours",
			evidence{
				azure: onlyCAPZ, claims: claims(claim(vm, "other", unverified, provisioned), claim(vm, "team", own)),
			},
			ownership.Rival),
	)

	theirSubnet := azure{tagged(subnet, nil), tagged(network, nil)}
	guest := record.Entry{ID: subnet, Guest: true}
	unverifiedGuest := record.Entry{ID: subnet, Guest: true, Unverified: true}
	DescribeTable("that has no tags", expect(graph.Resource{}),
		Entry("is ours in a parent of ours",
			evidence{azure: azure{tagged(subnet, nil), tagged(network, ourTags)}}, ownership.Ours),
		Entry("is a rival's in a rival's parent, whatever the record says",
			evidence{azure: azure{tagged(subnet, nil), tagged(network, rivalTags)}, entries: entries(guest)},
			ownership.Rival),
		Entry("is foreign in someone else's", evidence{azure: theirSubnet}, ownership.Foreign),
		Entry("is foreign in a parent that has lost our tags",
			evidence{azure: theirSubnet, entries: entries(record.Entry{ID: subnet})}, ownership.Foreign),
		Entry("is ours if we made it there", evidence{azure: theirSubnet, entries: entries(guest)}, ownership.Ours),
		Entry("is still ours after a move", evidence{azure: theirSubnet, entries: entries(unverifiedGuest)},
			ownership.Ours),
		Entry("is not ours by an unverified entry if another object lists it",
			evidence{azure: theirSubnet, entries: entries(unverifiedGuest), claims: claims(claim(subnet, "other"))},
			ownership.Foreign),
		Entry("is not ours by an unverified entry if its type is never a guest",
			evidence{
				azure:   azure{tagged(pool, nil), tagged(aks, nil)},
				entries: entries(record.Entry{ID: pool, Guest: true, Unverified: true}),
			}, ownership.Foreign),
		Entry("is not ours just because its group is",
			evidence{azure: azure{tagged(disk, nil), tagged(group, ourTags)}}, ownership.Foreign),
		Entry("is not ours, as a role assignment, just because its scope is",
			evidence{azure: azure{tagged(vm.Child(arm.RoleAssignments, "r"), nil), tagged(vm, ourTags)}},
			ownership.Foreign),
	)

	stranger := group.Child(arm.VMs, "theirs")
	DescribeTable("that is owned with a VM", expect(graph.Resource{OwnedWith: vm}),
		Entry("is ours with the VM", evidence{azure: azure{attached(disk, nil, vm), tagged(vm, ourTags)}},
			ownership.Ours),
		Entry("is ours by the record once the VM has gone",
			evidence{azure: azure{tagged(disk, nil)}, entries: entries(record.Entry{ID: disk})}, ownership.Ours),
		Entry("is not ours by an unverified entry once the VM has gone",
			evidence{azure: azure{tagged(disk, nil)}, entries: entries(record.Entry{ID: disk, Unverified: true})},
			ownership.Foreign),
		Entry("is foreign while it is attached to someone else's VM",
			evidence{azure: azure{attached(disk, nil, stranger), tagged(vm, ourTags), tagged(stranger, nil)}},
			ownership.Foreign),
	)

	DescribeTable("that is owned by name", expect(graph.Resource{Ownership: graph.ByName}),
		Entry("is ours without tags", evidence{azure: azure{tagged(aks, nil)}}, ownership.Ours),
		Entry("is foreign if capaz made it for another cluster",
			evidence{azure: azure{tagged(aks, tags{graph.OwnerTag: "team/another"})}}, ownership.Foreign),
		Entry("is foreign if another control plane had it first",
			evidence{
				azure:  azure{tagged(aks, nil)},
				claims: claims(claim(aks, "team", ofAnotherCluster), claim(aks, "team", own)),
			}, ownership.Foreign),
		Entry("is ours if we had it first",
			evidence{
				azure:  azure{tagged(aks, nil)},
				claims: claims(claim(aks, "team", own), claim(aks, "team", ofAnotherCluster)),
			}, ownership.Ours),
	)

	manifests := graph.ManifestPolicy()
	DescribeTable("under a policy that adopts all", expect(graph.Resource{}),
		Entry("is ours without tags", evidence{policy: manifests, azure: azure{tagged(group, nil)}}, ownership.Ours),
		Entry("is still a rival's", evidence{policy: manifests, azure: azure{tagged(group, rivalTags)}},
			ownership.Rival),
	)

	DescribeTable("that is borrowed", expect(graph.Resource{Ownership: graph.Borrowed}),
		Entry("is never ours", evidence{policy: manifests, azure: azure{tagged(group, ourTags)}}, ownership.Foreign),
	)
})

var _ = DescribeTable("An AKS cluster may be borrowed",
	func(e evidence, expected bool) {
		Expect(!e.judge().TakenByAnotherNamespace(e.azure[0])).To(Equal(expected))
	},
	Entry("from nobody", evidence{azure: azure{tagged(aks, nil)}}, true),
	Entry("from the same namespace", evidence{azure: azure{tagged(aks, tags{graph.OwnerTag: "team/another"})}}, true),
	Entry("not from another, by its tag", evidence{azure: azure{tagged(aks, rivalTags)}}, false),
	Entry("not from another, by its claim",
		evidence{azure: azure{tagged(aks, nil)}, claims: claims(claim(aks, "other"))}, false),
)

var _ = DescribeTable("An unverified entry that the spec does not lead to",
	func(id arm.ID, e evidence, backing ownership.Backing) {
		e.entries = append(e.entries, record.Entry{ID: id, Unverified: true})
		Expect(e.judge().BackingOf(graph.Resource{ID: id})).To(Equal(backing))
	},
	Entry("is obsolete if the resource is gone", address, evidence{}, ownership.Obsolete),
	Entry("is obsolete if another object lists the resource", subnet,
		evidence{azure: azure{tagged(subnet, nil), tagged(network, ourTags)}, claims: claims(claim(subnet, "team"))},
		ownership.Obsolete),
	Entry("is obsolete if a cloud provider made the resource", address,
		evidence{azure: azure{tagged(address, serviceTags("demo"))}}, ownership.Obsolete),
	Entry("is backed by the resource's tags", address,
		evidence{azure: azure{tagged(address, ourTags)}}, ownership.BackedByTags),
	Entry("is backed by the parent's tags", subnet,
		evidence{azure: azure{tagged(subnet, nil), tagged(network, ourTags)}}, ownership.BackedByTags),
	Entry("is backed by a verified parent that it goes with", pool,
		evidence{azure: azure{tagged(pool, nil)}, entries: entries(record.Entry{ID: aks})}, ownership.BackedByParent),
	Entry("is unbacked without tags", address, evidence{azure: azure{tagged(address, nil)}}, ownership.Unbacked),
	Entry("is unbacked by tags that were inherited from the group", address,
		evidence{azure: azure{tagged(address, with(ourTags, graph.NameTag, "demo"))}}, ownership.Unbacked),
	Entry("is unbacked for a machine by the tags of its cluster", network,
		evidence{owner: machine, azure: azure{tagged(network, ourTags)}}, ownership.Unbacked),
)

var _ = DescribeTable("A sweep takes a resource by its tags",
	func(live arm.Live, inOurGroup, expected bool) {
		Expect(evidence{}.judge().OursThoughUnrecorded(live, inOurGroup)).To(Equal(expected))
	},
	Entry("if capaz made it", tagged(address, ourTags), false, true),
	Entry("if CAPZ made it in our group", tagged(address, byCAPZ("demo")), true, true),
	Entry("not if CAPZ made it in a shared group", tagged(address, byCAPZ("demo")), false, false),
	Entry("not if it has inherited them", tagged(address, with(ourTags, graph.NameTag, "demo")), true, false),
	Entry("not if it is a VM", tagged(vm, ourTags), true, false),
)
