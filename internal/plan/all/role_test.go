package plan_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
)

const (
	ownIdentity       = "identity: SystemAssigned"
	wholeSubscription = arm.ID("/subscriptions/" + subscription)
	networkElsewhere  = "networkSpec: {vnet: {resourceGroup: net}}"
	noBalancers       = "controlPlaneEnabled: false"
)

var networkGroup = arm.GroupID(subscription, "net")

func assignmentsIn(graph converge.Graph) (ids []arm.ID) {
	for _, r := range graph.Resources {
		if r.ID.Type() == arm.RoleAssignments {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func scopesIn(graph converge.Graph) (scopes []arm.ID) {
	for _, id := range assignmentsIn(graph) {
		scopes = append(scopes, cmp.Or(id.Parent(), arm.ID("/subscriptions/"+id.Subscription())))
	}
	return scopes
}

// untagged takes from Azure what earlier releases and CAPZ did not put there.
func (w *world) untagged() *world {
	for _, body := range w.azure.bodies {
		tags, _ := body["tags"].(object)
		delete(tags, "capaz_role_scope")
	}
	return w
}

func (w *world) builtByV20() *world {
	delete(w.built().untagged().Defaults, "roleScope")
	return w
}

func (w *world) withoutRecord() *world {
	w.Defaults = nil
	return w
}

func (w *world) ready() *world {
	w.Object.Status.Ready = true
	return w
}

func (w *world) remainsOf(m *machine) converge.Graph {
	GinkgoHelper()
	place, _ := plan.PlaceOf(w.Object, subscription)
	graph, err := plan.MachineRemains(place, m.Object, w.cluster())(w.azure)
	Expect(err).NotTo(HaveOccurred())
	return graph
}

var _ = Describe("A role with no scope", func() {
	DescribeTable("is granted to a new machine or pool", func(scope arm.ID, start func() *world) {
		w := start()
		Expect(scopesIn(w.machine("early", ownIdentity).built().graph())).To(ConsistOf(scope), "before the cluster's next pass")
		w.built()
		Expect(scopesIn(w.machine("late", ownIdentity).built().graph())).To(ConsistOf(scope))
		graph, _ := w.pool("pool", ownIdentity).built().graph()
		Expect(scopesIn(graph)).To(ConsistOf(scope))
		Expect(plan.GrantsOnGroups(w.Defaults)).To(Equal(scope == group))
	},
		Entry("on the group of a new cluster", group, func() *world { return newWorld("").built() }),
		Entry("on the group, if only the record says so", group, func() *world { return newWorld("").built().untagged() }),
		Entry("on the group, if only Azure says so", group, func() *world { return newWorld("").built().ready().withoutRecord() }),
		Entry("on the group, with no load balancer to say so", group, func() *world {
			return newWorld(noBalancers).built().ready().withoutRecord()
		}),
		Entry("on a group that an older cluster of the name left behind", group, func() *world {
			w := newWorld("")
			w.azure.seed(group, "tags: {"+ownedTag+": owned}")
			return w.built().ready().withoutRecord()
		}),
		Entry("on the group of a cluster whose tags once left no room for one more", group, func() *world {
			w := newWorld("additionalTags: {" + repeated(46, "t%d: a") + "}").built().withoutRecord()
			Expect(want(w.graph(), arm.Groups, "demo")["tags"]).To(HaveLen(48))
			return w.edit("")
		}),
		Entry("on the subscription of a cluster of v2.0", wholeSubscription, func() *world { return newWorld("").builtByV20() }),
		Entry("on the subscription of an adopted cluster", wholeSubscription, func() *world {
			return newWorld("").builtByV20().withoutRecord()
		}),
		Entry("on the subscription of an adopted cluster with no load balancer", wholeSubscription, func() *world {
			return newWorld(noBalancers).builtByV20().ready().withoutRecord()
		}),
		Entry("on the subscription of an adopted cluster in a new one's network", wholeSubscription, func() *world {
			w := newWorld("").builtByV20().withoutRecord()
			w.azure.bodies[network.Key()]["tags"] = object{"capaz_role_scope": "groups"}
			return w
		}),
	)

	DescribeTable("stays where it was granted when the machine loses its record, whatever the cluster says",
		func(w func() *world, pin string) {
			m := w().machine("a", ownIdentity).built()
			granted := assignmentsIn(m.graph())
			m.world.Defaults["roleScope"], m.Defaults = pin, nil
			Expect(assignmentsIn(m.graph())).To(Equal(granted))
			Expect(assignmentsIn(m.world.remainsOf(m))).To(Equal(granted))
		},
		Entry("on the groups", func() *world { return newWorld(networkElsewhere).built() }, "subscription"),
		Entry("on the subscription", func() *world { return newWorld(networkElsewhere).builtByV20() }, "groups"),
	)

	DescribeTable("is granted to a self-managed pool in AKS", func(tagged bool, scopes ...arm.ID) {
		plane, w := aksPlane(""), newWorld("")
		w.azure.build(aksGraph(plane, w.azure))
		if !tagged {
			w.untagged()
		}
		for range 2 { // with no record, and with one
			p := w.pool("pool", ownIdentity)
			p.Cluster, _ = plane.ForScaleSets(plan.Features{})
			p.ScaleSet = &plan.ScaleSet{}
			planned, err := plan.NewPool(p.PoolFacts)
			Expect(err).NotTo(HaveOccurred())
			graph, err := planned.Graph(w.azure)
			Expect(err).NotTo(HaveOccurred())
			w.azure.build(graph)
			Expect(planned.Graph(w.azure)).To(WithTransform(scopesIn, ConsistOf(scopes)))
			maps.DeleteFunc(w.azure.bodies, func(key string, _ object) bool { return arm.ID(key).Type() == arm.ScaleSets })
			plane.Defaults = aksGraph(plane, w.azure).Defaults
		}
	},
		Entry("on the node resource group and the network's", true, arm.GroupID("sub", "MC_demo_plane_westus2"), arm.GroupID("sub", "demo")),
		Entry("on the subscription, if the cluster was adopted", false, arm.ID("/subscriptions/sub")),
	)

	It("also applies to the network's group, if the cluster made that", func() {
		m := newWorld(networkElsewhere).built().machine("a", ownIdentity).built()
		Expect(scopesIn(m.graph())).To(ConsistOf(group, networkGroup))
	})

	Context("in a network's group that others share", func() {
		var w *world
		shared := networkGroup.Child(arm.Networks, "demo-vnet")
		used := []arm.ID{group, shared.Child(arm.Subnets, "demo-controlplane-subnet"), shared.Child(arm.Subnets, "demo-node-subnet")}
		securityGroup := networkGroup.Child(arm.SecurityGroups, "demo-node-nsg")
		BeforeEach(func() {
			w = newWorld(networkElsewhere + ", bastionSpec: {azureBastion: {}}")
			w.azure.seed(networkGroup, "{}")
		})

		It("applies only to the cluster's subnets and the nodes' security group, and is found there without a record", func() {
			m := w.built().machine("a", ownIdentity).built()
			Expect(scopesIn(m.graph())).To(ConsistOf(append(used, securityGroup)))
			w.azure.asked = nil
			Expect(assignmentsIn(w.remainsOf(m))).To(Equal(assignmentsIn(m.graph())))
			Expect(w.azure.asked).NotTo(ContainElement(HavePrefix(wholeSubscription.String()+"/providers")),
				"an identity with rights on groups would be refused")
		})

		It("leaves out a security group that does not exist", func() {
			w.azure.seed(shared, "properties: {addressSpace: {addressPrefixes: [10.0.0.0/8]}}")
			Expect(scopesIn(w.built().machine("a", ownIdentity).built().graph())).To(ConsistOf(used))
		})

		It("takes a stated name for the cluster's group, and a stated definition for all", func() {
			const name = "11111111-1111-1111-1111-111111111111"
			graph := w.built().machine("a", role("name: "+name+", definitionID: /roleDefinitions/own")).built().graph()
			Expect(assignmentsIn(graph)).To(And(HaveLen(4), ContainElement(group.Child(arm.RoleAssignments, name))))
			Expect(slices.Compact(slices.Sorted(slices.Values(names(graph, arm.RoleAssignments))))).To(HaveLen(4))
			for _, id := range assignmentsIn(graph) {
				Expect(at(wants(graph)[id], "properties.roleDefinitionId")).To(Equal("/roleDefinitions/own"))
			}
		})

		DescribeTable("gives way to a stated scope", func(scope string) {
			m := w.built().machine("a", ownIdentity)
			m.graph()
			Expect(scopesIn(m.edit(role("scope: " + scope)).built().graph())).To(ConsistOf(arm.ID(strings.TrimSuffix(scope, "/"))))
		},
			Entry("as CAPZ's webhook writes it", wholeSubscription.String()+"/"),
			Entry("another group", arm.GroupID(subscription, "other").String()),
		)

		DescribeTable("is not granted there for a record that says so, if the spec does not", func(spec, pin, value string) {
			m := w.built().machine("a", spec).built()
			graph := m.graph()
			for _, id := range assignmentsIn(graph)[1:] {
				delete(w.azure.bodies, id.Key())
			}
			delete(m.Defaults, "role.granted")
			m.Defaults["role.network"], m.Defaults["role.name"] = "subnets", assignmentsIn(graph)[0].Name()
			m.Defaults[pin] = value
			Expect(assignmentsIn(m.graph())).To(Equal(assignmentsIn(graph)[:1]))
		},
			Entry("beside a stated scope", role("scope: "+group.String()), "role.network", "subnets"),
			Entry("with another definition", ownIdentity, "role.definitionID", "/roleDefinitions/owner"),
		)

		It("is handed back as the assignment on the cluster's group", func() {
			m := w.built().machine("a", ownIdentity).built()
			r, granted := &record.Record{}, assignmentsIn(m.graph())
			r.PinDefaults(maps.Clone(m.Defaults))
			for _, id := range append(granted, arm.GroupID(subscription, "a").Child(arm.RoleAssignments, "sorts-first")) {
				r.Enter(id, record.Terms{})
			}
			m.Object.Spec.SystemAssignedIdentityRole = plan.ExplicitMachine(m.Object, r).SystemAssignedIdentityRole
			Expect(m.Object.Spec.SystemAssignedIdentityRole).To(And(HaveField("Scope", group.String()), HaveField("Name", granted[0].Name())))
			Expect(assignmentsIn(w.remainsOf(m))).To(Equal(granted))
		})
	})
})
