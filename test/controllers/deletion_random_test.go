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
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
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

// drawnCluster is a cluster whose surroundings, policies and order of deletion come from a seed.
type drawnCluster struct {
	scene  *fixture.Fixture
	random *rand.Rand
	// story says what was drawn, for a failure's message.
	story []string

	// home has the cluster's policy. Each member comes with the resource that stands for it.
	home    lifecycle.Object
	members []drawnMember
	network string

	// ours is what the cluster made, and protected is what must be there at the end.
	ours, protected []string
	// mayLeave is set once something was drawn that can keep resources of the cluster's.
	mayLeave bool
}

type drawnMember struct {
	lifecycle.Object
	resource string
}

func (c *drawnCluster) oneIn(n int, what string) bool {
	drawn := c.random.IntN(n) == 0
	if drawn {
		c.story = append(c.story, what)
	}
	return drawn
}

func idsInAzure() (ids []string) {
	for _, r := range azure.List(s.Subscription) {
		ids = append(ids, r.ID())
	}
	return ids
}

// create makes the objects, of each API in turn.
func (c *drawnCluster) create(seedNumber uint64) {
	inline := seedNumber%3 == 2
	if !inline && c.oneIn(3, "a borrowed group") {
		seed(azuresim.Resource{"id": s.Group(), "location": "westus2"})
		c.protected = idsInAzure()
	}
	switch seedNumber % 3 {
	case 0:
		c.home, c.network = s.Cluster(""), s.ID(azuresim.VirtualNetworks, "demo-vnet")
		pool := s.Pool("workers", 1, "orchestrationMode: "+[]string{"Uniform", "Flexible"}[c.random.IntN(2)])
		c.members = []drawnMember{
			{s.Worker("demo-0", "allocatePublicIP: true"), s.ID(azuresim.VirtualMachines, "demo-0")},
			{s.ControlPlane("demo-cp", ""), s.ID(azuresim.VirtualMachines, "demo-cp")},
			{pool.AzureMachinePool, pool.ScaleSet},
		}
	case 1:
		a := newManaged("", "")
		c.home, c.network = a.plane, s.ID(azuresim.VirtualNetworks, "demo")
		c.members = []drawnMember{{a.system, s.AgentPool("system")}, {a.user, s.AgentPool("user")}}
	default:
		a := newInline(inlineManifests{cluster: append(inlineNetwork(), s.GroupManifest(""))})
		c.home, c.network = a.cluster, s.ID(azuresim.VirtualNetworks, "net")
		c.members = []drawnMember{{a.system, s.AgentPool("system")}, {a.user, s.AgentPool("user")}, {a.plane, s.AKS()}}
	}
}

func (c *drawnCluster) objects() []client.Object {
	objects := []client.Object{c.home}
	for _, m := range c.members {
		objects = append(objects, m.Object)
	}
	return objects
}

// surround draws the policies, and all that others put in and around the cluster.
func (c *drawnCluster) surround() {
	s.ExpectReady(c.home)
	for _, m := range c.members {
		s.ExpectReady(m.Object)
	}
	borrowed := len(c.protected) > 0
	c.ours = slices.DeleteFunc(idsInAzure(), func(id string) bool { return slices.Contains(c.protected, id) })

	policies := []infrav1.DeletionPolicy{"", "", "", infrav1.DeletionPolicyKeepGroup, infrav1.DeletionPolicyKeepAll, infrav1.DeletionPolicyDeleteGroup}
	policy := policies[c.random.IntN(len(policies))]
	c.story = append(c.story, fmt.Sprintf("the policy %q", policy))
	setPolicy(c.home, policy)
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
			if c.mayLeave = true; policy != infrav1.DeletionPolicyDeleteGroup || borrowed && what == "a database" {
				c.protect(r.ID())
			}
		}
	}
	theirs("a database", database(s.Group()))
	theirs("someone's subnet", theirSubnet(c.network, "10.8.200.0/24"))
	if nodeGroup := azure.NodeGroup(s.AKS()); nodeGroup != "" {
		theirs("a database among the nodes", database(nodeGroup))
	} else if !borrowed { // there it would hold the deletion up
		theirs("someone's interface", theirInterface(s.Group(), nodeSubnet()))
	}
	if c.oneIn(5, "a neighbour") {
		before := idsInAzure()
		neighbour()
		c.protect(slices.DeleteFunc(idsInAzure(), func(id string) bool { return slices.Contains(before, id) })...)
	}
	if c.oneIn(2, "a volume") {
		seed(volume("pvc-1"))
		if policy != infrav1.DeletionPolicyKeepAll { // which does not look into Azure
			c.ours = append(c.ours, volume("pvc-1").ID())
		}
		if borrowed || slices.Contains(c.protected, s.Group()) || slices.Contains(c.protected, database(s.Group()).ID()) {
			c.protect(volume("pvc-1").ID())
		}
	}
}

