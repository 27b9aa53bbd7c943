package cli

import (
	"runtime/debug"
	"strings"
)

// version is the tag or commit that the go command found in git.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.0.0-unknown"
}
