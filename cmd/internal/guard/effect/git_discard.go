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
	case "merge", "rebase", "cherry-pick", "pull":
		g.merge(name, parseOptions(args, "-m -F -s -X --message --strategy --strategy-option --onto"))
		return
	case "branch", "reflog", "update-ref":
		g.dropRefs(name, parseOptions(args, ""))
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
	for _, head := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if g.resolve(head) != "" {
			return // what is staged is that commit's, as for merge --abort
		}
	}
	s := g.saved[g.repo.Root]
	for _, change := range g.changes() {
		if s.holds(change, false) && !s.holds(change, true) && exists(change.Path) {
			g.touchPath(Remove, change.Path)
		}
	}
}

// merge follows the commands that bring in another commit's files. A pull is judged as last fetched.
func (g gitCall) merge(name string, o options) {
	revisions := o.operands
	switch {
	case o.has("--abort", "--continue", "--skip", "--quit", "--no-overwrite-ignore"):
		return
	case name == "pull" && len(revisions) > 1:
		revisions = []string{revisions[0] + "/" + revisions[1]}
	case name == "pull", len(revisions) == 0:
		revisions = []string{"@{upstream}"}
	}
	for _, revision := range revisions {
		paths := g.inTheWay(revision)
		if len(paths) == 0 {
			continue
		}
		// A file that was untracked here since, and that the other side left alone, stays.
		since := []string{"--merge-base", "HEAD", revision}
		if name == "cherry-pick" {
			since = []string{revision + "^", revision}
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
	dir := Physical(g.dir)
	for _, name := range names {
		// A slash marks a folder that was not entered, or a nested repository, which takes -ff.
		if !class.Generated(name) && (!strings.HasSuffix(name, "/") || entersFolders && force > 1) {
			g.touchPath(Remove, filepath.Join(dir, name))
		}
	}
}
