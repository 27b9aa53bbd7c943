package run

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// explainWorktrees accounts for what git worktree did, or failed to do, because of the run.
func (r *Run) explainWorktrees() {
	before, spec := r.folders.layout, r.spec
	if before.Shared == "" {
		return
	}
	for _, worktree := range before.Worktrees {
		linked := !proc.Within(before.Shared, worktree)
		if _, err := os.Lstat(worktree + "/.git"); linked && os.IsNotExist(err) && slices.Contains(spec.Protected, worktree) && proc.IsDir(worktree) {
			name := text.Quote(worktree)
			fmt.Fprintf(r.Stderr, "keepfs: removing the worktree %s emptied it, then failed: a protected folder cannot be removed (EBUSY, unless the sandbox refuses first).\n"+
				"  If it should go for good, with all that was kept of it: keepfs -C %s prune --remove-archive && rmdir %s\n", name, name, name)
		}
	}

	after, _ := git.FindLayout(spec.Protected[0])
	for _, worktree := range after.Worktrees {
		if !proc.WithinAny(worktree, r.folders.projects) && !slices.Contains(before.Worktrees, worktree) {
			fmt.Fprintf(r.Stderr, "keepfs: the worktree %s was made during the run, and so only an agent's hooks can have protected it. The next run protects it.\n", text.Quote(worktree))
		}
	}

	if spec.Sandbox == sandbox.Off {
		return
	}
	for _, name := range refusedWorktrees(before.Shared, spec) {
		fmt.Fprintf(r.Stderr, "keepfs: git could not add the worktree %s: the sandbox refuses a new folder beside the project.\n"+
			"  Add it before keepfs run, which then protects it, or put it inside the project.\n", text.Quote(name))
	}
}

// refusedWorktrees names the worktrees whose folder git could not create during the run. Git writes
// worktrees/NAME/locked before it creates the folder, and worktrees/NAME/gitdir right after.
func refusedWorktrees(shared string, spec sandbox.Spec) []string {
	mount, mounted := proc.KeepfsMount(shared)
	if !mounted {
		return nil
	}
	var entries []journal.Entry
	_ = project.With(project.Open, mount.Dir, func(client *project.Client) (err error) { // the report says what is wrong
		entries, err = client.Entries(journal.Query{Scope: journal.Scope{Paths: []string{proc.Relative(mount.Dir, shared+"/worktrees")}}, Since: spec.Run.Time})
		return err
	})

	var begun, made []string
	for _, entry := range entries {
		switch name := path.Base(path.Dir(entry.Path)); path.Base(entry.Path) {
		case "locked":
			begun = append(begun, name)
		case "gitdir":
			made = append(made, name)
		}
	}
	slices.Sort(begun)
	return slices.DeleteFunc(slices.Compact(begun), func(name string) bool {
		return slices.Contains(made, name) || proc.IsDir(filepath.Join(shared, "worktrees", name))
	})
}
