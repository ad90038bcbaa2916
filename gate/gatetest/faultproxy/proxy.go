// Package faultproxy stands between a client and a kube-apiserver, on loopback,
// and makes chosen requests fail, hang or lag. It also records what was asked.
//
//	proxy, err := faultproxy.Start(user.Config)
//	defer proxy.Close()
//	// Give proxy.Config to the code under test, then:
//	rule := proxy.Inject(faultproxy.Discovery(), faultproxy.Status(503, "starting"))
//	defer rule.Lift()
package faultproxy

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
)

// Proxy forwards requests with the credentials that it was started with.
type Proxy struct {
	// Config reaches the API server through the proxy.
	Config *rest.Config

	server  *httptest.Server
	forward http.Handler

	mu    sync.Mutex
	rules []*Rule
	holds []*hold
	seen  []Request
	open  map[*exchange]struct{}
}

// exchange is a request that has not been answered in full.
type exchange struct {
	request Request
	cut     context.CancelFunc
}

// Start starts a proxy to the server that upstream names.
func Start(upstream *rest.Config) (*Proxy, error) {
	target, _, err := rest.DefaultServerUrlFor(upstream)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(upstream)
	if err != nil {
		return nil, err
	}
	silent := log.New(io.Discard, "", 0)
	p := &Proxy{open: map[*exchange]struct{}{}}
	p.forward = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      silent,
		// A server that is down gives no answer, not a 502.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}

	p.Config = &rest.Config{BearerToken: rand.Text(), QPS: -1}
	p.server = httptest.NewUnstartedServer(p.handler(p.Config.BearerToken))
	p.server.EnableHTTP2 = true
	p.server.Config.ErrorLog = silent
	p.server.StartTLS()
	p.Config.Host = p.server.URL
	p.Config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return p, nil
}

// Close ends every request and stops listening, so connections are refused.
func (p *Proxy) Close() {
	p.Inject(Everything(), Drop())
	p.Cut(Everything())
	p.server.CloseClientConnections()
	p.server.Close()
}

func (p *Proxy) handler(token string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "use the proxy's Config", http.StatusUnauthorized)
			return
		}
		// A client that gets an early refusal stops sending, and forwarding the rest of its body would then never end.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))

		ctx, cut := context.WithCancel(r.Context())
		defer cut()
		e := &exchange{request: parse(r, body), cut: cut}
		next := p.admit(e)
		defer func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			delete(p.open, e)
		}()
		next.ServeHTTP(&heldWriter{ResponseWriter: w, proxy: p, request: e.request, ended: ctx.Done()},
			r.WithContext(ctx))
	}
}

// admit records a request and picks its handler. The newest rule wins.
func (p *Proxy) admit(e *exchange) http.Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seen = append(p.seen, e.request)
	p.open[e] = struct{}{}
	for _, rule := range slices.Backward(p.rules) {
		if rule.hits != rule.limit && rule.match(e.request) {
			rule.hits++
			return rule.fault(p.forward, rule.lifted)
		}
	}
	return p.forward
}

// Requests returns the matching requests so far, faulted ones included.
func (p *Proxy) Requests(match Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.seen), func(r Request) bool { return !match(r) })
}

// Open counts the matching requests that are in progress, such as watches.
func (p *Proxy) Open(match Match) int { return len(p.exchanges(match)) }

// Cut breaks off the matching requests that are in progress.
func (p *Proxy) Cut(match Match) {
	for _, e := range p.exchanges(match) {
		e.cut()
	}
}

func (p *Proxy) exchanges(match Match) []*exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	var matching []*exchange
	for e := range p.open {
		if match(e.request) {
			matching = append(matching, e)
		}
	}
	return matching
}
