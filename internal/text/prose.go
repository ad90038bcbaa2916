// Package text fits names and others' text into messages for people.
package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Few lists as many names as a condition or an event has room for, and counts the rest.
func Few(names []string) string { return list(names, 3) }

// Several is Few for a terminal, which has more room.
func Several(names []string) string { return list(names, 5) }

// Many is Few for an event that has to be complete. The limit keeps it far below what the API server stores.
func Many(names []string) string { return list(names, 200) }

func list(names []string, most int) string {
	names = slices.Compact(slices.Clone(names))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Printable keeps text from adding lines to a report, or erasing them in a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
