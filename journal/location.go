package journal

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Location is a name in an open folder. With an empty Name, Dir is the file itself.
type Location struct {
	Dir  int
	Name string
}

// Locate opens the parent of path, below root and through no symlink. The caller closes Dir.
func Locate(root int, path string) (Location, error) {
	slash := strings.LastIndexByte(path, '/')
	dir, err := OpenBeneath(root, path[:max(slash, 0)], unix.O_PATH|unix.O_DIRECTORY)
	return Location{dir, path[slash+1:]}, err
}

// Close closes l.Dir.
func (l Location) Close() { unix.Close(l.Dir) }

// ProcPath names l for the system calls that have no *at form.
func (l Location) ProcPath() string {
	if l.Name == "" {
		return "/proc/self/fd/" + strconv.Itoa(l.Dir)
	}
	return "/proc/self/fd/" + strconv.Itoa(l.Dir) + "/" + l.Name
}

// OpenBeneath opens path below root, through no symlink, however long it is. "" is root itself.
func OpenBeneath(root int, path string, flags int) (int, error) {
	if root == noFolder {
		return -1, unix.ENOENT
	}
	if len(path) >= unix.PathMax {
		slash := strings.LastIndexByte(path[:unix.PathMax-1], '/')
		if slash < 0 {
			return -1, unix.ENAMETOOLONG
		}
		dir, err := OpenBeneath(root, path[:slash], unix.O_PATH|unix.O_DIRECTORY)
		if err != nil {
			return -1, err
		}
		defer unix.Close(dir)
		return OpenBeneath(dir, path[slash+1:], flags)
	}
	if path == "" {
		path = "."
	}
	how := unix.OpenHow{
		Flags:   uint64(flags | unix.O_CLOEXEC | unix.O_NOFOLLOW),
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	}
	for {
		if fd, err := unix.Openat2(root, path, &how); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// Chmod sets l's permissions, without following a symlink there.
func (l Location) Chmod(perm uint32) error {
	if l.Name == "" {
		return unix.Chmod(l.ProcPath(), perm)
	}
	fd, err := OpenBeneath(l.Dir, l.Name, unix.O_PATH)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return Location{Dir: fd}.Chmod(perm)
}

// Reopen opens the file at l anew, lending its owner the permission if the mode denies it.
func (l Location) Reopen(flags int) (*os.File, error) {
	fd, err := l.ReopenFd(flags)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), l.Name), nil
}

// ReopenFd is Reopen for a plain descriptor.
func (l Location) ReopenFd(flags int) (int, error) {
	flags |= unix.O_CLOEXEC | unix.O_NONBLOCK
	if l.Name != "" {
		flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Open(l.ProcPath(), flags, 0)
	var st unix.Stat_t
	if errors.Is(err, unix.EACCES) && l.Stat(&st) == nil && l.Chmod(st.Mode&0o7777|0o600) == nil {
		fd, err = unix.Open(l.ProcPath(), flags, 0)
		if chmodErr := l.Chmod(st.Mode & 0o7777); chmodErr != nil && err == nil {
			unix.Close(fd)
			err = chmodErr
		}
	}
	if err != nil {
		return -1, err
	}
	// Without O_NONBLOCK, which only kept a FIFO from hanging the open, os does not poll the file.
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&^unix.O_NONBLOCK); err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// Stat is lstat(2) of l.
func (l Location) Stat(st *unix.Stat_t) error {
	return unix.Fstatat(l.Dir, l.Name, st, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
}

// RenameNew renames l to a name that must not exist.
func (l Location) RenameNew(to Location) error {
	err := unix.Renameat2(l.Dir, l.Name, to.Dir, to.Name, unix.RENAME_NOREPLACE)
	if !errors.Is(err, unix.EINVAL) {
		return err
	}
	// NFS and WSL's Windows drives do not know the flag.
	if to.Stat(new(unix.Stat_t)) == nil {
		return unix.EEXIST
	}
	return unix.Renameat(l.Dir, l.Name, to.Dir, to.Name)
}

// Names lists the folder at l.
func (l Location) Names() ([]string, error) {
	fd, err := OpenBeneath(l.Dir, l.Name, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(fd), l.Name)
	defer dir.Close()
	return dir.Readdirnames(-1)
}

// removeTree really deletes l and all under it, whatever their modes.
func (l Location) removeTree() error {
	err := unix.Unlinkat(l.Dir, l.Name, 0)
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	if !errors.Is(err, unix.EISDIR) {
		return err
	}
	dir, err := OpenBeneath(l.Dir, l.Name, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	if err := (Location{Dir: dir}).Chmod(0o700); err != nil {
		return err
	}
	names, err := Location{Dir: dir}.Names()
	for _, name := range names {
		err = errors.Join(err, Location{dir, name}.removeTree())
	}
	if err != nil {
		return err
	}
	return unix.Unlinkat(l.Dir, l.Name, unix.AT_REMOVEDIR)
}
