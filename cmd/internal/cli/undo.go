package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

type undoOptions struct {
	recoveryOptions
	run, force bool
}

func newUndoCommand(a *app) *cobra.Command {
	options := &undoOptions{}
	command := &cobra.Command{
		Use:     "undo [EVENT | --run]",
		GroupID: groupRecover,
		Short:   "Reverse all that a command, or a whole run, did",
		Long: `Reverse what one command deleted, overwrote, renamed and created.

Without EVENT it takes the newest that is not routine work, and typing it again
steps further back. If later work has changed the same files, it changes nothing
unless forced. What it displaces is kept, so an undo can be undone in turn.`,
		Example: `  keepfs undo
  keepfs undo 12 --dry-run
  keepfs undo --run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case options.run && len(args) > 0:
				return usagef("give EVENT or --run, not both")
			case options.run:
				return runUndoRun(a, options)
			}
			return a.inProject(nil, func(client *daemon.Client) error {
				return runUndo(recovery{a, &options.recoveryOptions, client}, options, args)
			})
		},
	}
	options.addTo(command)
	command.Flags().BoolVar(&options.run, "run", false, "reverse the last 'keepfs run', in every folder that it protected")
	command.Flags().BoolVar(&options.force, "force", false, "go ahead over later work, which is kept")
	return command
}

func runUndo(r recovery, options *undoOptions, args []string) error {
	choice, err := r.chooseUndo(args)
	if err != nil {
		return err
	}
	if choice.Rival != nil {
		r.sayOthers("The newest change is a small edit, but another command lost far more:", []journal.Event{choice.Event, *choice.Rival})
		return &exitError{exitPartial, "nothing was changed: type the command for the one that you mean"}
	}
	r.sayChoice(&choice.Event)
	if err := r.checkConflicts(choice.Goal, options.force, fmt.Sprint(choice.Event.ID)); err != nil {
		return err
	}
	err = r.carryOut(choice.Goal)
	r.sayOthers(otherLosses, choice.Others)
	return err
}

// chooseUndo returns the event that args number, or else the one that is meant.
func (r recovery) chooseUndo(args []string) (*restore.Choice, error) {
	if len(args) == 0 {
		choice, err := r.client.ChooseUndo()
		if errors.Is(err, restore.ErrNothing) {
			err = r.nothingLeft("undo", func(event *journal.Event) bool { return event.Tally.All != journal.Counts{} })
		}
		return choice, err
	}
	event, err := eventNumbered(r.client, args[0])
	if err != nil {
		return nil, err
	}
	goal, err := r.client.Undo([]journal.Event{event})
	return &restore.Choice{Event: event, Goal: goal}, err
}

// checkConflicts refuses to displace later work unless forced. what is undo's argument.
func (r recovery) checkConflicts(goal *restore.Goal, force bool, what string) error {
	plan, err := goal.Plan()
	if err != nil || len(plan.Conflicts) == 0 {
		return err
	}
	if force {
		r.sayf("Going ahead over later work, which is kept:\n%s", r.tellProblems(plan.Conflicts))
		return nil
	}
	return &exitError{exitPartial, fmt.Sprintf("nothing was changed, because of later work:\n%s\n"+
		"To undo all the same, keeping that work in the archive: %[2]s undo %[3]s --force\n"+
		"To bring back only what is missing: %[2]s undelete", r.tellProblems(plan.Conflicts), r.keepfs(), what)}
}
