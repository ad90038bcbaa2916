package text

import (
	"strings"
	"unicode"
)

// longestLine is the number of characters that OneLine keeps.
const longestLine = 600

// Printable replaces each unprintable character with a space, so that text can neither add lines to a report nor
// erase them in a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// OneLine makes one printable line of any text, with single spaces, and cuts off the end of a very long one.
func OneLine(text string) string {
	line := []rune(strings.Join(strings.Fields(Printable(text)), " "))
	if len(line) > longestLine {
		return string(line[:longestLine]) + "..."
	}
	return string(line)
}
