package cli

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

type lostOptions struct {
	since     timeFlag
	all, json bool
}

// versionJSON is an entry with its worth.
type versionJSON struct {
	entryJSON
	Worth  string `json:"worth"`
	Reason string `json:"reason"`
}

func newLostCommand(a *app) *cobra.Command {
	options := &lostOptions{}
	command := &cobra.Command{
		Use:     "lost [PATH...]",
		GroupID: groupRecover,
		Short:   "List what is lost and not back, with the command that brings it back",
		Long: `List the files whose only copy was deleted, emptied, mostly replaced or thrown
back to what git has, and that are not back. It leaves out ordinary edits,
generated files, an agent's drafts and whatever git still has.

It lists the last 24 hours, and counts older losses. With PATH it names every
file. 'keepfs restore --lost' puts back all that it lists.`,
		Example: `  keepfs lost
  keepfs lost data --since 3d
  keepfs lost --all`,
		RunE: func(_ *cobra.Command, paths []string) error {
			err := a.listing(paths, func(client *project.Client, out io.Writer) error { return runLost(a, client, out, options, paths) })
			if len(paths) > 0 || options.json {
				return err
			}
			_, noProject := a.projectDir()
			if a.sayLostElsewhere() && noProject != nil { // the run changed nothing here
				return nil
			}
			return err
		},
	}
	command.Flags().Var(&options.since, "since", "from `T` on, such as 10m, 14:05 or 3d")
	command.Flags().BoolVar(&options.all, "all", false, "also list what is worth less, each with its reason")
	command.Flags().BoolVar(&options.json, "json", false, "print one JSON object a line")
	return command
}

// sayLostElsewhere names the folders that this one has replaced, and the others in which the last
// run lost files. It reports whether there are any.
func (a *app) sayLostElsewhere() bool {
	dir, err := a.recoveryDir()
	if err != nil {
		return false
	}
	folders := losses.Elsewhere(dir)
	for _, other := range folders {
		fmt.Fprintf(a.stdout, "The last run lost files in another folder. To list them: %s lost\n", project.KeepfsFor(other))
	}
	return sayReplaced(a.stdout, dir) || len(folders) > 0
}

// lostSince returns from when on losses are meant.
func lostSince(since timeFlag) time.Time {
	if since.given() {
		return since.Time
	}
	return time.Now().Add(-losses.Recent)
}

// lostScope is scope, with an error for a path that neither the project nor its history has.
func (a *app) lostScope(client *project.Client, paths []string) (journal.Scope, error) {
	recorded := hasEntry(client, journal.Query{}, func(*journal.Entry) bool { return true })
	err := a.unmatched(client, paths, "nothing in the project or its history", func(part journal.Scope) (bool, error) {
		found, err := recorded(part)
		return found || client.Has(part), err
	})
	if err != nil {
		return journal.Scope{}, err
	}
	return a.scope(client, paths)
}

func runLost(a *app, client *project.Client, out io.Writer, options *lostOptions, paths []string) error {
	scope, err := a.lostScope(client, paths)
	if err != nil {
		return err
	}
	since, query := lostSince(options.since), losses.Query{Scope: scope}
	if options.json || options.since.given() {
		query.Since = since
	}
	whole, err := losses.ReadLosses(client, query)
	if err != nil {
		return err
	}
	account := whole.Since(since)
	if options.all {
		account.Refine()
	}
	if options.json {
		for _, v := range account.Versions {
			if v.Open() || v.NotKept() || options.all && !v.Back {
				writeJSON(out, versionJSON{entryAsJSON(v.Entry, v.By), v.Worth.String(), v.Reason})
			}
		}
		return nil
	}
	keepfs := project.KeepfsFor(client.Dir)
	if options.all {
		listLesser(out, account)
	}
	a.listLosses(out, client, account, options, scope)
	folders, besides := account.GoneFolders(keepfs)
	for _, line := range folders {
		fmt.Fprintln(out, line)
	}
	if rest := besides.Rest(); rest != "" && !options.all {
		fmt.Fprintf(out, "Deleted or overwritten, but not listed without --all: %s.\n", rest)
	}
	older := slices.DeleteFunc(whole.Losses(), func(loss losses.Loss) bool { return len(loss.Open) == 0 || !loss.Open[0].Time.Before(since) })
	if len(older) > 0 {
		fmt.Fprintf(out, "%s lost files that are not back: %s lost%s\n", text.Count(len(older), "older command"), keepfs, losses.SinceFlag(older))
	}
	settings, _ := config.LoadUser() // a broken file gives the defaults
	if warning := whole.Standing(settings.Retention.MaxAge.Duration, time.Now()).Warning(keepfs); warning != "" {
		fmt.Fprintln(out, warning)
	}
	if pruned := project.LossesPruned(client.Dir); pruned.Files > 0 {
		fmt.Fprintln(out, pruned)
	}
	overview, err := client.Overview(since)
	for _, note := range describe.Gaps(overview.Gaps) {
		fmt.Fprintln(out, note)
	}
	if overview.Horizon.After(since) {
		fmt.Fprintf(out, "Changes up to %s have been pruned from the log, or lost.\n", text.When(overview.Horizon, time.Now()))
	}
	return err
}

func (a *app) listLosses(out io.Writer, client *project.Client, account *losses.Account, options *lostOptions, scope journal.Scope) {
	when := "in the last 24 hours"
	if options.since.given() {
		when = "since " + text.When(options.since.Time, time.Now())
	}
	open := account.Losses()
	if len(open) == 0 {
		fmt.Fprintf(out, "No open losses %s.\n", when)
		return
	}
	keepfs := project.KeepfsFor(client.Dir)
	fmt.Fprintf(out, "Lost %s, and not back:\n%s", when, account.Tell(open, len(open), keepfs))
	if len(open) > 1 && account.MendsAtOnce() && scope.Whole() {
		flag := losses.SinceFlag(open)
		if options.since.After(time.Now().Add(-losses.Recent)) {
			flag = " --since " + text.Quote(options.since.Local().Format(time.RFC3339Nano))
		}
		fmt.Fprintf(out, "To get back all that was kept: %s restore --lost%s\n", keepfs, flag)
	}
}

// listLesser lists, by event, the versions that are not lost.
func listLesser(out io.Writer, account *losses.Account) {
	var events []*journal.Event
	byEvent := map[uint64][]*losses.Version{}
	for _, v := range account.Versions {
		if v.Worth == losses.Lost || v.Back || v.IsDir() || v.NotKept() {
			continue
		}
		if byEvent[v.Event] == nil {
			events = append(events, v.By)
		}
		byEvent[v.Event] = append(byEvent[v.Event], v)
	}
	if len(events) > 0 {
		fmt.Fprintln(out, "Deleted or overwritten, but not lost:")
	}
	for _, event := range slices.Backward(events) {
		fmt.Fprintf(out, "  %s\n", describe.Heading(event))
		for _, line := range account.Lines(byEvent[event.ID], func(v *losses.Version) string { return v.Worth.String() + " (" + v.Reason + ")" }) {
			fmt.Fprintf(out, "      %s\n", line)
		}
	}
}
