package cli

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

type showOptions struct {
	at timeFlag
	id string
}

func newShowCommand(a *app) *cobra.Command {
	options := &showOptions{}
	command := &cobra.Command{
		Use:     "show PATH | --id N",
		GroupID: groupRecover,
		Short:   "Print a kept version of a file",
		Long: `Print a file's newest kept version, the file as it was at T, or the version with
the number N. It changes no file: 'keepfs restore' brings a version back.
A SQLite database is printed as one file, with its journal applied.`,
		Example: `  keepfs show notes.txt
  keepfs show --at 14:05 src/main.js | less
  keepfs show --id 57`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			switch byID := command.Flags().Changed("id"); {
			case byID && (len(paths) > 0 || options.at.given()):
				return usagef("--id names one version: leave out PATH and --at")
			case !byID && len(paths) == 0:
				return usagef("give a PATH, or a version's number with --id")
			}
			if err := checkPast(options.at); err != nil {
				return err
			}
			return a.listing(paths, func(client *project.Client, out io.Writer) error { return runShow(a, client, out, options, paths) })
		},
	}
	command.Flags().Var(&options.at, "at", "as it was at `T`, instead of its newest kept version")
	command.Flags().StringVar(&options.id, "id", "", "the version with the number `N`, as log, grep and 'restore --list' give it")
	return command
}

func runShow(a *app, client *project.Client, out io.Writer, options *showOptions, paths []string) error {
	if len(paths) == 0 {
		e, err := versionNumbered(client, options.id)
		if err != nil {
			return err
		}
		return printVersion(a, client, out, text.Quote(e.Home()), keptVersion(a, client, restore.Deletion{Path: e.Home(), Entry: e}), nil)
	}
	version, holes, err := versionToShow(a, client, options, paths)
	if err != nil {
		return err
	}
	return printVersion(a, client, out, text.Quote(paths[0]), version, holes)
}

func printVersion(a *app, client *project.Client, out io.Writer, name string, version *restore.Version, holes []restore.Problem) error {
	switch {
	case version == nil && len(holes) > 0:
		return &exitError{exitPartial, name + ": " + holes[0].Why}
	case version == nil:
		return fmt.Errorf("%s is not one file: '%s restore --list' shows what is kept", name, project.KeepfsFor(client.Dir))
	case version.Missing != "":
		return &exitError{exitPartial, name + ": " + version.Missing}
	case !version.IsRegular():
		fmt.Fprintln(out, text.Escape(version.Target))
		return nil
	case !version.AsOf.IsZero():
		fmt.Fprintf(a.stderr, "keepfs: it was being written at that instant: this is as of %s\n", text.When(version.AsOf, time.Now()))
	}
	// A damaged version is printed too: some of it may be all that is left.
	doubt := version.Doubt
	if len(holes) > 0 {
		doubt = holes[0].Why
	}
	for _, part := range version.Parts() {
		if part.Source.Entry == 0 || part.Size == 0 {
			continue
		}
		unsure, err := client.Check(part.Source.Entry)
		doubt = cmp.Or(unsure, doubt)
		if err != nil {
			doubt = err.Error()
		}
	}
	const mostHeldBack = 16 << 20
	if version.Size > mostHeldBack {
		out = a.stdout
	}
	content, err := client.Content(version)
	if err == nil {
		_, err = io.CopyBuffer(struct{ io.Writer }{out}, content, make([]byte, 256<<10)) // out's own ReadFrom reads less at a time
	}
	if err != nil && doubt == "" {
		return err
	}
	if doubt != "" {
		return &exitError{exitPartial, name + ": " + doubt}
	}
	return nil
}

func versionToShow(a *app, client *project.Client, options *showOptions, paths []string) (*restore.Version, []restore.Problem, error) {
	scope, err := a.scope(client, paths)
	if err != nil {
		return nil, nil, err
	}
	if options.at.given() {
		goal, err := a.goalAt(client, options.at, scope, paths, false)
		if err != nil || len(scope.Paths) == 0 {
			return nil, nil, err
		}
		if len(goal.AsOf) > 0 {
			fmt.Fprintln(a.stderr, "keepfs:", describe.AsOf(goal.AsOf[0]))
		}
		return goal.File(scope.Paths[0]), goal.Holes(), nil
	}
	if err := a.unmatched(client, paths, "no kept version", hasVersion(client, journal.Query{})); err != nil {
		return nil, nil, err
	}
	versions, _, err := client.Newest(scope, time.Time{}, time.Time{})
	if len(versions) != 1 {
		return nil, nil, err
	}
	return keptVersion(a, client, versions[0]), nil, err
}

// keptVersion returns a version, and says which checkpoint that is of, if any.
func keptVersion(a *app, client *project.Client, version restore.Deletion) *restore.Version {
	e := &version.Entry
	event, _ := client.Event(e.Event) // the bytes matter more
	if asOf, ok := restore.AsOfEvent(&event); ok && e.IsRegular() {
		fmt.Fprintln(a.stderr, "keepfs:", describe.AsOf(asOf))
	}
	return client.WholeVersion(version)
}
