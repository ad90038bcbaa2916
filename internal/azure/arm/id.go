package arm

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ID is the path of an Azure resource. Azure ignores case in IDs and does not preserve it in
// references, so compare them with Is or Key.
type ID string

const providerIDPrefix = "azure://"

// GroupID names a resource group.
func GroupID(subscription, group string) ID {
	return ID("/subscriptions/" + segment(subscription) + "/resourceGroups/" + segment(group))
}

// ParseID accepts a resource group or anything below one, with or without the azure:// prefix
// of a provider ID.
func ParseID(text string) (ID, error) {
	path := strings.TrimPrefix(strings.TrimSpace(text), providerIDPrefix)
	id := ID("/" + strings.TrimFunc(path, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }))
	if !id.addressable() || !id.wellFormed() {
		return "", fmt.Errorf(
			"%q is not of the form /subscriptions/<id>/resourceGroups/<group>/providers/<namespace>/<type>/<name>",
			text)
	}
	return id, nil
}

// Child names a resource below id: in a group, under its parent, or attached to any scope.
func (id ID) Child(t Type, name string) ID {
	if nested, ok := strings.CutPrefix(string(t), string(id.Type())+"/"); ok {
		return ID(string(id) + "/" + nested + "/" + segment(name))
	}
	return ID(strings.TrimSuffix(string(id), "/") + "/providers/" + string(t) + "/" + segment(name))
}

// segment keeps a name from reaching beyond its place in a path.
func segment(name string) string { return strings.ReplaceAll(name, "/", "%2F") }

// Key is the same for every spelling of id.
func (id ID) Key() string { return strings.ToLower(string(id)) }

// Is reports whether both name one resource, which is when they have the same Key.
func (id ID) Is(other ID) bool { return sameInLowerCase(string(id), string(other)) }

// sameInLowerCase allocates nothing. strings.EqualFold would disagree with Key on letters such as İ.
func sameInLowerCase(a, b string) bool {
	for _, inA := range a {
		inB, size := utf8.DecodeRuneInString(b)
		if size == 0 || unicode.ToLower(inA) != unicode.ToLower(inB) {
			return false
		}
		b = b[size:]
	}
	return b == ""
}

// Within reports whether id lies below scope.
func (id ID) Within(scope ID) bool { return strings.HasPrefix(id.Key(), scope.Key()+"/") }

// Name is the last segment.
func (id ID) Name() string { return string(id[strings.LastIndexByte(string(id), '/')+1:]) }

// Subscription is the ID of the subscription that holds the resource.
func (id ID) Subscription() string { return id.valueAt(0, "subscriptions") }

// GroupName is the name of the group that holds the resource, if one does.
func (id ID) GroupName() string { return id.valueAt(2, "resourceGroups") }

// Group is the group that holds the resource, if one does.
func (id ID) Group() ID {
	if id.GroupName() == "" {
		return ""
	}
	return GroupID(id.Subscription(), id.GroupName())
}

// Parent is the resource or group that id cannot outlive; a group has none.
func (id ID) Parent() ID {
	parts := id.segments()
	end := len(parts) - 2
	if end >= 2 && sameInLowerCase(parts[end-2], "providers") {
		end -= 2
	}
	if end < 4 {
		return ""
	}
	return ID("/" + strings.Join(parts[:end], "/"))
}

// isNested reports whether the resource is part of another, as a subnet is of its network.
func (id ID) isNested() bool { return strings.Count(string(id.Type()), "/") > 1 }

// Type is the resource's type, spelled as this package's constant if there is one.
func (id ID) Type() Type {
	parts := id.segments()
	if len(parts) == 4 && id.GroupName() != "" {
		return Groups
	}
	var path []string
	for pair := range slices.Chunk(parts, 2) {
		if len(pair) == 2 && sameInLowerCase(pair[0], "providers") {
			path = []string{pair[1]}
		} else if path != nil {
			path = append(path, pair[0])
		}
	}
	if len(path) < 2 {
		return ""
	}
	return Type(strings.Join(path, "/")).canonical()
}

// Label names the resource for a person, such as "subnet nodes".
func (id ID) Label() string { return id.Type().Noun() + " " + id.Name() }

// ProviderID returns the provider ID of a VM. It must equal the one that the cloud provider gives the Node, which is
// the ID as Azure spells it, with only the group's name in lower case.
func (id ID) ProviderID() string {
	const groupIndex = 4 // It follows "", "subscriptions", the subscription and "resourceGroups".
	parts := strings.Split(string(id), "/")
	if len(parts) > groupIndex {
		parts[groupIndex] = strings.ToLower(parts[groupIndex])
	}
	return providerIDPrefix + strings.Join(parts, "/")
}

func (id ID) String() string { return string(id) }

func (id ID) segments() []string { return strings.Split(strings.TrimPrefix(string(id), "/"), "/") }

func (id ID) valueAt(i int, key string) string {
	if parts := id.segments(); len(parts) > i+1 && sameInLowerCase(parts[i], key) {
		return parts[i+1]
	}
	return ""
}

// addressable rules out paths that a server would resolve to another resource, and those that are not text.
func (id ID) addressable() bool {
	parts := id.segments()
	return id.Subscription() != "" && len(parts)%2 == 0 && utf8.ValidString(string(id)) &&
		!slices.ContainsFunc(parts, func(s string) bool { return s == "" || s == "." || s == ".." })
}

// wellFormed reports whether id, and all that it lies in, is a group or a resource of some type below one.
func (id ID) wellFormed() bool {
	parts := id.segments()
	isProvider := func(i int) bool { return sameInLowerCase(parts[i], "providers") }
	for i := 4; i < len(parts); i += 2 {
		lacksType := isProvider(i) && (i+2 >= len(parts) || isProvider(i+2))
		if lacksType || i == 4 && !isProvider(i) {
			return false
		}
	}
	return id.GroupName() != "" && !slices.ContainsFunc(parts, func(s string) bool { return s != strings.TrimSpace(s) })
}
