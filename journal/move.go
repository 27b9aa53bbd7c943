package journal

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// RenameLeads reports whether one rename can take a folder from the folder one to the folder other.
func RenameLeads(one, other string) bool {
	from, err := OpenFolder(one)
	if err != nil {
		return false
	}
	defer from.Close()
	to, err := OpenFolder(other)
	if err != nil {
		return false
	}
	defer to.Close()
	fromInfo, fromErr := from.stat()
	toInfo, toErr := to.stat()
	return errors.Join(fromErr, toErr) == nil && fromInfo.Device == toInfo.Device && !sys.CrossesMounts(from.Dir, to.Dir)
}

// MoveOut closes an archive that is in its project, and renames it to the path to. The archive has
// a file of the given name and content before that, so after a crash it is whole in one place or
// the other, and known there. One that is empty is removed, as by Close.
func (a *Archive) MoveOut(to, name, content string) error {
	return a.close(func() error {
		// Root must not take a user's archive away, and Windows moves nothing that is locked.
		if a.owner != os.Geteuid() || !sys.OpenFilesMove {
			return errors.ErrUnsupported
		}
		target, err := OpenFolder(filepath.Dir(to))
		if err != nil {
			return err
		}
		defer target.Close()
		target.Name = filepath.Base(to)
		if err := a.attempt("move: prepare", func() error { return a.prepareMove(name, content) }); err != nil {
			return err
		}
		return a.moveTo(target)
	})
}

func (a *Archive) prepareMove(name, content string) (err error) {
	// Outside, the lock is on this file. Nobody may come in there before this process has left.
	a.lockFile, err = sys.Open(a.dir, lockName, os.O_RDONLY|os.O_CREATE)
	if err != nil {
		a.lockFile = noFolder
		return err
	}
	if err := sys.Lock(a.lockFile); err != nil {
		return err
	}
	if a.shielded { // its pose as a repository would be taken for an archive that has moved down
		if err := (Location{a.dir, gitName}).removeTree(); err != nil && !errors.Is(err, syscall.ENOENT) {
			return err
		}
	}
	_ = Location{a.dir, name}.Remove() // left by an earlier try
	if err := (Location{a.dir, name}).write(content, true); err != nil {
		return err
	}
	return sys.SyncFolder(a.dir)
}

func (a *Archive) moveTo(target Location) error {
	top := Location{a.parent, a.name}
	from := top
	if a.shielded {
		outer, err := a.openPart(top)
		if err != nil {
			return err
		}
		from = Location{outer, gitName}
		defer from.Close()
		if err := top.Chmod(modeInUse); err != nil {
			return err
		}
	}
	if err := a.attempt("move: rename", func() error { return from.RenameNew(target) }); err != nil {
		return err
	}
	if a.shielded {
		a.finishMove()
	}
	return target.syncFolder()
}

// syncFolder makes the names in the folder that holds l durable.
func (l Location) syncFolder() error {
	dir, err := openFolder(Location{Dir: l.Dir})
	if err != nil {
		return err
	}
	defer sys.Close(dir)
	return sys.SyncFolder(dir)
}

// finishMove removes the folder that the archive has moved out of, which a crash may have left. Its
// mode tells it from an empty one of the user's.
func (a *Archive) finishMove() {
	for _, name := range insideNames() {
		if info, err := (Location{a.root, name}).Info(); err == nil && info.Perm() == modeInUse {
			_ = sys.Rmdir(a.root, name) // unless it holds anything
		}
	}
}
