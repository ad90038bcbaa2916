package converge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// step is one resource of the graph, and what a round makes of it.
type step struct {
	Resource
	rules rules
	live  arm.Live
	// key protects the hashes on record. It is nil for a resource that has no secret.
	key record.Key

	// queued is set if a prerequisite is already known not to be ready.
	queued bool

	// halt is nil if the resource is ready.
	halt *outcome.Halt
	// write is sent once the resource's prerequisites are ready.
	write *write
	// usable lets dependents go on despite the halt; stopsAll lets nothing go on.
	usable, stopsAll bool
	// unsettled is ready, but worth another look soon.
	unsettled bool
	notes     []string
	unmet     unmet
}

func (s *step) status() Status { return Status{ID: s.ID, Halt: s.halt} }

func (s *step) holdsUpDependents() bool { return s.halt != nil && !s.usable }

// needsAny reports whether one of the resources with these keys must be ready first.
func (s *step) needsAny(keys map[string]bool) bool {
	return slices.ContainsFunc(append(ancestors(s.ID), s.After...), func(id arm.ID) bool { return keys[id.Key()] })
}

func (s *step) note(fields []string, why string) {
	if s.unmet = (unmet{fields, why}); len(fields) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("%s differs in %s: %s", s.ID.Label(), text.Few(fields), why))
	}
}

func (p *Pass) decide(ctx context.Context, s *step) error {
	if op := p.Memory.operations[s.ID.Key()]; op != nil {
		s.halt = p.awaiting(op)
		return nil
	}
	if s.Awaits != nil && !p.vanished(s.ID) {
		s.halt = s.Awaits
		return nil
	}
	if !s.live.Exists() {
		return p.decideAbsent(ctx, s)
	}
	if s.live.Deleting() {
		s.halt = outcome.Wait(infrav1.AzureBusyReason, p.Pace.Lag(), "%s is being deleted in Azure; waiting for that to end", s.ID.Label())
		s.stopsAll = s.rules.vital
		return nil
	}

	body, errBody := decode(s.live.Body)
	want, errWant := documentOf(s.Want)
	if err := cmp.Or(errBody, errWant); err != nil {
		return err
	}
	switch claim := p.claimOn(s.Resource); {
	case claim == ours:
		if err := p.chooseKey(ctx, s, want); err != nil {
			return err
		}
		p.decideOurs(s, body, want)
	case claim == rival, s.rules.exclusive && !s.Borrowed:
		s.halt, s.stopsAll = p.notOwned(s.live), true
	default:
		p.Record.Forget(s.ID)
		delete(p.Memory.setbacks, attemptAt(s.ID, creating))
		delete(want, "tags")
		s.note(s.merged(body, want, record.Entry{}, true).unmet,
			"it is not this cluster's, so make the spec match it, or ask its owner")
	}
	return nil
}

func (p *Pass) decideAbsent(ctx context.Context, s *step) error {
	switch {
	case s.Borrowed:
		s.halt, s.stopsAll = outcome.Block(infrav1.ResourceNotFoundReason,
			"%s does not exist in resource group %s. Create it, or correct the spec.", s.ID.Label(), s.ID.GroupName()), true
	case s.rules.write == implicit:
		p.enter(s.Resource) // the name is free, so what appears under it is ours
	case p.lagging(s.ID):
		s.halt = p.progress(s.ID, creating, p.Pace.Soon())
	case p.vanished(s.ID):
		s.halt, s.stopsAll = gone(s.ID), true
	case s.queued:
		s.halt = p.progress(s.ID, creating, 0)
	default:
		want, err := documentOf(s.Want)
		if err != nil {
			return err
		}
		if err := p.chooseKey(ctx, s, want); err != nil {
			return err
		}
		if equivalentExists := s.rules.redundant != "" && p.Memory.sent[s.ID.Key()] == hash(want); !equivalentExists {
			p.intend(s, p.creation(s, want))
		}
	}
	return nil
}

