package arm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/text"
)

// problem is the error object of Resource Manager.
type problem struct {
	Code    string    `json:"code"`
	Message string    `json:"message"`
	Target  string    `json:"target"`
	Details []problem `json:"details"`
}

// parseProblem reads an error body. Some services leave out the wrapper, and gateways answer in HTML.
func parseProblem(body []byte) problem {
	var answer struct {
		problem
		Error *problem `json:"error"`
	}
	_ = json.Unmarshal(body, &answer) // whatever did decode is all there is to go on
	if answer.Error != nil {
		return *answer.Error
	}
	return answer.problem
}

// code is fit for a message: one short line.
func (p problem) code() string {
	const longest = 80
	return fmt.Sprintf("%.*s", longest, strings.TrimSpace(text.Printable(p.Code)))
}

// envelopes are codes that say nothing themselves; the cause is their first detail.
var envelopes = map[string]bool{
	"RetryableError": true, "ResourceGroupDeletionBlocked": true, "ResourceOperationFailure": true,
	"MultipleErrorsOccurred": true, "Canceled": true,
}

func (p problem) cause() problem {
	if !envelopes[p.Code] || len(p.Details) == 0 {
		return p
	}
	detail := p.Details[0]
	if nested := parseProblem([]byte(detail.Message)); nested.Code != "" {
		detail = nested // a group's deletion quotes each provider's answer as text
	}
	if detail.Code == "" {
		return p
	}
	return detail.cause()
}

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
	text := strings.ToLower(p.Message)
	switch {
	case status == http.StatusTooManyRequests:
		return Throttled
	case strings.Contains(p.Code, "Quota"), strings.HasSuffix(p.Code, "LimitReached"),
		p.Code == "OperationNotAllowed" && strings.Contains(text, "quota"):
		return Quota
	case strings.HasPrefix(p.Code, "InUse"), strings.Contains(p.Code, "CannotBeDeleted"), strings.Contains(p.Code, "InUseBy"),
		p.Code == "OperationNotAllowed" && (strings.Contains(text, "is attached") || strings.Contains(text, "cannot be deleted")):
		return InUse
	case p.Code == "OperationNotAllowed" && (strings.Contains(text, "in progress") || strings.Contains(text, "in-progress") || strings.Contains(text, "marked for deletion")):
		return Conflict
	}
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
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout, p.Code == "":
		return Outage // an answer without a code is some proxy's, and unknown is not absent
	}
	return BadRequest
}

// saysAbsent reports whether the resource that was asked for does not exist, as opposed to one that it refers to.
func saysAbsent(err error) bool {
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
	if e.Passes() { // what needs someone to act has a back-off of its own, which no header shortens
		e.RetryAfter = a.retryAfter
	}
	if saysAbsent(e) && r.mayBeAbsent {
		return e
	}
	e.Message = Summarize(cmp.Or(p.Message, http.StatusText(a.status)))
	if e.Class == Throttled {
		// Azure's text counts down, and a condition should not.
		e.subscriptionWide = !limitsOneResource(whole, r.about) &&
			(!r.dispensable || strings.HasSuffix(whole.Code, "RequestsThrottled"))
		e.Message = "Azure is limiting requests for this resource."
		if e.subscriptionWide {
			e.Message = "Azure is limiting requests for this subscription."
		}
	}
	return e
}

// Compute names the exhausted policy; those that count per VM or scale set end in "Resource".
var resourcePolicy = regexp.MustCompile(`"operationGroup":\s*"\w+Resource"`)

// limitedSingly are the providers that count requests for each cluster, pool, zone or identity. Their answers do
// not tell that from a limit on the subscription, which each resource then learns of by a refusal of its own.
var limitedSingly = []Type{ManagedClusters, DNSZones, ManagedIdentities}

func limitsOneResource(p problem, about ID) bool {
	if strings.HasSuffix(p.Code, "RequestsThrottled") { // Resource Manager's own limits
		return p.Code == "ResourceRequestsThrottled"
	}
	within := func(t Type) bool { return strings.Contains(about.Key(), "/providers/"+strings.ToLower(string(t))+"/") }
	if slices.ContainsFunc(limitedSingly, within) {
		return true
	}
	for _, detail := range p.Details {
		if strings.HasSuffix(detail.Target, "Resource") || resourcePolicy.MatchString(detail.Message) {
			return true
		}
	}
	return false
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
