package machinepool

import (
	"context"
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
)

// burst is how many passes over a pool may follow each other at once.
const burst = 12

// pacer spaces the passes over each pool. Any change to one of its Machines asks for a pass, and
// Azure allows 12 reads of a scale set a minute once a reserve of 36 is used up.
type pacer struct {
	inner reconcile.Reconciler
	env   *lifecycle.Env

	mu sync.Mutex
	// paidUntil is when each pool will have its whole burst again.
	paidUntil map[reconcile.Request]time.Time
}

func paced(inner reconcile.Reconciler, env *lifecycle.Env) reconcile.Reconciler {
	return &pacer{inner: inner, env: env, paidUntil: map[reconcile.Request]time.Time{}}
}

func (p *pacer) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if wait := p.reserve(req); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	return p.inner.Reconcile(ctx, req)
}

// reserve takes a turn, or says how long it is until the next.
func (p *pacer) reserve(req reconcile.Request) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, every := p.env.Clock.Now(), p.env.Pace.Soon()
	until, known := p.paidUntil[req]
	if !known {
		maps.DeleteFunc(p.paidUntil, func(_ reconcile.Request, until time.Time) bool { return until.Before(now) })
	}
	debt := max(until.Sub(now), 0)
	if wait := debt - (burst-1)*every; wait > 0 {
		return wait
	}
	p.paidUntil[req] = now.Add(debt + every)
	return 0
}
