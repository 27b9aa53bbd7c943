package losses

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// Projects opens each project once, by its folder, and holds all until Close.
type Projects map[string]*project.Client

// Get returns nil for a folder without an archive, where nothing has changed.
func (p Projects) Get(dir string) (*project.Client, error) {
	if client, seen := p[dir]; seen {
		return client, nil
	}
	client, err := project.Open(dir)
	if errors.Is(err, journal.ErrNoArchive) {
		err = nil
	}
	if err == nil {
		p[dir] = client
	}
	return client, err
}

// Close lets go of every project.
func (p Projects) Close() (err error) {
	for _, client := range p {
		if client != nil {
			err = errors.Join(err, client.Close())
		}
	}
	return err
}

// Run is a `keepfs run`, with what it did.
type Run struct {
	journal.Run
	Parts []RunPart
	// Missed says why any of its folders cannot be reached.
	Missed error
}

// RunPart is what a run did in one folder.
type RunPart struct {
	Client *project.Client
	Events []journal.Event
	// Mend is set for a tool's state folder. It puts back only what was lost there, since the rest
	// is the tool's own work.
	Mend *restore.Goal
}

// LastRun returns the newest run over the project dir that changed anything but git's
// housekeeping, or restore.ErrNothing.
func (p Projects) LastRun(dir string) (*Run, error) { return p.LastRunIn(dir, dir) }

// LastRunIn passes over the runs that changed the project dir only outside its folder own.
func (p Projects) LastRunIn(dir, own string) (*Run, error) {
	runs, err := p.runsOver(dir)
	if err != nil {
		return nil, err
	}
	for _, recorded := range slices.Backward(runs) {
		run := p.partsOf(recorded, dir)
		elsewhere := func(part RunPart) bool { return own != dir && part.Client == p[dir] && part.misses(own, run.Time) }
		if slices.ContainsFunc(run.Parts, RunPart.matters) && !slices.ContainsFunc(run.Parts, elsewhere) {
			return run, nil
		}
	}
	return nil, restore.ErrNothing
}

// misses reports whether part, of a run that began at since, is known to have changed nothing in folder.
func (part RunPart) misses(folder string, since time.Time) bool {
	relative, err := filepath.Rel(part.Client.Dir, folder)
	if err != nil {
		return false
	}
	entries, err := part.Client.Entries(journal.Query{Scope: journal.Scope{Paths: []string{filepath.ToSlash(relative)}}, Since: since})
	changedBy := map[uint64]bool{}
	for i := range entries {
		changedBy[entries[i].Event] = true
	}
	return err == nil && !slices.ContainsFunc(part.Events, func(event journal.Event) bool { return changedBy[event.ID] })
}

// runsOver returns the runs that protected dir, oldest first.
func (p Projects) runsOver(dir string) ([]journal.Run, error) {
	runs := project.KnownRuns(dir)
	client, err := p.Get(dir)
	if client != nil {
		var overview journal.Overview
		overview, err = client.Overview(time.Time{})
		runs = append(runs, overview.Runs...)
	}
	slices.SortStableFunc(runs, func(a, b journal.Run) int { return a.Time.Compare(b.Time) })
	return runs, err
}

func (p Projects) partsOf(recorded journal.Run, here string) *Run {
	run := &Run{Run: recorded}
	folders := run.Folders
	if !slices.Contains(folders, here) { // the project has been moved, or is a copy
		folders = []string{here}
		if len(run.Folders) > 1 {
			run.Missed = errors.New("the project has moved since that run: use 'keepfs undo --run' in each of its other folders too")
		}
	}
	for _, dir := range folders {
		client, err := p.Get(dir)
		var list journal.EventList
		if client != nil {
			list, err = client.Events(journal.EventQuery{Run: run.ID, Routine: true, Since: run.Time})
		}
		if errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("%s is gone: if it has moved, use 'keepfs undo --run' there", text.Quote(dir))
		}
		part := RunPart{Client: client, Events: list.Events}
		if len(part.Events) > 0 && holdsToolState(dir) {
			var choice *Choice
			choice, err = forLosses(client, Query{Run: run.ID, Since: run.Time})
			if errors.Is(err, restore.ErrNothing) {
				continue
			} else if err != nil {
				part.Events = nil
			} else {
				part.Mend = choice.Goal
			}
		}
		run.Missed = errors.Join(run.Missed, err)
		if len(part.Events) > 0 {
			run.Parts = append(run.Parts, part)
		}
	}
	return run
}

// CommandLine returns the run's command, which only the folders that it changed have recorded.
func (run *Run) CommandLine() string {
	overview, _ := run.Parts[0].Client.Overview(time.Time{}) // a heading can do without
	if i := slices.IndexFunc(overview.Runs, func(other journal.Run) bool { return other.ID == run.ID }); i >= 0 {
		return overview.Runs[i].Command
	}
	return run.Command
}

func (part RunPart) matters() bool {
	return slices.ContainsFunc(part.Events, func(event journal.Event) bool {
		return !event.Routine() || event.Tally.All.Created+event.Tally.All.Appended+event.Tally.All.Deleted > 0
	})
}
