package ownership_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

var (
	pruning      = ownership.Removal{}
	wholeCluster = ownership.Removal{OfObject: true, WholeCluster: true}
)

var _ = DescribeTable("Another object's claim counts against a deletion",
	func(policy graph.Policy, c record.Claim, expected bool) {
		counted := evidence{policy: policy}.judge().ClaimsOfOthers(c.ID, claims(c))
		counts := len(counted) > 0
		Expect(counts).To(Equal(expected))
	},
	Entry("if it is verified", graph.Policy{}, claim(group, "other"), true),
	Entry("if it is from our namespace", graph.Policy{}, claim(group, "team", unverified), true),
	Entry("not if it is our own", graph.Policy{}, claim(group, "team", own), false),
	Entry("not if another namespace may have forged it", graph.Policy{}, claim(group, "other", unverified), false),
	Entry("even then, for a manifest that can be shared", graph.ManifestPolicy(),
		claim(group, "other", unverified), true),
	Entry("but not for an AKS cluster", graph.ManifestPolicy(), claim(aks, "other", unverified), false),
	Entry("nor for a pool", graph.ManifestPolicy(), claim(pool, "other", unverified), false),
)

var _ = Describe("A resource that is not on record", func() {
	instance := tagged(group.Child(arm.VMs, "workers_0"), with(byCapaz("team/demo/workers"), graph.NameTag, "workers"))
	machineVM := tagged(vm, byCapaz("team/demo/m1"))

	// The resource in question is the first in Azure.
	DescribeTable("is sorted",
		func(e evidence, removal ownership.Removal, expected ownership.Category) {
			category, _ := e.judge().Categorize(e.azure[0], e.claims, removal)
			Expect(category).To(Equal(expected))
		},
		Entry("as a stranger's without any mark", evidence{azure: azure{tagged(vm, nil)}}, wholeCluster,
			ownership.AddedByOthers),
		Entry("as another cluster's by its tags",
			evidence{azure: azure{tagged(vm, byCAPZ("another"))}}, wholeCluster, ownership.OtherCluster),
		Entry("as another cluster's by a claim, which outranks ours",
			evidence{azure: azure{machineVM}, claims: claims(claim(vm, "team"), claim(vm, "other"))},
			wholeCluster, ownership.OtherCluster),
		Entry("as a sibling's while its object lives on",
			evidence{azure: azure{machineVM}, claims: claims(claim(vm, "team"))}, pruning, ownership.Sibling),
		Entry("as deleted anyway if its object is being deleted",
			evidence{azure: azure{machineVM}, claims: claims(claim(vm, "team", leaving))}, pruning,
			ownership.DeletedAnyway),
		Entry("as deleted anyway with the whole cluster",
			evidence{azure: azure{machineVM}, claims: claims(claim(vm, "team"))}, wholeCluster,
			ownership.DeletedAnyway),
		Entry("as deleted anyway if it is an instance of a scale set that is",
			evidence{azure: azure{instance}, claims: claims(claim(scaleSet, "team"))},
			wholeCluster, ownership.DeletedAnyway),
		Entry("as deleted anyway by an unverified claim that tags back",
			evidence{azure: azure{tagged(vm, ourTags)}, claims: claims(claim(vm, "team", unverified))},
			wholeCluster, ownership.DeletedAnyway),
		Entry("as a stranger's despite an unverified claim that nothing backs",
			evidence{azure: azure{tagged(vm, nil)}, claims: claims(claim(vm, "team", unverified))},
			wholeCluster, ownership.AddedByOthers),
		Entry("as kept by its object's policy",
			evidence{azure: azure{machineVM}, claims: claims(claim(vm, "team", kept))}, wholeCluster, ownership.Kept),
		Entry("as kept if this deletion has released it",
			evidence{azure: azure{tagged(vm, nil)}, edit: func(r *record.Record) { r.Leave(vm, "why") }},
			wholeCluster, ownership.Kept),
		Entry("as kept if its machine has no object", evidence{azure: azure{machineVM}}, wholeCluster, ownership.Kept),
		Entry("as kept if CAPZ made it for a machine",
			evidence{azure: azure{tagged(vm, byCAPZ("demo"))}}, wholeCluster, ownership.Kept),
		Entry("as a volume when the cluster is deleted",
			evidence{azure: azure{tagged(disk, volumeTags)}}, wholeCluster, ownership.Volume),
		Entry("as a sibling's if it is a volume of a cluster that lives on",
			evidence{azure: azure{tagged(disk, volumeTags)}}, pruning, ownership.Sibling),
		Entry("as a stranger's if it is a snapshot of a volume",
			evidence{azure: azure{tagged(group.Child("Microsoft.Compute/snapshots", "a"), volumeTags)}},
			wholeCluster, ownership.AddedByOthers),
	)

	It("follows the VM that it is a volume of", func() {
		_, attachedTo := evidence{}.judge().Categorize(attached(disk, volumeTags, vm), nil, wholeCluster)
		Expect(attachedTo).To(Equal(vm))
	})

	It("follows the private endpoint that it is the interface of", func() {
		endpoint := group.Child(arm.PrivateEndpoints, "db")
		nic := withProperties(tagged(group.Child(arm.NetworkInterfaces, "db.nic"), nil),
			`"privateEndpoint": `+reference(endpoint))
		category, attachedTo := evidence{}.judge().Categorize(nic, nil, wholeCluster)
		Expect(category).To(Equal(ownership.DeletedAnyway))
		Expect(attachedTo).To(Equal(endpoint))
	})
})

var _ = Describe("An AKS cluster is kept", func() {
	nodeGroup := arm.GroupID("s", "nodes")
	vault := nodeGroup.Child("Microsoft.KeyVault/vaults", "theirs")
	workers := nodeGroup.Child(arm.ScaleSets, "workers")
	withContents := ownership.Removal{OfObject: true, WithContents: true}
	ingress := nodeGroup.Child(arm.PublicIPs, "ingress")
	withIngress := ownership.Removal{Keys: map[string]bool{ingress.Key(): true}, OfObject: true, WholeCluster: true}
	type keepers = map[arm.ID]ownership.Category

	DescribeTable("by",
		func(e evidence, removal ownership.Removal, expected keepers) {
			inNodeGroup := e.azure
			e.azure = azure{withProperties(tagged(aks, ourTags), `"nodeResourceGroup": "nodes"`)}
			Expect(e.judge().KeepersOfService(aks, inNodeGroup, e.claims, removal)).To(Equal(expected))
		},
		Entry("nothing that AKS made",
			evidence{azure: azure{tagged(workers, tags{"aks-managed-poolName": "a"})}}, wholeCluster, keepers{}),
		Entry("what someone else has put in its node group",
			evidence{azure: azure{tagged(vault, nil)}}, wholeCluster, keepers{vault: ownership.AddedByOthers}),
		Entry("not that, if the policy deletes it", evidence{azure: azure{tagged(vault, nil)}},
			withContents, keepers{}),
		Entry("nothing that the deletion takes in any case", evidence{
			azure:   azure{tagged(ingress, nil), tagged(vault, nil)},
			entries: entries(record.Entry{ID: ingress}), claims: claims(claim(vault, "team")),
		}, withIngress, keepers{}),
		Entry("what only an unverified record shows to be the cluster's",
			evidence{azure: azure{tagged(vault, nil)}, claims: claims(claim(vault, "team", unverified))},
			wholeCluster, keepers{vault: ownership.AddedByOthers}),
		Entry("what an object of the cluster keeps, whatever the policy",
			evidence{azure: azure{tagged(ingress, nil)}, claims: claims(claim(ingress, "team", kept))},
			withContents, keepers{ingress: ownership.Kept}),
		Entry("another cluster's resource, whatever the policy",
			evidence{azure: azure{tagged(workers, rivalTags)}}, withContents, keepers{workers: ownership.OtherCluster}),
		Entry("a machine pool's scale set that has no object",
			evidence{azure: azure{tagged(workers, byCapaz("team/demo/workers"))}},
			withContents, keepers{workers: ownership.Kept}),
		Entry("a pool that its object keeps",
			evidence{claims: claims(claim(pool, "team", kept))}, wholeCluster, keepers{pool: ownership.Kept}),
		Entry("a pool that was kept by an object that has gone",
			evidence{edit: func(r *record.Record) { r.KeepForPool(pool, true) }},
			wholeCluster, keepers{pool: ownership.Kept}),
		Entry("a pool of another cluster",
			evidence{claims: claims(claim(pool, "team", ofAnotherCluster))},
			wholeCluster, keepers{pool: ownership.OtherCluster}),
		Entry("a pool of ours, against pruning",
			evidence{claims: claims(claim(pool, "team"))}, pruning, keepers{pool: ownership.Sibling}),
		Entry("no pool of ours, against deletion", evidence{claims: claims(claim(pool, "team"))},
			wholeCluster, keepers{}),
	)
})
