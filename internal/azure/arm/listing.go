package arm

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

const (
	// listLife is for how long after it was begun a list stands in for reads.
	listLife = 2 * time.Minute
	// grudge is how long it is remembered that a list did not pay.
	grudge = time.Hour
	// A slow page must not hold the workers up: the others wait only so long for it, and so does the one that asked.
	turnTimeout, pageTimeout = 3 * time.Second, 20 * time.Second
)

// numerous are the types of which a group has one for each machine, or one that each machine reads.
var numerous = []Type{VMs, NetworkInterfaces, PublicIPs, AvailabilitySets}

// Listed looks for a resource in a list that all of the client's callers share, and that was begun
// after since. It finds only what is provisioned and, if it is a VM, running; the body then has no
// instance view. Not finding a resource says nothing about it: read it with Get.
func (c *Client) Listed(ctx context.Context, id ID, since time.Time) (Live, bool) {
	t := id.Type()
	if c.apiVersion != "" || !slices.Contains(numerous, t) {
		return Live{}, false
	}
	// One caller alone is better served by a read.
	inGroup := collection{scope: id.Group(), of: t, keep: func(body []byte) []byte { return body }, patience: 1}
	if t == VMs {
		// A group's list has no power states. Only the subscription's has, and it has little else.
		power := collection{scope: ID("/subscriptions/" + id.Subscription()), of: t, query: "&statusOnly=true", keep: ifRunning, patience: 1}
		if c.consult(ctx, power, id, since) == nil {
			return Live{}, false
		}
		inGroup.patience = 0
	}
	body := c.consult(ctx, inGroup, id, since)
	if body == nil {
		return Live{}, false
	}
	live, err := ParseLive(body)
	return live, err == nil && live.Succeeded()
}

// ifRunning keeps only the fact, since most of a subscription's VMs may be other people's.
func ifRunning(body []byte) []byte {
	if statuses := (Live{Body: body}).statuses(); slices.ContainsFunc(statuses, func(s status) bool { return s.Code == "PowerState/running" }) {
		return []byte{}
	}
	return nil
}

// collection is something that can be listed.
type collection struct {
	scope ID
	of    Type
	query string
	// keep is what is remembered of an item. Nil leaves it out.
	keep func(body []byte) []byte
	// patience is how many callers are turned away, at least, before a round's first request.
	patience int
}

// listings are one credential's lists.
type listings struct {
	mu    sync.Mutex
	byKey map[string]*listing
	swept time.Time
}

// listing lists one collection in rounds, as a resync passes over the objects. It reads a page only
// for a caller that would otherwise make a request itself.
type listing struct {
	// used is guarded by the lock of listings, and all else by turn, which is held during a request.
	used time.Time
	turn chan struct{}

	round *round
	// After a round that cost more than it saved, so many callers are turned away before the next is listed.
	patience      int
	patienceUntil time.Time
}

type round struct {
	began time.Time
	// next is the link to the next page. It is empty after the last one, and after a failure.
	next  string
	items map[string][]byte
	tally *tally
	// expiry is set with the first request.
	expiry *time.Timer

	callers, requests, hits int
	// disturbed is set by a failure that says nothing of the next round.
	disturbed bool
}

func (all *listings) of(key string, now time.Time) *listing {
	all.mu.Lock()
	defer all.mu.Unlock()
	if now.Sub(all.swept) > grudge {
		all.swept = now
		maps.DeleteFunc(all.byKey, func(_ string, s *listing) bool { return now.Sub(s.used) > grudge })
	}
	if all.byKey[key] == nil {
		all.byKey[key] = &listing{turn: make(chan struct{}, 1)}
	}
	all.byKey[key].used = now
	return all.byKey[key]
}

// consult returns what the collection's list has of a resource, or nil.
func (c *Client) consult(ctx context.Context, from collection, id ID, since time.Time) []byte {
	path := from.scope + "/providers/" + ID(from.of)
	defer stall.Begin(ctx, stall.Azure)() // the turn may be with a request of another pass
	s := c.listings.of(path.Key(), c.connector.clock.Now())
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-time.After(turnTimeout):
		return nil
	case <-ctx.Done():
		return nil
	}

	now := c.connector.clock.Now()
	if s.round == nil || !s.round.began.After(since) || now.Sub(s.round.began) > listLife {
		s.beginRound(now, c.address(path, c.versionOf(from.of), from.query))
	}
	r := s.round
	r.callers++
	if r.items[id.Key()] == nil && r.next != "" && r.callers > max(from.patience, s.patience) {
		if r.requests == 0 {
			r.expiry = time.AfterFunc(listLife, func() { s.release(r) })
		}
		c.turnPage(ctx, from, r)
	}
	item := r.items[id.Key()]
	if item != nil {
		r.hits++
	}
	return item
}

func (s *listing) beginRound(now time.Time, first string) {
	switch last := s.round; {
	case last == nil:
	case last.requests > 0 && last.hits <= last.requests && !last.disturbed:
		s.patience, s.patienceUntil = last.callers, now.Add(grudge)
	case last.hits > last.requests, now.After(s.patienceUntil):
		s.patience = 0
	}
	if s.round != nil && s.round.expiry != nil {
		s.round.expiry.Stop()
	}
	s.round = &round{began: now, next: first, items: map[string][]byte{}, tally: newTally(now)}
}

// release frees the memory of a round, which would otherwise be held until the next resync.
func (s *listing) release(r *round) {
	s.turn <- struct{}{}
	r.items, r.tally, r.next = nil, nil, ""
	<-s.turn
}

// turnPage adds the next page to a round. A failure is left for the caller's own read to meet and report.
func (c *Client) turnPage(ctx context.Context, from collection, r *round) {
	link := r.next
	r.requests++
	timely, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	items := map[string][]byte{}
	page := request{url: link, about: from.scope.Child(from.of, "*"), label: from.of, dispensable: true, tally: r.tally}
	next, err := c.readResources(timely, page, func(live Live) error {
		if kept := from.keep(live.Body); kept != nil {
			items[live.ID.Key()] = kept
		}
		return nil
	})
	if err != nil {
		refused, _ := errors.AsType[*Error](err)
		passing := refused != nil && (refused.Class == Outage && !refused.oversize || refused.subscriptionWide)
		r.next, r.disturbed = "", ctx.Err() != nil || passing
		return
	}
	r.next = next
	maps.Copy(r.items, items)
}
