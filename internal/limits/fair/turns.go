package fair

import (
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// unusedTurn is how long a turn is kept for an object whose pass does not come.
const unusedTurn = time.Minute

// longestYield is how long a routine turn lets later ones go first. With no end to that, it might never be given.
const longestYield = time.Minute

// share is a set of passes, of which only so many may have a turn at once.
type share struct {
	namespace    string
	login        any
	subscription string
	size         int
}

// turns decides which passes may make requests. The scheduler's lock guards it.
type turns struct {
	workers int
	wake    func(reconcile.Request)

	// all has the turns that are given, and those that are waited for. The latter are in line too, oldest first.
	all   map[reconcile.Request]*turn
	line  []*turn
	given map[share][]*turn
}

type turn struct {
	request reconcile.Request
	shares  []share
	routine bool
	// since is when it was asked for or, once it is given, when that was.
	since time.Time
	given bool
	// user is nil until a pass uses it.
	user *pass
}

func (t *turn) yields(now time.Time) bool { return t.routine && now.Sub(t.since) < longestYield }

func newTurns(workers int, wake func(reconcile.Request)) turns {
	return turns{workers: workers, wake: wake, all: map[reconcile.Request]*turn{}, given: map[share][]*turn{}}
}

// sharesOf has no share for a subscription alone: anyone can name one, and would then take its users' turns. Each
// share is larger than the one before, so that one subscription or credential that hangs leaves turns for the
// namespace's others. None is smaller than the workers, so while servers answer promptly nobody is put off.
func (ts *turns) sharesOf(namespace string, c Claim) []share {
	return []share{
		{login: c.Login, subscription: c.Subscription, size: ts.workers},
		{namespace: namespace, login: c.Login, size: 2 * ts.workers},
		{namespace: namespace, size: 3 * ts.workers},
	}
}

// take gives a pass its turn, or puts its object in line.
func (ts *turns) take(p *pass, c Claim) *PutOffError {
	shares := ts.sharesOf(p.request.Namespace, c)
	t := ts.all[p.request]
	if t == nil || !slices.Equal(t.shares, shares) {
		ts.leave(p.request)
		t = &turn{request: p.request, shares: shares, since: time.Now()}
		ts.all[p.request], ts.line = t, append(ts.line, t)
	}
	t.routine = c.Routine
	if !t.given {
		ts.reclaim(t)
	}
	if full, isFull := ts.fullShare(t); isFull && !t.given {
		return &PutOffError{Waited: time.Since(t.since), Hanging: ts.hanging(full), InNamespace: full.namespace != ""}
	}
	ts.give(t)
	t.user = p
	return nil
}

func (ts *turns) fullShare(t *turn) (share, bool) {
	for _, s := range t.shares {
		if len(ts.given[s]) >= s.size {
			return s, true
		}
	}
	return share{}, false
}

func (ts *turns) hanging(s share) bool {
	count := 0
	for _, t := range ts.given[s] {
		if t.user != nil && t.user.waits.hanging() {
			count++
		}
	}
	return 2*count > s.size
}

func (ts *turns) give(t *turn) {
	if t.given {
		return
	}
	t.given, t.since, ts.line = true, time.Now(), without(ts.line, t)
	for _, s := range t.shares {
		ts.given[s] = append(ts.given[s], t)
	}
}

// leave ends an object's turn, or takes it out of the line.
func (ts *turns) leave(req reconcile.Request) {
	t := ts.all[req]
	delete(ts.all, req)
	switch {
	case t == nil:
	case t.given:
		ts.release(t, 0)
	default:
		ts.line = without(ts.line, t)
	}
}

// confineToNamespace leaves a turn only its last share.
func (ts *turns) confineToNamespace(req reconcile.Request) {
	if t := ts.all[req]; t != nil && t.given {
		ts.release(t, 1)
	}
}

// release frees all but the last keep of a turn's shares, and passes them on.
func (ts *turns) release(t *turn, keep int) {
	for _, s := range t.shares[:len(t.shares)-keep] {
		ts.given[s] = without(ts.given[s], t)
		if len(ts.given[s]) == 0 {
			delete(ts.given, s)
		}
	}
	t.shares = t.shares[len(t.shares)-keep:]

	now := time.Now()
	for _, yielding := range []bool{false, true} {
		for _, next := range slices.Clone(ts.line) {
			if next.yields(now) != yielding {
				continue
			}
			if _, isFull := ts.fullShare(next); !isFull {
				ts.give(next)
				ts.wake(next.request)
			}
		}
	}
}

// reclaim ends the unused turns that stand in the way of t.
func (ts *turns) reclaim(t *turn) {
	for _, s := range t.shares {
		for _, other := range slices.Clone(ts.given[s]) {
			if other.user == nil && time.Since(other.since) > unusedTurn {
				ts.leave(other.request)
			}
		}
	}
}

func without(all []*turn, t *turn) []*turn {
	return slices.DeleteFunc(all, func(other *turn) bool { return other == t })
}
