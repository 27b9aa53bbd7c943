package losses

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// MendWorktree returns the commands that bring back git's record of the linked worktree dir, with the
// branches that went at the same time. There are none unless that record is missing, and has been kept.
func MendWorktree(dir string) (commands []string) {
	record := git.MissingRecord(dir)
	if record == "" {
		return nil
	}
	holder, found := project.Find(filepath.Dir(filepath.Dir(record)))
	name, inside := proc.Below(holder, record)
	if !found || !inside {
		return nil
	}
	projects := Projects{}
	defer func() { _ = projects.Close() }() // it was only read
	client, _ := projects.Get(holder)       // what cannot be read gives no advice
	if client == nil {
		return nil
	}
	entries, _ := client.Entries(journal.Query{Scope: journal.Scope{Paths: []string{name + "/gitdir"}}})
	if len(entries) == 0 || !entries[len(entries)-1].Deletes() {
		return nil
	}
	// To undo the whole event could take back a merge, or stop at a server's writes.
	commands = []string{project.KeepfsFor(holder) + " undelete " + text.Quote(record)}
	changes, _ := client.RefChanges(path.Dir(path.Dir(name)), map[uint64]bool{entries[len(entries)-1].Event: true})
	for _, c := range changes {
		if branch, is := strings.CutPrefix(c.Name, "refs/heads/"); is && c.To == "" && c.Today == "" {
			commands = append(commands, text.Words([]string{"git", "-C", holder, "branch", "--", branch, c.From}))
		}
	}
	return commands
}
