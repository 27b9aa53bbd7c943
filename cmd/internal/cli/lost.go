package cli

import (
	"bytes"
	"errors"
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
	"github.com/keepfs/keepfs/restore"
)

type lostOptions struct {
	since              timeFlag
	event              string
	all, json, dismiss bool
	// anyListed is set once a loss has been listed, in whichever project.
	anyListed bool
}

// when says of which time the losses are.
func (o *lostOptions) when() string {
	switch {
	case o.since.given():
		return "since " + text.When(o.since.Time, time.Now())
	case o.event != "":
		return "in event " + text.Escape(o.event)
	}
	return "in the last 24 hours"
}

// versionJSON is an entry with its worth.
type versionJSON struct {
	entryJSON
	Worth     string `json:"worth"`
	Reason    string `json:"reason"`
	Project   string `json:"project"`
	Dismissed bool   `json:"dismissed,omitzero"`
}

func versionAsJSON(client *project.Client, v *losses.Version) versionJSON {
	return versionJSON{entryAsJSON(v.Entry, v.By), v.Worth.String(), v.Reason, client.Dir, v.Dismissed()}
}

func newLostCommand(a *app) *cobra.Command {
	options := &lostOptions{}
	command := &cobra.Command{
		Use:     "lost [PATH...]",
		GroupID: groupRecover,
		Short:   "List what is lost and not back, with the command that brings it back",
		Long: `List the files whose only copy was deleted, cut by over a third, mostly replaced
or thrown back to what git has, and that are not back. It leaves out ordinary
edits, generated files, an agent's drafts and whatever git still has.

It lists the last 24 hours, and counts older losses. With PATH it names every
file, and outside a project it lists every project's losses.

'keepfs restore --lost' puts back all that it lists, and --dismiss closes the
losses that you meant. For what it does not list, look in 'keepfs browse'.`,
		Example: `  keepfs lost
  keepfs lost data --since 3d
  keepfs lost --all
  keepfs lost --dismiss notes.txt`,
		RunE: func(_ *cobra.Command, paths []string) error { return runLostCommand(a, options, paths) },
	}
	command.Flags().Var(&options.since, "since", "from `T` on, such as 10m, 14:05 or 3d")
	command.Flags().BoolVar(&options.all, "all", false, "also list what is worth less, each with its reason")
	command.Flags().BoolVar(&options.json, "json", false, "print one JSON object a line")
	command.Flags().StringVar(&options.event, "event", "", "only what event `N` lost")
	command.Flags().BoolVar(&options.dismiss, "dismiss", false, "close these losses as intended; their versions stay like any others")
	return command
}

func runLostCommand(a *app, options *lostOptions, paths []string) error {
	switch {
	case options.dismiss && options.all:
		return usagef("--dismiss closes only losses: leave out --all")
	case options.dismiss:
		return a.listing(paths, func(client *project.Client, out io.Writer) error {
			return dismissLosses(a, client, out, options, paths)
		})
	case len(paths) == 0 && options.event == "" && a.outsideProjects():
		if projects := project.Projects(); len(projects) > 0 {
			return lostEverywhere(a, options, projects)
		}
	}
	err := a.listing(paths, func(client *project.Client, out io.Writer) error { return runLost(a, client, out, options, paths) })
	if len(paths) > 0 || options.json {
		return err
	}
	_, noProject := a.projectDir()
	if a.sayLostElsewhere() && noProject != nil { // the run changed nothing here
		return nil
	}
	return err
}

// sayLostElsewhere names the folders that this one has replaced, the others in which the last
// run lost files, and a worktree's repository that has losses. It reports whether there are any.
func (a *app) sayLostElsewhere() bool {
	dir, err := a.recoveryDir()
	if err != nil {
		return false
	}
	folders := losses.Elsewhere(dir)
	for _, other := range folders {
		fmt.Fprintf(a.stdout, "The last run lost files in another folder. To list them: %s lost\n", project.KeepfsFor(other))
	}
	shared := false
	_ = losses.InSharedRepository(dir, time.Now().Add(-losses.Recent), func(holder *project.Client, _ losses.Query) error { // it is only a hint
		fmt.Fprintf(a.stdout, "The repository that this worktree shares has open losses. To list them: %s lost\n", project.KeepfsFor(holder.Dir))
		shared = true
		return nil
	})
	return sayReplaced(a.stdout, dir) || len(folders) > 0 || shared
}

// lostSince returns from when on losses are meant.
func lostSince(since timeFlag) time.Time {
	if since.given() {
		return since.Time
	}
	return time.Now().Add(-losses.Recent)
}

// lossQuery selects the losses at paths: those of an event, if one is named, or else the recent ones.
func (a *app) lossQuery(client *project.Client, paths []string, number string, since timeFlag) (losses.Query, error) {
	scope, err := a.recordedScope(client, paths)
	if err != nil || number == "" {
		return losses.Query{Scope: scope, Since: lostSince(since)}, err
	}
	event, err := eventNumbered(client, number)
	return losses.Query{Scope: scope, Since: since.Time, Events: []uint64{event.ID}}, err
}

