// Package answers limits the size of HTTP answers, for libraries that read a whole answer into memory.
package answers

import "net/http"

// maxSize is far above the size of a token, and above that of the largest ConfigMap.
const maxSize = 4 << 20

// Limited makes reading an answer fail once it is over 4 MiB.
func Limited(inner http.RoundTripper) http.RoundTripper { return limited{inner} }

type limited struct{ inner http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (l limited) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := l.inner.RoundTrip(r)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxSize)
	}
	return resp, err
}
