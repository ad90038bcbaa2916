package converge

import (
	"context"
	"errors"
	"maps"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
)

// write is a request that the engine has decided on. A delete has only an ID and a verb.
type write struct {
	id   arm.ID
	verb verb

	step  *step
	patch *diff.Patch
	// result is the whole resource as the write would leave it.
	result jsondoc.Object

	// wantHash identifies a creation that Azure may refuse because an equivalent resource exists.
	wantHash string
	// firstTry is set for the creation of a resource that was not on the record before.
	firstTry bool
	// isRetry is set for an update that writes a failed resource again.
	isRetry bool
}

func (e *Engine) creation(s *step, want jsondoc.Object) write {
	w := write{
		id:       s.id(),
		verb:     creating,
		step:     s,
		patch:    e.asPlanned(s, want),
		result:   withOwnershipTags(s.id(), want, e.judge.Owner(), e.policy),
		firstTry: !e.record.Has(s.id()),
	}
	if s.rules.DuplicateCode != "" {
		w.wantHash = diff.Hash(want)
	}
	return w
}

// asPlanned returns the patch for a resource that is exactly as wanted.
func (e *Engine) asPlanned(s *step, want jsondoc.Object) *diff.Patch {
	return diff.Created(want, s.rules.Schema(), diff.Options{TrackAll: e.policy.ResetDropped, Protect: s.key.Protect})
}

func update(s *step, patch *diff.Patch) write {
	return write{id: s.id(), verb: updating, step: s, patch: patch, result: patch.Merged}
}

// retry writes a failed resource again, which is how Azure is told to have another try.
func retry(s *step, patch *diff.Patch) write {
	w := update(s, patch)
	w.isRetry = true
	return w
}

// withOwnershipTags returns the body of a creation. It leaves want as it is.
func withOwnershipTags(id arm.ID, want jsondoc.Object, owner ownership.Owner, policy graph.Policy) jsondoc.Object {
	if policy.NoTags || !rules.For(id).HasTags() {
		return want
	}
	tags := jsondoc.Object{}
	maps.Copy(tags, jsondoc.Map(want, "tags"))
	for name, value := range owner.Tags(id) {
		tags[name] = value
	}
	body := maps.Clone(want)
	body["tags"] = tags
	return body
}

// send saves the record, and then sends the writes together. A refusal by Azure starts a back-off, and is no error.
func (e *Engine) send(ctx context.Context, writes []write) error {
	e.reads.stopUsingSharedLists() // a list that was begun before a write does not show it
	for _, w := range writes {
		e.recordIntent(w)
	}
	if err := e.store.SaveRecord(ctx); err != nil {
		return err
	}

	replies, err := e.writer.write(ctx, e.reads, writes)
	if err != nil {
		return err
	}
	var unexpected error
	for i, w := range writes {
		e.operations.noteWritten(w.id)
		refusal, refused := errors.AsType[*arm.Error](replies[i].err)
		switch {
		case replies[i].err == nil:
			e.noteAccepted(w, replies[i].receipt)
		case refused:
			e.noteRefused(w, refusal)
		default:
			unexpected = replies[i].err
		}
	}
	return unexpected
}

// recordIntent puts on the record what must be known of a write if the manager stops right after sending it.
func (e *Engine) recordIntent(w write) {
	switch w.verb {
	case creating:
		resource := w.step.resource
		e.enterStep(w.step)
		e.record.BeginCreate(w.id, e.judge.IsGuest(resource, e.reads.isKnown(ownership.TagSource(resource))))
		// A resource that was on record already may have been adopted, and missed by one false 404.
		if w.firstTry && w.step.rules.HoldsData {
			e.record.MarkCreated(w.id)
		}
		e.record.TrackFields(w.id, w.patch.Tracked)
		markSent(e.record, w.id, w.patch)
	case updating:
		// This adds to the tracked fields. Those that the update removes stay tracked until a read shows them gone.
		e.record.TrackFields(w.id, w.patch.Tracked)
	case deleting:
	}
}

func (e *Engine) noteAccepted(w write, receipt arm.Receipt) {
	e.operations.noteAccepted(w.id, w.verb, receipt)
	if w.verb == creating {
		e.record.SettleFields(w.id, w.patch.Tracked) // a new resource has nothing of an earlier plan
	}
	if w.verb != updating {
		return
	}
	e.record.Updated(w.id)
	e.record.ReleaseFields(w.id, w.patch.Released)
	markSent(e.record, w.id, w.patch)
	e.operations.noteSent(w.id, w.patch.Fingerprint())
	if w.isRetry {
		// If the end of the operation is missed, this keeps the next try from following at once.
		e.operations.lastFailure(w.id, updating).restartBackoff(e.timer)
	}
}

func (e *Engine) noteRefused(w write, refusal *arm.Error) {
	if w.firstTry && refusal.Class != arm.Outage {
		// Nothing was made. If someone now makes the resource by hand, it is theirs.
		e.record.Forget(w.id)
	}
	if w.verb == updating && refusal.Class != arm.Outage {
		// Nothing was changed. Undoing the edit must not reset what Azure had before it.
		e.record.ReleaseFields(w.id, w.patch.Introduced)
	}
	if w.wantHash != "" && refusal.Code == w.step.rules.DuplicateCode {
		e.operations.noteSent(w.id, w.wantHash)
		return
	}
	e.operations.noteFailure(w.id, w.verb, refusal)
}
