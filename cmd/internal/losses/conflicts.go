package losses

import (
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// LaterWork returns those of plan's conflicts that are somebody's work. Only git can tell that of
// a file in a generated folder.
func LaterWork(client *project.Client, plan *restore.Plan) []restore.Problem {
	tree := git.Classes(client.Dir)
	return slices.DeleteFunc(slices.Clone(plan.Conflicts), func(c restore.Problem) bool { return tree.Generated(c.Path, true) != "" })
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
