package effect

import (
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// dropRefs handles the commands that delete branches, or the reflog that holds the stashes.
func (g gitCall) dropRefs(name string, o options) {
	namesStash := slices.ContainsFunc(o.operands, func(ref string) bool { return strings.HasPrefix(strings.TrimPrefix(ref, "refs/"), "stash") })
	switch {
	case o.has("-n", "--dry-run"):
	case name == "branch" && !o.has("-r", "--remotes") && (o.has("-D") || o.has("-d", "--delete") && o.has("-f", "--force")):
		for _, branch := range o.operands {
			g.dropCommits(g.resolve("refs/heads/"+branch), o.operands)
		}
	case name == "update-ref" && o.has("-d") && namesStash,
		name == "reflog" && oneOf(first(o.operands), "expire", "delete", "drop") &&
			(namesStash || o.has("--all") && oneOf(o.value("--expire"), "now", "all")):
		g.dropStashes(false)
	}
}

// dropCommits records the loss of the commit tip, unless a ref other than the deleted branches
// leads to it, or a worktree has been at it. A worktree's reflog goes with the worktree.
func (g gitCall) dropCommits(tip string, deleted []string) {
	if tip == "" {
		return
	}
	query := []string{"rev-list", "-n1", tip, "--not"}
	for _, revision := range g.passedOn {
		if commit := g.resolve(revision); commit != "" {
			query = append(query, commit)
		}
	}
	for _, branch := range deleted {
		query = append(query, "--exclude="+branch)
	}
	if len(g.list(append(query, "--branches", "--tags", "--remotes", "--")...)) == 0 {
		return
	}
	dirs, _ := g.repo.Worktrees(g.ctx) // git has just answered
	for _, dir := range dirs {
		tree := g.in(dir)
		removes := func(e Effect) bool { return e.Kind == Remove && proc.Within(dir, e.Path) }
		if tree.repo.Root != dir || slices.ContainsFunc(g.effects, removes) {
			continue
		}
		if visited, _ := tree.repo.Query(g.ctx, "rev-list", "--walk-reflogs", "HEAD", "--"); strings.Contains(visited, tip) {
			return
		}
	}
	g.emitInGitDir(DropCommits, "")
}
