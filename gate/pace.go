package gate

import (
	"context"
	"time"
)

const (
	firstRetry   = 20 * time.Millisecond
	slowestRetry = 5 * time.Second
)

// backoff yields pauses that double from firstRetry up to limit.
type backoff struct{ last, limit time.Duration }

func (b *backoff) next() time.Duration {
	b.last = min(max(2*b.last, firstRetry), b.limit)
	return b.last
}

func (b *backoff) reset() { b.last = 0 }

// sleep reports whether the pause passed before ctx ended.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// bell wakes one goroutine. Rings that it has not heard yet count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
