package arm

import (
	"maps"
	"net/http"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

const (
	// defaultHold applies when Azure throttles and does not say for how long.
	defaultHold = 30 * time.Second
	// A hold that begins within holdMemory of the last one's end has twice its floor, up to maxFloor.
	// So a server that keeps asking for a millisecond's pause does not get a request each second.
	holdMemory = time.Minute
	maxFloor   = 16 * time.Second
)

// throttle keeps one credential's requests from a subscription, a provider, a resource or a list for as long as Azure
// asked: a request that comes early only extends the wait. Credentials do not share one, because anyone can
// name a subscription and get throttled in it.
type throttle struct {
	clock clock.PassiveClock

	mu    sync.Mutex
	holds map[string]hold // by the key of a limitScope, or the address of a list
}

type hold struct {
	until time.Time
	// floor is the least that the hold lasts, whatever Azure asked for.
	floor time.Duration
	cause Error
}

func newThrottle(c clock.PassiveClock) *throttle {
	return &throttle{clock: c, holds: map[string]hold{}}
}

// recordRefusal takes note of a refusal that asks for a pause, and sets its RetryAfter to the pause that is made.
func (t *throttle) recordRefusal(r request, refused *Error) {
	if refused.Status == http.StatusTooManyRequests {
		observeThrottling(r.about, refused)
	}
	if refused.Class == Throttled && refused.RetryAfter == 0 {
		refused.RetryAfter = defaultHold
	}
	if refused.RetryAfter > 0 {
		t.hold(refused.scope.key(r), refused)
	}
}

func (t *throttle) hold(key string, cause *Error) {
	now := t.clock.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.holds, func(_ string, h hold) bool { return now.Sub(h.until) > holdMemory })
	last := t.holds[key]
	floor := last.floor
	// While the last hold lasts, a refusal is for a request that was sent before it began, and does not
	// raise the floor.
	if !last.until.After(now) {
		floor = min(max(2*floor, minHold), maxFloor)
	}
	cause.RetryAfter = max(cause.RetryAfter, floor)
	if until := now.Add(cause.RetryAfter); until.After(last.until) {
		t.holds[key] = hold{until: until, floor: floor, cause: *cause}
	}
}

// holding repeats the refusal that still holds for a request, with the time that is left.
func (t *throttle) holding(r request) *Error {
	for _, scope := range limitScopes {
		if held := t.holdingAt(scope.key(r)); held != nil {
			return held
		}
	}
	return nil
}

func (t *throttle) holdingAt(key string) *Error {
	now := t.clock.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.holds[key]
	if !h.until.After(now) {
		return nil
	}
	h.cause.RetryAfter = h.until.Sub(now)
	h.cause.CorrelationID = ""
	return &h.cause
}
