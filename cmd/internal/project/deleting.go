package project

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// A checkpoint may fall in the middle of an rm -rf that no hook has announced, such as the user's
// own. It notes the event then, and the deletions that the next checkpoint finds go on in that.

// manyDeletions tells a folder's removal from a server's temporary files.
const manyDeletions = 32

// noteDeleting notes which of the events of a checkpoint that began at start is still under way.
func (c *Client) noteDeleting(events []uint64, start time.Time) {
	note := c.project.note(deletingNote)
	_ = os.Remove(note) // there seldom is one
	if len(events) == 0 {
		return
	}
	list, _ := c.local.archive.Events(journal.EventQuery{IDs: events}) // without the note, the rest is an event of its own
	for _, event := range list.Events {
		if event.Tally.All.Deleted < manyDeletions {
			continue
		}
		entries, _ := c.local.archive.Entries(journal.Query{Event: event.ID})
		if deletesSince(c.Dir, entries, start) {
			_ = writeNote(note, strconv.FormatUint(event.ID, 10))
		}
	}
}

// deletesSince reports whether a folder in which entries deleted, or else the nearest above it that
// is left, has changed since start.
func deletesSince(dir string, entries []journal.Entry, start time.Time) bool {
	seen := map[string]bool{}
	for i := range entries {
		for folder := path.Dir(entries[i].Path); entries[i].Deletes() && !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			if info, err := os.Lstat(filepath.Join(dir, folder)); err == nil && info.ModTime().After(start) {
				return true
			} else if err == nil {
				break
			}
		}
	}
	return false
}

// deleting returns the event that was under way at the last checkpoint, if it is among open, or nil.
func (c *Client) deleting(open func() []journal.Event) *journal.Event {
	content, err := os.ReadFile(c.project.note(deletingNote))
	if err != nil {
		return nil
	}
	if i := slices.IndexFunc(open(), func(e journal.Event) bool { return strconv.FormatUint(e.ID, 10) == string(content) }); i >= 0 {
		return &open()[i]
	}
	return nil
}
