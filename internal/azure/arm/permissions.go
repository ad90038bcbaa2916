package arm

import (
	"context"
	"slices"
	"strings"
)

const permissions Type = "Microsoft.Authorization/permissions"

const permissionsVersion = "2022-04-01"

// Permission is what one of the identity's roles allows. Its NotActions take away only from its own Actions.
// Case does not matter in either, and a * stands for any text.
type Permission struct{ Actions, NotActions []string }

// ReadsEverything reports whether the role may read resources of every type.
func (p Permission) ReadsEverything() bool {
	return slices.ContainsFunc(p.Actions, matchesAllReads) && !slices.ContainsFunc(p.NotActions, matchesSomeRead)
}

func matchesAllReads(pattern string) bool {
	return slices.Contains([]string{"*", "*/*", "*/read"}, strings.ToLower(pattern))
}

func matchesSomeRead(pattern string) bool {
	pattern = strings.ToLower(pattern)
	const ending = "/read"
	star := strings.LastIndex(pattern, "*")
	return strings.HasSuffix(pattern, ending) || star >= 0 && strings.HasSuffix(ending, pattern[star+1:])
}

// ReadsEverythingIn reports whether the identity may read all that a group can hold, so that Contents leaves out
// nothing. It returns an error of class NotFound if the group does not exist.
func (c *Client) ReadsEverythingIn(ctx context.Context, group ID) (bool, error) {
	reads := false
	first := c.address(group+"/providers/"+ID(permissions), permissionsVersion, "")
	err := c.followPages(request{url: first, about: group, label: permissions}, func(page request) (string, error) {
		return readPage(ctx, c, page, func(p Permission) error {
			reads = reads || p.ReadsEverything()
			return nil
		})
	})
	if Is(err, Role) {
		return false, nil // Listing permissions is itself a read, so the identity may not read everything.
	}
	return reads && err == nil, err
}
