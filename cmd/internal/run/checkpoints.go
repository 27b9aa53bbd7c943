package run

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// protect mounts the projects, and takes checkpoints of those that cannot be and of tools' state.
func (r *Run) protect() error {
	if os.Getenv(idVariable) == "" { // else the outer run keeps it
		r.folders.state = r.stateToKeep()
	}
	r.spec.Protected = append(r.spec.Protected, r.folders.state...)
	if os.Getenv(idVariable) == "" {
		r.folders.state = append(slices.DeleteFunc(r.folders.state, toolstate.IsGnuPG), loginsProject()) // which keeps gpg's folder as a login
	}
	r.spec.Run.Folders, r.spec.Run.Time = slices.Concat(r.folders.projects, r.folders.state), time.Now()
	if r.DryRun {
		return r.mountProjects()
	}
	before := project.Checkpoint{Progress: r.Progress, Logins: true}
	before.Then = func(client *project.Client, _ project.Taken) error {
		if project.IsOutside(client.Dir) { // at once, or the next checkpoint would let go of the copies
			r.end, r.holdsLogins = project.OpenRun([]string{client.Dir}, r.spec.Run), true
		}
		return nil
	}
	keepState := sync.OnceValue(func() []checkpointResult { return checkpointAll(r.folders.state, before) })
	// Mounting is mostly waiting. But a worktree in an agent's folder must be mounted before that is read.
	if !slices.ContainsFunc(r.folders.projects, r.inState) {
		go keepState()
	}
	err := r.mountProjects()
	r.warnOfUnkeptState(keepState())
	if err != nil {
		return err
	}
	if err := r.checkpointProjects(before); err != nil {
		return err
	}
	r.began, r.end = time.Now(), project.OpenRun(slices.Concat(r.unmounted(), r.folders.state), r.spec.Run)
	return nil
}

func (r *Run) inState(dir string) bool {
	return slices.ContainsFunc(r.folders.state, func(state string) bool { return !project.IsOutside(state) && proc.Within(dir, state) })
}

func loginsProject() string { return project.OutsideOf(toolstate.GnuPG()) }

// dropLogins lets go of the copies of logins, unless another run needs them. This one has ended.
func (r *Run) dropLogins() {
	if !r.holdsLogins {
		return
	}
	r.holdsLogins = false
	project.ExpireLooseLogins()
	client, err := project.Open(loginsProject()) // its checkpoint finds nobody who needs them
	if err == nil {
		err = errors.Join(client.Behind, client.Close())
	}
	if err != nil && !errors.Is(err, journal.ErrNoArchive) {
		r.warnf("the copies of logins stay until the next run: %s", text.EscapeLines(err.Error()))
	}
}

func (r *Run) checkpointProjects(before project.Checkpoint) error {
	for _, dir := range r.unmounted() {
		request := project.Checkpoint{Progress: before.Progress}
		request.Then = func(client *project.Client, taken project.Taken) error {
			r.Checkpointed(dir, taken.Exposed)
			if proc.Within(client.ArchiveDir(), dir) {
				r.spec.Archives = append(r.spec.Archives, client.ArchiveDir())
			}
			return client.RecordRun(r.spec.Run)
		}
		if _, err := project.TakeCheckpoint(dir, request); err != nil {
			return fmt.Errorf("cannot take a checkpoint either, so the command was not run: %w", err)
		}
	}
	return nil
}

// warnOfUnkeptState does not stop the run: an agent must be able to work, even if its state cannot be kept.
func (r *Run) warnOfUnkeptState(results []checkpointResult) {
	for _, result := range results {
		if i := slices.IndexFunc(result.exposed, func(e project.Exposure) bool { return !e.Linked }); i >= 0 {
			r.warnf("not all of %s is kept: %s (%s)", text.Quote(result.dir), text.Quote(result.exposed[i].Path), result.exposed[i].Why)
		}
		if result.err == nil {
			continue
		}
		r.warnf("nothing is kept of what the command destroys in %s: %s", text.Quote(result.dir), text.EscapeLines(result.err.Error()))
		for _, list := range []*[]string{&r.folders.state, &r.spec.Protected, &r.spec.Run.Folders} {
			*list = slices.DeleteFunc(*list, func(other string) bool { return other == result.dir })
		}
	}
}

// checkpointAfter records, as the run's, what has changed since the last checkpoint. It returns the
// state folders in which the run has destroyed nothing, which the report need not read again, and the
// folders with losses that another session's checkpoint has claimed meanwhile.
func (r *Run) checkpointAfter() (unharmed, shared []string) {
	label := journal.Event{Command: r.spec.Run.Command, Program: filepath.Base(r.Argv[0]), Run: r.spec.Run.ID}
	if started, ok := agent.Started(r.Argv); ok {
		label.Starter = string(started.Name)
	}
	var mu sync.Mutex // guards the results
	after := project.Checkpoint{Label: label, Logins: true, Then: func(client *project.Client, _ project.Taken) error {
		own, othersLose, err := r.harmIn(client)
		isState := slices.Contains(r.folders.state, client.Dir)
		mu.Lock()
		defer mu.Unlock()
		if othersLose {
			shared = append(shared, client.Dir)
		}
		switch {
		case err != nil || !isState:
			return err
		case own: // not before, since most runs need no record here, and it takes a sync
			return client.RecordRun(r.spec.Run)
		}
		unharmed = append(unharmed, client.Dir)
		return nil
	}}
	for _, result := range checkpointAll(slices.Concat(r.unmounted(), r.folders.state), after) {
		if result.err != nil {
			r.warnf("the checkpoint of %s failed, so the report may lack what the command did there. What was kept is safe: %s",
				text.Quote(result.dir), text.EscapeLines(result.err.Error()))
		}
	}
	return unharmed, shared
}

// harmIn reports whether the run has destroyed anything in a folder, and whether other events have lost files there since it began.
func (r *Run) harmIn(client *project.Client) (own, othersLose bool, err error) {
	list, err := client.Events(journal.EventQuery{Routine: true, Since: r.began})
	var others []uint64
	for _, e := range list.Events {
		switch destroys := e.Tally.All.Deleted+e.Tally.All.Overwritten > 0 || !e.Routine(); {
		case destroys && e.Run == r.spec.Run.ID:
			own = true
		case destroys:
			others = append(others, e.ID)
		}
	}
	if len(others) == 0 || err != nil {
		return own, false, err
	}
	account, err := losses.ReadLosses(client, losses.Query{Events: others})
	return own, err == nil && len(account.Losses()) > 0, err
}

type checkpointResult struct {
	dir     string
	exposed []project.Exposure
	err     error
}

// checkpointAll takes checkpoints side by side, and shows their progress as one.
func checkpointAll(dirs []string, checkpoint project.Checkpoint) []checkpointResult {
	results := make([]checkpointResult, len(dirs))
	var mu sync.Mutex // guards the sums
	var allFiles, allTotal int
	var all sync.WaitGroup
	for i, dir := range dirs {
		own := checkpoint
		if checkpoint.Progress != nil {
			var lastFiles, lastTotal int
			own.Progress = func(files, total int) {
				mu.Lock()
				defer mu.Unlock()
				allFiles, allTotal = allFiles+files-lastFiles, allTotal+total-lastTotal
				lastFiles, lastTotal = files, total
				checkpoint.Progress(allFiles, allTotal)
			}
		}
		all.Go(func() {
			taken, err := project.TakeCheckpoint(dir, own)
			results[i] = checkpointResult{dir, taken.Exposed, err}
		})
	}
	all.Wait()
	return results
}
