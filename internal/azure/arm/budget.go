package arm

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

const (
	// maxQueueWait is how long a request waits for its turn, so that a reconcile which has begun can finish.
	maxQueueWait = 4 * time.Second
	// maxBacklogWait is the longest wait that Backlog asks of a caller.
	maxBacklogWait = time.Minute
)

// limit is one of Azure's documented token buckets.
type limit struct {
	size, perSecond float64
	// header says what is left of it after each request, if Azure tells.
	header string
}

var (
	reads         = limit{250, 25, "X-Ms-Ratelimit-Remaining-Subscription-Reads"}
	writes        = limit{200, 10, "X-Ms-Ratelimit-Remaining-Subscription-Writes"}
	deletes       = limit{200, 10, "X-Ms-Ratelimit-Remaining-Subscription-Deletes"}
	networkWrites = limit{size: 1000, perSecond: 1000.0 / 300}
)

// reserve is the number of requests that are left unused. It is for other programs that use the identity, and covers
// answers that arrive out of order.
func (l limit) reserve() float64 { return l.size / 10 }

func limitsOn(r request) []limit {
	if r.method == http.MethodGet {
		return []limit{reads}
	}
	limits := []limit{writes}
	if r.method == http.MethodDelete {
		limits[0] = deletes
	}
	if r.label.InNetwork() {
		limits = append(limits, networkWrites)
	}
	return limits
}

// budget spaces one credential's requests so that Azure has no cause to refuse them. It relies on
// what Azure says is left, since other clients draw on the same buckets and some clouds have larger ones.
type budget struct {
	clock clock.Clock

	mu      sync.Mutex
	buckets map[account]*bucket
}

type account struct {
	subscription string
	limit        limit
}

type bucket struct {
	limit
	// tokens are those left at the given time, less those of the unanswered requests.
	tokens     float64
	at         time.Time
	unanswered float64
	// reported is set once Azure has said what is left.
	reported bool
	// lastRetry is the time at which the last caller of Backlog was told to try again.
	lastRetry time.Time
}

func (b *bucket) refill(now time.Time) {
	b.tokens = min(b.size, b.tokens+now.Sub(b.at).Seconds()*b.perSecond)
	b.at = now
}

// wait is how long the next request has to wait.
func (b *bucket) wait() time.Duration {
	if b.header != "" && !b.reported {
		return 0
	}
	return time.Duration(max(0, b.reserve()+1-b.tokens) / b.perSecond * float64(time.Second))
}

func paced(wait time.Duration) *Error {
	return &Error{
		Class: Throttled, Code: "RequestsPaced", RetryAfter: wait, scope: ofSubscription,
		Message: "This identity has used up the requests that Azure allows in this subscription.",
	}
}

// Backlog returns an error of class Throttled if a request to the subscription could have to wait. Call it before a
// reconcile's first request, so that one busy subscription does not keep every worker waiting. Each caller gets a later
// RetryAfter than the one before, so that they do not all come back at once.
func (c *Client) Backlog(subscription string) error {
	const requestsEach = 2
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	now := c.budget.clock.Now()
	for _, l := range []limit{networkWrites, writes, deletes, reads} { // The slowest comes first.
		b := c.budget.buckets[account{strings.ToLower(subscription), l}]
		if b == nil {
			continue
		}
		b.refill(now)
		if b.wait() == 0 {
			continue
		}
		if b.lastRetry.Before(now) || b.lastRetry.Sub(now) > maxBacklogWait {
			b.lastRetry = now.Add(b.wait())
		}
		b.lastRetry = b.lastRetry.Add(time.Duration(requestsEach / b.perSecond * float64(time.Second)))
		return paced(b.lastRetry.Sub(now))
	}
	return nil
}

// admit waits for the request's turn. Unless it fails, call answered with the answer's header, or with nil.
func (b *budget) admit(ctx context.Context, r request) (answered func(http.Header), err error) {
	drawn, wait := b.draw(r)
	if wait > maxQueueWait {
		return nil, paced(wait)
	}
	answered = func(header http.Header) { b.settle(drawn, header) }
	if wait > 0 {
		select {
		case <-ctx.Done():
			answered(nil)
			return nil, ctx.Err()
		case <-b.clock.After(wait):
		}
	}
	return answered, nil
}

// draw takes a token from each of the request's buckets, unless the wait for them is too long.
func (b *budget) draw(r request) (drawn []*bucket, wait time.Duration) {
	subscription := strings.ToLower(r.about.Subscription())
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.clock.Now()
	for _, l := range limitsOn(r) {
		a := account{subscription, l}
		if b.buckets[a] == nil {
			b.buckets[a] = &bucket{limit: l, tokens: l.size, at: now}
		}
		b.buckets[a].refill(now)
		drawn = append(drawn, b.buckets[a])
		wait = max(wait, b.buckets[a].wait())
	}
	if wait > maxQueueWait {
		return nil, wait
	}
	for _, from := range drawn {
		from.tokens--
		from.unanswered++
	}
	return drawn, wait
}

func (b *budget) settle(drawn []*bucket, header http.Header) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, from := range drawn {
		from.unanswered--
		if left, err := strconv.ParseUint(header.Get(from.header), 10, 32); err == nil {
			from.tokens = float64(left) - from.unanswered
			from.at = b.clock.Now()
			from.reported = true
		}
	}
}
