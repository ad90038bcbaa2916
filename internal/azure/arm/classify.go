package arm

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

var classesByCode = map[string]Class{
	"AnotherOperationInProgress":                 Conflict,
	"CanceledAndSupersededDueToAnotherOperation": Conflict,
	"Canceled":                            Conflict,
	"EtagMismatch":                        Conflict,
	"NicReservedForAnotherVm":             Conflict,
	"OperationPreempted":                  Conflict,
	"PreconditionFailed":                  Conflict,
	"PrincipalNotFound":                   Conflict,
	"ReferencedResourceNotProvisioned":    Conflict,
	"ResourceGroupBeingDeleted":           Conflict,
	"RetryableError":                      Conflict,
	"RetryableErrorDueToAnotherOperation": Conflict,

	"CannotDeleteResource":         InUse,
	"NicInUse":                     InUse,
	"ResourceGroupDeletionBlocked": InUse,

	"AllocationFailed":                      Capacity,
	"OverconstrainedAllocationRequest":      Capacity,
	"OverconstrainedZonalAllocationRequest": Capacity,
	"SkuNotAvailable":                       Capacity,
	"SubnetIsFull":                          Capacity,
	"ZonalAllocationFailed":                 Capacity,

	"InternalExecutionError": Outage,
	"InternalOperationError": Outage,
	"InternalServerError":    Outage,

	"AuthorizationFailed":             Role,
	"LinkedAuthorizationFailed":       Role,
	"MissingSubscriptionRegistration": Unregistered,
	"RequestDisallowedByPolicy":       Policy,
	"ScopeLocked":                     Lock,

	// These are 404s that say nothing about the resource.
	"InvalidResourceType":  BadRequest,
	"SubscriptionNotFound": Role,
}

// classify trusts the code over the status: most of Azure's 400s and 409s are not what HTTP means by them.
func classify(status int, p problem) Class {
	if class, ok := classesByCode[p.Code]; ok {
		return class
	}
	codeHas := func(part string) bool { return strings.Contains(p.Code, part) }
	switch {
	case status == http.StatusTooManyRequests:
		return Throttled
	case codeHas("Quota"), strings.HasSuffix(p.Code, "LimitReached"), p.notAllowedBecause("quota"):
		return Quota
	case strings.HasPrefix(p.Code, "InUse"), codeHas("CannotBeDeleted"), codeHas("InUseBy"), codeHas("PreventDelete"),
		p.notAllowedBecause("is attached", "cannot be deleted"):
		return InUse
	case p.notAllowedBecause("in progress", "in-progress", "marked for deletion"):
		return Conflict
	}
	return classifyByStatus(status, p)
}

// notAllowedBecause reports whether the problem is an OperationNotAllowed whose message has one of the phrases. That
// code has many causes, which only the message tells apart.
func (p problem) notAllowedBecause(phrases ...string) bool {
	message := strings.ToLower(p.Message)
	return p.Code == "OperationNotAllowed" &&
		slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// classifyByStatus is for the codes that say nothing by themselves. Status zero stands for a failed operation.
func classifyByStatus(status int, p problem) Class {
	switch {
	case p.Code == "InvalidResourceReference" && (status == 0 || status == http.StatusBadRequest):
		return NotFound
	case status == 0:
		return OperationFailed
	case status == http.StatusUnauthorized:
		return Credential
	case status == http.StatusForbidden && p.Code != "":
		return Role
	case status == http.StatusNotFound && p.Code != "":
		return NotFound
	case status == http.StatusPreconditionFailed, status == http.StatusConflict && p.Code == "Conflict":
		return Conflict
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return Outage
	case p.Code == "":
		// An answer without a code comes from a proxy, so even a 404 does not show that the resource is absent.
		return Outage
	}
	return BadRequest
}

// isAbsent reports whether the resource that was asked for does not exist, as opposed to one that it refers to.
func isAbsent(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Class == NotFound && e.Status == http.StatusNotFound
}

// refusal is the error for an answer whose status is not a success.
func refusal(a answer, r request) *Error {
	whole := parseProblem(a.body)
	p := whole.cause()
	e := &Error{
		Class: classify(a.status, p), Status: a.status,
		Code: cmp.Or(p.code(), "HTTP "+strconv.Itoa(a.status)), CorrelationID: a.correlationID(),
	}
	// An error that needs someone to act has a back-off of its own, which no header may shorten.
	if e.Transient() {
		e.RetryAfter = a.retryAfter
	}
	if isAbsent(e) && r.mayBeAbsent {
		return e
	}
	e.Message = Summarize(cmp.Or(p.Message, http.StatusText(a.status)))
	switch {
	case e.Class == Throttled:
		// Azure's text counts down the seconds, and a condition must stay the same while the problem does.
		e.scope = scopeOfLimit(whole, r)
		e.Message = "Azure is limiting " + e.scope.describe(r) + "."
	case a.refusesStaleToken():
		e.explainStaleToken()
	}
	return e
}

func operationFailure(whole problem) *Error {
	p := whole.cause()
	message := Summarize(cmp.Or(p.Message, "Azure gave no reason."))
	return &Error{Class: classify(0, p), Code: cmp.Or(p.code(), failed), Message: message}
}

// Unanswered is the error for a request that got no answer from host.
func Unanswered(host string, err error) *Error {
	// The outer errors hold the URL and the local port, which change with every attempt.
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	if outer, ok := errors.AsType[*net.OpError](err); ok {
		err = outer.Err
	}
	cause := err.Error()
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "cannot resolve " + dns.Name
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = "timed out"
	}
	return &Error{Class: Outage, Code: "NoAnswer", Message: Summarize(host + " did not answer: " + cause)}
}
