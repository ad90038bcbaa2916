package ownership_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// serviceTags returns the tags that the cloud provider of the named cluster gives an address.
func serviceTags(name string) tags {
	return tags{"k8s-azure-service": "ns/web", "k8s-azure-cluster-name": name}
}

// reference returns a reference to a resource, in JSON.
func reference(id arm.ID) string { return `{"id": "` + id.String() + `"}` }

var _ = Describe("The cloud provider's", func() {
	var (
		balancer = group.Child(arm.LoadBalancers, "kubernetes")

		shared     = ownership.Group{}
		alone      = ownership.Group{Alone: true}
		toItself   = ownership.Group{Ours: true, Alone: true}
		uniqueName = ownership.Group{NameIsUnique: true}
	)

	attachedAddress := withProperties(tagged(address, serviceTags("anything")),
		`"ipConfiguration": `+reference(balancer+"/frontendIPConfigurations/a"))
	DescribeTable("address is proved to be this cluster's",
		func(live arm.Live, e evidence, g ownership.Group, expected bool) {
			Expect(e.judge().ProvesAttachment(live, g)).To(Equal(expected))
		},
		Entry("by a load balancer of ours",
			attachedAddress, evidence{entries: entries(record.Entry{ID: balancer})}, shared, true),
		Entry("not while it is attached to another", attachedAddress, evidence{}, toItself, false),
		Entry("by a group that the cluster has to itself",
			tagged(address, serviceTags("kubernetes")), evidence{}, toItself, true),
		Entry("not by the default name", tagged(address, serviceTags("kubernetes")), evidence{}, uniqueName, false),
		Entry("by the cluster's name", tagged(address, serviceTags("demo")), evidence{}, uniqueName, true),
		Entry("not by a name that another cluster has too", tagged(address, serviceTags("demo")), evidence{},
			shared, false),
		Entry("never if it names another cluster", tagged(address, serviceTags("another")), evidence{},
			toItself, false),
	)

	frontend := func(properties string) string {
		return `"frontendIPConfigurations": [{"name": "shared-a", "properties": {` + properties + `}}]`
	}
	public := frontend(`"publicIPAddress": ` + reference(address))
	internal := frontend(`"subnet": ` + reference(subnet))
	ipBackends := `, "backendAddressPools": [{"properties": {"virtualNetwork": ` + reference(network) + `}}]`
	ours := ownership.Backends{Ours: true}
	none := ownership.Backends{}
	DescribeTable("load balancer is proved to be this cluster's",
		func(properties string, backends ownership.Backends, e evidence, g ownership.Group, expected bool) {
			live := withProperties(tagged(balancer, nil), properties)
			Expect(e.judge().ProvesBalancer(live, backends, g)).To(Equal(expected))
		},
		Entry("by its backends", public, ours, evidence{}, shared, true),
		Entry("never if it also serves others",
			public, ownership.Backends{Ours: true, Others: true}, evidence{}, toItself, false),
		Entry("never if it has bare addresses in a shared group", public+ipBackends, ours, evidence{}, shared, false),
		Entry("never without a frontend", "", ours, evidence{}, toItself, false),
		Entry("by a group that the cluster has to itself", public, none, evidence{}, toItself, true),
		Entry("by the backends that it once had", public, none,
			evidence{edit: func(r *record.Record) { r.NoteBalancer(balancer, true) }}, shared, true),
		Entry("by a subnet of ours", internal, none, evidence{entries: entries(record.Entry{ID: subnet})}, alone, true),
		Entry("not by someone else's subnet", internal, none, evidence{}, alone, false),
		Entry("by an address with the cluster's name", public, none,
			evidence{azure: azure{tagged(address, serviceTags("demo"))}}, uniqueName, true),
		Entry("not by its own name", public, none, evidence{}, uniqueName, false),
	)
})

var _ = DescribeTable("A cluster is alone in a group",
	func(e evidence, expected bool) { Expect(e.judge().AloneIn(e.azure, e.claims)).To(Equal(expected)) },
	Entry("with its own machines", evidence{azure: azure{tagged(vm, byCapaz("team/demo/m0"))}}, true),
	Entry("with a stranger's address", evidence{azure: azure{tagged(address, nil)}}, true),
	Entry("not with a stranger's VM", evidence{azure: azure{tagged(vm, nil)}}, false),
	Entry("not with a VM that only an unverified claim makes ours",
		evidence{azure: azure{tagged(vm, nil)}, claims: claims(claim(vm, "team", unverified))}, false),
	Entry("not with another cluster's tags", evidence{azure: azure{tagged(address, byCAPZ("another"))}}, false),
	Entry("not with another cluster's claim", evidence{claims: claims(claim(address, "other"))}, false),
)
