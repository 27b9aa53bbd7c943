package sys

import (
	"errors"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// NextData returns the first stretch of file between offset and size that is not a hole. If there
// is none, it is empty and at size. It moves the file's position.
func NextData(file *os.File, offset, size int64) (start, end int64) {
	fd := int(file.Fd())
	start, err := unix.Seek(fd, offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		// What lies beyond the end of a file that has shrunk is no hole: reading it has to fail.
		length, _ := unix.Seek(fd, 0, io.SeekEnd)
		return min(max(length, offset), size), size
	}
	if err == nil {
		end, err = unix.Seek(fd, start, unix.SEEK_HOLE)
	}
	if err != nil || end <= start { // the disk cannot tell holes from data
		return offset, size
	}
	return min(start, size), min(end, size)
}

// Flush readies a new file for SyncFlushed. Linux needs nothing: it can sync a whole disk.
func Flush(*os.File) error { return nil }

// SyncFlushed makes durable the files in a folder that have had their Flush, with their names.
func SyncFlushed(dir int, names []string) error {
	const few = 64
	if len(names) > few {
		return SyncDisk(dir)
	}
	for _, name := range names {
		fd, err := Open(dir, name, ForSyncing)
		if errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil {
			return err
		}
		err = unix.Fsync(fd)
		Close(fd)
		if err != nil {
			return err
		}
	}
	return SyncFolder(dir)
}

// Unopened reports whether nothing has the file open but this descriptor, which is for reading.
func Unopened(file *os.File) bool {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing it does so too
	}
	return err == nil
}

// fiemap is the argument of FS_IOC_FIEMAP, from linux/fiemap.h.
type fiemap struct {
	start, length           uint64
	flags, mapped, count, _ uint32
	extents                 [256]struct {
		logical, physical, length uint64
		_                         [2]uint64
		flags                     uint32
		_                         [3]uint32
	}
}

// Shared returns the stretches of the disk that file shares with its clones.
func Shared(file *os.File) (shared []Extent) {
	const (
		request          = 0xC020660B
		isLast, isShared = 0x1, 0x2000
		isInexact        = 0x2 | 0x8 // not yet on the disk, or compressed
	)
	for m, offset := new(fiemap), uint64(0); ; {
		m.start, m.length, m.count = offset, 1<<62, uint32(len(m.extents))
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), request, uintptr(unsafe.Pointer(m)))
		if errno != 0 || m.mapped == 0 {
			return shared
		}
		for _, e := range m.extents[:m.mapped] {
			if e.flags&(isShared|isInexact) == isShared {
				shared = append(shared, Extent{int64(e.physical), int64(e.physical + e.length)})
			}
			if e.flags&isLast != 0 {
				return shared
			}
			offset = e.logical + e.length
		}
	}
}
