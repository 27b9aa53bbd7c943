package journal

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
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
	lendable := !s.archive.apart && e != nil && e.uses == 1 && e.Size == item.Source.Size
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
