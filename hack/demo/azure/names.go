package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// find picks the resource that a user means by its name, its ID or, for a VM, the name of its Node.
func find(noun, name string, among []azuresim.Resource) (azuresim.Resource, error) {
	var names, ids []string
	var found azuresim.Resource
	means := func(candidate string) bool { return strings.EqualFold(name, candidate) }
	for _, r := range among {
		names = append(names, nameOf(r))
		if means(nameOf(r)) || means(r.Name()) || means(r.ID()) {
			found = r
			ids = append(ids, r.ID())
		}
	}
	switch len(ids) {
	case 0:
		return nil, fmt.Errorf("there is no %s %q. Azure has: %s", noun, name, list(names))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("more than one %s is called %q; give one of these IDs:\n%s",
		noun, name, strings.Join(ids, "\n"))
}

// nameOf is the name that a VM's Node has, and any other resource's own.
func nameOf(r azuresim.Resource) string {
	return cmp.Or(r.Text("properties.osProfile.computerName"), r.Name())
}

func list(names []string) string {
	slices.Sort(names)
	return cmp.Or(strings.Join(slices.Compact(names), ", "), "none")
}

// subscriptionOf is the subscription in an ID, in lower case, or "".
func subscriptionOf(id string) string {
	rest, found := strings.CutPrefix(strings.ToLower(id), "/subscriptions/")
	if !found {
		return ""
	}
	subscription, _, _ := strings.Cut(rest, "/")
	return subscription
}

// groupOf is the ID of the group that a resource is in.
func groupOf(id string) string {
	group, _, _ := strings.Cut(id, "/providers/")
	return group
}
