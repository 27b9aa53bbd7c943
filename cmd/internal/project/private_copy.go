package project

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/fs/checkpoint"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// This file keeps a private copy right through all that happens between checkpoints.

// copyingInPassing is how long a command copies files when it was not asked for a checkpoint.
const copyingInPassing = 3 * time.Second

// Checkpointed returns the time of the last checkpoint, if there is a private copy.
func (c *Client) Checkpointed() (time.Time, bool) {
	if c.Mounted() {
		return time.Time{}, false
	}
	summary, found := checkpoint.Summarize(c.ArchiveDir())
	return summary.Time, found
}

// Exposed returns what the last checkpoint does not protect, or only by half.
func (c *Client) Exposed() []Exposure {
	if c.found != nil {
		return c.found.Exposed
	}
	cover, err := checkpoint.ReadCover(c.ArchiveDir())
	if err != nil || c.Mounted() {
		return nil
	}
	return cover.Exposed()
}

// record takes a checkpoint that nobody has asked for, if there is a private copy. Such a one has
// no limit on files, since a recovery may depend on it.
func (c *Client) record(copying time.Duration) error {
	if _, found := c.Checkpointed(); !found {
		return nil
	}
	_, err := c.take(c.unasked(copying))
	return err
}

func (c *Client) unasked(copying time.Duration) checkpoint.Options {
	settings, _ := config.LoadUser()
	options := c.checkpointOptions(settings, Checkpoint{Deadline: time.Now().Add(copying)})
	options.Unasked = true
	return options
}

func (c *Client) catchUp() { c.Behind = c.record(copyingInPassing) }

// checkpointedStore takes a checkpoint before a recovery, and one after it that copies what has come back.
type checkpointedStore struct {
	restore.Store
	client *Client
}

func (s checkpointedStore) Begin(command string, trees [][]journal.Item, progress func(int)) (restore.Editor, journal.Troubles, error) {
	if time.Since(s.client.compared) > time.Second { // somebody has taken time to decide
		s.client.catchUp()
	}
	began := time.Now()
	editor, troubles, err := s.Store.Begin(command, trees, progress)
	return checkpointedEditor{editor, s.client, began}, troubles, err
}

type checkpointedEditor struct {
	restore.Editor
	client *Client
	began  time.Time
}

func (e checkpointedEditor) Finish(done journal.Recovered) error {
	err := e.Editor.Finish(done)
	c := e.client
	c.noteRemade()
	if _, found := c.Checkpointed(); found {
		// Time enough for all that has come back, which may be deleted again at once.
		options := c.unasked(copyingInPassing + 3*time.Since(e.began))
		options.FollowUp = c.Behind == nil
		_, c.Behind = c.take(options)
	}
	return err
}

// DropCopy records what has changed, and removes the private copy.
func (c *Client) DropCopy() error {
	if err := c.record(0); err != nil {
		return err
	}
	c.chores.finish = false
	return checkpoint.Drop(c.local.archive)
}

// DropCopy takes a last checkpoint of the project dir and, if that has worked, removes its private copy.
func DropCopy(dir string) error {
	return InPassing(dir, func(c *Client) error {
		if c.Mounted() || hasLiveRun(c.project) {
			return errors.New("a mount or a run is using it")
		}
		return c.DropCopy()
	})
}

// pauseCheckpoints readies the project for a mount. The private copy stays, since it alone has what
// programs destroy beneath the mount.
func (c *Client) pauseCheckpoints() error {
	if _, found := c.Checkpointed(); !found {
		return nil
	}
	options := c.unasked(copyingInPassing)
	options.NoLinks = true
	_, err := c.take(options)
	if err == nil {
		_ = writeNote(c.project.note(pausedNote), "") // else checkpoints go on at the next command
	}
	return err
}

// Abandon removes the private copy, so that Close removes an archive that has been pruned empty.
func (c *Client) Abandon() error {
	_ = os.Remove(Note(c.Dir, pausedNote)) // there seldom is one
	if c.Mounted() {
		return nil
	}
	c.chores.finish = false
	return errors.Join(checkpoint.Drop(c.local.archive), c.local.archive.Abandon())
}

// FinishCheckpoint copies the files of dir that a deadline or a full disk has left out. It lets go
// of the archive every second, so that hooks get their turn.
func FinishCheckpoint(dir string) error {
	settings, _ := config.LoadUser() // broken settings must not switch protection off
	inGit := sync.OnceValue(func() map[string]bool { return committed(dir, time.Time{}) })
	for left, goesOn := -1, true; goesOn; time.Sleep(30 * time.Millisecond) {
		err := InPassing(dir, func(c *Client) error {
			if c.Mounted() {
				goesOn = false
				return nil
			}
			options := c.checkpointOptions(settings, Checkpoint{Deadline: time.Now().Add(time.Second)})
			options.Unasked, options.Committed = true, inGit
			result, err := checkpoint.Finish(c.local.archive, options)
			left, goesOn = result.Pending, result.Pending != 0 && (result.Pending != left || result.Advanced)
			return err
		})
		if err != nil {
			return fmt.Errorf("finish the checkpoint: %w", err)
		}
	}
	return nil
}

// InPassing runs use on the project dir for work in the background. It takes no checkpoint, and
// starts no further process.
func InPassing(dir string, use func(*Client) error) error {
	client, err := OpenAsIs(dir)
	if err != nil {
		return err
	}
	err = use(client)
	client.chores = chores{}
	return errors.Join(err, client.Close())
}
