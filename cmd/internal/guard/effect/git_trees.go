package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

func (g gitCall) worktree(action, name, destination string) {
	switch {
	case name == "":
	case action == "add":
		g.made[g.path(name)] = true
	case action == "move":
		g.transfer("mv", options{operands: []string{name, destination}})
	case action == "remove":
		dirs, err := g.repo.Worktrees(g.ctx)
		g.checkFailure(err)
		for _, dir := range after(dirs, 1) { // git never removes the main one
			// Git also takes the end of a worktree's path for its name.
			if proc.Physical(dir) == g.target(name) || strings.HasSuffix(filepath.ToSlash(dir), "/"+name) {
				g.touchPath(Remove, proc.Physical(dir))
				g.dropCommits(g.in(dir).resolve("HEAD"))
			}
		}
	}
}

// in returns the same call for the working tree at dir.
func (g gitCall) in(dir string) gitCall {
	g.repo, g.inRepo = git.Find(dir)
	g.dir = dir
	return g
}

// submodules returns a call for each matching submodule that is checked out.
func (g gitCall) submodules(pathspecs []string) []gitCall {
	if len(pathspecs) == 0 {
		pathspecs = []string{":/"}
	}
	var modules []gitCall
	for _, entry := range g.list(append([]string{"ls-files", "-z", "--stage", "--"}, pathspecs...)...) {
		if _, dir, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") && exists(g.path(dir+"/.git")) {
			modules = append(modules, g.in(g.path(dir)))
		}
	}
	return modules
}

func (g gitCall) entersSubmodules(o options) bool {
	return exists(filepath.Join(g.repo.Root, ".gitmodules")) && !o.has("--no-recurse-submodules") &&
		(o.has("--recurse-submodules") || oneOf(strings.ToLower(g.setting("submodule.recurse")), "true", "yes", "on", "1"))
}

func (g gitCall) submodule(args []string, o options) {
	action, pathspecs, forced := first(o.operands), after(o.operands, 1), o.has("-f", "--force")
	switch {
	case action == "deinit":
		g.removeSubmodules(forced, pathspecs)
	case action == "update" && forced:
		for _, module := range g.submodules(pathspecs) {
			module.recurses = o.has("--recursive")
			module.revert(true)
		}
	case action == "foreach":
		own := parseLeadingOptions(args[slices.Index(args, action)+1:], "")
		for _, module := range g.submodules(nil) {
			module.bash(strings.Join(own.operands, " "), nil)
			if own.has("--recursive") {
				module.submodule(args, o)
			}
		}
	}
}

// removeSubmodules empties their folders. Unforced, git stops for edits, but not for ignored files.
func (g gitCall) removeSubmodules(forced bool, pathspecs []string) {
	for _, module := range g.submodules(pathspecs) {
		if forced {
			g.touchPath(Remove, module.dir)
		} else {
			module.touch(Remove, module.untracked("--ignored", "--exclude-standard", "--directory")...)
		}
	}
}
