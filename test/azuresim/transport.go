package azuresim

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ErrConnectionLost is what an in-process client gets from DropRequests and LoseReplies.
var ErrConnectionLost = errors.New("azuresim: connection reset by peer")

// maxBody is Resource Manager's limit on a request.
const maxBody = 4 << 20

// Client reaches the simulator in process. It can serve as the Transport in azcore's ClientOptions.
func (s *Simulator) Client() *http.Client {
	return &http.Client{Transport: s}
}

// RoundTrip answers a request to one of Azure's hosts, or to IdentityEndpoint, in process. Any other host is refused
// and noted in RefusedHosts.
func (s *Simulator) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	var answer *reply
	if cloud, ok := cloudAt(request.URL.Host); ok && request.URL.Scheme == "https" {
		answer = s.serveCloud(cloud, request.URL.Host, request, body)
	} else if endpoint, _, _ := strings.Cut(request.URL.String(), "?"); endpoint == s.IdentityEndpoint() {
		answer = s.serveManagedIdentity(request)
	} else {
		s.noteRefusedHost(request.URL.Host)
		return nil, fmt.Errorf("azuresim: %s://%s is not one of Azure's hosts", request.URL.Scheme, request.URL.Host)
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if answer == nil {
		return nil, ErrConnectionLost
	}
	content := answer.content()
	return &http.Response{
		Status: fmt.Sprintf("%d %s", answer.status, http.StatusText(answer.status)), StatusCode: answer.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: answer.header, Request: request,
		Body: io.NopCloser(bytes.NewReader(content)), ContentLength: int64(len(content)),
	}, nil
}

func (s *Simulator) serveCloud(cloud Cloud, host string, request *http.Request, body []byte) *reply {
	if strings.HasPrefix(strings.ToLower(host), cloud.Authority) {
		return s.serveEntra(cloud, request, body)
	}
	if strings.Contains(request.URL.RawQuery, " ") {
		// A space ends the address in a request's first line, so no web server gets any further.
		return (&Error{Status: http.StatusBadRequest, Message: "400 Bad Request", HTML: true}).reply()
	}
	return s.serveResourceManager(cloud, request, body)
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(io.LimitReader(request.Body, maxBody+1))
	return body, errors.Join(err, request.Body.Close())
}

// reply is an answer on its way out. A nil one stands for a lost connection.
type reply struct {
	status int
	header http.Header
	body   any // nil, bytes, or a value to encode once the lock is released
	code   string
}

func newReply(status int, body any) *reply {
	r := &reply{status: status, header: http.Header{}, body: body}
	if body != nil {
		r.header.Set("Content-Type", "application/json; charset=utf-8")
	}
	return r
}

func (r *reply) retryAfter(d time.Duration) {
	r.header.Set("Retry-After", strconv.Itoa(wholeSeconds(d)))
}

func (r *reply) content() []byte {
	switch body := r.body.(type) {
	case nil:
		return nil
	case []byte:
		return body
	}
	return encode(r.body)
}

func (r *reply) send(w http.ResponseWriter) {
	if r == nil {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.content()) // a client may leave at any time
}

func wholeSeconds(d time.Duration) int {
	return int((d + time.Second - 1) / time.Second)
}
