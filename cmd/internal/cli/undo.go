package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

type undoOptions struct {
	recoveryOptions
	run, force, merge bool
	prompt            string
	paths             []string
}

func newUndoCommand(a *app) *cobra.Command {
	options := &undoOptions{}
	command := &cobra.Command{
		Use:     "undo [EVENT | --run | --prompt N] [PATH...]",
		GroupID: groupRecover,
		Short:   "Reverse all that a command, a prompt or a whole run did",
		Long: `Reverse everything that one command did, its wanted changes too: what it deleted,
overwrote, renamed and created.

Without EVENT it takes the newest event that left something to recover, here or
in the other folders of the last run. Typing it again steps further back.
With PATH it takes back only those paths. Write ./12 for a file whose name is a
number.

If later work has changed the same files, it changes nothing unless you add
--merge or --force. The files that it replaces or removes are kept, so an undo
can be undone in turn.`,
		Example: `  keepfs undo
  keepfs undo 12 --dry-run
  keepfs undo --run
  keepfs undo --prompt last --merge
  keepfs undo --prompt last src`,
		RunE: func(_ *cobra.Command, args []string) error { return runUndo(a, options, args) },
	}
	options.addTo(command)
	command.Flags().BoolVar(&options.run, "run", false, "reverse the last 'keepfs run', in every folder that it protected")
	command.Flags().StringVar(&options.prompt, "prompt", "", "reverse what the agent did for prompt `N`, or for the last")
	command.Flags().BoolVar(&options.merge, "merge", false, "keep later edits to other lines of a text file")
	command.Flags().BoolVar(&options.force, "force", false, "go ahead over later work, which is kept")
	return command
}

func runUndo(a *app, options *undoOptions, args []string) error {
	args, options.paths = splitEvent(args)
	switch {
	case options.run && len(args) > 0:
		return usagef("give EVENT or --run, not both")
	case options.prompt != "" && (options.run || len(args) > 0):
		return usagef("--prompt names the events by itself: leave out EVENT and --run")
	case options.prompt != "":
		return a.inProject(options.paths, func(client *project.Client) error {
			return undoPrompt(recovery{a, &options.recoveryOptions, client}, options)
		})
	case options.run:
		return runUndoRun(a, options)
	case len(args) == 0 && len(options.paths) > 0:
		return a.inProject(options.paths, func(client *project.Client) error {
			return undoNewestAt(recovery{a, &options.recoveryOptions, client}, options)
		})
	case len(args) == 0:
		return a.around(func(places []losses.Place) error { return undoNewest(a, options, places) })
	}
	return a.inProject(options.paths, func(client *project.Client) error {
		event, err := eventNumbered(client, args[0])
		if err != nil {
			return err
		}
		r := recovery{a, &options.recoveryOptions, client}
		r.sayChoice(&event)
		return undoAll([]undoPart{{recovery: r, events: []journal.Event{event}, argument: fmt.Sprint(event.ID)}}, options, false)
	})
}

func undoNewest(a *app, options *undoOptions, places []losses.Place) error {
	here := recovery{a, &options.recoveryOptions, places[0].Client}
	choices, err := losses.Choose(places, losses.ForUndo)
	if errors.Is(err, restore.ErrNothing) {
		return here.nothingLeft("undo")
	} else if err != nil {
		return err
	}
	var parts []undoPart
	for _, choice := range choices {
		r := recovery{a, &options.recoveryOptions, choice.Client}
		r.sayChoice(&choice.Event)
		parts = append(parts, undoPart{r, []journal.Event{choice.Event}, fmt.Sprint(choice.Event.ID), choice.Goal})
	}
	err = undoAll(parts, options, len(places) > 1)
	return errors.Join(err, here.sayOtherLosses(places, choices))
}

// undoNewestAt takes back the newest change to the paths of options that left something to recover.
func undoNewestAt(r recovery, options *undoOptions) error {
	scope, err := r.recordedScope(r.client, options.paths)
	if err != nil {
		return usagef("%v\nTo undo an event, give its number, which '%s log' shows.", err, r.keepfs())
	}
	choice, err := losses.ForUndo(r.client, losses.Query{Scope: scope})
	if errors.Is(err, restore.ErrNothing) {
		return fmt.Errorf("there is nothing left to undo there. '%s log %s' lists what has happened", r.keepfs(), text.Words(options.paths))
	} else if err != nil {
		return err
	}
	r.sayChoice(&choice.Event)
	return undoAll([]undoPart{{r, []journal.Event{choice.Event}, fmt.Sprint(choice.Event.ID), choice.Goal}}, options, false)
}

