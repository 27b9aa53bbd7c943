package losses

import (
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// WorktreeRemoval returns the event that deleted git's record of the linked worktree dir, and the
// project whose event it is. The event is 0 unless the record is still missing.
func WorktreeRemoval(dir string) (holder string, event uint64) {
	record := git.MissingRecord(dir)
	if record == "" {
		return "", 0
	}
	holder, found := project.Find(filepath.Dir(filepath.Dir(record)))
	name, inside := proc.Below(holder, record)
	if !found || !inside {
		return "", 0
	}
	projects := Projects{}
	defer func() { _ = projects.Close() }() // it was only read
	if client, _ := projects.Get(holder); client != nil {
		entries, _ := client.Entries(journal.Query{Scope: journal.Scope{Paths: []string{name + "/gitdir"}}}) // without them there is no advice
		for _, e := range slices.Backward(entries) {
			if e.Deletes() {
				return holder, e.Event
			}
		}
	}
	return "", 0
}
