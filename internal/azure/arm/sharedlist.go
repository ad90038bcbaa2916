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
	// listLifetime is how long a list replaces reads, counted from its start.
	listLifetime = 2 * time.Minute
	// cooldown is how long a list is avoided after it cost more requests than it saved.
	cooldown = time.Hour
	// A slow page must not hold up the workers. The caller that asked for it waits for pageTimeout, and the others for
	// lockTimeout.
	lockTimeout = 3 * time.Second
	pageTimeout = 20 * time.Second
)

// sharedListTypes are the types of which a group has one for each machine, or one that each machine reads.
var sharedListTypes = []Type{VMs, NetworkInterfaces, PublicIPs, AvailabilitySets}

// Listed looks for a resource in a list that all of the client's callers share, and that was begun
// after since. It finds only what is provisioned and, if it is a VM, running; the body then has no
// instance view. Not finding a resource says nothing about it: read it with Get.
func (c *Client) Listed(ctx context.Context, id ID, since time.Time) (Live, bool) {
	t := id.Type()
	if c.apiVersion != "" || !slices.Contains(sharedListTypes, t) {
		return Live{}, false
	}
	// The first caller is skipped, because for one caller alone a read is cheaper than a list.
	inGroup := collection{scope: id.Group(), of: t, keep: func(body []byte) []byte { return body }, skip: 1}
	if t == VMs {
		// A group's list has no power states. Only the subscription's has, and it has little else.
		power := collection{
			scope: ID("/subscriptions/" + id.Subscription()),
			of:    t,
			query: "&statusOnly=true",
			keep:  ifRunning,
			skip:  1,
		}
		if c.findInList(ctx, power, id, since) == nil {
			return Live{}, false
		}
		inGroup.skip = 0
	}
	body := c.findInList(ctx, inGroup, id, since)
	if body == nil {
		return Live{}, false
	}
	live, err := ParseLive(body)
	return live, err == nil && live.Succeeded()
}

// ifRunning keeps nothing of a VM but that it runs, since most of a subscription's VMs may be other people's.
func ifRunning(body []byte) []byte {
	statuses := Live{Body: body}.statuses()
	if slices.ContainsFunc(statuses, func(s status) bool { return s.Code == "PowerState/running" }) {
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
	// skip is the least number of callers that get no answer before a round makes its first request.
	skip int
}

// sharedLists are one credential's lists.
type sharedLists struct {
	mu    sync.Mutex
	byKey map[string]*sharedList
	swept time.Time
}

// sharedList lists one collection in rounds, one for each resync of the objects. It reads a page only
// for a caller that would otherwise make a request itself.
type sharedList struct {
	// used is guarded by sharedLists.mu.
	used time.Time
	// lock guards the fields below, and is held during a request.
	lock chan struct{}

	round *round
	// After a round that cost more than it saved, skip is the number of callers that get no answer before the next
	// round makes a request. It applies until skipUntil.
	skip      int
	skipUntil time.Time
}

type round struct {
	began time.Time
	// next is the link to the next page. It is empty after the last one, and after a failure.
	next  string
	items map[string][]byte
	usage *listUsage
	// expiry is set with the first request.
	expiry *time.Timer

	callers, requests, hits int
	// interrupted is set by a failure that says nothing of the next round.
	interrupted bool
}

func (all *sharedLists) of(key string, now time.Time) *sharedList {
	all.mu.Lock()
	defer all.mu.Unlock()
	if now.Sub(all.swept) > cooldown {
		all.swept = now
		maps.DeleteFunc(all.byKey, func(_ string, s *sharedList) bool { return now.Sub(s.used) > cooldown })
	}
	if all.byKey[key] == nil {
		all.byKey[key] = &sharedList{lock: make(chan struct{}, 1)}
	}
	all.byKey[key].used = now
	return all.byKey[key]
}

// findInList returns what the collection's list has of a resource, or nil.
func (c *Client) findInList(ctx context.Context, from collection, id ID, since time.Time) []byte {
	path := from.scope + "/providers/" + ID(from.of)
	defer stall.Begin(ctx, stall.Azure)() // Another reconcile may hold the lock during a request.
	s := c.sharedLists.of(path.Key(), c.connector.clock.Now())
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-time.After(lockTimeout):
		return nil
	case <-ctx.Done():
		return nil
	}

	now := c.connector.clock.Now()
	if s.round == nil || !s.round.began.After(since) || now.Sub(s.round.began) > listLifetime {
		s.beginRound(now, c.address(path, c.versionOf(from.of), from.query))
	}
	r := s.round
	r.callers++
	if r.items[id.Key()] == nil && r.next != "" && r.callers > max(from.skip, s.skip) {
		if r.requests == 0 {
			r.expiry = time.AfterFunc(listLifetime, func() { s.release(r) })
		}
		c.readNextPage(ctx, from, r)
	}
	item := r.items[id.Key()]
	if item != nil {
		r.hits++
	}
	return item
}

func (s *sharedList) beginRound(now time.Time, first string) {
	switch last := s.round; {
	case last == nil:
	case last.requests > 0 && last.hits <= last.requests && !last.interrupted:
		s.skip = last.callers
		s.skipUntil = now.Add(cooldown)
	case last.hits > last.requests, now.After(s.skipUntil):
		s.skip = 0
	}
	if s.round != nil && s.round.expiry != nil {
		s.round.expiry.Stop()
	}
	s.round = &round{began: now, next: first, items: map[string][]byte{}, usage: newListUsage(now)}
}

// release frees the memory of a round, which would otherwise be held until the next resync.
func (s *sharedList) release(r *round) {
	s.lock <- struct{}{}
	r.items = nil
	r.usage = nil
	r.next = ""
	<-s.lock
}

// readNextPage adds the next page to a round. It does not report a failure, because the caller's own read will.
func (c *Client) readNextPage(ctx context.Context, from collection, r *round) {
	link := r.next
	r.requests++
	pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	items := map[string][]byte{}
	page := request{url: link, about: from.scope.Child(from.of, "*"), label: from.of, optional: true, usage: r.usage}
	next, err := c.readResources(pageCtx, page, func(live Live) error {
		if kept := from.keep(live.Body); kept != nil {
			items[live.ID.Key()] = kept
		}
		return nil
	})
	if err != nil {
		refused, _ := errors.AsType[*Error](err)
		transient := refused != nil && (refused.Class == Outage && !refused.oversize || refused.scope != ofResource)
		r.next = ""
		r.interrupted = ctx.Err() != nil || transient
		return
	}
	r.next = next
	maps.Copy(r.items, items)
}
