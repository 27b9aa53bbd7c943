package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs/checkpoint"
	"github.com/keepfs/keepfs/journal"
)

// MaxFiles is how many files and folders a project may have for checkpoints, generated ones aside.
const MaxFiles = 500_000

// Unlabelled is the command of changes that nobody is known to have made.
const Unlabelled = "(changes between checkpoints)"

// Checkpoint says how to take a checkpoint.
type Checkpoint struct {
	// Label is the event for the changes since the last checkpoint.
	Label journal.Event
	// Moment is the one at which a hook takes it. Without a Label, running tool calls get their changes.
	Moment session.Moment
	// Logins has a checkpoint outside any project copy those that a run may write.
	Logins bool
	// Mark, if not nil, is recorded after those changes.
	Mark *journal.Mark
	// Deadline is when waiting and copying stop, and another process takes over. Default: none.
	Deadline time.Time
	Progress func(files, total int)
	// Then, if not nil, runs afterwards, while the archive is still open.
	Then func(*Client, Taken) error
}

// Exposure is a path that is not protected, or only by half.
type Exposure = checkpoint.Exposure

// Taken is what a checkpoint did.
type Taken struct {
	checkpoint.Result
	Mounted bool   // so only the moment was marked
	Event   uint64 // the first of Events, or 0 if nothing has changed
}

// TakeCheckpoint takes a checkpoint of the project dir. If that has no archive yet, it gets one.
func TakeCheckpoint(dir string, request Checkpoint) (Taken, error) {
	_, mounted := MountOf(dir)
	selects := IsOutside(dir) && (request.Logins || request.Moment.Kind != agent.Unknown)
	if err := Refuse(dir); err != nil && !mounted && !selects {
		return Taken{}, err
	}
	// What a call has just lost is told of from the archive that has it.
	if kind := request.Moment.Kind; kind != agent.After && kind != agent.Stop && mustRetire(dir) {
		if err := retire(dir); err != nil {
			return Taken{}, err
		}
	}
	until := cmp.Or(request.Deadline, time.Now().Add(patience))
	client, err := open(dir, journal.Options{Create: !mounted && !isGone(dir)}, request.Moment, until)
	if err != nil {
		return Taken{}, err
	}
	taken, err := client.takeCheckpoint(request)
	if err == nil && request.Then != nil {
		err = request.Then(client, taken)
	}
	err = errors.Join(err, client.Close())
	taken.Exposed = client.awaitRoom(taken.Exposed, until)
	return taken, err
}

func (c *Client) takeCheckpoint(request Checkpoint) (taken Taken, err error) {
	taken.Mounted = c.Mounted()
	if !taken.Mounted {
		taken.Result, err = c.compare(request)
		if err != nil {
			return taken, err
		}
	}
	if len(taken.Events) > 0 {
		taken.Event = taken.Events[0]
	}
	if request.Mark != nil {
		mark := *request.Mark
		mark.Time = time.Now()
		_, err = addMark.call(c, mark)
	}
	return taken, err
}

// compare takes the checkpoint that request asks for, and finds out whether a prune is due.
func (c *Client) compare(request Checkpoint) (checkpoint.Result, error) {
	settings, settingsErr := config.LoadUser() // broken settings must not switch protection off
	if byHook := request.Moment.Kind != agent.Unknown; byHook && !IsOutside(c.Dir) && c.stillTooMany(settings) {
		return checkpoint.Result{}, errTooMany(c.Dir)
	}
	options := c.checkpointOptions(settings, request)
	options.MaxFiles = MaxFiles
	result, err := c.take(options)
	c.noteTooMany(err, settings)
	if errors.Is(err, checkpoint.ErrTooMany) {
		return result, errTooMany(c.Dir)
	}
	grew := result.First || len(result.Events) > 0 || len(Waiting(result.Exposed)) > 0
	if err == nil && settingsErr == nil && grew {
		err = c.planPrune(settings, result.Exposed)
	}
	return result, err
}

func (c *Client) take(options checkpoint.Options) (checkpoint.Result, error) {
	run, killed := openRun(c.project)
	mountedAt := timeOf(c.project.note(pausedNote))
	labelOf := options.Label
	options.Label = func(path string) journal.Event {
		label := labelOf(path)
		label.Time = mountedAt   // a change beneath the mount may be of any time since
		if label.Starter == "" { // else it is an agent's, whose hooks know its run
			label.Run = cmp.Or(label.Run, run)
		}
		return label
	}
	start, leaks := time.Now(), look().leaks(c.project)
	if leaks { // it only records, and leaves the copying to the archive that takes over
		options.Deadline = start
	}
	result, err := checkpoint.Take(c.local.archive, options)
	if err == nil && !options.FollowUp {
		for _, note := range killed { // their changes have been recorded
			_ = os.Remove(note) // else the next checkpoint does
		}
		c.noteDeleting(result.Events, start)
		if !mountedAt.IsZero() {
			_ = os.Remove(c.project.note(pausedNote)) // if it stays, rewinds only doubt too much
		}
	}
	if !options.FollowUp {
		c.compared = time.Now()
	}
	if c.found = nil; err == nil && result.Pending == 0 {
		c.found = &result
	}
	c.chores.finish = c.chores.finish || result.Pending > 0 && !options.Deadline.IsZero() && !leaks
	dir := text.Quote(c.Dir)
	switch {
	case journal.NoRoom(err):
		err = fmt.Errorf("no checkpoint of %s, because the disk of %s is full. The last one still holds. Free a few megabytes, and try again", dir, text.Quote(c.ArchiveDir()))
	case err != nil:
		err = fmt.Errorf("no checkpoint of %s: %w", dir, err)
	}
	return result, err
}

func (c *Client) checkpointOptions(settings config.User, request Checkpoint) checkpoint.Options {
	labelOf := func(string) journal.Event { return request.Label }
	if request.Label.Command == "" {
		labelOf = c.labelsAt(request.Moment)
	}
	named := map[agent.Moment][]string{request.Moment.Kind: request.Moment.In(c.Dir).Files}
	return checkpoint.Options{
		Label: func(path string) journal.Event {
			label := labelOf(path)
			label.Command = cmp.Or(label.Command, Unlabelled)
			label.Run = cmp.Or(label.Run, request.Label.Run, os.Getenv("KEEPFS_RUN"))
			return label
		},
		Exclude: slices.Concat(settings.ExcludeIn(c.Dir), toolstate.NotWorthKeeping(c.Dir), secretsIn(c.Dir)),
		Skip:    notProjects(c.Dir), Only: c.selection(request),
		Classes: git.Classes(c.Dir), Announced: named[agent.Before], Written: named[agent.After],
		Committed: func() map[string]bool { return committed(c.Dir, request.Deadline) },
		MaxCopy:   max(settings.MaxCopy.Bytes, 1),
		Room:      func() int64 { return c.room(settings) },
		Deadline:  request.Deadline, Progress: request.Progress,
	}
}

// notProjects lists the folders in dir that are keepfs's own, or that a mount protects.
func notProjects(dir string) (folders []string) {
	candidates := []string{config.DataDir(), config.StateDir()}
	for i, candidate := range candidates {
		if resolved, err := filepath.EvalSymlinks(candidate); err == nil {
			candidates[i] = resolved
		}
	}
	for _, mount := range proc.Mounts() {
		if mount.Keepfs() {
			candidates = append(candidates, mount.Dir)
		}
	}
	for _, candidate := range candidates {
		if relative, ok := proc.Below(dir, candidate); ok {
			folders = append(folders, relative)
		}
	}
	return folders
}
