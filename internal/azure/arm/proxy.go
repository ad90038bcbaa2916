package arm

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
)

// proxyFor is the environment's proxy for all but the metadata service of managed identity. A proxy cannot reach this
// node's, and one that runs in Azure would get a token for its own VM.
func proxyFor(request *http.Request) (*url.URL, error) {
	if isLinkLocal(request.URL.Hostname()) {
		return nil, nil
	}
	return http.ProxyFromEnvironment(request)
}

func isLinkLocal(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLinkLocalUnicast()
}

// nameProxyRefusal replaces Go's error, a bare "Forbidden" that reads as if Azure had said it. It leaves out the rest
// of the proxy's URL, which can hold a password.
func nameProxyRefusal(_ context.Context, proxy *url.URL, _ *http.Request, answer *http.Response) error {
	if answer.StatusCode == http.StatusOK {
		return nil
	}
	return fmt.Errorf("the proxy at %s refused the connection with %d %s",
		proxy.Host, answer.StatusCode, http.StatusText(answer.StatusCode))
}
