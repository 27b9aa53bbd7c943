package journal

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

func (p *PrivateCopy) slotAt(slot uint64) stored {
	number := strconv.FormatUint(slot, 10)
	return stored{Location{p.dir, number}, p.archive.listAt(slotPrefix + number)}
}

// Slots lists the slots that have a copy or a link.
func (p *PrivateCopy) Slots() (slots []uint64, err error) {
	if p.dir == noFolder {
		return nil, nil
	}
	names, err := Location{Dir: p.dir}.Names()
	lists, listsErr := p.archive.listNames()
	for _, name := range lists {
		if number, isSlot := strings.CutPrefix(name, slotPrefix); isSlot {
			names = append(names, number)
		}
	}
	for _, name := range names {
		if slot, err := strconv.ParseUint(name, 10, 64); err == nil {
			slots = append(slots, slot)
		}
	}
	return slots, errors.Join(err, listsErr)
}

// Open opens the bytes in slot. Every read of the private copy goes through it or Check.
func (p *PrivateCopy) Open(slot uint64) (Content, error) {
	at := p.slotAt(slot)
	file, err := at.plain.Open()
	if err == nil {
		return file, nil
	} else if !errors.Is(err, syscall.ENOENT) {
		return nil, err
	}
	list, _, err := p.archive.readList(at.list)
	if err != nil {
		return nil, err
	}
	return p.archive.lists.store.Open(list.Layout()), nil
}

// Info describes the file in slot, with the size of the bytes that it stands for.
func (p *PrivateCopy) Info(slot uint64) (Info, error) {
	at := p.slotAt(slot)
	info, err := at.plain.Info()
	if !errors.Is(err, syscall.ENOENT) || !at.list.exists() {
		return info, err
	}
	info, err = at.list.Info()
	list, _, listErr := p.archive.readList(at.list)
	info.Size, info.Stored = list.Size(), list.Size()
	return info, errors.Join(err, listErr)
}

// Check returns an error unless slot has size bytes with the checksum sum, if that is not zero.
func (p *PrivateCopy) Check(slot uint64, size int64, sum Sum) error {
	if p.sound == nil {
		p.sound = soundPieces{}
	}
	return p.sound.check(p.archive.openChecked(p.slotAt(slot), size, sum.String(), time.Time{}))
}

// Date gives the copy in slot its original's mtime, by which one without a checksum is checked.
func (p *PrivateCopy) Date(slot uint64, mtime time.Time) error {
	at := p.slotAt(slot).plain
	if info, err := at.stat(); err != nil || info.Links > 1 {
		return nil //nolint:nilerr // a list, or a file that others share: both have checksums
	}
	return at.SetMtime(mtime)
}

// Discard empties a slot that the manifest does not name.
func (p *PrivateCopy) Discard(slot uint64) {
	if wasList, _ := p.slotAt(slot).remove(); wasList { // the next checkpoint sweeps up what stays
		p.untidy.Store(true)
	}
}

// Original is a file of the project that is to be copied.
type Original struct {
	Path   string
	File   *os.File
	Size   int64 // of the part to copy
	Stored int64 // bytes of disk that it takes
	// Limit is how many bytes the copy may add. With CloneOnly, nothing but a clone will do.
	Limit int64
	// Deadline, unless it is zero, is when a large copy stops. The next of the same Inode goes on from
	// there if it has the same Size and Stamp, or if it is longer and MayGrow.
	Deadline time.Time
	Inode    uint64
	Stamp    string
	MayGrow  bool
	// Shorter, unless it is 0, is the slot of a copy to go on from, which was made when the file was shorter.
	Shorter uint64
	// Busy asks for a plain copy, if there is room. That reads a large file many times faster.
	Busy bool
}

// Copied tells of a slot that has been filled.
type Copied struct {
	Sum   Sum   // zero for a large clone or link that there was no time to read, or that is mostly holes
	Takes int64 // bytes of disk, less what is shared with the project or with another archive
	// Joined means that it was begun when the file was shorter. It is right only if that has only grown.
	Joined bool
	Uncut  bool // it is the plain copy of a large file that was Busy
}

// Add fills slot with a clone of o, or else with a link to an equal file, a copy, or a list of
// pieces. It may fail with ErrTooLarge or ErrOutOfTime. Add and Link may be called concurrently.
func (p *PrivateCopy) Add(slot uint64, o *Original) (copied Copied, err error) {
	at := p.slotAt(slot)
	err = p.fill(slot, func() (err error) {
		copied, err = p.clone(at.plain, o)
		switch {
		case !errors.Is(err, ErrTooLarge):
		case o.Size < Large:
			copied, err = p.addWhole(at.plain, o)
		case o.Busy && o.Stored < o.Limit/2: // its pieces will need room too
			copied = Copied{Takes: min(o.Size, o.Stored), Uncut: true}
			_, err = cloneOrCopy(at.plain, o.File, o.Size, o.Limit, 0, p.finishCopy)
		case o.Limit != CloneOnly && p.archive.lists.store != nil:
			copied, err = p.addPieces(at.list, o)
		}
		return err
	})
	if err == nil && o.Size < Large {
		p.Offer(nil, slot, copied.Sum)
	}
	return copied, err
}

