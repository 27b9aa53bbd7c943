package checkpoint

import (
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// held is what the private copy has of a file.
type held struct {
	slot  uint64 // 0 for nothing
	takes int64  // bytes of disk
	sum   journal.Sum
}

// startsWithCopy reports whether file begins with the bytes of n's copy. It fails with
// journal.ErrOutOfTime if deadline leaves no time to tell.
func startsWithCopy(private *journal.PrivateCopy, file io.ReaderAt, n *node, deadline time.Time) (bool, error) {
	kept, err := private.Open(n.slot)
	if err != nil {
		return false, err
	}
	defer kept.Close()
	return journal.SameStart(file, kept, n.size, deadline)
}

// begins reports whether file is known to begin with the bytes of n's copy.
func (c *comparison) begins(file io.ReaderAt, n *node) bool {
	same, _ := startsWithCopy(c.private, file, n, c.deadline)
	return same
}

// sameBytes reports whether is's file has the bytes of was's copy. If it cannot be read in time, it
// goes by looksSame, and leaves the file for the next checkpoint to read.
func (c *comparison) sameBytes(was, is *node, looksSame bool) bool {
	is.noteRead()
	cost := is.cost()
	if readBefore := looksSame && was.ctime == is.ctime && was.state != torn; readBefore {
		cost *= 8 // on a slow disk, one checkpoint after another would use up its time on it
	}
	if !isPast(c.deadline) && journal.InTime(cost, c.deadline) {
		if live, err := openAt(c.root, is.path); err == nil {
			defer live.Close()
			if same, err := startsWithCopy(c.private, live, was, c.deadline); !errors.Is(err, journal.ErrOutOfTime) {
				return same
			}
		}
	}
	is.racy = true
	return looksSame && was.state != torn
}

// appended reports whether is's copy begins with was's, which then needs no keeping.
func (c *comparison) appended(was, is *node) bool {
	bothCopied := was.slot != 0 && !was.isLink() && is.slot != 0 && is.state == copied
	if !bothCopied || is.size <= was.size || was.mode != is.mode {
		return false
	}
	longer, err := c.private.Open(is.slot)
	if err != nil {
		return false
	}
	defer longer.Close()
	return c.begins(longer, was)
}

// linkHolds reports whether the file that n's slot is a link to still has n's bytes, as far as
// that can be known. Git gives an object a new mtime when it finds that it already has it.
func (n *node) linkHolds(size, mtime int64, mode uint32) bool {
	return size == n.size && (mtime == n.mtime || n.state == object && mode&0o222 == 0)
}

// lastOf returns a linked file as it is now, if it was written in place and then lost its name. Its
// slot no longer has the old version, but is all that is left of the last one.
func (c *comparison) lastOf(n *node) *node {
	if n.state != linked {
		return nil
	}
	info, err := c.private.Info(n.slot)
	if err != nil || info.Links > 1 || n.linkHolds(info.Size, info.Mtime.UnixNano(), info.Mode) {
		return nil
	}
	last := *n
	last.setInfo(&info)
	last.sum = journal.Sum{}
	return &last
}

// retire readies n's slot to be a kept version, and returns the flags that say whether it is one.
func (c *comparison) retire(n *node) journal.Flags {
	switch {
	case n.state == tooLarge:
		return journal.TooLarge
	case n.slot == 0:
		return journal.Missed
	}
	info, err := c.private.Info(n.slot)
	failure := journal.Lost
	switch {
	case err != nil:
	case !n.isLink():
		if info.Size != n.size || c.private.Date(n.slot, time.Unix(0, n.mtime)) != nil {
			break
		}
		if n.state == torn {
			return journal.Kept | journal.Torn
		}
		return journal.Kept
	case !n.linkHolds(info.Size, info.Mtime.UnixNano(), info.Mode) && n.state == linked:
		failure = journal.TooLarge
	case !n.linkHolds(info.Size, info.Mtime.UnixNano(), info.Mode):
		failure = journal.Missed
	case info.Links > 1 && n.state == linked:
		return journal.Kept | journal.Shared
	default:
		n.mtime = info.Mtime.UnixNano()
		return journal.Kept
	}
	c.spent = append(c.spent, n.slot)
	return failure
}

// sweep deals with the slots that the old manifest does not name. If that is damaged, they may be
// the only copies of their files. Otherwise an interrupted checkpoint has left them, and they go at
// once, in case this one is interrupted too.
func (c *comparison) sweep(m *manifest) error {
	slots, err := c.private.Slots()
	if err == nil && !m.damaged {
		err = c.private.Begin()
	}
	if err != nil {
		return err
	}
	named := map[uint64]bool{}
	for n := range m.root.all {
		named[n.slot] = true
	}
	for _, slot := range slots {
		m.nextSlot = max(m.nextSlot, slot)
		if named[slot] {
			continue
		}
		if !m.damaged {
			c.private.Discard(slot)
			continue
		}
		info, err := c.private.Info(slot)
		if err != nil || !info.IsRegular() {
			c.spent = append(c.spent, slot)
			continue
		}
		n := &node{path: journal.OrphanFolder + "/copy-" + strconv.FormatUint(slot, 10), held: held{slot: slot}, state: copied}
		n.setInfo(&info)
		if info.Links > 1 {
			n.state = object
		}
		c.changes = append(c.changes, change{op: journal.Unlink, flags: journal.Orphan, path: n.path, was: n})
	}
	return nil
}
