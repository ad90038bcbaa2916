package arm

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// limitScope says which requests share the limit that one of them has met.
type limitScope int

const (
	// ofResource is all requests for one resource.
	ofResource limitScope = iota
	// ofProvider is a provider's reads, its lists or its writes in a subscription. Providers count these apart.
	ofProvider
	// ofSubscription is all requests in a subscription.
	ofSubscription
)

var limitScopes = []limitScope{ofSubscription, ofProvider, ofResource}

// String is the scope's name in metrics.
func (s limitScope) String() string {
	return [...]string{ofResource: "resource", ofProvider: "provider", ofSubscription: "subscription"}[s]
}

// key is the same for all requests that share the scope with r.
func (s limitScope) key(r request) string {
	if s == ofResource {
		return r.about.Key()
	}
	return strings.ToLower(r.about.Subscription() + ": " + s.describe(r))
}

// describe names the requests that share the scope with r.
func (s limitScope) describe(r request) string {
	switch {
	case s == ofResource:
		return "requests for this resource"
	case s == ofSubscription:
		return "requests for this subscription"
	case r.method != http.MethodGet:
		return "writes to " + r.provider() + " in this subscription"
	case r.usage != nil:
		return "lists from " + r.provider() + " in this subscription"
	}
	return "reads from " + r.provider() + " in this subscription"
}

// provider is the namespace of the provider that answers the request.
func (r request) provider() string {
	namespace, _, labelIsType := strings.Cut(string(r.label), "/")
	if !labelIsType {
		namespace, _, _ = strings.Cut(string(r.about.Type()), "/")
	}
	return namespace
}

// scopeOfLimit tells from a 429 which limit a request has met.
func scopeOfLimit(p problem, r request) limitScope {
	switch {
	// These codes are for Resource Manager's own limits.
	case p.Code == "ResourceRequestsThrottled":
		return ofResource
	case strings.HasSuffix(p.Code, "RequestsThrottled"):
		return ofSubscription
	case r.optional, limitsOneResource(p, r.about):
		return ofResource
	case p.Code == "": // An answer without a code comes from a proxy, which knows no providers.
		return ofSubscription
	}
	return ofProvider
}

// Compute names the exhausted policy; those that count per VM or scale set end in "Resource".
var resourcePolicy = regexp.MustCompile(`"operationGroup":\s*"\w+Resource"`)

// limitedPerResource are the providers that count requests for each cluster, pool, zone or identity. Their answers do
// not tell that limit from one on the subscription. So each holds only its resource, and under a limit on the
// subscription each resource gets a refusal of its own.
var limitedPerResource = []Type{ManagedClusters, DNSZones, ManagedIdentities}

func limitsOneResource(p problem, about ID) bool {
	within := func(t Type) bool { return strings.Contains(about.Key(), "/providers/"+strings.ToLower(string(t))+"/") }
	return slices.ContainsFunc(limitedPerResource, within) || slices.ContainsFunc(p.Details, func(detail problem) bool {
		return strings.HasSuffix(detail.Target, "Resource") || resourcePolicy.MatchString(detail.Message)
	})
}
