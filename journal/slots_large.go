package journal

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal/internal/pieces"
)

// begunFormat names the list of as much of a file as there was time for: by its inode, size and stamp.
const begunFormat = begunPrefix + "%x-%x-%s"

// begun is a list of the beginning of a file, which an earlier try or checkpoint has left.
type begun struct {
	name   string
	list   pieces.List
	joined bool // as in Copied
}

func parseBegun(name string) (inode uint64, size int64, stamp string, ok bool) {
	_, err := fmt.Sscanf(name, begunFormat, &inode, &size, &stamp)
	return inode, size, stamp, err == nil
}

// begunOf returns the list from which o's copy can go on, if any, and all of its unfinished lists.
func (p *PrivateCopy) begunOf(o *Original) (best begun, all []begun) {
	consider := func(b begun) {
		// There may be no time to check all of a joined copy, and most edits show in a sample.
		if len(b.list) > len(best.list) && (!b.joined || b.list.Resembles(o.File)) {
			best = b
		}
	}
	if list, _, err := p.archive.readList(p.slotAt(o.Shorter).list); err == nil && len(list) > 0 && list.Size() < o.Size {
		consider(begun{list: list[:len(list)-1], joined: true}) // the end of the file made the last cut
	}
	names, _ := p.archive.listNames() // then it starts afresh
	for _, name := range names {
		inode, size, stamp, ok := parseBegun(name)
		if !ok || inode != o.Inode {
			continue
		}
		list, _, err := p.archive.readList(p.archive.listAt(name))
		stamp, joined := strings.CutSuffix(stamp, joinedMark)
		same, longer := size == o.Size && stamp == o.Stamp, o.MayGrow && size < o.Size
		b := begun{name, list, joined || longer}
		if all = append(all, b); err == nil && list.Size() <= size && (same || longer) {
			consider(b)
		}
	}
	return best, all
}

// joinedMark ends the name of an unfinished list that is itself joined.
const joinedMark = "+"

// addPieces makes at the list of the large file o.
func (p *PrivateCopy) addPieces(at Location, o *Original) (copied Copied, err error) {
	a := p.archive
	earlier, unfinished := p.begunOf(o)
	cut := a.lists.store.Begin(earlier.list)
	cut.Lenders = p.lenders
	err = cut.Run(o.File, o.Size, o.Limit, o.Deadline)
	list, name := cut.List(), ""
	if errors.Is(err, ErrOutOfTime) {
		if name = fmt.Sprintf(begunFormat, o.Inode, o.Size, o.Stamp); earlier.joined {
			name += joinedMark
		}
		if _, writeErr := a.writeList(a.listAt(name), list); writeErr != nil {
			err = writeErr
		}
	} else if err == nil {
		copied.Sum, err = a.writeList(at, list)
	}
	cut.Close()
	for _, old := range unfinished {
		// A try that got further has pieces that this one has yet to come to.
		ahead := errors.Is(err, ErrOutOfTime) && old.list.Size() > list.Size()
		if old.name != name && !ahead && a.listAt(old.name).Remove() == nil && old.name != earlier.name {
			p.untidy.Store(true)
		}
	}
	switch {
	case errors.Is(err, ErrOutOfTime):
		p.advanced.CompareAndSwap(false, len(list) > len(earlier.list))
		return Copied{}, err
	case err != nil: // the next file may need the room
		return Copied{}, errors.Join(err, a.collect(false))
	}
	seen := map[pieces.Piece]bool{}
	for _, piece := range list {
		if bytes, archives := a.lists.store.Takes(piece); archives == 1 && !seen[piece] { // else its lender counts it
			seen[piece], copied.Takes = true, copied.Takes+bytes
		}
	}
	copied.Joined = earlier.joined
	return copied, nil
}

// Cut fills the slot to with the pieces of the Uncut copy in from, and then discards that.
func (p *PrivateCopy) Cut(from, to uint64, deadline time.Time) (Copied, error) {
	at := p.slotAt(from).plain
	file, err := at.Open()
	if err != nil {
		return Copied{}, err
	}
	var copied Copied
	info, err := at.stat()
	if err == nil {
		copied, err = p.Add(to, &Original{File: file, Size: info.Size, Limit: p.archive.Room(Large), Deadline: deadline, Inode: info.Inode, Stamp: "copy"})
	}
	if file.Close(); err == nil { // Windows removes no open file
		p.Discard(from)
	}
	return copied, err
}

// InPieces reports whether slot has a list.
func (p *PrivateCopy) InPieces(slot uint64) bool { return p.slotAt(slot).list.exists() }

// Sound reports whether the pieces in slot look whole. Unless deadline is zero, it fails then with ErrOutOfTime.
func (p *PrivateCopy) Sound(slot uint64, deadline time.Time) (bool, error) {
	list, _, err := p.archive.readList(p.slotAt(slot).list)
	if err != nil {
		return false, err
	}
	return p.archive.lists.store.Sealed(list, deadline)
}

// Advanced reports whether Add has got further with a large file, though not to its end.
func (p *PrivateCopy) Advanced() bool { return p.advanced.Load() }

// Tidy gives up the unfinished copies of all files but those with the inodes in waiting, and frees the
// pieces that checkpoints have left unused. If deadline comes first, that is left to the next collection.
func (p *PrivateCopy) Tidy(deadline time.Time, waiting map[uint64]bool) error {
	a := p.archive
	names, err := a.listNames()
	for _, name := range names {
		if inode, _, _, ok := parseBegun(name); ok && !waiting[inode] && a.listAt(name).Remove() == nil {
			p.untidy.Store(true)
		}
	}
	if err != nil || !p.untidy.Swap(false) {
		return err
	}
	return a.collectBefore(deadline, false)
}
