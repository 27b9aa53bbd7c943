package sys

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ForLookup opens a folder only to name what is in it.
const ForLookup = unix.O_RDONLY | unix.O_DIRECTORY

// Path names a file for the calls that have no *at form. It is "" if the file has no name.
func Path(dir int, name string) string {
	var buffer [unix.PathMax]byte
	//nolint:staticcheck // unix has no fcntl that takes a pointer
	_, _, errno := unix.Syscall(unix.SYS_FCNTL, uintptr(dir), unix.F_GETPATH, uintptr(unsafe.Pointer(&buffer)))
	if errno != 0 {
		return ""
	}
	if name == "" {
		return unix.ByteSliceToString(buffer[:])
	}
	return unix.ByteSliceToString(buffer[:]) + "/" + name
}

// resolve returns a name for an open file too, and says whether that is a link to follow.
func resolve(dir int, name string) (int, string, bool) {
	if name == "" {
		return unix.AT_FDCWD, Path(dir, ""), false
	}
	return dir, name, false
}

func openBeneath(root int, path string, flags int) (int, error) {
	if path[0] == '/' || slices.Contains(strings.Split(path, "/"), "..") {
		return -1, unix.EXDEV // as on Linux
	}
	return unix.Openat(root, path, flags|unix.O_NOFOLLOW_ANY|unix.O_NONBLOCK, 0)
}

func renameNew(dir int, name string, toDir int, to string) error {
	return unix.RenameatxNp(dir, name, toDir, to, unix.RENAME_EXCL)
}

// keepAtime is the present: unix does not know macOS's way to leave a time alone.
func keepAtime() unix.Timespec { return unix.NsecToTimespec(time.Now().UnixNano()) }

// Pin runs use on the file. macOS cannot hold on to one without opening it.
func Pin(dir int, name string, use func(dir int, name string) error) error { return use(dir, name) }

// Chmod sets a file's permissions.
func Chmod(dir int, name string, perm uint32) error {
	if name == "" {
		return unix.Fchmod(dir, perm)
	}
	return unix.Fchmodat(dir, name, perm, unix.AT_SYMLINK_NOFOLLOW)
}

// Mknod makes a FIFO, a socket or a device.
func Mknod(dir int, name string, mode uint32, device uint64) error {
	if mode&unix.S_IFMT == unix.S_IFIFO {
		return unix.Mkfifo(Path(dir, name), mode&^unix.S_IFMT)
	}
	return unix.Mknod(Path(dir, name), mode, int(device))
}

// DropDefaultACL does nothing: macOS's ACLs are not kept, so a file does best to inherit them.
func DropDefaultACL(int) {}

// Clone is Create, but if the disk can, the new file shares all the bytes of from.
func Clone(dir int, name string, from *os.File, _ uint32) (to *os.File, cloned bool, err error) {
	var st unix.Stat_t
	// A clone has its original's flags: one of a locked file could not be moved or removed.
	const hindering = unix.UF_IMMUTABLE | unix.UF_APPEND | unix.UF_COMPRESSED | unix.SF_IMMUTABLE | unix.SF_APPEND
	plain := unix.Fstat(int(from.Fd()), &st) == nil && st.Flags&hindering == 0
	if !plain || unix.Fclonefileat(int(from.Fd()), dir, name, unix.CLONE_NOOWNERCOPY) != nil {
		to, err = Create(dir, name)
		return to, false, err
	}
	fd := -1
	err = Chmod(dir, name, 0o600)
	if err == nil {
		fd, err = Open(dir, name, unix.O_WRONLY)
	}
	if err != nil {
		return nil, false, errors.Join(err, Unlink(dir, name))
	}
	return os.NewFile(uintptr(fd), name), true, nil
}

// stored is what a copy of the file takes, which has no holes.
func stored(st *unix.Stat_t) int64 { return max(st.Blocks*512, st.Size) }

// Copy gives the empty file to the first size bytes of from. It reads them all: macOS reports holes
// where there are data, which is why GNU cp does not ask it either.
func Copy(to, from *os.File, _ *Info, size int64) error { return copyPlainly(to, from, 0, size) }

// Allocate grows a file from its present size to size, with blocks of its own.
func Allocate(file *os.File, present, size int64) error {
	_, err := file.WriteAt(make([]byte, size-present), present)
	return err
}

func inCloud(st *unix.Stat_t) bool { return st.Flags&unix.SF_DATALESS != 0 }

// Fsync hands a file's bytes to the drive, in whose cache they may stay until Drain.
func Fsync(file *os.File) error { return unix.Fsync(int(file.Fd())) }

// OrderData has a file's bytes reach the disk before anything that is written later.
func OrderData(file *os.File) error { return OrderFolder(int(file.Fd())) }

// OrderFolder is OrderData for the names in a folder. Both cover all that has had its Fsync.
func OrderFolder(dir int) error { return flushBy(unix.F_BARRIERFSYNC, dir, SyncFolder) } // only APFS and HFS+ have barriers

// Drain makes durable all that has been handed to a folder's drive.
func Drain(dir int) error { return SyncFolder(dir) }

// SyncData makes a file's bytes durable.
func SyncData(file *os.File) error { return file.Sync() }

// SyncFolder makes the names in a folder durable.
func SyncFolder(dir int) error { return flushBy(unix.F_FULLFSYNC, dir, unix.Fsync) } // a network disk has only fsync

// flushBy falls back on other if the disk refuses command, but not if it has failed to write: the
// system tells of that only once.
func flushBy(command, fd int, other func(fd int) error) error {
	_, err := unix.FcntlInt(uintptr(fd), command, 0)
	if err == nil || errors.Is(err, unix.EIO) || NoRoom(err) {
		return err
	}
	return other(fd)
}

// Nameless returns a file that lasts until it is closed, in the folder for temporary files.
func Nameless(label string) (*os.File, error) {
	file, err := os.CreateTemp("", label)
	if err == nil {
		_ = os.Remove(file.Name()) // else the system clears it away
	}
	return file, err
}

func hasNoXattrs(int, string) bool { return false }
