package fair

import (
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// unusedTurnTimeout is how long a turn is kept for an object whose reconcile does not come.
const unusedTurnTimeout = time.Minute

// maxYield is how long a routine turn lets later ones go first. Without a limit it could starve.
const maxYield = time.Minute

// share is a set of reconciles, of which only so many may have a turn at once.
type share struct {
	namespace    string
	login        any
	subscription string
	size         int
}

// turns decides which reconciles may make requests. The scheduler's lock guards it.
type turns struct {
	workers int
	enqueue func(reconcile.Request)

	// all has the turns that are given and those that are waited for.
	all map[reconcile.Request]*turn
	// line has the turns that are waited for, oldest first.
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
	// user is nil until a reconcile uses it.
	user *reconciliation
}

func (t *turn) yields(now time.Time) bool { return t.routine && now.Sub(t.since) < maxYield }

func newTurns(workers int, enqueue func(reconcile.Request)) turns {
	return turns{workers: workers, enqueue: enqueue, all: map[reconcile.Request]*turn{}, given: map[share][]*turn{}}
}

// sharesOf returns the shares that a turn counts against. A subscription alone has none, because anyone can name a
// subscription and could then take its users' turns. Each share is larger than the one before, so that one
// subscription or credential that hangs leaves turns for the namespace's others. None is smaller than the number of
// workers, so nothing is postponed while servers answer promptly.
func (ts *turns) sharesOf(namespace string, asked TurnRequest) []share {
	return []share{
		{login: asked.Login, subscription: asked.Subscription, size: ts.workers},
		{namespace: namespace, login: asked.Login, size: 2 * ts.workers},
		{namespace: namespace, size: 3 * ts.workers},
	}
}

// take gives a reconcile its turn, or puts its object in line.
func (ts *turns) take(r *reconciliation, asked TurnRequest) *PostponedError {
	shares := ts.sharesOf(r.request.Namespace, asked)
	t := ts.all[r.request]
	if t == nil || !slices.Equal(t.shares, shares) {
		ts.leave(r.request)
		t = &turn{request: r.request, shares: shares, since: time.Now()}
		ts.all[r.request] = t
		ts.line = append(ts.line, t)
	}
	t.routine = asked.Routine
	if !t.given {
		ts.reclaim(t)
	}
	if full, isFull := ts.fullShare(t); isFull && !t.given {
		return &PostponedError{
			Waited:      time.Since(t.since),
			Hanging:     ts.hanging(full),
			InNamespace: full.namespace != "",
		}
	}
	ts.give(t)
	t.user = r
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
	t.given = true
	t.since = time.Now()
	ts.line = without(ts.line, t)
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

// confineToNamespace frees every share that a turn holds but its namespace's, which is the last in its list.
func (ts *turns) confineToNamespace(req reconcile.Request) {
	if t := ts.all[req]; t != nil && t.given {
		ts.release(t, 1)
	}
}

// release frees all but the last keep of a turn's shares, and hands them on.
func (ts *turns) release(t *turn, keep int) {
	for _, s := range t.shares[:len(t.shares)-keep] {
		ts.given[s] = without(ts.given[s], t)
		if len(ts.given[s]) == 0 {
			delete(ts.given, s)
		}
	}
	t.shares = t.shares[len(t.shares)-keep:]
	ts.advanceLine()
}

// advanceLine gives a turn to each waiting object whose shares have room, to routine ones last.
func (ts *turns) advanceLine() {
	now := time.Now()
	for _, yielding := range []bool{false, true} {
		for _, next := range slices.Clone(ts.line) {
			if next.yields(now) != yielding {
				continue
			}
			if _, isFull := ts.fullShare(next); !isFull {
				ts.give(next)
				ts.enqueue(next.request)
			}
		}
	}
}

// reclaim ends the unused turns that stand in the way of t.
func (ts *turns) reclaim(t *turn) {
	for _, s := range t.shares {
		for _, other := range slices.Clone(ts.given[s]) {
			if other.user == nil && time.Since(other.since) > unusedTurnTimeout {
				ts.leave(other.request)
			}
		}
	}
}

func without(all []*turn, t *turn) []*turn {
	return slices.DeleteFunc(all, func(other *turn) bool { return other == t })
}
