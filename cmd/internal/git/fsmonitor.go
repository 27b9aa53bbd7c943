package git

import "context"

// WatchesFiles reports whether the repository has git's own file monitor switched on.
func (r Repo) WatchesFiles(ctx context.Context) bool {
	// All values, since every call from here ends the list with an empty one of its own.
	values, _ := r.Query(ctx, "config", "--type=bool-or-str", "--get-all", "core.fsmonitor")
	return values == "true\nfalse"
}
