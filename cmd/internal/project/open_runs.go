package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// Any command may take a checkpoint while a run goes on, or after it was killed. So the run leaves a
// note for each folder that is not mounted, named by its id and naming its process.

// OpenRun has the changes in dirs count as those of this process's run, until it calls end.
func OpenRun(dirs []string, run journal.Run) (end func()) {
	note := func(dir string) string { return filepath.Join(Note(dir, openRunsNote), run.ID) }
	for _, dir := range dirs {
		if !IsOutside(dir) { // nobody takes a run back from there
			rememberRun(dir, run)
		}
		_ = writeNote(note(dir), identity(os.Getpid())) // it costs only labels
	}
	return func() {
		for _, dir := range dirs {
			_ = os.Remove(note(dir)) // else the next checkpoint does
		}
	}
}

// RecordRun names a run in the archive of a project that is not mounted. For one that is, see BeginRun.
func (c *Client) RecordRun(run journal.Run) error {
	if c.Mounted() {
		return nil
	}
	return c.local.archive.BeginRun(run)
}

// openRun returns the id of the newest open run over a project, if any, and the notes of the runs
// that were killed.
func openRun(r record) (id string, killed []string) {
	folder := r.note(openRunsNote)
	notes, _ := os.ReadDir(folder)
	var newest time.Time
	for _, note := range notes {
		path := filepath.Join(folder, note.Name())
		if wasKilled(path) {
			killed = append(killed, path)
		}
		if info, err := note.Info(); err == nil && info.ModTime().After(newest) {
			id, newest = note.Name(), info.ModTime()
		}
	}
	return id, killed
}

// hasLiveRun reports whether a run over a project is open, and has not been killed.
func hasLiveRun(r record) bool {
	folder := r.note(openRunsNote)
	notes, _ := os.ReadDir(folder)
	return slices.ContainsFunc(notes, func(note os.DirEntry) bool { return !wasKilled(filepath.Join(folder, note.Name())) })
}

func wasKilled(note string) bool {
	content, _ := os.ReadFile(note)
	first, _, _ := strings.Cut(string(content), " ")
	pid, _ := strconv.Atoi(first)
	return string(content) != identity(pid) || !isRunning(pid)
}

// identity tells a process from a later one with its id, where the system knows when they started.
func identity(pid int) string { return fmt.Sprintf("%d %v", pid, proc.StartOf(pid)) }

func isRunning(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	// On Windows, finding it is proof. In a sandbox, it may not be signalled.
	return runtime.GOOS == "windows" || !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
