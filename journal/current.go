package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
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
	damagedName  = "damaged"
)

// PrivateCopy is the project as of its last checkpoint: a file in a numbered slot for each of the
// project's, and a manifest. It is for package checkpoint, which gives both their meaning.
type PrivateCopy struct {
	archive *Archive
	dir     int
	begun   bool

	untidy   atomic.Bool  // a list has gone, which may have left pieces to collect
	refused  atomic.Int32 // clones, in a row
	advanced atomic.Bool
	sound    soundPieces

	neighbours []*Neighbour
	lenders    []int

	mu    sync.Mutex // guards the rest
	added []uint64
	twins map[uint64]twin // by Sum.short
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
		p.Discard(slot)
	}
	if len(p.added) > 0 && p.untidy.Load() {
		_ = p.archive.collect(false) // else the next prune does
	}
	for _, neighbour := range p.neighbours {
		neighbour.close()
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

// Interrupted reports whether a checkpoint was begun and never committed. It may have left
// files in slots that the manifest does not name.
func (p *PrivateCopy) Interrupted() bool {
	return p.dir != noFolder && Location{p.dir, nextName}.exists()
}

// NextEntry returns the number that the archive's next entry will get.
func (p *PrivateCopy) NextEntry() uint64 { return p.archive.entryCount() }

// Begin readies p for Add, Link and Commit.
func (p *PrivateCopy) Begin() (err error) {
	a := p.archive
	switch {
	case p.begun:
		return nil
	case a.readOnly:
		return syscall.EROFS
	case a.halfDone != nil:
		return a.halfDone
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

// syncAdded has the new copies reach the disk before the manifest that names them.
func (p *PrivateCopy) syncAdded() error {
	var names []string
	lists := false
	for _, slot := range p.added {
		at := p.slotAt(slot)
		// A link to the project's file needs no sync, and may not be ours to open.
		if info, err := at.plain.stat(); err != nil {
			lists = lists || at.list.exists()
		} else if info.Links == 1 || info.Mode&0o777 == 0o600 {
			names = append(names, at.plain.Name)
		}
		if syncsWholeDisk(len(names)) {
			return sys.SyncDisk(p.dir)
		}
	}
	if len(names) > 0 {
		if err := sys.SyncFlushed(p.dir, names); err != nil {
			return err
		}
	}
	if !lists {
		return nil
	}
	return sys.OrderFolder(p.archive.lists.dir)
}

// Distrust notes that slots are damaged, so that the next checkpoint copies their files again.
func (p *PrivateCopy) Distrust(slots []uint64) error {
	if err := p.Begin(); err != nil {
		return err
	}
	return p.write(damagedName, func(out io.Writer) error {
		for _, slot := range slots {
			fmt.Fprintln(out, slot)
		}
		return nil
	})
}

// Distrusted returns the slots that Distrust has named since the last Commit.
func (p *PrivateCopy) Distrusted() map[uint64]bool {
	text, _ := readSmall(p.dir, damagedName, 64<<20) // there seldom is one
	slots := map[uint64]bool{}
	for number := range strings.FieldsSeq(text) {
		if slot, err := strconv.ParseUint(number, 10, 64); err == nil {
			slots[slot] = true
		}
	}
	return slots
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
		return errors.Join(fill(out), out.Flush(), sys.OrderData(file), file.Close())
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
	return errors.Join(doomed.removeTree(), a.collect(false))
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
