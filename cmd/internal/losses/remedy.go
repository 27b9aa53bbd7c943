package losses

import (
	"context"
	"fmt"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/describe"
	"github.com/keepfs/keepfs/journal"
)

// Remedy is how to get a loss back, as the project is now.
type Remedy struct {
	Commands  []string // each to follow "keepfs"; none if nothing was kept
	Displaces bool     // they take the place of later changes
}

// Remedy picks commands that later work does not make fail.
func (loss *Loss) Remedy(ctx context.Context, client *daemon.Client) Remedy {
	const few = 3
	usual := describe.Remedy(&loss.Event)
	// Getting a file back is no reason to take later commits off a branch.
	versions := loss.kept
	if len(versions) == 0 {
		versions = loss.branches
	}
	switch {
	case len(versions) == 0:
		return Remedy{}
	case strings.HasPrefix(usual, "undelete") && loss.Overwritten == 0:
		return Remedy{Commands: []string{usual}}
	case ctx.Err() == nil && undoesCleanly(client, loss.Event):
		return Remedy{Commands: []string{fmt.Sprintf("undo %d", loss.Event.ID)}}
	case len(versions) > few:
		return Remedy{[]string{fmt.Sprintf("undo %d --force", loss.Event.ID)}, true}
	}
	remedy := Remedy{Displaces: loss.Overwritten > 0}
	for _, id := range versions {
		remedy.Commands = append(remedy.Commands, fmt.Sprintf("restore --id %d", id))
	}
	return remedy
}

func undoesCleanly(client *daemon.Client, event journal.Event) bool {
	goal, err := client.Undo([]journal.Event{event})
	if err != nil {
		return false
	}
	plan, err := goal.Plan()
	return err == nil && len(plan.Conflicts) == 0
}
