// Package version says which build this is.
package version

import "runtime/debug"

// stamped is set for a release, with -ldflags "-X hookonce/internal/version.stamped=v1.2.3".
var stamped string

// String is the release's version, or else what the Go tool recorded of the source.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamped == "" {
		return info.Main.Version
	}
	return stamped
}
