package plan

import (
	"cmp"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

// Features are the feature gates that change a plan.
type Features struct {
	MachinePool, ASOAPI, EdgeZone, APIServerILB, AKSResourceHealth bool
	// SkipMachinePoolModelReconciliation keeps pools from replacing instances that are out of date.
	SkipMachinePoolModelReconciliation bool
}

// ClusterFacts is all that a cluster's plan rests on, apart from what is in Azure.
type ClusterFacts struct {
	// Object is never changed.
	Object *infrav1.AzureCluster
	// ClusterName and APIServerPort are the owning Cluster's. A port of zero is unset.
	ClusterName   string
	APIServerPort int32

	DefaultSubscription string
	Features            Features
	// Defaults are those in the AzureCluster's record.
	Defaults map[string]string
	// Zones are the failure domains.
	Zones []string
}

// Cluster plans for an AzureCluster. It is not changed by use.
type Cluster struct {
	facts    ClusterFacts
	endpoint infrav1.APIEndpoint
	// accepted is the cluster as its record has it. Machines build on this, so that an edit which
	// the cluster has not taken up yet, or refuses, does not reach them.
	accepted *layout
	history  history
}

// NewCluster fills in a cluster's defaults and checks all that can be checked without Azure.
func NewCluster(facts ClusterFacts) (*Cluster, error) {
	facts.Object = facts.Object.DeepCopy()
	asked := newLayout(facts, unseen{})
	if asked.checkSize(); asked.err != nil {
		return nil, asked.err
	}
	asked.resolve()
	if asked.checkSpec(); asked.err != nil {
		return nil, asked.err
	}
	accepted := newLayout(facts, unseen{})
	accepted.pinsPrevail = !accepted.external
	accepted.resolve()
	return &Cluster{facts: facts, endpoint: asked.endpoint, accepted: accepted, history: accepted.history()}, nil
}

// Graph lists the cluster's resources. An externally managed cluster has none.
func (c *Cluster) Graph(seen converge.Observed) (converge.Graph, error) {
	l := newLayout(c.facts, seen)
	if l.external {
		return converge.Graph{Defaults: l.pinned}, nil
	}
	l.resolve()
	l.pins[roleScopePin] = l.roleScope(c.history)
	l.checkAgainstAzure()
	l.addResources()
	l.noteIdleFields()
	return l.graph()
}

// Endpoint is the host and port to store where the spec has none. It is zero if the control plane
// runs elsewhere.
func (c *Cluster) Endpoint() infrav1.APIEndpoint { return c.endpoint }

// WriteBack fills in the IDs that other programs read from the spec, and overwrites nothing. A
// subnet's ID turns off its default NAT gateway, so the gateway's name is stored with it.
func (c *Cluster) WriteBack(spec *infrav1.AzureClusterSpec, seen converge.Observed) {
	l := newLayout(c.facts, seen)
	if l.resolve(); l.external || l.err != nil {
		return
	}
	network := &spec.NetworkSpec
	network.Vnet.ID = cmp.Or(network.Vnet.ID, seen.Get(l.network()).ID.String())
	if network.Vnet.ID != "" { // CAPZ's CRD takes no network without a name
		network.Vnet.Name = cmp.Or(network.Vnet.Name, l.network().Name())
	}
	for _, s := range l.subnets {
		i := slices.IndexFunc(network.Subnets, func(stated infrav1.SubnetSpec) bool { return stated.Name == s.spec.Name })
		if live := seen.Get(s.id); s.origin == declared && i >= 0 && live.Exists() {
			stored := &network.Subnets[i]
			stored.ID = cmp.Or(stored.ID, live.ID.String())
			stored.NatGateway.Name = cmp.Or(stored.NatGateway.Name, s.gateway)
		}
	}
}
