//go:build linux

package fs

import (
	"time"

	"github.com/keepfs/keepfs/journal"
)

const (
	// pause is how long a program must leave a file alone for its next write in place to be a new save.
	pause = time.Second
	// period is the longest that one save, one entry for appends, or one ration lasts.
	period = 10 * time.Minute
)

// save is a run of writes through one open file, for which one version will do. It begins with a
// truncation or the first write, and ends at a pause, or when anything else changes the file. The
// node's contents lock guards it.
type save struct {
	event      *event
	generation uint32
	began      time.Time
	from       int64 // bytes before this offset are in no version
	unkept     bool  // its version was skipped

	size       int64     // of the file, as the save found or cut it
	written    int64     // the end of what it has written
	overwrites bool      // it has written in place
	last       time.Time // of its latest write, or latest in place once it overwrites
}

// span is the bytes that a request changes.
type span struct{ offset, end int64 }

func (s *save) inPlace(offset int64) bool { return offset < max(s.size, s.written) }

// covers reports whether op may change the bytes from offset on as part of s.
func (s *save) covers(op journal.Op, offset int64) bool {
	switch {
	case offset < s.from || time.Since(s.began) > period:
		return false
	case op == journal.Truncate: // some programs write over the old text, and then cut off the rest of it
		return !s.unkept && offset >= s.written
	}
	return !s.inPlace(offset) || s.written == 0 || time.Since(s.last) < pause
}

func (s *save) wrote(bytes span) {
	if bytes.end == 0 {
		return // setting room aside does not end a pause
	}
	// A database that grows and then overwrites after a pause has still paused.
	inPlace := s.inPlace(bytes.offset)
	if inPlace || !s.overwrites {
		s.last = time.Now()
	}
	s.overwrites, s.written = s.overwrites || inPlace, max(s.written, bytes.end)
}

// continuesSave reports whether op on n through f, which may be nil, needs no new version. The
// caller holds n.contents.
func (o *overlay) continuesSave(n *node, f *file, who actor, op journal.Op, offset int64) bool {
	return f != nil && n.saver == f.handle && !n.frozen() &&
		f.save.event == who.event && f.save.generation == o.generation.Load() && f.save.covers(op, offset)
}

// beginSave makes the save that e describes n's current one. The caller holds n.contents.
func (o *overlay) beginSave(n *node, f *file, who actor, e *journal.Entry) {
	n.saver = 0
	if f == nil {
		return
	}
	n.saver = f.handle
	f.save = save{event: who.event, generation: o.generation.Load(), began: time.Now(), size: e.Size, unkept: skipped(e)}
	if e.Has(journal.Append) {
		f.save.from = e.Size
	}
}

// skipped reports whether e overwrote bytes that it did not keep.
func skipped(e *journal.Entry) bool { return !e.Has(journal.Kept | journal.Append) }
