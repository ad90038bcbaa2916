package converge

import (
	"time"

	"k8s.io/utils/clock"

	"github.com/capaz-project/capaz/v2/internal/backoff"
)

// timer has the time and the pace that all the engine's delays derive from.
type timer struct {
	clock clock.PassiveClock
	pace  backoff.Pace
}

func (t timer) now() time.Time { return t.clock.Now() }

func (t timer) since(then time.Time) time.Duration { return t.clock.Since(then) }

// until returns the delay for a halt. It is never zero, which would mean that there is no timer.
func (t timer) until(then time.Time) time.Duration { return max(then.Sub(t.now()), time.Millisecond) }
