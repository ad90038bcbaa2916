package faultproxy

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault answers in place of forward, which leads to the API server. The channel
// is closed when the fault's rule is lifted.
type Fault func(forward http.Handler, lifted <-chan struct{}) http.Handler

// Status answers with an error in the API server's own format.
func Status(code int, message string) Fault {
	status := metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure,
		Reason: apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0,
			false).ErrStatus.Reason,
		Code:    int32(code),
		Message: message,
	}
	return Answer(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(status) // The client may have left.
	})
}

// NoSuchPath answers as the API server does for a kind that it does not serve.
func NoSuchPath() Fault { return Answer(http.NotFound) }

// Drop breaks the request off without an answer.
func Drop() Fault {
	return Answer(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}

// Answer answers with a handler of the test's own.
func Answer(handler http.HandlerFunc) Fault {
	return func(http.Handler, <-chan struct{}) http.Handler { return handler }
}

// Hang keeps the request from the API server until the rule is lifted.
func Hang() Fault {
	return func(forward http.Handler, lifted <-chan struct{}) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-lifted:
				forward.ServeHTTP(w, r)
			case <-r.Context().Done():
				panic(http.ErrAbortHandler)
			}
		})
	}
}

// Rule is a fault in force.
type Rule struct {
	proxy       *Proxy
	match       Match
	fault       Fault
	hits, limit int
	lifted      chan struct{}
}

// Inject applies a fault to the matching requests that arrive from now on. A
// watch that is already open meets it only after Cut.
func (p *Proxy) Inject(match Match, fault Fault) *Rule { return p.InjectTimes(-1, match, fault) }

// InjectTimes is Inject for the next few matching requests only.
func (p *Proxy) InjectTimes(times int, match Match, fault Fault) *Rule {
	rule := &Rule{proxy: p, match: match, fault: fault, limit: times, lifted: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, rule)
	return rule
}

// Hits counts the requests that have met the fault.
func (r *Rule) Hits() int {
	r.proxy.mu.Lock()
	defer r.proxy.mu.Unlock()
	return r.hits
}

// Lift ends the fault. It may be called more than once.
func (r *Rule) Lift() {
	r.proxy.mu.Lock()
	defer r.proxy.mu.Unlock()
	if i := slices.Index(r.proxy.rules, r); i >= 0 {
		r.proxy.rules = slices.Delete(r.proxy.rules, i, i+1)
		close(r.lifted)
	}
}

type hold struct {
	match    Match
	released chan struct{}
}

// Hold delays the bodies of matching responses, open watches included, until
// release is called. Nothing is lost, so a client's cache simply falls behind.
func (p *Proxy) Hold(match Match) (release func()) {
	h := &hold{match: match, released: make(chan struct{})}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holds = append(p.holds, h)
	return sync.OnceFunc(func() { close(h.released) })
}

// heldWriter makes each write wait for the holds that match its request.
type heldWriter struct {
	http.ResponseWriter
	proxy   *Proxy
	request Request
	ended   <-chan struct{}
}

func (w *heldWriter) Write(data []byte) (int, error) {
	w.proxy.mu.Lock()
	holds := w.proxy.holds
	w.proxy.mu.Unlock()
	for _, h := range holds {
		if !h.match(w.request) {
			continue
		}
		select {
		case <-h.released:
		case <-w.ended:
			return 0, http.ErrAbortHandler
		}
	}
	return w.ResponseWriter.Write(data)
}

// Unwrap lets the reverse proxy flush.
func (w *heldWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
