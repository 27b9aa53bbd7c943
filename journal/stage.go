package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// Item is one file or folder to bring back.
type Item struct {
	Path string // project-relative
	Meta
	Source  Source // of a regular file's bytes
	Content []byte // a regular file's bytes, instead of Source
	LinkTo  string // an earlier item's Path, of which this is a hard link
}

// Stage holds finished copies of trees in the archive, each of which one rename puts in place.
type Stage struct {
	archive *Archive
	name    string
	dir     int
	beside  map[int]int // by tree: the folder that it is staged in, if that is not dir
	trees   [][]*stagedItem
	lend    bool         // there is no room for copies: kept files themselves go back
	noting  bool         // a checkpoint is to follow, which can use placed
	done    atomic.Int64 // items built

	mu     sync.Mutex
	events map[uint64]bool // whose versions are in it
	placed []placedFile
	Troubles
}

// Troubles are what went wrong in staging: why, by Item.Path.
type Troubles struct {
	Failed  map[string]string // left out
	Doubted map[string]string // staged, but perhaps not as it was kept
}

const (
	stagePrefix = "stage-"
	loanPrefix  = "lent-"
)

// NewStage readies trees for Build. Each tree lists its root first, and a folder before what is
// in it. Nothing is pruned until the stage is closed.
func (a *Archive) NewStage(trees [][]Item) (*Stage, error) {
	s := &Stage{archive: a, name: stagePrefix + rand.Text(), Troubles: Troubles{map[string]string{}, map[string]string{}}, events: map[uint64]bool{}}
	if err := s.Add(trees, false); err != nil {
		return nil, err
	}
	if a.readOnly {
		return nil, fmt.Errorf("%w, so nothing was changed. 'restore --to DIR' can still write a copy", ErrReadOnly)
	}
	a.careMu.Lock()
	defer a.careMu.Unlock()
	if err := a.remakeRoot(); err != nil {
		return nil, err
	}
	at := Location{a.scratch, s.name}
	err := a.withReserve(at.mkdir)
	if err == nil && a.apart && !a.WholeDisk() {
		at = a.stageInProject(s.name)
		err = at.mkdir()
	}
	if err == nil {
		s.dir, err = OpenBeneath(at.Dir, at.Name, sys.ForListing)
	}
	if err != nil {
		return nil, err
	}
	// Restored files have their own ACLs, and must not inherit the project's.
	sys.DropDefaultACL(s.dir)
	if a.WholeDisk() {
		s.spread()
	}
	a.staging++
	return s, nil
}

// Add readies more trees, so that a large recovery need never be in memory whole. With continued,
// the first of them is more of the last tree so far. It must not be called after Build.
func (s *Stage) Add(trees [][]Item, continued bool) error {
	for i, items := range trees {
		if i > 0 || !continued || len(s.trees) == 0 {
			s.trees = append(s.trees, nil)
		}
		number := len(s.trees) - 1
		tree := &s.trees[number]
		var before *stagedItem
		var beforePath string
		if len(*tree) > 0 {
			before = (*tree)[len(*tree)-1]
			beforePath = before.path()
		}
		for j := range items {
			item := &items[j]
			if !s.archive.ofProject(item.Path) || before != nil && !Under(item.Path, (*tree)[0].end) {
				return fmt.Errorf("%q is not a path of the project", item.Path)
			}
			before, beforePath = pack(item, number, before, beforePath), item.Path
			*tree = append(*tree, before)
		}
	}
	return nil
}

// stageInProject is where a stage is if the archive is on another disk, from which no rename
// leads into the project. Its folder in scratch/ then stays empty, as a reminder to remove it.
func (a *Archive) stageInProject(name string) Location { return Location{a.root, ".keepfs-" + name} }

// DrawsOn reports whether Build has used a version that event kept.
func (s *Stage) DrawsOn(event uint64) bool { return s.events[event] }

// Root returns where tree number i is.
func (s *Stage) Root(i int) (Location, error) {
	if i < 0 || i >= len(s.trees) || len(s.trees[i]) == 0 {
		return Location{}, syscall.ENOENT
	}
	return Location{s.dirOf(i), strconv.Itoa(i)}, nil
}

// Place renames tree number i to to, as part of event, keeping v, if not nil, which it replaces.
func (s *Stage) Place(event uint64, i int, to Location, v *Outgoing) error {
	from, err := s.Root(i)
	if err != nil {
		return err
	}
	root := s.trees[i][0]
	// A folder cannot change its parent unless it is writable.
	locked := root.IsDir() && root.Perm()&0o200 == 0
	if locked {
		if err := from.Chmod(root.Perm() | 0o200); err != nil {
			return err
		}
	}
	err = s.archive.Move(nil, v, func() error {
		if v != nil {
			return from.replace(to)
		}
		return from.RenameNew(to)
	})
	if err != nil {
		return err
	}
	_ = sys.InheritACL(to.Dir, to.Name) // it is back even so, with the permissions of the user's data folder
	if locked {
		err = to.Chmod(root.Perm())
	}
	return errors.Join(err, s.record(event, s.trees[i]), s.archive.step("stage: placed"))
}

// record notes that items have been created.
func (s *Stage) record(event uint64, items []*stagedItem) (err error) {
	const batchBytes = 128 << 10 // other changes to the project wait meanwhile
	for len(items) > 0 {
		var batch []*Entry
		for bytes := 0; len(items) > 0 && bytes < batchBytes; items = items[1:] {
			e := &Entry{Event: event, Op: Create, Path: items[0].path(), Meta: items[0].Meta}
			e.Xattrs, e.Inode = nil, 0
			if _, failed := s.Failed[e.Path]; !failed {
				batch, bytes = append(batch, e), bytes+e.footprint()
			}
		}
		if len(batch) == 0 {
			break
		}
		// The files are back. On a full disk that matters more than their record.
		if recordErr := s.archive.Record(nil, batch...); !noRoom(recordErr) {
			err = errors.Join(err, recordErr)
		}
	}
	return err
}

// Close removes whatever has not been placed.
func (s *Stage) Close() error {
	a := s.archive
	a.careMu.Lock()
	defer a.careMu.Unlock()
	a.staging--
	closeFolder(&s.dir)
	for _, dir := range slices.Compact(slices.Sorted(maps.Values(s.beside))) {
		sys.Close(dir)
	}
	return a.clearStage(s.name)
}
