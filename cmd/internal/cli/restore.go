package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

type restoreOptions struct {
	recoveryOptions
	period
	list, all, exact bool
	lost, force      bool
	at               timeFlag
	id, event        string
	stepBack         bool // from a version that the same command has just restored
}

func newRestoreCommand(a *app) *cobra.Command {
	options := &restoreOptions{}
	command := &cobra.Command{
		Use:     "restore [PATH...]",
		GroupID: groupRecover,
		Short:   "Put back old versions: the lost ones, or by path, time or number",
		Long: `Put an old version in place of today's: with --lost, exactly what 'keepfs lost'
lists, overwritten files too, and nothing else that those commands did. That
leaves and names each path that has been changed or committed since, unless you
add --force.

Without --lost it brings back a file's newest kept version, a folder's last
deleted files, or anything as it was at an instant. What that displaces is kept.
Typed again for the same file, it steps further back.

PATH is relative to the current folder. One that names no known path is a glob,
with **. Without arguments, restore lists the kept versions.`,
		Example: `  keepfs restore --list data --since 1h
  keepfs restore notes.txt
  keepfs restore --lost
  keepfs restore --at 14:05 src
  keepfs restore --at '10 minutes ago' --exact
  keepfs restore --id 412 --to /tmp/look`,
		RunE: func(_ *cobra.Command, paths []string) error { return runRestore(a, options, paths) },
	}
	options.recoveryOptions.addTo(command)
	options.period.addTo(command)
	flags := command.Flags()
	flags.BoolVarP(&options.list, "list", "l", false, "list kept versions, oldest first")
	flags.BoolVar(&options.all, "all", false, "list short-lived files and git's housekeeping too")
	flags.BoolVar(&options.lost, "lost", false, "put back exactly what 'keepfs lost' lists, overwritten files too")
	flags.StringVar(&options.event, "event", "", "with --lost, only what event `N` lost")
	flags.BoolVar(&options.force, "force", false, "with --lost, also replace later work, which is kept")
	flags.Var(&options.at, "at", "as it was at `T`")
	flags.BoolVar(&options.exact, "exact", false, "with --at, also archive what is newer")
	flags.StringVar(&options.id, "id", "", "the version of entry `N`")
	flags.StringVar(&options.to, "to", "", "write under `DIR`, and leave the project alone")
	return command
}

func (o *restoreOptions) check(paths []string) error {
	selects := o.at.given() || o.id != ""
	switch {
	case o.lost && (selects || o.list || o.until.given()):
		return usagef("--lost goes with PATH, --since and --event, not with --list, --at, --id or --until")
	case o.event != "" && !o.lost:
		return usagef("--event goes with --lost. To reverse all of an event: keepfs undo N")
	case o.force && !o.lost:
		return usagef("--force goes with --lost: a PATH, --at or --id asks for the replacement already")
	case o.list && (selects || o.to != ""):
		return usagef("--list only lists: narrow it with PATH, --since and --until")
	case o.id != "" && (o.at.given() || len(paths) > 0):
		return usagef("--id names one version by itself: leave out PATH and --at")
	case selects && (o.since.given() || o.until.given()):
		return usagef("--since and --until go with PATH or --list, not with --at or --id")
	case o.exact && !o.at.given():
		return usagef("--exact goes with --at T")
	case o.to != "" && !selects && !o.lost && len(paths) == 0:
		return usagef("say what to write under --to: PATH, --at T or --id N")
	}
	if err := o.period.check(); err != nil {
		return err
	}
	return checkPast(o.at)
}

func runRestore(a *app, options *restoreOptions, paths []string) (err error) {
	if err := options.check(paths); err != nil {
		return err
	}
	if options.list || len(paths) == 0 && !options.at.given() && options.id == "" && !options.lost {
		return a.listing(paths, func(client *project.Client, out io.Writer) error { return listVersions(a, client, out, options, paths) })
	}
	if options.at.given() && len(paths) == 0 { // a folder that is no project must not rewind all others like it
		if _, err := a.projectDir(); err != nil {
			return err
		}
	}
	if options.to != "" {
		options.to, err = a.absolute(options.to)
		if err != nil {
			return err
		}
	}
	return a.inProject(paths, func(client *project.Client) error {
		if client.Hidden != "" && proc.Within(proc.Physical(options.to), filepath.Join(client.Dir, client.Hidden)) {
			return usagef("--to names a folder in the archive: choose another")
		}
		r := recovery{a, &options.recoveryOptions, client}
		if options.lost {
			return r.restoreLost(options, paths)
		}
		options.stepBack = options.to == ""
		if options.at.given() && len(paths) == 0 {
			paths = r.enclosingRepository()
		}
		goal, err := r.restoreGoal(options, paths)
		if err != nil {
			return err
		}
		return r.carryOut(goal)
	})
}

// enclosingRepository returns, as a PATH, the repository that the command was typed in, if that is
// only a part of the project. A submodule or a worktree belongs with the repository around it.
func (r recovery) enclosingRepository() []string {
	here, err := r.workDir()
	if err != nil {
		return nil
	}
	top := git.OwnPart(r.client.Dir, here)
	if top == r.client.Dir {
		return nil
	}
	r.sayf("Only the repository %s is taken back. For all of the project, add its folder: %s", text.Quote(top), text.Quote(r.client.Dir))
	return []string{top}
}

