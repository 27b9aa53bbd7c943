package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/health"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// projectHere returns the project to protect: the one that the folder to start from is in, or else that folder.
func (a *app) projectHere() (string, error) {
	start, err := a.workDir()
	if err != nil {
		return "", err
	}
	if dir, found := project.Of(start); found {
		return dir, nil
	}
	return a.folder(start)
}

// protectedHere returns the project that has the history of the folder to start from, or else projectHere.
func (a *app) protectedHere() (string, error) {
	if start, err := a.workDir(); err == nil {
		if dir, found := project.Find(start); found {
			return dir, nil
		}
	}
	return a.projectHere()
}

// projectDir returns the project that has the history of the folder to start from or, failing that, of the first of paths.
func (a *app) projectDir(paths ...string) (string, error) {
	start, err := a.workDir()
	if err != nil {
		return "", err
	}
	dir, found := project.Find(start)
	if len(paths) > 0 {
		if path, err := a.absolute(paths[0]); err == nil && (!found || leaves(path, dir)) {
			other, ok := project.Find(proc.Physical(path))
			if outside, newer := a.outsideFor(path, other); newer {
				return outside, nil
			} else if ok {
				return other, nil
			}
		}
	}
	if found {
		return dir, nil
	}
	if a.goneProject != "" { // its archive may be open by now
		return a.goneProject, nil
	}
	switch gone := missedAmong(project.GoneBelow(start)); {
	case len(gone) == 1:
		fmt.Fprintf(a.stderr, "Using the project %s, whose folder is gone.\n", text.Escape(gone[0]))
		a.goneProject = gone[0]
		return gone[0], nil
	case len(gone) > 1:
		message := "the folders of several projects are gone. To bring each back:"
		for _, dir := range gone {
			message += "\n  " + project.KeepfsFor(dir) + " undelete"
		}
		return "", errors.New(message)
	}
	message := text.Quote(start) + " is in no project with a keepfs archive. keepfs can bring back only what was lost while it protected a project."
	if known := project.Known(); len(known) > 0 {
		message += "\nTo use another project, cd there or add -C DIR: " + text.Some(known, 5)
	}
	if slices.ContainsFunc(agent.Hookable(), install.Enabled) {
		return "", errors.New(message + "\nA project is protected from the first session of an agent there.")
	}
	return "", errors.New(message + "\nTo protect your agents' sessions from now on: keepfs enable")
}

// leaves reports whether path, or the link that it is, may lead out of the project dir.
func leaves(path, dir string) bool {
	if project.IsOutside(dir) {
		return false
	}
	return !proc.Within(path, dir) || project.IsOutside(project.NewKeepers().Of(proc.Physical(path)))
}

// sayReplaced says how to reach the folders and archives that were at dir before, and reports whether there are any.
func sayReplaced(out io.Writer, dir string) bool {
	earlier, retired := project.Replaced(dir), project.Retired(dir)
	for _, other := range retired {
		fmt.Fprintf(out, "What was kept before this project's archive moved to its encrypted volume is apart. To list it: %s restore --list\n", project.KeepfsFor(other))
	}
	for _, other := range earlier {
		fmt.Fprintf(out, "Another folder was at %s before this one. If it has been moved, run keepfs there.\n"+
			"If it is gone, this puts what was kept of it beside this one: %s undelete\n", text.Quote(dir), project.KeepfsFor(other))
	}
	return len(earlier)+len(retired) > 0
}

// inProject runs use on the current project. paths may name another: see projectDir.
func (a *app) inProject(paths []string, use func(*project.Client) error) error {
	dir, err := a.historyDir(paths...)
	if err != nil {
		return err
	}
	return a.inProjectAt(dir, use)
}

func (a *app) inProjectAt(dir string, use func(*project.Client) error) error {
	a.project = dir
	return project.With(project.Open, dir, func(client *project.Client) error {
		defer a.warnIfBeneath(dir)
		defer a.warnIfBehind(client)
		return use(client)
	})
}

func (a *app) warnIfBehind(client *project.Client) {
	if isReadOnly(client.Behind) {
		fmt.Fprintln(a.stderr, "keepfs: the archive is read-only here, so changes since the last checkpoint are left out.")
	} else if client.Behind != nil {
		fmt.Fprintf(a.stderr, "keepfs: the latest changes are not in the archive yet: %s\n", text.EscapeLines(client.Behind.Error()))
	}
}

// listing is inProject for a command that only prints. Its output waits until the project has
// been let go, so that a pager does not keep it from being mounted or unmounted.
func (a *app) listing(paths []string, use func(client *project.Client, out io.Writer) error) error {
	var out bytes.Buffer
	err := a.inProject(paths, func(client *project.Client) error { return use(client, &out) })
	if _, writeErr := out.WriteTo(a.stdout); err == nil {
		return writeErr
	}
	return err
}

func (a *app) warnIfBeneath(dir string) {
	if shellIsBeneath(dir) {
		fmt.Fprintln(a.stderr, beneathWarning)
	}
}

// shellIsBeneath reports whether the current folder is in the project dir, but was entered before its mount.
func shellIsBeneath(dir string) bool {
	here, err := os.Readlink("/proc/self/cwd")
	mount, mounted := proc.KeepfsMount(dir)
	return err == nil && mounted && proc.Within(strings.TrimSuffix(here, " (deleted)"), dir) && proc.Device("/proc/self/cwd") != mount.Device
}

// eventNumbered returns the event that arg numbers.
func eventNumbered(client *project.Client, arg string) (journal.Event, error) {
	id, err := parseNumber(arg, "an event")
	if err != nil {
		return journal.Event{}, err
	}
	event, err := client.Event(id)
	if errors.Is(err, restore.ErrNothing) || err == nil && event.Tally.Entries == 0 {
		err = fmt.Errorf("there is no event %d: it may have been pruned. '%s log' lists the events", id, project.KeepfsFor(client.Dir))
	}
	return event, err
}

func parseNumber(arg, of string) (uint64, error) {
	id, err := strconv.ParseUint(strings.TrimPrefix(arg, "#"), 10, 63)
	if err != nil || id == 0 {
		return 0, usagef("%q is not the number of %s: 'keepfs log' lists events, and 'keepfs restore --list' entries", arg, of)
	}
	return id, nil
}

// missedAmong narrows several projects whose folders are gone, by leaving out removed worktrees that
// had nothing which git lacks.
func missedAmong(gone []string) []string {
	if len(gone) < 2 {
		return gone
	}
	settings, _ := config.LoadUser() // a broken file gives the defaults
	known := health.Projects(settings)
	return slices.DeleteFunc(gone, func(dir string) bool {
		return !slices.ContainsFunc(known, func(p health.Project) bool { return p.Dir == dir })
	})
}
