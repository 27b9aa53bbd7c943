//go:build linux

package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Item is one file or folder to bring back.
type Item struct {
	Path string // project-relative
	Meta
	Source Source // of a regular file's bytes
	LinkTo string // an earlier item's Path, of which this is a hard link
}

// Stage holds finished copies of trees in the archive, each of which one rename puts in place.
type Stage struct {
	archive *Archive
	name    string
	dir     int
	trees   [][]Item
	lend    bool         // there is no room for copies: kept files themselves go back
	done    atomic.Int64 // items built

	mu sync.Mutex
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
	for _, tree := range trees {
		for _, item := range tree {
			if !inside(item.Path) || !Under(item.Path, tree[0].Path) || Under(item.Path, a.name) {
				return nil, fmt.Errorf("%q is not a path of the project", item.Path)
			}
		}
	}
	if a.readOnly {
		return nil, errors.New("the project is read-only here: restore elsewhere with --to DIR")
	}
	a.careMu.Lock()
	defer a.careMu.Unlock()
	s := &Stage{archive: a, name: stagePrefix + rand.Text(), trees: trees, Troubles: Troubles{map[string]string{}, map[string]string{}}}
	err := a.withReserve(func() error { return unix.Mkdirat(a.scratch, s.name, 0o700) })
	if err == nil {
		s.dir, err = OpenBeneath(a.scratch, s.name, unix.O_RDONLY|unix.O_DIRECTORY)
	}
	if err != nil {
		return nil, err
	}
	// Restored files have their own ACLs, and must not inherit the project's.
	_ = unix.Fremovexattr(s.dir, "system.posix_acl_default")
	a.staging++
	return s, nil
}

// stagedItem is an item with its path in the stage.
type stagedItem struct {
	*Item
	staged string
}

// Build makes the copies, and meanwhile tells progress now and then how many items are done.
func (s *Stage) Build(progress func(items int)) (_ Troubles, err error) {
	built := make(chan struct{})
	go func() {
		defer close(built)
		err = s.build()
	}()
	for ticks := time.Tick(100 * time.Millisecond); ; progress(int(s.done.Load())) {
		select {
		case <-built:
			return s.Troubles, err
		case <-ticks:
		}
	}
}

func (s *Stage) build() error {
	var folders, files, links []stagedItem
	staged := map[string]string{}
	var needed int64
	for i, tree := range s.trees {
		for j := range tree {
			item := stagedItem{&tree[j], strconv.Itoa(i) + tree[j].Path[len(tree[0].Path):]}
			switch staged[item.Path] = item.staged; {
			case item.IsDir():
				folders = append(folders, item)
			case item.LinkTo != "":
				links = append(links, item)
			default:
				files = append(files, item)
				needed += min(item.Stored, item.Size+4096)
			}
		}
	}
	entries, err := s.entriesOf(files)
	if err != nil {
		return err
	}
	free, _ := s.archive.diskSpace()
	s.lend = needed > free/4*3

	for _, item := range folders {
		s.try(item, func(at Location) error { return at.Make(&item.Meta, nil) })
	}
	const workers = 4
	var group sync.WaitGroup
	for share := range slices.Chunk(files, len(files)/workers+1) {
		group.Go(func() {
			for _, item := range share {
				s.try(item, func(at Location) error { return s.makeFile(item, at, entries[item.Source.Entry]) })
			}
		})
	}
	group.Wait()
	for _, item := range links {
		s.try(item, func(at Location) error { return unix.Linkat(s.dir, staged[item.LinkTo], at.Dir, at.Name, 0) })
	}
	for _, item := range slices.Backward(folders) {
		if _, failed := s.Failed[item.Path]; !failed {
			s.try(item, func(at Location) error { return at.SetMeta(&item.Meta) })
			s.done.Add(-1)
		}
	}
	return errors.Join(s.archive.step("stage: built"), s.sync(files))
}

// entriesOf returns the entries whose kept files are needed. Uses counts the items for each.
func (s *Stage) entriesOf(files []stagedItem) (entries map[uint64]*neededEntry, err error) {
	err = s.archive.view(func(tx indexTx) error {
		entries = map[uint64]*neededEntry{}
		for _, item := range files {
			if needed := entries[item.Source.Entry]; needed != nil {
				needed.uses++
			} else if e, found, err := tx.entry(item.Source.Entry); err != nil {
				return err
			} else if found {
				entries[e.ID] = &neededEntry{e, 1}
			}
		}
		return nil
	})
	return entries, err
}

type neededEntry struct {
	Entry
	uses int
}

func (s *Stage) try(item stagedItem, build func(Location) error) {
	defer s.done.Add(1)
	at, err := Locate(s.dir, item.staged)
	if err == nil {
		defer at.Close()
		if item.IsRegular() && item.LinkTo == "" {
			err = build(at)
		} else {
			err = s.archive.withReserve(func() error { return build(at) })
		}
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.Failed[item.Path] = strings.ReplaceAll(err.Error(), "\n", "; ")
	}
}

