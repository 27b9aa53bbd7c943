//go:build linux

package fs

import (
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// setWatch notes the handle under which changes in the folder n are reported. The caller holds o.mu.
func (o *overlay) setWatch(n *node, handle string) {
	if handle != "" {
		n.handle, o.byHandle[handle] = handle, n
	}
}

// followBeneath drops what the kernel has cached of files that change beneath the mount.
// It runs on its own, because notifying the kernel from a request's handler deadlocks.
func (o *overlay) followBeneath() {
	// This lets an answer that was read before the change reach the kernel first, and lets
	// the reports of the daemon's own writes merge.
	const settle = 50 * time.Millisecond
	if o.watcher == nil {
		return
	}
	buffer := make([]byte, 128<<10)
	for !o.stopped.Load() {
		changes, overflow, err := o.watcher.read(buffer)
		time.Sleep(settle)
		if err != nil { // such as a lack of memory, which passes
			time.Sleep(time.Second)
		}
		if overflow || err != nil {
			o.refreshAll()
		}
		for c, mask := range changes {
			o.mu.Lock()
			dir := o.byHandle[c.folder]
			o.mu.Unlock()
			if dir != nil {
				o.refresh(link{dir, c.name}, mask)
			}
		}
	}
}

// refresh drops what is cached of the file at l and of its name, as far as mask says that they have changed.
func (o *overlay) refresh(l link, mask uint64) {
	renamed := mask&nameChanges != 0
	var st unix.Stat_t
	err := o.inFolder(l.parent.id, l.name, func(_ link, at journal.Location) error { return at.Stat(&st) })
	n := o.nodeOf(&st)
	if err == nil && n != nil {
		if renamed && n != o.root && n != l.parent {
			o.paths.Lock()
			o.mu.Lock()
			n.addLink(l, &st) // a program may be inside it
			o.mu.Unlock()
			o.paths.Unlock()
		}
		o.changedBeneath(n, &st, mask&contentChanges != 0)
	} else if err != nil && !errors.Is(err, unix.ENOENT) {
		renamed = true // for want of its node, the kernel must look it up again
	}
	if renamed {
		o.server.dropInode(l.parent.id)
		o.server.dropName(l)
	}
}

// stamp is what the kernel compares to know that its copy of a file's bytes is out of date.
type stamp struct{ size, mtime int64 }

func stampOf(st *unix.Stat_t) stamp { return stamp{st.Size, st.Mtim.Nano()} }

// changedBeneath drops what is cached of n, which is now as st says.
//
// Dropping a file's pages would wait, unkillably, for programs that wait for this process. So the
// kernel is left to drop them itself, when it finds a new stamp or at the next open, unless
// neither would happen.
func (o *overlay) changedBeneath(n *node, st *unix.Stat_t, written bool) {
	o.mu.Lock()
	n.born, n.staleCache = nil, n.staleCache || written
	unnoticed := written && len(n.files) > 0 && n.told == stampOf(st)
	o.mu.Unlock()
	if unnoticed || n.kind != unix.S_IFREG {
		o.server.dropInode(n.id)
	} else {
		o.server.dropAttributes(n.id)
	}
	n.contents.Lock()
	defer n.contents.Unlock()
	n.outdate() // the bytes written there are in no version
}

// refreshAll compares all that the kernel knows with the disk, after reports were lost. Names
// that still hold are left alone: dropping a folder's would upset the programs inside it.
func (o *overlay) refreshAll() {
	o.mu.Lock()
	nodes := slices.Collect(maps.Values(o.nodes))
	known := map[link]inodeKey{}
	for _, n := range nodes {
		for _, l := range n.links {
			known[l] = n.key
		}
	}
	o.mu.Unlock()
	for _, n := range nodes {
		var now unix.Stat_t
		_ = o.reach(n, unix.O_PATH, func(_ journal.Location, st *unix.Stat_t) error { // if it is gone, so is its stamp
			now = *st
			return nil
		})
		o.changedBeneath(n, &now, true)
		if n.kind != unix.S_IFDIR {
			continue
		}
		var changed []link
		_ = o.reach(n, unix.O_PATH, func(dir journal.Location, _ *unix.Stat_t) error {
			names, err := dir.Names()
			for _, name := range names {
				var st unix.Stat_t
				l := link{n, name}
				if (journal.Location{Dir: dir.Dir, Name: name}).Stat(&st) != nil || known[l] != keyOf(&st) {
					changed = append(changed, l)
				}
				delete(known, l)
			}
			return err // a folder that is gone has its names dropped below
		})
		for _, l := range changed {
			o.refresh(l, nameChanges)
		}
	}
	for l := range known {
		o.server.dropName(l)
	}
}
