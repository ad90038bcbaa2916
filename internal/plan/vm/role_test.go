package vm_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/machine"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
)

const (
	ownIdentity       = "identity: SystemAssigned"
	wholeSubscription = arm.ID("/subscriptions/" + Subscription)
	networkElsewhere  = "networkSpec: {vnet: {resourceGroup: net}}"
	noBalancers       = "controlPlaneEnabled: false"
)

var networkGroup = arm.GroupID(Subscription, "net")

func assignmentsIn(g graph.Graph) []arm.ID { return IDs(g, arm.RoleAssignments) }

func scopesIn(g graph.Graph) (scopes []arm.ID) {
	for _, id := range assignmentsIn(g) {
		scopes = append(scopes, cmp.Or(id.Parent(), arm.ID("/subscriptions/"+id.Subscription())))
	}
	return scopes
}

var _ = Describe("A role with no scope", func() {
	DescribeTable("is granted to a new machine or pool", func(scope arm.ID, start func() *Cluster) {
		c := start()
		early := c.Machine("early", ownIdentity).Built()
		Expect(scopesIn(early.Graph())).To(ConsistOf(scope), "before the cluster's next reconcile")
		c.Built()
		Expect(scopesIn(c.Machine("late", ownIdentity).Built().Graph())).To(ConsistOf(scope))
		g, _ := c.Pool("pool", ownIdentity).Built().Graph()
		Expect(scopesIn(g)).To(ConsistOf(scope))
		Expect(rolescope.GrantsOnGroups(c.Defaults)).To(Equal(scope == Group))
	},
		Entry("on the group of a new cluster", Group, func() *Cluster { return NewCluster("").Built() }),
		Entry("on the group, if only the record says so", Group, func() *Cluster {
			return NewCluster("").Built().Untagged()
		}),
		Entry("on the group, if only Azure says so", Group, func() *Cluster {
			return NewCluster("").Built().Ready().WithoutRecord()
		}),
		Entry("on the group, with no load balancer to say so", Group, func() *Cluster {
			return NewCluster(noBalancers).Built().Ready().WithoutRecord()
		}),
		Entry("on a group that an older cluster of the name left behind", Group, func() *Cluster {
			c := NewCluster("")
			c.Azure.Seed(Group, "tags: {"+OwnedTag+": owned}")
			return c.Built().Ready().WithoutRecord()
		}),
		Entry("on the group of a cluster whose tags once left no room for one more", Group, func() *Cluster {
			c := NewCluster("additionalTags: {" + Repeated(46, "t%d: a") + "}").Built().WithoutRecord()
			Expect(Want(c.Graph(), arm.Groups, "demo")["tags"]).To(HaveLen(48))
			return c.Edit("")
		}),
		Entry("on the subscription of a cluster of v2.0", wholeSubscription, func() *Cluster {
			return NewCluster("").BuiltByV20()
		}),
		Entry("on the subscription of an adopted cluster", wholeSubscription, func() *Cluster {
			return NewCluster("").BuiltByV20().WithoutRecord()
		}),
		Entry("on the subscription of an adopted cluster with no load balancer", wholeSubscription, func() *Cluster {
			return NewCluster(noBalancers).BuiltByV20().Ready().WithoutRecord()
		}),
		Entry("on the subscription of an adopted cluster in a new one's network", wholeSubscription, func() *Cluster {
			c := NewCluster("").BuiltByV20().WithoutRecord()
			c.Azure.Bodies[VNet.Key()]["tags"] = Object{"capaz_role_scope": "groups"}
			return c
		}),
	)

	DescribeTable("stays where it was granted when the machine loses its record, whatever the cluster says",
		func(start func() *Cluster, pin string) {
			m := start().Machine("a", ownIdentity).Built()
			granted := assignmentsIn(m.Graph())
			m.Cluster.Defaults["roleScope"] = pin
			m.Defaults = nil
			Expect(assignmentsIn(m.Graph())).To(Equal(granted))
			Expect(assignmentsIn(m.Leftovers())).To(Equal(granted))
		},
		Entry("on the groups", func() *Cluster { return NewCluster(networkElsewhere).Built() }, "subscription"),
		Entry("on the subscription", func() *Cluster { return NewCluster(networkElsewhere).BuiltByV20() }, "groups"),
	)

	DescribeTable("is granted to a self-managed pool in AKS", func(tagged bool, scopes ...arm.ID) {
		plane := NewControlPlane("")
		c := NewCluster("")
		c.Azure.Build(ControlPlaneGraph(plane, c.Azure))
		if !tagged {
			c.Untagged()
		}
		for range 2 { // with no record, and with one
			p := c.Pool("pool", ownIdentity)
			p.Network = plane.Network()
			p.ScaleSet = &scaleset.ScaleSet{}
			planned, err := scaleset.New(p.Facts)
			Expect(err).NotTo(HaveOccurred())
			g, err := planned.Graph(c.Azure)
			Expect(err).NotTo(HaveOccurred())
			c.Azure.Build(g)
			Expect(planned.Graph(c.Azure)).To(WithTransform(scopesIn, ConsistOf(scopes)))
			maps.DeleteFunc(c.Azure.Bodies, func(key string, _ Object) bool {
				return arm.ID(key).Type() == arm.ScaleSets
			})
			plane.Defaults = ControlPlaneGraph(plane, c.Azure).Defaults
		}
	},
		Entry("on the node resource group and the network's", true, arm.GroupID("sub", "MC_demo_plane_westus2"),
			arm.GroupID("sub", "demo")),
		Entry("on the subscription, if the cluster was adopted", false, arm.ID("/subscriptions/sub")),
	)

	It("also applies to the network's group, if the cluster made that", func() {
		m := NewCluster(networkElsewhere).Built().Machine("a", ownIdentity).Built()
		Expect(scopesIn(m.Graph())).To(ConsistOf(Group, networkGroup))
	})

	Context("in a network's group that others share", func() {
		var c *Cluster
		shared := networkGroup.Child(arm.Networks, "demo-vnet")
		used := []arm.ID{
			Group, shared.Child(arm.Subnets, "demo-controlplane-subnet"), shared.Child(arm.Subnets, "demo-node-subnet"),
		}
		securityGroup := networkGroup.Child(arm.SecurityGroups, "demo-node-nsg")
		BeforeEach(func() {
			c = NewCluster(networkElsewhere + ", bastionSpec: {azureBastion: {}}")
			c.Azure.Seed(networkGroup, "{}")
		})

		It("covers only the cluster's subnets and the nodes' security group, and is found without a record", func() {
			m := c.Built().Machine("a", ownIdentity).Built()
			Expect(scopesIn(m.Graph())).To(ConsistOf(append(used, securityGroup)))
			c.Azure.Asked = nil
			Expect(assignmentsIn(m.Leftovers())).To(Equal(assignmentsIn(m.Graph())))
			Expect(c.Azure.Asked).NotTo(ContainElement(HavePrefix(wholeSubscription.String()+"/providers")),
				"an identity with rights on groups would be refused")
		})

		It("leaves out a security group that does not exist", func() {
			c.Azure.Seed(shared, "properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}")
			Expect(scopesIn(c.Built().Machine("a", ownIdentity).Built().Graph())).To(ConsistOf(used))
		})

		It("takes a stated name for the cluster's group, and a stated definition for all", func() {
			const name = "11111111-1111-1111-1111-111111111111"
			g := c.Built().Machine("a", Role("name: "+name+", definitionID: /roleDefinitions/own")).Built().Graph()
			Expect(assignmentsIn(g)).To(And(HaveLen(4), ContainElement(Group.Child(arm.RoleAssignments, name))))
			Expect(slices.Compact(slices.Sorted(slices.Values(Names(g, arm.RoleAssignments))))).To(HaveLen(4))
			for _, id := range assignmentsIn(g) {
				Expect(At(Wants(g)[id], "properties.roleDefinitionId")).To(Equal("/roleDefinitions/own"))
			}
		})

		DescribeTable("gives way to a stated scope", func(scope string) {
			m := c.Built().Machine("a", ownIdentity)
			m.Graph()
			Expect(scopesIn(m.Edit(Role("scope: " + scope)).Built().Graph())).
				To(ConsistOf(arm.ID(strings.TrimSuffix(scope, "/"))))
		},
			Entry("as CAPZ's webhook writes it", wholeSubscription.String()+"/"),
			Entry("another group", arm.GroupID(Subscription, "other").String()),
		)

		DescribeTable("is not granted there for a record that says so, if the spec does not",
			func(spec, pin, value string) {
				m := c.Built().Machine("a", spec).Built()
				g := m.Graph()
				for _, id := range assignmentsIn(g)[1:] {
					delete(c.Azure.Bodies, id.Key())
				}
				delete(m.Defaults, "role.granted")
				m.Defaults["role.network"] = "subnets"
				m.Defaults["role.name"] = assignmentsIn(g)[0].Name()
				m.Defaults[pin] = value
				Expect(assignmentsIn(m.Graph())).To(Equal(assignmentsIn(g)[:1]))
			},
			Entry("beside a stated scope", Role("scope: "+Group.String()), "role.network", "subnets"),
			Entry("with another definition", ownIdentity, "role.definitionID", "/roleDefinitions/owner"),
		)

		It("is handed back as the assignment on the cluster's group", func() {
			m := c.Built().Machine("a", ownIdentity).Built()
			r := &record.Record{}
			granted := assignmentsIn(m.Graph())
			r.SetDefaults(maps.Clone(m.Defaults))
			elsewhere := arm.GroupID(Subscription, "a").Child(arm.RoleAssignments, "sorts-first")
			for _, id := range append(granted, elsewhere) {
				r.Enter(id, record.Terms{})
			}
			m.Object.Spec.SystemAssignedIdentityRole = machine.Explicit(m.Object, r).SystemAssignedIdentityRole
			Expect(m.Object.Spec.SystemAssignedIdentityRole).
				To(And(HaveField("Scope", Group.String()), HaveField("Name", granted[0].Name())))
			Expect(assignmentsIn(m.Leftovers())).To(Equal(granted))
		})
	})
})

