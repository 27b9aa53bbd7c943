package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/retention"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

type pruneOptions struct {
	olderThan, maxSize                                    string
	paths                                                 []string
	allProjects, installTimer, removeArchive, dryRun, due bool
}

func newPruneCommand(a *app) *cobra.Command {
	options := &pruneOptions{}
	command := &cobra.Command{
		Use:     "prune",
		GroupID: groupMaintain,
		Short:   "Really delete kept versions, to free space",
		Long: `Delete kept versions for good.

Without flags it applies your retention settings, as keepfs does by itself. By
default everything goes after 30 days, except the last version of a lost file
that is still missing. While the archive is over 10 GiB, noise, generated and
spare versions go first, and then the oldest edits. A lost file goes only once
it is 30 days old. --all-projects also keeps all archives together within 30 GiB.
A limit that you type spares only pinned events. --dry-run says what would go,
and why.`,
		Example: `  keepfs prune --older-than 7d --dry-run
  keepfs prune --max-size 2GiB
  keepfs prune --path .env
  keepfs prune --install-timer`,
		Args: cobra.NoArgs,
		RunE: func(_ *cobra.Command, _ []string) error { return runPrune(a, options) },
	}
	flags := command.Flags()
	flags.StringVar(&options.olderThan, "older-than", "", "take all that is older than `D`, such as 30d or 12h")
	flags.StringVar(&options.maxSize, "max-size", "", "take versions until the rest fits in `S`, such as 500M or 2GiB")
	flags.StringArrayVar(&options.paths, "path", nil, "take the versions of `GLOB`, or confine the other flags to it")
	flags.BoolVar(&options.allProjects, "all-projects", false, "prune every project that you have protected before")
	flags.BoolVar(&options.installTimer, "install-timer", false, "have systemd run 'prune --all-projects' daily")
	flags.BoolVar(&options.removeArchive, "remove-archive", false, "delete the whole archive")
	flags.BoolVar(&options.dryRun, "dry-run", false, "say what would go, and change nothing")
	flags.BoolVar(&options.due, "due", false, "apply the settings only if that is due, and print nothing")
	command.Flag("due").Hidden = true
	return command
}

// request returns the prune that the flags ask for, but for its scope.
func (o *pruneOptions) request() (request retention.Request, err error) {
	limited := o.olderThan+o.maxSize != "" || len(o.paths) > 0
	switch {
	case o.installTimer && (limited || o.removeArchive):
		return request, usagef("the timer applies the retention in %s: set limits there", text.Quote(config.UserFile()))
	case o.removeArchive && (limited || o.allProjects):
		return request, usagef("--remove-archive takes everything of one project: give it alone")
	case o.allProjects && len(o.paths) > 0:
		return request, usagef("--path names files of one project: leave out --all-projects")
	case o.removeArchive:
		request.Policy.Before = time.Now().AddDate(100, 0, 0) // whatever the clock has done
		return request, nil
	case !limited:
		settings, err := config.LoadUser()
		return retention.BySettings(settings), err
	}
	if o.olderThan != "" {
		age, err := text.ParseDuration(o.olderThan)
		if err != nil {
			return request, usagef("%v", err)
		}
		request.Policy.Before = time.Now().Add(-age)
	}
	if o.maxSize != "" {
		size, err := text.ParseSize(o.maxSize)
		if err != nil {
			return request, usagef("%v", err)
		}
		request.Policy.MaxSize = max(size, 1) // no version fits in one byte, and zero would mean no limit
	}
	return request, nil
}

func runPrune(a *app, options *pruneOptions) error {
	request, err := options.request()
	request.Policy.DryRun = options.dryRun
	switch {
	case err != nil:
		return err
	case options.installTimer:
		return installTimer(a, options.dryRun)
	case options.due:
		return pruneIfDue(a, options)
	case !options.allProjects:
		return pruneHere(a, options, request)
	}
	known := project.Known()
	err = request.PruneAll(known, func(dir string, report journal.PruneReport) {
		fmt.Fprintf(a.stdout, "%s:\n", text.Escape(dir))
		tellPruned(a.stdout, report, request.Policy)
		tellPinned(a.stdout, dir, report)
	})
	if len(known) == 0 {
		fmt.Fprintln(a.stdout, "No project has an archive.")
	}
	return inPart(err)
}

func pruneHere(a *app, options *pruneOptions, request retention.Request) error {
	dirs, err := a.pruneDirs(options.paths)
	for i := 0; err == nil && i < len(dirs); i++ {
		if len(dirs) > 1 {
			sayWhere(a.stdout, dirs[i])
		}
		err = a.inProjectAt(dirs[i], func(client *project.Client) error { return pruneProject(a, client, options, request) })
	}
	return err
}