// Link fills slot with a hard link to the file at from.
func (p *PrivateCopy) Link(slot uint64, from Location) error {
	return p.fill(slot, func() error { return from.Link(p.slotAt(slot).plain) })
}

// SumOf returns the checksum of the first size bytes of the plain file in slot, as Copied has it.
func (p *PrivateCopy) SumOf(slot uint64, size int64, deadline time.Time) Sum {
	sum, _ := sumInTime(p.slotAt(slot).plain, size, deadline) // it is then checked by its mtime
	return sum
}

func sumInTime(at Location, size int64, deadline time.Time) (Sum, error) {
	const quick = 64 << 20 // a longer read could use up the time that other files need for their copies
	file, err := at.Open()
	if err != nil {
		return Sum{}, err
	}
	defer file.Close()
	if info, err := sys.Stat(int(file.Fd()), ""); err != nil || mostlyHoles(&info) || size > quick && !deadline.IsZero() {
		return Sum{}, err
	}
	sum, err := sumOf(file, size, deadline)
	if errors.Is(err, ErrOutOfTime) {
		return Sum{}, nil
	}
	return sum, err
}

// InTime reports whether so many bytes stand a chance of being read before deadline, unless that is zero.
func InTime(bytes int64, deadline time.Time) bool {
	const fastDisk = 1 << 30 // bytes a second
	return bytes < Large || deadline.IsZero() || float64(bytes) < time.Until(deadline).Seconds()*fastDisk
}

func (p *PrivateCopy) fill(slot uint64, create func() error) error {
	err := create()
	if errors.Is(err, syscall.EEXIST) && p.slotAt(slot).plain.removeTree() == nil { // left by an earlier try
		err = create()
	}
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.added = append(p.added, slot)
	}
	return err
}

// clone makes at a clone of o. It fails with ErrTooLarge if the disk will not.
func (p *PrivateCopy) clone(at Location, o *Original) (Copied, error) {
	const tries = 8 // a disk with clones still refuses some files
	if o.Size == 0 || p.refused.Load() >= tries && o.Size < Large {
		return Copied{}, ErrTooLarge
	}
	if _, err := cloneOrCopy(at, o.File, o.Size, CloneOnly, 0, p.finishCopy); err != nil {
		p.refused.Add(1)
		// An empty file that is left from the try would hide a list.
		return Copied{}, cmp.Or(p.archive.withReserve(at.removeTree), err)
	}
	p.refused.Store(0)
	sum, err := sumInTime(at, o.Size, o.Deadline)
	if err != nil {
		return Copied{}, errors.Join(err, at.Remove())
	}
	return Copied{Sum: sum}, nil
}

func (p *PrivateCopy) finishCopy(file *os.File) error {
	p.archive.giveToOwner(int(file.Fd()))
	// Here, and not in Commit, so that a slow flush counts against the caller's deadline.
	return p.archive.attempt("copy: flush", func() error { return sys.Flush(file) })
}

var smallFiles = sync.Pool{New: func() any { return new([]byte) }}

// addWhole makes at a link to an equal file, or else a copy of the small file o.
func (p *PrivateCopy) addWhole(at Location, o *Original) (Copied, error) {
	buffer := smallFiles.Get().(*[]byte)
	defer smallFiles.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], int(o.Size))
	data := (*buffer)[:o.Size]
	if _, err := io.ReadFull(io.NewSectionReader(o.File, 0, o.Size), data); err != nil {
		return Copied{}, err
	}
	copied := Copied{Sum: sha256.Sum256(data), Takes: min(o.Size, o.Stored)}
	switch linked, borrowed := p.linkTwin(at, o.Path, data, copied.Sum); {
	case borrowed:
		return Copied{Sum: copied.Sum}, nil
	case linked:
		return copied, nil
	case copied.Takes > o.Limit:
		return Copied{}, ErrTooLarge
	}
	return copied, at.Make(&Meta{Mode: typeRegular}, func(file *os.File) (err error) {
		if o.Stored < o.Size {
			err = writeWithHoles(file, data)
		} else {
			_, err = file.Write(data)
		}
		return errors.Join(err, p.finishCopy(file))
	})
}

func writeWithHoles(file *os.File, data []byte) error {
	var zeros [4096]byte
	offset := int64(0)
	for block := range slices.Chunk(data, len(zeros)) {
		if !bytes.Equal(block, zeros[:len(block)]) {
			if _, err := file.WriteAt(block, offset); err != nil {
				return err
			}
		}
		offset += int64(len(block))
	}
	return file.Truncate(offset)
}
