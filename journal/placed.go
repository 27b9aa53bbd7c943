package journal

import (
	"hash/maphash"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// A recovery checks each version as it copies it out. While such a copy has the ctime that it got then,
// the private copy can link the version, and has to read neither again.

// fileState tells one state of a file from all others, once it is Settled. It is a digest, since there may be many.
type fileState uint64

var stateSeed = maphash.MakeSeed()

func stateOf(path string, file Identity, ctime int64) fileState {
	type state struct {
		path  string
		file  Identity
		ctime int64
	}
	return fileState(maphash.Comparable(stateSeed, state{path, file, ctime}))
}

// placedFile is a whole copy of a small, plain version.
type placedFile struct {
	state fileState
	ctime int64
	entry uint64
	sum   Sum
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

// notePlaced remembers that the finished file made is a copy of all of e's version, which is open as from.
func (s *Stage) notePlaced(made *Info, path string, from Content, e *Entry) {
	file, isPlain := from.(*os.File)
	sum, hasSum := ParseSum([]byte(e.Sum))
	if !isPlain || !hasSum || e.Size >= Large || e.Has(Shared) {
		return
	}
	// A program may still have the very file open that it had in the project.
	if kept, err := sys.Stat(int(file.Fd()), ""); err != nil || kept.Inode == e.Inode || kept.Size != e.Size {
		return
	}
	if made.Inode != 0 {
		ctime := made.Ctime.UnixNano()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.placed = append(s.placed, placedFile{stateOf(path, made.Identity(), ctime), ctime, e.ID, sum})
	}
}

// handOver tells the archive of the files that notePlaced has seen, while no other program can reach them.
func (s *Stage) handOver() {
	placed := slices.DeleteFunc(s.placed, func(f placedFile) bool { return !Settled(f.ctime) })
	s.placed = nil
	s.archive.mu.Lock()
	defer s.archive.mu.Unlock()
	s.archive.placed = placed
}

// Placed is the versions that a recovery has just put back, as slots of the private copy.
type Placed struct {
	private *PrivateCopy
	files   []placedFile
	first   uint64 // the slot of files[0], after which come the others'
	// linked has those that have been linked and not taken yet, as places in files.
	linked  map[fileState]int
	linking sync.WaitGroup
}

// LinkPlaced begins to fill slots, from lastSlot on, with links to the versions that the last recovery
// has put back. It moves lastSlot on. The caller can compare meanwhile, and closes the result before Commit.
func (p *PrivateCopy) LinkPlaced(lastSlot *uint64, deadline time.Time) *Placed {
	a := p.archive
	a.mu.Lock()
	placed := &Placed{private: p, files: a.placed, first: *lastSlot + 1, linked: make(map[fileState]int, len(a.placed))}
	a.placed = nil
	a.mu.Unlock()
	if len(placed.files) > 0 && p.Begin() == nil {
		*lastSlot += uint64(len(placed.files))
		placed.linking.Go(func() { // a second goroutine would only wait for the folder
			for i := 0; i < len(placed.files) && !isPast(deadline); i++ {
				if file := &placed.files[i]; p.Link(placed.first+uint64(i), a.keptAt(file.entry)) == nil {
					placed.linked[file.state] = i
				}
			}
		})
	}
	return placed
}

// Take returns the slot that has the bytes of the file at path, if that is untouched since the recovery, or else 0.
func (p *Placed) Take(path string, file Identity, ctime int64) (slot uint64, sum Sum) {
	p.linking.Wait()
	state := stateOf(path, file, ctime)
	i, found := p.linked[state]
	if !found || p.files[i].ctime != ctime {
		return 0, Sum{}
	}
	delete(p.linked, state)
	return p.first + uint64(i), p.files[i].sum
}

// Close empties the slots that have not been taken.
func (p *Placed) Close() {
	p.linking.Wait()
	for _, i := range p.linked {
		p.private.Discard(p.first + uint64(i))
	}
	p.files, p.linked = nil, nil
}
