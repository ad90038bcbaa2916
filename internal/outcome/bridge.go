package outcome

import "github.com/capaz-project/capaz/v2/internal/backoff"

// Pace is a bridge.
type Pace = backoff.Pace

// Bridges.
const (
	DefaultPace    = backoff.DefaultPace
	LongestBackoff = backoff.Longest
)
