package converge

import (
	"cmp"
	"context"
	"fmt"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/diff"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/jsondoc"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// These say why a difference is not written.
const (
	unmetForeign   = "it is not this cluster's, so make the spec match it, or ask its owner"
	unmetTolerated = "it was adopted like that or Azure did not keep the value, " +
		"and it stays so until that part of the spec changes"
	unmetFixed = "Azure cannot change that in place, so restore the spec or replace the object"
	unmetStuck = "the spec no longer sets that, and Azure cannot unset it, so state the value that you want"
)

// decide fills in a step: whether its resource is ready, what it waits for, or which write it needs. It brings the
// resource's entry on the record up to date.
func (e *Engine) decide(ctx context.Context, s *step) error {
	switch {
	case e.operations.isRunning(s.id()):
		s.halt = e.operations.runningHalt(s.id())
	case s.resource.Awaits != nil && !e.isGone(s.id()):
		s.halt = s.resource.Awaits
	case !s.live.Exists():
		return e.decideAbsent(ctx, s)
	case s.live.Deleting():
		s.halt = outcome.Wait(infrav1.AzureBusyReason, e.timer.pace.Lag(),
			"%s is being deleted in Azure; waiting for that to end", s.id().Label())
		s.stopsAll = s.rules.NeverRebuilt()
	default:
		return e.decideExisting(ctx, s)
	}
	return nil
}

func (e *Engine) decideAbsent(ctx context.Context, s *step) error {
	id := s.id()
	switch {
	case s.resource.Ownership == graph.Borrowed:
		s.stopAll(outcome.Block(infrav1.ResourceNotFoundReason,
			"%s does not exist in resource group %s. Create it, or correct the spec.", id.Label(), id.GroupName()))
	case s.rules.Implicit:
		enter(e.record, s.resource) // the name is free, so what appears under it is ours
	case e.operations.mayBeUnseen(id):
		s.halt = e.operations.busyHalt(id, creating)
	case e.isGone(id):
		s.stopAll(gone(id))
	case s.awaitsPrerequisite:
		s.halt = e.operations.queuedHalt(id, creating)
	default:
		return e.decideToCreate(ctx, s)
	}
	return nil
}

func (e *Engine) decideToCreate(ctx context.Context, s *step) error {
	want, err := diff.Encode(s.resource.Want)
	if err != nil {
		return err
	}
	if err := e.fetchKey(ctx, s, want); err != nil {
		return err
	}
	equivalentExists := s.rules.DuplicateCode != "" && e.operations.wasSent(s.id(), diff.Hash(want))
	if !equivalentExists {
		e.setWrite(s, e.creation(s, want))
	}
	return nil
}

func (e *Engine) decideExisting(ctx context.Context, s *step) error {
	live, err := diff.Decode(s.live.Body)
	if err != nil {
		return err
	}
	want, err := diff.Encode(s.resource.Want)
	if err != nil {
		return err
	}

	relation := e.judge.Of(s.resource)
	mustOwn := s.rules.Sharing == rules.Exclusive && s.resource.Ownership != graph.Borrowed
	switch {
	case relation == ownership.Ours:
		return e.decideOurs(ctx, s, live, want)
	case relation == ownership.Rival, mustOwn:
		s.stopAll(notOwned(e.judge, s.live))
	default:
		// The resource is used as it is. Its tags are its owner's business.
		e.record.Forget(s.id())
		e.operations.forgetFailure(s.id(), creating)
		delete(want, "tags")
		s.noteUnmet(diff.Diff(live, want, s.rules.Schema(), diff.Options{TolerateAll: true}), unmetForeign)
	}
	return nil
}

func (e *Engine) decideOurs(ctx context.Context, s *step, live, want jsondoc.Object) error {
	if err := e.fetchKey(ctx, s, want); err != nil {
		return err
	}
	onRecord := e.record.Has(s.id())
	e.enterStep(s)
	if s.rules.Implicit {
		return nil
	}
	if !onRecord {
		e.adopt(s, live)
	}
	e.decideOnPatch(s, e.compare(s, live, want))
	return nil
}

func (e *Engine) decideOnPatch(s *step, patch *diff.Patch) {
	id := s.id()
	differs := len(patch.Changes) > 0
	pending := e.record.Entry(id).Pending
	retrying := e.operations.lastFailure(id, updating) != nil
	childFailed := s.live.Failed() && s.rules.FailsWithChildren && !pending
	switch {
	case e.staysAborted(s, patch):
		s.halt = aborted(id)
	case childFailed && !differs:
		s.halt = outcome.Of(fmt.Errorf("%s: %w", id.Label(), s.live.Failure()))
		s.usable = true
	case s.live.Failed() && !childFailed:
		if !retrying {
			e.operations.noteFailure(id, updating, s.live.Failure())
		}
		e.setWrite(s, retry(s, patch))
	case s.live.Busy() && pending:
		s.halt = e.operations.busyHalt(id, creating)
	case s.live.Busy() && (retrying || differs):
		s.halt = e.operations.busyHalt(id, updating)
	case differs:
		e.setWrite(s, update(s, patch))
	default:
		// Others attach disks and add rules all the time, and their operations do not make the object unready.
		s.recheck = s.recheck || s.live.Busy()
		markSent(e.record, id, patch)
		e.record.SettleFields(id, patch.SettledPaths())
		e.operations.forgetFailure(id, updating)
		e.operations.forgetSent(id)
	}
}

// setWrite gives a step its write, unless that has to be postponed.
func (e *Engine) setWrite(s *step, w write) {
	s.halt = e.operations.postponedHalt(s.id(), w.verb)
	if s.halt == nil {
		s.halt = e.operations.queuedHalt(s.id(), w.verb)
		s.write = &w
	}
}

// adopt is for a resource that is ours and that the record lacks, as after a takeover, a restore or kubectl replace.
func (e *Engine) adopt(s *step, live jsondoc.Object) {
	asFound := !e.policy.CorrectAdopted
	e.record.Adopt(s.id(), asFound)
	if !asFound || s.live.Tag(graph.OwnerTag) == "" {
		return
	}
	// capaz made the resource, so a record has been lost. A rule that left the spec in the same edit would pass for
	// someone else's, and its port would stay open unnoticed. Once the rule is tracked, it is reported as a difference.
	if ports := s.rules.OpenPorts(live); len(ports) > 0 {
		e.record.TrackFields(s.id(), ports)
	}
}

// neverSent is a value for an entry's Sent that no hash equals.
const neverSent = "never"

// compare diffs a resource of ours, and notes on the record what that shows.
func (e *Engine) compare(s *step, live, want jsondoc.Object) *diff.Patch {
	id := s.id()
	planned := e.asPlanned(s, want)
	planHash := planned.PlanHash()
	writeOnlyHash := planned.WriteOnlyHash(id.Key())
	e.assumeSent(s, planHash, writeOnlyHash)

	entry := e.record.Entry(id)
	// Where writes are scarce, what a creation did not bring about is not asked for a second time.
	justCreated := entry.Pending && s.live.Succeeded() && s.rules.ScarceWrites
	patch := diff.Diff(live, want, s.rules.Schema(), diff.Options{
		Tracked:     entry.Tracked,
		TrackAll:    e.policy.ResetDropped,
		NeverRemove: e.judge.OwnershipTagPaths(),
		Tolerated:   entry.Tolerated,
		TolerateAll: entry.Sent == planHash && (entry.AsFound || justCreated),
		Protect:     s.key.Protect,
	})
	if entry.WriteOnly != writeOnlyHash {
		patch.ResendWriteOnly()
	}
	if len(patch.Changes) > 0 && s.live.Succeeded() && e.operations.wasSent(id, patch.Fingerprint()) {
		// Azure took this very update and does not show it. Either the read is stale, and the next one will show the
		// update, or a policy reverts it, and asking again would never end.
		patch.TolerateChanges()
		s.recheck = true
	}

	if s.live.Succeeded() {
		e.record.Observed(id, s.rules.NeverRebuilt())
	}
	e.record.Tolerate(id, patch.Tolerated)
	if len(patch.Tolerated) > 0 {
		s.noteUnmet(patch, unmetTolerated)
	} else {
		s.noteUnmet(patch, unmetFixed)
	}
	return patch
}

// assumeSent gives an entry that has no hashes those of the present plan, as if that had been sent.
func (e *Engine) assumeSent(s *step, planHash, writeOnlyHash string) {
	entry := e.record.Entry(s.id())
	if entry.Sent != "" {
		return
	}
	if e.policy.CorrectAdopted && !entry.AsFound {
		planHash = neverSent // whoever created the resource may have had another plan
	}
	e.record.MarkSent(s.id(), planHash, cmp.Or(entry.WriteOnly, writeOnlyHash))
}

// fetchKey gets the cluster's key for a resource whose plan has a secret, or once had one. With a plain hash on
// record, whoever can read the object could test guesses at the secret.
func (e *Engine) fetchKey(ctx context.Context, s *step, want jsondoc.Object) error {
	entry := e.record.Entry(s.id())
	if entry.KeyID == "" && entry.WriteOnly == "" && !s.rules.Schema().HasSecret(want) {
		return nil
	}
	key, err := e.store.ClusterKey(ctx)
	s.key = key
	return err
}
