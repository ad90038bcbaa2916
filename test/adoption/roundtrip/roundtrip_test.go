package roundtrip_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan/rolescope"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const joinFleet = "fleetsMember: {managerName: fleet, managerResourceGroup: theirs}"

// buildGuest has capaz build a cluster in someone's group and network, with a credential from another namespace.
func buildGuest(c *cluster, vault *fixture.Fixture) {
	GinkgoHelper()
	c.seedNetwork()
	database := azuresim.GroupID(c.Subscription, "theirs") + "/providers/Microsoft.Sql/servers/database"
	Expect(c.Azure.Seed(azuresim.Resource{"id": c.Group()}, azuresim.Resource{"id": database})).To(Succeed())
	vault.Annotate(vault.Credential, consent+c.Name, c.Namespace)
	c.Patch(c.Identity, "spec: {clientSecret: {namespace: %s}}", vault.Namespace)
	c.Cluster(`{bastionSpec: {azureBastion: {}}, networkSpec: {vnet: {name: net, resourceGroup: theirs}, subnets: [
		{name: cp, role: control-plane},
		{name: nodes, role: node, cidrBlocks: [10.1.0.0/16], natGateway: {name: gateway}, privateEndpoints: [
			{name: endpoint, privateLinkServiceConnections: [{privateLinkServiceID: "` + database + `"}]}]}]}}`)
	c.Worker("worker", "identity: SystemAssigned")
}

// buildAKS has capaz build a typed AKS cluster in someone's network and fleet.
func buildAKS(c *cluster) {
	GinkgoHelper()
	c.seedNetwork()
	c.seedFleet()
	owner := c.ManagedOwner()
	c.ManagedPool("system", infrav1.PoolModeSystem)
	c.ManagedControlPlane(owner, `spec: {`+joinFleet+`, extensions: [{name: flux, extensionType: microsoft.flux}],
		virtualNetwork: {name: net, resourceGroup: theirs, subnet: {name: aks, cidrBlock: 10.240.0.0/16}}}`)
	c.ManagedCluster(owner)
}