func (p *Pass) decideOurs(s *step, body, want object) {
	key := s.ID.Key()
	adopting := !p.Record.Has(s.ID)
	p.enterStep(s)
	if s.rules.write == implicit {
		return
	}
	if adopting {
		p.adopt(s, body)
	}
	m := p.compare(s, body, want)
	entry := p.Record.Entry(s.ID)

	retrying := p.Memory.setbacks[attemptAt(s.ID, updating)] != nil
	failedSince := s.live.Failed() && s.rules.failsWithChildren && !entry.Pending
	switch {
	case failedSince && len(m.changes) == 0:
		s.halt, s.usable = outcome.Of(fmt.Errorf("%s: %w", s.ID.Label(), s.live.Failure())), true
	case s.live.Failed() && !failedSince:
		p.intend(s, p.retry(s, body, want, m))
	case s.live.Busy() && entry.Pending:
		s.halt = p.progress(s.ID, creating, p.Pace.Soon())
	case s.live.Busy() && (retrying || len(m.changes) > 0):
		s.halt = p.progress(s.ID, updating, p.Pace.Soon())
	case len(m.changes) == 0:
		// Disks are attached and rules added all the time; others' operations do not make us unready.
		s.unsettled = s.unsettled || s.live.Busy()
		p.markSent(s.ID, m)
		p.Record.SettleFields(s.ID, slices.Concat(m.set, m.keptAmong(entry.Set)))
		delete(p.Memory.setbacks, attemptAt(s.ID, updating))
		delete(p.Memory.sent, key)
	default:
		p.intend(s, p.update(s, body, want, m))
	}
}

// adopt is for a resource that is ours and that the record lacks: after a takeover, a restore or
// kubectl replace.
func (p *Pass) adopt(s *step, body object) {
	p.Record.Adopt(s.ID, !p.Literal)
	if p.Literal || s.live.Tag(OwnerTag) == "" {
		return
	}
	// capaz made the resource, so a record has been lost. A rule that left the spec in the same edit would
	// pass for someone else's and stay open unnoticed. Tracking it as found has it reported.
	rules, _ := at(body, "properties."+s.rules.opensPorts).([]any)
	for _, item := range rules {
		rule, _ := item.(object)
		name, _ := rule["name"].(string)
		if at(rule, "properties.access") != "Deny" && !cloudProviderRule.MatchString(name) {
			p.Record.TrackFields(s.ID, []string{spot{}.field(s.rules.opensPorts).element(name, nil).path})
		}
	}
}

// neverSent is an Entry.Sent that no hash equals.
const neverSent = "never"

// compare merges want into body, and brings the entry up to date with what that shows.
func (p *Pass) compare(s *step, body, want object) *merge {
	planned := s.merged(want, want, record.Entry{}, false)
	sent := planned.hash(planned.writable)
	if entry := p.Record.Entry(s.ID); entry.Sent == "" {
		assumed := sent
		if p.Literal && !entry.Found {
			assumed = neverSent // whoever created it may have had another plan
		}
		p.Record.MarkSent(s.ID, assumed, cmp.Or(entry.Hidden, planned.hiddenHash(s.ID)))
	}
	entry := p.Record.Entry(s.ID)
	if !p.Literal {
		// Without its ownership tags the resource would count as borrowed, and never be deleted.
		entry.Set = slices.DeleteFunc(slices.Clone(entry.Set), p.Owner.isOwnTag)
	}
	// Where writes are scarce, what a creation did not bring about is not asked for a second time.
	justCreated := entry.Pending && s.live.Succeeded() && s.rules.scarceWrites
	m := s.merged(body, want, entry, entry.Sent == sent && (entry.Found || justCreated))
	if entry.Hidden != planned.hiddenHash(s.ID) {
		m.changes = append(m.changes, m.hidden...)
	}
	if len(m.changes) > 0 && s.live.Succeeded() && p.Memory.sent[s.ID.Key()] == m.fingerprint() {
		// Azure took this very update and does not show it. Either the read is stale, and the next
		// one clears this, or a policy is in the way and asking again would never end.
		m.giveUp()
		s.unsettled = true
	}

	if s.live.Succeeded() {
		p.Record.Observed(s.ID, s.rules.vital)
	}
	p.Record.Tolerate(s.ID, m.kept)
	if len(m.kept) > 0 {
		s.note(m.unmet, "it was adopted like that or Azure did not keep the value, and it stays so until that part of the spec changes")
	} else {
		s.note(m.unmet, "Azure cannot change that in place, so restore the spec or replace the object")
	}
	return m
}

// markSent notes that Azure has what was merged.
func (p *Pass) markSent(id arm.ID, m *merge) {
	p.Record.MarkSent(id, m.hash(m.writable), m.hiddenHash(id))
}

func (p *Pass) intend(s *step, w write) {
	if s.halt = p.holdingBack(s.ID, w.verb); s.halt == nil {
		s.halt, s.write = p.progress(s.ID, w.verb, 0), &w
	}
}
