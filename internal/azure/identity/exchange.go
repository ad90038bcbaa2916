package identity

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// exchange is the last request of a sign-in. It is recorded because the SDK's own error lacks the cause, and has
// text that differs with every attempt.
type exchange struct {
	host string
	// err is set if no answer came.
	err    error
	status int
	header http.Header
	// body is kept only for a refusal, since a success holds the token.
	body []byte
}

// exchangeRecorder is a policy that notes each request in an *exchange. The context of the request holds that, with
// the policy's zero value as its key.
type exchangeRecorder struct{}

// Do implements policy.Policy.
func (exchangeRecorder) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Next()
	if last, ok := req.Raw().Context().Value(exchangeRecorder{}).(*exchange); ok {
		*last = exchange{host: req.Raw().URL.Hostname(), err: err}
		if err == nil {
			last.status = resp.StatusCode
			last.header = resp.Header
			if resp.StatusCode >= http.StatusMultipleChoices {
				last.body, last.err = runtime.Payload(resp)
			}
		}
	}
	return resp, err
}

const (
	defaultRetryAfter = 30 * time.Second
	maxRetryAfter     = 5 * time.Minute
)

var (
	entraCode = regexp.MustCompile(`(AADSTS\d+): ?`)
	// Entra adds the current time to its message about an expired assertion.
	entraClock = regexp.MustCompile(`(?s) ?Current time:.*`)
)

// explain classifies the failure of a sign-in that ended with this exchange.
func (e exchange) explain(sdkErr error, secret string) *arm.Error {
	summarize := func(message string) string {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "[removed]")
		}
		return arm.Summarize(entraClock.ReplaceAllString(message, ""))
	}
	switch {
	case e.err != nil:
		return arm.Unanswered(e.host, e.err)
	case e.status == 0:
		return &arm.Error{Class: arm.Credential, Code: "SignInNotSent", Message: summarize(sdkErr.Error())}
	case e.status < http.StatusMultipleChoices:
		// The SDK's text would quote the answer, and a token may be in it.
		return &arm.Error{
			Class:   arm.Outage,
			Code:    "UnreadableAnswer",
			Message: "Signing in at " + e.host + " gave no token.",
		}
	}

	code, message := parseRefusal(e.body)
	failure := &arm.Error{
		Class: arm.Credential, Status: e.status, Code: cmp.Or(code, "HTTP "+strconv.Itoa(e.status)),
		Message: summarize(cmp.Or(message, e.host+" answered the sign-in with "+http.StatusText(e.status))),
	}
	if seconds, err := strconv.ParseUint(e.header.Get("Retry-After"), 10, 31); err == nil {
		failure.RetryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	switch {
	case e.status == http.StatusTooManyRequests:
		failure.Class = arm.Throttled
		failure.RetryAfter = cmp.Or(failure.RetryAfter, defaultRetryAfter)
		failure.Message = e.host + " is limiting sign-ins."
	case e.status >= http.StatusInternalServerError, e.status == http.StatusRequestTimeout, e.status == http.StatusGone,
		code == "temporarily_unavailable":
		failure.Class = arm.Outage
	case code == "" && message == "": // An answer that says nothing comes from a proxy.
		failure.Class = arm.Outage
	}
	return failure
}

// parseRefusal reads the error of Entra or of a managed identity endpoint.
func parseRefusal(body []byte) (code, message string) {
	var refusal struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
		Message     string `json:"message"`
	}
	_ = json.Unmarshal(body, &refusal) // The fields that decode are used, and the rest stay empty.
	code = text.ShortenName(refusal.Error, 40)
	message = cmp.Or(refusal.Description, refusal.Message)
	if at := entraCode.FindStringSubmatchIndex(message); at != nil {
		return message[at[2]:at[3]], message[at[1]:]
	}
	return code, message
}
