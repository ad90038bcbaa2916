// Package outcome describes why a reconcile ended before the object was done.
package outcome

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// State says who can end a halt. Greater is graver.
type State int

const (
	// Waiting ends by itself: an operation is running, or Azure is throttling.
	Waiting State = iota
	// Blocked needs someone else to act: an owner, a Secret, a quota or a role is missing.
	Blocked
	// Failed is unexpected, and the only state that is logged as an error.
	Failed
)

// Halt is an error that is fit for a condition.
type Halt struct { //nolint:errname // most halts are waits, in which nothing has gone wrong
	State  State
	Reason string
	// Message gives the cause and what would end it. It stays the same while the problem does.
	Message string
	// After is when to requeue the object. Zero derives the delay from the halt's state and age.
	After time.Duration
	// Cause, if set, is the error that errors.Is and errors.As find behind the halt. It is not part of the message.
	Cause error
}

func (h *Halt) Error() string { return h.Message }

// Unwrap returns the cause, if there is one.
func (h *Halt) Unwrap() error { return h.Cause }

// Wait is a halt that time will end.
func Wait(reason string, after time.Duration, format string, args ...any) *Halt {
	return &Halt{State: Waiting, Reason: reason, After: after, Message: fmt.Sprintf(format, args...)}
}

// Block is a halt that someone else must end.
func Block(reason, format string, args ...any) *Halt {
	return &Halt{State: Blocked, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// halter is an error that knows which Halt it amounts to, as an error from Azure does.
type halter interface {
	error
	Halt() *Halt
}

// Of turns any error into a new Halt, and nil into nil. The message is the error's whole text.
func Of(err error) *Halt {
	if err == nil {
		return nil
	}
	halt := Halt{State: Failed, Reason: infrav1.FailedReason}
	if wrapped, ok := errors.AsType[*Halt](err); ok {
		halt = *wrapped
	} else if known, ok := errors.AsType[halter](err); ok {
		halt = *known.Halt()
	}
	halt.Message = err.Error()
	return &halt
}

// OrNil is the halt as an error. A nil *Halt would make an error that is not nil.
func (h *Halt) OrNil() error {
	if h == nil {
		return nil
	}
	return h
}

// First picks, among the endings of steps that have all run, the one that the Ready condition is to tell of. That is
// the first error in the given order.
func First(endings ...error) error { return cmp.Or(endings...) }
