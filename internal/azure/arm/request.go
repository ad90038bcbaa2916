package arm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/capaz-project/capaz/v2/internal/limits/panics"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

// maxBodySize is four times what Resource Manager lets a provider answer. In a list, it bounds each item.
const maxBodySize = 32 << 20

// maxRefusalSize is how much of an error is read. A longer one counts by its status alone.
const maxRefusalSize = 1 << 20

type request struct {
	method, url string
	// about is the resource or subscription that the request counts against.
	about ID
	// label is the request's type in metrics.
	label  Type
	header http.Header
	body   []byte
	// mayBeAbsent is set if the caller makes no use of the text of a NotFound.
	mayBeAbsent bool
	// optional is set on a list that only saves reads. A provider's limit on such lists stops no other request.
	optional bool
	// stream, if set, reads a successful answer, and answer.body stays empty. Its status must then be 200.
	stream func(io.Reader) error
	// usage is set for a page of a list.
	usage *listUsage
}

type answer struct {
	status     int
	header     http.Header
	body       []byte
	retryAfter time.Duration
}

func (a answer) correlationID() string { return a.header.Get("X-Ms-Correlation-Request-Id") }

// isJSONOrEmpty is false for the web page with which a proxy can answer in Azure's place.
func (a answer) isJSONOrEmpty() bool { return len(bytes.TrimSpace(a.body)) == 0 || json.Valid(a.body) }

// address is the URL of path, whose segments are users' text.
func (c *Client) address(path ID, apiVersion, query string) string {
	u := url.URL{
		Scheme:   "https",
		Host:     c.cloud.Host,
		Path:     string(path),
		RawQuery: "api-version=" + url.QueryEscape(apiVersion) + query,
	}
	return u.String()
}

// sendAtItsVersion makes one request in its turn, unless Azure has asked for a pause. Every status but a success is an
// *Error.
func (c *Client) sendAtItsVersion(ctx context.Context, r request) (answer, error) {
	if !r.about.addressable() {
		return answer{}, &Error{
			Class:   BadRequest,
			Code:    "InvalidResourceID",
			Message: Summarize(fmt.Sprintf("%q has an empty or relative part", r.about)),
		}
	}
	if !c.cloud.serves(r.url) {
		return answer{}, &Error{
			Class:   Outage,
			Code:    "ForeignLink",
			Message: "An answer linked to a host other than " + c.cloud.Host + ", which was not followed.",
		}
	}
	if held := c.throttle.holding(r); held != nil {
		return answer{}, held
	}

	defer stall.Begin(ctx, stall.Azure)()
	answered, err := c.budget.admit(ctx, r)
	if err != nil {
		return answer{}, err
	}
	if held := c.throttle.holding(r); held != nil { // A 429 may have come during the wait.
		answered(nil)
		return answer{}, held
	}

	started := c.connector.clock.Now()
	a, err := c.exchangeSignedIn(ctx, r)
	answered(a.header)
	if unsent, ok := errors.AsType[*unsentError](err); ok {
		return answer{}, unsent.cause
	}
	known, classified := errors.AsType[*Error](err)
	switch {
	case classified && !known.oversize: // Signing in has failed.
		return answer{}, known
	case errors.Is(err, panics.ErrPanicked):
		return answer{}, panics.ErrPanicked
	}
	observeRequest(r, a, c.connector.clock.Since(started))
	switch {
	case classified:
		// followPages holds a list by its address, so that requests for its parent can go on.
		if r.usage == nil {
			c.throttle.hold(r.about.Key(), known)
		}
		return answer{}, known
	case err != nil && ctx.Err() != nil:
		return answer{}, ctx.Err()
	case errors.Is(err, errUnreadable):
		return answer{}, c.unreadableAnswer()
	case err != nil:
		return answer{}, Unanswered(c.cloud.Host, err)
	case a.status >= http.StatusMultipleChoices:
		refused := refusal(a, r)
		c.throttle.recordRefusal(r, refused)
		return a, refused
	}
	return a, nil
}

func (c *Client) exchange(ctx context.Context, pipeline runtime.Pipeline, r request) (answer, error) {
	req, err := runtime.NewRequest(ctx, r.method, r.url)
	if err != nil {
		return answer{}, err
	}
	runtime.SkipBodyDownload(req)
	if r.header != nil {
		req.Raw().Header = r.header
	}
	req.Raw().Header.Set("Accept", "application/json")
	req.Raw().Header.Set("User-Agent", c.connector.userAgent)
	if r.body != nil {
		if err := req.SetBody(streaming.NopCloser(bytes.NewReader(r.body)), "application/json"); err != nil {
			return answer{}, err
		}
	}

	resp, err := pipeline.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	a := answer{
		status:     resp.StatusCode,
		header:     resp.Header,
		retryAfter: retryAfter(resp.Header, c.connector.clock.Now()),
	}
	switch {
	case a.status >= http.StatusMultipleChoices:
		a.body, err = io.ReadAll(io.LimitReader(resp.Body, maxRefusalSize))
		return a, err
	case r.stream == nil:
		a.body, err = io.ReadAll(io.LimitReader(resp.Body, maxBodySize+1))
		if len(a.body) > maxBodySize {
			return a, tooLarge()
		}
		return a, err
	case a.status != http.StatusOK:
		return a, errUnreadable
	}
	return a, r.stream(resp.Body)
}
