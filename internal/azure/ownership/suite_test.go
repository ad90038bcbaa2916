package ownership_test

import (
	"encoding/json"
	"maps"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

func TestOwnership(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Ownership")
}

var (
	cluster = ownership.Owner{Namespace: "team", Cluster: "demo", Kind: "AzureCluster"}
	machine = ownership.Owner{Namespace: "team", Cluster: "demo", Kind: "AzureMachine", Member: "m0"}

	group    = arm.GroupID("s", "demo")
	network  = group.Child(arm.Networks, "net")
	subnet   = network.Child(arm.Subnets, "nodes")
	address  = group.Child(arm.PublicIPs, "ip")
	vm       = group.Child(arm.VMs, "m0")
	disk     = group.Child(arm.Disks, "m0_OSDisk")
	scaleSet = group.Child(arm.ScaleSets, "workers")
	aks      = group.Child(arm.ManagedClusters, "aks")
	pool     = aks.Child(arm.AgentPools, "user")
)

type tags = map[string]string

// byCAPZ returns the tags that CAPZ gives a resource of the named cluster.
func byCAPZ(name string) tags { return tags{graph.ClusterTagPrefix + name: "owned"} }

// byCapaz returns the tags that capaz gives a resource of a cluster named demo.
func byCapaz(owner string) tags {
	return tags{graph.ClusterTagPrefix + "demo": "owned", graph.OwnerTag: owner}
}

var (
	ourTags    = byCapaz("team/demo")
	rivalTags  = byCapaz("other/demo")
	volumeTags = tags{"k8s-azure-created-by": "csi"}
)

// with returns a copy of the tags with one more.
func with(base tags, name, value string) tags {
	all := maps.Clone(base)
	all[name] = value
	return all
}

func tagged(id arm.ID, t tags) arm.Live { return arm.Live{ID: id, Tags: t} }

func attached(id arm.ID, t tags, to arm.ID) arm.Live { return arm.Live{ID: id, Tags: t, ManagedBy: to} }

// withProperties returns a resource with a body. The properties are the inside of a JSON object.
func withProperties(live arm.Live, properties string) arm.Live {
	live.Body = json.RawMessage(`{"properties": {` + properties + `}}`)
	return live
}

// azure is a list of resources that have all been read.
type azure []arm.Live

func (a azure) Get(id arm.ID) arm.Live {
	for _, live := range a {
		if live.ID.Is(id) {
			return live
		}
	}
	return arm.Live{}
}

func (a azure) Listed(arm.ID) []arm.Live { return a }

// evidence is what a Judge decides on. The zero value is that of the cluster, with nothing in Azure or on record.
type evidence struct {
	owner       ownership.Owner
	policy      graph.Policy
	azure       azure
	entries     []record.Entry
	provisioned bool
	// edit, if set, makes further changes to the record.
	edit func(*record.Record)
	// claims are told to the Judge wherever it needs them.
	claims []record.Claim
}

func (e evidence) judge() *ownership.Judge {
	r := &record.Record{}
	for _, entry := range e.entries {
		r.Inherit(entry)
	}
	if e.provisioned {
		r.MarkProvisioned()
	}
	if e.edit != nil {
		e.edit(r)
	}
	if e.owner == (ownership.Owner{}) {
		e.owner = cluster
	}
	judge := ownership.NewJudge(e.owner, e.policy, r, e.azure)
	for _, live := range e.azure {
		if judge.NeedsRivals(live.ID) {
			judge.NoteRivals(live.ID, e.claimsOn(live.ID))
		}
		if judge.NeedsClaims(live.ID) {
			judge.NoteClaims(live.ID, e.claimsOn(live.ID))
		}
	}
	return judge
}

func (e evidence) claimsOn(id arm.ID) []record.Claim {
	var claims []record.Claim
	for _, c := range e.claims {
		if c.ID.Is(id) {
			claims = append(claims, c)
		}
	}
	return claims
}

// claim returns the verified claim of a machine of the cluster named demo in a namespace, changed by the edits.
func claim(id arm.ID, namespace string, edits ...func(*record.Claim)) record.Claim {
	c := record.Claim{
		ID:      id,
		Kind:    "AzureMachine",
		Object:  record.Ref{Namespace: namespace, Name: "m1"},
		Cluster: "demo",
	}
	for _, edit := range edits {
		edit(&c)
	}
	return c
}

func own(c *record.Claim)              { c.Own = true }
func unverified(c *record.Claim)       { c.Unverified = true }
func provisioned(c *record.Claim)      { c.Provisioned = true }
func kept(c *record.Claim)             { c.Kept = true }
func leaving(c *record.Claim)          { c.Leaving = true }
func ofAnotherCluster(c *record.Claim) { c.Cluster = "another" }

func claims(list ...record.Claim) []record.Claim  { return list }
func entries(list ...record.Entry) []record.Entry { return list }
