package losses

import (
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// InSharedRepository runs use on the project that holds the git folder of the linked worktree dir, if that
// folder has open losses from since on, such as a branch. q selects those.
func InSharedRepository(dir string, since time.Time, use func(client *project.Client, q Query) error) error {
	shared := git.SharedWith(dir)
	if shared == "" {
		return nil
	}
	holder, found := project.Find(shared)
	folder, inside := proc.Below(holder, shared)
	if !found || holder == dir {
		return nil
	}
	query := Query{Since: since}
	if inside && holder != shared {
		query.Scope = journal.Scope{Paths: []string{folder}}
	}
	return project.With(project.Open, holder, func(client *project.Client) error {
		account, err := ReadLosses(client, query)
		if err != nil || len(account.Losses()) == 0 {
			return err
		}
		return use(client, query)
	})
}
