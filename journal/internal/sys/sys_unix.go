//go:build linux || darwin

package sys

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// OpenFilesMove says that being open keeps no file from being replaced, and no folder from moving.
	OpenFilesMove = true
	// LocksFolders says that Lock takes a folder too.
	LocksFolders = true
	// FoldersHaveModes says that Stat shows what Chmod gave a folder.
	FoldersHaveModes = true

	// ForListing opens a folder for Names, SyncFolder and Lock.
	ForListing = unix.O_RDONLY | unix.O_DIRECTORY
	// ForSyncing opens a file that is only to be synced.
	ForSyncing = unix.O_RDONLY
)

// OpenFolder opens the folder at path for listing. It alone follows links.
func OpenFolder(path string) (int, error) { return unix.Open(path, ForListing|unix.O_CLOEXEC, 0) }

// OpenBeneath opens path below root, however long it is. "" is root itself.
func OpenBeneath(root int, path string, flags int) (int, error) {
	if len(path) >= unix.PathMax {
		slash := strings.LastIndexByte(path[:unix.PathMax-1], '/')
		if slash < 0 {
			return -1, unix.ENAMETOOLONG
		}
		dir, err := OpenBeneath(root, path[:slash], ForLookup)
		if err != nil {
			return -1, err
		}
		defer Close(dir)
		return OpenBeneath(dir, path[slash+1:], flags)
	}
	if path == "" {
		path = "."
	}
	for {
		if fd, err := openBeneath(root, path, flags|unix.O_CLOEXEC); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// Open opens a file, and does not wait if it is a FIFO. One that it creates has mode 0600.
func Open(dir int, name string, flags int) (int, error) {
	flags |= unix.O_CLOEXEC
	if flags&unix.O_EXCL != 0 && name != "" {
		return unix.Openat(dir, name, flags, 0o600)
	}
	dir, name, follow := resolve(dir, name)
	if !follow {
		flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Openat(dir, name, flags&^KeepingAtime|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return -1, err
	}
	// Without O_NONBLOCK, os does not poll the file.
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&^unix.O_NONBLOCK)
	if errors.Is(err, unix.EPERM) { // it is another user's
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&^(unix.O_NONBLOCK|KeepingAtime))
	}
	if err != nil {
		Close(fd)
		return -1, err
	}
	return fd, nil
}

// Close closes a descriptor through which nothing was written.
func Close(fd int) { unix.Close(fd) }

// Names lists a folder that is open for listing, whatever its mode is by now.
func Names(dir int) (names []string, err error) {
	err = whileReadable(dir, func() error {
		names, err = readNames(dir)
		return err
	})
	return names, err
}

var lending sync.Mutex // so that no loan is taken for the folder's own mode

// whileReadable runs use on an open folder, and lends that the permission to read if it must.
// gocryptfs, sshfs and their like ask for it anew at each listing and sync.
func whileReadable(dir int, use func() error) error {
	err := use()
	if !errors.Is(err, unix.EACCES) {
		return err
	}
	lending.Lock()
	defer lending.Unlock()
	info, statErr := Stat(dir, "")
	if statErr != nil || unix.Fchmod(dir, info.Mode&0o7777|0o400) != nil {
		return err
	}
	return errors.Join(use(), unix.Fchmod(dir, info.Mode&0o7777))
}

func readNames(dir int) ([]string, error) {
	fd, err := unix.FcntlInt(uintptr(dir), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "folder")
	defer file.Close()
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return file.Readdirnames(-1)
}

// Stat describes a file.
func Stat(dir int, name string) (Info, error) {
	var st unix.Stat_t
	if name == "" {
		err := unix.Fstat(dir, &st)
		return InfoOf(&st), err
	}
	err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return InfoOf(&st), err
}

// InfoOf returns what st tells.
//
//nolint:unconvert // the fields' types differ between systems and processors
func InfoOf(st *unix.Stat_t) Info {
	return Info{
		Mode: uint32(st.Mode), UID: st.Uid, GID: st.Gid, Size: st.Size, Stored: stored(st),
		Mtime: time.Unix(st.Mtim.Unix()), Ctime: time.Unix(st.Ctim.Unix()),
		Device: uint64(st.Dev), Inode: st.Ino, Links: uint64(st.Nlink), Rdev: uint64(st.Rdev), InCloud: inCloud(st),
	}
}

// Readlink returns a symlink's target.
func Readlink(dir int, name string) (string, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(dir, name, target)
	return string(target[:max(n, 0)]), err
}

// Symlink makes a link of the kind that Stat gave the permissions perm.
func Symlink(dir int, name, target string, _ uint32) error { return unix.Symlinkat(target, dir, name) }

// Mkdir makes a folder that only its owner can use.
func Mkdir(dir int, name string) error { return unix.Mkdirat(dir, name, 0o700) }

// Link gives a file another name.
func Link(dir int, name string, toDir int, to string) error {
	return unix.Linkat(dir, name, toDir, to, 0)
}

// Rename renames a file, and replaces what has that name.
func Rename(dir int, name string, toDir int, to string) error {
	return unix.Renameat(dir, name, toDir, to)
}

// RenameNew renames a file to a name that must not exist.
func RenameNew(dir int, name string, toDir int, to string) error {
	err := renameNew(dir, name, toDir, to)
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	// NFS and WSL's Windows drives do not know the flag.
	if _, err := Stat(toDir, to); err == nil {
		return unix.EEXIST
	}
	return Rename(dir, name, toDir, to)
}

// Unlink removes anything but a folder.
func Unlink(dir int, name string) error { return unix.Unlinkat(dir, name, 0) }

// Rmdir removes an empty folder.
func Rmdir(dir int, name string) error { return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) }

