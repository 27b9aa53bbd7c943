package project

import (
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// gitHasDropped reports whether p is a linked worktree with a private copy, which its repository no
// longer lists, here or in a place that it has been moved to. One that is only deleted stays listed.
func (s *survey) gitHasDropped(p Project) bool {
	if !p.Worktree || p.Away || p.Checkpoint.IsZero() {
		return false
	}
	listed, known := git.ListedWorktrees(p.record.git)
	return known && !slices.ContainsFunc(listed, func(dir string) bool {
		owner, _ := s.recordOf(dir)
		return dir == p.Dir || owner.name == p.record.name
	})
}

// sharesRepository reports whether p is a linked worktree of c's repository, whose disk therefore answers.
func (c *Client) sharesRepository(p Project) bool {
	return p.Worktree && (p.record.git == c.project.git || proc.Within(p.record.git, c.Dir))
}

// RemovedWorktrees returns the worktrees that git has removed, and that still have a private copy.
func RemovedWorktrees() (dirs []string) {
	s := look()
	for _, p := range Stored() {
		if p.Worktree && s.asItIs(p).Gone && s.gitHasDropped(p) {
			dirs = append(dirs, p.Dir)
		}
	}
	return dirs
}
