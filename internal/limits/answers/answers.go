// Package answers bounds what libraries, which read a whole answer into memory, take from a server.
package answers

import "net/http"

// largest is far above a token, and above the largest ConfigMap.
const largest = 4 << 20

// Limited makes reading an answer fail once it is over 4 MiB.
func Limited(inner http.RoundTripper) http.RoundTripper { return limited{inner} }

type limited struct{ inner http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (l limited) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := l.inner.RoundTrip(r)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, largest)
	}
	return resp, err
}
