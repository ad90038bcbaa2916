package plan

import (
	"maps"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// Draft is a plan in the making: what it may read, and what it has found so far.
type Draft struct {
	*Problems
	Place    record.Place
	Observed graph.Observed

	// OldPins are the defaults that the record holds, and NewPins are those that will replace them. Their keys are
	// stored in users' objects, so none may ever be renamed.
	OldPins, NewPins map[string]string
	// PreferPinned puts the record before the spec, which gives the values that the object's controller last accepted.
	PreferPinned bool

	resources []graph.Resource
	listed    map[string]bool
	notes     []string
}

// NewDraft starts a plan. It does not change oldPins.
func NewDraft(place record.Place, oldPins map[string]string, observed graph.Observed) *Draft {
	return &Draft{
		Problems: &Problems{},
		Place:    place,
		Observed: observed,
		OldPins:  maps.Clone(oldPins),
		NewPins:  map[string]string{},
		listed:   map[string]bool{},
	}
}

// Group is the resource group of the place.
func (d *Draft) Group() arm.ID { return arm.GroupID(d.Place.Subscription, d.Place.Group) }

// NetworkGroup is the resource group of the virtual network.
func (d *Draft) NetworkGroup() arm.ID { return arm.GroupID(d.Place.Subscription, d.Place.NetworkGroup) }

// VNet is the virtual network of the place.
func (d *Draft) VNet() arm.ID { return d.NetworkGroup().Child(arm.Networks, d.Place.Network) }

// Add lists a resource, unless it is listed already or a bad spec left it without a name.
func (d *Draft) Add(r graph.Resource) {
	if d.Lists(r.ID) || r.ID.Name() == "" {
		return
	}
	d.listed[r.ID.Key()] = true
	d.resources = append(d.resources, r)
}

// AddOrBorrow lists a resource that may turn out to be someone else's. In that case it only has to match what the spec
// states of it, which may be nil, and capaz's defaults do not apply.
func (d *Draft) AddOrBorrow(id arm.ID, want, stated any, after ...arm.ID) {
	r := graph.Resource{ID: id, Want: want, After: after}
	if d.Foreign(id) {
		r = graph.Resource{ID: id, Want: stated}
	}
	if r.Want == nil {
		r.Want = struct{}{}
	}
	d.Add(r)
}

// Lists reports whether the resource has been added.
func (d *Draft) Lists(id arm.ID) bool { return d.listed[id.Key()] }

// Note tells users something that does not stop the plan. The text continues a sentence that the subject begins.
func (d *Draft) Note(subject *field.Path, format string, args ...any) {
	d.notes = append(d.notes, sentence(subject, format, args...))
}

// Graph is the finished plan, or its first problem.
func (d *Draft) Graph() (graph.Graph, error) {
	if err := d.Err(); err != nil {
		return graph.Graph{}, err
	}
	return graph.Graph{Resources: d.resources, Defaults: d.NewPins, Notes: d.notes}, nil
}
