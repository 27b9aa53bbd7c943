package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// listing returns the file names that ls-files or diff --name-only prints.
func (g gitCall) listing(name string, o options) string {
	if !g.inRepo {
		return unknown
	}
	query, end := []string{"ls-files", "-z"}, "\n"
	for _, given := range o.given {
		switch {
		case given.name == "-z":
			end = "\x00"
		case name == "diff" && given.name == "--name-only" && len(o.given) == 1 && (len(o.operands) == 0 || slices.Equal(o.operands, []string{"HEAD"})):
			return printedLines(g.changedNames(g.repo.Root))
		case name == "ls-files" && oneOf(given.name, "-m", "--modified") && len(o.given) == 1:
			return printedLines(g.changedNames(proc.Physical(g.dir), o.operands...))
		case name == "ls-files" && oneOf(given.name, "-o", "-i", "-c", "--others", "--ignored", "--cached", "--exclude-standard", "--directory"):
			query = append(query, given.name)
		default:
			return unknown
		}
	}
	names, err := g.repo.List(g.ctx, slices.Concat(query, []string{"--"}, o.operands)...)
	if err != nil || name == "diff" {
		return unknown
	}
	return strings.Join(append(names, ""), end)
}

// changedNames returns the changed files under dir, relative to it.
func (g gitCall) changedNames(dir string, pathspecs ...string) []string {
	var names []string
	for _, change := range g.changes(pathspecs...) {
		if name, ok := strings.CutPrefix(change.Path, dir+string(filepath.Separator)); ok {
			names = append(names, name)
		}
	}
	return names
}

// status returns what `git status --porcelain` prints, with every change shown as an edit.
func (g gitCall) status(o options) string {
	if !g.inRepo || len(o.given) != 1 || !o.has("-s", "--short", "--porcelain") || o.value("--porcelain") == "v2" || len(o.operands) > 0 {
		return unknown
	}
	var lines []string
	for _, name := range g.changedNames(g.repo.Root) {
		lines = append(lines, " M "+name)
	}
	for _, name := range g.untracked("--exclude-standard", "--directory", "--no-empty-directory") {
		lines = append(lines, "?? "+name)
	}
	return printedLines(lines)
}

// untracked lists the whole working tree's untracked files, relative to its top.
func (g gitCall) untracked(flags ...string) []string {
	query := slices.Concat([]string{"ls-files", "-z", "--others", "--full-name"}, flags, []string{"--", ":/"})
	names, _ := g.repo.List(g.ctx, query...) // the command would fail too
	return names
}

// listsNames reports whether a git command does nothing but list worktrees, branches or tags.
func listsNames(name string, args []string) bool {
	o := parseOptions(args, "")
	if name == "worktree" {
		return slices.Equal(o.operands, []string{"list"}) && o.only("--porcelain")
	}
	return oneOf(name, "branch", "tag") && o.only("-l", "--list") && (len(args) == 0 || len(o.given) > 0)
}

// names returns what a command prints of which listsNames holds.
func (g gitCall) names(name string, args []string) string {
	if !g.inRepo || !Known(strings.Join(args, "")) {
		return unknown
	}
	listing, _ := g.repo.Query(g.ctx, append([]string{name}, args...)...) // the command would fail too
	return listing + "\n"
}
