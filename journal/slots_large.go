package journal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal/internal/pieces"
)

// begunFormat names the list of as much of a file as there was time for: by its inode, size and stamp.
const begunFormat = begunPrefix + "%x-%x-%s"

// begun is what earlier tries have left of a file's copy.
type begun struct {
	list   pieces.List // to go on from
	joined bool        // as in Copied
	names  []string    // of all the file's lists
}

func (p *PrivateCopy) begunOf(o *Original) (b begun) {
	if list, _, err := p.archive.readList(p.slotAt(o.Shorter).list); err == nil && len(list) > 0 && list.Size() < o.Size {
		b.list, b.joined = list[:len(list)-1], true // the end of the file made the last cut
	}
	names, _ := p.archive.listNames() // then it starts afresh
	for _, name := range names {
		var inode uint64
		var size int64
		var stamp string
		if _, err := fmt.Sscanf(name, begunFormat, &inode, &size, &stamp); err != nil || inode != o.Inode {
			continue
		}
		b.names = append(b.names, name)
		stamp, joined := strings.CutSuffix(stamp, joinedMark)
		same, longer := size == o.Size && stamp == o.Stamp, o.MayGrow && size < o.Size
		if !same && !longer {
			continue
		}
		if list, _, err := p.archive.readList(p.archive.listAt(name)); err == nil && list.Size() <= size && len(list) > len(b.list) {
			b.list, b.joined = list, joined || longer
		}
	}
	return b
}

// joinedMark ends the name of an unfinished list that is itself joined.
const joinedMark = "+"

// addPieces makes at the list of the large file o.
func (p *PrivateCopy) addPieces(at Location, o *Original) (copied Copied, err error) {
	a, earlier := p.archive, p.begunOf(o)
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
	for _, old := range earlier.names {
		if old != name && a.listAt(old).Remove() == nil {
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
		if !seen[piece] {
			seen[piece], copied.Takes = true, copied.Takes+a.lists.store.Takes(piece)
		}
	}
	copied.Joined = earlier.joined
	return copied, nil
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

// Tidy frees, if there is time, the pieces that checkpoints have left unused. It waits until they are
// complete, since a copy that is still to be made may find its pieces among those.
func (p *PrivateCopy) Tidy(deadline time.Time, complete bool) error {
	if !complete {
		return nil
	}
	names, err := p.archive.listNames()
	stale := slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, begunPrefix) })
	if err != nil || !p.untidy.Swap(false) && !stale {
		return err
	}
	return p.archive.collectBefore(deadline, stale)
}