// Chown sets a file's owner and group, where -1 leaves one as it is.
func Chown(dir int, name string, uid, gid int) error {
	if name == "" {
		return unix.Fchown(dir, uid, gid)
	}
	return unix.Fchownat(dir, name, uid, gid, unix.AT_SYMLINK_NOFOLLOW)
}

// SetMtime sets a file's modification time.
func SetMtime(dir int, name string, mtime time.Time) error {
	times := []unix.Timespec{keepAtime(), {Sec: mtime.Unix(), Nsec: int64(mtime.Nanosecond())}}
	return unix.UtimesNanoAt(dir, name, times, unix.AT_SYMLINK_NOFOLLOW)
}

// Xattrs returns the extended attributes of a file that can be read.
func Xattrs(dir int, name string) (xattrs []Xattr) {
	if hasNoXattrs(dir, name) {
		return nil
	}
	list, get := unix.Llistxattr, unix.Lgetxattr
	if name == "" {
		list, get = unix.Listxattr, unix.Getxattr
	}
	path := Path(dir, name)
	if size, err := list(path, nil); err != nil || size == 0 {
		return nil
	}
	buffer := make([]byte, 64<<10) // Linux's limit for a list, and for a value
	size, err := list(path, buffer)
	if err != nil {
		return nil
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(buffer[:size]), "\x00"), "\x00") {
		// macOS cuts a resource fork short without an error.
		if size, err := get(path, name, buffer); err == nil && (size < len(buffer) || name != "com.apple.ResourceFork") {
			xattrs = append(xattrs, Xattr{name, string(buffer[:size])})
		}
	}
	return xattrs
}

// SetXattr gives a file an extended attribute.
func SetXattr(dir int, name string, x Xattr) error {
	return unix.Lsetxattr(Path(dir, name), x.Name, []byte(x.Value), 0)
}

// InheritACL does nothing: a file's mode is kept, and on Linux its ACL too.
func InheritACL(int, string) error { return nil }

// Lock locks an open file until it is closed, or fails with syscall.EWOULDBLOCK.
func Lock(fd int) error { return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) }

// Unlock lets go at once. Closing does not while a child that has yet to exec shares the file.
func Unlock(fd int) { _ = unix.Flock(fd, unix.LOCK_UN) }

// Space returns the free and total bytes of a folder's disk, or zeros.
func Space(dir int) (free, total int64) {
	var disk unix.Statfs_t
	if unix.Fstatfs(dir, &disk) != nil {
		return 0, 0
	}
	return int64(disk.Bavail) * int64(disk.Bsize), int64(disk.Blocks) * int64(disk.Bsize) //nolint:unconvert // as in InfoOf
}

// NoRoom reports whether err means a full disk or quota.
func NoRoom(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// CrossesMounts reports whether two folders of one disk are still too far apart for a rename.
func CrossesMounts(one, other int) bool {
	// Renaming "." always fails, but first for this reason.
	return errors.Is(unix.Renameat(one, ".", other, "."), unix.EXDEV)
}
