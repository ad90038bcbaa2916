package converge

import (
	"errors"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// failure is the last failed try of a write, with its back-off. It is reported until a try succeeds, so that the
// message stays the same while the problem does. A nil failure means that there has been none.
type failure struct {
	cause error
	// since is when the first of the failures in a row happened.
	since   time.Time
	retryAt time.Time
}

// newFailure returns the failure that follows an earlier one, which may be nil.
func newFailure(t timer, earlier *failure, cause error) *failure {
	now := t.now()
	f := &failure{cause: cause, since: now}
	if earlier != nil {
		f.since = earlier.since
	}
	age := now.Sub(f.since)
	delay := t.pace.Backoff(age)
	if refusal, ok := errors.AsType[*arm.Error](cause); ok {
		if refusal.Transient() || refusal.Class == arm.InUse || refusal.Class == arm.NotFound {
			delay = t.pace.Poll(age)
		}
		delay = max(delay, refusal.RetryAfter)
	}
	f.retryAt = now.Add(delay)
	return f
}

// backingOff returns the halt for as long as another try is not allowed, and nil after that.
func (f *failure) backingOff(t timer) *outcome.Halt {
	if f == nil || !t.now().Before(f.retryAt) {
		return nil
	}
	halt := f.halt()
	halt.After = t.until(f.retryAt)
	return halt
}

// whileRetrying returns what to report while the next try is in progress. A failure that someone must act on is
// still reported, with the timer of the try.
func (f *failure) whileRetrying(progress *outcome.Halt) *outcome.Halt {
	if f == nil {
		return progress
	}
	halt := f.halt()
	if halt.State == outcome.Waiting {
		return progress
	}
	halt.After = progress.After
	return halt
}

func (f *failure) halt() *outcome.Halt {
	halt := outcome.Of(f.cause)
	if f.isInUse() {
		halt.Cause = ErrInUse
	}
	return halt
}

func (f *failure) isInUse() bool { return f != nil && arm.Is(f.cause, arm.InUse) }

// allowRetry ends the back-off.
func (f *failure) allowRetry() { f.retryAt = f.since }

// restartBackoff makes the next try wait as if this one had just failed.
func (f *failure) restartBackoff(t timer) { f.retryAt = t.now().Add(t.pace.Backoff(t.since(f.since))) }
