package converge

import (
	"strings"
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// Result is where a pass left an object's resources.
type Result struct {
	// Err is nil when Azure matches the plan, or nothing is left to delete.
	Err error
	// Resources are those that the pass has something to say about. It is empty if the pass could
	// not look, and has one entry if that resource stopped all others.
	Resources []Status
	// Notes are the parts of the spec that are not in effect.
	Notes []string
	// Held is the graph's Held. It matters once Err is nil.
	Held *outcome.Halt
	// Recheck asks for an early look at an object that is ready.
	Recheck  time.Duration
	Observed Observed
}

// Status is how one resource stands.
type Status struct {
	ID arm.ID
	// Halt is nil if the resource is ready.
	Halt *outcome.Halt
}

func summarize(statuses []Status) Result {
	result := Result{Resources: statuses}
	if halt := Summary(statuses); halt != nil {
		result.Err = halt
	}
	return result
}

// Summary is the gravest of the halts, with the soonest of their timers, or nil if all is ready.
// Routine work is listed together, since none of it is more to blame than the rest.
func Summary(statuses []Status) *outcome.Halt {
	var gravest *outcome.Halt
	var soonest time.Duration
	var underWay []string
	for _, s := range statuses {
		if s.Halt == nil {
			continue
		}
		if gravest == nil || gravity(s.Halt) > gravity(gravest) {
			gravest = s.Halt
		}
		if s.Halt.After > 0 && (soonest == 0 || s.Halt.After < soonest) {
			soonest = s.Halt.After
		}
		if s.Halt.After > 0 && routine(s.Halt) {
			underWay = append(underWay, s.Halt.Message)
		}
	}
	if gravest == nil {
		return nil
	}
	summary := *gravest
	summary.After = soonest
	if routine(gravest) && len(underWay) > 0 {
		summary.Message = "waiting for Azure: " + text.Few(underWay)
	}
	return &summary
}

// gravity ranks what waits its turn, then what is under way, then problems.
func gravity(h *outcome.Halt) int {
	switch {
	case !routine(h):
		return 2 + int(h.State)
	case h.After > 0:
		return 1
	}
	return 0
}

func routine(h *outcome.Halt) bool { return reasonsByVerb[verb(strings.ToLower(h.Reason))] != "" }
