package arm

import (
	"net/http"
	"net/http/httptrace"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// writeGuard is a policy that decides whether anything but a GET may reach Resource Manager. It comes last in the
// pipeline, so that no wait for a turn or for a token lies between its decision and the request.
type writeGuard struct {
	readOnly bool
	fence    func() error
}

// Do implements policy.Policy.
func (g writeGuard) Do(req *policy.Request) (*http.Response, error) {
	method := req.Raw().Method
	if method == http.MethodGet {
		return req.Next()
	}
	stop := g.check(method)
	if stop != nil {
		return nil, &unsentError{stop}
	}
	// Getting a connection can take seconds too. By then, only closing it keeps the request from being sent.
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		stop = g.check(method)
		if stop != nil {
			_ = got.Conn.Close()
		}
	}}
	resp, err := req.WithContext(httptrace.WithClientTrace(req.Raw().Context(), trace)).Next()
	if err != nil && stop != nil {
		return nil, &unsentError{stop}
	}
	return resp, err
}

func (g writeGuard) check(method string) error {
	switch {
	case g.readOnly:
		return &Error{Class: BadRequest, Code: "ReadOnly", Message: "A preview sends no " + method + " to Azure."}
	case g.fence != nil:
		return g.fence()
	}
	return nil
}

// unsentError carries the guard's error out of the pipeline, where it would be taken for a failure of the network.
type unsentError struct{ cause error }

func (e *unsentError) Error() string { return e.cause.Error() }
