package identity

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// idleTimeout is how long an unused login is kept. Its token has expired by then.
const idleTimeout = 2 * time.Hour

// loginCache keeps one login for each identity and cloud, and with it the token and the SKUs.
type loginCache struct {
	clock clock.PassiveClock

	mu      sync.Mutex
	entries map[loginKey]*cachedLogin
	swept   time.Time
}

type loginKey struct {
	identity types.NamespacedName
	cloud    arm.Cloud
}

type cachedLogin struct {
	digest digest
	used   time.Time

	// lock guards the fields below. It is held while the login is built, which for PKCS#12 can take seconds.
	lock  *semaphore.Weighted
	login *Login
	// refusal is set if the credential is at fault. It is kept, so that a costly one is decoded only once.
	refusal error
}

// entry returns the entry for the credential with this digest. It replaces that of any older credential.
func (c *loginCache) entry(key loginKey, d digest) *cachedLogin {
	now := c.clock.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Sub(c.swept) > idleTimeout/10 {
		c.swept = now
		maps.DeleteFunc(c.entries, func(_ loginKey, e *cachedLogin) bool { return now.Sub(e.used) > idleTimeout })
	}
	e := c.entries[key]
	if e == nil || e.digest != d {
		e = &cachedLogin{digest: d, lock: semaphore.NewWeighted(1)}
		c.entries[key] = e
	}
	e.used = now
	return e
}

func (c *loginCache) forget(identity types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries, func(key loginKey, _ *cachedLogin) bool { return key.identity == identity })
}

// get builds the login on first use. An error that is not a halt, such as a cancellation, is not kept.
func (e *cachedLogin) get(ctx context.Context, build func() (*Login, error)) (*Login, error) {
	if err := e.acquire(ctx); err != nil {
		return nil, err
	}
	defer e.lock.Release(1)
	if e.login != nil || e.refusal != nil {
		return e.login, e.refusal
	}
	login, err := build()
	e.login = login
	if _, refused := errors.AsType[*outcome.Halt](err); refused {
		e.refusal = err
	}
	return login, err
}

// acquire reports a wait for another caller's build, so that the wait does not occupy a worker.
func (e *cachedLogin) acquire(ctx context.Context) error {
	if e.lock.TryAcquire(1) {
		return nil
	}
	defer stall.Begin(ctx, stall.Subprocess)()
	return e.lock.Acquire(ctx, 1)
}
