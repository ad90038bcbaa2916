package azuresim

import (
	"slices"
	"strings"
)

// GroupID is the ID of a resource group.
func GroupID(subscription, name string) string {
	return "/subscriptions/" + subscription + "/resourceGroups/" + name
}

// ID is the ID of a resource of this type. The parent is a group's ID for a top-level type, the parent resource's for
// a child type, and the scope for a role assignment.
func (t Type) ID(parent, name string) string {
	if strings.Count(string(t), "/") > 1 {
		return parent + "/" + t.leaf() + "/" + name
	}
	return parent + "/providers/" + string(t) + "/" + name
}

func (t Type) leaf() string {
	return string(t[strings.LastIndex(string(t), "/")+1:])
}

func (t Type) namespace() string {
	namespace, _, _ := strings.Cut(string(t), "/")
	return namespace
}

func (t Type) is(other Type) bool {
	return strings.EqualFold(string(t), string(other))
}

// address is a parsed path: a resource or, without a name, a collection or an action.
type address struct {
	id           string
	subscription string
	group        string
	parent       string // the ID one level up
	typ          Type
	name         string
}

func parseAddress(path string) (address, bool) {
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	if len(segments) < 3 || segments[0] != "" || slices.Contains(segments[1:], "") {
		return address{}, false
	}
	a := address{id: strings.Join(segments, "/")}
	namespaced := false
	parentEnd := 1
	for i := 1; i < len(segments); i += 2 {
		word := segments[i]
		name := ""
		if i+1 < len(segments) {
			name = segments[i+1]
		}
		if strings.EqualFold(word, "providers") && i+2 < len(segments) {
			a.typ = Type(name)
			namespaced = true
			continue
		}
		if !namespaced {
			a.typ = "Microsoft.Resources"
			if strings.EqualFold(word, "subscriptions") {
				a.subscription = name
			} else if strings.EqualFold(word, "resourceGroups") {
				a.group = name
			}
		}
		a.typ += Type("/" + word)
		a.name = name
		a.parent = strings.Join(segments[:parentEnd], "/")
		parentEnd = i + 2
	}
	return a, true
}

func (a address) groupID() string {
	return GroupID(a.subscription, a.group)
}

// nested tells whether the parent is a resource of the same provider, as a subnet's is.
func (a address) nested() bool {
	return strings.Count(string(a.typ), "/") > 1
}

// local is the part of the ID that follows "/providers/".
func (a address) local() string {
	const marker = "/providers/"
	return a.id[strings.LastIndex(key(a.id), marker)+len(marker):]
}

// key is the form in which IDs are compared.
func key(id string) string {
	return strings.ToLower(id)
}

// within tells whether an ID is in a scope, as the package's documentation defines it.
func within(id, scope string) bool {
	if scope == "" {
		return true
	}
	if scope[0] != '/' {
		scope = "/subscriptions/" + scope
	}
	scope = strings.TrimSuffix(scope, "/")
	n := len(scope)
	return len(id) >= n && strings.EqualFold(id[:n], scope) && (len(id) == n || id[n] == '/')
}

// Positions in an ID that is split at its slashes.
const (
	groupSegment     = 4
	firstNameSegment = 8
)

// upperCaseGroup upper-cases the group's name in an ID.
func upperCaseGroup(id string) string {
	segments := strings.Split(id, "/")
	if len(segments) > groupSegment {
		segments[groupSegment] = strings.ToUpper(segments[groupSegment])
	}
	return strings.Join(segments, "/")
}

// upperCaseNames upper-cases every name in an ID, as Azure does in some back-references.
func upperCaseNames(id string) string {
	segments := strings.Split(upperCaseGroup(id), "/")
	for i := firstNameSegment; i < len(segments); i += 2 {
		segments[i] = strings.ToUpper(segments[i])
	}
	return strings.Join(segments, "/")
}
