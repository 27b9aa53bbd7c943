package sys

import (
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ForLookup opens a folder only to name what is in it.
const ForLookup = unix.O_PATH | unix.O_DIRECTORY

// KeepingAtime opens a file so that reading it writes nothing, if it is the caller's own.
const KeepingAtime = unix.O_NOATIME

// Path names a file for the calls that have no *at form.
func Path(dir int, name string) string {
	if name == "" {
		return "/proc/self/fd/" + strconv.Itoa(dir)
	}
	return "/proc/self/fd/" + strconv.Itoa(dir) + "/" + name
}

// resolve returns a name for an open file too, and says whether that is a link to follow.
func resolve(dir int, name string) (int, string, bool) {
	if name == "" {
		return unix.AT_FDCWD, Path(dir, ""), true
	}
	return dir, name, false
}

func openBeneath(root int, path string, flags int) (int, error) {
	return unix.Openat2(root, path, &unix.OpenHow{
		Flags:   uint64(flags | unix.O_NOFOLLOW),
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	})
}

func renameNew(dir int, name string, toDir int, to string) error {
	return unix.Renameat2(dir, name, toDir, to, unix.RENAME_NOREPLACE)
}

func keepAtime() unix.Timespec { return unix.Timespec{Nsec: unix.UTIME_OMIT} }

// Pin runs use on a name for the file that stays true if the file is renamed meanwhile. A file
// that use removes is freed only afterwards.
func Pin(dir int, name string, use func(dir int, name string) error) error {
	if name == "" {
		return use(dir, name)
	}
	fd, err := OpenBeneath(dir, name, unix.O_PATH)
	if err != nil {
		return err
	}
	defer Close(fd)
	return use(fd, "")
}

// Chmod sets a file's permissions.
func Chmod(dir int, name string, perm uint32) error {
	if unix.Fchmodat(dir, name, perm, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) == nil { // from Linux 6.6 on
		return nil
	}
	return Pin(dir, name, func(fd int, _ string) error { return unix.Chmod(Path(fd, ""), perm) })
}

// hasNoXattrs is a quick look, which spares the way through /proc. Before Linux 6.13 it reports false.
func hasNoXattrs(dir int, name string) bool {
	at, err := unix.BytePtrFromString(name)
	if err != nil {
		return false
	}
	size, _, errno := unix.Syscall6(unix.SYS_LISTXATTRAT, uintptr(dir), uintptr(unsafe.Pointer(at)), unix.AT_SYMLINK_NOFOLLOW, 0, 0, 0)
	return errno == 0 && size == 0
}

// Mknod makes a FIFO, a socket or a device.
func Mknod(dir int, name string, mode uint32, device uint64) error {
	return unix.Mknodat(dir, name, mode, int(device))
}

// DropDefaultACL keeps what is made in an open folder from inheriting access rights.
func DropDefaultACL(dir int) { _ = unix.Fremovexattr(dir, "system.posix_acl_default") }

// Clone is Create, but if the disk can, the new file shares all the bytes of from. It gets those of
// the permissions perm that the umask allows, besides its owner's.
func Clone(dir int, name string, from *os.File, perm uint32) (to *os.File, cloned bool, err error) {
	fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, perm&0o777|0o600)
	if err != nil {
		return nil, false, err
	}
	return os.NewFile(uintptr(fd), name), unix.IoctlFileClone(fd, int(from.Fd())) == nil, nil
}

func stored(st *unix.Stat_t) int64 { return st.Blocks * 512 }

// Copy gives the empty file to the first size bytes of from, which info describes, and keeps holes.
func Copy(to, from *os.File, info *Info, size int64) error {
	if info.Stored >= info.Size {
		return copyRange(to, from, 0, size)
	}
	for offset := int64(0); offset < size; {
		start, end := NextData(from, offset, size)
		if err := copyRange(to, from, start, end); err != nil {
			return err
		}
		offset = end
	}
	return to.Truncate(size)
}

func copyRange(to, from *os.File, offset, end int64) error {
	for offset < end {
		in, out := offset, offset
		n, err := unix.CopyFileRange(int(from.Fd()), &in, int(to.Fd()), &out, int(min(end-offset, 1<<30)), 0)
		if NoRoom(err) {
			return err
		}
		if err != nil || n == 0 {
			return copyPlainly(to, from, offset, end)
		}
		offset += int64(n)
	}
	return nil
}

func inCloud(*unix.Stat_t) bool { return false }

// Allocate grows a file from its present size to size, with blocks of its own.
func Allocate(file *os.File, _, size int64) error { return unix.Fallocate(int(file.Fd()), 0, 0, size) }

// SyncData makes a file's bytes durable.
func SyncData(file *os.File) error { return unix.Fdatasync(int(file.Fd())) }

// SyncFolder makes the names in a folder durable.
func SyncFolder(dir int) error { return whileReadable(dir, func() error { return unix.Fsync(dir) }) }

// CanSyncDisk says that SyncDisk works.
const CanSyncDisk = true

// SyncDisk makes everything on a folder's disk durable.
func SyncDisk(dir int) error { return unix.Syncfs(dir) }

// Nameless returns a file that lasts until it is closed, and needs no room on the project's disk.
func Nameless(label string) (*os.File, error) {
	fd, err := unix.MemfdCreate(label, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), label), nil
}
