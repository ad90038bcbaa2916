package converge

import (
	"context"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// This file translates between the resources of a graph and the entries of the record.

// enter puts a resource on the record, with what its deletion will need to know without a plan. The resource must
// be ours, or its name must be free.
func enter(rec *record.Record, r graph.Resource) {
	terms := record.Terms{
		ByName:     r.Ownership == graph.ByName,
		Keep:       r.OnRemove == graph.Keep,
		APIVersion: r.APIVersion,
		Credential: r.Credential,
	}
	if source := ownership.TagSource(r); !source.Is(r.ID.Parent()) {
		terms.OwnedWith = source
	} else if rec.Verified(r.ID) {
		terms.OwnedWith = rec.Entry(r.ID).OwnedWith
	}
	rec.Enter(r.ID, terms)
	rec.Verify(r.ID)
}

// enterFound is enter for a resource that a deletion has found in Azure, and that the record lacked.
func enterFound(rec *record.Record, r graph.Resource) {
	enter(rec, r)
	rec.Adopt(r.ID, true)
	rec.Observed(r.ID, false)
}

// enterStep is enter for a resource whose hashes are about to be compared or replaced.
func (e *Engine) enterStep(s *step) {
	enter(e.record, s.resource)
	if s.key != nil {
		e.record.ProtectHashes(s.id(), s.key)
	}
}

// recorded is the reverse of enter, as far as ownership goes.
func recorded(rec *record.Record, id arm.ID) graph.Resource {
	entry := rec.Entry(id)
	return graph.Resource{ID: entry.ID, OwnedWith: entry.OwnedWith, Ownership: ownershipOf(entry)}
}

func ownershipOf(entry record.Entry) graph.Ownership {
	if entry.ByName {
		return graph.ByName
	}
	return graph.ByTags
}

// markSent notes on the record that Azure has the plan that a patch was made from.
func markSent(rec *record.Record, id arm.ID, patch *diff.Patch) {
	rec.MarkSent(id, patch.PlanHash(), patch.WriteOnlyHash(id.Key()))
}

// forget takes a resource off the record that is gone, or that something else answers for.
func (e *Engine) forget(id arm.ID) {
	e.record.Forget(id)
	e.operations.forgetFailure(id, deleting)
}

// whyUnbacked is why a resource stays whose entry could not be verified.
const whyUnbacked = "the record was edited or comes from another manager, and neither the spec nor Azure's tags back it"

// verify settles the unverified entries that the spec does not lead to. Those that something backs stay on the
// record. The resources of the others are left alone.
func (e *Engine) verify(ctx context.Context, ids []arm.ID) error {
	var resources []graph.Resource
	for _, id := range ids {
		// Anyone could have written the entry, so it may say how to read the resource, but not whose that is.
		entry := e.record.Entry(id)
		r := graph.Resource{ID: id, APIVersion: entry.APIVersion, Credential: entry.Credential}
		if !entry.Keep {
			resources = append(resources, r)
		}
	}
	if err := e.inspector.inspectForDeletion(ctx, resources...); err != nil {
		return err
	}
	if err := e.inspector.findClaims(ctx, ids); err != nil {
		return err
	}
	for _, r := range resources {
		switch e.judge.BackingOf(r) {
		case ownership.Obsolete:
			e.forget(r.ID)
		case ownership.BackedByParent:
			r.Ownership = ownershipOf(e.record.Entry(r.ID.Parent()))
			enter(e.record, r)
		case ownership.BackedByTags:
			enter(e.record, r)
		case ownership.Unbacked:
			e.record.Leave(r.ID, whyUnbacked)
		}
	}
	return nil
}
