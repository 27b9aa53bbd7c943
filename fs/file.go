//go:build linux

package fs

import (
	"errors"
	"math"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// file is an open file.
type file struct {
	handle uint64
	node   *node
	save   save
	fd     int
	flags  int
	// Writes through a mapping arrive with no thread. They are put down to whoever opened the file.
	opener uint32
	group  Group
}

// backingFlags returns the flags for opening the real file. The kernel does the others' work.
func backingFlags(flags uint32) int {
	return int(flags)&(unix.O_ACCMODE|unix.O_NOATIME) | unix.O_CLOEXEC
}

func (o *overlay) addFile(n *node, fd int, flags, tid uint32, out *fuse.OpenOut) {
	f := &file{node: n, fd: fd, flags: backingFlags(flags), opener: tid}
	if flags&unix.O_ACCMODE == unix.O_RDWR {
		f.group = o.Callers.Group(tid)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastID++
	f.handle, o.files[o.lastID] = o.lastID, f
	n.files = append(n.files, f)
	out.Fh = o.lastID
	if len(n.links) > 0 && n.links[0].parent.handle != "" && !n.staleCache {
		out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	}
	n.staleCache = false
}

func (o *overlay) file(handle uint64) *file {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.files[handle]
}

func (o *overlay) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	n := o.node(in.NodeId)
	if n == nil {
		return o.openControl(in, out)
	}
	if !o.hasSpareDescriptor() {
		return fuse.Status(unix.ENFILE)
	}
	// Held until the file is on the node's list, where shorten looks for it.
	o.paths.RLock()
	defer o.paths.RUnlock()
	// O_NONBLOCK, in case a FIFO has taken the file's place beneath the mount.
	fd, err := o.open(n, backingFlags(in.Flags)|unix.O_NONBLOCK, new(unix.Stat_t))
	const forExec = 0x20
	if errors.Is(err, unix.EACCES) && in.Flags&forExec != 0 {
		fd, err = o.openUnreadable(n)
	}
	if err == nil {
		o.addFile(n, fd, in.Flags, in.Pid, out)
	}
	return o.status(err)
}

// openUnreadable opens a program that may be run but not read. The caller holds o.paths.
func (o *overlay) openUnreadable(n *node) (int, error) {
	path, err := o.open(n, unix.O_PATH, new(unix.Stat_t))
	if err != nil {
		return -1, err
	}
	defer unix.Close(path)
	return journal.Location{Dir: path}.ReopenFd(unix.O_RDONLY)
}

func (o *overlay) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	o.mu.Lock()
	f, conn := o.files[in.Fh], o.conns[in.Fh]
	delete(o.files, in.Fh)
	delete(o.conns, in.Fh)
	if f != nil {
		f.node.files = slices.DeleteFunc(f.node.files, func(other *file) bool { return other == f })
	}
	o.mu.Unlock()
	if f != nil {
		unix.Close(f.fd)
	} else if conn != nil {
		conn.hangUp()
	}
}

// Flush's refusal tells the kernel not to ask on every close.
func (o *overlay) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

func (o *overlay) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	f := o.file(in.Fh)
	if f == nil {
		return nil, fuse.EBADF
	}
	n, err := unix.Pread(f.fd, buffer, int64(in.Offset))
	return fuse.ReadResultData(buffer[:max(n, 0)]), o.status(err)
}

func (o *overlay) Lseek(_ <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	f := o.file(in.Fh)
	if f == nil {
		return fuse.EBADF
	}
	offset, err := unix.Seek(f.fd, int64(in.Offset), int(in.Whence))
	out.Offset = uint64(offset)
	return o.status(err)
}

func (o *overlay) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	f := o.file(in.Fh)
	if f == nil {
		return fuse.EBADF
	}
	// First, so that the new bytes are never on the disk without the old.
	if err := o.archive.Sync(); err != nil {
		return o.status(err)
	}
	if in.FsyncFlags&1 != 0 {
		return o.status(unix.Fdatasync(f.fd))
	}
	return o.status(unix.Fsync(f.fd))
}