// The specs tell one story, since a management cluster is costly to build.
var _ = Describe("A round trip", Ordered, Label("full"), func() {
	var (
		m        *management
		clusters map[string]*cluster
		// idle are clusters that their user keeps paused from before the handback until their deletion.
		idle  map[string]*cluster
		vault *fixture.Fixture
		notes []string
	)
	expectAllReady := func() {
		GinkgoHelper()
		for _, c := range clusters {
			c.expectReady()
		}
		m.Settle()
	}
	expectTakeover := func() {
		GinkgoHelper()
		m.Azure.ForgetRequests("")
		found := m.Azure.Snapshot("")
		Expect(stopsOf(m.takeover())).To(BeEmpty())
		expectAllReady()
		Expect(m.Azure.Writes("")).To(BeEmpty())
		Expect(m.Azure.Snapshot("").Diff(found)).To(BeEmpty())
		m.expectSettings()
	}

	BeforeAll(func() {
		m = newManagement()
		m.shell(capzVariables + "clusterctl init --bootstrap - --control-plane - --infrastructure azure:v1.28.1")
		m.addOwnSettings()
		Expect(m.InstallCRDs(ctx, asoCRDs())).To(Succeed())
		clusters = map[string]*cluster{}
		for _, name := range recording.WithASO {
			clusters[name] = m.load(name)
		}
	})

	It("is tested against a CAPZ that derives the ASO objects which the real one did", func() {
		for _, c := range clusters {
			var recorded, modelled []string
			for _, o := range m.asoObjects(c.Namespace) {
				id := strings.ToLower(fieldsOf(o).Text("status.id"))
				recorded = append(recorded, fmt.Sprintln(stack.Name(o), id, stringsAt(o.Object, "spec.tags")))
			}
			for _, d := range c.derive() {
				modelled = append(modelled, fmt.Sprintln(d.kind+"/"+d.name, strings.ToLower(d.id), d.tags))
			}
			Expect(modelled).To(ConsistOf(recorded), c.Name)
		}
	})

	It("begins with a takeover", expectTakeover)

	It("has capaz change some clusters and build others", func() {
		byo := clusters["byo"].get(infrav1.AzureClusterKind, "byo")
		m.shell(`kubectl -n byo patch azurecluster byo --type json -p '[{"op": "add",
			"path": "/spec/networkSpec/subnets/-", "value": {"name": "more", "role": "node",
			"cidrBlocks": ["10.2.0.0/16"], "natGateway": {"name": "more"}}}]'`)
		clusters["byo"].Annotate(byo, infrav1.DeletionPolicyAnnotation, infrav1.DeletionPolicyDeleteGroup)
		Expect(m.Azure.Seed(azuresim.Resource{"id": clusters["byo"].ID(azuresim.RouteTables, "stray")})).To(Succeed())
		typed := clusters["typed"]
		typed.seedFleet()
		typed.Patch(typed.get(infrav1.AzureManagedControlPlaneKind, "typed"), "spec: {%s}", joinFleet)

		vault = m.NewEmptyFixture()
		vault.CreateSecrets()
		for _, name := range []string{"guest", "aks", "whole", "idleguest", "idleaks", "idlewhole"} {
			clusters[name] = m.newCluster(name)
		}
		for _, prefix := range []string{"", "idle"} {
			buildGuest(clusters[prefix+"guest"], vault)
			buildAKS(clusters[prefix+"aks"])
			clusters[prefix+"whole"].Cluster("additionalTags: {team: blue}")
		}
		clusters["whole"].Pool("pool", 1, "")
		expectAllReady()
		Expect(clusters["byo"].inAzure()).
			To(ContainElements("byo natGateways/more", "byo-net virtualNetworks/net/subnets/more"))
	})

	It("does not hand back a cluster whose consent was withdrawn, since CAPZ would not ask for it", func() {
		guest := clusters["guest"]
		vault.Annotate(vault.Credential, consent+"guest", nil)
		Expect(stopsOf(m.run("handback", "--ignore-unfinished"))).To(ConsistOf(
			HavePrefix("AzureCluster " + guest.Namespace + "/guest has no consent to use AzureClusterIdentity")))
		vault.Annotate(vault.Credential, consent+"guest", guest.Namespace)
		expectAllReady()
	})

	It("hands all back, and the printed steps install CAPZ with the settings that it had", func() {
		idle = map[string]*cluster{}
		for name, c := range clusters {
			if strings.HasPrefix(name, "idle") {
				c.Patch(c.Owner("Cluster", name), "spec: {paused: true}")
				idle[name] = c
				delete(clusters, name)
			}
		}
		report := m.run("handback")
		Expect(stopsOf(report)).To(BeEmpty())
		notes = report.Notes
		for _, o := range m.providerObjects("") {
			Expect(o.GetAnnotations()).NotTo(HaveKey(HaveSuffix("owned-aso-kinds")), "CAPZ's list is out of date")
		}
		m.followSteps(notes)
		m.expectSettings()
		for _, c := range m.list(clusterKind, "") {
			paused, _ := fieldsOf(c).At("spec.paused").(bool)
			Expect(paused).To(Equal(idle[c.GetName()] != nil), c.GetName())
		}
	})

	It("has CAPZ and ASO remove capaz's tags from all that they write", func() {
		Expect(m.InstallCRDs(ctx, asoCRDs())).To(Succeed())
		whole, aks := clusters["whole"], clusters["aks"]
		tags := func() (all []map[string]string) {
			for _, id := range []string{
				aks.AKS(), whole.Group(), whole.ID(azuresim.VirtualNetworks, "whole-vnet"),
				whole.ID(azuresim.LoadBalancers, "whole-public-lb"),
			} {
				all = append(all, m.Azure.Get(id).Tags())
			}
			return all
		}
		Expect(tags()).To(HaveEach(And(HaveKey("capaz_owner"), HaveKey(rolescope.Tag))))
		for _, c := range clusters {
			c.resume()
		}
		Expect(tags()).To(HaveEach(Not(HaveKey(HavePrefix("capaz_")))))
		kinds := map[string]bool{}
		for _, o := range m.asoObjects("") {
			kinds[o.GetKind()] = true
		}
		Expect(kinds).To(HaveLen(len(asoKinds())))
	})

	It("has printed how to have CAPZ delete each resource that it takes for borrowed", func() {
		var named []string
		for _, command := range commandsIn(notes, "To delete the cluster under CAPZ") {
			if words := strings.Fields(command); !strings.HasPrefix(words[2], "idle") {
				m.shell(command + " --dry-run=server")
				named = append(named, words[len(words)-2])
			}
		}
		Expect(named).To(ConsistOf(
			"net-azurebastionsubnet", "byo-node-natgw-1", "net-more", "more", // byo
			"typed", "net-aks", // typed and typedguest
			"net-azurebastionsubnet", "net-nodes", "gateway", // guest
			"aks", "net-aks")) // aks
	})

	It("stops the next takeover only at what the user has since withdrawn from ASO", func() {
		c := clusters["typedguest"]
		subnet := m.asoObjects(c.Namespace).OfKind("VirtualNetworksSubnet")[0]
		c.Annotate(subnet, written, "1")
		Expect(stopsOf(m.takeover())).To(ConsistOf(HavePrefix("CAPZ would keep subnet aks")))
		c.Annotate(subnet, policy, "manage")
	})

	It("takes over again, with no stop and no write to Azure", expectTakeover)

	It("still grants a new machine's role on the groups of a cluster that capaz built", func() {
		for name, scope := range map[string]string{
			"whole": clusters["whole"].Group(),
			"self":  "/subscriptions/" + clusters["self"].Subscription,
		} {
			c := clusters[name]
			if c.Bootstrap == nil {
				c.CreateSecrets()
			}
			c.ExpectReady(c.Worker("late", "identity: SystemAssigned"))
			principal := c.Azure.Get(c.ID(azuresim.VirtualMachines, "late")).Text("identity.principalId")
			var scopes []string
			for _, assignment := range c.Azure.List(c.Subscription, azuresim.RoleAssignments) {
				if assignment.Text("properties.principalId") == principal {
					scopes = append(scopes, assignment.Text("properties.scope"))
				}
			}
			Expect(scopes).To(ConsistOf(scope), name)
		}
		plane := clusters["aks"].get(infrav1.AzureManagedControlPlaneKind, "aks")
		Expect(rolescope.GrantsOnGroups(fixture.Must(record.Read(plane)).Defaults())).To(BeTrue())
	})

	It("ends with deletions that leave all that is borrowed or kept, and nothing else", func() {
		for _, c := range clusters {
			c.beginDeletion()
		}
		By("unpausing the others only once they are being deleted, so that capaz has nothing but their short records")
		for name, c := range idle {
			c.beginDeletion()
			c.Patch(c.Owner("Cluster", name), "spec: {paused: null}")
			clusters[name] = c
		}
		Eventually(func() string { return stack.Tree(m.providerObjects("")) }).
			WithPolling(fixture.Pace.Soon()).Should(BeEmpty())

		const net, fleet = " virtualNetworks/net", "theirs fleets/fleet"
		theirs := []string{"theirs", "theirs" + net, "theirs" + net + "/subnets/cp"}
		left := map[string][]string{
			"byo": {
				"byo-net", "byo-net" + net, "byo-net" + net + "/subnets/theirs", "byo-net" + net + "/subnets/theirs2",
			},
			"typed":      {"theirs", fleet},
			"typedguest": {"typedguest-net", "typedguest-net" + net},
			"inlinekeep": {"inlinekeep"},
			"guest":      append([]string{"guest", "theirs servers/database"}, theirs...),
			"idleguest":  append([]string{"idleguest", "theirs servers/database"}, theirs...),
			"idleaks":    append([]string{fleet}, theirs...),
			"aks":        append([]string{fleet}, theirs...),
		}
		for name, c := range clusters {
			Expect(c.inAzure()).To(ConsistOf(left[name]), name)
		}
	})
})
