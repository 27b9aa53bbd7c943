package journal

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// Equal plain files are stored once, by hard links. The file that gets another name is read first,
// so that no damage is built on, and nothing may be able to write it.

// earlierEqual returns one of the last few versions of path that has the checksum sum, or nil.
func (a *Archive) earlierEqual(path, sum string) (found *Entry) {
	const few = 16
	if a.unused() {
		return nil
	}
	_ = a.view(func(tx indexTx) error { // without one, the bytes are only stored again
		var numbers []uint64
		tx.eachPath(path[:min(len(path), maxPathKey)]+"\x00", func(_ []byte, id uint64) { numbers = append(numbers, id) })
		for _, id := range slices.Backward(numbers[max(len(numbers)-few, 0):]) {
			if e, _, err := tx.entry(id); err != nil || e.Sum == sum && !e.Has(Shared) {
				found = &e
				return err
			}
		}
		return nil
	})
	return found
}

// linkIfEqual gives the file at twin the name to as well, if equal accepts it. origin is the inode
// that its bytes had in the project: a program may still have that very file open.
func linkIfEqual(twin, to Location, size int64, origin uint64, equal func(*os.File) bool) bool {
	file, err := twin.Open()
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := sys.Stat(int(file.Fd()), "")
	writable := err == nil && info.Inode == origin && !sys.Unopened(file)
	if err != nil || writable || info.Mode&typeMask != typeRegular || info.Size != size || !equal(file) || twin.Link(to) != nil {
		return false
	}
	// Another process may have given the name to another file meanwhile.
	if linked, err := to.stat(); err != nil || linked.Inode != info.Inode {
		_ = to.Remove() // whoever makes it anew finds out
		return false
	}
	return true
}

// share swaps e's version, which is open as file, for a link to that of twin. The caller holds a.careMu.
func (a *Archive) share(e, twin *Entry, file *os.File) bool {
	const patience = 10 * time.Second
	info, err := sys.Stat(int(file.Fd()), "")
	if err != nil || info.Links > 1 || info.Size != e.Size || a.lists.store == nil || a.Sync() != nil {
		return false
	}
	d := draft{Location{a.scratch, "link-" + rand.Text()}}
	defer d.discard()
	linked := linkIfEqual(a.keptAt(twin.ID), d.Location, e.Size, twin.Inode, func(other *os.File) bool {
		same, _ := SameStart(file, other, e.Size, time.Now().Add(patience))
		return same
	})
	a.mu.Lock() // against Freeze
	defer a.mu.Unlock()
	return linked && d.replace(a.keptAt(e.ID)) == nil
}

// twin is a slot that may have some bytes: of this private copy if neighbour is nil.
type twin struct {
	neighbour *Neighbour
	slot      uint64
}

// short stands in for s where there are many, and the bytes are compared anyway.
func (s Sum) short() uint64 { return binary.LittleEndian.Uint64(s[:]) }

// Offer tells p that a slot has a copy, not a link, with the checksum sum. It is p's own, or else neighbour's.
func (p *PrivateCopy) Offer(neighbour *Neighbour, slot uint64, sum Sum) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.twins == nil {
		p.twins = map[uint64]twin{}
	}
	if _, known := p.twins[sum.short()]; !known || neighbour == nil {
		p.twins[sum.short()] = twin{neighbour, slot}
	}
}

// linkTwin makes at a link to a stored file with the bytes data of the file at path, if there is one.
// borrowed means that it is a neighbour's.
func (p *PrivateCopy) linkTwin(at Location, path string, data []byte, sum Sum) (linked, borrowed bool) {
	a, size := p.archive, int64(len(data))
	if size == 0 || a.lists.store == nil {
		return false, false
	}
	equal := func(file *os.File) bool {
		same, _ := SameStart(bytes.NewReader(data), file, size, time.Time{})
		return same
	}
	p.mu.Lock()
	offered, known := p.twins[sum.short()]
	p.mu.Unlock()
	if known {
		from := Location{p.dir, strconv.FormatUint(offered.slot, 10)}
		if offered.neighbour != nil {
			from.Dir = offered.neighbour.dir
		}
		if linkIfEqual(from, at, size, 0, equal) {
			return true, offered.neighbour != nil
		}
	}
	e := a.earlierEqual(path, sum.String())
	return e != nil && linkIfEqual(a.keptAt(e.ID), at, size, e.Inode, equal), false
}

// Neighbour is the private copy of another project, such as another work tree of one repository,
// whose archive is in the same folder. It is read without its lock.
type Neighbour struct {
	dir, pieces int
	taken       time.Time
}

// Manifest returns where the neighbour's manifest is.
func (n *Neighbour) Manifest() Location { return Location{n.dir, manifestName} }

func (n *Neighbour) close() {
	closeFolder(&n.dir)
	closeFolder(&n.pieces)
}

// Neighbours returns the few whose checkpoints are the latest, the latest first. p closes them.
func (p *PrivateCopy) Neighbours() []*Neighbour {
	const few = 16
	a := p.archive
	if a.outside == "" || p.neighbours != nil {
		return p.neighbours
	}
	folders, _ := os.ReadDir(filepath.Dir(a.outside)) // without any, equal files are only stored again
	for _, folder := range folders {
		if folder.Name() == a.name {
			continue
		}
		n, err := openNeighbour(a.parent, folder.Name())
		if err != nil {
			n, err = openNeighbour(a.parent, folder.Name()+"/"+gitName)
		}
		if err != nil {
			continue
		}
		i, _ := slices.BinarySearchFunc(p.neighbours, n, func(one, other *Neighbour) int { return other.taken.Compare(one.taken) })
		if p.neighbours = slices.Insert(p.neighbours, i, n); len(p.neighbours) > few {
			p.neighbours[few].close()
			p.neighbours = p.neighbours[:few]
		}
	}
	return p.neighbours
}

func openNeighbour(parent int, folder string) (*Neighbour, error) {
	// An earlier release, which knows of no links, might move a linked file into its project.
	if head, err := readSmall(parent, folder+"/"+formatName, 64); head != formatLine {
		return nil, errors.Join(err, ErrNoArchive)
	}
	n := &Neighbour{dir: noFolder, pieces: noFolder}
	dir, err := OpenBeneath(parent, folder+"/"+currentName, sys.ForLookup)
	if err != nil {
		return nil, err
	}
	n.dir = dir
	info, err := n.Manifest().stat()
	if err != nil {
		n.close()
		return nil, err
	}
	if dir, err := OpenBeneath(parent, folder+"/"+piecesName, sys.ForLookup); err == nil {
		n.pieces = dir
	}
	n.taken = info.Mtime
	return n, nil
}

// BorrowFrom lets large copies link the pieces that neighbour has.
func (p *PrivateCopy) BorrowFrom(neighbour *Neighbour) {
	if neighbour.pieces != noFolder && !slices.Contains(p.lenders, neighbour.pieces) {
		p.lenders = append(p.lenders, neighbour.pieces)
	}
}
