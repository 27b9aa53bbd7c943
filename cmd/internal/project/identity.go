package project

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// A project is a folder's identity. Its path decides only where the identity cannot be had: if the
// folder is mounted or gone, or its disk gives none.

// recordOf returns the record of the project dir, or else a new one for it.
func (s *survey) recordOf(dir string) (record, bool) {
	id := s.idOf(dir)
	isIt := func(r record) bool { return id != "" && r.id == id && !s.isCopy(r, dir) }
	first, found := firstRecord(s, dir, isIt)
	if found { // the usual case, which reads no other record
		return first, true
	}
	if r, found := s.newest(isIt); found {
		return r, true
	}
	if r, found := s.newest(func(r record) bool { return samePath(r.dir, dir) }); found && s.goesOnIn(r, id) {
		return r, true
	}
	// A project that has no folder answers to its name, in any place that is free.
	if r, found := s.record(filepath.Base(dir)); found && r.dir != dir && !s.exists(dir) && !s.isInPlace(r) {
		return r, true
	}
	return first, false
}

func (s *survey) isInPlace(r record) bool {
	owner, found := s.recordOf(r.dir)
	return found && owner.name == r.name && s.exists(r.dir) && !s.isAway(r)
}

// idOf does not look into a mount, whose daemon may be silent. The root of all paths goes by its
// path: each start of a container gives it another id.
func (s *survey) idOf(dir string) string {
	if _, mounted := s.mountAround(dir); mounted || IsOutside(dir) {
		return ""
	}
	return s.folderID(dir)
}

func (s *survey) newest(fits func(record) bool) (newest record, found bool) {
	for _, r := range s.records() {
		if fits(r) && (!found || s.lastOpened(r).After(s.lastOpened(newest))) {
			newest, found = r, true
		}
	}
	return newest, found
}

func samePath(one, other string) bool { return proc.Within(one, other) && proc.Within(other, one) }

// reached returns the path at which to open the project dir. That differs only if its folder is gone:
// it may just have been renamed, and on Windows the path may have been typed in another case.
func (s *survey) reached(dir string) string {
	if _, mounted := s.mountAround(dir); mounted || s.exists(dir) {
		return dir
	}
	if r, found := s.recordOf(dir); found && samePath(r.dir, dir) {
		return s.whereNow(r)
	}
	return dir
}

// isCopy reports whether r's folder is still in its place, and dir is another. A snapshot or an
// image of a disk has the ids of its original.
func (s *survey) isCopy(r record, dir string) bool {
	return r.dir != dir && s.idOf(r.dir) == r.id && !s.sameFolder(r.dir, dir)
}

// goesOnIn reports whether the folder that is now at r's path, and has the given id, is r's project.
func (s *survey) goesOnIn(r record, id string) bool {
	if id == "" || r.id == "" || s.isAway(r) {
		return true
	}
	if _, renamed := s.renamed(r); renamed {
		return false
	}
	oldInode, oldBirth, _ := strings.Cut(r.id, " ")
	inode, birth, _ := strings.Cut(id, " ")
	renumbered := birth == oldBirth                                    // as FAT and some network disks are at each mount
	copiedUp := inode == oldInode && s.diskOf(r.dir).Type == "overlay" // by the first write in a container
	// On Windows any program may set a folder's birth time, and NTFS gives no two folders one number.
	redated := inode == oldInode && runtime.GOOS == "windows"
	allCopied := r.dataID != "" && r.dataID != s.folderID(archivesDir())
	// A folder that an agent's command has replaced, as by a fresh clone, is that command's loss.
	return renumbered || copiedUp || redated || allCopied || s.atWork(r, s.moment)
}

// renamed returns r's folder if it, or the folder above it that is gone, lies beside its old place.
// One that has gone further is found once a command is run in it.
func (s *survey) renamed(r record) (string, bool) {
	top := r.dir
	for above := filepath.Dir(top); !s.exists(above) && above != top; above = filepath.Dir(top) {
		top = above
	}
	for _, name := range s.names(filepath.Dir(top)) {
		beside := filepath.Join(filepath.Dir(top), name)
		dir := beside + r.dir[len(top):]
		// Another disk's top is no renamed folder, and may not answer.
		if r.id != "" && dir != r.dir && !s.isMountPoint(beside) && s.idOf(dir) == r.id {
			return dir, true
		}
	}
	return "", false
}

// whereNow returns the path by which r's project is reached. It may be gone.
func (s *survey) whereNow(r record) string {
	owner, found := s.recordOf(r.dir)
	hasItsPath := found && owner.name == r.name
	if hasItsPath && s.exists(r.dir) {
		return r.dir
	}
	if dir, renamed := s.renamed(r); renamed {
		return dir
	}
	if hasItsPath {
		return r.dir
	}
	return filepath.Join(filepath.Dir(r.dir), r.name)
}

// seenAt returns r for its folder at dir, as that is now.
func (s *survey) seenAt(r record, dir string) record {
	if id := s.idOf(dir); id != "" {
		r.id = id
	}
	r.dir, r.disk, r.diskID, r.dataID = dir, s.diskOf(dir).Dir, s.diskID(dir), s.folderID(archivesDir())
	// A worktree that is being removed may have lost its link already.
	if shared := git.SharedWith(dir); shared != "" || s.isWorkTree(dir) {
		r.git = shared
	}
	return r
}

// Replaced returns the paths that reach the projects which were at dir before the present folder,
// and have not turned up elsewhere.
func Replaced(dir string) []string { return look().replaced(dir) }

func (s *survey) replaced(dir string) (dirs []string) {
	for _, r := range s.records() {
		if r.archived && samePath(r.dir, dir) {
			dirs = append(dirs, s.whereNow(r))
		}
	}
	return slices.DeleteFunc(dirs, func(other string) bool { return samePath(other, dir) || s.exists(other) })
}