func (r recovery) restoreGoal(options *restoreOptions, paths []string) (*restore.Goal, error) {
	scope, err := r.scope(r.client, paths)
	if err != nil {
		return nil, err
	}
	if options.at.given() {
		return r.goalAt(r.client, options.at, scope, paths, options.exact)
	}
	var versions, deletions []restore.Deletion
	if options.id != "" {
		var entry journal.Entry
		entry, err = versionNumbered(r.client, options.id)
		if err != nil {
			return nil, err
		}
		versions, err = losses.WithContents(r.client, entry)
	} else {
		versions, deletions, err = r.newest(scope, paths, options)
	}
	if err != nil {
		return nil, err
	}
	if r.to != "" {
		return r.client.Alone(append(deletions, versions...))
	}
	goal, err := r.client.Versions(versions)
	if err != nil {
		return nil, err
	}
	return goal, goal.Add(deletions)
}

// newest returns the newest versions of the files that paths name, and what the folders last lost.
func (r recovery) newest(scope journal.Scope, paths []string, options *restoreOptions) (versions, deletions []restore.Deletion, err error) {
	within := options.period
	query := journal.Query{Since: within.since.Time, Until: within.until.Time}
	if err := r.unmatched(r.client, paths, "no kept version", hasVersion(r.client, query)); err != nil {
		return nil, nil, err
	}
	versions, folders, err := r.client.Newest(scope, query.Since, query.Until)
	var oldest []string
	if err == nil && options.stepBack {
		versions, oldest, err = losses.StepBack(r.client, versions, query.Since)
	}
	for _, path := range oldest {
		r.sayf("%s is at its oldest kept version already.", text.Escape(path))
	}
	if err == nil && len(oldest) > 0 && len(versions)+len(folders.Paths) == 0 {
		err = fmt.Errorf("there is nothing older to restore. '%s restore --list PATH' lists the newer versions", r.keepfs())
	}
	if err != nil || len(folders.Paths) == 0 {
		return versions, nil, err
	}
	deletions, _, err = r.chooseDeletions(folders, true, within)
	if err == nil && len(versions)+len(deletions) == 0 {
		err = fmt.Errorf("nothing was deleted there. For overwritten files, name them, or use '%s restore --at T PATH'", r.keepfs())
	}
	return versions, deletions, err
}

// goalAt returns scope as it was at an instant, or an error if one of paths named nothing then or now.
func (a *app) goalAt(client *project.Client, at timeFlag, scope journal.Scope, paths []string, exact bool) (*restore.Goal, error) {
	goal, err := client.At(at.Time, scope, exact)
	if err != nil {
		return nil, err
	}
	return goal, a.unmatched(client, paths, "nothing that existed at that time", func(part journal.Scope) (bool, error) {
		return goal.Has(part) || exact && client.Has(part) || len(goal.Holes()) > 0, nil
	})
}

// hasVersion returns a test for unmatched: whether a scope has a version, if only in a database's journal.
func hasVersion(client *project.Client, query journal.Query) func(journal.Scope) (bool, error) {
	return func(scope journal.Scope) (bool, error) {
		scope, err := client.WithJournals(scope)
		if err != nil {
			return false, err
		}
		return hasEntry(client, query, restore.HasVersion)(scope)
	}
}

func versionNumbered(client *project.Client, arg string) (journal.Entry, error) {
	id, err := parseNumber(arg, "an entry")
	if err != nil {
		return journal.Entry{}, err
	}
	entries, err := client.Entries(journal.Query{First: id, Limit: 1})
	switch {
	case err != nil:
		return journal.Entry{}, err
	case len(entries) == 0 || entries[0].ID != id:
		return journal.Entry{}, fmt.Errorf("there is no entry %d: it may have been pruned. '%s restore --list' shows what is kept", id, project.KeepfsFor(client.Dir))
	case !restore.HasVersion(&entries[0]):
		e := &entries[0]
		return *e, fmt.Errorf("entry %d has no kept version: %s %s. '%s undo %d' reverses its event",
			id, describe.Change(e), describe.Path(e), project.KeepfsFor(client.Dir), e.Event)
	}
	return entries[0], nil
}

func listVersions(a *app, client *project.Client, out io.Writer, options *restoreOptions, paths []string) error {
	scope, err := a.scope(client, paths)
	if err != nil {
		return err
	}
	if err := a.unmatched(client, paths, "no kept version", hasVersion(client, journal.Query{})); err != nil {
		return err
	}
	if scope, err = client.WithJournals(scope); err != nil {
		return err
	}
	entries, err := client.Entries(journal.Query{Scope: scope, Since: options.since.Time, Until: options.until.Time})
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return !e.Restorable() && (len(paths) == 0 || !restore.HasVersion(&e)) })
	kept := len(entries)
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool {
		return !options.all && (e.Has(journal.Fresh) || e.Has(journal.Housekeeping) && len(paths) == 0)
	})
	err = listEntries(out, client, entries, true, options.json)
	switch {
	case options.json:
	case kept == 0:
		fmt.Fprintln(a.stderr, "No versions are kept for that.")
	case kept > len(entries):
		fmt.Fprintf(out, "%d more are short-lived files or housekeeping: add --all\n", kept-len(entries))
	}
	return err
}