// atEnd as an offset changes none of a file's bytes.
const atEnd = math.MaxInt64

// modify runs change, which may alter these bytes of an open file, once they are kept.
func (o *overlay) modify(handle uint64, tid uint32, bytes span, change func(fd int) error) fuse.Status {
	f := o.file(handle)
	if f == nil {
		return fuse.EBADF
	}
	var who actor
	if tid == 0 {
		who = actor{o.events.of(f.group), f.opener}
	} else {
		who = o.actor(tid)
	}
	defer who.done()
	f.node.contents.Lock()
	defer f.node.contents.Unlock()
	if err := o.preserve(f.node, f, who, f.fd, journal.Write, bytes.offset); err != nil {
		return o.status(err)
	}
	defer f.save.wrote(bytes)
	return o.status(change(f.fd))
}

func (o *overlay) Writev(_ <-chan struct{}, in *fuse.WriteIn, data [][]byte) (uint32, fuse.Status) {
	bytes, flags, tid := span{int64(in.Offset), int64(in.Offset) + int64(in.Size)}, 0, in.Pid
	if in.WriteFlags&fuse.WRITE_CACHE != 0 {
		tid = 0
	} else if in.Flags&unix.O_APPEND != 0 {
		// The kernel's idea of the end is stale if the file has grown beneath the mount.
		bytes, flags = span{atEnd, atEnd}, unix.RWF_APPEND
	}
	var written int
	status := o.modify(in.Fh, tid, bytes, func(fd int) (err error) {
		written, err = unix.Pwritev2(fd, data, int64(in.Offset), flags)
		return err
	})
	o.dropBehind(in, int64(written))
	return uint32(max(written, 0)), status
}

// dropBehind frees the mount's cache behind a program that is streaming out a large file. The disk
// beneath caches the same bytes, and twice the memory also costs twice the time.
func (o *overlay) dropBehind(in *fuse.WriteIn, written int64) {
	const large, window, bulk = 32 << 20, 8 << 20, 64 << 10
	start := int64(in.Offset)
	passed := start / window
	if start >= large && written >= bulk && (start+written)/window > passed && in.WriteFlags&fuse.WRITE_CACHE == 0 && o.unread(in.Fh) {
		go o.server.dropRange(in.NodeId, (passed-1)*window, window)
	}
}

// unread reports whether handle is its node's only open file, and only for writing. A reader
// would want the cache, and lock the pages that dropRange waits for.
func (o *overlay) unread(handle uint64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	f := o.files[handle]
	return f != nil && len(f.node.files) == 1 && f.flags&unix.O_ACCMODE == unix.O_WRONLY
}

func (o *overlay) Fallocate(_ <-chan struct{}, in *fuse.FallocateIn) fuse.Status {
	bytes := span{int64(in.Offset), int64(in.Offset + in.Length)}
	if in.Mode&^unix.FALLOC_FL_KEEP_SIZE == 0 {
		bytes = span{offset: atEnd} // it only sets room aside
	}
	return o.modify(in.Fh, in.Pid, bytes, func(fd int) error {
		return unix.Fallocate(fd, in.Mode, int64(in.Offset), int64(in.Length))
	})
}

func (o *overlay) CopyFileRange(_ <-chan struct{}, in *fuse.CopyFileRangeIn) (uint32, fuse.Status) {
	source := o.file(in.FhIn)
	if source == nil {
		return 0, fuse.EBADF
	}
	from, to := int64(in.OffIn), int64(in.OffOut)
	length := min(in.Len, 1<<30)
	var copied int
	status := o.modify(in.FhOut, in.Pid, span{to, to + int64(length)}, func(fd int) (err error) {
		copied, err = unix.CopyFileRange(source.fd, &from, fd, &to, int(length), int(in.Flags))
		return err
	})
	return uint32(max(copied, 0)), status
}
