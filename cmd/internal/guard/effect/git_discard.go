package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/journal"
)

// discard handles the git commands that throw away what the working tree holds.
func (g gitCall) discard(name string, args []string) {
	o := parseOptions(args, "-b -B -c -C -e -s --orphan --exclude --source --pathspec-from-file")
	forced := o.has("-f", "--force", "--discard-changes")
	if file := o.value("--pathspec-from-file"); file != "" {
		o.operands = append(o.operands, g.content(file).lines()...)
	}
	switch {
	case o.has("-p", "--patch", "--dry-run"), o.has("-n") && name != "submodule":
	case name == "clean":
		g.clean(o)
	case name == "worktree":
		g.worktree(first(o.operands), first(after(o.operands, 1)), last(o.operands))
	case name == "submodule":
		g.submodule(args, o)
	case name == "reset" && o.has("--hard"), name == "read-tree" && o.has("--reset") && o.has("-u"):
		g.revert(true)
		g.replaceUntracked(first(o.operands))
	case name == "switch" && forced:
		g.revert(true)
		g.replaceUntracked(last(o.operands))
	case name == "switch" && !o.has("--no-overwrite-ignore"):
		g.replaceIgnored(last(o.operands))
	case name == "checkout":
		g.checkout(o, forced)
	case name == "checkout-index" && forced:
		g.revert(false, o.operands...)
	case len(o.operands) == 0:
	case name == "restore" && !o.has("--ours", "--theirs") && (o.has("-W", "--worktree") || !o.has("-S", "--staged")):
		g.revert(o.has("-S", "--staged", "-s", "--source"), o.operands...)
		g.replaceUntracked(o.value("-s", "--source"), o.operands...)
		g.touch(Modify, o.operands...)
	case name == "rm" && !o.has("--cached"):
		if forced { // otherwise git refuses to remove a file with changes
			g.revert(true, o.operands...)
		}
		tracked, _ := g.repo.List(g.ctx, append([]string{"ls-files", "-z", "--"}, o.operands...)...) // git rm would fail too
		g.touch(Move, tracked...)
	}
	if s := g.saved[g.repo.Root]; name == "reset" || name == "restore" && o.has("-S", "--staged") {
		s.added, s.addedAll = nil, false
		g.saved[g.repo.Root] = s
	}
}

func (g gitCall) changes(pathspecs ...string) []git.Change {
	changes, _ := g.repo.Changes(g.ctx, pathspecs...) // the command would fail too
	return changes
}

// revert discards the unstaged changes to matching files, and with staged the others too.
func (g gitCall) revert(staged bool, pathspecs ...string) {
	s := g.saved[g.repo.Root]
	if staged && s.addedAll && !s.untracked && len(pathspecs) == 0 { // once added, new files go too
		for _, name := range g.untracked("--exclude-standard") {
			g.touchPath(Remove, filepath.Join(g.repo.Root, name))
		}
	}
	for _, change := range g.changes(pathspecs...) {
		if !s.holds(change, staged) && exists(change.Path) {
			g.touchPath(Remove, change.Path)
		}
	}
}

// replaceUntracked removes the untracked and ignored files at paths that revision would fill.
func (g gitCall) replaceUntracked(revision string, pathspecs ...string) {
	g.touch(Remove, g.inTheWay(revision, pathspecs...)...)
}

// replaceIgnored follows a plain change of branch. Git stops for an untracked file that is in the
// way, but silently overwrites an ignored one.
func (g gitCall) replaceIgnored(revision string) {
	for _, path := range g.inTheWay(revision) {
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

func (g gitCall) checkout(o options, forced bool) {
	var revision string
	paths := o.operands
	if o.dashes > 0 || o.dashes < 0 && len(paths) > 0 && (o.has("-b", "-B", "--orphan") || g.isRevision(paths[0])) {
		revision, paths = paths[0], paths[1:]
	}
	switch {
	case o.has("--ours", "--theirs"): // settles a conflict, both sides of which git holds
	case len(paths) > 0:
		g.revert(revision != "", paths...)
		g.replaceUntracked(revision, paths...)
		g.touch(Modify, paths...)
	case forced:
		g.revert(true)
		g.replaceUntracked(revision)
	case !o.has("--no-overwrite-ignore"):
		g.replaceIgnored(revision)
	}
}

func (g gitCall) isRevision(word string) bool {
	if word == "-" || !exists(g.path(word)) && !strings.ContainsAny(word, "*?[:") {
		return true
	}
	_, err := g.repo.Query(g.ctx, "rev-parse", "--verify", "--quiet", word+"^{commit}")
	return err == nil
}

func (g gitCall) clean(o options) {
	force := len(o.values("-f", "--force"))
	if force == 0 && !o.has("-i", "--interactive") && !oneOf(strings.ToLower(g.setting("clean.requireForce")), "false", "no", "off", "0") {
		return
	}
	s := g.saved[g.repo.Root]
	query := []string{"ls-files", "-z", "--others"}
	switch {
	case s.ignored, s.untracked && !o.has("-x", "-X"):
		return
	case o.has("-X"), s.untracked:
		query = append(query, "--ignored", "--exclude-standard")
	case o.has("-x"):
		query = append(query, "--exclude=node_modules/") // rebuildable, and slow to list
	default:
		query = append(query, "--exclude-standard")
	}
	for _, pattern := range o.values("-e", "--exclude") {
		query = append(query, "--exclude="+pattern)
	}
	entersFolders := o.has("-d") || len(o.operands) > 0
	if !entersFolders {
		query = append(query, "--directory")
	}
	names, _ := g.repo.List(g.ctx, slices.Concat(query, []string{"--"}, o.operands)...) // git clean would fail too
	dir := Physical(g.dir)
	for _, name := range names {
		// A slash marks a folder that was not entered, or a nested repository, which takes -ff.
		if !journal.Rebuildable(name) && (!strings.HasSuffix(name, "/") || entersFolders && force > 1) {
			g.touchPath(Remove, filepath.Join(dir, name))
		}
	}
}

func (g gitCall) worktree(action, name, destination string) {
	switch {
	case name == "":
	case action == "add":
		g.made[g.path(name)] = true
	case action == "move":
		g.transfer("mv", options{operands: []string{name, destination}})
	case action == "remove":
		listing, _ := g.repo.Query(g.ctx, "worktree", "list", "--porcelain") // git worktree remove would fail too
		for line := range strings.SplitSeq(listing, "\n") {
			dir, ok := strings.CutPrefix(line, "worktree ")
			// Git also takes the end of a worktree's path for its name, and never removes the main one.
			named := ok && (Physical(dir) == g.target(name) || strings.HasSuffix(dir, "/"+name))
			if named && !isRealDir(filepath.Join(dir, ".git")) {
				g.touchPath(Remove, Physical(dir))
			}
		}
	}
}

func (g gitCall) submodule(args []string, o options) {
	action, pathspecs := first(o.operands), after(o.operands, 1)
	if action == "foreach" {
		pathspecs = nil
	} else if action != "deinit" || !o.has("-f", "--force") {
		return
	}
	entries, _ := g.repo.List(g.ctx, append([]string{"ls-files", "-z", "--stage", "--"}, pathspecs...)...)
	for _, entry := range entries {
		_, dir, _ := strings.Cut(entry, "\t")
		switch inner := g.call; {
		case !strings.HasPrefix(entry, "160000 ") || !exists(g.path(dir+"/.git")):
		case action == "deinit":
			g.touch(Remove, dir)
		default:
			inner.dir = g.path(dir)
			inner.bash(strings.Join(parseLeadingOptions(args[slices.Index(args, action)+1:], "").operands, " "), nil)
		}
	}
}
