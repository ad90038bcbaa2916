package gate

import (
	"context"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstRetry = 20 * time.Millisecond
	maxRetry   = 5 * time.Second
)

// newBackoff returns pauses that double from firstRetry up to limit.
func newBackoff(limit time.Duration) wait.Backoff {
	return wait.Backoff{Duration: min(firstRetry, limit), Factor: 2, Steps: math.MaxInt, Cap: limit}
}

// sleep reports whether the pause passed before ctx ended.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// signal wakes one goroutine. Notifications that it has not received yet count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
