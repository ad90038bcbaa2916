// Package cluster plans the resources of an AzureCluster: its network, load balancers, private DNS zone and bastion.
// Each type of resource has a file, and draft.go lists the steps of the plan in order.
package cluster

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// Features are the feature gates that change the plan.
type Features struct{ EdgeZone, APIServerILB bool }

// Facts are all that the plan depends on, apart from what is in Azure.
type Facts struct {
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

// Plan is the plan of an AzureCluster whose spec has been checked. No method changes it.
type Plan struct {
	facts    Facts
	endpoint infrav1.APIEndpoint
	// accepted is the cluster as its record has it. Machines build on this, so that they do not follow an edit that the
	// cluster has not applied yet, or refuses.
	accepted *draft
}

// New fills in a cluster's defaults, and checks all that can be checked without Azure.
func New(facts Facts) (*Plan, error) {
	facts.Object = facts.Object.DeepCopy()
	stated := newDraft(facts, plan.NewDraft(facts.place(), facts.Defaults, plan.Unobserved{}))
	stated.checkSize()
	if err := stated.Err(); err != nil {
		return nil, err
	}
	stated.resolve()
	stated.checkSpec()
	if err := stated.Err(); err != nil {
		return nil, err
	}

	accepted := newDraft(facts, plan.NewDraft(facts.place(), facts.Defaults, plan.Unobserved{}))
	accepted.PreferPinned = !accepted.external
	accepted.resolve()
	return &Plan{facts: facts, endpoint: stated.endpoint, accepted: accepted}, nil
}

// Graph lists the cluster's resources. An externally managed cluster has none.
func (p *Plan) Graph(seen graph.Observed) (graph.Graph, error) {
	d := newDraft(p.facts, plan.NewDraft(p.facts.place(), p.facts.Defaults, seen))
	if d.external {
		return graph.Graph{Defaults: d.OldPins}, nil
	}
	d.resolve()
	p.accepted.roleScope().Pin(d.Draft)
	d.checkAgainstAzure()
	d.addResources()
	d.noteIneffectiveFields()
	return d.Graph()
}

// Endpoint is the host and port to store if the spec has none. It is zero if the control plane runs elsewhere.
func (p *Plan) Endpoint() infrav1.APIEndpoint { return p.endpoint }

// Leftovers lists what a cluster may have left in Azure, for deleting it without a record. It works for any spec.
func Leftovers(facts Facts) graph.Plan {
	facts.Features.APIServerILB = true // the gate may have been on at some time
	return func(seen graph.Observed) (graph.Graph, error) {
		d := newDraft(facts, plan.NewLeftoversDraft(facts.place(), facts.Defaults, seen))
		// Nothing can have been built in a place that Azure would refuse.
		if valid := PlacePaths.Check(d.Place) == nil; valid && !d.external {
			d.resolve()
			d.addResources()
			d.addAbandonedOutboundIPs()
		}
		return d.Leftovers(), nil
	}
}
