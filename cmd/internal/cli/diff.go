package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

type diffOptions struct {
	at   timeFlag
	stat bool
}

func newDiffCommand(a *app) *cobra.Command {
	options := &diffOptions{}
	command := &cobra.Command{
		Use:     "diff [EVENT | --at T] [PATH...]",
		GroupID: groupRecover,
		Short:   "Compare the past with today, as a unified diff",
		Long: `Show how today's files differ from what they were before EVENT, or at T.
With only PATH, compare their newest kept versions; with nothing, the event that
'keepfs undo' would take. Files under .git are left out unless named.

Write ./12 for a file whose name is a number. 'patch -R -p1' applies the output.`,
		Example: `  keepfs diff 12
  keepfs diff --at 10m --stat src
  keepfs diff notes.txt`,
		RunE: func(_ *cobra.Command, args []string) error { return runDiff(a, options, args) },
	}
	command.Flags().Var(&options.at, "at", "compare with the files as they were at `T`")
	command.Flags().BoolVar(&options.stat, "stat", false, "show only how many lines differ in each file")
	return command
}

func runDiff(a *app, options *diffOptions, args []string) error {
	if err := checkPast(options.at); err != nil {
		return err
	}
	var event []string
	if !options.at.given() {
		event, args = splitEvent(args)
	}
	return a.listing(args, func(client *project.Client, out io.Writer) error {
		r := recovery{a, &recoveryOptions{json: true}, client} // its words go to stderr
		scope, err := a.scope(client, args)
		if err != nil {
			return err
		}
		goal, err := r.diffGoal(options, event, scope, args)
		if err != nil {
			return err
		}
		return r.writeDiff(out, goal, scope, patchForm{patch: !options.stat, stat: options.stat})
	})
}

func (r recovery) diffGoal(options *diffOptions, event []string, scope journal.Scope, paths []string) (*restore.Goal, error) {
	switch {
	case options.at.given():
		return r.goalAt(r.client, options.at, scope, paths, true)
	case len(event) == 0 && len(paths) > 0:
		return r.restoreGoal(&restoreOptions{}, paths)
	}
	choice, err := r.chooseUndo(event)
	if err != nil {
		return nil, err
	}
	if len(event) == 0 {
		r.sayChoice(&choice.Event)
	}
	return choice.Goal, nil
}

func (r recovery) writeDiff(out io.Writer, goal *restore.Goal, scope journal.Scope, form patchForm) error {
	changes, err := goal.Changes(scope)
	if err != nil {
		return err
	}
	for _, note := range describe.Notes(goal, &restore.Plan{}) {
		r.sayf("%s", note)
	}
	wanted := history.Focus{Scope: scope, Generated: true}.Filter(r.client.Dir)
	patch := history.Compare(r.client.Project, slices.DeleteFunc(changes, func(c restore.Change) bool { return !wanted(c.Path) }))
	r.printPatch(out, patch, form)
	return partly("not everything could be compared", slices.Concat(goal.Holes(), patch.Problems))
}