// pruneIfDue is the prune that a checkpoint or a daemon starts.
func pruneIfDue(a *app, options *pruneOptions) error {
	settings, err := config.LoadUser()
	if err != nil {
		return err
	}
	if options.allProjects {
		return retention.TendAll(settings)
	}
	dir, err := a.workDir()
	if err != nil {
		return err
	}
	return retention.Tend(dir, settings)
}

func pruneProject(a *app, client *project.Client, options *pruneOptions, request retention.Request) (err error) {
	policy := &request.Policy
	if policy.Scope, err = a.scope(client, options.paths); err != nil {
		return err
	}
	if _, checkpointed := client.Checkpointed(); checkpointed && len(options.paths) > 0 { // it may be a secret
		fmt.Fprintln(a.stderr, "If the file is still in the project, the last checkpoint keeps a copy. To remove that too, delete or exclude the file, and prune again.")
	}
	recorded := hasEntry(client, journal.Query{}, func(*journal.Entry) bool { return true })
	if err := a.unmatched(client, options.paths, "nothing in the archive", recorded); err != nil {
		return err
	}
	if len(options.paths) > 0 && policy.Scope.Whole() && options.olderThan+options.maxSize == "" {
		policy.Before = time.Now()
	}
	if options.removeArchive {
		if err := refusePinned(client); err != nil {
			return err
		}
	}
	done := a.busy("Pruning")
	report, err := request.Prune(client)
	if err == nil && options.removeArchive && !options.dryRun {
		err = client.Abandon()
	}
	done()
	if err != nil {
		return err
	}
	tellPruned(a.stdout, report, *policy)
	switch {
	case options.removeArchive && options.dryRun:
		fmt.Fprintln(a.stdout, "Would remove the archive's folder.")
	case options.removeArchive && client.Mounted():
		fmt.Fprintln(a.stdout, "The archive is empty. Its folder goes at the unmount, unless more is kept by then.")
	case options.removeArchive:
		fmt.Fprintln(a.stdout, "Removed the archive's folder.")
	}
	if len(report.Renamed) > 0 {
		fmt.Fprintf(a.stdout, "That includes the same file under its later names: %s\n", text.Escape(text.Some(report.Renamed, 10)))
	}
	if len(report.Twins) > 0 {
		fmt.Fprintf(a.stdout, "Copies or other versions stay under other names, which --path can take too: %s\n", text.Escape(text.Some(report.Twins, 10)))
	}
	if report.Pinned > 0 && len(options.paths) > 0 { // it may be a secret
		return &exitError{exitPartial, pinnedStayed(report)}
	}
	tellPinned(a.stdout, client.Dir, report)
	return nil
}

func tellPruned(out io.Writer, report journal.PruneReport, policy journal.Policy) {
	did, freed := "Pruned", "freed"
	if policy.DryRun {
		did, freed = "Would prune", "free"
	}
	fmt.Fprintf(out, "%s %s and %s %s, leaving %s.\n", did, text.Count(report.Versions, "version"), freed, text.Size(report.Freed), text.Size(report.Left))
	for _, reason := range report.Reasons {
		fmt.Fprintf(out, "  %s, %s: %s\n      such as %s\n", text.Count(reason.Versions, "version"), text.Size(reason.Freed),
			reason.Why, text.Escape(strings.Join(reason.Paths[:min(len(reason.Paths), 4)], ", ")))
	}
	if policy.Retention && policy.MaxSize > 0 && report.Left > policy.MaxSize {
		fmt.Fprintln(out, "That is over the cap, because pinned events and lost files are spared. --max-size spares only pins.")
	}
}

func pinnedStayed(report journal.PruneReport) string {
	return text.Count(report.Pinned, "pinned version") + " stayed: 'keepfs log' shows the pins, and 'keepfs unpin EVENT' lifts one"
}

func tellPinned(out io.Writer, dir string, report journal.PruneReport) {
	if report.Pinned > 0 {
		fmt.Fprintln(out, project.Aim(pinnedStayed(report), dir)+".")
	}
}

func refusePinned(client *project.Client) error {
	list, err := client.Events(journal.EventQuery{Routine: true})
	var commands []string
	for _, event := range list.Events {
		if event.Pinned {
			commands = append(commands, fmt.Sprintf("%s unpin %d", project.KeepfsFor(client.Dir), event.ID))
		}
	}
	if len(commands) > 0 {
		return fmt.Errorf("nothing was removed, because events are pinned. First: %s", strings.Join(commands, "; "))
	}
	return err
}
