package cli

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// explainWorktrees accounts for what git worktree did, or failed to do, because of the run.
func (a *app) explainWorktrees(before git.Layout, spec sandbox.Spec) {
	if before.Shared == "" {
		return
	}
	for _, worktree := range before.Worktrees {
		linked := !proc.Within(before.Shared, worktree)
		if _, err := os.Lstat(worktree + "/.git"); linked && os.IsNotExist(err) && slices.Contains(spec.Run.Folders, worktree) {
			name := text.Quote(worktree)
			fmt.Fprintf(a.stderr, "keepfs: removing the worktree %s emptied it, then failed: a protected folder cannot be removed (EBUSY, unless the sandbox refuses first).\n"+
				"  If it should go for good, with all that was kept of it: keepfs -C %s prune --remove-archive && rmdir %s\n", name, name, name)
		}
	}

	after, _ := git.FindLayout(spec.Run.Folders[0])
	for _, worktree := range after.Worktrees {
		if _, protected := folderOf(worktree, spec.Run); !protected && !slices.Contains(before.Worktrees, worktree) {
			fmt.Fprintf(a.stderr, "keepfs: the worktree %s was made during the run, and so was not protected. The next run protects it.\n", text.Quote(worktree))
		}
	}

	if spec.Sandbox == sandbox.Off {
		return
	}
	for _, name := range refusedWorktrees(before.Shared, spec.Run) {
		fmt.Fprintf(a.stderr, "keepfs: git could not add the worktree %s: the sandbox refuses a new folder beside the project.\n"+
			"  Add it before keepfs run, which then protects it, or put it inside the project.\n", text.Quote(name))
	}
}

// folderOf returns the protected folder that holds dir.
func folderOf(dir string, run journal.Run) (string, bool) {
	for _, folder := range run.Folders {
		if proc.Within(dir, folder) {
			return folder, true
		}
	}
	return "", false
}

// refusedWorktrees names the worktrees whose folder git could not create during the run. Git writes
// worktrees/NAME/locked before it creates the folder, and worktrees/NAME/gitdir right after.
func refusedWorktrees(shared string, run journal.Run) []string {
	folder, protected := folderOf(shared, run)
	if !protected {
		return nil
	}
	client, err := daemon.Open(folder)
	if err != nil {
		return nil // the report says what is wrong
	}
	defer func() { _ = client.Close() }()
	records, _ := filepath.Rel(folder, shared+"/worktrees")
	created, _ := client.Entries(journal.Query{Scope: journal.Scope{Paths: []string{records}}, Since: run.Time})

	var names []string
	for _, entry := range created {
		if entry.Op != journal.Create {
			continue
		}
		name := path.Base(path.Dir(entry.Path))
		switch path.Base(entry.Path) {
		case "locked":
			if _, err := os.Lstat(filepath.Join(shared, "worktrees", name)); err != nil && !slices.Contains(names, name) {
				names = append(names, name)
			}
		case "gitdir":
			names = slices.DeleteFunc(names, func(other string) bool { return other == name })
		}
	}
	return names
}
