package controllers_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/kube/conditions"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/garbage"
)

// deletionSeeds are 18 by default. CAPAZ_SEEDS sets their number, and CAPAZ_SEED picks one.
func deletionSeeds() (all []uint64) {
	if one, err := strconv.ParseUint(os.Getenv("CAPAZ_SEED"), 10, 64); err == nil {
		return []uint64{one}
	}
	count, err := strconv.ParseUint(os.Getenv("CAPAZ_SEEDS"), 10, 64)
	if err != nil {
		count = 18
	}
	for seed := range count {
		all = append(all, seed)
	}
	return all
}

// randomCluster is a cluster whose surroundings, policies and order of deletion come from a seed.
type randomCluster struct {
	random *rand.Rand
	// choices says what was drawn, for a failure's message.
	choices []string

	// parent has the cluster's policy. Each member comes with the resource that stands for it.
	parent  conditions.Object
	members []randomMember
	network string

	// ours is what the cluster made, and protected is what must be there at the end.
	ours, protected []string
	// mayLeave is set once something was drawn that can keep resources of the cluster's.
	mayLeave bool
}

type randomMember struct {
	conditions.Object
	resource string
}

func (c *randomCluster) oneIn(n int, what string) bool {
	drawn := c.random.IntN(n) == 0
	if drawn {
		c.choices = append(c.choices, what)
	}
	return drawn
}

// create makes the objects, of each API in turn.
func (c *randomCluster) create(seedNumber uint64) {
	aso := seedNumber%3 == 2
	if !aso && c.oneIn(3, "a borrowed group") {
		seed(azuresim.Resource{"id": s.Group(), "location": "westus2"})
		c.protected = idsInAzure()
	}
	switch seedNumber % 3 {
	case 0:
		c.parent = s.Cluster("")
		c.network = s.ID(azuresim.VirtualNetworks, "demo-vnet")
		pool := s.Pool("workers", 1, "orchestrationMode: "+[]string{"Uniform", "Flexible"}[c.random.IntN(2)])
		c.members = []randomMember{
			{s.Worker("demo-0", "allocatePublicIP: true"), s.ID(azuresim.VirtualMachines, "demo-0")},
			{s.ControlPlane("demo-cp", ""), s.ID(azuresim.VirtualMachines, "demo-cp")},
			{pool.AzureMachinePool, pool.ScaleSet},
		}
	case 1:
		a := newManaged("", "")
		c.parent = a.plane
		c.network = s.ID(azuresim.VirtualNetworks, "demo")
		c.members = []randomMember{{a.system, s.AgentPool("system")}, {a.user, s.AgentPool("user")}}
	default:
		a := newASO(asoManifests{cluster: append(asoNetwork(), s.GroupManifest(""))})
		c.parent = a.cluster
		c.network = s.ID(azuresim.VirtualNetworks, "net")
		c.members = []randomMember{{a.system, s.AgentPool("system")}, {a.user, s.AgentPool("user")}, {a.plane, s.AKS()}}
	}
}

func (c *randomCluster) objects() []client.Object {
	objects := []client.Object{c.parent}
	for _, m := range c.members {
		objects = append(objects, m.Object)
	}
	return objects
}

