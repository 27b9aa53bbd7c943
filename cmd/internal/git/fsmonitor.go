package git

import (
	"context"
	"strings"
)

// MonitorShunsMounts reports whether git's own file monitor is switched on, but not for what it
// takes to be a network disk.
func (r Repo) MonitorShunsMounts(ctx context.Context) bool {
	// All values, since every call from here ends the list with a false one of its own.
	values, _ := r.Query(ctx, "config", "--type=bool-or-str", "--get-all", "core.fsmonitor")
	if !strings.HasSuffix(values, "true\nfalse") {
		return false
	}
	allowed, _ := r.Query(ctx, "config", "--type=bool", "fsmonitor.allowRemote")
	return allowed != "true"
}
