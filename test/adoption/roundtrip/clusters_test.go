package roundtrip_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

// cluster has a namespace and a subscription of its own, and its name is also that of its resource group.
type cluster struct {
	*fixture.Fixture
	m *management
}

// load stores a cluster that CAPZ and ASO have built.
func (m *management) load(name string) *cluster {
	GinkgoHelper()
	c := recording.Of(name).In(name, string(uuid.NewUUID()))
	Expect(c.Load(ctx, m.Stack)).To(Succeed())
	Expect(recording.Create(ctx, m.Server, c.ASOObjects)).To(Succeed())
	return &cluster{m.In(c.Namespace, c.Subscription, name), m}
}

// newCluster has an identity and nothing else yet.
func (m *management) newCluster(name string) *cluster {
	GinkgoHelper()
	c := &cluster{m.In(fixture.Must(m.NewNamespace(ctx, name)), string(uuid.NewUUID()), name), m}
	c.CreateSecrets()
	c.CreateIdentity()
	return c
}

func (c *cluster) get(kind, name string) *object {
	GinkgoHelper()
	return fixture.Fresh(c.Fixture, c.Object(infrav1.GroupVersion.String(), kind, name, nil))
}

// seedNetwork puts someone's network, with one subnet, into the group theirs.
func (c *cluster) seedNetwork() {
	GinkgoHelper()
	network := azuresim.VirtualNetworks.ID(azuresim.GroupID(c.Subscription, "theirs"), "net")
	Expect(c.Azure.SeedJSON([]byte(`[
		{"id": "` + network + `", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/8"]}}},
		{"id": "` + azuresim.Subnets.ID(network, "cp") + `", "properties": {"addressPrefix": "10.0.0.0/16"}}]`))).
		To(Succeed())
}

// seedFleet puts someone's fleet into the group theirs.
func (c *cluster) seedFleet() {
	GinkgoHelper()
	fleet := azuresim.Fleets.ID(azuresim.GroupID(c.Subscription, "theirs"), "fleet")
	Expect(c.Azure.Seed(azuresim.Resource{"id": fleet})).To(Succeed())
}

// expectReady waits until capaz has made all the cluster's objects ready as they are now.
func (c *cluster) expectReady() {
	GinkgoHelper()
	isUnready := func(o *object) bool {
		takenUp := slices.ContainsFunc(fieldsOf(o).Items("status.conditions"), func(c azuresim.Resource) bool {
			return c["type"] == "Paused" && c["status"] == "False"
		})
		observed, reported := fieldsOf(o).At("status.observedGeneration").(int64)
		return !takenUp && o.GetKind() != infrav1.AzureMachinePoolMachineKind || stack.State(o) != "Ready" ||
			reported && observed != o.GetGeneration()
	}
	Eventually(func() string { return stack.Tree(c.m.providerObjects(c.Namespace).Where(isUnready)) }).
		WithPolling(fixture.Pace.Soon()).Should(BeEmpty(), c.Name)
}

// beginDeletion plays Cluster API, which holds a Cluster until its parts have gone.
func (c *cluster) beginDeletion() {
	GinkgoHelper()
	owner := c.Owner("Cluster", c.Name)
	c.Patch(owner, "metadata: {finalizers: [example.com/hold]}")
	Expect(c.Delete(ctx, append(env.Objects{owner}, c.m.providerObjects(c.Namespace)...)...)).To(Succeed())
	machines := fixture.Must(c.Machines())
	for _, machine := range machines {
		c.DropFinalizers(machine)
	}
	Expect(c.Delete(ctx, machines...)).To(Succeed())
}

// inAzure names what the subscription holds.
func (c *cluster) inAzure() (names []string) {
	for _, r := range c.Azure.List(c.Subscription) {
		_, path, _ := strings.Cut(r.ID(), "/resourceGroups/")
		group, rest, _ := strings.Cut(path, "/providers/")
		_, rest, _ = strings.Cut(rest, "/")
		names = append(names, strings.TrimSpace(group+" "+rest))
	}
	return names
}
