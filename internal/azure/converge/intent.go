package converge

import (
	"context"
	"maps"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

func (p *Pass) creation(s *step, want object) write {
	key, planned := s.ID.Key(), s.merged(want, want, record.Entry{}, false)
	firstTry, body := !p.Record.Has(s.ID), p.stamped(want, s.rules)
	return write{
		id: s.ID, verb: creating, body: body, send: p.put(s.ID, body, arm.Live{}),
		announce: func() {
			p.enterStep(s)
			// If the parent is missing, this can succeed only because someone else has just made it.
			anchor, read := p.Memory.seen[anchorOf(s.Resource).Key()]
			guest := (anchor.Exists() || read && anchorOf(s.Resource).Is(s.ID.Parent())) && p.Owner.claimOn(anchor) != ours
			p.Record.BeginCreate(s.ID, guest)
			p.Record.TrackFields(s.ID, planned.set)
			p.markSent(s.ID, planned)
		},
		accepted: func() { p.Memory.created[key] = p.Clock.Now() },
		refused: func(refusal *arm.Error) bool {
			if firstTry && refusal.Class != arm.Outage {
				// Nothing was made. If someone now makes it by hand, it is theirs.
				p.Record.Forget(s.ID)
			}
			if refusal.Code != s.rules.redundant {
				return false
			}
			p.Memory.sent[key] = hash(want)
			return true
		},
	}
}

// Expect records a resource that another object's write is about to create, as an AKS cluster does
// its first pools. What leaves the plan before the resource is first seen is then still removed.
func (p *Pass) Expect(ctx context.Context, r Resource) error {
	r = bothForms(r)
	want, err := documentOf(r.Want)
	if err != nil {
		return err
	}
	s := &step{Resource: r, rules: rulesFor(r.ID)}
	p.enter(r)
	p.Record.TrackFields(r.ID, s.merged(want, want, record.Entry{}, false).set)
	return p.Save(ctx)
}

// stamped is want with the ownership tags.
func (p *Pass) stamped(want object, r rules) object {
	if r.untagged || p.Literal {
		return want
	}
	owner := p.Owner
	if r.sharedWhile != "" {
		owner = owner.wholeCluster()
	}
	tags := object{}
	if planned, ok := want["tags"].(object); ok {
		maps.Copy(tags, planned)
	}
	for name, value := range owner.tags() {
		tags[name] = value
	}
	body := maps.Clone(want)
	body["tags"] = tags
	return body
}

// update sends body, which is the live resource with want merged into it.
func (p *Pass) update(s *step, body, want object, m *merge) write {
	w := write{
		id: s.ID, verb: updating, fields: m.changes, body: body,
		// Until a read shows the result, what is being removed must stay listed as ours.
		announce: func() { p.Record.TrackFields(s.ID, m.set) },
		accepted: func() {
			p.Record.Updated(s.ID)
			p.markSent(s.ID, m)
			p.Memory.sent[s.ID.Key()] = m.fingerprint()
		},
	}
	read, _ := decode(s.live.Body) // body came from the same bytes
	switch s.rules.write {
	case tagsOnly:
		w.send = p.retag(s.ID, body, s.live)
	case ownFields:
		w.send = p.put(s.ID, owned(body, read, want, s.rules, spot{}), s.live)
	case patch:
		w.send = sending((*arm.Client).Patch, p.azure(s.ID), s.ID, changed(body, read, s.rules, spot{}), s.live)
	default:
		w.send = p.put(s.ID, body, s.live)
	}
	return w
}

// retry writes a failed resource again, which is how Azure is told to have another go.
func (p *Pass) retry(s *step, body, want object, m *merge) write {
	at := attemptAt(s.ID, updating)
	if p.Memory.setbacks[at] == nil {
		p.setBack(s.ID, updating, s.live.Failure())
	}
	w := p.update(s, body, want, m)
	if s.rules.write != ownFields {
		if properties, ok := body["properties"].(object); ok {
			delete(properties, "instanceView")
		}
		w.send = p.put(s.ID, body, s.live)
	}
	accepted := w.accepted
	w.accepted = func() {
		accepted()
		// If the operation's end is missed, this keeps the next try from following at once.
		failure := p.Memory.setbacks[at]
		failure.until = p.Clock.Now().Add(p.Pace.Backoff(p.Clock.Since(failure.since)))
	}
	return w
}

func (p *Pass) deletion(id arm.ID) write {
	return write{
		id: id, verb: deleting,
		send: func(ctx context.Context) (arm.Receipt, error) { return p.azure(id).Delete(ctx, id) },
		announce: func() {
			if p.removal != nil {
				p.Record.BeginDelete()
			}
		},
	}
}
