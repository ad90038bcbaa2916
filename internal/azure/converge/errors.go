package converge

import (
	"errors"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/ownership"
	"github.com/capaz-project/capaz/v2/internal/azure/rules"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// These are the causes of the halts that callers act on. Test for them with errors.Is. A halt's reason and message
// are for people.
var (
	// ErrGone means that a resource that is never rebuilt has been deleted in Azure.
	ErrGone = errors.New("the resource was deleted in Azure")
	// ErrNotOwned means that a resource exists and is someone else's.
	ErrNotOwned = errors.New("the resource is someone else's")
	// ErrInUse means that a resource cannot be deleted while something uses it.
	ErrInUse = errors.New("the resource is in use")
	// ErrAbsenceUnconfirmed means that a read did not find a resource, and that a later one must confirm that.
	ErrAbsenceUnconfirmed = errors.New("the resource seems not to exist")
	// ErrDryRun means that a Recorder has recorded a write, for which a real run would now wait.
	ErrDryRun = errors.New("the write was recorded and not sent")
)

func withCause(halt *outcome.Halt, cause error) *outcome.Halt {
	halt.Cause = cause
	return halt
}

func gone(id arm.ID) *outcome.Halt {
	halt := outcome.Block(infrav1.ResourceGoneReason,
		"%s was deleted in Azure, and is not rebuilt. %s", id.Label(), rules.For(id).GoneRemedy)
	return withCause(halt, ErrGone)
}

func notOwned(judge *ownership.Judge, live arm.Live) *outcome.Halt {
	halt := outcome.Block(infrav1.NotOwnedReason,
		"%s exists and %s, so nothing is written. Use another name or resource group.",
		live.ID.Label(), judge.WhyNotOurs(live))
	return withCause(halt, ErrNotOwned)
}

func inUse(format string, args ...any) *outcome.Halt {
	return withCause(outcome.Block(infrav1.ResourceInUseReason, format, args...), ErrInUse)
}
