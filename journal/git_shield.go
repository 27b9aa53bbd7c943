package journal

import (
	"errors"
	"syscall"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// The archive's .gitignore hides it from git status and git add, but git stash -a and git clean -x
// read no such file. What they do pass by is anything named .git, and, for git clean, a folder that
// is a repository. So in a work tree the archive moves one level down, and poses as one:
//
//	_archive/.git/        the archive
//	_archive/.git/.git/   the least that git takes for a repository
//
// Once _archive has a .git, everything else in it belongs there. So a move can always be finished.

const gitName = ".git"

// inWorkTree reports whether the project's folder, or one above it, has a .git.
func (a *Archive) inWorkTree() bool {
	var below sys.Info
	for up := "./"; ; up += "../" {
		folder, err := sys.Stat(a.root, up)
		if err != nil || folder.Inode == below.Inode && folder.Device == below.Device {
			return false
		}
		if (Location{a.root, up + gitName}).exists() {
			return true
		}
		below = folder
	}
}

// shieldFromGit moves the archive, which is open at a.dir, down if it has to, and follows it.
func (a *Archive) shieldFromGit() error {
	inner := Location{a.dir, gitName}
	if a.shielded {
		return nil
	}
	// Where a file of the archive bears the lock, that must stay where others look for it.
	movable := !a.readOnly && a.lockFile == noFolder
	if !inner.exists() && (!movable || !a.inWorkTree() || inner.mkdir() != nil) {
		return nil // a full disk only puts it off
	}
	dir, err := a.openPart(inner)
	if err != nil {
		return err
	}
	outer := a.dir
	defer sys.Close(outer)
	a.dir, a.shielded = dir, true
	if a.readOnly {
		return nil
	}
	a.giveToOwner(dir)
	err = Location{Dir: dir}.Chmod(modeInUse)
	if err == nil && movable {
		err = a.attempt("shield: move", func() error { return moveDown(outer, dir) })
	}
	_ = a.poseAsRepository() // tried again at the next Open
	return errors.Join(err, Location{Dir: outer}.Chmod(modeAtRest))
}

func moveDown(outer, inner int) error {
	names, err := listFolder(outer)
	for _, name := range names {
		if name == gitName {
			continue
		}
		from, to := Location{outer, name}, Location{inner, name}
		if info, err := from.Info(); err == nil && info.IsDir() && info.Perm()&0o200 == 0 {
			_ = from.Chmod(modeInUse) // a folder cannot change its parent unless it is writable
		}
		// A file manager's .DS_Store may be in both.
		if moveErr := from.RenameNew(to); !errors.Is(moveErr, syscall.EEXIST) {
			err = errors.Join(err, moveErr)
		}
	}
	return err
}

func (a *Archive) poseAsRepository() error {
	at := Location{a.dir, gitName}
	if head, _ := readSmall(a.dir, gitName+"/HEAD", 1); head != "" {
		return nil
	}
	if err := errors.Join(at.removeTree(), at.mkdir()); err != nil {
		return err
	}
	dir, err := openFolder(at)
	if err != nil {
		return err
	}
	defer sys.Close(dir)
	err = errors.Join(Location{dir, "objects"}.mkdir(), Location{dir, "refs"}.mkdir())
	if err == nil {
		err = Location{dir, "HEAD"}.write("ref: refs/heads/none\n", false)
	}
	for _, name := range []string{"", "objects", "refs", "HEAD"} {
		a.giveNameToOwner(Location{dir, name})
	}
	return errors.Join(err, Location{Dir: dir}.Chmod(modeAtRest))
}
