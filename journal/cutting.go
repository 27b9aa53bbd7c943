package journal

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/internal/pieces"
	"github.com/keepfs/keepfs/journal/internal/sys"
)

// cutter turns the large, plain versions that a mount has kept into lists, so that no program has
// to wait for that. a.careMu guards it. Its queue is a.uncut.
type cutter struct {
	tried map[uint64]bool // by entry

	// The one under way.
	entry uint64
	file  *os.File
	began sys.Info
	cut   *pieces.Cut
}

// mayBeCut reports whether e's version is for the cutter to look at. The caller holds a.mu.
func (a *Archive) mayBeCut(e *Entry) bool {
	return a.mounted && a.lists.store != nil && e.Has(Kept) && !e.Has(Shared) && e.Size >= Large && e.Sum == ""
}

// awaitsCut reports whether e's version may still become a list, and sees to it that it is in the
// queue, which does not outlive its mount. The caller holds a.careMu.
func (a *Archive) awaitsCut(e *Entry) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.mayBeCut(e) || a.cutter.tried[e.ID] {
		return false
	}
	if !slices.ContainsFunc(a.uncut, func(queued Entry) bool { return queued.ID == e.ID }) {
		a.uncut = append(a.uncut, *e)
	}
	return true
}

// cutSome works through the queue until deadline. A version that cannot be cut stays whole. The
// caller holds a.careMu, and no recovery is under way.
func (a *Archive) cutSome(deadline time.Time) (err error) {
	for !isPast(deadline) && err == nil {
		a.mu.Lock()
		queue := a.uncut
		a.mu.Unlock()
		if len(queue) == 0 {
			break
		}
		e := &queue[0]
		if a.cutter.cut != nil || a.beginCut(e) {
			failed := a.cutter.cut.Run(a.cutter.file, e.Size, a.cutter.cut.Added()+a.Room(Large), deadline)
			if errors.Is(failed, ErrOutOfTime) {
				break
			} else if failed == nil {
				failed = a.swapForList()
			}
			if a.stopCutting(); failed != nil {
				err = a.collect(false)
			}
		}
		if a.cutter.tried == nil {
			a.cutter.tried = map[uint64]bool{}
		}
		a.cutter.tried[e.ID] = true
		a.mu.Lock()
		a.uncut = a.uncut[1:]
		a.mu.Unlock()
	}
	return err
}

// beginCut starts on e's version, if that is worth it.
func (a *Archive) beginCut(e *Entry) bool {
	file, err := a.keptAt(e.ID).Reopen(os.O_RDONLY)
	if err != nil {
		return false
	}
	info, err := sys.Stat(int(file.Fd()), "")
	asKept := err == nil && info.Size == e.Size && info.Mtime.Equal(e.Mtime) && info.Links == 1
	// A deleted file itself can go back even on a full disk, and a clone costs only what has changed.
	if !asKept || e.Op == Unlink && info.Inode == e.Inode || len(sys.Shared(file)) > 0 {
		file.Close()
		return false
	}
	c := &a.cutter
	c.entry, c.file, c.began, c.cut = e.ID, file, info, a.lists.store.Begin(nil)
	return true
}

func (a *Archive) stopCutting() {
	if c := &a.cutter; c.cut != nil {
		c.cut.Close()
		c.file.Close()
		c.entry, c.file, c.cut = 0, nil, nil
	}
}

// swapForList puts the cutter's list in the place of its file.
func (a *Archive) swapForList() error {
	c := &a.cutter
	at := a.versionAt(c.entry)
	// Once Freeze has parted it from its name, the file may have been written.
	unchanged := func() bool {
		now, err := at.plain.stat()
		return err == nil && now.Inode == c.began.Inode && now.Size == c.began.Size && now.Mtime.Equal(c.began.Mtime)
	}
	if !unchanged() {
		return errDamaged
	}
	_, err := a.writeList(at.list, c.cut.List())
	if err == nil {
		err = a.attempt("pieces: name", func() error { return sys.SyncFolder(a.lists.dir) })
	}
	if err == nil {
		a.mu.Lock() // against Freeze
		err = at.plain.Remove()
		a.mu.Unlock()
	}
	if err != nil {
		return errors.Join(err, at.list.removeTree())
	}
	return nil
}
