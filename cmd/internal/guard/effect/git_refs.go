package effect

import (
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// dropRefs handles the commands that delete or replace branches and tags, or the reflog that holds the stashes.
func (g gitCall) dropRefs(name string, o options) {
	namesStash := slices.ContainsFunc(o.operands, func(ref string) bool { return strings.HasPrefix(strings.TrimPrefix(ref, "refs/"), "stash") })
	deletes, forced := o.has("-d", "-D", "--delete"), o.has("-f", "-D", "--force")
	switch {
	case o.has("-n", "--dry-run"), name == "branch" && o.has("-r", "--remotes"):
	case name == "branch" && deletes && forced:
		g.dropNames("refs/heads/", o.operands...)
	case name == "branch" && o.has("-M"):
		g.passedOn = append(g.passedOn, first(o.operands[:max(len(o.operands)-1, 0)]), "HEAD")
		g.dropNames("refs/heads/", last(o.operands))
	case name == "tag" && deletes:
		g.dropNames("refs/tags/", o.operands...)
	case name == "tag":
		g.passedOn = append(g.passedOn, after(o.operands, 1)...)
		if forced {
			g.dropNames("refs/tags/", first(o.operands))
		}
	case name == "update-ref" && deletes && namesStash,
		name == "reflog" && oneOf(first(o.operands), "expire", "delete", "drop") &&
			(namesStash || o.has("--all") && oneOf(o.value("--expire"), "now", "all")):
		g.dropStashes(false)
	case name == "update-ref" && deletes && oneOf(first(after(strings.Split(first(o.operands), "/"), 1)), "heads", "tags"):
		g.dropNames("", first(o.operands))
	}
}

func (g gitCall) dropNames(prefix string, names ...string) {
	for _, name := range names {
		g.dropped = append(g.dropped, prefix+name)
	}
	for _, name := range names {
		g.dropCommits(g.resolve(prefix + name))
	}
}

// dropCommits records the loss of the commit tip, unless a ref that stays leads to it, or a
// worktree has been at it. A worktree's reflog goes with the worktree.
func (g gitCall) dropCommits(tip string) {
	if tip == "" {
		return
	}
	query := []string{"rev-list", "-n1", tip, "--not"}
	for _, revision := range g.passedOn {
		if commit := g.resolve(revision); commit != "" {
			query = append(query, commit)
		}
	}
	for _, kind := range []string{"heads", "tags", "remotes"} {
		for _, ref := range g.dropped {
			query = append(query, "--exclude="+ref)
		}
		query = append(query, "--glob=refs/"+kind)
	}
	if len(g.list(append(query, "--")...)) == 0 {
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
