// Package version says which build of capaz is running.
package version

import (
	"runtime/debug"
	"strings"
)

// The Makefile sets these through the linker.
var release, commit string

const unreleased = "v2.0.0-dev"

// String returns the release, such as "v2.1.0", or for any other build a
// pre-release version that ends in the commit, if that is known.
func String() string {
	if release != "" {
		return release
	}
	if commit != "" {
		return unreleased + "+" + commit
	}
	// `go install` records the module's version.
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version
	}
	return unreleased
}
