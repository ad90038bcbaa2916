package record

import (
	"maps"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// Entry is what capaz must remember of one resource, because Azure cannot tell it. A resource comes on the record with
// Enter, followed by BeginCreate or Adopt. It leaves with Forget or Leave.
//
// The order of the fields is that of the annotation, so it must not change.
type Entry struct {
	ID arm.ID `json:"-"`
	// Unverified is set on an entry that anyone could have written. It proves nothing.
	Unverified bool `json:"unverified,omitempty"`
	// Pending is set from just before the request that creates the resource until it has been seen.
	Pending bool `json:"pending,omitempty"`
	// NeverRebuild is set once a resource that is never rebuilt has been provisioned.
	NeverRebuild bool `json:"seen,omitempty"`
	Terms
	// Guest is set on a resource without tags that was created inside someone else's.
	Guest bool `json:"guest,omitempty"`
	// AsFound is set on a resource that was adopted as found, and has not been written since.
	AsFound bool `json:"found,omitempty"`
	// Sent is a hash of the changeable part of the plan, as last sent or as it was at adoption.
	Sent string `json:"sent,omitempty"`
	// WriteOnly is the same for the write-only fields, which Azure never returns. It is empty if there are none.
	WriteOnly string `json:"hidden,omitempty"`
	// Tracked lists the tags, list items and fields that came from the plan. Only these are
	// removed when they leave it.
	Tracked []string `json:"set,omitempty"`
	// Tolerated has the fields that differed at adoption or right after a write, each with a hash of what
	// the plan wanted. They stay as they are until the plan wants something else there.
	Tolerated map[string]string `json:"kept,omitempty"`
	// KeyID names the key that protects these hashes, once the plan has had a secret in it.
	KeyID string `json:"key,omitempty"`
	// Created is set if capaz created the resource and did not adopt it. Only types that hold users' data need it.
	Created bool `json:"created,omitempty"`
}

// Terms are what the plan last said of a resource. They apply once the plan no longer lists it.
type Terms struct {
	// OwnedWith is the resource whose tags count for this one, if it has none and that is not its parent.
	OwnedWith arm.ID `json:"ownedWith,omitempty"`
	// ByName is set if the resource is owned by name, so that it is ours even without our tags.
	ByName bool `json:"adopted,omitempty"`
	// Keep leaves the resource in Azure when it leaves the plan, or its object is deleted.
	Keep       bool   `json:"keep,omitempty"`
	APIVersion string `json:"apiVersion,omitempty"`
	Credential string `json:"credential,omitempty"`
}

// Has reports whether a resource is on the record.
func (r *Record) Has(id arm.ID) bool {
	_, has := r.entries[id.Key()]
	return has
}

// Entry returns a resource's entry, or the zero Entry if the resource is not on the record.
func (r *Record) Entry(id arm.ID) Entry { return r.entries[id.Key()] }

// Empty reports whether the record lists no resource.
func (r *Record) Empty() bool { return len(r.entries) == 0 }

// Entries lists the resources in a stable order.
func (r *Record) Entries() []Entry {
	entries := make([]Entry, 0, len(r.entries))
	for _, key := range slices.Sorted(maps.Keys(r.entries)) {
		entries = append(entries, r.entries[key])
	}
	return entries
}

// IDs lists the resources in the same order as Entries.
func (r *Record) IDs() []arm.ID {
	ids := make([]arm.ID, 0, len(r.entries))
	for _, entry := range r.Entries() {
		ids = append(ids, entry.ID)
	}
	return ids
}

// Enter puts a resource on the record, or gives one that is there new terms.
func (r *Record) Enter(id arm.ID, terms Terms) {
	r.Inherit(Entry{ID: id})
	r.change(id, func(e *Entry) { e.Terms = terms })
}

// Inherit adds an entry that was derived from another manager's work, unless the resource is on the record already.
func (r *Record) Inherit(entry Entry) {
	if r.entries == nil {
		r.entries = map[string]Entry{}
	}
	if !r.Has(entry.ID) {
		r.entries[entry.ID.Key()] = entry
	}
}

// BeginCreate comes before the request that creates a resource. A guest is one that is made inside
// someone else's.
func (r *Record) BeginCreate(id arm.ID, guest bool) {
	r.change(id, func(e *Entry) {
		e.Pending = true
		e.Guest = guest
		e.AsFound = false
		e.Tolerated = nil
	})
}

// MarkCreated follows BeginCreate for a resource whose deletion depends on who made it.
func (r *Record) MarkCreated(id arm.ID) { r.change(id, func(e *Entry) { e.Created = true }) }

// Adopt is for a resource that is ours and that the record lacked, as after a takeover or a restore.
// With asFound its differences from the plan stay; otherwise they are corrected.
func (r *Record) Adopt(id arm.ID, asFound bool) {
	r.change(id, func(e *Entry) {
		e.AsFound = asFound
		e.Pending = !r.facts.Provisioned
	})
}

// Observed ends a creation, because a read has shown the resource.
func (r *Record) Observed(id arm.ID, neverRebuilt bool) {
	r.change(id, func(e *Entry) {
		e.Pending = false
		e.NeverRebuild = neverRebuilt
	})
}

// Updated notes that Azure has accepted a write, after which the resource is no longer as it was found.
func (r *Record) Updated(id arm.ID) { r.change(id, func(e *Entry) { e.AsFound = false }) }

// MarkSent notes the hashes of the plan that Azure has.
func (r *Record) MarkSent(id arm.ID, planHash, writeOnlyHash string) {
	r.change(id, func(e *Entry) {
		e.Sent = planHash
		e.WriteOnly = writeOnlyHash
	})
}

// TrackFields adds to the fields that came from the plan.
func (r *Record) TrackFields(id arm.ID, paths []string) {
	r.SettleFields(id, slices.Concat(r.Entry(id).Tracked, paths))
}

// ReleaseFields takes fields off those that came from the plan, once Azure has taken an update that resets them, or has
// refused the first that would have set them.
func (r *Record) ReleaseFields(id arm.ID, paths []string) {
	released := func(tracked string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return strings.EqualFold(path, tracked) })
	}
	r.SettleFields(id, slices.DeleteFunc(slices.Clone(r.Entry(id).Tracked), released))
}

// SettleFields replaces the fields that came from the plan, once a read shows that the rest are gone.
func (r *Record) SettleFields(id arm.ID, paths []string) {
	r.change(id, func(e *Entry) { e.Tracked = slices.Compact(slices.Sorted(slices.Values(paths))) })
}

// Tolerate replaces the differences that stay.
func (r *Record) Tolerate(id arm.ID, differences map[string]string) {
	r.change(id, func(e *Entry) { e.Tolerated = differences })
}

// Forget takes a resource off the record that is gone, or that something else answers for.
func (r *Record) Forget(id arm.ID) { delete(r.entries, id.Key()) }

// Checkpoint returns a function that undoes every change to the entries from now on.
func (r *Record) Checkpoint() (undo func()) {
	before := maps.Clone(r.entries) // no transition changes an entry's lists in place
	return func() { r.entries = before }
}

// change does nothing to a resource that is not on the record.
func (r *Record) change(id arm.ID, edit func(*Entry)) {
	if entry, has := r.entries[id.Key()]; has {
		edit(&entry)
		r.entries[id.Key()] = entry
	}
}
