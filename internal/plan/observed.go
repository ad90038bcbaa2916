package plan

import (
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Unobserved takes the place of Azure in the steps of a plan that may not read it.
type Unobserved struct{}

// Get finds nothing.
func (Unobserved) Get(arm.ID) arm.Live { return arm.Live{} }

// Owns is always false.
func (Unobserved) Owns(arm.ID) bool { return false }

// Exists reports whether Azure has the resource.
func (d *Draft) Exists(id arm.ID) bool { return id.Name() != "" && d.Observed.Get(id).Exists() }

// KnownAbsent reports whether Azure was asked, and does not have the resource.
func (d *Draft) KnownAbsent(id arm.ID) bool { return d.Observed != Unobserved{} && !d.Exists(id) }

// Foreign reports whether the resource exists and is someone else's.
func (d *Draft) Foreign(id arm.ID) bool { return d.Exists(id) && !d.Observed.Owns(id) }

// Read decodes a resource, and gives the zero value for one that does not exist. T should have only the few fields
// that the plan needs. The SDK's models decode each level of a document anew, which is too slow for every reconcile.
func Read[T any](d *Draft, id arm.ID) T {
	if !d.Exists(id) {
		return *new(T)
	}
	model, err := arm.Decode[T](d.Observed.Get(id))
	d.Fail(err)
	return model
}

// Properties is Read for the properties of a resource.
func Properties[T any](d *Draft, id arm.ID) T { return Read[struct{ Properties T }](d, id).Properties }

// Ref is how one resource in Azure refers to another.
type Ref struct{ ID arm.ID }

// NameIn is the name of the resource referred to, or empty if that is not within the parent.
func (r Ref) NameIn(parent arm.ID) string {
	if !r.ID.Within(parent) {
		return ""
	}
	return r.ID.Name()
}

// Refs is a list of references.
type Refs []Ref

// Has reports whether the list refers to the resource.
func (refs Refs) Has(id arm.ID) bool {
	return slices.ContainsFunc(refs, func(ref Ref) bool { return ref.ID.Is(id) })
}

// HasName reports whether the list refers to a resource of that name.
func (refs Refs) HasName(name string) bool {
	return slices.ContainsFunc(refs, func(ref Ref) bool { return strings.EqualFold(ref.ID.Name(), name) })
}
