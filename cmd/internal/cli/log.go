package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

type logOptions struct {
	period
	patchForm
	all, json, prompts bool
	prompt             string
	limit              int
}

// screenful is how many events a plain log shows.
const screenful = 40

func newLogCommand(a *app) *cobra.Command {
	options := &logOptions{}
	command := &cobra.Command{
		Use:     "log [EVENT] [PATH...]",
		GroupID: groupRecover,
		Short:   "Show which commands and prompts changed what",
		Long: `List events, newest first: one for each command or tool call that changed files.
With EVENT, list that event's entries. With PATH, list what happened to it, also
under the names that it or its folders had before.
A change to a SQLite database's journal counts as a change to the database.

Write ./12 for a file whose name is a number.`,
		Example: `  keepfs log
  keepfs log 12
  keepfs log --patch src/main.js
  keepfs log --prompts
  keepfs log --prompt last --stat`,
		RunE: func(command *cobra.Command, args []string) error {
			if !command.Flags().Changed("limit") && !options.json && !options.since.given() && options.prompt == "" {
				options.limit = screenful
			}
			return runLog(a, options, args)
		},
	}
	options.addTo(command)
	flags := command.Flags()
	flags.BoolVar(&options.prompts, "prompts", false, "list what agents were asked, with what came of each")
	flags.StringVar(&options.prompt, "prompt", "", "list the events of prompt `N`, or of the last that changed files")
	flags.BoolVarP(&options.patch, "patch", "p", false, "show what each event or prompt changed, as a diff")
	flags.BoolVar(&options.stat, "stat", false, "show how many lines each event or prompt changed")
	flags.BoolVar(&options.all, "all", false, "show routine work, generated and short-lived files too")
	flags.BoolVar(&options.json, "json", false, "print one JSON object a line")
	flags.IntVarP(&options.limit, "limit", "n", 0,
		fmt.Sprintf("show the newest `N` events or prompts; 0 for all (default %d, or all with --since or --json)", screenful))
	return command
}

// splitEvent takes the number of an event, if there is one, off the front of args.
func splitEvent(args []string) (event, paths []string) {
	if len(args) > 0 {
		if _, err := strconv.ParseUint(strings.TrimPrefix(args[0], "#"), 10, 64); err == nil {
			return args[:1], args[1:]
		}
	}
	return nil, args
}

// logger prints one run of log.
type logger struct {
	*app
	options *logOptions
	client  *project.Client
	out     io.Writer
	focus   history.Focus
	byPath  bool
}

func runLog(a *app, options *logOptions, args []string) error {
	event, paths := splitEvent(args)
	switch {
	case options.json && options.wanted():
		return usagef("--patch and --stat have no JSON form: leave out --json")
	case options.prompts && options.prompt != "", event != nil && options.prompt != "":
		return usagef("give only one of EVENT, --prompts and --prompt N")
	case options.prompts && event != nil:
		return usagef("--prompts lists them all: for one, write --prompt %s", text.Quote(event[0]))
	}
	if err := options.check(); err != nil {
		return err
	}
	return a.listing(paths, func(client *project.Client, out io.Writer) error {
		scope, err := a.recordedScope(client, paths)
		if err == nil {
			scope, err = client.WithJournals(scope)
		}
		l := logger{a, options, client, out, history.Focus{Scope: scope, All: options.all}, len(paths) > 0}
		if err == nil {
			l.focus, err = l.focus.Following(client)
		}
		switch {
		case err != nil:
			return err
		case event != nil:
			return l.oneEvent(event[0])
		case options.prompts:
			return l.allPrompts()
		case options.prompt != "":
			return l.onePrompt()
		case l.byPath:
			return l.paths()
		}
		if err := l.allEvents(); err != nil || options.json {
			return err
		}
		return l.eventsBeyond()
	})
}

// recordedScope is scope for paths that must be in the project or its history.
func (a *app) recordedScope(client *project.Client, paths []string) (journal.Scope, error) {
	recorded := hasEntry(client, journal.Query{}, func(*journal.Entry) bool { return true })
	err := a.unmatched(client, paths, "nothing in the project or its history", func(scope journal.Scope) (bool, error) {
		found, err := recorded(scope)
		return found || client.Has(scope), err
	})
	if err != nil {
		return journal.Scope{}, err
	}
	return a.scope(client, paths)
}

func (l logger) query() journal.EventQuery {
	return journal.EventQuery{Routine: l.options.all, Since: l.options.since.Time, Until: l.options.until.Time, Limit: max(l.options.limit, 0)}
}

// newest cuts a list to the limit, and reports whether that left any out.
func newest[T any](list []T, limit int) ([]T, bool) {
	if limit <= 0 || len(list) <= limit {
		return list, false
	}
	return list[:limit], true
}

func (l logger) sayf(format string, args ...any) {
	if !l.options.json {
		fmt.Fprintf(l.out, format+"\n", args...)
	}
}

func (l logger) sayLeftOut(routine int, more bool, of string) {
	if routine > 0 {
		l.sayf("%s not shown: add --all", text.Count(routine, "routine event"))
	}
	if more {
		l.sayf("Older %s not shown: add --since T, or --limit 0", of)
	}
}

// patches prints what each group of events changed, under its heading.
func (l logger) patches(groups [][]journal.Event, heading func(group int) string) error {
	patches, err := history.Patches(l.client, groups, l.focus)
	var problems []restore.Problem
	for i, patch := range patches {
		if i > 0 {
			l.sayf("")
		}
		l.sayf("%s", heading(i))
		l.printPatch(l.out, patch, l.options.patchForm)
		problems = append(problems, patch.Problems...)
	}
	if err != nil {
		return err
	}
	return partly("not everything could be compared", problems)
}

func eventHeading(event *journal.Event) string {
	heading := "E" + describe.Event(event)[1:] + describe.Marks(event)
	if event.Prompt != 0 {
		heading += fmt.Sprintf(" [prompt %d]", event.Prompt)
	}
	return heading
}

func (l logger) eventPatches(events []journal.Event) error {
	return l.patches(slices.Collect(slices.Chunk(events, 1)), func(i int) string { return eventHeading(&events[i]) })
}
