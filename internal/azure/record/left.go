package record

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Left is a resource that a deletion leaves in Azure.
type Left struct {
	// ID is empty if it is not known where the resource is. Name then describes it.
	ID   arm.ID `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	// Why is a clause that goes before ", so this stays in Azure".
	Why string `json:"why"`
}

// Label names the resource for a person.
func (l Left) Label() string {
	if l.ID == "" {
		return l.Name
	}
	return l.ID.Label()
}

// Leave leaves a resource in Azure, and takes it off the record if it is there. The first reason counts.
func (r *Record) Leave(id arm.ID, why string) {
	r.Forget(id)
	r.addLeft(Left{ID: id, Why: why})
}

// LeaveUnplaced is Leave for something that has no known ID.
func (r *Record) LeaveUnplaced(name, why string) { r.addLeft(Left{Name: name, Why: why}) }

// LeaveAll leaves everything in Azure.
func (r *Record) LeaveAll(why string) {
	if !r.HasPlace() {
		r.LeaveUnplaced("whatever was made for this object", why)
	}
	for _, id := range r.IDs() {
		r.Leave(id, why)
	}
}

// IsLeft reports whether Leave has left the resource in Azure.
func (r *Record) IsLeft(id arm.ID) bool {
	return slices.ContainsFunc(r.facts.Left, func(l Left) bool { return l.ID.Is(id) })
}

// Left lists all that has been left, in order.
func (r *Record) Left() []Left { return r.facts.Left }

func (r *Record) addLeft(left Left) {
	if !slices.ContainsFunc(r.facts.Left, func(l Left) bool { return l.ID.Is(left.ID) && l.Name == left.Name }) {
		r.facts.Left = append(r.facts.Left, left)
	}
}
