package faultproxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Request is a request in the terms of the Kubernetes API.
type Request struct {
	// Verb is get, list, watch, create, update, patch or delete. It is "discover"
	// under /api and /apis above any resource, and empty for all other paths.
	Verb                                                   string
	Group, Version, Namespace, Resource, Name, Subresource string
	Query                                                  url.Values
	// JSONPatch is the body of a request that is one.
	JSONPatch string
}

// Match selects requests.
type Match func(Request) bool

// Everything matches all requests.
func Everything() Match { return func(Request) bool { return true } }

// Discovery matches discovery of the given groups, or all of discovery.
func Discovery(groups ...string) Match {
	return func(r Request) bool { return r.Verb == "discover" && oneOf(groups, r.Group) }
}

// Resource matches the given verbs, or all verbs, on a resource such as "secrets".
func Resource(plural string, verbs ...string) Match {
	return func(r Request) bool { return r.Resource == plural && oneOf(verbs, r.Verb) }
}

// Writes matches the requests that could change something.
func Writes() Match {
	return func(r Request) bool {
		return slices.Contains([]string{"create", "update", "patch", "delete"}, r.Verb) && !r.Query.Has("dryRun")
	}
}

// In narrows a match to one namespace.
func (m Match) In(namespace string) Match {
	return func(r Request) bool { return r.Namespace == namespace && m(r) }
}

// At narrows a match to one API version.
func (m Match) At(version string) Match {
	return func(r Request) bool { return r.Version == version && m(r) }
}

func oneOf(choices []string, value string) bool {
	return len(choices) == 0 || slices.Contains(choices, value)
}

func parse(r *http.Request, body []byte) Request {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	next := func() (part string) {
		if len(parts) > 0 {
			part = parts[0]
			parts = parts[1:]
		}
		return part
	}

	request := Request{Query: r.URL.Query()}
	if r.Header.Get("Content-Type") == "application/json-patch+json" {
		request.JSONPatch = string(body)
	}
	switch next() {
	case "apis":
		request.Group = next()
	case "api":
	default:
		return request
	}
	request.Version = next()
	if len(parts) > 2 && parts[0] == "namespaces" {
		request.Namespace = parts[1]
		parts = parts[2:]
	}
	request.Resource = next()
	request.Name = next()
	request.Subresource = next()

	switch {
	case request.Resource == "":
		request.Verb = "discover"
	case r.Method == http.MethodPost:
		request.Verb = "create"
	case r.Method == http.MethodPut:
		request.Verb = "update"
	case r.Method != http.MethodGet:
		request.Verb = strings.ToLower(r.Method)
	case request.Query.Get("watch") == "true":
		request.Verb = "watch"
	case request.Name == "":
		request.Verb = "list"
	default:
		request.Verb = "get"
	}
	return request
}
