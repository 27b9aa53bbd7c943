//go:build linux

package fs

import (
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// victim is a file that is about to lose its name.
type victim struct {
	*journal.Outgoing
	link link
	node *node // nil if the kernel knows another file by that name
	pin  int
}

// prepareVictim readies the file at at for losing its name by op. Call done afterwards.
func (o *overlay) prepareVictim(op journal.Op, who actor, l link, at journal.Location) (*victim, error) {
	var st unix.Stat_t
	if err := at.Stat(&st); err != nil {
		return nil, err
	}
	if keyOf(&st) == o.hidden {
		return nil, unix.EPERM
	}
	v := &victim{link: l, node: o.nodeOf(&st), pin: -1}
	if v.node != nil {
		if !o.fresh(v.node, who) {
			o.flushMapped(v.node)
		}
		v.node.contents.Lock()
		if o.needsPin(v.node, &st) {
			v.pin, _ = journal.OpenBeneath(at.Dir, at.Name, unix.O_PATH)
		}
	}
	entry := &journal.Entry{Op: op}
	err := at.Stat(&st) // again, now that nothing is writing it
	if err == nil {
		entry.Meta = journal.MetaOf(&st)
		o.paths.RLock()
		err = o.classify(entry, who, l, v.node)
		o.paths.RUnlock()
	}
	spare := entry.Has(journal.Fresh) && entry.IsRegular() && entry.Links > 1 // such a name keeps nothing
	if err == nil && !spare {
		entry.Meta, err = at.Describe(&st)
	}
	if err == nil {
		o.rememberMtimes(entry, who, v, at)
		v.Outgoing, err = o.archive.PrepareToKeep(entry, at, uint64(st.Dev))
	}
	if err != nil {
		v.done()
		return nil, err
	}
	return v, nil
}

// needsPin reports whether n, which is as st says, may be about to lose its last known name.
// Without a pin, it stays reachable only while it is open.
func (o *overlay) needsPin(n *node, st *unix.Stat_t) bool {
	o.mu.Lock()
	last := len(n.links) <= 1 || st.Nlink <= 1
	o.mu.Unlock()
	return last && o.hasSpareDescriptor()
}

// flushMapped has the kernel write what programs have stored through mappings of n, which belongs
// in the version about to be kept. It waits only so long, since this is a request's handler.
func (o *overlay) flushMapped(n *node) {
	o.mu.Lock()
	mappable := slices.ContainsFunc(n.files, func(f *file) bool { return f.flags&unix.O_ACCMODE == unix.O_RDWR })
	o.mu.Unlock()
	if !mappable {
		return
	}
	flushed := make(chan struct{})
	go func() {
		defer close(flushed)
		o.server.dropInode(n.id)
	}()
	select {
	case <-flushed:
	case <-time.After(10 * time.Second):
	}
}

// rememberMtimes gives a folder's entry the mtime that it had before its event emptied it.
func (o *overlay) rememberMtimes(entry *journal.Entry, who actor, v *victim, at journal.Location) {
	o.mu.Lock()
	defer o.mu.Unlock()
	var parent unix.Stat_t
	if past := v.link.parent.pastIn(who.event); past.mtime.IsZero() && unix.Fstat(at.Dir, &parent) == nil {
		past.mtime = time.Unix(parent.Mtim.Unix())
	}
	if entry.IsDir() && v.node != nil && !v.node.pastIn(who.event).mtime.IsZero() {
		entry.Mtime = v.node.past.mtime
	}
}

func (v *victim) done() {
	if v == nil {
		return
	}
	v.Done()
	if v.pin >= 0 {
		unix.Close(v.pin)
	}
	if v.node != nil {
		v.node.contents.Unlock()
	}
}

// finishEntry gives v's entry its event and its final path. The caller holds o.paths exclusively.
func (o *overlay) finishEntry(v *victim, who actor) error {
	o.mu.Lock()
	path, ok := o.pathOf(v.link)
	o.mu.Unlock()
	if !ok || o.stopped.Load() {
		return unix.ESTALE
	}
	v.Entry.Path = path
	return o.events.number(who, v.Entry)
}

// noteNameLost notes that v has lost its name. The caller holds o.paths exclusively.
func (o *overlay) noteNameLost(v *victim, who actor) {
	n, e := v.node, v.Entry
	if n == nil {
		return
	}
	if v.InArchive() {
		o.versionsOf(n).frozenAs = e.ID
	}
	if e.Links > 1 {
		n.outdate() // the next write needs an entry that matches this one
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	n.removeLink(v.link)
	if e.IsDir() || e.Links <= 1 {
		n.links, n.archived = nil, v.InArchive()
		if o.byInode[n.key] == n {
			delete(o.byInode, n.key)
		}
	}
	if len(n.links) == 0 && n.pinned < 0 && o.nodes[n.id] == n {
		v.pin = o.pin(n, v.pin)
	}
	if len(n.files) > 0 || e.Links > 1 && !e.IsDir() {
		n.pastIn(who.event).lastPath = e.Path
	}
}

func (o *overlay) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return o.remove(journal.Unlink, in, name)
}

func (o *overlay) Rmdir(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return o.remove(journal.Rmdir, in, name)
}

func (o *overlay) remove(op journal.Op, in *fuse.InHeader, name string) fuse.Status {
	who := o.actor(in.Pid)
	defer who.done()
	return o.status(o.inFolder(in.NodeId, name, func(l link, at journal.Location) error {
		v, err := o.prepareVictim(op, who, l, at)
		if err != nil {
			return err
		}
		defer v.done()
		if v.Entry.IsDir() != (op == journal.Rmdir) {
			return unix.ESTALE // changed beneath the mount
		}
		o.paths.Lock()
		defer o.paths.Unlock()
		if err := o.finishEntry(v, who); err != nil {
			return err
		}
		if err := o.archive.Delete(v.Outgoing); err != nil {
			return err
		}
		o.noteNameLost(v, who)
		return nil
	}))
}