// surround draws the policies, and all that others put in and around the cluster.
func (c *randomCluster) surround() {
	s.ExpectReady(c.parent)
	for _, m := range c.members {
		s.ExpectReady(m.Object)
	}
	borrowed := len(c.protected) > 0
	c.ours = slices.DeleteFunc(idsInAzure(), func(id string) bool { return slices.Contains(c.protected, id) })

	policies := []infrav1.DeletionPolicy{
		"", "", "", infrav1.DeletionPolicyKeepGroup, infrav1.DeletionPolicyKeepAll, infrav1.DeletionPolicyDeleteGroup,
	}
	policy := policies[c.random.IntN(len(policies))]
	c.choices = append(c.choices, fmt.Sprintf("the policy %q", policy))
	setPolicy(c.parent, policy)
	switch policy {
	case infrav1.DeletionPolicyKeepAll:
		c.protect(c.ours...)
	case infrav1.DeletionPolicyKeepGroup:
		c.protect(s.Group())
	default:
	}
	if m := c.members[c.random.IntN(len(c.members))]; c.oneIn(4, "keep-all on "+m.GetName()) {
		setPolicy(m.Object, infrav1.DeletionPolicyKeepAll)
		c.protect(m.resource)
	}

	theirs := func(what string, r azuresim.Resource) {
		if c.oneIn(5, what) {
			seed(r)
			c.mayLeave = true
			if policy != infrav1.DeletionPolicyDeleteGroup || borrowed && what == "a database" {
				c.protect(r.ID())
			}
		}
	}
	theirs("a database", database(s.Group()))
	theirs("someone's subnet", theirSubnet(c.network, "10.8.200.0/24"))
	if nodeGroup := azure.NodeGroup(s.AKS()); nodeGroup != "" {
		theirs("a database among the nodes", database(nodeGroup))
	} else if !borrowed { // In a borrowed group, the interface would block the deletion.
		theirs("someone's interface", theirInterface(s.Group(), nodeSubnet()))
	}
	if c.oneIn(5, "a neighbour") {
		before := idsInAzure()
		neighbourCluster()
		c.protect(slices.DeleteFunc(idsInAzure(), func(id string) bool { return slices.Contains(before, id) })...)
	}
	if c.oneIn(2, "a volume") {
		seed(volume("pvc-1"))
		if policy != infrav1.DeletionPolicyKeepAll { // keep-all reads nothing in Azure, so it cannot name the volume.
			c.ours = append(c.ours, volume("pvc-1").ID())
		}
		if borrowed || slices.Contains(c.protected, s.Group()) ||
			slices.Contains(c.protected, database(s.Group()).ID()) {
			c.protect(volume("pvc-1").ID())
		}
	}
}

func (c *randomCluster) protect(ids ...string) {
	c.protected = append(c.protected, ids...)
	c.mayLeave = true
}

// remove deletes the namespace, or the Cluster and then each object in any order.
func (c *randomCluster) remove() {
	objects := c.objects()
	if c.oneIn(3, "a copy") {
		objects = append(objects, copyOf(objects[c.random.IntN(len(objects))]))
	}
	miss := azuresim.Match{
		Scope:   s.Subscription,
		Method:  http.MethodGet,
		NoPolls: true,
		Skip:    c.random.IntN(30),
		Times:   1,
	}
	azure.Refuse(miss, notFound())
	if c.oneIn(2, "the namespace is deleted") {
		s.RemoveNamespaceInOrder(garbage.Order{Seed: 1 + c.random.Int64N(1<<30), Pause: fixture.Pace.Soon()})
		return
	}
	c.random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	s.Remove(append([]client.Object{s.Owner("Cluster", "demo")}, objects...)...)
}

func (c *randomCluster) check() {
	s.ExpectGone(c.objects()...)
	choices := strings.Join(c.choices, ", ")
	for _, id := range c.protected {
		Expect(azure.Exists(id)).To(BeTrue(), "%s is gone, with %s", id, choices)
	}
	// The log has the whole IDs, and takes them even when the namespace takes no event.
	logged := strings.ToLower(strings.Join(s.Logged("Leaving resources in Azure", s.Namespace)(), "\n"))
	for _, id := range slices.DeleteFunc(c.ours, func(id string) bool { return !azure.Exists(id) }) {
		Expect(c.mayLeave).To(BeTrue(), "%s is left for no reason, with %s", id, choices)
		Expect(strings.Contains(logged, strings.ToLower(reportedAs(id))+`"`)).
			To(BeTrue(), "%s is left unnamed, with %s", id, choices)
	}
}

// reportedAs is the resource by which a person knows one that is only a part of it.
func reportedAs(id string) string {
	parts := strings.Split(id, "/")
	switch {
	case strings.HasPrefix(strings.ToLower(parts[4]), "mc_"):
		return s.AKS()
	case strings.HasPrefix(parts[len(parts)-1], "workers"): // the VMs, interfaces and disks of a Flexible scale set
		return s.ID(azuresim.ScaleSets, "workers")
	case len(parts) > 9 && parts[9] != "subnets":
		return strings.Join(parts[:9], "/")
	}
	return id
}

var _ = Describe("A cluster of any kind that is deleted at random", Label("random"), func() {
	for _, number := range deletionSeeds() {
		It(fmt.Sprintf("loses nothing foreign or kept, and leaves nothing unnamed, with seed %d", number), func() {
			c := &randomCluster{random: rand.New(rand.NewPCG(number, 12))}
			c.create(number)
			c.surround()
			c.remove()
			c.check()
		})
	}
})
