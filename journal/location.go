package journal

import (
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// Location is a name in an open folder. With an empty Name, Dir is the file itself. On Windows,
// Dir is a handle. No method follows a symlink or a junction.
type Location struct {
	Dir  int
	Name string
}

// noFolder is the descriptor of a folder that is not there.
const noFolder = -1

// OpenFolder opens the folder at path, which may lead through symlinks. The caller closes it.
func OpenFolder(path string) (Location, error) {
	fd, err := sys.OpenFolder(path)
	if err != nil {
		return Location{Dir: noFolder}, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return Location{Dir: fd}, nil
}

// Locate opens the parent of path, below root and through no symlink. The caller closes Dir.
// A path that ends in a slash gives that folder itself.
func Locate(root int, path string) (Location, error) {
	slash := strings.LastIndexByte(path, '/')
	dir, err := OpenBeneath(root, path[:max(slash, 0)], sys.ForLookup)
	return Location{dir, path[slash+1:]}, err
}

// Close closes l.Dir.
func (l Location) Close() { closeFolder(&l.Dir) }

func closeFolder(fd *int) {
	if *fd != noFolder {
		sys.Close(*fd)
		*fd = noFolder
	}
}

// OpenBeneath opens path below root, through no symlink, however long it is. "" is root itself.
func OpenBeneath(root int, path string, flags int) (int, error) {
	if root == noFolder {
		return noFolder, syscall.ENOENT
	}
	return sys.OpenBeneath(root, path, flags)
}

// lending is held while a file has a permission on loan, and shared by whatever reads or sets a
// mode. So nothing in this process takes the lent mode for the file's own, or has its chmod undone.
var lending sync.RWMutex

// Chmod sets l's permissions.
func (l Location) Chmod(perm uint32) error {
	lending.RLock()
	defer lending.RUnlock()
	return sys.Chmod(l.Dir, l.Name, perm)
}

func (l Location) stat() (sys.Info, error) {
	lending.RLock()
	defer lending.RUnlock()
	return sys.Stat(l.Dir, l.Name)
}

func (l Location) exists() bool {
	_, err := sys.Stat(l.Dir, l.Name)
	return err == nil
}

// Open opens the file at l for reading. It does not wait for a FIFO, and changes nothing.
func (l Location) Open() (*os.File, error) {
	return l.file(sys.Open(l.Dir, l.Name, os.O_RDONLY|sys.KeepingAtime))
}

// Reopen opens the file at l anew, lending its owner the permission if the mode denies it.
func (l Location) Reopen(flags int) (*os.File, error) {
	return l.file(l.ReopenFd(flags | sys.KeepingAtime))
}

func (l Location) file(fd int, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), l.Name), nil
}

// ReopenFd is Reopen for a plain descriptor.
func (l Location) ReopenFd(flags int) (int, error) {
	fd, err := sys.Open(l.Dir, l.Name, flags)
	if !errors.Is(err, syscall.EACCES) {
		return fd, err
	}
	lending.Lock()
	defer lending.Unlock()
	err = sys.Pin(l.Dir, l.Name, func(dir int, name string) (err error) {
		fd, err = openOnLoan(dir, name, flags)
		return err
	})
	return fd, err
}

func openOnLoan(dir int, name string, flags int) (int, error) {
	const perms = 0o7777
	before, err := sys.Stat(dir, name)
	lent := before.Mode | 0o600
	if err != nil || sys.Chmod(dir, name, lent&perms) != nil {
		return noFolder, syscall.EACCES
	}
	fd, err := sys.Open(dir, name, flags)
	if now, statErr := sys.Stat(dir, name); statErr == nil && now.Mode&0o777 != lent&0o777 {
		return fd, err // another program has set the mode meanwhile
	}
	if chmodErr := sys.Chmod(dir, name, before.Mode&perms); chmodErr != nil && err == nil {
		sys.Close(fd)
		return noFolder, chmodErr
	}
	return fd, err
}

// sync readies the file at l for sys.Drain. One that is gone or cannot be opened needs nothing.
func (l Location) sync() error {
	file, err := l.Reopen(sys.ForSyncing)
	if err != nil {
		return nil //nolint:nilerr // pruned meanwhile, or another user's
	}
	return errors.Join(sys.Fsync(file), file.Close())
}

// RenameNew renames l to a name that must not exist.
func (l Location) RenameNew(to Location) error { return sys.RenameNew(l.Dir, l.Name, to.Dir, to.Name) }

// replace renames l, and replaces the file at to.
func (l Location) replace(to Location) error { return sys.Rename(l.Dir, l.Name, to.Dir, to.Name) }

// Link gives the file at l the name to as well.
func (l Location) Link(to Location) error { return sys.Link(l.Dir, l.Name, to.Dir, to.Name) }

// Remove really deletes l, which is not a folder.
func (l Location) Remove() error { return sys.Unlink(l.Dir, l.Name) }

func (l Location) mkdir() error { return sys.Mkdir(l.Dir, l.Name) }

// Names lists the folder at l.
func (l Location) Names() ([]string, error) {
	fd, err := OpenBeneath(l.Dir, l.Name, sys.ForListing)
	if err != nil {
		return nil, err
	}
	defer sys.Close(fd)
	return sys.Names(fd)
}

// removeTree really deletes l and all under it, whatever their modes.
func (l Location) removeTree() error {
	err := l.Remove()
	if err == nil || errors.Is(err, syscall.ENOENT) {
		return nil
	}
	if info, statErr := l.Info(); statErr != nil || !info.IsDir() {
		return err
	}
	if err := l.Chmod(0o700); err != nil {
		return err
	}
	dir, err := OpenBeneath(l.Dir, l.Name, sys.ForListing)
	if err != nil {
		return err
	}
	names, err := sys.Names(dir)
	for _, name := range names {
		err = errors.Join(err, Location{dir, name}.removeTree())
	}
	sys.Close(dir)
	if err != nil {
		return err
	}
	return sys.Rmdir(l.Dir, l.Name)
}
