package machinepool

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// burst is how many reconciles of a pool may follow each other at once.
const burst = 12

// limiter spaces the reconciles of each pool. Any change to one of its Machines asks for one, and Azure allows 12 reads
// of a scale set a minute once a reserve of 36 is used up.
type limiter struct {
	inner ctrl.Reconciler
	clock clock.PassiveClock
	every time.Duration

	mu      sync.Mutex
	buckets map[ctrl.Request]*rate.Limiter
}

func rateLimited(inner ctrl.Reconciler, c clock.PassiveClock, every time.Duration) ctrl.Reconciler {
	return &limiter{inner: inner, clock: c, every: every, buckets: map[ctrl.Request]*rate.Limiter{}}
}

func (l *limiter) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if wait := l.take(req); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	return l.inner.Reconcile(ctx, req)
}

// take uses up a token, or says how long it is until the next.
func (l *limiter) take(req ctrl.Request) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.clock.Now()
	if l.buckets[req] == nil {
		// A full bucket is as good as none, so those of deleted pools do not pile up.
		maps.DeleteFunc(l.buckets, func(_ ctrl.Request, b *rate.Limiter) bool { return b.TokensAt(now) >= burst })
		l.buckets[req] = rate.NewLimiter(rate.Every(l.every), burst)
	}
	token := l.buckets[req].ReserveN(now, 1)
	wait := token.DelayFrom(now)
	if wait > 0 {
		token.CancelAt(now)
	}
	return wait
}
