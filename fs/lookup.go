//go:build linux

package fs

import (
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// How long the kernel may trust what it is told.
const (
	watchedTimeout   = time.Hour // changes beneath the mount are reported
	unwatchedTimeout = 900 * time.Millisecond
)

// timeoutIn returns how long to trust what is said of dir's contents. The caller holds o.mu.
func timeoutIn(dir *node) time.Duration {
	if dir.handle != "" {
		return watchedTimeout
	}
	return unwatchedTimeout
}

func (o *overlay) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	if in.NodeId == fuse.FUSE_ROOT_ID && name == journal.ControlName {
		return o.lookupControl(in, out)
	}
	if strings.HasPrefix(name, stagedPrefix) {
		if staged, ok := o.staged(in, name); ok {
			return o.status(o.lookupStaged(staged, out))
		}
	}
	return o.status(o.inFolder(in.NodeId, name, func(l link, at journal.Location) error {
		err := o.lookup(l, at, out)
		if errors.Is(err, unix.ENOENT) {
			o.mu.Lock()
			defer o.mu.Unlock()
			out.SetEntryTimeout(timeoutIn(l.parent))
			return nil // with no node id: the kernel remembers that the name is absent
		}
		return err
	}))
}

// lookup tells the kernel of the file at at.
func (o *overlay) lookup(l link, at journal.Location, out *fuse.EntryOut) error {
	var st unix.Stat_t
	if err := at.Stat(&st); err != nil {
		return err
	}
	// By inode, since a disk that ignores letter case has many names for the archive.
	if keyOf(&st) == o.hidden {
		return unix.ENOENT
	}
	handle := ""
	if st.Mode&unix.S_IFMT == unix.S_IFDIR && o.watcher != nil {
		handle = o.watcher.watch(at)
		if err := at.Stat(&st); err != nil { // again, for a change just before the watch
			return err
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	n := o.byInode[keyOf(&st)]
	if n == nil || n.kind != st.Mode&unix.S_IFMT || n.handle != "" && handle != "" && n.handle != handle {
		n = o.newNode(&st)
	} else if n == o.root || n == l.parent {
		return unix.ELOOP
	}
	o.setWatch(n, handle)
	n.addLink(l, &st)
	o.fillEntry(n, &st, out)
	return nil
}

// fillEntry counts one more lookup of n. The caller holds o.mu.
func (o *overlay) fillEntry(n *node, st *unix.Stat_t, out *fuse.EntryOut) {
	n.lookups++
	out.NodeId = n.id
	out.SetAttrTimeout(o.fillAttr(n, st, &out.Attr))
	if len(n.links) > 0 {
		out.SetEntryTimeout(timeoutIn(n.links[0].parent))
	}
}

// OpenDir's refusal tells the kernel to open folders by itself, and to cache their listings.
func (o *overlay) OpenDir(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status {
	return fuse.ENOSYS
}

func (o *overlay) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return o.readDir(in, func(_ link, _ journal.Location, entry fuse.DirEntry) bool { return out.AddDirEntry(entry) })
}

func (o *overlay) ReadDirPlus(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return o.readDir(in, func(l link, at journal.Location, entry fuse.DirEntry) bool {
		details := out.AddDirLookupEntry(entry)
		if details != nil && entry.Name != "." && entry.Name != ".." {
			_ = o.lookup(l, at, details) // without details the name is still listed
		}
		return details != nil
	})
}

// hides reports whether a name in the project's folder is the archive or, if that is on another
// disk, what a recovery is building.
func (o *overlay) hides(name string) bool {
	return name == o.archive.Name() || o.archive.Outside() != "" && strings.HasPrefix(name, ".keepfs-stage-")
}

var direntBuffers = sync.Pool{New: func() any { return new([8 << 10]byte) }}

// readDir lists from the disk's own offset in.Offset, until add has no more room.
func (o *overlay) readDir(in *fuse.ReadIn, add func(link, journal.Location, fuse.DirEntry) bool) fuse.Status {
	dir := o.node(in.NodeId)
	return o.status(o.reach(dir, unix.O_RDONLY|unix.O_DIRECTORY, func(at journal.Location, _ *unix.Stat_t) error {
		if _, err := unix.Seek(at.Dir, int64(in.Offset), io.SeekStart); err != nil {
			return err
		}
		buffer := direntBuffers.Get().(*[8 << 10]byte)
		defer direntBuffers.Put(buffer)
		for first := true; ; first = false {
			n, err := unix.Getdents(at.Dir, buffer[:])
			if n <= 0 && first {
				return err
			} else if n <= 0 {
				return nil // the lookups so far count only if the kernel gets them
			}
			for rest := buffer[:n]; len(rest) > 0; {
				var entry fuse.DirEntry
				rest = rest[entry.Parse(rest):]
				if dir == o.root && o.hides(entry.Name) {
					continue
				}
				o.mu.Lock()
				entry.Ino = o.shownInode(inodeKey{dir.key.device, entry.Ino})
				o.mu.Unlock()
				if !add(link{dir, entry.Name}, journal.Location{Dir: at.Dir, Name: entry.Name}, entry) {
					return nil
				}
			}
		}
	}))
}

func (o *overlay) FsyncDir(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return o.status(o.reach(o.node(in.NodeId), unix.O_RDONLY|unix.O_DIRECTORY, func(at journal.Location, _ *unix.Stat_t) error {
		return errors.Join(o.archive.Sync(), unix.Fsync(at.Dir))
	}))
}

func (o *overlay) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	var target []byte
	err := o.reach(o.node(in.NodeId), unix.O_PATH, func(at journal.Location, _ *unix.Stat_t) error {
		target = make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(at.Dir, "", target)
		target = target[:max(n, 0)]
		return err
	})
	return target, o.status(err)
}
