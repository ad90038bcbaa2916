package converge

import (
	"time"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/outcome"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// Result is where Apply or Delete left an object's resources.
type Result struct {
	// Err is nil if Azure matches the plan, or nothing is left to delete.
	Err error
	// Resources has a status for each resource that the engine has something to say about. It is empty if Azure
	// could not be read, and has one entry if that resource stopped all others.
	Resources []Status
	// Notes name the parts of the spec that are not in effect.
	Notes []string
	// Held is the graph's Held. It matters once Err is nil.
	Held *outcome.Halt
	// Recheck, unless zero, asks for an early requeue of an object that is ready.
	Recheck time.Duration
	// Observed has the resources as they were last read.
	Observed graph.Observed
}

// Status is the state of one resource.
type Status struct {
	ID arm.ID
	// Halt is nil if the resource is ready.
	Halt *outcome.Halt
}

func resultOf(statuses []Status) Result {
	result := Result{Resources: statuses}
	if halt := Summary(statuses); halt != nil {
		result.Err = halt
	}
	return result
}

// Summary returns the most severe of the halts with the soonest of their timers, or nil if all resources are ready.
// If there is no problem, its message lists all the operations in progress.
func Summary(statuses []Status) *outcome.Halt {
	var worst *outcome.Halt
	var soonest time.Duration
	var inProgress []string
	for _, status := range statuses {
		halt := status.Halt
		if halt == nil {
			continue
		}
		if worst == nil || severityOf(halt) > severityOf(worst) {
			worst = halt
		}
		if halt.After > 0 && (soonest == 0 || halt.After < soonest) {
			soonest = halt.After
		}
		if severityOf(halt) == severityInProgress {
			inProgress = append(inProgress, halt.Message)
		}
	}
	if worst == nil {
		return nil
	}
	summary := *worst
	summary.After = soonest
	if severityOf(worst) == severityInProgress {
		summary.Message = "waiting for Azure: " + text.Few(inProgress)
	}
	return &summary
}

type severity int

const (
	// severityQueued is for a write that waits for its prerequisites.
	severityQueued severity = iota
	severityInProgress
	// severityProblem is the least severity of a problem. The halt's state is added to it.
	severityProblem
)

func severityOf(halt *outcome.Halt) severity {
	switch {
	case !isProgressReason(halt.Reason):
		return severityProblem + severity(halt.State)
	case halt.After > 0:
		return severityInProgress
	}
	return severityQueued
}
