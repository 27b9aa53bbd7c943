//go:build linux

package journal

import (
	"hash/maphash"
	"strings"
	"time"
)

// worth orders versions for eviction, the least valuable first.
type worth uint8

const (
	transient   worth = iota
	rebuildable       // and git's and editors' housekeeping
	repeated          // one of a program's many copies of a file that it writes in place
	superseded        // for more than a day
	recent            // superseded in the last day
	onlyCopy          // the last version of a file that was deleted and has not come back
)

// version is what eviction needs to know of an entry. A million of them have to fit in memory.
type version struct {
	id     uint64
	time   int64
	cost   int64
	worth  worth
	pinned bool
}

// survey is a prune's view of the archive.
type survey struct {
	versions []version // in scope, oldest first
	events   map[uint64]eventFacts
	writers  map[uint64]bool // events that put content under a path that is being purged
	seed     maphash.Seed
}

type eventFacts struct {
	time    time.Time
	program uint64 // a hash of its name
	pinned  bool
}

func (s *survey) hash(text string) uint64 { return maphash.String(s.seed, text) }

func (a *Archive) survey(tx indexTx, policy Policy) (*survey, error) {
	s := &survey{events: map[uint64]eventFacts{}, writers: map[uint64]bool{}, seed: maphash.MakeSeed()}
	err := tx.bucket(eventsBucket).ForEach(func(_, line []byte) error {
		event, err := unframeJSON[Event](line)
		program, _, _ := strings.Cut(event.Command, " ")
		s.events[event.ID] = eventFacts{event.Time, s.hash(program), event.Pinned}
		return err
	})
	if err != nil {
		return nil, err
	}
	lastEvent := map[uint64]uint64{} // by path's hash: the last event to keep a version of it
	if policy.MaxSize != NoLimit {
		err = tx.eachEntry(0, func(e *Entry) bool {
			if e.Has(Kept) && !e.Has(Fresh|Cache) {
				lastEvent[s.hash(e.Home())] = e.Event
			}
			return true
		})
	}
	if err != nil {
		return nil, err
	}
	lastWriter := map[uint64]uint64{} // by path's hash: the program that last wrote it in place
	trail := trail{scope: policy.Scope, moved: map[string]bool{}}
	return s, tx.eachEntry(0, func(e *Entry) bool {
		if !trail.follow(e) {
			return true
		}
		event := s.events[e.Event]
		if !policy.Scope.Whole() && policy.Before.IsZero() && policy.MaxSize == NoLimit && !e.Deletes() && !event.pinned {
			s.writers[e.Event] = true
		}
		if !e.Restorable() {
			return true
		}
		v := version{id: e.ID, time: e.Time.UnixNano(), pinned: event.pinned}
		if e.Has(Kept) {
			v.cost = e.cost()
		}
		if e.Has(Kept) && policy.MaxSize != NoLimit {
			path := s.hash(e.Home())
			again := e.Op == Write && lastWriter[path] == event.program
			if delete(lastWriter, path); e.Op == Write {
				lastWriter[path] = event.program
			}
			v.worth = a.worthOf(e, lastEvent[path] == e.Event, again)
		}
		s.versions = append(s.versions, v)
		return true
	})
}

// worthOf values e. last says that no later event kept its path, and again that the version
// before it was the same program's write in place.
func (a *Archive) worthOf(e *Entry, last, again bool) worth {
	switch {
	case e.Has(Fresh):
		return transient
	case e.Has(Cache), e.Has(Housekeeping) && e.From == "":
		return rebuildable
	case last:
		// A new file at a deleted one's path, such as an empty database, does not supersede it.
		now, err := a.statLive(e.Home())
		if err != nil || e.Op == Unlink && e.From == "" && (now.Size != e.Size || !now.Mtime.Equal(e.Mtime)) {
			return onlyCopy
		}
	case again:
		return repeated
	}
	if time.Since(e.Time) > 24*time.Hour {
		return superseded
	}
	return recent
}

// trail follows a scope's files through renames, so that a secret is also found under the names
// that it was given later.
type trail struct {
	scope Scope
	moved map[string]bool // today's names of files that have left the scope
}

// follow reports whether e is about a file of the scope. It must see every entry, in order.
func (t *trail) follow(e *Entry) bool {
	if t.scope.Whole() {
		return true
	}
	if e.Op != Rename {
		found := t.scope.Covers(e.Path) || t.moved[e.Path] || e.From != "" && t.scope.Covers(e.From)
		if e.Deletes() || e.Op == Replace {
			delete(t.moved, e.Path)
		}
		return found
	}
	var carried []string
	for path := range t.moved {
		if Under(path, e.From) {
			carried = append(carried, path)
			delete(t.moved, path)
		}
	}
	// Only files named one by one are followed: what was moved out of a pruned folder was rescued.
	for _, path := range t.scope.Paths {
		if Under(path, e.From) && (path != e.From || !e.IsDir()) {
			carried = append(carried, path)
		}
	}
	for _, path := range carried {
		t.moved[e.Path+path[len(e.From):]] = true
	}
	return t.scope.Covers(e.Path) || t.moved[e.Path]
}