func runLost(a *app, client *project.Client, out io.Writer, options *lostOptions, paths []string) error {
	query, err := a.lossQuery(client, paths, options.event, options.since)
	if err != nil {
		return err
	}
	var elsewhere bytes.Buffer // read first, since a loss there rules out an all-clear
	tell := func(b losses.Beyond) error {
		if !options.json && !project.IsOutside(b.Client.Dir) { // that list says so itself
			sayWhere(&elsewhere, b.Client.Dir)
		}
		return a.tellLost(b.Client, &elsewhere, options, losses.Query{Events: b.Events(), Since: query.Since})
	}
	switch {
	case !query.Scope.Whole() || len(query.Events) > 0:
	case options.all:
		err = beyond(client, tell)
	default:
		err = lossesBeyond(client, options.since.Time, tell)
	}
	err = errors.Join(err, a.tellLost(client, out, options, query))
	_, unwritten := elsewhere.WriteTo(out)
	return errors.Join(err, unwritten)
}

// tellLost lists the losses of one project that query selects.
func (a *app) tellLost(client *project.Client, out io.Writer, options *lostOptions, query losses.Query) error {
	since := query.Since
	if !options.json { // the older ones are counted
		query.Since = options.since.Time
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
			if v.Open() || v.NotKept() || v.PrunedAway() || options.all && !v.Back {
				writeJSON(out, versionAsJSON(client, v))
			}
		}
		return nil
	}
	keepfs := project.KeepfsFor(client.Dir)
	if options.all {
		listLesser(out, account)
	}
	a.listLosses(out, client, account, options, query.Scope)
	if pruned := account.PrunedAway(); pruned != "" {
		fmt.Fprintln(out, pruned)
	}
	folders, besides := account.GoneFolders(keepfs)
	for _, line := range folders {
		fmt.Fprintln(out, line)
	}
	if rest := besides.Rest(); rest != "" && !options.all {
		fmt.Fprintf(out, "Deleted or overwritten, but not listed without --all: %s.\n", rest)
	}
	sayOlder(out, whole, since, keepfs)
	if until := whole.UncountedUntil(); until.After(since) {
		fmt.Fprintf(out, "There was no time to look for lost rows in the changes to databases up to %s.\n", text.When(until, time.Now()))
	}
	settings, _ := config.LoadUser() // a broken file gives the defaults
	if warning := whole.Standing(settings.Retention.MaxAge.Duration, time.Now()).Warning(keepfs); warning != "" {
		fmt.Fprintln(out, warning)
	}
	if pruned := project.LossesPruned(client.Dir); pruned.Files > 0 {
		fmt.Fprintln(out, pruned)
	}
	overview, err := client.Overview(since)
	// That protection once began is news only to somebody who finds nothing.
	gaps := slices.DeleteFunc(overview.Gaps, func(gap journal.Gap) bool { return options.anyListed && gap.From.IsZero() && !gap.To.IsZero() })
	for _, note := range describe.Gaps(gaps) {
		fmt.Fprintln(out, note)
	}
	if overview.Horizon.After(since) {
		fmt.Fprintf(out, "Changes up to %s have been pruned from the log, or lost.\n", text.When(overview.Horizon, time.Now()))
	}
	if anyLost := len(account.Losses()) > 0; anyLost || !options.anyListed {
		sayWhatNext(out, keepfs, anyLost)
	}
	return err
}

// sayOlder counts the commands whose losses are open, and too old to have been listed.
func sayOlder(out io.Writer, whole *losses.Account, since time.Time, keepfs string) {
	older := slices.DeleteFunc(whole.Losses(), func(loss losses.Loss) bool { return len(loss.Open) == 0 || !loss.Open[0].Time.Before(since) })
	if len(older) > 0 {
		fmt.Fprintf(out, "%s lost files that are not back: %s lost%s\n", text.Count(len(older), "older command"), keepfs, losses.SinceFlag(older))
	}
}

func sayWhatNext(out io.Writer, keepfs string, anyLost bool) {
	if anyLost {
		fmt.Fprintf(out, "If you meant a loss: %s lost --dismiss --event N\n", keepfs)
	}
	fmt.Fprintf(out, "To look through every change: %s browse\n", keepfs)
}

func (a *app) listLosses(out io.Writer, client *project.Client, account *losses.Account, options *lostOptions, scope journal.Scope) {
	when, open := options.when(), account.Losses()
	if len(open) == 0 && options.anyListed {
		return
	} else if len(open) == 0 {
		fmt.Fprintf(out, "No open losses %s %s.\n", project.Where(client.Dir), when)
		if project.IsOutside(client.Dir) {
			fmt.Fprintln(out, "That holds only for the files that agents' calls named, and for what people wrote in agents' folders.")
		}
		return
	}
	options.anyListed = true
	keepfs := project.KeepfsFor(client.Dir)
	if project.IsOutside(client.Dir) {
		when = project.Where(client.Dir) + " " + when
	}
	fmt.Fprintf(out, "Lost %s, and not back:\n%s", when, account.Tell(open, len(open), keepfs))
	var checkpoints []restore.AsOf
	for _, loss := range slices.Backward(open) {
		if asOf, ok := restore.AsOfEvent(loss.Event); ok && len(loss.Open) > 0 {
			checkpoints = append(checkpoints, asOf)
		}
	}
	if len(checkpoints) > 0 {
		fmt.Fprintln(out, describe.KeptAsOf(checkpoints...))
	}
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
		if v.Open() || v.NotKept() || v.PrunedAway() || v.Back || v.IsDir() {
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
		for _, line := range account.Lines(byEvent[event.ID], whyNotLost) {
			fmt.Fprintf(out, "      %s\n", line)
		}
	}
}

func whyNotLost(v *losses.Version) string {
	if v.Dismissed() {
		return "dismissed (" + v.Reason + ")"
	} else if v.Worth == losses.Lost {
		return "pruned since, so its worth is not known"
	}
	return v.Worth.String() + " (" + v.Reason + ")"
}
