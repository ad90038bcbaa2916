package gate

import (
	"cmp"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
)

// Options tune a Gate. The zero value is ready to use.
//
// The gate cannot see the options of the manager's cache. Repeat here those that should hold for its kinds too.
type Options struct {
	// Kinds declares the kinds that need more than the defaults, and those that are read but not watched by any
	// controller. Any other kind is declared by the first watch that names it.
	Kinds []*Kind

	// Namespaces, LabelSelector and Transform are the defaults for the fields of Kind that have the same names.
	Namespaces    []string
	LabelSelector labels.Selector
	Transform     toolscache.TransformFunc

	// LeaderOnly keeps a standby replica from caching anything. That saves its memory, but its webhooks can then read
	// only through Gate.Live.
	LeaderOnly bool

	// Metrics is where the gauges <MetricPrefix>_kind_state and <MetricPrefix>_controller_state are registered. The
	// default is controller-runtime's registry, which the manager serves.
	Metrics prometheus.Registerer
	// MetricPrefix is "gate" by default.
	MetricPrefix string
	// Version is the program's version, for Status.
	Version string

	// Timing rarely needs changing, except in tests.
	Timing Timing
}

// Timing holds the gate's periods. Every zero value stands for the default given here.
type Timing struct {
	// Poll is how often discovery is asked which kinds are served: 5 seconds.
	Poll time.Duration
	// Resync is how often the gate's controllers reconcile every object without an event: 10 hours.
	Resync time.Duration
	// Settle is how long the parts of an API server may disagree: 3 seconds. Gate.Removing waits this long before it
	// trusts discovery, and a refusal must last this long to end a kind's readiness.
	Settle time.Duration
	// Warmup is how long a controller's start, or a read through Gate.Client, waits for a kind that is being loaded:
	// 10 seconds.
	Warmup time.Duration
	// Patience is how long a cache stays readable while the API server cannot be reached: 2 minutes.
	Patience time.Duration
}

func (t Timing) check() error {
	if min(t.Poll, t.Resync, t.Settle, t.Warmup, t.Patience) < 0 {
		return fmt.Errorf("Options.Timing holds a negative duration, %+v; leave it zero for the default", t)
	}
	return nil
}

func (t Timing) withDefaults() Timing {
	return Timing{
		Poll:     cmp.Or(t.Poll, 5*time.Second),
		Resync:   cmp.Or(t.Resync, 10*time.Hour),
		Settle:   cmp.Or(t.Settle, 3*time.Second),
		Warmup:   cmp.Or(t.Warmup, 10*time.Second),
		Patience: cmp.Or(t.Patience, 2*time.Minute),
	}
}

// forbiddenRetry is the pause between requests for CRDs that are refused. It is long, because in a
// least-privilege installation they always are.
func (t Timing) forbiddenRetry() time.Duration { return 12 * t.Poll }
