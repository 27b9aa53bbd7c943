package effect

import (
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// saved is what git commands earlier in the line will have put into a commit or a stash.
type saved struct {
	addedAll                  bool
	edits, untracked, ignored bool
	added, committed          []string // files and folders
	index                     bool     // what is staged today is committed
	stashed                   bool     // there is a new stash
	applied                   bool     // the working tree holds a stash's changes
}

// holds reports whether the change will be safe from a command that discards unstaged changes, and
// with staged the others too.
func (s saved) holds(change git.Change, staged bool) bool {
	covers := func(path string) bool { return proc.Within(change.Path, path) }
	return s.edits || s.index && !change.Unstaged || slices.ContainsFunc(s.committed, covers) ||
		!staged && (s.addedAll || !change.Unstaged || slices.ContainsFunc(s.added, covers))
}

func (g gitCall) save(name string, o options) {
	if !g.inRepo || o.has("--dry-run") || name == "add" && o.has("-n", "-N", "-p", "--intent-to-add", "--patch") {
		return
	}
	s := g.saved[g.repo.Root]
	switch action := first(o.operands); {
	case name == "add":
		s.addedAll = s.addedAll || o.has("-A", "--all") && action == "" || action != "" && g.target(action) == g.repo.Root
		s.added = append(s.added, g.named(o.operands)...)
		if action == "" && o.has("-u", "--update") {
			s.added = append(s.added, g.repo.Root)
		}
	case name == "commit" && action != "":
		s.committed = append(s.committed, g.named(o.operands)...)
	case name == "commit":
		s.index, s.committed, s.added = true, append(s.committed, s.added...), nil
		s.edits = s.edits || s.addedAll || o.has("-a", "--all")
		s.untracked = s.untracked || s.addedAll
	case action == "apply":
		s = saved{applied: true}
	case action == "pop":
		s = saved{}
	case action == "clear", action == "drop" && !s.applied:
		fresh := s.stashed && (len(g.changes()) > 0 || s.ignored || (s.untracked || s.addedAll) && len(g.untracked("--exclude-standard")) > 0)
		g.dropStashes(fresh)
	case action == "save", oneOf(action, "", "push") && len(o.operands) <= 1 && !o.has("-p", "--patch", "--staged"):
		s.stashed, s.edits = true, true
		s.ignored = s.ignored || o.has("-a", "--all")
		s.untracked = s.untracked || s.ignored || o.has("-u", "--include-untracked")
		if s.untracked {
			g.stashUntracked(s.ignored)
		}
	case action == "push", o.dashes == 0: // only some of the changes
		s.stashed = true
	}
	g.saved[g.repo.Root] = s
}

// dropStashes records the loss of today's stashes, or with fresh of one made earlier in the line.
func (g gitCall) dropStashes(fresh bool) {
	_, err := g.repo.CommonDir(g.ctx)
	if fresh || err != nil || len(g.repo.Stashes(g.ctx)) > 0 {
		g.emitInGitDir(DropStash, "")
	}
}

func (g gitCall) named(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = g.path(name)
	}
	return paths
}

// stashUntracked loses nothing, but may take away an agent's settings or a path with a rule.
func (g gitCall) stashUntracked(ignoredToo bool) {
	exclusion := "--exclude-standard"
	if ignoredToo {
		exclusion = "--exclude=node_modules/" // slow to list
	}
	for _, name := range g.untracked(exclusion) {
		g.touchPath(Move, filepath.Join(g.repo.Root, name))
	}
}
