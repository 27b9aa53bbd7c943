package journal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Query selects entries. Its zero value selects all.
type Query struct {
	Scope        Scope  // by Path or From
	Event        uint64 // only this event's
	Folders      bool   // only those of which MovesFolder holds
	First        uint64 // none with a lower number
	End          uint64 // none with this number or a higher one
	Since, Until time.Time
	Limit        int // only the first so many
}

// Selects reports whether e is one of those that q asks for, its bounds by number aside.
func (q *Query) Selects(e *Entry) bool {
	return (q.Event == 0 || e.Event == q.Event) && (!q.Folders || e.MovesFolder()) &&
		!e.Time.Before(q.Since) && (q.Until.IsZero() || !e.Time.After(q.Until)) &&
		(q.Scope.Covers(e.Path) || e.From != "" && q.Scope.Covers(e.From))
}

// bounds returns the numbers between which q's entries lie.
func (tx indexTx) bounds(q Query) (first, last uint64, err error) {
	sum, err := tx.summary()
	first, last = q.First, sum.NextEntry
	if q.Event != 0 && err == nil {
		var event Event
		event, _, err = tx.event(q.Event)
		first, last = max(first, event.Tally.First), event.Tally.Last
	}
	if q.Since.IsZero() || err != nil {
		return first, last, err
	}
	// Numbers follow time, except where the clock was set back.
	since := q.Since.Add(-sum.Setback)
	cursor := tx.bucket(entriesBucket).Cursor()
	earliest := sort.Search(int(last), func(id int) bool {
		k, line := cursor.Seek(key(uint64(id)))
		if k == nil {
			return true
		}
		e, bad := entryAt(k, line)
		if bad != nil {
			err = bad
		}
		return !e.Time.Before(since)
	})
	return max(first, uint64(earliest)), last, err
}

