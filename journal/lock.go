package journal

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// ErrReadOnly means that this process may read the archive, but not change it.
var ErrReadOnly = errors.New("the archive is read-only here")

// forbidden reports whether err is how a sandbox or a read-only disk refuses a change: EROFS from a
// mount, EACCES from Landlock, or EPERM on macOS.
func forbidden(err error) bool {
	return errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.EPERM)
}

// lock takes the archive for this process, opens its folder, and returns the permissions with
// which that was left.
func (a *Archive) lock() (left uint32, err error) {
	top := Location{a.parent, a.name}
	err = a.takeLock()
	var info Info
	if err == nil {
		info, err = top.Info()
	}
	// Without the archive, its last user has just removed it.
	if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.ENOENT) {
		return 0, ErrBusy
	} else if err != nil {
		return 0, fmt.Errorf("lock %s: %w", a.name, err)
	}
	a.owner, a.device = int(info.UID), info.Device
	if a.lockFile != noFolder {
		a.giveToOwner(a.lockFile)
	}
	left, err = a.enter(top, info.Mode&0o777)
	if err != nil {
		return 0, &os.PathError{Op: "open", Path: a.name, Err: err}
	}
	return left, nil
}

// enter opens the archive in the folder top, whose permissions are perm, and marks it as in use.
func (a *Archive) enter(top Location, perm uint32) (left uint32, err error) {
	a.dir, err = a.openPart(top)
	if err != nil {
		return 0, err
	}
	left = perm
	if inner, err := (Location{a.dir, gitName}).stat(); err == nil {
		left = inner.Mode & 0o777
	}
	if err := (Location{Dir: a.dir}).Chmod(modeInUse); forbidden(err) {
		a.readOnly = true
	} else if err != nil {
		return 0, err
	}
	if err := a.shieldFromGit(); err != nil || sys.FoldersHaveModes {
		return left, err
	}
	mark := Location{a.dir, inUseName}
	if mark.exists() {
		return modeInUse, nil
	}
	// On a full or read-only disk, a crash may go unnoticed until Verify.
	_ = a.withReserve(func() error { return mark.write("", false) })
	return modeAtRest, nil
}

// takeLock locks the project's folder if the archive is in it, else a file in the archive. The
// archive's own folder cannot bear the lock: it cannot be opened while it is in use.
func (a *Archive) takeLock() (err error) {
	if a.outside == "" && sys.LocksFolders {
		return sys.Lock(a.root)
	}
	folder := a.name
	if head, _ := readSmall(a.parent, a.name+"/"+gitName+"/"+formatName, 1); head != "" {
		folder += "/" + gitName
	}
	path := folder + "/" + lockName
	a.lockFile, err = OpenBeneath(a.parent, path, os.O_RDONLY)
	if errors.Is(err, syscall.ENOENT) { // an earlier release made the archive
		a.lockFile, err = makeLockFile(a.parent, folder)
	}
	if err != nil {
		return err
	}
	if err := sys.Lock(a.lockFile); err != nil {
		return err
	}
	// Its last user may have removed the archive, and another made it anew.
	again, err := OpenBeneath(a.parent, path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer sys.Close(again)
	locked, lockedErr := sys.Stat(a.lockFile, "")
	present, err := sys.Stat(again, "")
	if locked.Inode != present.Inode {
		return syscall.EWOULDBLOCK
	}
	return errors.Join(lockedErr, err)
}

func (a *Archive) unlock() {
	for _, fd := range []int{a.lockFile, a.root} {
		if fd != noFolder {
			sys.Unlock(fd)
		}
	}
}

func makeLockFile(root int, folder string) (int, error) {
	archive, err := Locate(root, folder)
	if err != nil {
		return noFolder, err
	}
	defer archive.Close()
	if err := archive.Chmod(0o700); err != nil {
		return noFolder, err
	}
	dir, err := openFolder(archive)
	if err != nil {
		return noFolder, err
	}
	defer sys.Close(dir)
	return sys.Open(dir, lockName, os.O_RDONLY|os.O_CREATE)
}
