//go:build linux

package fs

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// refuses reports whether l is a name that programs may not use.
func (o *overlay) refuses(l link) bool { return l.parent == o.root && o.archive.Reserves(l.name) }

// permFor applies the caller's umask, unless the folder has a default ACL, which takes its place.
func permFor(at journal.Location, mode, umask uint32) uint32 {
	if mode&umask != 0 {
		if size, _ := unix.Getxattr(journal.Location{Dir: at.Dir}.ProcPath(), defaultACL, nil); size <= 0 {
			mode &^= umask
		}
	}
	return mode
}

// create makes a new file under name with build, records it, and tells the kernel.
func (o *overlay) create(in *fuse.InHeader, name string, out *fuse.EntryOut, build func(journal.Location) error) (*node, error) {
	var n *node
	err := o.inFolder(in.NodeId, name, func(l link, at journal.Location) error {
		if o.refuses(l) {
			return unix.EPERM
		}
		if err := build(at); err != nil {
			return err
		}
		if err := o.giveTo(in, at.Dir, at); err != nil {
			return err
		}
		var st unix.Stat_t
		if err := at.Stat(&st); err != nil {
			return err
		}
		handle := ""
		if st.Mode&unix.S_IFMT == unix.S_IFDIR && o.watcher != nil {
			handle = o.watcher.watch(at)
		}
		who := o.actor(in.Pid)
		defer who.done()
		recorded := o.recordCreation(who, l, &st)
		o.mu.Lock()
		defer o.mu.Unlock()
		n = o.newNode(&st)
		if recorded {
			n.born, n.bornAt = who.event, time.Unix(st.Mtim.Unix())
		}
		o.setWatch(n, handle)
		n.addLink(l, &st)
		o.fillEntry(n, &st, out)
		return nil
	})
	return n, err
}

// recordCreation reports whether it could. If not, the file passes for an old one, which is safe.
func (o *overlay) recordCreation(who actor, l link, st *unix.Stat_t) bool {
	o.paths.RLock()
	defer o.paths.RUnlock()
	entry := journal.Entry{Op: journal.Create, Meta: journal.MetaOf(st)}
	return o.record(&entry, who, l, nil, func(e *journal.Entry) error { return o.archive.Record(nil, e) }) == nil
}

// giveTo makes a file that root has made in the folder dir for another user that user's own.
func (o *overlay) giveTo(in *fuse.InHeader, dir int, at journal.Location) error {
	if o.owner.Uid != 0 || in.Owner == o.owner {
		return nil
	}
	var parent, st unix.Stat_t
	if err := errors.Join(unix.Fstat(dir, &parent), at.Stat(&st)); err != nil {
		return err
	}
	gid := int(in.Gid)
	if parent.Mode&unix.S_ISGID != 0 {
		gid = -1
	}
	err := unix.Fchownat(at.Dir, at.Name, int(in.Uid), gid, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
	if err == nil && st.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 {
		err = at.Chmod(st.Mode & 0o7777)
	}
	return err
}

func (o *overlay) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	_, err := o.create(&in.InHeader, name, out, func(at journal.Location) error {
		return unix.Mkdirat(at.Dir, at.Name, permFor(at, in.Mode, in.Umask))
	})
	return o.status(err)
}

func (o *overlay) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	_, err := o.create(&in.InHeader, name, out, func(at journal.Location) error {
		return unix.Mknodat(at.Dir, at.Name, permFor(at, in.Mode, in.Umask), int(in.Rdev))
	})
	return o.status(err)
}

func (o *overlay) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	_, err := o.create(in, name, out, func(at journal.Location) error { return unix.Symlinkat(target, at.Dir, at.Name) })
	return o.status(err)
}

func (o *overlay) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	if !o.hasSpareDescriptor() {
		return fuse.Status(unix.ENFILE)
	}
	fd := -1
	n, err := o.create(&in.InHeader, name, &out.EntryOut, func(at journal.Location) (err error) {
		fd, err = unix.Openat(at.Dir, at.Name, backingFlags(in.Flags)|unix.O_CREAT|unix.O_EXCL, permFor(at, in.Mode, in.Umask))
		return err
	})
	if err == nil {
		o.addFile(n, fd, in.Flags, in.Pid, &out.OpenOut)
	} else if fd >= 0 {
		unix.Close(fd)
	} else if errors.Is(err, unix.EEXIST) && in.Flags&unix.O_EXCL == 0 {
		err = unix.ESTALE // made beneath the mount: the kernel looks again, and opens it
	}
	return o.status(err)
}

func (o *overlay) Tmpfile(_ <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	if !o.hasSpareDescriptor() {
		return fuse.Status(unix.ENFILE)
	}
	return o.status(o.inFolder(in.NodeId, ".", func(_ link, at journal.Location) error {
		flags := backingFlags(in.Flags) | unix.O_TMPFILE | int(in.Flags&unix.O_EXCL)
		fd, err := unix.Openat(at.Dir, at.Name, flags, permFor(at, in.Mode, in.Umask))
		if err != nil {
			return err
		}
		var st unix.Stat_t
		if err := errors.Join(o.giveTo(&in.InHeader, at.Dir, journal.Location{Dir: fd}), unix.Fstat(fd, &st)); err != nil {
			unix.Close(fd)
			return err
		}
		who := o.actor(in.Pid)
		defer who.done()
		o.mu.Lock()
		n := o.newNode(&st)
		n.born, n.bornAt = who.event, time.Unix(st.Mtim.Unix())
		o.fillEntry(n, &st, &out.EntryOut)
		o.mu.Unlock()
		out.Nlink = 1 // the kernel takes one off
		o.addFile(n, fd, in.Flags, in.Pid, &out.OpenOut)
		return nil
	}))
}

func (o *overlay) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	n := o.node(in.Oldnodeid)
	return o.status(o.reach(n, unix.O_PATH, func(old journal.Location, st *unix.Stat_t) error {
		return o.inFolder(in.NodeId, name, func(l link, at journal.Location) error {
			if o.refuses(l) {
				return unix.EPERM
			}
			err := unix.Linkat(old.Dir, "", at.Dir, at.Name, unix.AT_EMPTY_PATH)
			if errors.Is(err, unix.ENOENT) { // before Linux 6.10, only root may take that shorter way
				err = unix.Linkat(unix.AT_FDCWD, old.ProcPath(), at.Dir, at.Name, unix.AT_SYMLINK_FOLLOW)
			}
			if err != nil {
				return err
			}
			if err := old.Stat(st); err != nil {
				return err
			}
			who := o.actor(in.Pid)
			defer who.done()
			o.recordCreation(who, l, st)
			o.mu.Lock()
			defer o.mu.Unlock()
			n.addLink(l, st)
			o.fillEntry(n, st, out)
			return nil
		})
	}))
}
