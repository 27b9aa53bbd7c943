package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/describe"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// historyCommands look at the past.
func historyCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newLogCommand(a), newShowCommand(a), newDiffCommand(a), newBrowseCommand(a)}
}

type logOptions struct {
	period
	all, json bool
	limit     int
}

// screenful is how many events a plain log shows.
const screenful = 40

func newLogCommand(a *app) *cobra.Command {
	options := &logOptions{}
	command := &cobra.Command{
		Use:     "log [EVENT]",
		GroupID: groupRecover,
		Short:   "Show which commands deleted or overwrote what",
		Long: `List events, newest first: one for each command that changed files.
With EVENT, list that event's entries.`,
		Example: `  keepfs log
  keepfs log --since 1h --all
  keepfs log 12`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if !command.Flags().Changed("limit") && !options.json && !options.since.given() {
				options.limit = screenful
			}
			return runLog(a, options, args)
		},
	}
	options.addTo(command)
	command.Flags().BoolVar(&options.all, "all", false, "show routine work and short-lived files too")
	command.Flags().BoolVar(&options.json, "json", false, "print one JSON object a line")
	command.Flags().IntVarP(&options.limit, "limit", "n", 0,
		fmt.Sprintf("show the newest `N` events; 0 for all (default %d, or all with --since or --json)", screenful))
	return command
}

func runLog(a *app, options *logOptions, args []string) error {
	if err := options.check(); err != nil {
		return err
	}
	return a.listing(nil, func(client *daemon.Client, out io.Writer) error {
		if len(args) > 0 {
			return logEvent(client, out, options, args[0])
		}
		list, err := client.Events(journal.EventQuery{
			Routine: options.all, Since: options.since.Time, Until: options.until.Time, Limit: max(options.limit, 0),
		})
		if options.json {
			for i := range list.Events {
				writeJSON(out, eventAsJSON(&list.Events[i]))
			}
		} else if err == nil {
			logEvents(out, list)
		}
		return err
	})
}

func logEvents(out io.Writer, list journal.EventList) {
	if len(list.Events) == 0 {
		fmt.Fprintln(out, "Nothing was deleted or overwritten.")
	}
	now := time.Now()
	table(out, func(out io.Writer) {
		for i := range list.Events {
			if i == 0 {
				fmt.Fprintln(out, "EVENT\tTIME\tBY\tCOMMAND\tWHAT")
			}
			event := &list.Events[i]
			fmt.Fprintf(out, "%d\t%s\t%s\t%s\t%s%s\n", event.ID, text.When(event.Time, now), text.Escape(event.Starter),
				describe.Command(event, 40), describe.Effect(event), describe.Marks(event))
		}
	})
	if list.Routine > 0 {
		fmt.Fprintf(out, "%s not shown: add --all\n", text.Count(list.Routine, "routine event"))
	}
	if list.More {
		fmt.Fprintln(out, "Older events not shown: add --since T, or --limit 0")
	}
}

func logEvent(client *daemon.Client, out io.Writer, options *logOptions, number string) error {
	event, err := eventNumbered(client, number)
	if err != nil {
		return err
	}
	entries, err := client.Entries(journal.Query{Event: event.ID, Since: options.since.Time, Until: options.until.Time})
	if err != nil {
		return err
	}
	total := len(entries)
	if !options.all {
		entries = withoutTransient(entries)
	}
	if options.json {
		return listEntries(out, client, entries, false, true)
	}
	fmt.Fprintf(out, "E%s%s\n", describe.Event(&event)[1:], describe.Marks(&event))
	if command := text.Escape(event.Command); command != describe.Command(&event, 60) {
		fmt.Fprintln(out, "In full:", command)
	}
	err = listEntries(out, client, entries, false, false)
	if total > len(entries) {
		fmt.Fprintf(out, "%d more are about short-lived files: add --all\n", total-len(entries))
	}
	return err
}

// withoutTransient leaves out the making and removal of files that came and went within an event.
func withoutTransient(entries []journal.Entry) []journal.Entry {
	gone := map[string]bool{}
	var lasting []journal.Entry
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Has(journal.Fresh) && e.Destroys():
			gone[e.Path] = true
		case e.Op == journal.Create && gone[e.Path]:
			delete(gone, e.Path)
		default:
			lasting = append(lasting, e)
		}
	}
	slices.Reverse(lasting)
	return lasting
}
