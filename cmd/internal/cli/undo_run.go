package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// openProjects opens each project once, and holds all until close.
type openProjects map[string]*daemon.Client

// get returns nil for a folder without an archive, where nothing has changed.
func (p openProjects) get(dir string) (*daemon.Client, error) {
	if client, seen := p[dir]; seen {
		return client, nil
	}
	client, err := daemon.Open(dir)
	if errors.Is(err, journal.ErrNoArchive) {
		err = nil
	}
	if err == nil {
		p[dir] = client
	}
	return client, err
}

func (p openProjects) close() (err error) {
	for _, client := range p {
		if client != nil {
			err = errors.Join(err, client.Close())
		}
	}
	return err
}

// runPart is what a run did in one folder.
type runPart struct {
	client *daemon.Client
	events []journal.Event
	goal   *restore.Goal
}

func runUndoRun(a *app, options *undoOptions) (err error) {
	projects := openProjects{}
	defer func() { err = errors.Join(err, projects.close()) }()
	dir, err := a.mountTarget("")
	if err != nil {
		return err
	}
	run, parts, missed, err := lastRun(dir, projects)
	if err != nil {
		return err
	}
	for i := range parts {
		r, part := recovery{a, &options.recoveryOptions, parts[i].client}, &parts[i]
		if i == 0 {
			r.sayf("The run of %s: %s", text.When(run.Time, time.Now()), text.Shorten(text.Escape(part.commandOf(run)), 70))
		}
		if part.goal, err = part.client.Undo(part.events); err != nil {
			return err
		}
		if err := r.checkConflicts(part.goal, options.force, "--run"); err != nil {
			return fmt.Errorf("in %s: %w", text.Quote(part.client.Dir), err)
		}
	}
	for _, part := range parts {
		r := recovery{a, &options.recoveryOptions, part.client}
		if len(run.Folders) > 1 {
			r.sayf("In %s:", text.Quote(part.client.Dir))
		}
		err = errors.Join(err, r.carryOut(part.goal))
	}
	if missed != nil {
		err = errors.Join(err, &exitError{exitPartial, missed.Error()})
	}
	return err
}

// lastRun returns the newest run over the project dir that changed anything but git's
// housekeeping, and why any of its folders cannot be reached.
func lastRun(dir string, projects openProjects) (run journal.Run, parts []runPart, missed, err error) {
	runs := daemon.KnownRuns(dir)
	client, err := projects.get(dir)
	if client != nil {
		var overview journal.Overview
		overview, err = client.Overview(time.Time{})
		runs = append(runs, overview.Runs...)
	}
	if err != nil {
		return run, nil, nil, err
	}
	slices.SortStableFunc(runs, func(a, b journal.Run) int { return a.Time.Compare(b.Time) })
	for _, run := range slices.Backward(runs) {
		if parts, missed = partsOf(run, dir, projects); slices.ContainsFunc(parts, runPart.matters) {
			return run, parts, missed, nil
		}
	}
	return run, nil, nil, fmt.Errorf("no 'keepfs run' has changed anything in %s. 'keepfs log' lists other commands", text.Quote(dir))
}

func partsOf(run journal.Run, here string, projects openProjects) (parts []runPart, missed error) {
	folders := run.Folders
	if !slices.Contains(folders, here) { // the project has been moved, or is a copy
		if folders = []string{here}; len(run.Folders) > 1 {
			missed = errors.New("the project has moved since that run: use 'keepfs undo --run' in each of its other folders too")
		}
	}
	for _, dir := range folders {
		client, err := projects.get(dir)
		var list journal.EventList
		if client != nil {
			list, err = client.Events(journal.EventQuery{Run: run.ID, Routine: true, Since: run.Time})
		}
		if errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("%s is gone: if it has moved, use 'keepfs undo --run' there", text.Quote(dir))
		}
		if missed = errors.Join(missed, err); len(list.Events) > 0 {
			parts = append(parts, runPart{client: client, events: list.Events})
		}
	}
	return parts, missed
}

// commandOf returns run's command line, which only the folders that it changed have recorded.
func (part runPart) commandOf(run journal.Run) string {
	overview, _ := part.client.Overview(time.Time{}) // the heading can do without
	if i := slices.IndexFunc(overview.Runs, func(other journal.Run) bool { return other.ID == run.ID }); i >= 0 {
		return overview.Runs[i].Command
	}
	return run.Command
}

func (part runPart) matters() bool {
	return slices.ContainsFunc(part.events, func(event journal.Event) bool {
		return !event.Routine() || event.Tally.All.Created+event.Tally.All.Appended+event.Tally.All.Deleted > 0
	})
}
