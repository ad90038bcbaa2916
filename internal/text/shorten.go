package text

import "unicode/utf8"

// LongestMessage is the number of bytes that the message of a condition may take.
const LongestMessage = 399

const ellipsis = "…"

// ShortenName cuts a name down to limit characters. It cuts from the middle, because names tend to differ at their
// ends.
func ShortenName(name string, limit int) string {
	runes := []rune(name)
	if len(runes) <= limit {
		return name
	}
	return string(runes[:limit/2]) + ellipsis + string(runes[len(runes)-(limit-1)/2:])
}

// ShortenMessage cuts a message down to LongestMessage. It cuts from the middle, because a message begins with its
// cause and ends with its remedy. A command at the end stays whole even if that takes the message over the limit,
// because a part of a command is not safe to paste.
func ShortenMessage(message string) string {
	const shortestHead, shortestTail = 100, 130
	tail := max(shortestTail, len(CommandIn(message)))
	limit := max(LongestMessage, shortestHead+len(ellipsis)+tail)
	if len(message) <= limit {
		return message
	}
	headEnd := limit - len(ellipsis) - tail
	for !utf8.RuneStart(message[headEnd]) {
		headEnd--
	}
	tailStart := len(message) - tail
	for tailStart < len(message) && !utf8.RuneStart(message[tailStart]) {
		tailStart++
	}
	return message[:headEnd] + ellipsis + message[tailStart:]
}
