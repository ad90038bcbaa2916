package azuresim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// ErrNotFound is wrapped by the methods that need a resource to exist.
var ErrNotFound = errors.New("no such resource")

// Seed puts resources into Azure as they are, Succeeded unless they say Failed, with the server's defaults added and
// nothing checked. Each needs only an "id". They may come in any order, with children inline or apart, and may be of
// types that are not modelled. A missing group or parent is made up; a missing location is the group's, else westus2.
// Seeding something that exists replaces its body and keeps its children.
func (s *Simulator) Seed(resources ...Resource) error {
	defer s.enter()()
	sorted := slices.Clone(resources)
	slices.SortStableFunc(sorted, func(a, b Resource) int { return cmp.Compare(len(a.ID()), len(b.ID())) })
	w := &write{Simulator: s, by: byTest, cloud: Public, adding: true}
	if err := w.seedAll(sorted); err != nil {
		return fmt.Errorf("seeding: %w", err)
	}
	w.commitUnchecked()
	return nil
}

// SeedJSON is Seed for one JSON object or a list of them.
func (s *Simulator) SeedJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	return s.Seed(objectsIn(value)...)
}

func (w *write) seedAll(docs []Resource) *Error {
	return w.apply(func() *Error {
		for _, doc := range docs {
			if err := w.seed(doc.clone()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *write) seed(doc Resource) *Error {
	a, ok := parseAddress(doc.ID())
	if !ok || a.name == "" || a.parent == "" {
		return invalidContent("%q is not the ID of a group or resource.", doc.ID())
	}
	location := doc.Text("location")
	if location == "global" {
		location = ""
	}
	if parent, _ := parseAddress(a.parent); parent.group != "" && w.find(a.parent) == nil {
		if err := w.seed(Resource{"id": a.parent, "location": location}); err != nil {
			return err
		}
	}
	if group := w.find(a.groupID()); group != nil {
		location = cmp.Or(location, group.doc.Text("location"))
	}
	doc["location"] = cmp.Or(location, defaultLocation)
	if w.types.of(a.typ).provider == privateDNS {
		doc["location"] = "global"
	}
	state := doc.State()
	if err := w.place(a, doc); err != nil {
		return err
	}
	if state == stateFailed {
		w.find(a.id).state = state
	}
	return nil
}

// commitUnchecked ends a test's write, which nothing refuses and which takes no time.
func (w *write) commitUnchecked() {
	if len(w.stored) == 0 {
		return
	}
	w.commit()
	w.carryOut(nil)
	for _, v := range w.stored {
		if v.old != nil && v.resource != w.stored[0].resource {
			w.touch(v.resource)
		}
		if v.state == stateSucceeded && v.kind.succeeded != nil {
			v.kind.succeeded(w.Simulator, v.resource)
		}
	}
}

// Get is a resource as a GET would return it, whatever the lag and the faults, or nil.
func (s *Simulator) Get(id string) Resource {
	defer s.enter()()
	if r := s.find(id); r != nil {
		return s.render(r, newest)
	}
	return nil
}

// Exists tells whether a resource is there, in whatever state.
func (s *Simulator) Exists(id string) bool {
	defer s.enter()()
	return s.find(id) != nil
}

// List is the resources of some types in a scope, sorted by ID. With no type it is all that have a URL of their own:
// groups, subnets and security rules too, but not the IP configurations of a NIC.
func (s *Simulator) List(scope string, types ...Type) []Resource {
	defer s.enter()()
	var found []Resource
	for _, r := range s.inScope(scope) {
		if len(types) == 0 && !r.embedded() || slices.ContainsFunc(types, r.typ.is) {
			found = append(found, s.render(r, newest))
		}
	}
	return found
}

// Update changes a resource as a read and a PUT by someone else would, but with nothing checked. The etag moves, and
// inline children that change adds or removes come and go. change must not call the simulator.
func (s *Simulator) Update(id string, change func(Resource)) error {
	return s.withResource(id, func(r *resource) *Error {
		doc := s.render(r, newest)
		change(doc)
		w := &write{Simulator: s, by: byTest, cloud: Public}
		if err := w.applyBody(r.address, doc.clone()); err != nil {
			return err
		}
		w.commitUnchecked()
		return nil
	})
}

// Delete removes a resource, or a group and its content, at once. As Azure would, it refuses with an *Error what is in
// use, and takes along what a VM's deleteOption says.
func (s *Simulator) Delete(id string) error {
	return s.withResource(id, func(r *resource) *Error {
		if err := s.checkDeletable(r); err != nil {
			return err
		}
		return s.removeUnused(r, byTest)
	})
}

// DetachAndDelete removes a resource or group at once, and takes the references to it out of whatever uses it.
func (s *Simulator) DetachAndDelete(id string) error {
	return s.withResource(id, func(r *resource) *Error {
		s.remove(r, byTest)
		return nil
	})
}

// DeleteVMOnly removes a VM and leaves its disks and NICs, whatever their deleteOption.
func (s *Simulator) DeleteVMOnly(id string) error {
	return s.withResource(id, func(r *resource) *Error {
		for _, attachment := range attachmentsOf(r.doc) {
			delete(attachment.options, "deleteOption")
		}
		s.remove(r, byTest)
		return nil
	})
}

// DeleteSlowly starts to delete a resource or group, which stays Deleting until finish is called.
func (s *Simulator) DeleteSlowly(id string) (finish func(), err error) {
	hold := &Fault{simulator: s}
	return hold.Lift, s.withResource(id, func(r *resource) *Error {
		if err := s.checkDeletable(r); err != nil {
			return err
		}
		op := s.newDeletion(nil, r, byTest)
		op.hold = hold
		s.startDeletion(op)
		return nil
	})
}

// UpdateSlowly starts an operation of someone else's, such as AKS runs by itself. It changes nothing, and the resource
// is Updating until finish is called. It is refused where a request would be.
func (s *Simulator) UpdateSlowly(id string) (finish func(), err error) {
	hold := &Fault{simulator: s}
	return hold.Lift, s.withResource(id, func(r *resource) *Error {
		put := &call{Request: Request{Method: http.MethodPut, ID: id}, address: r.address}
		if err := s.checkNotBusy(put, r.kind, r); err != nil {
			return err
		}
		op := s.newOperation(nil, r)
		op.affected = []*resource{r}
		op.hold = hold
		s.start(op, stateUpdating)
		return nil
	})
}

// Fail leaves a resource in the state Failed, as an operation of someone else's would.
func (s *Simulator) Fail(id string, cause Error) error {
	return s.withResource(id, func(r *resource) *Error {
		op := s.newOperation(nil, r)
		op.affected = []*resource{r}
		op.failure = cause.about(Request{ID: r.id})
		s.start(op, stateUpdating)
		s.finish(op)
		s.touch(r)
		return nil
	})
}

func (s *Simulator) withResource(id string, act func(*resource) *Error) error {
	defer s.enter()()
	r := s.find(id)
	if r == nil {
		return fmt.Errorf("%w: %s", ErrNotFound, id)
	}
	if err := act(r); err != nil {
		return err
	}
	return nil
}
