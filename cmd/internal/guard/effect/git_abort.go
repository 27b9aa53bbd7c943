package effect

import (
	"path/filepath"
	"slices"
	"strings"
)

// underWay returns the ref to the commit that an unfinished merge, cherry-pick or revert brings in, or "".
func (g gitCall) underWay() string {
	for _, head := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if g.resolve(head) != "" {
			return head
		}
	}
	return ""
}

// abort follows --abort and --skip. A rebase resets every file, and the others only those that they changed.
func (g gitCall) abort(name string) {
	if name != "rebase" {
		if theirs := g.underWay(); theirs != "" {
			g.dropResolutions(theirs, false)
		}
		return
	}
	dir, _ := g.repo.Query(g.ctx, "rev-parse", "--absolute-git-dir") // the command would fail too
	if exists(filepath.Join(dir, "rebase-merge")) || exists(filepath.Join(dir, "rebase-apply")) {
		g.dropResolutions("REBASE_HEAD", true)
	}
}

// dropResolutions removes the files that someone has changed since git merged them, and that are
// neither side's version. With unstagedToo, so go the edits to files that the merge left alone.
func (g gitCall) dropResolutions(theirs string, unstagedToo bool) {
	const merged = "AUTO_MERGE" // the tree that git wrote, with its conflict markers
	differing, err := g.repo.List(g.ctx, "diff-index", "--cached", "-z", "--name-only", merged, "--")
	if err != nil { // before git 2.34 there is none, and only the markers tell
		differing = g.list("diff-index", "--cached", "-z", "--name-only", "--diff-filter=U", "HEAD", "--")
	}
	for _, change := range g.changes() {
		name := filepath.ToSlash(change.Path[len(g.repo.Root)+1:])
		if atRisk := slices.Contains(differing, name) || unstagedToo && change.Unstaged; !atRisk || !exists(change.Path) {
			continue
		}
		content := withoutLineEnds(g.content(change.Path).text())
		isVersion := func(revision string) bool {
			blob, err := g.repo.Query(g.ctx, "cat-file", "blob", revision+":"+name)
			return err == nil && withoutLineEnds(blob) == content
		}
		// A file that is too large to compare is resolved by taking a side, and not by hand.
		untouched := !Known(content) || err != nil && strings.Contains(content, "<<<<<<< ")
		if !untouched && !slices.ContainsFunc([]string{merged, "HEAD", theirs}, isVersion) {
			g.touchPath(Remove, change.Path)
		}
	}
}

// withoutLineEnds lets a file be compared with a blob where git converts line ends, as on Windows.
func withoutLineEnds(text string) string {
	return strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}
