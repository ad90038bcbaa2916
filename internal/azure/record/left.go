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

// Release leaves a resource in Azure, and takes it off the record if it is there. The first reason counts.
func (r *Record) Release(id arm.ID, why string) {
	r.Forget(id)
	r.leave(Left{ID: id, Why: why})
}

// ReleaseUnplaced is Release for something that has no known ID.
func (r *Record) ReleaseUnplaced(name, why string) { r.leave(Left{Name: name, Why: why}) }

// ReleaseAll leaves everything in Azure.
func (r *Record) ReleaseAll(why string) {
	if !r.Pinned() {
		r.ReleaseUnplaced("whatever was made for this object", why)
	}
	for _, id := range r.IDs() {
		r.Release(id, why)
	}
}

// Released reports whether Release has left the resource in Azure.
func (r *Record) Released(id arm.ID) bool {
	return slices.ContainsFunc(r.facts.Left, func(l Left) bool { return l.ID.Is(id) })
}

// Left lists all that has been released, in the order of its release.
func (r *Record) Left() []Left { return r.facts.Left }

func (r *Record) leave(left Left) {
	if !slices.ContainsFunc(r.facts.Left, func(l Left) bool { return l.ID.Is(left.ID) && l.Name == left.Name }) {
		r.facts.Left = append(r.facts.Left, left)
	}
}
