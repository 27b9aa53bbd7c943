package git

import (
	"path/filepath"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// OwnPart returns the repository that holds dir if project is a folder of many, such as ~/code,
// and otherwise project. A repository's submodules and inner worktrees are a part of it.
func OwnPart(project, dir string) string {
	own := project
	for repo, found := Find(dir); found && proc.Within(repo.Root, project); repo, found = Find(filepath.Dir(own)) {
		own = repo.Root
		if own == project {
			break
		}
	}
	return own
}
