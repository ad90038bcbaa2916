package arm

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"
)

// The bounds on what one Retry-After header can make capaz wait.
const (
	minHold = time.Second
	maxHold = time.Hour
)

// retryAfter is zero if the answer asks for no wait, or for one that is already over.
func retryAfter(h http.Header, now time.Time) time.Duration {
	wait := cmp.Or(
		count(h.Get("Retry-After-Ms"), time.Millisecond),
		count(h.Get("X-Ms-Retry-After-Ms"), time.Millisecond),
		count(h.Get("Retry-After"), time.Second),
	)
	if at, err := http.ParseTime(h.Get("Retry-After")); wait == 0 && err == nil {
		wait = at.Sub(now)
	}
	if wait <= 0 {
		return 0
	}
	return min(max(wait, minHold), maxHold)
}

// count reads a number of units. One that is too large for 32 bits counts as the largest that fits.
func count(text string, unit time.Duration) time.Duration {
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0
	}
	return time.Duration(n) * unit
}
