package text

import "regexp"

var command = regexp.MustCompile(`run: kubectl [-a-z0-9./=; ]{1,1000}$`)

// CommandIn returns the words "run: kubectl ..." with which a message ends, or "". Users paste that command, so it
// must not be cut or added to.
func CommandIn(message string) string { return command.FindString(message) }
