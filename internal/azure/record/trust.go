package record

import (
	"slices"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

// A record without the manager's signature came with a move, a restore, a takeover or an upgrade, or someone
// has forged it. Nothing tells these apart, so each entry is unverified until the spec or Azure backs it.

func (r *Record) distrust() {
	for key, entry := range r.entries {
		entry.Unverified = true
		r.entries[key] = entry
	}
	// These two lists allow deletions, and neither the spec nor a tag can back them.
	r.facts.Balancers = nil
	r.facts.LeftByPools = nil
	r.facts.NeedsToken = false // the next read of the AKS cluster sets it again
}

// Verify notes that the spec or Azure backs an entry.
func (r *Record) Verify(id arm.ID) { r.change(id, func(e *Entry) { e.Unverified = false }) }

// Verified reports whether a resource is on the record, and that can be relied on.
func (r *Record) Verified(id arm.ID) bool { return r.Has(id) && !r.Entry(id).Unverified }

// Unverified lists the resources that are on the record and are not Verified.
func (r *Record) Unverified() []arm.ID { return slices.DeleteFunc(r.IDs(), r.Verified) }
