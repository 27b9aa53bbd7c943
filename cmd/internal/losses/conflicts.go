package losses

import (
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// LaterWork returns those of plan's conflicts that are somebody's work. In a generated folder, that
// is what git tracks and what a file tool has written.
func LaterWork(client *project.Client, plan *restore.Plan) []restore.Problem {
	tree, written := git.Classes(client.Dir), map[string]map[string]bool{}
	return slices.DeleteFunc(slices.Clone(plan.Conflicts), func(c restore.Problem) bool {
		folder := tree.Generated(c.Path, true)
		if folder != "" && written[folder] == nil {
			written[folder] = writtenIn(client, folder)
		}
		return folder != "" && !written[folder][c.Path]
	})
}

// writtenIn returns the files in a generated folder that the log knows for work.
func writtenIn(client *project.Client, folder string) map[string]bool {
	entries, _ := client.Entries(journal.Query{Scope: journal.Scope{Paths: []string{folder}}}) // the plan has just read them
	events, _ := client.EventsOf(entries)
	written := map[string]bool{}
	for i := range entries {
		if e := &entries[i]; !e.IsDir() && (e.Has(journal.Work) || events[e.Event].FileTool) {
			written[e.Path] = true
		}
	}
	return written
}

// MergesCleanly reports whether a merge lets events be undone without displacing later work.
func MergesCleanly(client *project.Client, events []journal.Event, scope journal.Scope) bool {
	goal, err := client.Undo(events)
	if err != nil {
		return false
	}
	if goal.Narrow(scope); len(goal.Merge()) == 0 {
		return false
	}
	plan, err := goal.Plan()
	return err == nil && len(LaterWork(client, plan)) == 0
}
