package journal

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// noFolder is the descriptor of a folder that is not there.
const noFolder = -1

func openPath(path string) (int, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return noFolder, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return fd, nil
}

func (a *Archive) openRoot() (err error) {
	a.root, err = openPath(a.project)
	return err
}

// openParent opens the folder that holds the archive, and returns the names that it may have there.
func (a *Archive) openParent(create bool) (names []string, err error) {
	if a.outside == "" {
		a.parent, err = OpenBeneath(a.root, "", unix.O_PATH|unix.O_DIRECTORY)
		return insideNames(), err
	}
	a.outside = filepath.Clean(a.outside)
	parent := filepath.Dir(a.outside)
	if create {
		if err := os.MkdirAll(parent, 0o700); err != nil {
			return nil, err
		}
		_ = unix.Rmdir(a.outside) // an empty folder makes way
	}
	a.parent, err = openPath(parent)
	if errors.Is(err, os.ErrNotExist) {
		err = ErrNoArchive
	}
	return []string{filepath.Base(a.outside)}, err
}

// noteDisks finds out whether a rename leads from the project to the archive.
func (a *Archive) noteDisks() {
	if a.outside == "" || a.root == noFolder {
		return
	}
	var st unix.Stat_t
	// Renaming "." always fails, but first for crossing mounts, which may be of one disk.
	a.apart = unix.Fstat(a.root, &st) != nil || uint64(st.Dev) != a.device || errors.Is(unix.Renameat(a.root, ".", a.dir, "."), unix.EXDEV)
}

// remakeRoot makes the project's folder again, if it is gone.
func (a *Archive) remakeRoot() error {
	if a.root != noFolder {
		return nil
	}
	if err := os.MkdirAll(a.project, 0o777); err != nil {
		return err
	}
	err := a.openRoot()
	a.noteDisks()
	return err
}

// ofProject reports whether path is a clean path in the project, and not in the archive.
func (a *Archive) ofProject(path string) bool {
	return inside(path) && (a.outside != "" || !Under(path, a.name))
}
