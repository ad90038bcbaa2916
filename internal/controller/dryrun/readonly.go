package dryrun

import (
	"fmt"
	"net/http"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// reviews are questions that are sent as a POST, and store nothing. The diagnostics endpoint asks them.
var reviews = regexp.MustCompile(
	`/apis/(authentication\.k8s\.io/v1/tokenreviews|authorization\.k8s\.io/v1/subjectaccessreviews)$`)

// ReadOnly is a transport to the API server that refuses whatever could store something. Give it to rest.Config.Wrap.
func ReadOnly(next http.RoundTripper) http.RoundTripper { return readOnly{next} }

type readOnly struct{ next http.RoundTripper }

func (t readOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	// A DELETE is never let through, since the server takes its options from the body if there is one.
	dryRun := r.URL.Query().Get("dryRun") == metav1.DryRunAll &&
		(r.Method == http.MethodPost || r.Method == http.MethodPatch)
	if r.Method == http.MethodGet || dryRun || r.Method == http.MethodPost && reviews.MatchString(r.URL.Path) {
		return t.next.RoundTrip(r)
	}
	if r.Body != nil {
		_ = r.Body.Close() // a transport must, and nothing was read
	}
	return nil, fmt.Errorf("a preview sends no %s to the API server", r.Method)
}
