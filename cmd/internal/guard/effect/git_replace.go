package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// merge follows the commands that bring in another commit's files. A pull is judged as last fetched.
func (g gitCall) merge(name string, o options) {
	revisions := o.operands
	switch {
	case o.has("--abort", "--skip"):
		g.abort(name)
		return
	case o.has("--continue", "--quit", "--no-overwrite-ignore"), name == "revert":
		return
	case name == "pull" && len(revisions) > 1:
		revisions = []string{revisions[0] + "/" + revisions[1]}
	case name == "pull", len(revisions) == 0:
		revisions = []string{"@{upstream}"}
	}
	g.passedOn = append(g.passedOn, revisions...)
	for _, revision := range revisions {
		base, revision, isRange := strings.Cut(revision, "..")
		if !isRange {
			base, revision = base+"^", base
		}
		paths := g.inTheWay(revision)
		if len(paths) == 0 {
			continue
		}
		// A file that was untracked here since, and that the other side left alone, stays.
		since := []string{"--merge-base", "HEAD", revision}
		if name == "cherry-pick" {
			since = []string{base, revision}
		}
		brought := g.list(slices.Concat([]string{"diff-tree", "-r", "-z", "--name-only"}, since, []string{"--"})...)
		g.replaceIgnored(slices.DeleteFunc(paths, func(path string) bool {
			return !slices.Contains(brought, filepath.ToSlash(path[len(g.repo.Root)+1:]))
		}))
	}
}

// sparseCheckout removes the ignored files of the tracked folders that leave the cone.
func (g gitCall) sparseCheckout(o options) {
	if !oneOf(first(o.operands), "set", "init") || o.has("--no-cone") {
		return
	}
	cone := g.named(o.operands[1:])
	if o.has("--stdin") {
		cone = g.named(g.stdin.lines())
	}
	tracked := map[string]bool{}
	for _, name := range g.list("ls-files", "-z", "--full-name", "--", ":/") {
		for dir := filepath.Join(g.repo.Root, name); len(dir) > len(g.repo.Root); dir = filepath.Dir(dir) {
			tracked[dir] = true
		}
	}
	for _, name := range g.untracked("--ignored", "--exclude-standard", "--directory") {
		path := filepath.Join(g.repo.Root, name)
		for dir := filepath.Dir(path); len(dir) > len(g.repo.Root); dir = filepath.Dir(dir) {
			stays := func(kept string) bool { return !Known(kept) || proc.Within(dir, kept) || proc.Within(kept, dir) }
			if tracked[dir] && !slices.ContainsFunc(cone, stays) {
				g.touchPath(Remove, path)
				break
			}
		}
	}
}

// replaceUntracked removes the untracked and ignored files at paths that revision would fill.
func (g gitCall) replaceUntracked(revision string, pathspecs ...string) {
	g.touch(Remove, g.inTheWay(revision, pathspecs...)...)
}

// replaceIgnored follows a plain change of branch. Git stops for an untracked file that is in the
// way, but silently overwrites an ignored one.
func (g gitCall) replaceIgnored(inTheWay []string) {
	for _, path := range inTheWay {
		if _, err := g.repo.Query(g.ctx, "check-ignore", "--quiet", "--", path); err == nil {
			g.touchPath(Remove, path)
		}
	}
}

// inTheWay returns the files that revision tracks, and that are there without being tracked now.
func (g gitCall) inTheWay(revision string, pathspecs ...string) []string {
	if revision == "" || revision == "HEAD" || strings.HasPrefix(revision, "-") {
		return nil
	}
	query := []string{"diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=D", revision, "--"}
	names, _ := g.repo.List(g.ctx, append(query, pathspecs...)...) // fails for a revision that is not there yet
	var paths []string
	for _, name := range names {
		if path := filepath.Join(g.repo.Root, name); exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
