package journal

import (
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/keepfs/keepfs/journal/internal/pieces"
	"github.com/keepfs/keepfs/journal/internal/sys"
)

// usage is what the versions really take. Each has bytes of its own, and shares in parts: pieces,
// linked files, and the stretches that clones have in common. A part is freed with its last version.
// What the private copy or the project holds too is no part, since it would stay. Archives that have
// one piece count equal shares of it: if each left it to the others, no limit would ever free it.
type usage struct {
	bytes  int64
	parts  []int64
	claims map[uint64]claim // by entry, unless it takes just what its entry says
}

type claim struct {
	own    int64
	shares []uint32
}

// of returns the bytes that e's version alone takes, with its record, and the indexes of its parts.
func (u *usage) of(e *Entry) (own int64, shares []uint32) {
	if c, found := u.claims[e.ID]; found {
		return c.own + recordCost, c.shares
	}
	return e.cost(), nil
}

// spare notes that e's version stays, so that no other frees the parts in which it shares.
func (u *usage) spare(e *Entry) {
	for _, part := range u.claims[e.ID].shares {
		u.parts[part] = 0
	}
}

func (u *usage) addPart(bytes int64) uint32 {
	u.parts, u.bytes = append(u.parts, bytes), u.bytes+bytes
	return uint32(len(u.parts) - 1)
}

// measuring is a usage in the making.
type measuring struct {
	usage
	archive *Archive
	linked  map[uint64]*linkedFile  // by inode
	cloned  map[uint64][]sys.Extent // by entry
	live    map[string][]sys.Extent // by path: what the project's file shares with a clone
}

type linkedFile struct {
	info    sys.Info
	entries []uint64
}

// measure looks at every version's file.
func (a *Archive) measure(tx indexTx) (*usage, error) {
	m := &measuring{
		usage: usage{claims: map[uint64]claim{}}, archive: a,
		linked: map[uint64]*linkedFile{}, cloned: map[uint64][]sys.Extent{}, live: map[string][]sys.Extent{},
	}
	if err := m.measureLists(); err != nil {
		return nil, err
	}
	err := tx.eachEntry(0, func(e *Entry) bool {
		if e.Has(Kept) {
			m.measureFile(e)
			own, _ := m.of(e)
			m.bytes += own
		}
		return true
	})
	m.shareLinks()
	m.shareClones()
	return &m.usage, err
}

func (m *measuring) measureLists() error {
	a, held, parts := m.archive, map[pieces.Piece]bool{}, map[pieces.Piece]uint32{}
	var numbered []pieces.Piece
	err := a.eachList(time.Time{}, func(name string, list pieces.List) {
		id, err := strconv.ParseUint(name, 10, 64)
		if err != nil {
			for _, p := range list {
				held[p] = true
			}
			return
		}
		info, _ := a.listAt(name).stat() // one that has just gone takes nothing
		c := claim{own: info.Stored}
		for _, p := range list {
			part, known := parts[p]
			if !known {
				part, numbered = uint32(len(numbered)), append(numbered, p)
				parts[p] = part
			}
			c.shares = append(c.shares, part)
		}
		slices.Sort(c.shares)
		c.shares = slices.Compact(c.shares)
		m.claims[id] = c
	})
	for _, p := range numbered {
		bytes, archives := int64(0), int64(1)
		if !held[p] {
			bytes, archives = a.lists.store.Takes(p)
		}
		m.addPart(bytes / archives)
	}
	return err
}

func (m *measuring) measureFile(e *Entry) {
	at := m.archive.keptAt(e.ID)
	if _, isList := m.claims[e.ID]; isList || e.Stored == 0 {
		return
	}
	info, err := at.stat()
	switch {
	case err != nil:
	case info.Links > 1:
		if m.linked[info.Inode] == nil {
			m.linked[info.Inode] = &linkedFile{info: info}
		}
		m.linked[info.Inode].entries = append(m.linked[info.Inode].entries, e.ID)
		m.claims[e.ID] = claim{}
	case e.Size >= Large:
		shared := sharedBy(at.Reopen(os.O_RDONLY))
		own := info.Stored
		for _, extent := range shared {
			own -= extent.End - extent.Start
		}
		m.claims[e.ID] = claim{own: max(own, 0)}
		if len(shared) == 0 {
			return
		}
		m.cloned[e.ID] = shared
		if _, known := m.live[e.Home()]; !known {
			m.live[e.Home()] = sharedBy(m.archive.openLive(e.Home()))
		}
	}
}

func sharedBy(file *os.File, err error) []sys.Extent {
	if err != nil {
		return nil
	}
	defer file.Close()
	return sys.Shared(file)
}

func (m *measuring) shareLinks() {
	for _, file := range m.linked {
		if uint64(len(file.entries)) < file.info.Links {
			continue
		}
		shares := []uint32{m.addPart(file.info.Stored)}
		for _, id := range file.entries {
			m.claims[id] = claim{shares: shares}
		}
	}
}

// shareClones cuts the disk at both ends of every shared stretch, and makes a part of each slice.
func (m *measuring) shareClones() {
	var cuts []int64
	addCuts := func(extents []sys.Extent) {
		for _, extent := range extents {
			cuts = append(cuts, extent.Start, extent.End)
		}
	}
	for _, extents := range m.cloned {
		addCuts(extents)
	}
	for _, extents := range m.live {
		addCuts(extents)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	eachSlice := func(extents []sys.Extent, visit func(slice int)) {
		for _, extent := range extents {
			for i, _ := slices.BinarySearch(cuts, extent.Start); cuts[i] < extent.End; i++ {
				visit(i)
			}
		}
	}
	held, parts := make([]bool, len(cuts)), map[int]uint32{}
	for _, extents := range m.live {
		eachSlice(extents, func(slice int) { held[slice] = true })
	}
	for id, extents := range m.cloned {
		c := m.claims[id]
		eachSlice(extents, func(slice int) {
			if held[slice] {
				return
			}
			if _, known := parts[slice]; !known {
				parts[slice] = m.addPart(cuts[slice+1] - cuts[slice])
			}
			c.shares = append(c.shares, parts[slice])
		})
		slices.Sort(c.shares)
		c.shares = slices.Compact(c.shares)
		m.claims[id] = c
	}
}

// Usage returns the bytes of disk that the versions really take, beyond the private copy. It looks at
// every one, and corrects the quick estimate of Overview and Pressure.
func (a *Archive) Usage() (bytes int64, err error) {
	if a.unused() {
		return 0, nil
	}
	var sum summary
	err = a.view(func(tx indexTx) error {
		u, err := a.measure(tx)
		if err == nil {
			bytes = u.bytes
			sum, err = tx.summary()
		}
		return err
	})
	if err == nil && !a.readOnly {
		a.noteUsage(sum, bytes)
	}
	return bytes, err
}

// noteUsage records that the versions which sum counts really take bytes.
func (a *Archive) noteUsage(sum summary, bytes int64) {
	if saved := max(sum.Stored-bytes, 0); saved != sum.Saved {
		_ = a.note(record{Measured: &measured{saved}}) // without it, they are measured again
	}
}
