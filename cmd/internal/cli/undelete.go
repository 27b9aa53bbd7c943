package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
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
		Short:   "Bring back deleted files, and replace nothing",
		Long: `Bring back only deleted files that are still missing, and never replace one.

Without PATH it takes the newest deletion, here or in the other folders of the last
run, and typing it again steps further back. It passes over generated files, an
agent's drafts and what has been committed. With PATH it takes the newest command
that deleted anything there. For files that were overwritten, see 'keepfs lost'.`,
		Example: `  keepfs undelete
  keepfs undelete data 'src/**/*.js'
  keepfs undelete --since 10m
  keepfs undelete --event 12 --dry-run`,
		RunE: func(_ *cobra.Command, paths []string) error {
			switch {
			case options.event != "" && options.since.given():
				return usagef("give --event or --since, not both")
			case options.event == "" && !options.since.given() && len(paths) == 0:
				return a.around(func(places []losses.Place) error { return undeleteNewest(a, options, places) })
			}
			return a.inProject(paths, func(client *project.Client) error {
				return runUndelete(recovery{a, &options.recoveryOptions, client}, options, paths)
			})
		},
	}
	options.addTo(command)
	command.Flags().Var(&options.since, "since", "all that was deleted from `T` on, such as 10m or 14:05")
	command.Flags().StringVar(&options.event, "event", "", "what event `N` deleted")
	return command
}

// undeleteNewest brings back the deletions of the event that is meant.
func undeleteNewest(a *app, options *undeleteOptions, places []losses.Place) error {
	here := recovery{a, &options.recoveryOptions, places[0].Client}
	choices, err := losses.Choose(places, losses.ForUndelete)
	if errors.Is(err, restore.ErrNothing) {
		return here.nothingDeleted(places)
	}
	several := len(places) > 1
	for _, choice := range choices {
		r := recovery{a, &options.recoveryOptions, choice.Client}
		if several {
			sayWhere(r.out(), r.client.Dir)
		}
		err = errors.Join(err, r.undeleteEvent(&choice.Event, choice.Goal))
		choice.Goal = nil // it may be large, and so may the account of other losses
	}
	return errors.Join(err, here.sayOtherLosses(places, choices))
}

func (r recovery) undeleteEvent(event *journal.Event, goal *restore.Goal) error {
	r.sayChoice(event)
	err := r.carryOut(goal)
	lost := event.Tally.Real
	if (lost.Overwritten+lost.Renamed > 0 || err != nil && event.Tally.All.Created > 0) && !toolstate.Kept(r.client.Dir) {
		r.sayf("That command also overwrote or moved files. To reverse all that it did: %s undo %d", r.keepfs(), event.ID)
	}
	return err
}

func (r recovery) nothingDeleted(places []losses.Place) error {
	choices, err := losses.Choose(places, losses.ForUndo)
	if err != nil {
		return r.nothingLeft("undelete")
	}
	r.sayf("Nothing that was deleted is missing, but files were overwritten or moved:")
	for _, c := range choices {
		r.sayf("  %s\n      %s undo %d", describe.Event(&c.Event), project.KeepfsFor(c.Client.Dir), c.Event.ID)
	}
	return fmt.Errorf("there is nothing left to undelete. '%s lost' lists what is not back", r.keepfs())
}

func runUndelete(r recovery, options *undeleteOptions, paths []string) error {
	scope, err := r.scope(r.client, paths)
	if err != nil {
		return err
	}
	deleted := hasEntry(r.client, journal.Query{Since: options.since.Time}, (*journal.Entry).Deletes)
	if err := r.unmatched(r.client, paths, "nothing that was deleted", deleted); err != nil {
		return fmt.Errorf("%w\nFor a file that was overwritten: %s restore PATH", err, r.keepfs())
	}
	if options.event != "" {
		return undeleteNumbered(r, options.event, scope)
	}
	deletions, chosen, err := r.chooseDeletions(scope, len(paths) > 0, period{since: options.since})
	if err != nil {
		return err
	}
	goal, err := r.client.Undelete(deletions)
	if err != nil {
		return err
	}
	err = r.carryOut(goal)
	return errors.Join(err, r.sayOpenLosses(losses.Place{Client: r.client}, chosen))
}

func undeleteNumbered(r recovery, number string, scope journal.Scope) error {
	event, err := eventNumbered(r.client, number)
	if err != nil {
		return err
	}
	goal, err := r.client.UndeleteEvent(&event, scope)
	if errors.Is(err, restore.ErrNothing) {
		return fmt.Errorf("event %d deleted nothing there. '%s log %[1]d' lists what it did, and '%[2]s undo %[1]d' reverses it",
			event.ID, r.keepfs())
	} else if err != nil {
		return err
	}
	return r.undeleteEvent(&event, goal)
}

// chooseDeletions names and returns the deletions in scope that are meant.
func (r recovery) chooseDeletions(scope journal.Scope, named bool, within period) (deletions []restore.Deletion, told map[uint64]bool, err error) {
	told = map[uint64]bool{}
	request := losses.DeletionRequest{Scope: scope, Named: named, Since: within.since.Time, Until: within.until.Time, Elsewhere: r.to != ""}
	err = losses.ChooseDeletions(r.client, request, func(event *journal.Event, more []restore.Deletion) {
		const few = 10
		if !told[event.ID] && len(told) < few {
			r.sayChoice(event)
		}
		told[event.ID], deletions = true, append(deletions, more...)
	})
	if err != nil {
		return nil, nil, err
	}
	if len(told) == 0 && !named {
		return nil, nil, fmt.Errorf("nothing but routine files was deleted in that time. '%s log --all' lists what has happened", r.keepfs())
	}
	return deletions, told, nil
}
