package restore

import (
	"errors"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Store is a project's archive, whether this process has it open or a mount does.
// Its first methods are as [journal.Archive]'s.
type Store interface {
	Entries(journal.Query) ([]journal.Entry, error)
	Events(journal.EventQuery) (journal.EventList, error)
	Overview(since time.Time) (journal.Overview, error)
	ReadAt(source journal.Source, offset int64, length int) ([]byte, error)
	Same(one, other journal.Source) (bool, error)
	Check(entry uint64) (doubt string, err error)
	// Begin starts a recovery's event and stages its trees.
	Begin(command string, trees [][]journal.Item, progress func(items int)) (Editor, journal.Troubles, error)
}

// Editor changes the project as part of one recovery, keeping whatever it displaces.
type Editor interface {
	Event() uint64
	Remove(path string, folder bool) error
	Move(from, to string) error // never replaces
	Place(tree int, path string, replace bool) error
	Chmod(path string, perm uint32) error
	Touch(path string, mtime time.Time) error
	// Finish marks the events as recovered, and ends the recovery.
	Finish(journal.Recovered) error
}

// Project is a project folder with its archive.
type Project struct {
	Store
	// Root is a descriptor of the folder: of the mount, if there is one.
	Root int
	// Hidden is the archive's name in Root, if Root shows it.
	Hidden string
	// SetRef has git make a RefChange.
	SetRef func(repository, name, from, to string) error

	archive *journal.Archive // if this process has it open
}

// ErrNothing means that a request matches nothing in the archive.
var ErrNothing = errors.New("nothing matches")

// Problem is a path that is not as asked, and why.
type Problem struct {
	Path string
	Why  string
	// Entry is a kept version that the user may want instead of what is there, or 0.
	Entry uint64
	// Copy is a version that has to stay out of the project for now, but can be exported, or 0.
	Copy uint64
}

// EventsOf returns the events of entries, by number.
func (p *Project) EventsOf(entries []journal.Entry) (map[uint64]*journal.Event, error) {
	events := map[uint64]*journal.Event{}
	var ids []uint64
	for i := range entries {
		if id := entries[i].Event; events[id] == nil {
			events[id] = &journal.Event{ID: id}
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return events, nil
	}
	list, err := p.Events(journal.EventQuery{IDs: ids})
	for i := range list.Events {
		events[list.Events[i].ID] = &list.Events[i]
	}
	return events, err
}

// Event returns the event with the given number, or ErrNothing.
func (p *Project) Event(id uint64) (journal.Event, error) {
	list, err := p.Events(journal.EventQuery{IDs: []uint64{id}})
	if err != nil {
		return journal.Event{}, err
	}
	if len(list.Events) == 0 {
		return journal.Event{}, ErrNothing
	}
	return list.Events[0], nil
}

// parentOf returns the folder of a project-relative path; the root is "".
func parentOf(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}
