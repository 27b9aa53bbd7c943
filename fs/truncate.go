//go:build linux

package fs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// Cutting more than this from a file swaps it for a short one instead of copying it.
const worthSwapping = 16 << 20

// truncate sets n's size, once what that cuts is kept. The caller holds n.contents.
func (o *overlay) truncate(n *node, in *fuse.SetAttrIn, size int64) error {
	who := o.actor(in.Pid)
	defer who.done()
	handle, _ := in.GetFh()
	f := o.file(handle)
	if f != nil && f.flags&unix.O_ACCMODE == unix.O_RDONLY {
		f = nil
	}
	cut := func(at journal.Location, st *unix.Stat_t) error {
		// Another link would go on naming the old file.
		swappable := size < st.Size && st.Nlink == 1 && !n.frozen() && !o.continuesSave(n, f, who, journal.Truncate, size)
		if swappable && st.Blocks*512-size > worthSwapping && o.shorten(n, f, who, at, st, size) == nil {
			return nil
		}
		err := o.preserve(n, f, who, at.Dir, journal.Truncate, size)
		if swappable && errors.Is(err, unix.ENOSPC) && o.shorten(n, f, who, at, st, size) == nil {
			return nil
		}
		if err != nil {
			return err
		}
		return unix.Ftruncate(at.Dir, size)
	}
	if f == nil {
		return o.reach(n, unix.O_WRONLY|unix.O_NONBLOCK, cut)
	}
	defer func() { f.save.size = min(f.save.size, size) }()
	at, st := journal.Location{Dir: f.fd}, new(unix.Stat_t)
	if err := at.Stat(st); err != nil {
		return err
	}
	return cut(at, st)
}

// shorten moves n's file, open at old, into the archive, and makes n a new file with its first
// size bytes. Programs keep their open files, and see the inode number that they saw.
func (o *overlay) shorten(n *node, through *file, who actor, old journal.Location, st *unix.Stat_t, size int64) (err error) {
	entry := &journal.Entry{Op: journal.Truncate}
	entry.Meta, err = old.Describe(st)
	if err != nil {
		return err
	}
	head, err := o.archive.CopyHead(old.Dir, entry.Meta, size)
	defer head.Done()
	var headStat unix.Stat_t
	if err := errors.Join(err, head.Stat(&headStat)); err != nil {
		return err
	}

	o.paths.Lock()
	defer o.paths.Unlock()
	reopened, err := o.reopenAll(n, head.Location)
	defer func() {
		for _, fd := range reopened {
			unix.Close(fd)
		}
	}()
	l, named := o.nameOf(n, entry.Links)
	if err != nil || !named {
		return errors.Join(err, errNameless)
	}
	err = o.record(entry, who, l, n, func(e *journal.Entry) error {
		at, err := journal.Locate(o.bare, e.Path)
		if err != nil {
			return err
		}
		defer at.Close()
		var there unix.Stat_t
		if at.Stat(&there) != nil || keyOf(&there) != keyOf(st) || e.Has(journal.Excluded) {
			return errNameless
		}
		return o.archive.Shorten(e, at, head)
	})
	if err != nil {
		return err
	}
	o.noteVersion(n, who, entry)
	o.beginSave(n, through, who, entry)
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, f := range n.files {
		if err := unix.Dup3(reopened[f], f.fd, unix.O_CLOEXEC); err != nil {
			o.Log.Printf("reopen %q: %v", entry.Path, err)
		}
	}
	// Numbers are swapped, so that none is shown twice once the old file has been pruned.
	from, to := n.key, keyOf(&headStat)
	o.shown[from], o.shown[to] = o.shownInode(to), o.shownInode(from)
	delete(o.byInode, from)
	n.key, o.byInode[to] = to, n
	return nil
}

// reopenAll opens the file at at once for each of n's open files. The caller holds o.paths exclusively.
func (o *overlay) reopenAll(n *node, at journal.Location) (map[*file]int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	reopened := map[*file]int{}
	for _, f := range n.files {
		fd, err := at.ReopenFd(f.flags)
		if err != nil {
			return reopened, err
		}
		reopened[f] = fd
	}
	return reopened, nil
}
