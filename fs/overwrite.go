//go:build linux

package fs

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// versions is what the archive knows of a node's bytes. The node's contents lock guards it.
type versions struct {
	// The event whose entry is the latest, and when that was made.
	event *event
	since time.Time
	whole bool // one of its entries has the file's bytes and metadata

	frozenAs uint64 // the entry whose kept file this node is, until it has been copied

	generation uint32
	rations    []*ration
}

// versionsOf returns n's versions, less what a prune or a prompt has outdated. The caller holds n.contents.
func (o *overlay) versionsOf(n *node) *versions {
	if n.versions == nil {
		n.versions = &versions{}
	}
	v := n.versions
	if generation := o.generation.Load(); v.generation != generation {
		*v = versions{frozenAs: v.frozenAs, generation: generation}
	}
	return v
}

func (n *node) frozen() bool { return n.versions != nil && n.versions.frozenAs != 0 }

// outdate makes the next change to n need an entry, whoever makes it. The caller holds n.contents.
func (n *node) outdate() {
	n.saver = 0
	if v := n.versions; v != nil {
		v.event = nil
		v.excuseNobody()
	}
}

func (v *versions) excuseNobody() {
	for _, r := range v.rations {
		r.excused = nil
	}
}

// onRecord reports whether the latest entry about the file's bytes is a recent one of who's event.
func (v *versions) onRecord(who actor) bool {
	return v.event == who.event && time.Since(v.since) < period
}

// preserve keeps n, which is open as fd, before op changes its bytes from offset on, if that begins
// a save. f is the program's open file, or nil. The caller holds n.contents.
func (o *overlay) preserve(n *node, f *file, who actor, fd int, op journal.Op, offset int64) error {
	if o.stopped.Load() {
		return unix.EROFS
	}
	if n.parted.CompareAndSwap(true, false) {
		n.outdate()
	}
	if o.continuesSave(n, f, who, op, offset) {
		return nil
	}
	n.saver = 0
	freezeErr := o.freeze(n, fd)
	var st unix.Stat_t
	if err := (journal.Location{Dir: fd}).Stat(&st); err != nil {
		return err
	}
	if errors.Is(freezeErr, unix.ENOSPC) && offset >= st.Size {
		return nil // an append leaves the kept bytes whole
	} else if freezeErr != nil {
		return freezeErr
	}
	entry := &journal.Entry{Op: op, Meta: journal.MetaOf(&st)}
	var err error
	switch {
	case offset >= st.Size:
		entry.Flags = journal.Append
		if !o.justMade(n, who) && !o.versionsOf(n).onRecord(who) {
			err = o.recordVersion(n, who, entry, o.recordOnly)
		}
	case op == journal.Truncate:
		_, err = o.keepCopy(n, who, fd, &st, entry, journal.NoLimit)
	default:
		err = o.keepRationed(n, who, fd, &st, entry)
	}
	if errors.Is(err, errNameless) {
		return nil
	} else if err == nil {
		o.beginSave(n, f, who, entry)
		o.partLog(entry)
	}
	return err
}

// partLog ends the save of the write-ahead log beside the file that e has kept, if there is one. A
// busy program's would go on for minutes, and a database's version needs the log of the same instant.
func (o *overlay) partLog(e *journal.Entry) {
	var st unix.Stat_t
	if !e.Has(journal.Kept) || unix.Fstatat(o.bare, e.Path+class.WriteAhead, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return
	}
	if log := o.nodeOf(&st); log != nil {
		log.parted.Store(true)
	}
}

// keepRationed is keepCopy while who's ration lasts. After that it records that it skipped.
func (o *overlay) keepRationed(n *node, who actor, fd int, st *unix.Stat_t, entry *journal.Entry) (err error) {
	r, size := o.versionsOf(n).rationOf(who.group), min(st.Size, st.Blocks*512)
	limit, refusal := r.allowance(size), journal.Throttled
	mayKeep := limit != 0
	if size > o.MaxCopy {
		limit, refusal = journal.CloneOnly, journal.TooLarge
	}
	var cost int64
	switch {
	case r.excused == who.event:
	case !mayKeep:
		entry.Flags = journal.Throttled
		err = o.recordVersion(n, who, entry, o.recordOnly)
	default:
		cost, err = o.keepCopy(n, who, fd, st, entry, limit)
		if errors.Is(err, journal.ErrTooLarge) {
			r.spend(size, limit)
			entry.Flags |= refusal
			err = o.recordVersion(n, who, entry, o.recordOnly)
		}
	}
	if err != nil {
		return err
	}
	r.last = time.Now() // the time that a copy takes is no pause
	if skipped(entry) {
		r.excused = who.event
	} else {
		r.spend(size, cost)
		r.withoutPause, r.versions = r.withoutPause+1, r.versions+1
	}
	return nil
}

// freeze parts n, which is open as fd, from its kept version if it has been deleted. The caller
// holds n.contents.
func (o *overlay) freeze(n *node, fd int) error {
	if !n.frozen() {
		return nil
	}
	if err := o.archive.Freeze(n.versions.frozenAs, fd); err != nil {
		return err
	}
	n.versions, n.saver = nil, 0
	// If it still has a link, a recovery has moved it back into the project.
	o.mu.Lock()
	defer o.mu.Unlock()
	n.archived, n.born = false, nil
	return nil
}

// recordVersion is recordAbout for a change to n's bytes. The caller holds n.contents.
func (o *overlay) recordVersion(n *node, who actor, entry *journal.Entry, commit func(*journal.Entry) error) error {
	err := o.recordAbout(n, who, entry, commit)
	if err == nil {
		o.noteVersion(n, who, entry)
	}
	return err
}

// noteVersion notes that entry is in the archive. The caller holds n.contents.
func (o *overlay) noteVersion(n *node, who actor, entry *journal.Entry) {
	v := o.versionsOf(n)
	v.whole = entry.Has(journal.Kept) || v.whole && v.event == who.event
	v.event, v.since = who.event, time.Now()
	if !skipped(entry) {
		v.excuseNobody() // or a rewind would take this entry for the last word
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if n.born != who.event {
		n.born = nil
	}
}

func (o *overlay) recordOnly(e *journal.Entry) error { return o.archive.Record(nil, e) }

// keepCopy keeps n's bytes, if that adds no more than limit to the disk, and returns what it has added.
func (o *overlay) keepCopy(n *node, who actor, fd int, st *unix.Stat_t, entry *journal.Entry, limit int64) (cost int64, err error) {
	// Looked at first, since there may be no need for a copy. Its path may change during one.
	probe := *entry
	if err := o.recordAbout(n, who, &probe, func(*journal.Entry) error { return nil }); err != nil {
		return 0, err
	}
	if probe.Has(journal.Excluded) {
		*entry = probe
		if err := o.recordOnly(entry); err != nil {
			return 0, err
		}
		o.noteVersion(n, who, entry)
		return 0, nil
	}
	entry.Meta, err = journal.Location{Dir: fd}.Describe(st)
	if err != nil {
		return 0, err
	}
	copied, err := o.archive.CopyOut(fd, &entry.Meta, limit)
	defer copied.Done()
	if err != nil {
		return 0, err
	}
	if err := o.recordVersion(n, who, entry, func(e *journal.Entry) error { return o.archive.KeepCopy(e, copied) }); err != nil {
		return 0, err
	}
	return copied.Cost, o.archive.SyncKept(copied)
}
