package losses

import (
	"path/filepath"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// InSharedRepository returns the project that holds the git folder of the linked worktree dir, if
// there are recent open losses in that folder, such as a branch. Otherwise it returns "".
func InSharedRepository(dir string) string {
	shared := git.SharedWith(dir)
	if shared == "" {
		return ""
	}
	holder, found := project.Find(shared)
	folder, err := filepath.Rel(holder, shared)
	if !found || holder == dir || err != nil {
		return ""
	}
	query, projects := Query{Since: time.Now().Add(-Recent)}, Projects{}
	if folder != "." {
		query.Scope = journal.Scope{Paths: []string{filepath.ToSlash(folder)}}
	}
	defer func() { _ = projects.Close() }() // it was only read
	if client, _ := projects.Get(holder); client != nil {
		if account, err := ReadLosses(client, query); err == nil && len(account.Losses()) > 0 {
			return holder
		}
	}
	return ""
}