// chooseUndo returns the event of this project that args number, or else the one that is meant.
func (r recovery) chooseUndo(args []string) (*losses.Choice, error) {
	if len(args) == 0 {
		choice, err := losses.ForUndo(r.client, losses.Query{})
		if errors.Is(err, restore.ErrNothing) {
			err = r.nothingLeft("undo")
		}
		return choice, err
	}
	event, err := eventNumbered(r.client, args[0])
	if err != nil {
		return nil, err
	}
	goal, err := r.client.Undo([]journal.Event{event})
	return &losses.Choice{Client: r.client, Event: event, Goal: goal}, err
}

// undoPart is what an undo reverses in one folder.
type undoPart struct {
	recovery
	events   []journal.Event
	argument string        // by which undo is told those events
	goal     *restore.Goal // if it is known already
}

// undoAll reverses every part, or none if later work is in the way of one.
func undoAll(parts []undoPart, options *undoOptions, nameFolders bool) (err error) {
	for i := range parts {
		part := &parts[i]
		scope, err := part.recordedScope(part.client, options.paths)
		if err == nil && part.goal == nil {
			part.goal, err = part.client.Undo(part.events)
		}
		if err == nil {
			part.goal.Narrow(scope)
			err = part.checkConflicts(options, scope)
		}
		if err != nil && nameFolders {
			return fmt.Errorf("%s: %w", project.Where(part.client.Dir), err)
		} else if err != nil {
			return err
		}
	}
	// A folder outside any project may be the one that has to hold a project again.
	if i := slices.IndexFunc(parts, func(part undoPart) bool { return project.IsOutside(part.client.Dir) }); i > 0 {
		parts = slices.Concat(parts[i:i+1], parts[:i], parts[i+1:])
	}
	for _, part := range parts {
		if nameFolders {
			sayWhere(part.out(), part.client.Dir)
		}
		err = errors.Join(err, part.carryOut(part.goal), part.sayUnnamed())
	}
	return err
}

// checkConflicts refuses to displace later work unless forced.
func (part *undoPart) checkConflicts(options *undoOptions, scope journal.Scope) error {
	var merged []string
	if options.merge {
		merged = part.goal.Merge()
	}
	plan, err := part.goal.Plan()
	if err != nil {
		return err
	}
	work := losses.LaterWork(part.client, plan)
	if len(work) > 0 && !options.force {
		return part.refusal(work, options, scope)
	}
	if len(merged) > 0 {
		part.sayf("Keeping the later edits in %s.", text.Escape(text.Some(merged, maxProblemsTold)))
	}
	if len(work) > 0 {
		part.sayf("Going ahead over later work, which is kept:\n%s", part.tellProblems(work))
	}
	return nil
}

// refusal names the later work that is in the way, and the commands that get round it.
func (part *undoPart) refusal(work []restore.Problem, options *undoOptions, scope journal.Scope) error {
	undo := part.keepfs() + " undo " + part.argument
	for _, path := range options.paths {
		absolute, _ := part.absolute(path) // it has been found already
		undo += " " + text.Quote(absolute)
	}
	if options.merge {
		undo += " --merge"
	}
	message := "nothing was changed, because of later work:\n" + part.tellProblems(work)
	if !options.merge && losses.MergesCleanly(part.client, part.events, scope) {
		message += "\nTo undo, and keep those later edits in the files: " + undo + " --merge"
	}
	message += "\nTo undo all the same, keeping that work in the archive: " + undo + " --force"
	if len(options.paths) > 0 {
		return &exitError{exitPartial, message}
	}
	message += "\nTo undo only some files or folders, add their paths."
	if ids := losses.WithMissingFiles(part.client, part.events); len(ids) > 0 {
		var commands []string
		for _, id := range ids {
			commands = append(commands, fmt.Sprintf("%s undelete --event %d", part.keepfs(), id))
		}
		message += "\nTo bring back only what is missing: " + strings.Join(commands, "; ")
	}
	return &exitError{exitPartial, message}
}
