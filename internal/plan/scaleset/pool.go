// Package scaleset plans the scale set of an AzureMachinePool, and describes the actions that change its instances.
// Package vm has the settings that a pool shares with a machine, and package rollout decides which action comes next.
package scaleset

import (
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

// Facts are all that the plan depends on.
type Facts struct {
	// Object is never changed.
	Object  *infrav1.AzureMachinePool
	Network *cluster.Network

	// These come from the owning MachinePool. Replicas matters only to a new scale set.
	Version        string
	FailureDomains []string
	Replicas       int

	// Defaults are those in the AzureMachinePool's record.
	Defaults map[string]string
	// OldestOnSubscription is set if the cluster's oldest machine or pool has its default role on the subscription.
	OldestOnSubscription bool
	// ScaleSet is as it was read before anything was written. If Key is set, New converts its revisions to that key.
	ScaleSet *ScaleSet
	// Key is the cluster's if the pool HasProtectedSettings, and otherwise nil.
	Key record.Key
	// Launch may lack the bootstrap data once the scale set exists.
	Launch vm.Launch
}

// Plan is the plan of an AzureMachinePool whose spec has been checked. No method changes it.
type Plan struct {
	facts Facts
	// Revision identifies all that an instance is built from, apart from its bootstrap data.
	Revision string
	// Image is the one that the spec gives, or the default.
	Image infrav1.Image
}

// New checks a pool's spec, and computes its revision.
func New(facts Facts) (*Plan, error) {
	facts.Object = facts.Object.DeepCopy()
	d := newDraft(facts, plan.Unobserved{})
	d.checkSpec()
	if err := d.Err(); err != nil {
		return nil, err
	}

	p := &Plan{facts: facts, Revision: d.revisionOf(d.instanceModel()), Image: plan.ValueOf(d.Spec.Image)}
	if facts.Key != nil {
		p.Revision = d.protectRevisions(p.Revision)
	}
	if d.Spec.Image == nil {
		p.Image = d.DefaultImage()
	}
	if d.writesModel(p.Revision) {
		d.checkModel()
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

// Graph lists the scale set and its role assignments.
func (p *Plan) Graph(seen graph.Observed) (graph.Graph, error) {
	d := newDraft(p.facts, seen)
	d.LiveIdentity = vm.ReadIdentity(d.Draft, d.ID)
	d.addScaleSet(p.Revision)
	d.AddRoleAssignments()
	d.pinRevisions(p.Revision)
	d.noteIneffectiveFields()
	return d.Graph()
}

// ID names a pool's scale set, as CAPZ does. It never follows spec.providerID, because anyone who can edit the object
// could point that at another scale set.
func ID(place record.Place, o *infrav1.AzureMachinePool) arm.ID {
	const maxWindowsLength, tail = 9, 5 // Azure adds six characters to make a host name
	name := o.Name
	if vm.SpecOfPool(o).IsWindows() && len(name) > maxWindowsLength {
		name = "win-" + name[len(name)-tail:]
	}
	return arm.GroupID(place.Subscription, place.Group).Child(arm.ScaleSets, name)
}

// Leftovers lists what a pool may have left in Azure, for deleting it without a record. The network may be nil.
func Leftovers(place record.Place, o *infrav1.AzureMachinePool, network *cluster.Network) graph.Plan {
	return func(seen graph.Observed) (graph.Graph, error) {
		d := plan.NewLeftoversDraft(place, nil, seen)
		id := ID(place, o)
		d.Add(graph.Resource{ID: id})
		vm.AddLeftoverRoles(d, id, vm.SpecOfPool(o), network)
		return d.Leftovers(), nil
	}
}

// draft is a pool's plan in the making. It always has a Launch, because a scale set's model describes new VMs.
type draft struct {
	*vm.Planner
	facts Facts
	// pool is the whole spec, for the fields that a machine does not have.
	pool infrav1.AzureMachinePoolSpec
	live *ScaleSet
}

func newDraft(facts Facts, seen graph.Observed) *draft {
	o := facts.Object
	size, _ := facts.Launch.Catalog.Size(o.Spec.Template.VMSize) // checked when the model is to be written
	return &draft{
		Planner: &vm.Planner{
			Draft: plan.NewDraft(facts.Network.Place, facts.Defaults, seen),
			Terms: vm.Terms{
				SpecPath:     plan.SpecPath,
				TemplatePath: plan.SpecPath.Child("template"),
				Owner:        "MachinePool",
				Noun:         "pool",
			},
			ID:                   ID(facts.Network.Place, o),
			Spec:                 vm.SpecOfPool(o),
			Network:              facts.Network,
			Role:                 infrav1.SubnetNode,
			Version:              facts.Version,
			Annotations:          o.Annotations,
			OldestOnSubscription: facts.OldestOnSubscription,
			Launch:               &facts.Launch,
			Size:                 size,
		},
		facts: facts,
		pool:  o.Spec,
		live:  facts.ScaleSet,
	}
}

func (d *draft) flexible() bool { return d.pool.OrchestrationMode == infrav1.OrchestrationModeFlexible }

// writesModel reports whether the scale set has yet to get the model of the revision.
func (d *draft) writesModel(revision string) bool { return !d.live.Exists() || !d.live.Has(revision) }
