package arm

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Class sorts Azure's errors by what would end them.
type Class int

// The classes of error.
const (
	// Outage is a failure of Azure or of the way there. A write may still have taken effect.
	Outage Class = iota
	// Throttled is a request limit.
	Throttled
	// Conflict is another operation, a stale ETag or a reference that is not ready. It ends by itself.
	Conflict
	// InUse is a resource that something still depends on.
	InUse
	// NotFound is a missing resource: the one asked for or, on a write, one that it refers to.
	NotFound
	Quota
	Capacity
	Policy
	Lock
	Role
	Credential
	Unregistered
	BadRequest
	// OperationFailed is a write that Azure accepted and then gave up on, for no cause above.
	OperationFailed
)

var remedies = map[Class]string{
	Outage:          "This is retried; if it lasts, check Azure's status and the manager's route to it.",
	Throttled:       "Requests resume when Azure allows them.",
	Conflict:        "This is retried shortly.",
	InUse:           "Have the owner of what still uses it delete or detach that.",
	NotFound:        "Create what is missing, or correct the reference in the spec.",
	Quota:           "Raise the quota, or ask for less.",
	Capacity:        "Wait for capacity, or choose another size or zone.",
	Policy:          "Change the spec to meet the policy, or get an exemption.",
	Lock:            "Ask whoever set the management lock whether it may be lifted.",
	Role:            "Give the identity a role that allows this.",
	Credential:      "Correct the AzureClusterIdentity, its Secret or the application in Entra.",
	Unregistered:    "Register the resource provider in the subscription.",
	BadRequest:      "Correct the spec.",
	OperationFailed: "This is retried; the resource's activity log in Azure has the details.",
}

// Error is a refusal or failure from Azure.
type Error struct {
	Class Class
	// Status is the HTTP status, or zero for a failed operation and a request that got no answer.
	Status int
	// Code is Azure's name for the problem.
	Code string
	// Message is the part of Azure's text that matters. It stays the same while the problem does.
	Message string
	// Remedy, if set, replaces that of the class.
	Remedy string
	// RetryAfter is how long Azure asked the client to wait, or zero.
	RetryAfter    time.Duration
	CorrelationID string

	// scope says which requests a RetryAfter is for.
	scope limitScope
	// oversize marks an answer or a list that is past one of capaz's own limits.
	oversize bool
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: %s %s", e.Code, e.Message, cmp.Or(e.Remedy, remedies[e.Class]))
}

// Transient reports whether time alone will end the error.
func (e *Error) Transient() bool {
	return e.Class == Outage || e.Class == Throttled || e.Class == Conflict
}

// Is reports whether err is Azure's and of the given class.
func Is(err error, class Class) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Class == class
}
