//go:build linux

package fs

import (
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
	// The pause lets an answer that was read before the change reach the kernel first, and lets
	// the reports of the daemon's own writes merge.
	const pause = 50 * time.Millisecond
	if o.watcher == nil {
		return
	}
	buffer := make([]byte, 128<<10)
	for !o.stopped.Load() {
		changes, overflow, err := o.watcher.read(buffer)
		if err != nil {
			o.Log.Printf("watch beneath the mount: %v", err)
			return
		}
		time.Sleep(pause)
		if overflow {
			o.refreshAll()
		}
		for c, mask := range changes {
			o.mu.Lock()
			dir := o.byHandle[c.folder]
			o.mu.Unlock()
			if dir != nil {
				o.refresh(link{dir, c.name}, mask&nameChanges != 0)
			}
		}
	}
}

// refresh drops what is cached of the file at l and, if renamed, of the name.
func (o *overlay) refresh(l link, renamed bool) {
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
		o.changedBeneath(n)
	}
	if renamed {
		o.server.dropInode(l.parent.id)
		o.server.dropName(l)
	}
}

func (o *overlay) changedBeneath(n *node) {
	o.server.dropInode(n.id)
	n.contents.Lock() // the bytes written there are in no version
	if n.versions != nil {
		n.versions.event = nil
		n.versions.owed = false
	}
	n.contents.Unlock()
	o.mu.Lock()
	n.born = nil
	o.mu.Unlock()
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
		o.changedBeneath(n)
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
			o.refresh(l, true)
		}
	}
	for l := range known {
		o.server.dropName(l)
	}
}
