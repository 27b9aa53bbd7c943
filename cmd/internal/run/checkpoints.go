package run

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// checkpointBefore protects the projects that are not mounted, and tools' state, and begins the run.
func (r *Run) checkpointBefore() error {
	if os.Getenv(idVariable) == "" { // else the outer run keeps it
		r.folders.state = r.stateToKeep()
	}
	r.begin()
	if r.DryRun {
		return nil
	}
	before := daemon.Checkpoint{Label: journal.Event{Command: "(changes before a run)"}, Run: &r.spec.Run, Progress: r.Progress}
	for _, dir := range r.unmounted() {
		project := before
		project.Then = func(client *daemon.Client, taken daemon.Taken) error {
			r.Checkpointed(dir, taken.Exposed)
			if proc.Within(client.ArchiveDir(), dir) {
				r.spec.Archives = append(r.spec.Archives, client.ArchiveDir())
			}
			return nil
		}
		if _, err := daemon.TakeCheckpoint(dir, project); err != nil {
			return fmt.Errorf("cannot take a checkpoint either, so the command was not run: %w", err)
		}
	}
	// An agent must be able to work, even if its state cannot be kept.
	for _, result := range checkpointAll(r.folders.state, before) {
		if i := slices.IndexFunc(result.exposed, func(e daemon.Exposure) bool { return !e.Linked }); i >= 0 {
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
	return nil
}

// checkpointAfter records, as the run's, what has changed since the last checkpoint.
func (r *Run) checkpointAfter() {
	label := journal.Event{Command: r.spec.Run.Command, Program: filepath.Base(r.Argv[0]), Run: r.spec.Run.ID}
	if started, ok := agent.Started(r.Argv); ok {
		label.Starter = string(started.Name)
	}
	for _, result := range checkpointAll(slices.Concat(r.unmounted(), r.folders.state), daemon.Checkpoint{Label: label}) {
		if result.err != nil {
			r.warnf("the checkpoint of %s failed, so the report may lack what the command did there. What was kept is safe: %s",
				text.Quote(result.dir), text.EscapeLines(result.err.Error()))
		}
	}
}

type checkpointResult struct {
	dir     string
	exposed []daemon.Exposure
	err     error
}

// checkpointAll takes checkpoints side by side, and shows their progress as one.
func checkpointAll(dirs []string, checkpoint daemon.Checkpoint) []checkpointResult {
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
			taken, err := daemon.TakeCheckpoint(dir, own)
			results[i] = checkpointResult{dir, taken.Exposed, err}
		})
	}
	all.Wait()
	return results
}
