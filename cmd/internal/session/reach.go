package session

import (
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// Reach is what a session has kept outside any project. Its paths are absolute and physical, and a
// folder stands for all that is under it.
type Reach struct {
	// Held have a private copy until the turn ends: a call may go on in the background.
	Held []string `json:"held,omitempty"`
	// New were not there when a call named them.
	New []string `json:"new,omitempty"`
	// Parked are those of Held that were moved into a temp folder, where anything may remove them.
	// They stay held after the turn.
	Parked []string `json:"parked,omitempty"`
}

// heldFor is how long the Reach of a session that calls no hook still counts.
const heldFor = 24 * time.Hour

// EndTurn lets go of what only the turn needed.
func (r *Reach) EndTurn() {
	r.Parked = slices.DeleteFunc(r.Parked, func(path string) bool { _, err := journal.InfoOf(path); return err != nil })
	r.Held, r.New = slices.Clone(r.Parked), nil
}

// Reached returns m's Reach together with that of every other session.
func Reached(m Moment) Reach {
	all, own := m.Reach, fileName(m.Agent, m.Session)
	for _, file := range files() {
		if file.Name() != own && time.Since(file.ModTime()) < heldFor {
			other := read(file.Name()).Reach
			all.Held, all.New = slices.Concat(all.Held, other.Held), slices.Concat(all.New, other.New)
		}
	}
	return all
}

// Work says that the files at or under Path which last changed from From to To are a session's own.
// From is zero if a call has made Path, or moved it there.
type Work struct {
	Path     string
	From, To time.Time
}

// maxWork bounds a session's notes. What they have forgotten is not the session's to delete.
const maxWork = 256

// NoteWork adds what a call that has just ended has left outside any project.
func (s *Session) NoteWork(c *Call) {
	for _, work := range c.Work {
		if _, err := journal.InfoOf(work.Path); err == nil {
			work.To = time.Now()
			s.Work = append(s.Work, work)
		}
	}
	s.Work, c.Made, c.Work = s.Work[max(len(s.Work)-maxWork, 0):], nil, nil
}

// WorksIn reports whether path lies in something that the session has made.
func (s *Session) WorksIn(path string) bool {
	return slices.ContainsFunc(s.Work, func(work Work) bool { return proc.Within(path, work.Path) })
}

// Made reports whether the session has made or moved every file at or under path, and nobody else
// has changed one since.
func (s *Session) Made(path string) bool {
	return len(s.Work) > 0 && filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := journal.InfoOf(file)
		covers := func(work Work) bool {
			return proc.Within(file, work.Path) && !info.Ctime.Before(work.From) && !info.Ctime.After(work.To)
		}
		if err == nil && !slices.ContainsFunc(s.Work, covers) {
			return fs.ErrPermission
		}
		return err
	}) == nil
}

// ReachedFrom returns the other projects in which sessions that started in the project dir have been
// recorded. It leaves out those in or around dir, whose checkpoints have the same files.
func ReachedFrom(dir string) (dirs []string) {
	for _, file := range files() {
		if s := read(file.Name()); proc.Within(s.Folder, dir) {
			dirs = append(dirs, slices.DeleteFunc(s.Projects, func(other string) bool {
				return other == s.Git || proc.Within(other, dir) || proc.Within(dir, other)
			})...)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