func (c *drawnCluster) protect(ids ...string) {
	c.protected, c.mayLeave = append(c.protected, ids...), true
}

// remove deletes the namespace, or the Cluster and then each object in any order.
func (c *drawnCluster) remove() {
	objects := c.objects()
	if c.oneIn(3, "a copy") {
		objects = append(objects, copyOf(objects[c.random.IntN(len(objects))]))
	}
	miss := azuresim.Match{Scope: s.Subscription, Method: http.MethodGet, NoPolls: true, Skip: c.random.IntN(30), Times: 1}
	azure.Refuse(miss, notFound())
	if c.oneIn(2, "the namespace is deleted") {
		deleteNamespace(garbage.Order{Seed: 1 + c.random.Int64N(1<<30), Pause: fixture.Pace.Soon()})
		return
	}
	c.random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	s.Remove(append([]client.Object{s.Owner("Cluster", "demo")}, objects...)...)
}

func (c *drawnCluster) check() {
	s.ExpectGone(c.objects()...)
	story := strings.Join(c.story, ", ")
	for _, id := range c.protected {
		Expect(azure.Exists(id)).To(BeTrue(), "%s is gone, with %s", id, story)
	}
	// The log has the whole IDs, and takes them even when the namespace takes no event.
	told := strings.ToLower(strings.Join(slices.DeleteFunc(s.Manager.Log.Lines(), func(line string) bool {
		return !strings.Contains(line, "Leaving resources in Azure") || !strings.Contains(line, s.Namespace)
	}), "\n"))
	for _, id := range slices.DeleteFunc(c.ours, func(id string) bool { return !azure.Exists(id) }) {
		Expect(c.mayLeave).To(BeTrue(), "%s is left for no reason, with %s", id, story)
		Expect(strings.Contains(told, strings.ToLower(namedAs(id))+`"`)).To(BeTrue(), "%s is left unnamed, with %s", id, story)
	}
}

// namedAs is the resource by which a person knows one that is only a part of it.
func namedAs(id string) string {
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

var _ = Describe("Clusters of every kind, deleted at random", Label("random"), func() {
	// Most of a deletion is waiting, so several seeds run side by side.
	for seeds := range slices.Chunk(deletionSeeds(), 6) {
		It(fmt.Sprintf("lose nothing foreign or kept, and leave nothing unnamed, with the seeds %v", seeds), func() {
			var clusters []*drawnCluster
			for _, number := range seeds {
				s = suite.NewFixture()
				c := &drawnCluster{scene: s, random: rand.New(rand.NewPCG(number, 12)), story: []string{fmt.Sprint("seed ", number)}}
				c.create(number)
				clusters = append(clusters, c)
			}
			for _, phase := range []func(*drawnCluster){(*drawnCluster).surround, (*drawnCluster).remove, (*drawnCluster).check} {
				for _, c := range clusters {
					s = c.scene
					phase(c)
				}
			}
		})
	}
})
