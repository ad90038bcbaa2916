// Package text fits names, and text that comes from users or servers, into messages for people.
package text

import (
	"fmt"
	"slices"
	"strings"
)

// Few lists as many names as a condition or an event has room for, and counts the rest.
func Few(names []string) string { return list(names, 3) }

// Several is Few for a terminal, which has more room.
func Several(names []string) string { return list(names, 5) }

// Many is Few for an event that has to be complete. The limit keeps it far below what the API server stores.
func Many(names []string) string { return list(names, 200) }

func list(names []string, limit int) string {
	names = slices.Compact(slices.Clone(names))
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}
