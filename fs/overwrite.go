//go:build linux

package fs

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// A program that keeps writing a file in place, such as a database, gets a version at least once
// a period, and more while they fit in repeatBudget. Each counts as at least a floor: one that
// gives a small file a version for every event, and a higher one for programs that take turns.
const (
	period       = 10 * time.Minute
	repeatBudget = 256 << 20
	eventFloor   = 2 << 20
	turnFloor    = 32 << 20
)

// versions is what has been kept of a node's bytes. The node's contents lock guards it.
type versions struct {
	// The event may change the bytes from offset on without keeping any more.
	event  *event
	since  time.Time
	offset int64
	unkept bool // only because they could not be kept

	frozenAs uint64 // the entry whose kept file this node is, until it has been copied

	generation  uint32
	periodStart time.Time
	writers     []Group  // that have written in place during this period
	spent       int64    // of repeatBudget
	owed        bool     // a newcomer has written, and its work is in no version yet
	served      []*event // the latest to have had a version
	excused     []*event // whose writes have been recorded as unkept during this period
}

func (n *node) writable() *versions {
	if n.versions == nil {
		n.versions = &versions{}
	}
	return n.versions
}

func (v *versions) covers(who actor, offset int64) bool {
	return v != nil && v.event == who.event && offset >= v.offset && time.Since(v.since) < period
}

// keptWhole reports whether who's event already has a version of the file, with its metadata.
func (v *versions) keptWhole(who actor) bool { return v.covers(who, 0) && v.offset < 0 && !v.unkept }

// cover notes that e has been recorded for who.
func (v *versions) cover(who actor, e *journal.Entry) {
	const maxWriters = 32
	v.event, v.since, v.offset = who.event, time.Now(), -1
	if e.Has(journal.Append) {
		v.offset, v.owed = e.Size, v.owed || !slices.Contains(v.writers, who.group)
		return
	}
	if v.unkept = e.Has(journal.TooLarge | journal.Throttled); v.unkept {
		v.excused = append(v.excused, who.event)
	} else {
		v.owed = !slices.Contains(v.writers, who.group)
		v.served = append(v.served[max(len(v.served)-maxWriters, 0):], who.event)
	}
	if !slices.Contains(v.writers, who.group) && len(v.writers) < maxWriters {
		v.writers = append(v.writers, who.group)
	}
}

// throttles reports whether who has had its share of versions of a file of this size.
func (v *versions) throttles(who actor, size int64) bool {
	if !slices.Contains(v.writers, who.group) || v.owed && v.event.group != who.group {
		return false
	}
	if v.spent += max(size, eventFloor); slices.Contains(v.served, who.event) {
		v.spent += turnFloor
	}
	return v.spent > repeatBudget
}

// needsKeeping reports whether op, from offset on, would destroy something that is not kept yet.
// The caller holds n.contents.
func (o *overlay) needsKeeping(n *node, who actor, op journal.Op, offset int64) bool {
	if o.fresh(n, who) && (n.versions == nil || n.versions.frozenAs == 0) {
		return false
	}
	v := n.writable()
	if generation := o.generation.Load(); v.generation != generation {
		v.generation, v.since, v.periodStart = generation, time.Time{}, time.Time{}
	}
	if time.Since(v.periodStart) > period {
		v.periodStart, v.writers, v.spent, v.excused = time.Now(), nil, 0, nil
	}
	switch {
	case v.frozenAs != 0:
		return true
	case op == journal.Write && slices.Contains(v.excused, who.event) && !v.owed:
		return false
	}
	return !v.covers(who, offset) || op == journal.Truncate && v.unkept && v.offset < 0
}

// preserve keeps n, which is open as fd, before op changes its bytes from offset on. The caller
// holds n.contents.
func (o *overlay) preserve(n *node, who actor, fd int, op journal.Op, offset int64) error {
	if o.stopped.Load() {
		return unix.EROFS
	}
	if !o.needsKeeping(n, who, op, offset) {
		return nil
	}
	freezeErr := o.freeze(n, fd)
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return err
	}
	if errors.Is(freezeErr, unix.ENOSPC) && offset >= st.Size {
		return nil // an append leaves the kept bytes whole
	} else if freezeErr != nil {
		return freezeErr
	}
	v := n.versions
	entry := &journal.Entry{Op: op, Meta: journal.MetaOf(&st)}
	var err error
	switch {
	case offset >= st.Size:
		entry.Flags = journal.Append
		err = o.recordAbout(n, who, entry, o.recordOnly)
	case op == journal.Write && v.throttles(who, st.Blocks*512):
		entry.Flags = journal.Throttled
		err = o.recordAbout(n, who, entry, o.recordOnly)
	default:
		err = o.keepCopy(n, who, fd, &st, entry)
	}
	if errors.Is(err, errNameless) {
		return nil
	} else if err == nil {
		o.covered(n, who, entry)
	}
	return err
}

// freeze parts n, which is open as fd, from its kept version if it has been deleted. The caller
// holds n.contents.
func (o *overlay) freeze(n *node, fd int) error {
	v := n.versions
	if v == nil || v.frozenAs == 0 {
		return nil
	}
	if err := o.archive.Freeze(v.frozenAs, fd); err != nil {
		return err
	}
	*v = versions{periodStart: time.Now()}
	// If it still has a link, a recovery has moved it back into the project.
	o.mu.Lock()
	defer o.mu.Unlock()
	n.archived, n.born = false, nil
	return nil
}

// covered notes that entry is in the archive. The caller holds n.contents.
func (o *overlay) covered(n *node, who actor, entry *journal.Entry) {
	n.writable().cover(who, entry)
	o.mu.Lock()
	defer o.mu.Unlock()
	n.born = nil
}

func (o *overlay) recordOnly(e *journal.Entry) error { return o.archive.Record(nil, e) }

func (o *overlay) keepCopy(n *node, who actor, fd int, st *unix.Stat_t, entry *journal.Entry) (err error) {
	// Looked at first, since there may be no need for a copy. Its path may change during one.
	probe := *entry
	if err := o.recordAbout(n, who, &probe, func(*journal.Entry) error { return nil }); err != nil {
		return err
	}
	if probe.Has(journal.Excluded) {
		*entry = probe
		return o.recordOnly(entry)
	}
	if entry.Meta, err = (journal.Location{Dir: fd}).Describe(st); err != nil {
		return err
	}
	limit := o.MaxCopy
	if entry.Op == journal.Truncate {
		limit = journal.NoLimit
	}
	copied, err := o.archive.CopyOut(fd, &entry.Meta, limit)
	defer copied.Done()
	if errors.Is(err, journal.ErrTooLarge) {
		entry.Flags |= journal.TooLarge
		return o.recordAbout(n, who, entry, o.recordOnly)
	} else if err != nil {
		return err
	}
	if err := o.recordAbout(n, who, entry, func(e *journal.Entry) error { return o.archive.KeepCopy(e, copied) }); err != nil {
		return err
	}
	return o.archive.SyncKept()
}
