package logging

import (
	"flag"
	"regexp"
	"strconv"
	"strings"
)

// MaxVerbosity is the highest log level. Above it client-go prints the bodies of requests, Secrets included.
const MaxVerbosity = 7

// level matches the value of -v, and each level in that of --vmodule.
var level = regexp.MustCompile(`\d+(,|$)`)

// CapVerbosity lowers the levels in klog's flag -v or --vmodule to MaxVerbosity, and reports whether any was higher.
// A higher level is not an error, because a takeover keeps CAPZ's flags.
func CapVerbosity(value flag.Value) (lowered bool) {
	capped := level.ReplaceAllStringFunc(value.String(), func(match string) string {
		digits := strings.TrimSuffix(match, ",")
		n, _ := strconv.Atoi(digits) // klog has parsed it.
		return strconv.Itoa(min(n, MaxVerbosity)) + match[len(digits):]
	})
	if capped == value.String() {
		return false
	}
	_ = value.Set(capped) // A lower number is as valid as the one that klog accepted.
	return true
}
