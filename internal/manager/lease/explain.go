package lease

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// proxyFunc picks a request's proxy, or none.
type proxyFunc = func(*http.Request) (*url.URL, error)

// deniedByRoles tells the authorizer's refusal from a 403 of a quota, a policy or a namespace that is being deleted.
var deniedByRoles = regexp.MustCompile(`cannot \w+ resource "leases"`)

// explain adds the remedy to the failure of a request for the lease. A proxy's refusal reads "Forbidden" just as the
// API server's does, so it goes by who answered.
func explain(err error, proxyFor proxyFunc) error {
	if unanswered, ok := errors.AsType[*url.Error](err); ok {
		return explainUnanswered(unanswered, proxyFor)
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !ok:
		return err
	case apierrors.IsUnexpectedServerError(err):
		// The error quotes the page that came, and a proxy's page can quote the request's headers.
		return fmt.Errorf("the answer, %d %s, is not in the API server's format; "+
			"check any proxy or load balancer in front of it", status.ErrStatus.Code,
			http.StatusText(int(status.ErrStatus.Code)))
	case apierrors.IsForbidden(err) && deniedByRoles.MatchString(err.Error()):
		return fmt.Errorf("%w; use RBAC to grant the manager get, create and update on Leases there", err)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w; check that the manager's service account exists, or renew its kubeconfig", err)
	case apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces":
		return fmt.Errorf("%w; create it, or change --leader-election-namespace", err)
	}
	return err
}

func explainUnanswered(err *url.Error, proxyFor proxyFunc) error {
	server, parseErr := url.Parse(err.URL)
	if parseErr != nil {
		return err
	}
	// Only the proxy's host is named, because its URL can hold a password.
	if proxy, _ := proxyFor(&http.Request{URL: server}); proxy != nil {
		return fmt.Errorf("the API server at %s was not reached through the proxy at %s: %w; "+
			"let the proxy connect to it, or exempt it with NO_PROXY and no proxy-url in the kubeconfig",
			server.Host, proxy.Host, err.Err)
	}
	return fmt.Errorf("the API server at %s was not reached: %w; check that it runs, and any network policy or "+
		"firewall on the way", server.Host, err.Err)
}
