package gate

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// State says whether a kind can be read.
type State string

// The states of a kind. Only Ready is readable.
const (
	Absent   State = "Absent"
	Syncing  State = "Syncing"
	Ready    State = "Ready"
	Degraded State = "Degraded"
)

// The reasons for a kind's state, as metrics and the status endpoint give them.
const (
	// ReasonNotServed goes with Absent.
	ReasonNotServed = "NotServed"

	// ReasonListing and the next two go with Syncing. A gate is NotRunning before its manager starts and after that
	// stops. With Options.LeaderOnly, it is NotLeading for as long as it lacks the lease.
	ReasonListing    = "Listing"
	ReasonNotRunning = "NotRunning"
	ReasonNotLeading = "NotLeading"

	// ReasonWatching and ReasonTerminating go with Ready. A CRD that is being deleted takes no new objects, so an
	// attempt to create one gets Absent with ReasonTerminating.
	ReasonWatching    = "Watching"
	ReasonTerminating = "Terminating"

	// ReasonForbidden and the next three go with Degraded.
	ReasonForbidden         = "Forbidden"
	ReasonConversionFailing = "ConversionFailing"
	ReasonRejected          = "Rejected"
	ReasonUnreachable       = "Unreachable"

	// ReasonOutsideNamespace is given to a read of a namespace that the cache does not cover. It is never the state of
	// a whole kind.
	ReasonOutsideNamespace = "OutsideNamespace"
	// ReasonUndecodable is given, inside an *UndecodableError, to a read of one object. It is never the state of a
	// whole kind either.
	ReasonUndecodable = "Undecodable"
)

// condition is a kind's state, with its reason.
type condition struct {
	state  State
	reason string
}

var (
	notServed   = condition{Absent, ReasonNotServed}
	watching    = condition{Ready, ReasonWatching}
	listing     = condition{Syncing, ReasonListing}
	unreachable = condition{Degraded, ReasonUnreachable}
)

func (c condition) isSyncing() bool { return c.state == Syncing }

// isStopped holds while nothing follows the kind.
func (c condition) isStopped() bool { return c.isSyncing() && c != listing }

// diagnose returns the condition that follows from a failed request for a kind's objects. The caller must have ruled
// out a missing object: here 404 means a missing kind.
func diagnose(err error) condition {
	switch {
	case apierrors.IsNotFound(err):
		return notServed
	case apierrors.IsForbidden(err):
		return condition{Degraded, ReasonForbidden}
	case strings.Contains(err.Error(), "conversion webhook"):
		// It comes as a 500 or as a 429, with no cause but these words.
		return condition{Degraded, ReasonConversionFailing}
	case apierrors.IsBadRequest(err), apierrors.IsMethodNotSupported(err):
		return condition{Degraded, ReasonRejected}
	}
	return unreachable
}

// isObjectNotFound tells a 404 for an object from a 404 for its kind. apierrors.IsNotFound holds for both.
func isObjectNotFound(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != ""
}

// isRefused holds for the two answers that a missing kind can get: the API server checks permissions before it looks
// for the CRD.
func isRefused(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }
