package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

type undeleteOptions struct {
	recoveryOptions
	since timeFlag
	event string
}

func newUndeleteCommand(a *app) *cobra.Command {
	options := &undeleteOptions{}
	command := &cobra.Command{
		Use:     "undelete [PATH...]",
		GroupID: groupRecover,
		Short:   "Bring back what the last command deleted",
		Long: `Bring back what a command deleted and is still missing. No file is ever replaced.

Without PATH it takes the newest deletion that is not routine work, and typing it
again steps further back. With PATH it takes the newest command that deleted
anything there. For files that were overwritten, see 'keepfs undo'.`,
		Example: `  keepfs undelete
  keepfs undelete data 'src/**/*.js'
  keepfs undelete --since 10m
  keepfs undelete --event 12 --dry-run`,
		RunE: func(command *cobra.Command, paths []string) error {
			if err := refuseEmpty(command, "event"); err != nil {
				return err
			}
			return a.inProject(paths, func(client *daemon.Client) error {
				return runUndelete(recovery{a, &options.recoveryOptions, client}, options, paths)
			})
		},
	}
	options.addTo(command)
	command.Flags().Var(&options.since, "since", "all that was deleted from `T` on, such as 10m or 14:05")
	command.Flags().StringVar(&options.event, "event", "", "what event `N` deleted")
	return command
}

const otherLosses = "Other recent losses:"

func runUndelete(r recovery, options *undeleteOptions, paths []string) error {
	if options.event != "" && options.since.given() {
		return usagef("give --event or --since, not both")
	}
	scope, err := r.scope(r.client, paths)
	if err != nil {
		return err
	}
	deleted := hasEntry(r.client, journal.Query{Since: options.since.Time}, (*journal.Entry).Deletes)
	if err := r.unmatched(r.client, paths, "nothing that was deleted", deleted); err != nil {
		return fmt.Errorf("%w\nFor a file that was overwritten: keepfs restore PATH", err)
	}
	var choice *restore.Choice
	switch {
	case options.event != "":
		choice, err = undeleteEvent(r.client, options.event, scope)
	case options.since.given() || len(paths) > 0:
		deletions, others, err := r.chooseDeletions(scope, len(paths) > 0, period{since: options.since})
		if err != nil {
			return err
		}
		choice = &restore.Choice{Others: others}
		if choice.Goal, err = r.client.Undelete(deletions); err != nil {
			return err
		}
	default:
		if choice, err = r.client.ChooseUndelete(); errors.Is(err, restore.ErrNothing) {
			return r.nothingDeleted()
		}
	}
	if err != nil {
		return err
	}
	if choice.Event.ID != 0 {
		r.sayChoice(&choice.Event)
	}
	err = r.carryOut(choice.Goal)
	if lost := choice.Event.Tally.Real; lost.Overwritten+lost.Renamed > 0 || err != nil && choice.Event.Tally.All.Created > 0 {
		r.sayf("That command also overwrote or moved files. To reverse all that it did: %s undo %d", r.keepfs(), choice.Event.ID)
	}
	r.sayOthers(otherLosses, choice.Others)
	return err
}

func undeleteEvent(client *daemon.Client, number string, scope journal.Scope) (*restore.Choice, error) {
	event, err := eventNumbered(client, number)
	if err != nil {
		return nil, err
	}
	goal, err := client.UndeleteEvent(&event, scope)
	if errors.Is(err, restore.ErrNothing) {
		err = fmt.Errorf("event %d deleted nothing there. 'keepfs log %[1]d' lists what it did, and 'keepfs undo %[1]d' reverses it", event.ID)
	}
	return &restore.Choice{Event: event, Goal: goal}, err
}

func (r recovery) nothingDeleted() error {
	if choice, err := r.client.ChooseUndo(); err == nil {
		r.sayOthers("Nothing that was deleted is missing, but files were overwritten or moved:", []journal.Event{choice.Event})
	}
	return r.nothingLeft("undelete", func(event *journal.Event) bool { return event.Tally.All.Deleted > 0 && event.Tally.All.Bytes > 0 })
}

// chooseDeletions names and returns the deletions in scope that are meant: with a start, all in
// the period; else, for each path named, those of the newest event that has any still missing.
func (r recovery) chooseDeletions(scope journal.Scope, named bool, within period) (deletions []restore.Deletion, others []journal.Event, err error) {
	told := map[uint64]bool{}
	take := func(event *journal.Event, more []restore.Deletion) {
		const few = 10
		if !told[event.ID] && len(told) < few {
			r.sayChoice(event)
		}
		told[event.ID], deletions = true, append(deletions, more...)
	}
	parts := []journal.Scope{scope}
	if named && !within.since.given() {
		parts = scope.Each()
	}
	for _, part := range parts {
		events, byEvent, err := r.client.LastDeleted(part, within.since.Time, within.until.Time)
		switch {
		case errors.Is(err, restore.ErrNothing):
		case err != nil:
			return nil, nil, err
		case within.since.given():
			for i := range events {
				if named || events[i].Tally.LastReal != 0 && !events[i].Recovery {
					take(&events[i], byEvent[i])
				}
			}
		case r.to != "":
			take(&events[0], byEvent[0])
		default:
			i, err := r.client.FirstMissing(events, byEvent)
			if err != nil {
				return nil, nil, err
			}
			take(&events[i], byEvent[i])
		}
	}
	if len(told) == 0 && !named {
		return nil, nil, fmt.Errorf("nothing but routine files was deleted in that time. '%s log --all' lists what has happened", r.keepfs())
	}
	others, err = r.client.OtherLosses(told)
	return deletions, others, err
}
