//go:build linux

package fs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

const (
	accessACL    = "system.posix_acl_access"
	capabilities = "security.capability"
	defaultACL   = "system.posix_acl_default"
)

// readXattrs runs a call that fills dest or, given no room, says how much it needs.
func (o *overlay) readXattrs(id uint64, dest []byte, read func(path string, dest []byte) (int, error)) (uint32, fuse.Status) {
	n := o.node(id)
	if n == nil {
		return 0, fuse.ENODATA
	}
	var size int
	err := o.reach(n, unix.O_PATH, func(at journal.Location, _ *unix.Stat_t) (err error) {
		size, err = read(at.ProcPath(), dest)
		return err
	})
	return uint32(max(size, 0)), o.status(err)
}

func (o *overlay) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, dest []byte) (uint32, fuse.Status) {
	// The kernel asks this before the first write to every new file.
	if name == capabilities && o.bornPlain(in.NodeId) {
		return 0, fuse.ENODATA
	}
	return o.readXattrs(in.NodeId, dest, func(path string, dest []byte) (int, error) {
		size, err := unix.Getxattr(path, name, dest)
		if errors.Is(err, unix.EOPNOTSUPP) && (name == accessACL || name == defaultACL) {
			err = unix.ENODATA // the kernel fails its permission check on any other answer
		}
		return size, err
	})
}

// bornPlain reports whether a file was made through the mount, and has been given no attribute.
func (o *overlay) bornPlain(id uint64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := o.nodes[id]
	return n != nil && n.born != nil && !n.attributed
}

func (o *overlay) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, dest []byte) (uint32, fuse.Status) {
	return o.readXattrs(in.NodeId, dest, unix.Listxattr)
}

func (o *overlay) SetXAttr(_ <-chan struct{}, in *fuse.SetXAttrIn, name string, value []byte) fuse.Status {
	n := o.node(in.NodeId)
	return o.status(o.reach(n, unix.O_PATH, func(at journal.Location, st *unix.Stat_t) error {
		o.mu.Lock()
		n.attributed = true
		o.mu.Unlock()
		set := func() error { return unix.Setxattr(at.ProcPath(), name, value, int(in.Flags)) }
		if name != accessACL {
			return set()
		}
		// That ACL holds the mode too, which is how cp -p sets it.
		n.contents.Lock()
		defer n.contents.Unlock()
		return o.changeMeta(n, in.Pid, st, 0, set)
	}))
}

func (o *overlay) RemoveXAttr(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return o.status(o.reach(o.node(in.NodeId), unix.O_PATH, func(at journal.Location, _ *unix.Stat_t) error {
		return unix.Removexattr(at.ProcPath(), name)
	}))
}