// numbersIn returns, in order, the numbers of the entries that may lie in scope.
func (tx indexTx) numbersIn(scope Scope) []uint64 {
	var numbers []uint64
	collect := func(prefix string, wanted func(path string) bool) {
		tx.eachPath(prefix[:min(len(prefix), maxPathKey)], func(path []byte, id uint64) {
			if len(path) == maxPathKey || wanted(string(path)) {
				numbers = append(numbers, id)
			}
		})
	}
	for _, path := range scope.Paths {
		collect(path+"\x00", scope.Covers)
		collect(path+"/", scope.Covers)
	}
	for _, glob := range scope.Globs {
		base, _ := doublestar.SplitPattern(glob)
		if base == "." {
			base = ""
		}
		collect(base, scope.Covers)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (tx indexTx) eachPath(prefix string, visit func(path []byte, id uint64)) {
	cursor, start := tx.bucket(pathsBucket).Cursor(), []byte(prefix)
	for k, _ := cursor.Seek(start); k != nil && bytes.HasPrefix(k, start); k, _ = cursor.Next() {
		tx.touch(len(k))
		visit(k[:len(k)-9], binary.BigEndian.Uint64(k[len(k)-8:]))
	}
}

// Paths returns, in order, up to limit of the paths that entries name.
func (a *Archive) Paths(prefix string, limit int) (paths []string, err error) {
	err = a.view(func(tx indexTx) error {
		paths = nil
		tx.eachPath(prefix, func(path []byte, _ uint64) {
			if len(paths) < limit && (len(paths) == 0 || paths[len(paths)-1] != string(path)) {
				paths = append(paths, string(path))
			}
		})
		return nil
	})
	return paths, err
}

// EventQuery selects events. Its zero value selects all that are not routine.
type EventQuery struct {
	IDs          []uint64 // exactly these, routine or not
	Routine      bool     // routine ones too
	Run          string
	Since, Until time.Time // those that went on in between
	Limit        int       // only the newest so many
}

// EventList is the answer to an EventQuery.
type EventList struct {
	Events  []Event // newest first
	Routine int     // routine events left out among them
	More    bool    // the limit left older ones out
}

// longestEvent bounds the search for an event that began before Since and went on after it.
const longestEvent = 24 * time.Hour

// Events returns the events that q selects. An event without entries is none.
func (a *Archive) Events(q EventQuery) (list EventList, err error) {
	if a.unused() {
		return list, nil
	}
	err = a.view(func(tx indexTx) error {
		list = EventList{Events: slices.Grow([]Event(nil), len(q.IDs))}
		for _, id := range q.IDs {
			event, found, err := tx.event(id)
			if err != nil {
				return err
			}
			if found {
				list.Events = append(list.Events, event)
			}
		}
		if len(q.IDs) > 0 {
			return nil
		}
		return tx.scanEvents(q, &list)
	})
	return list, err
}

func (tx indexTx) scanEvents(q EventQuery, list *EventList) error {
	cursor := tx.bucket(eventsBucket).Cursor()
	sum, err := tx.summary()
	if err != nil {
		return err
	}
	reach := sum.Setback + longestEvent
	if q.Run != "" { // none of a run's events began before it
		reach = sum.Setback + time.Second
	}
	for k, line := cursor.Last(); k != nil; k, line = cursor.Prev() {
		event, err := unframeEvent(line)
		switch {
		case err != nil:
			return err
		case event.Tally.Entries == 0:
		case event.Time.Add(reach).Before(q.Since) && event.End.Before(q.Since):
			return nil
		case q.Run != "" && event.Run != q.Run, event.End.Before(q.Since), !q.Until.IsZero() && event.Time.After(q.Until):
		case !q.Routine && event.Routine():
			list.Routine++
		case q.Limit > 0 && len(list.Events) == q.Limit:
			list.More = true
			return nil
		default:
			list.Events = append(list.Events, event)
		}
	}
	return nil
}

// Gap is a stretch of time without a mount or checkpoints. A zero From or To is open-ended.
type Gap struct{ From, To time.Time }

// Overview describes an archive as a whole.
type Overview struct {
	Name        string // of its folder in the project, else its path
	Entries     int
	Versions    int
	Orphans     int       // versions whose path is unknown, which are under OrphanFolder
	Stored      int64     // bytes of disk that the versions take
	Oldest      time.Time // of the entries
	Horizon     time.Time // entries up to here may be missing
	Gaps        []Gap     // oldest first
	Runs        []Run     // oldest first
	Free, Total int64     // bytes of the disk
}

// Overview describes the archive, with the gaps and runs that ended or began after since.
func (a *Archive) Overview(since time.Time) (o Overview, err error) {
	err = a.view(func(tx indexTx) error {
		sum, err := tx.summary()
		if err != nil {
			return err
		}
		o = Overview{Name: cmp.Or(a.outside, a.name), Orphans: sum.Orphans, Entries: sum.Entries, Versions: sum.Versions, Stored: sum.Stored - sum.Saved, Horizon: sum.Horizon}
		o.Free, o.Total = a.diskSpace()
		sessions, err := all[session](tx, sessionsBucket)
		if err != nil {
			return err
		}
		o.Gaps = slices.DeleteFunc(gaps(sessions), func(g Gap) bool { return !g.To.IsZero() && g.To.Before(since) })
		o.Runs, err = all[Run](tx, runsBucket)
		if err != nil {
			return err
		}
		o.Runs = slices.DeleteFunc(o.Runs, func(r Run) bool { return r.Time.Before(since) })
		return tx.eachEntry(0, func(e *Entry) bool {
			o.Oldest = e.Time
			return false
		})
	})
	return o, err
}

func gaps(sessions []session) []Gap {
	list, open := []Gap{{}}, true
	for _, s := range sessions {
		watched := s.Mounted || s.Checkpoints
		if watched && open {
			list[len(list)-1].To = s.Time
		} else if !watched && !open {
			list = append(list, Gap{From: s.Time})
		}
		open = !watched
	}
	return list
}
