package arm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"
)

// Operation is a write that Azure is still carrying out. It need not be stored: the resource's
// provisioning state tells the same, except for the cause of a failure.
type Operation struct {
	// RetryAfter is how long Azure wants before the first poll, if it said.
	RetryAfter time.Duration

	about ID
	url   string
	// hasStatus tells an operation resource from a Location, which answers with HTTP statuses.
	hasStatus bool
}

// Progress is what a poll found.
type Progress struct {
	Ended bool
	// Lost is set with Ended when Azure no longer says how it went, and only the resource can tell.
	Lost bool
	// Failure is why an operation that ended did not succeed.
	Failure    *Error
	RetryAfter time.Duration
}

func (c *Client) operationIn(a answer, about ID) *Operation {
	op := &Operation{about: about, RetryAfter: a.retryAfter, url: a.header.Get("Azure-AsyncOperation")}
	op.hasStatus = op.url != ""
	if !op.hasStatus && a.status == http.StatusAccepted {
		op.url = a.header.Get("Location")
	}
	if !c.cloud.serves(op.url) {
		return nil
	}
	return op
}

// Poll asks once how an operation is doing. An error is the poll's, not the operation's.
func (c *Client) Poll(ctx context.Context, op *Operation) (Progress, error) {
	a, err := c.send(ctx, request{method: http.MethodGet, url: op.url, about: op.about, label: "operations"})
	if refused, ok := errors.AsType[*Error](err); ok && a.status != 0 {
		return op.afterRefusal(refused)
	}
	if err != nil {
		return Progress{}, err
	}
	if !a.isJSONOrEmpty() {
		return Progress{}, c.unreadableAnswer()
	}
	if !op.hasStatus {
		return Progress{Ended: a.status != http.StatusAccepted, RetryAfter: a.retryAfter}, nil
	}

	var state struct {
		Status string  `json:"status"`
		Error  problem `json:"error"`
	}
	if json.Unmarshal(a.body, &state) != nil || state.Status == "" {
		return Progress{}, c.unreadableAnswer()
	}
	switch {
	case strings.EqualFold(state.Status, succeeded):
		return Progress{Ended: true}, nil
	case strings.EqualFold(state.Status, failed), strings.EqualFold(state.Status, canceled):
		state.Error.Code = cmp.Or(state.Error.Code, state.Status)
		return Progress{Ended: true, Failure: operationFailure(state.Error)}, nil
	}
	return Progress{RetryAfter: a.retryAfter}, nil
}

func (op *Operation) afterRefusal(refused *Error) (Progress, error) {
	switch {
	// The status decides here, because the failure of an operation can have the class Outage too.
	case refused.Status >= http.StatusInternalServerError, refused.Status == http.StatusRequestTimeout,
		refused.Status == http.StatusTooManyRequests:
		return Progress{}, refused
	case op.hasStatus, refused.Status == http.StatusNotFound, refused.Class == Credential:
		// The link has expired or is not open to this identity.
		return Progress{Ended: true, Lost: true}, nil
	}
	return Progress{Ended: true, Failure: refused}, nil
}
