package journal

import (
	"errors"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// A stage for files of several disks has a folder on each, since only a rename puts a tree in place.

// outpostPrefix begins the name of a note, in a stage, of where such a folder is.
const outpostPrefix = "also-"

// spread finds each tree a folder from which a rename leads to its place. If there is none, placing
// the tree fails, and says why.
func (s *Stage) spread() {
	s.beside = map[int]int{}
	dirs := []int{s.dir}
	for i, tree := range s.trees {
		if len(tree) == 0 {
			continue
		}
		folder := path.Dir(tree[0].path())
		near, err := Locate(s.archive.root, folder+"/")
		for ; err != nil && folder != "."; near, err = Locate(s.archive.root, folder+"/") {
			folder = path.Dir(folder)
		}
		found := 0
		for found < len(dirs) && !renameLeads(dirs[found], near.Dir) {
			found++
		}
		if found == len(dirs) {
			if dir, err := s.makeOutpost(near.Dir, folder, i); err == nil {
				dirs = append(dirs, dir)
			}
		}
		if 0 < found && found < len(dirs) {
			s.beside[i] = dirs[found]
		}
		near.Close()
	}
}

func renameLeads(from, to int) bool {
	one, err := Location{Dir: from}.stat()
	other, otherErr := Location{Dir: to}.stat()
	return err == nil && otherErr == nil && one.Device == other.Device && !sys.CrossesMounts(from, to)
}

// makeOutpost makes and opens a folder of the stage in folder, which is open as dir.
func (s *Stage) makeOutpost(dir int, folder string, number int) (int, error) {
	at := Location{dir, ".keepfs-" + s.name}
	err := Location{s.dir, outpostPrefix + strconv.Itoa(number)}.writeLoan(folder)
	if err == nil {
		err = at.mkdir()
	}
	if err != nil {
		return noFolder, err
	}
	outpost, err := OpenBeneath(at.Dir, at.Name, sys.ForListing)
	if err == nil {
		sys.DropDefaultACL(outpost)
	}
	return outpost, err
}

func (s *Stage) dirOf(tree int) int {
	if dir, found := s.beside[tree]; found {
		return dir
	}
	return s.dir
}

// clearOutposts removes what a stage, which holds names, has outside the archive.
func (a *Archive) clearOutposts(stage string, names []string) error {
	if a.apart && !a.WholeDisk() {
		return a.stageInProject(stage).removeTree()
	}
	for _, name := range names {
		if !strings.HasPrefix(name, outpostPrefix) {
			continue
		}
		folder, _ := readLoan(a.scratch, stage+"/"+name) // one that a crash has cut short leads to nothing
		at, err := Locate(a.root, path.Join(folder, ".keepfs-"+stage))
		if err == nil && at.exists() {
			err = at.removeTree()
		}
		at.Close()
		if err != nil && !errors.Is(err, syscall.ENOENT) {
			return err
		}
	}
	return nil
}
