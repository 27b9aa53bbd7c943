//go:build linux

package fs

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// shownInode returns the inode number that programs see. The caller holds o.mu.
func (o *overlay) shownInode(key inodeKey) uint64 {
	if shown, ok := o.shown[key]; ok {
		return shown
	}
	// The mount is one device, but btrfs subvolumes in the project number their files alike.
	return key.inode ^ (key.device^o.root.key.device)<<44
}

// fillAttr describes n, and returns how long that holds. The caller holds o.mu.
func (o *overlay) fillAttr(n *node, st *unix.Stat_t, out *fuse.Attr) time.Duration {
	*out = fuse.Attr{
		Ino: o.shownInode(keyOf(st)), Size: uint64(st.Size), Blocks: uint64(st.Blocks), Blksize: uint32(st.Blksize),
		Mode: st.Mode, Nlink: uint32(st.Nlink), Owner: fuse.Owner{Uid: st.Uid, Gid: st.Gid}, Rdev: uint32(st.Rdev),
		Atime: uint64(st.Atim.Sec), Atimensec: uint32(st.Atim.Nsec),
		Mtime: uint64(st.Mtim.Sec), Mtimensec: uint32(st.Mtim.Nsec),
		Ctime: uint64(st.Ctim.Sec), Ctimensec: uint32(st.Ctim.Nsec),
	}
	n.told = stampOf(st)
	if n.archived {
		out.Nlink = 0
	} else if n == o.root && out.Nlink > 2 && o.hidden != (inodeKey{}) {
		out.Nlink-- // the archive's ".."
	}
	switch {
	case n.kind == unix.S_IFDIR:
		return timeoutIn(n)
	case st.Mode&(unix.S_ISUID|unix.S_ISGID) != 0:
		return 0 // a write clears these bits unannounced
	case len(n.links) == 0 || st.Nlink > 1: // a link outside the project is not watched
		return unwatchedTimeout
	}
	return timeoutIn(n.links[0].parent)
}

func (o *overlay) answerAttr(n *node, st *unix.Stat_t, out *fuse.AttrOut) {
	o.mu.Lock()
	defer o.mu.Unlock()
	out.SetTimeout(o.fillAttr(n, st, &out.Attr))
}

func (o *overlay) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	n := o.node(in.NodeId)
	if n == nil {
		out.Attr = o.controlAttr()
		return fuse.OK
	}
	return o.status(o.reach(n, unix.O_PATH, func(_ journal.Location, st *unix.Stat_t) error {
		o.answerAttr(n, st, out)
		return nil
	}))
}

// Statx adds the birth time to what GetAttr says.
func (o *overlay) Statx(_ <-chan struct{}, in *fuse.StatxIn, out *fuse.StatxOut) fuse.Status {
	n := o.node(in.NodeId)
	return o.status(o.reach(n, unix.O_PATH, func(at journal.Location, st *unix.Stat_t) error {
		var extended unix.Statx_t
		if err := unix.Statx(at.Dir, "", unix.AT_EMPTY_PATH, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &extended); err != nil {
			return err
		}
		var plain fuse.AttrOut
		o.answerAttr(n, st, &plain)
		out.FromStatx(&extended)
		out.Ino, out.Nlink, out.Mode = plain.Ino, plain.Nlink, uint16(plain.Mode)
		out.SetTimeout(plain.Timeout())
		return nil
	}))
}

func (o *overlay) SetAttr(_ <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	n := o.node(in.NodeId)
	if n == nil {
		return fuse.EPERM
	}
	n.contents.Lock()
	defer n.contents.Unlock()
	if size, ok := in.GetSize(); ok {
		if err := o.truncate(n, in, int64(size)); err != nil {
			return o.status(err)
		}
	}
	return o.status(o.reach(n, unix.O_PATH, func(at journal.Location, st *unix.Stat_t) error {
		if err := o.setMeta(n, at, st, in); err != nil {
			return err
		}
		err := at.Stat(st)
		o.answerAttr(n, st, out)
		return err
	}))
}

func (o *overlay) setMeta(n *node, at journal.Location, st *unix.Stat_t, in *fuse.SetAttrIn) error {
	if in.Valid&fuse.FATTR_MTIME != 0 { // a kept file is known by its mtime until it has a checksum
		if err := o.freeze(n, at.Dir); err != nil {
			return err
		}
	}
	uid, setUID := in.GetUID()
	gid, setGID := in.GetGID()
	// Before the mode, since it clears setuid bits.
	if setUID || setGID {
		if err := unix.Fchownat(at.Dir, "", int(int32(uid)), int(int32(gid)), unix.AT_EMPTY_PATH); err != nil {
			return err
		}
	}
	if mode, ok := in.GetMode(); ok {
		chmod := func() error { return at.Chmod(mode) }
		if mode == st.Mode&0o7777 {
			if err := chmod(); err != nil {
				return err
			}
		} else if err := o.changeMeta(n, in.Pid, st, 0, chmod); err != nil {
			return err
		}
	}
	if in.Valid&(fuse.FATTR_ATIME|fuse.FATTR_MTIME) == 0 {
		return nil
	}
	times := []unix.Timespec{
		timeToSet(in.Valid, fuse.FATTR_ATIME, fuse.FATTR_ATIME_NOW, in.Atime, in.Atimensec),
		timeToSet(in.Valid, fuse.FATTR_MTIME, fuse.FATTR_MTIME_NOW, in.Mtime, in.Mtimensec),
	}
	touch := func() error {
		err := unix.UtimesNanoAt(at.Dir, "", times, unix.AT_EMPTY_PATH)
		if errors.Is(err, unix.EINVAL) { // before Linux 5.8. This too reaches a symlink itself, never its target.
			err = unix.UtimesNanoAt(unix.AT_FDCWD, at.ProcPath(), times, 0)
		}
		return err
	}
	if mtime, ok := in.GetMTime(); ok && in.Valid&fuse.FATTR_MTIME_NOW == 0 {
		o.noteMoveIn(n, mtime)
	}
	if in.Valid&fuse.FATTR_MTIME == 0 || n.kind != unix.S_IFREG {
		return touch()
	}
	return o.changeMeta(n, in.Pid, st, journal.Touch, touch)
}

func timeToSet(valid, set, now uint32, seconds uint64, nanoseconds uint32) unix.Timespec {
	switch {
	case valid&set == 0:
		return unix.Timespec{Nsec: unix.UTIME_OMIT}
	case valid&now != 0:
		return unix.Timespec{Nsec: unix.UTIME_NOW}
	}
	return unix.Timespec{Sec: int64(seconds), Nsec: int64(nanoseconds)}
}

// changeMeta records n's mode and mtime as st has them, unless the event already has, and makes
// change. The caller holds n.contents.
func (o *overlay) changeMeta(n *node, tid uint32, st *unix.Stat_t, flags journal.Flags, change func() error) error {
	who := o.actor(tid)
	defer who.done()
	v := n.versions
	if o.justMade(n, who) || v != nil && o.versionsOf(n).onRecord(who) && v.whole {
		return change()
	}
	if v == nil || v.event != who.event {
		n.outdate() // the other event's next write comes after this entry, and needs its own
	}
	err := o.recordAbout(n, who, &journal.Entry{Op: journal.Chmod, Flags: flags, Meta: journal.MetaOf(st)},
		func(e *journal.Entry) error { return o.archive.Record(change, e) })
	if errors.Is(err, errNameless) {
		return change()
	}
	return err
}
