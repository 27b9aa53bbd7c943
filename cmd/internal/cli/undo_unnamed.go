package cli

import (
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// sayUnnamed follows an undo. It lists the files that it has taken back although no call named
// them, each with the command that returns it.
func (part undoPart) sayUnnamed() error {
	files, err := losses.Unnamed(part.client, part.events)
	if err != nil || len(files) == 0 {
		return err
	}
	plan, err := part.goal.Plan()
	if err != nil {
		return nil //nolint:nilerr // the undo has said so
	}
	displaced := map[string]bool{} // what has only come back has taken nothing from anybody
	for _, step := range plan.Steps {
		displaced[step.Path] = displaced[step.Path] || step.Replace || step.Action == restore.Remove
		displaced[step.From] = true
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !displaced[file] })
	list, err := part.client.Events(journal.EventQuery{Routine: true, Limit: 8})
	undo := slices.IndexFunc(list.Events, func(event journal.Event) bool { return event.Recovery })
	if err != nil || len(files) == 0 || undo < 0 && !part.dryRun {
		return err
	}
	part.sayf("No call named these. They changed while one ran, so they may be your own work:")
	for _, file := range files[:min(len(files), maxProblemsTold/2)] {
		part.sayf("  %s", text.Escape(file))
		if !part.dryRun {
			part.sayf("      to have it again: %s undo %d %s", part.keepfs(), list.Events[undo].ID, text.Quote(filepath.Join(part.client.Dir, file)))
		}
	}
	if more := len(files) - maxProblemsTold/2; more > 0 {
		part.sayf("  and %d more", more)
	}
	return nil
}
