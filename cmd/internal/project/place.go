package project

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/journal"
)

// A project has one archive. A mount starts it in the project, where a deletion is sure to be one
// rename. At rest it is in the data folder, unless no rename leads there or the user says otherwise.

// archiveOf returns the folder of the archive of dir, which is not mounted, or "".
func archiveOf(dir string) string {
	s := look()
	r, _ := s.recordOf(dir)
	if inside := s.archiveIn(dir); inside != "" && !r.settled() {
		return inside
	}
	if r.archived {
		return r.archive()
	}
	return ""
}

// ArchiveDir returns the archive's folder, or "" if that is hidden under the mount.
func (c *Client) ArchiveDir() string {
	switch {
	case c.Mounted():
		if r, _ := look().recordOf(c.Dir); r.archived {
			return r.archive()
		}
		return ""
	case c.local.archive.Outside() != "":
		return c.local.archive.Outside()
	}
	return filepath.Join(c.Dir, c.local.archive.Name())
}

// ArchiveStays reports whether an archive in dir, which is not mounted, would remain there at rest.
func ArchiveStays(dir string) bool {
	settings, err := config.LoadUser() // a file that cannot be read may be the one that says so
	return err != nil || settings.Archive == "project" || os.MkdirAll(archivesDir(), 0o700) != nil || !journal.RenameLeads(dir, archivesDir())
}

// startsInside reports whether dir's first archive is to be in it.
func (s *survey) startsInside(dir string, toMount bool) bool {
	settings, _ := config.LoadUser()
	return settings.Archive != "data" && !IsOutside(dir) && (toMount || s.wouldLeak(dir))
}

// openWherever opens the archive of dir, which is not mounted, and returns the project's record.
func openWherever(dir string, options journal.Options, m session.Moment, toMount bool) (*journal.Archive, record, error) {
	// In this order, since another command may be moving the archive out.
	inside := journal.Exists(dir)
	s := look()
	s.moment = m
	r, _ := s.recordOf(dir)
	inside = inside && !r.settled()
	var archive *journal.Archive
	var err error
	switch {
	case inside:
		archive, err = openInside(dir, options)
	case r.dir == dir && s.isAway(r):
		err = s.explainAway(r)
	default:
		if r.archived || !s.startsInside(dir, toMount) {
			options.Outside = r.archive()
		}
		archive, err = journal.Open(dir, options)
	}
	if err != nil {
		return nil, r, err
	}
	r, err = s.claim(r, dir, archive)
	if err != nil {
		return nil, r, errors.Join(err, archive.Close())
	}
	// If an earlier release has left a second archive in the data folder, this one must stay.
	if !inside || toMount || options.Inspect || r.archived || ArchiveStays(dir) {
		return archive, r, nil
	}
	if err := archive.MoveOut(r.archive(), recordFile, r.String()); err == nil && !journal.Exists(dir) {
		return openWherever(dir, options, m, false)
	}
	archive, err = openInside(dir, options) // the next command tries again
	return archive, r, err
}

// openInside opens the archive that has just been seen in dir, and makes no other if that has moved.
func openInside(dir string, options journal.Options) (*journal.Archive, error) {
	options.Create = false
	archive, err := journal.Open(dir, options)
	if errors.Is(err, journal.ErrNoArchive) {
		return nil, journal.ErrBusy
	}
	return archive, err
}

// claim brings r up to date with the folder dir, whose archive is open.
func (s *survey) claim(r record, dir string, archive *journal.Archive) (record, error) {
	if isGone(dir) { // it may turn up elsewhere
		return r, nil
	}
	now := s.seenAt(r, dir)
	if os.Getenv("KEEPFS_RUN") != "" && r.disk != "" { // a sandbox makes each writable folder look like a disk
		now.disk, now.diskID = r.disk, r.diskID
	}
	if archive.Outside() != "" && (now != r || !r.archived) {
		// An old record still leads here, so a full or read-only disk is no reason to refuse.
		if err := proc.WriteWhole(filepath.Join(r.archive(), recordFile), 0o644, []byte(now.String())); err != nil && !r.archived {
			return r, err
		}
		now.archived = true
	}
	if now != r || os.Chtimes(r.note(recordFile), time.Time{}, time.Now()) != nil {
		_ = writeNote(r.note(recordFile), now.String()) // only hints depend on it
	}
	return now, nil
}

// noteRemade makes the archive the new folder's, after a recovery has made that again.
func (c *Client) noteRemade() { c.project, _ = look().claim(c.project, c.Dir, c.local.archive) }

// Repository returns the git folder of a linked worktree that is gone, and otherwise "".
func (c *Client) Repository() string {
	if c.project.git == "" || !isGone(filepath.Join(c.Dir, ".git")) {
		return ""
	}
	return c.project.git
}

// Rest follows an unmount: it takes the archive out of the project, and lets checkpoints go on if
// the project had them. Whatever it leaves undone, the next command does.
func Rest(dir string) {
	if _, paused := Paused(dir); paused {
		_, _ = TakeCheckpoint(dir, Checkpoint{Deadline: time.Now().Add(copyingInPassing)})
	} else if journal.Exists(dir) && !ArchiveStays(dir) {
		_ = InPassing(dir, func(*Client) error { return nil })
	}
}
