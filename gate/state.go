package gate

import (
	"errors"
	"fmt"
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

	// ReasonNotLeading and ReasonListing go with Syncing.
	ReasonNotLeading = "NotLeading"
	ReasonListing    = "Listing"

	// ReasonWatching and ReasonTerminating go with Ready.
	ReasonWatching    = "Watching"
	ReasonTerminating = "Terminating"

	// ReasonForbidden and the next two go with Degraded.
	ReasonForbidden         = "Forbidden"
	ReasonConversionFailing = "ConversionFailing"
	ReasonUnreachable       = "Unreachable"

	// ReasonOutsideNamespace is given to a read of a namespace that the caches
	// do not cover. It is never the state of a whole kind.
	ReasonOutsideNamespace = "OutsideNamespace"
	// ReasonUndecodable is given, inside an *UndecodableError, to a read of one
	// object. It is never the state of a whole kind either.
	ReasonUndecodable = "Undecodable"
)

// ErrUnavailable matches, through errors.Is, every *UnavailableError.
var ErrUnavailable = errors.New("kind is unavailable")

// UnavailableError says that it is unknown which objects of a kind exist. It
// wraps nothing, so that it can never be taken for "not found".
type UnavailableError struct {
	Kind  *Kind
	State State
	// Reason is one of the Reason constants.
	Reason string

	// subject is the object that does not decode, or the namespace not covered.
	subject string
}

// Is makes the error match ErrUnavailable.
func (e *UnavailableError) Is(target error) bool { return target == ErrUnavailable }

// Error names the CRD, the cause and the remedy. The text stays the same for as
// long as the cause does, so it can go into a condition.
func (e *UnavailableError) Error() string {
	crd := e.Kind.CRD()
	switch e.Reason {
	case ReasonNotServed:
		return fmt.Sprintf("CRD %s is not installed, or does not serve %s; install it",
			crd, strings.Join(e.Kind.Versions, " or "))
	case ReasonNotLeading:
		return fmt.Sprintf("CRD %s is not read until this replica leads", crd)
	case ReasonListing:
		return fmt.Sprintf("the objects of CRD %s are being loaded; this ends by itself", crd)
	case ReasonForbidden:
		return fmt.Sprintf(
			"reading the objects of CRD %s is forbidden; grant the manager get, list and watch on them", crd)
	case ReasonConversionFailing:
		return fmt.Sprintf("the conversion webhook of CRD %s is failing; restore the service that runs it", crd)
	case ReasonUndecodable:
		return fmt.Sprintf("object %s of CRD %s has a field that does not decode; correct it", e.subject, crd)
	case ReasonUnreachable:
		return fmt.Sprintf("the API server is failing requests for the objects of CRD %s; check its health", crd)
	case ReasonOutsideNamespace:
		return fmt.Sprintf(
			"CRD %s is not watched in namespace %s; keep the object in the manager's namespace, or let it watch all",
			crd, e.subject)
	}
	return fmt.Sprintf("CRD %s is unavailable (%s, %s)", crd, e.State, e.Reason)
}

// diagnose returns the state and reason that follow from a failed request for a kind's objects. The
// caller must have ruled out a missing object: here 404 means a missing kind.
func diagnose(k *Kind, err error) UnavailableError {
	unavailable := UnavailableError{Kind: k, State: Degraded, Reason: ReasonUnreachable}
	switch {
	case apierrors.IsNotFound(err):
		unavailable.State = Absent
		unavailable.Reason = ReasonNotServed
	case apierrors.IsForbidden(err):
		unavailable.Reason = ReasonForbidden
	case strings.Contains(err.Error(), "conversion webhook"):
		// It comes as a 500 or as a 429, with no cause but these words.
		unavailable.Reason = ReasonConversionFailing
	}
	return unavailable
}

// isObjectNotFound tells a 404 for the named object from a 404 for its kind.
// apierrors.IsNotFound holds for both.
func isObjectNotFound(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

// isRefused holds for the two answers that a missing kind can get: the API
// server checks permissions before it looks for the CRD.
func isRefused(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }
