package effect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal/class"
)

// discard handles the git commands that throw away what the working tree holds.
func (g gitCall) discard(name string, args []string) {
	o := parseOptions(args, "-b -B -c -C -e -s --orphan --exclude --source --pathspec-from-file")
	switch name { // their options mean other things
	case "merge", "rebase", "cherry-pick", "revert", "pull":
		g.merge(name, parseOptions(args, "-m -F -s -X --message --strategy --strategy-option --onto"))
		return
	case "branch", "tag", "reflog", "update-ref":
		g.dropRefs(name, parseOptions(args, map[string]string{"tag": "-m -F -u"}[name]))
		return
	}
	g.recurses = oneOf(name, "reset", "read-tree", "switch", "checkout", "restore") && g.entersSubmodules(o)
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
	case name == "sparse-checkout":
		g.sparseCheckout(o)
	case name == "filter-repo" && forced && !o.has("--analyze"): // unforced, it works only in a fresh clone
		g.revert(true)
		g.emitInGitDir(Remove, "objects")
	case name == "reset" && o.has("--merge", "--keep"):
		g.replaceIgnored(g.inTheWay(first(o.operands)))
		if o.has("--merge") {
			g.dropStaged()
		}
	case name == "reset" && o.has("--hard"), name == "read-tree" && o.has("--reset") && o.has("-u"):
		g.revert(true)
		g.replaceUntracked(first(o.operands))
	case name == "switch" && forced:
		g.revert(true)
		g.replaceUntracked(last(o.operands))
	case name == "switch" && !o.has("--no-overwrite-ignore"):
		g.replaceIgnored(g.inTheWay(last(o.operands)))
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
		g.touch(Move, g.list(append([]string{"ls-files", "-z", "--"}, o.operands...)...)...)
		g.removeSubmodules(forced, o.operands)
	}
	if s := g.saved[g.repo.Root]; name == "reset" || name == "restore" && o.has("-S", "--staged") {
		s.added, s.addedAll = nil, false
		g.saved[g.repo.Root] = s
	}
}

func (g gitCall) changes(pathspecs ...string) []git.Change {
	changes, err := g.repo.Changes(g.ctx, pathspecs...)
	g.checkFailure(err)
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
	if g.recurses {
		for _, module := range g.submodules(pathspecs) {
			module.revert(true)
		}
	}
}

// dropStaged follows reset --merge, which discards staged changes and stops at any on top of them.
func (g gitCall) dropStaged() {
	if theirs := g.underWay(); theirs != "" { // what is staged is that commit's
		g.dropResolutions(theirs, false)
		return
	}
	s := g.saved[g.repo.Root]
	for _, change := range g.changes() {
		if s.holds(change, false) && !s.holds(change, true) && exists(change.Path) {
			g.touchPath(Remove, change.Path)
		}
	}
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
		g.replaceIgnored(g.inTheWay(revision))
	}
}

func (g gitCall) isRevision(word string) bool {
	if word == "-" || !exists(g.path(word)) && !strings.ContainsAny(word, "*?[:") {
		return true
	}
	return g.resolve(word) != ""
}

// resolve returns the commit that revision names, or "".
func (g gitCall) resolve(revision string) string {
	commit, _ := g.repo.Query(g.ctx, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	return commit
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
		query = append(query, "--exclude=node_modules/") // generated, and slow to list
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
	names := g.list(slices.Concat(query, []string{"--"}, o.operands)...)
	dir := proc.Physical(g.dir)
	for _, name := range names {
		// A slash marks a folder that was not entered, or a nested repository, which takes -ff.
		if !class.Generated(name) && (!strings.HasSuffix(name, "/") || entersFolders && force > 1) {
			g.touchPath(Remove, filepath.Join(dir, name))
		}
	}
	if !entersFolders || force < 2 {
		return
	}
	// An archive hides its files from git under the name .git, so only its folder is listed.
	for _, name := range g.list(slices.Concat(query, []string{"--directory", "--"}, o.operands)...) {
		if path := filepath.Join(dir, name); git.IsArchive(path) {
			g.touchPath(Remove, path)
		}
	}
}