func (s *Stage) makeFile(item stagedItem, at Location, e *neededEntry) error {
	if !item.IsRegular() || item.Source.Size == 0 {
		if err := at.Make(&item.Meta, func(*os.File) error { return nil }); err != nil {
			return err
		}
		return at.SetMeta(&item.Meta)
	}
	var from *os.File
	var err error
	switch {
	case item.Source.Entry == 0:
		from, err = s.archive.openSource(item.Source)
	case e == nil || !e.Has(Kept):
		err = errors.New("its version has been pruned")
	default:
		from, err = s.archive.openChecked(&e.Entry)
	}
	if errors.Is(err, errUnsure) {
		s.mu.Lock()
		s.Doubted[item.Path], err = err.Error(), nil
		s.mu.Unlock()
	}
	lendable := e != nil && e.uses == 1 && e.Size == item.Source.Size
	if err == nil {
		defer from.Close()
		limit := int64(NoLimit)
		if s.lend && lendable {
			limit = 0
		}
		err = at.Make(&item.Meta, func(to *os.File) error { return copyBytes(to, from, item.Source.Size, limit) })
	}
	// Another user's file may be unreadable, but it can be renamed.
	if lendable && (noRoom(err) || errors.Is(err, ErrTooLarge) || errors.Is(err, unix.EACCES)) {
		return s.borrow(item, at)
	}
	if noRoom(err) && e != nil {
		return fmt.Errorf("%w; 'keepfs restore --id %d' needs none, and brings back the whole kept file", err, e.ID)
	}
	if err != nil {
		return err
	}
	return at.SetMeta(&item.Meta)
}

// borrow moves a kept file itself into the stage. A symlink says where, so that it can be put
// back even after a crash.
func (s *Stage) borrow(item stagedItem, at Location) error {
	a, id := s.archive, item.Source.Entry
	loan := loanPrefix + strconv.FormatUint(id, 10)
	err := a.withReserve(func() error { return unix.Symlinkat(item.staged, s.dir, loan) })
	if err == nil {
		err = errors.Join(unix.Fsync(s.dir), a.step("stage: lend"))
	}
	if err == nil {
		err = a.withReserve(func() error { return a.keptAt(id).RenameNew(at) })
	}
	if err != nil {
		return err
	}
	if err := at.SetMeta(&item.Meta); !errors.Is(err, unix.EPERM) { // another user's is as it was
		return err
	}
	return nil
}

// sync keeps a power cut from leaving a half-written file in the project.
func (s *Stage) sync(files []stagedItem) error {
	if len(files) > maxUnsynced {
		return unix.Syncfs(s.dir)
	}
	for _, item := range files {
		if !item.IsRegular() {
			continue
		}
		if fd, err := OpenBeneath(s.dir, item.staged, unix.O_RDONLY); err == nil { // else left out, or unreadable
			if err := errors.Join(unix.Fsync(fd), unix.Close(fd)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Root returns where tree number i is.
func (s *Stage) Root(i int) (Location, error) {
	if i < 0 || i >= len(s.trees) || len(s.trees[i]) == 0 {
		return Location{}, unix.ENOENT
	}
	return Location{s.dir, strconv.Itoa(i)}, nil
}

// Place renames tree number i to to, as part of event, keeping v, if not nil, which it replaces.
func (s *Stage) Place(event uint64, i int, to Location, v *Victim) error {
	from, err := s.Root(i)
	if err != nil {
		return err
	}
	root := &s.trees[i][0]
	// A folder cannot change its parent unless it is writable.
	locked := root.IsDir() && root.Perm()&0o200 == 0
	if locked {
		if err := from.Chmod(root.Perm() | 0o200); err != nil {
			return err
		}
	}
	err = s.archive.Move(nil, v, func() error {
		if v != nil {
			return unix.Renameat(from.Dir, from.Name, to.Dir, to.Name)
		}
		return from.RenameNew(to)
	})
	if err != nil {
		return err
	}
	if locked {
		err = to.Chmod(root.Perm())
	}
	var created []*Entry
	for _, item := range s.trees[i] {
		if _, failed := s.Failed[item.Path]; !failed {
			e := &Entry{Event: event, Op: Create, Path: item.Path, Meta: item.Meta}
			e.Xattrs, e.Inode = nil, 0
			created = append(created, e)
		}
	}
	for batch := range slices.Chunk(created, 200) {
		// The files are back. On a full disk that matters more than their record.
		if recordErr := s.archive.Record(nil, batch...); !noRoom(recordErr) {
			err = errors.Join(err, recordErr)
		}
	}
	return errors.Join(err, s.archive.step("stage: placed"))
}

// Close removes whatever has not been placed.
func (s *Stage) Close() error {
	a := s.archive
	a.careMu.Lock()
	defer a.careMu.Unlock()
	a.staging--
	unix.Close(s.dir)
	return a.clearStage(s.name)
}