var _ = Describe("A role", func() {
	var c *Cluster
	BeforeEach(func() { c = NewCluster("").Built() })

	DescribeTable("that was revoked",
		func(spec string, assignments, notes int) {
			m := c.Machine("demo-0", spec).Built()
			delete(c.Azure.Bodies, assignmentsIn(m.Graph())[0].Key())
			m.Graph()
			Expect(assignmentsIn(m.Graph())).To(HaveLen(assignments))
			Expect(m.Graph().Notes).To(HaveLen(notes))
		},
		Entry("is not granted again if it is the default", "identity: SystemAssigned", 0, 1),
		Entry("is granted again if the spec asks for it",
			"identity: SystemAssigned, systemAssignedIdentityRole: {scope: "+Group.String()+"}", 1, 0),
	)

	It("that was revoked is not granted again when the record is lost", func() {
		m := c.Machine("demo-0", "identity: SystemAssigned").Built()
		id := Group.Child(arm.VMs, "demo-0")
		c.Azure.Bodies[id.Key()]["tags"].(Object)[graph.OwnerTag] = "default/demo/demo-0"
		delete(c.Azure.Bodies, assignmentsIn(m.Graph())[0].Key())
		m.Defaults = nil
		m.Object.Spec.ProviderID = "azure://" + id.String()
		Expect(assignmentsIn(m.Graph())).To(BeEmpty())
	})

	DescribeTable("that only a record asks for",
		func(pin, value string, assignments int) {
			m := c.Machine("demo-0", "identity: SystemAssigned")
			c.Azure.Build(m.Graph())
			m.Defaults[pin] = value
			Expect(assignmentsIn(m.Graph())).To(HaveLen(assignments))
		},
		Entry("is not granted at a wider scope", "role.scope", "/subscriptions/"+Subscription, 0),
		Entry("is not granted with another definition", "role.definitionID",
			"/providers/Microsoft.Authorization/roleDefinitions/owner", 0),
		Entry("is granted if it is the default", "role.scope", Group.String(), 1),
	)

	It("stays on the groups of a cluster whose tags say so, whatever its record says", func() {
		c.Defaults["roleScope"] = "subscription"
		Expect(scopesIn(c.Machine("demo-0", "identity: SystemAssigned").Built().Graph())).To(ConsistOf(Group))
	})
})
