package journal

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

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
	var folders, files, links []*stagedItem
	var sources []uint64 // each file's entry, sorted
	var needed int64
	for _, tree := range s.trees {
		for _, item := range tree {
			switch {
			case item.IsDir():
				folders = append(folders, item)
			case item.isLink():
				links = append(links, item)
			default:
				files, sources = append(files, item), append(sources, item.entry)
				needed += min(item.Stored, item.Size+4096)
			}
		}
	}
	slices.Sort(sources)
	free, _ := s.archive.diskSpace()
	s.lend = needed > free/4*3 && !s.archive.apart
	if s.noting = !s.archive.mounted && s.archive.lists.store != nil && s.archive.hasPrivateCopy(); s.noting {
		s.placed = make([]placedFile, 0, len(files))
	}
	stopWriting := s.writeBehind(len(files))

	b := s.newBuilder()
	defer b.leave()
	if err := b.makeTrees(len(files), sources, s.hasRoomToSpare(needed, len(folders))); err != nil {
		return errors.Join(stopWriting(), err)
	}
	b.makeLinks(links)
	for _, folder := range slices.Backward(folders) {
		item := s.unpack(folder)
		if _, failed := s.Failed[item.Path]; !failed {
			b.try(item, func(at Location) error { return at.SetMeta(&item.Meta) })
			s.done.Add(-1)
		}
	}
	if err := stopWriting(); err != nil {
		return err
	}
	defer s.handOver()
	return s.archive.attempt("stage: sync", func() error { return s.sync(files) })
}

func (s *Stage) hasRoomToSpare(bytes int64, folders int) bool {
	free, _ := sys.Space(s.dir)
	return !s.lend && len(s.beside) == 0 && bytes+4096*int64(folders) < free/2
}

// makeTrees makes the folders, while others make the files in them, of which there are so many.
// sources has the entry of each, sorted.
func (b *builder) makeTrees(files int, sources []uint64, roomy bool) error {
	const workers = 4
	size := min(files/workers+1, 200)
	batches := make(chan []*stagedItem, files/size+1)
	var group sync.WaitGroup
	var failures [workers]error
	start := sync.OnceFunc(func() {
		for i := range workers {
			group.Go(func() {
				worker := b.newBuilder()
				defer worker.leave()
				for batch := range batches {
					failures[i] = cmp.Or(failures[i], worker.makeFiles(batch, sources))
				}
			})
		}
	})
	if roomy { // else files could take the room that a folder needs
		start()
	}
	var batch []*stagedItem
	for _, tree := range b.trees {
		for _, item := range tree {
			if item.IsDir() {
				b.try(b.unpack(item), func(at Location) error { return at.Make(&item.Meta, nil) })
			} else if !item.isLink() {
				batch = append(batch, item)
			}
			if len(batch) == size {
				batches <- batch
				batch = nil
			}
		}
	}
	batches <- batch
	close(batches)
	start()
	group.Wait()
	return cmp.Or(failures[:]...)
}

func (b *builder) makeFiles(files []*stagedItem, sources []uint64) error {
	for len(files) > 0 {
		entries, err := b.entriesOf(files)
		if err != nil {
			return err
		}
		for i, e := range entries {
			item := b.unpack(files[i])
			first, _ := slices.BinarySearch(sources, item.Source.Entry)
			alone := first+1 == len(sources) || sources[first+1] != item.Source.Entry
			b.try(item, func(at Location) error { return b.makeFile(item, at, e, alone) })
		}
		files = files[len(entries):]
	}
	return nil
}

// entriesOf returns the entries of the first so many files, with nil for a file that has none.
func (s *Stage) entriesOf(files []*stagedItem) (entries []*Entry, err error) {
	err = s.archive.view(func(tx indexTx) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		entries = nil
		for bytes := 0; len(entries) < len(files) && bytes < pageBytes; {
			e, found, err := tx.entry(files[len(entries)].entry)
			if err != nil {
				return err
			}
			entries, bytes = append(entries, nil), bytes+e.footprint()
			if found {
				entries[len(entries)-1], s.events[e.Event] = &e, true
			}
		}
		return nil
	})
	return entries, err
}

func (b *builder) makeLinks(links []*stagedItem) {
	if len(links) == 0 {
		return
	}
	targets := map[string]*stagedItem{}
	for _, link := range links {
		targets[link.rare.linkTo] = nil
	}
	for _, tree := range b.trees {
		for _, item := range tree {
			path := item.path()
			if _, wanted := targets[path]; wanted {
				targets[path] = item
			}
		}
	}
	for _, link := range links {
		b.try(b.unpack(link), func(at Location) error {
			target := targets[link.rare.linkTo]
			if target == nil {
				return syscall.ENOENT
			}
			return b.at(b.unpack(target).staged, func(first Location) error { return first.Link(at) })
		})
	}
}

// makeFile makes item from the entry e, which may be nil. alone says that no other item needs e.
func (b *builder) makeFile(item *openItem, at Location, e *Entry, alone bool) error {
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
	var from Content
	var cloned bool
	var err error
	switch {
	case item.Source.Entry == 0:
		from, err = b.archive.openSource(item.Source)
	case e == nil || !e.Has(Kept):
		err = errors.New("its version has been pruned")
	default:
		from, err = b.archive.openVersion(e)
	}
	if errors.Is(err, errUnsure) {
		b.mu.Lock()
		b.Doubted[item.Path], err = err.Error(), nil
		b.mu.Unlock()
	}
	movable := func() bool { return e != nil && b.archive.isMovable(e) }
	lendable := func() bool { return alone && movable() && e.Size == item.Source.Size }
	if err == nil {
		defer from.Close()
		limit := int64(NoLimit)
		if b.lend && lendable() {
			limit = CloneOnly
		}
		cloned, err = copyOut(at, from, item.Source.Size, limit, item.Perm())
	}
	// Another user's file may be unreadable, but it can be renamed.
	if (noRoom(err) || errors.Is(err, ErrTooLarge) || errors.Is(err, syscall.EACCES)) && lendable() {
		return b.borrow(item, at)
	}
	if noRoom(err) && movable() {
		return fmt.Errorf("%w; 'keepfs restore --id %d' needs none, and brings back the whole kept file", err, e.ID)
	}
	if err != nil {
		return err
	}
	made, err := at.finishNew(&item.Meta)
	// The private copy of a clone is another clone, which takes no room once the version has gone.
	if err == nil && b.noting && !cloned && e != nil && e.Size == item.Source.Size {
		b.notePlaced(&made, item.Path, from, e)
	}
	return err
}

// isMovable reports whether e's kept file could itself go back into the project. Writing it there
// would change any other version, or private copy, that is a link to it.
func (a *Archive) isMovable(e *Entry) bool {
	info, err := a.keptAt(e.ID).stat()
	return err == nil && !a.apart && (info.Links == 1 || e.Has(Shared))
}

// borrow moves a kept file itself into the stage. A loan says where, so that it can be put back
// even after a crash.
func (s *Stage) borrow(item *openItem, at Location) error {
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
