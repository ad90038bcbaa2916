package gate

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// follower is the loop that keeps one kind's watch open at the best version
// that works, and decides what state the kind is in when none does.
type follower struct {
	*tracker
	options Options
	server  *server

	// stream is the open watch, if any.
	stream *stream
	// lastGood is the version to try first, and position is where to resume it.
	lastGood, position string
	// lost is when the watch was found closed. failing is when failures began to
	// have the reason that they have now.
	lost, failing time.Time
	failure       string
}

func (t *tracker) run(ctx context.Context) {
	f := &follower{tracker: t, options: t.gate.options, server: t.gate.server, lost: time.Now()}
	defer t.end()
	defer f.disconnect()

	limit := min(f.options.Poll, slowestRetry)
	retry, reopen := backoff{limit: limit}, backoff{limit: limit}
	for {
		var again <-chan time.Time
		if f.step(ctx) {
			retry.reset()
		} else {
			again = time.After(retry.next())
		}
		var closed <-chan struct{}
		if f.stream != nil {
			closed = f.stream.drained
		}

		select {
		case <-ctx.Done():
			return
		case <-t.wake:
		case <-again:
		case <-closed:
			// A server that closes each watch at once must not be hammered.
			if time.Since(f.stream.opened) > limit {
				reopen.reset()
			}
			f.disconnect()
			if !sleep(ctx, reopen.next()) {
				return
			}
		}
	}
}

// step moves the kind towards what the server offers. It reports whether there
// is nothing more to try until discovery changes or the watch closes.
func (f *follower) step(ctx context.Context) bool {
	if f.stream != nil {
		if settled := f.review(ctx); f.stream != nil {
			return settled
		}
	}
	if standing, _, _ := f.observe(); standing.State == Absent {
		if served, _ := f.survey(); len(served) == 0 {
			return true
		}
		f.lost = time.Now()
		f.withdraw(UnavailableError{Kind: f.kind, State: Syncing, Reason: ReasonListing}, "")
	}

	err := f.connect(ctx)
	if err != nil {
		return ctx.Err() == nil && f.judge(err)
	}
	f.failure = ""
	f.noteCause("")
	served, _ := f.survey()
	return len(served) > 0 && served[0] == f.lastGood
}

// review closes the open watch if its version is gone or a better one works.
func (f *follower) review(ctx context.Context) (settled bool) {
	current, namespace := f.stream.version, f.options.Namespace
	served, _ := f.survey()
	settled = true

	// Discovery alone is not believed: a starting or lagging server omits kinds.
	if !slices.Contains(served, current) {
		if isRefused(f.server.probe(f.stream.alive, f.kind, current, namespace)) {
			f.disconnect()
			return false
		}
		settled = false
	}
	for _, better := range f.kind.Versions[:slices.Index(f.kind.Versions, current)] {
		if !slices.Contains(served, better) {
			continue
		}
		// The old watch runs on during this trial, and may get ahead of it. So
		// the trial is thrown away, or the cache could go back in time.
		_, trial, err := f.server.load(f.stream.alive, f.kind, better, namespace)
		if err == nil {
			trial.discard()
			f.disconnect()
			f.lastGood, f.position = better, ""
			return false
		}
		if ctx.Err() == nil {
			f.noteCause("staying at " + current + " because " + better + " fails: " + err.Error())
		}
		settled = false
	}
	if settled {
		f.noteCause("")
	}
	return settled
}

// connect opens a watch at any version. It returns the most telling failure.
func (f *follower) connect(ctx context.Context) error {
	namespace := f.options.Namespace
	if f.position != "" {
		resumed, err := f.server.watch(ctx, f.kind, f.lastGood, namespace, f.position)
		if err == nil {
			f.follow(resumed)
			return nil
		}
		f.position = ""
	}

	var failure error
	for _, version := range versionsFrom(f.kind, f.lastGood) {
		objects, opened, err := f.server.load(ctx, f.kind, version, namespace)
		if err == nil {
			f.publish(ctx, version, objects)
			f.follow(opened)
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

// versionsFrom returns a kind's versions by preference, but led by first.
func versionsFrom(k *Kind, first string) []string {
	i := slices.Index(k.Versions, first)
	if i < 0 {
		return k.Versions
	}
	return slices.Concat([]string{first}, k.Versions[:i], k.Versions[i+1:])
}

func (f *follower) follow(s *stream) {
	f.stream, f.lastGood = s, s.version
	go s.drain(f.apply)
}

func (f *follower) disconnect() {
	if f.stream == nil {
		return
	}
	f.stream.finish()
	f.stream, f.position, f.lost = nil, f.stream.position, time.Now()
}

// judge decides what a failure to connect means, and reports whether the kind
// is absent.
func (f *follower) judge(err error) bool {
	served, complete := f.survey()
	if isRefused(err) && complete && len(served) == 0 {
		f.lastGood, f.failure = "", ""
		f.withdraw(UnavailableError{Kind: f.kind, State: Absent, Reason: ReasonNotServed}, "")
		f.labels.stale.ring()
		return true
	}

	trouble := diagnose(f.kind, err)
	if trouble.Reason != f.failure {
		f.failure, f.failing = trouble.Reason, time.Now()
		if isRefused(err) && complete {
			f.lookAgain()
		}
	}
	standing, _, _ := f.observe()
	outOfPatience := time.Since(f.lost) > f.options.Patience
	var believed bool
	switch trouble.Reason {
	case ReasonForbidden, ReasonConversionFailing:
		// A restarting server refuses everyone until it has loaded its roles, and
		// a missing kind is refused too. Neither must pass for a lasting fault.
		believed = standing.State != Ready && len(served) > 0 || time.Since(f.failing) > f.options.Settle
	default:
		// That includes a 404 which discovery has not confirmed.
		trouble.State, trouble.Reason = Degraded, ReasonUnreachable
		believed = outOfPatience && (standing.State != Degraded || time.Since(f.failing) > f.options.Patience)
	}
	if believed {
		f.withdraw(trouble, err.Error())
	} else {
		f.noteCause(err.Error())
	}
	return false
}
