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
	rebuildable       // and git's housekeeping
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
	writers  map[uint64]bool    // events that put content under a path that is being purged
	named    map[int64][]uint64 // by size: a few versions of files that a purge names one by one
	renamed  []string           // names outside the scope under which its files are taken
	related  []string           // and under which their other versions stay
	seed     maphash.Seed
}

type eventFacts struct {
	time    time.Time
	program uint64 // a hash of its name
	pinned  bool
}

func (s *survey) hash(text string) uint64 { return maphash.String(s.seed, text) }

func (a *Archive) survey(tx indexTx, policy Policy) (*survey, error) {
	s := &survey{events: map[uint64]eventFacts{}, writers: map[uint64]bool{}, named: map[int64][]uint64{}, seed: maphash.MakeSeed()}
	err := tx.bucket(eventsBucket).ForEach(func(_, line []byte) error {
		event, err := unframeJSON[Event](line)
		program, _, _ := strings.Cut(event.Command, " ")
		s.events[event.ID] = eventFacts{event.Time, s.hash(program), event.Pinned}
		return err
	})
	if err != nil {
		return nil, err
	}
	type lastEvents struct{ kept, deleted uint64 }
	last := map[uint64]lastEvents{} // by path's hash
	if policy.MaxSize != NoLimit {
		err = tx.eachEntry(0, func(e *Entry) bool {
			if e.Has(Kept) && !e.Has(Fresh|Cache) {
				path := s.hash(e.Home())
				events := lastEvents{e.Event, last[path].deleted}
				if e.Op == Unlink && !e.DropsBackup() {
					events.deleted = e.Event
				}
				last[path] = events
			}
			return true
		})
	}
	if err != nil {
		return nil, err
	}
	lastWriter := map[uint64]uint64{} // by path's hash: the program that last wrote it in place
	trail := trail{scope: policy.Scope, moved: map[string]time.Time{}, kept: map[uint64]bool{}, survey: s}
	return s, tx.eachEntry(0, func(e *Entry) bool {
		if !trail.follow(e) {
			return true
		}
		event := s.events[e.Event]
		if policy.purges() && !e.Deletes() && !event.pinned {
			s.writers[e.Event] = true
		}
		if !e.Restorable() {
			return true
		}
		v := version{id: e.ID, time: e.Time.UnixNano(), pinned: event.pinned}
		if e.Has(Kept) {
			v.cost = e.cost()
		}
		const few = 16
		if e.Has(Kept) && e.Size > 0 && policy.purges() && policy.Scope.Named(e.Path) == e.Path && len(s.named[e.Size]) < few {
			s.named[e.Size] = append(s.named[e.Size], e.ID)
		}
		if e.Has(Kept) && policy.MaxSize != NoLimit {
			path := s.hash(e.Home())
			again := e.Op == Write && lastWriter[path] == event.program
			if delete(lastWriter, path); e.Op == Write {
				lastWriter[path] = event.program
			}
			v.worth = a.worthOf(e, last[path].kept == e.Event, last[path].deleted == e.Event, again)
		}
		s.versions = append(s.versions, v)
		return true
	})
}

// worthOf values e. last says that no later event kept its path, deleted that its event was the
// last to delete it, and again that the version before it was the same program's write in place.
func (a *Archive) worthOf(e *Entry, last, deleted, again bool) worth {
	_, inGit := InGit(e.Path)
	switch {
	case e.Has(Fresh):
		return transient
	case e.Has(Cache), e.Has(Housekeeping) && inGit:
		return rebuildable
	case last || deleted:
		// A new file at a deleted one's path, such as an empty database, does not supersede it.
		now, err := a.statLive(e.Home())
		if err != nil || deleted && (now.Size != e.Size || !now.Mtime.Equal(e.Mtime)) {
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
