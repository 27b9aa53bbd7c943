package journal

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

func (a *Archive) openRoot() error {
	root, err := OpenFolder(a.project)
	a.root = root.Dir
	return err
}

// openParent opens the folder that holds the archive, and returns the names that it may have there.
func (a *Archive) openParent(create bool) (names []string, err error) {
	if a.outside == "" {
		a.parent, err = OpenBeneath(a.root, "", sys.ForLookup)
		return insideNames(), err
	}
	a.outside = filepath.Clean(a.outside)
	parent := filepath.Dir(a.outside)
	if create {
		if err := os.MkdirAll(parent, 0o700); err != nil {
			return nil, err
		}
	}
	at, err := OpenFolder(parent)
	if errors.Is(err, os.ErrNotExist) {
		return nil, ErrNoArchive
	} else if err != nil {
		return nil, err
	}
	a.parent = at.Dir
	if create {
		_ = sys.Rmdir(a.parent, filepath.Base(a.outside)) // an empty folder makes way
	}
	return []string{filepath.Base(a.outside)}, nil
}

// noteDisks finds out whether a rename leads from the project to the archive.
func (a *Archive) noteDisks() {
	if a.outside == "" || a.root == noFolder {
		return
	}
	root, err := Location{Dir: a.root}.stat()
	a.apart = err != nil || a.WholeDisk() || root.Device != a.device || sys.CrossesMounts(a.root, a.dir)
}

// WholeDisk reports whether the project is the root of all paths. It then spans many disks, and is
// far too large to list.
func (a *Archive) WholeDisk() bool {
	return filepath.IsAbs(a.project) && a.project == filepath.Dir(a.project)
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
