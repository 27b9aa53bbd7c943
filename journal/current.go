package journal

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// ManifestPath is the file in an archive's folder that says what the private copy holds. It is
// replaced whole, so it can be read without opening the archive.
const ManifestPath = currentName + "/" + manifestName

// The files in current/, besides the numbered slots.
const (
	manifestName = "manifest"
	nextName     = "next"   // the coming manifest; it is there from Begin until Commit
	intentName   = "intent" // see intent.go
)

// PrivateCopy is the project as of its last checkpoint: a file in a numbered slot for each of the
// project's, and a manifest. It is for package checkpoint, which gives both their meaning.
type PrivateCopy struct {
	archive *Archive
	dir     int
	begun   bool

	mu    sync.Mutex // guards added
	added []uint64
}

// PrivateCopy opens the archive's private copy, which need not exist yet. The caller closes it.
func (a *Archive) PrivateCopy() (*PrivateCopy, error) {
	dir, err := OpenBeneath(a.dir, currentName, sys.ForListing)
	if errors.Is(err, syscall.ENOENT) {
		dir, err = noFolder, nil
	}
	return &PrivateCopy{archive: a, dir: dir}, err
}

// Close lets go of p, and removes the copies that were added but not committed.
func (p *PrivateCopy) Close() {
	for _, slot := range p.added {
		_ = p.Slot(slot).Remove() // the next checkpoint sweeps up what stays
	}
	if p.begun {
		_ = Location{Dir: p.dir}.Chmod(modeAtRest) // it only keeps rm -rf out
	}
	closeFolder(&p.dir)
}

// Manifest returns where the manifest is. It reports false if there is none.
func (p *PrivateCopy) Manifest() (Location, bool) {
	at := Location{p.dir, manifestName}
	return at, p.dir != noFolder && at.exists()
}

// Slot returns where a slot's file is.
func (p *PrivateCopy) Slot(slot uint64) Location {
	return Location{p.dir, strconv.FormatUint(slot, 10)}
}

// Slots lists the slots that have a file.
func (p *PrivateCopy) Slots() (slots []uint64, err error) {
	if p.dir == noFolder {
		return nil, nil
	}
	names, err := Location{Dir: p.dir}.Names()
	for _, name := range names {
		if slot, err := strconv.ParseUint(name, 10, 64); err == nil {
			slots = append(slots, slot)
		}
	}
	return slots, err
}

// Interrupted reports whether a checkpoint was begun and never committed. It may have left
// files in slots that the manifest does not name.
func (p *PrivateCopy) Interrupted() bool {
	return p.dir != noFolder && Location{p.dir, nextName}.exists()
}

// NextEntry returns the number that the archive's next entry will get.
func (p *PrivateCopy) NextEntry() uint64 { return p.archive.entryCount() }

// Room returns how many bytes may be added before the disk is nearly full.
func (p *PrivateCopy) Room() int64 {
	free, total := p.archive.diskSpace()
	return max(free-min(total/20, 1<<30), 0)
}

// Begin readies p for Add, Link and Commit.
func (p *PrivateCopy) Begin() (err error) {
	a := p.archive
	switch {
	case p.begun:
		return nil
	case a.readOnly:
		return syscall.EROFS
	case p.dir == noFolder:
		if err := a.withReserve(Location{a.dir, currentName}.mkdir); err != nil {
			return err
		}
		p.dir, err = OpenBeneath(a.dir, currentName, sys.ForListing)
		if err != nil {
			return err
		}
		a.giveToOwner(p.dir)
	}
	if err := (Location{Dir: p.dir}).Chmod(0o700); err != nil {
		return err
	}
	p.begun = true
	return p.write(nextName, nil)
}

// Add fills slot with a clone of the first size bytes of from, or else a copy of at most limit
// bytes. Over that, it fails with ErrTooLarge. Add and Link may be called concurrently.
func (p *PrivateCopy) Add(slot uint64, from *os.File, size, limit int64) error {
	return p.fill(slot, func(at Location) error {
		return cloneOrCopy(at, from, size, limit, func(to *os.File) error {
			p.archive.giveToOwner(int(to.Fd()))
			return nil
		})
	})
}

// Link fills slot with a hard link to the file at from.
func (p *PrivateCopy) Link(slot uint64, from Location) error { return p.fill(slot, from.Link) }

func (p *PrivateCopy) fill(slot uint64, create func(Location) error) error {
	at := p.Slot(slot)
	err := create(at)
	if errors.Is(err, syscall.EEXIST) && at.Remove() == nil { // left by an earlier try
		err = create(at)
	}
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.added = append(p.added, slot)
	}
	return err
}

// syncAdded makes the new copies durable.
func (p *PrivateCopy) syncAdded() (err error) {
	if syncsWholeDisk(len(p.added)) {
		return sys.SyncDisk(p.dir)
	}
	for _, slot := range p.added {
		// A link's bytes are the project's own, and opening it could change its mode.
		if info, statErr := p.Slot(slot).stat(); statErr == nil && info.Links == 1 {
			err = errors.Join(err, p.Slot(slot).sync())
		}
	}
	return err
}

// write makes the file name anew, with what fill writes, and syncs it. Without fill it is empty.
func (p *PrivateCopy) write(name string, fill func(io.Writer) error) error {
	return p.archive.withReserve(func() error {
		at := Location{p.dir, name}
		file, err := at.file(sys.Open(at.Dir, at.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC))
		if err != nil {
			return err
		}
		p.archive.giveToOwner(int(file.Fd()))
		if fill == nil {
			return file.Close()
		}
		out := bufio.NewWriterSize(file, 256<<10)
		return errors.Join(fill(out), out.Flush(), sys.SyncData(file), file.Close())
	})
}

// Remove deletes the private copy, and records that checkpoints no longer watch the project.
func (p *PrivateCopy) Remove() error {
	if p.dir == noFolder {
		return nil
	}
	closeFolder(&p.dir)
	p.begun, p.added = false, nil
	err := p.archive.removePrivateCopy()
	if p.archive.hasPrivateCopy() {
		return err
	}
	return errors.Join(err, p.archive.note(record{Session: &session{Time: time.Now()}}))
}

func (a *Archive) hasPrivateCopy() bool {
	_, err := Location{a.dir, currentName}.stat()
	return !errors.Is(err, syscall.ENOENT)
}

// removePrivateCopy goes by way of scratch/, so that a crash leaves no half of one.
func (a *Archive) removePrivateCopy() error {
	at, doomed := Location{a.dir, currentName}, Location{a.scratch, currentName}
	if err := at.Chmod(0o700); err != nil {
		return err
	}
	if err := a.withReserve(func() error { return at.RenameNew(doomed) }); err != nil {
		return err
	}
	return doomed.removeTree()
}

// Abandon lets Close remove the archive in spite of its marks, if it holds nothing else.
func (a *Archive) Abandon() error {
	sum, err := a.summary()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.blank = err == nil && sum.Entries == 0
	return err
}

// NoRoom reports whether err means that a disk or a quota is full.
func NoRoom(err error) bool { return sys.NoRoom(err) }
