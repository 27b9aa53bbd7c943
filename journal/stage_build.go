package journal

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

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
			staged[item.Path] = item.staged
			switch {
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
	s.lend = needed > free/4*3 && !s.archive.apart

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
		s.try(item, func(at Location) error {
			return s.at(staged[item.LinkTo], func(first Location) error { return first.Link(at) })
		})
	}
	for _, item := range slices.Backward(folders) {
		if _, failed := s.Failed[item.Path]; !failed {
			s.try(item, func(at Location) error { return at.SetMeta(&item.Meta) })
			s.done.Add(-1)
		}
	}
	return s.archive.attempt("stage: sync", func() error { return s.sync(files) })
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
				entries[e.ID], s.events[e.Event] = &neededEntry{e, 1}, true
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

func (s *Stage) at(staged string, use func(Location) error) error {
	at, err := Locate(s.dir, staged)
	if err != nil {
		return err
	}
	defer at.Close()
	return use(at)
}

func (s *Stage) try(item stagedItem, build func(Location) error) {
	defer s.done.Add(1)
	err := s.at(item.staged, func(at Location) error {
		if item.IsRegular() && item.LinkTo == "" {
			return build(at)
		}
		return s.archive.withReserve(func() error { return build(at) })
	})
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.Failed[item.Path] = strings.ReplaceAll(err.Error(), "\n", "; ")
	}
}

func (s *Stage) makeFile(item stagedItem, at Location, e *neededEntry) error {
	if !item.IsRegular() || item.Source.Size == 0 || item.Content != nil {
		err := at.Make(&item.Meta, func(file *os.File) error {
			_, err := file.Write(item.Content)
			return err
		})
		if err != nil {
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
	lendable := !s.archive.apart && e != nil && e.uses == 1 && e.Size == item.Source.Size
	if err == nil {
		defer from.Close()
		limit := int64(NoLimit)
		if s.lend && lendable {
			limit = 0
		}
		err = cloneOrCopy(at, from, item.Source.Size, limit, nil)
	}
	// Another user's file may be unreadable, but it can be renamed.
	if lendable && (noRoom(err) || errors.Is(err, ErrTooLarge) || errors.Is(err, syscall.EACCES)) {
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

// borrow moves a kept file itself into the stage. A loan says where, so that it can be put back
// even after a crash.
func (s *Stage) borrow(item stagedItem, at Location) error {
	a, id := s.archive, item.Source.Entry
	loan := Location{s.dir, loanPrefix + strconv.FormatUint(id, 10)}
	err := a.withReserve(func() error { return loan.writeLoan(item.staged) })
	if err == nil {
		err = a.attempt("stage: lend", func() error { return sys.SyncFolder(s.dir) })
	}
	if err == nil {
		err = a.withReserve(func() error { return a.keptAt(id).RenameNew(at) })
	}
	if err != nil {
		return err
	}
	if err := at.SetMeta(&item.Meta); !errors.Is(err, syscall.EPERM) { // another user's is as it was
		return err
	}
	return nil
}

// sync keeps a power cut from leaving a half-written file in the project.
func (s *Stage) sync(files []stagedItem) error {
	if syncsWholeDisk(len(files)) {
		return sys.SyncDisk(s.dir)
	}
	for _, item := range files {
		if _, failed := s.Failed[item.Path]; item.IsRegular() && !failed {
			if err := s.at(item.staged, Location.sync); err != nil {
				return err
			}
		}
	}
	return nil
}
