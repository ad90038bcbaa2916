package gate

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// watchLoop is the loop that keeps one kind's watch open at the best version
// that works, and decides what state the kind is in when none does.
type watchLoop struct {
	*tracker
	timing Timing
	server *server

	// stream is the open watch, if any.
	stream *stream
	// lastGood is the API version to try first.
	lastGood string
	// resume is where the last watch ended, or nil if the objects must be listed again.
	resume *cursor
	// disconnectedAt is when the watch was found closed.
	disconnectedAt time.Time
	// failureReason is the reason of the latest failures to connect, and failingSince is when they began to have it.
	failureReason string
	failingSince  time.Time
}

func (t *tracker) run(ctx context.Context) {
	l := &watchLoop{tracker: t, timing: t.gate.timing, server: t.gate.server, disconnectedAt: time.Now()}
	defer t.end()
	defer l.disconnect()

	limit := min(l.timing.Poll, maxRetry)
	retry := newBackoff(limit)
	reopen := newBackoff(limit)
	for {
		var again <-chan time.Time
		if l.step(ctx) {
			retry = newBackoff(limit)
		} else {
			again = time.After(retry.Step())
		}
		var closed <-chan struct{}
		if l.stream != nil {
			closed = l.stream.drained
		}

		select {
		case <-ctx.Done():
			return
		case <-t.discoveryChanged:
		case <-again:
		case <-closed:
			// A server that closes each watch at once must not get a flood of requests.
			if time.Since(l.stream.opened) > limit {
				reopen = newBackoff(limit)
			}
			l.disconnect()
			if !sleep(ctx, reopen.Step()) {
				return
			}
		}
	}
}

// step moves the kind towards what the server offers. It reports whether there
// is nothing more to try until discovery changes or the watch closes.
func (l *watchLoop) step(ctx context.Context) bool {
	if l.stream != nil {
		settled := l.checkVersion(ctx)
		if l.stream != nil {
			return settled
		}
	}
	if condition, _, _ := l.observe(); condition.state == Absent {
		if served, _ := l.servedVersions(); len(served) == 0 {
			return true
		}
		l.disconnectedAt = time.Now()
		l.setUnavailable(listing, "")
	}

	err := l.connect(ctx)
	if err != nil {
		if ctx.Err() != nil {
			return false
		}
		return l.handleFailure(err)
	}
	l.failureReason = ""
	l.setCause("")
	served, _ := l.servedVersions()
	return len(served) > 0 && served[0] == l.lastGood
}

// checkVersion closes the open watch if its version is gone or a better one works.
func (l *watchLoop) checkVersion(ctx context.Context) (settled bool) {
	current := l.stream.version
	served, _ := l.servedVersions()
	settled = true

	// Discovery alone is not trusted, because a starting or lagging server omits kinds.
	if !slices.Contains(served, current) {
		if isRefused(l.server.probe(l.stream.alive, l.stream.collection)) {
			l.disconnect()
			return false
		}
		settled = false
	}
	for _, better := range l.kind.Versions[:slices.Index(l.kind.Versions, current)] {
		if !slices.Contains(served, better) {
			continue
		}
		// The old watch runs on during this trial, and may get ahead of it. So
		// the trial is thrown away, or the cache could go back in time.
		_, trial, err := l.load(l.stream.alive, better)
		if err == nil {
			trial.discard()
			l.disconnect()
			l.lastGood = better
			l.resume = nil
			return false
		}
		if ctx.Err() == nil {
			l.setCause("staying at " + current + " because " + better + " fails: " + err.Error())
		}
		settled = false
	}
	if settled {
		l.setCause("")
	}
	return settled
}

// connect opens a watch at any version. If none works, it returns the first error that is not a 404, or else a 404.
func (l *watchLoop) connect(ctx context.Context) error {
	if l.resume != nil && !slices.Contains(l.resume.positions, "") {
		resumed, err := l.server.watch(ctx, *l.resume)
		if err == nil {
			l.startDraining(resumed)
			return nil
		}
	}
	l.resume = nil

	var failure error
	for _, version := range versionsFrom(l.kind, l.lastGood) {
		objects, opened, err := l.load(ctx, version)
		if err == nil {
			l.setReady(ctx, version, objects)
			l.startDraining(opened)
			return nil
		}
		if failure == nil || apierrors.IsNotFound(failure) {
			failure = err
		}
		if apierrors.IsForbidden(err) {
			break // Permissions are the same at every version.
		}
	}
	return failure
}

func (l *watchLoop) load(ctx context.Context, version string) ([]entry, *stream, error) {
	c, err := l.collectionAt(ctx, version)
	if err != nil {
		return nil, nil, err
	}
	return l.server.load(ctx, c)
}

// versionsFrom returns a kind's versions by preference, but led by first.
func versionsFrom(k *Kind, first string) []string {
	i := slices.Index(k.Versions, first)
	if i < 0 {
		return k.Versions
	}
	return slices.Concat([]string{first}, k.Versions[:i], k.Versions[i+1:])
}

func (l *watchLoop) startDraining(s *stream) {
	l.stream = s
	l.lastGood = s.version
	go s.drain(l.apply)
}

func (l *watchLoop) disconnect() {
	if l.stream == nil {
		return
	}
	l.stream.finish()
	l.resume = new(l.stream.cursor)
	l.stream = nil
	l.disconnectedAt = time.Now()
}

// handleFailure decides what a failure to connect means, and reports whether the kind
// is absent.
func (l *watchLoop) handleFailure(err error) (absent bool) {
	served, complete := l.servedVersions()
	if isRefused(err) && complete && len(served) == 0 {
		l.lastGood = ""
		l.failureReason = ""
		l.setUnavailable(notServed, "")
		l.labels.stale.notify()
		return true
	}

	unavailable := diagnose(err)
	if unavailable.reason != l.failureReason {
		l.failureReason = unavailable.reason
		l.failingSince = time.Now()
		if isRefused(err) && complete {
			l.pollSoon()
		}
	}
	condition, _, _ := l.observe()
	outOfPatience := time.Since(l.disconnectedAt) > l.timing.Patience
	var confirmed bool
	switch unavailable.reason {
	case ReasonForbidden, ReasonConversionFailing, ReasonRejected:
		// A restarting server refuses everyone until it has loaded its roles, and
		// a missing kind is refused too. Neither must be taken for a lasting fault.
		confirmed = condition.state != Ready && len(served) > 0 || time.Since(l.failingSince) > l.timing.Settle
	default:
		// That includes a 404 which discovery has not confirmed.
		unavailable = unreachable
		confirmed = outOfPatience && (condition.state != Degraded || time.Since(l.failingSince) > l.timing.Patience)
	}
	if confirmed {
		l.setUnavailable(unavailable, err.Error())
	} else {
		l.setCause(err.Error())
	}
	return false
}
