package text

import "regexp"

// The pattern does not count characters, because its compiled form would have a step for each one.
var command = regexp.MustCompile(`run: kubectl [-a-z0-9./=; ]+$`)

const maxCommandLength = len("run: kubectl ") + 1000

// CommandIn returns the words "run: kubectl ..." with which a message ends, or "". Users paste that command, so it
// must not be cut or added to.
func CommandIn(message string) string {
	return command.FindString(message[max(0, len(message)-maxCommandLength):])
}
