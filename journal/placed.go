package journal

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// A recovery checks each version as it copies it out. While such a copy has the ctime that it got then,
// the private copy can link the version, and has to read neither again.

// fileState tells one state of a file from all others, once it is Settled.
type fileState struct {
	Identity
	ctime int64
}

// placedFile is a whole copy of a small, plain version.
type placedFile struct {
	fileState
	entry uint64
	sum   Sum
}

func (f placedFile) compare(to fileState) int {
	return cmp.Or(cmp.Compare(f.Inode, to.Inode), cmp.Compare(f.ctime, to.ctime), cmp.Compare(f.Mtime, to.Mtime), cmp.Compare(f.Size, to.Size))
}

// Settled reports whether any change to a file from now on will give it another ctime, which is in
// nanoseconds. One within the same tick of the disk's clock would not.
func Settled(ctime int64) bool {
	tick := 30 * time.Millisecond
	if ctime%int64(time.Second) == 0 {
		tick = 2 * time.Second // FAT's; HFS+ and some network disks count whole seconds too
	}
	return ctime <= time.Now().Add(-tick).UnixNano()
}

// notePlaced remembers that the finished file at at is a copy of all of e's version, which is open as from.
func (s *Stage) notePlaced(at Location, from Content, e *Entry) {
	file, isPlain := from.(*os.File)
	sum, hasSum := ParseSum(e.Sum)
	if !isPlain || !hasSum || e.Size >= Large || e.Has(Shared) {
		return
	}
	// A program may still have the very file open that it had in the project.
	if kept, err := sys.Stat(int(file.Fd()), ""); err != nil || kept.Inode == e.Inode || kept.Size != e.Size {
		return
	}
	if info, err := at.Info(); err == nil && info.Inode != 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.placed = append(s.placed, placedFile{fileState{info.Identity(), info.Ctime.UnixNano()}, e.ID, sum})
	}
}

// handOver tells the archive of the files that notePlaced has seen, while no other program can reach them.
func (s *Stage) handOver() {
	placed := slices.DeleteFunc(s.placed, func(f placedFile) bool { return !Settled(f.ctime) })
	slices.SortFunc(placed, func(one, other placedFile) int { return one.compare(other.fileState) })
	s.placed = nil
	s.archive.mu.Lock()
	defer s.archive.mu.Unlock()
	s.archive.placed = placed
}

// takePlaced returns what the last stage has handed over, and forgets it.
func (a *Archive) takePlaced() (placed []placedFile) {
	a.mu.Lock()
	defer a.mu.Unlock()
	placed, a.placed = a.placed, nil
	return placed
}

// AddPlaced fills slot with a link to the version of which a recovery has just made the file that has
// this ctime. It reports false if there is none. The caller has called Begin.
func (p *PrivateCopy) AddPlaced(slot uint64, file Identity, ctime int64) (Sum, bool) {
	i, found := slices.BinarySearchFunc(p.placed, fileState{file, ctime}, placedFile.compare)
	if !found || p.Link(slot, p.archive.keptAt(p.placed[i].entry)) != nil {
		return Sum{}, false
	}
	return p.placed[i].sum, true
}
