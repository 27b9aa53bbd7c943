package journal

import (
	"errors"
	"math"
	"os"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/pieces"
	"github.com/keepfs/keepfs/journal/internal/sys"
)

// errNumberTaken means that an orphan has the number meant for a new entry.
var errNumberTaken = errors.New("entry number taken")

// takeIn moves the file at from into kept/.
func (a *Archive) takeIn(from Location, id uint64) error { return takeInAs(from, a.keptAt(id)) }

func takeInAs(from, to Location) error {
	err := from.RenameNew(to)
	if errors.Is(err, syscall.EEXIST) {
		return errNumberTaken
	}
	return err
}

// Record records changes that keep no file, and makes change, if any, with them.
func (a *Archive) Record(change func() error, entries ...*Entry) error {
	records := make([]record, len(entries))
	for i, e := range entries {
		records[i].Entry = e
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.commit(change, records...)
}

// Outgoing is a file that is about to lose its name.
type Outgoing struct {
	Entry *Entry
	at    Location
	copy  draft
}

// PrepareToKeep readies the file at at, which e describes, for Delete or Move. It may take as long as
// a copy: a rename alone would not freeze a file that has other links. Call Done afterwards.
func (a *Archive) PrepareToKeep(e *Entry, at Location, device uint64) (*Outgoing, error) {
	v := &Outgoing{Entry: e, at: at}
	// A new file's spare name holds nothing of its own. Git makes one for every object.
	if !e.IsRegular() || e.Has(Excluded) || e.Has(Fresh) && e.Links > 1 {
		return v, nil
	}
	e.Flags |= Kept
	elsewhere := a.apart || device != a.device // no rename can leave a btrfs subvolume either
	if e.Links <= 1 && !elsewhere {
		return v, nil
	}
	var err error
	v.copy, err = a.draftCopy(at, &e.Meta, NoLimit, elsewhere || !e.Has(Cache|Housekeeping))
	if !elsewhere && (noRoom(err) || errors.Is(err, syscall.EACCES)) {
		e.Flags |= Shared
		v.copy, err = draft{}, nil
	}
	return v, err
}

// Done frees what PrepareToKeep made ready.
func (v *Outgoing) Done() {
	if v != nil {
		v.copy.discard()
	}
}

// InArchive reports whether the file itself, and not a copy, goes to the archive.
func (v *Outgoing) InArchive() bool { return v.Entry.Has(Kept) && v.copy.Name == "" }

// Delete removes v from the project, keeping it.
func (a *Archive) Delete(v *Outgoing) error {
	e := v.Entry
	return a.Record(func() error {
		switch {
		case e.IsDir():
			return sys.Rmdir(v.at.Dir, v.at.Name)
		case v.InArchive():
			return a.takeIn(v.at, e.ID)
		}
		return a.displace(v, v.at.Remove)
	}, e)
}

// Move records moved, if not nil, and runs rename, keeping v, if not nil, which it replaces.
func (a *Archive) Move(moved *Entry, v *Outgoing, rename func() error) error {
	var entries []*Entry
	change := rename
	if v != nil {
		entries = append(entries, v.Entry)
		change = func() error { return a.displace(v, rename) }
	}
	if moved != nil {
		entries = append(entries, moved)
	}
	return a.Record(change, entries...)
}

// displace puts v into kept/, runs change, which takes v's name, and puts v back if that fails.
func (a *Archive) displace(v *Outgoing, change func() error) error {
	if !v.Entry.Has(Kept) {
		return change()
	}
	kept, origin := a.keptAt(v.Entry.ID), v.copy.Location
	// A link leaves no instant at which the name is missing. Other users' files cannot have one,
	// and on Windows it could not be taken back from a file that turns out to be open.
	if v.InArchive() && (!sys.OpenFilesMove || v.at.Link(kept) != nil) {
		origin = v.at
	}
	if origin.Name != "" {
		if err := a.takeIn(origin, v.Entry.ID); err != nil {
			return err
		}
	}
	err := a.step("keep: displaced")
	if err == nil && a.apart { // two disks do not write in one order
		err = errors.Join(sys.SyncData(a.log), sys.SyncFolder(a.kept))
	}
	if err == nil {
		err = change()
	}
	switch {
	case err == nil:
		return nil
	case origin.Name == "":
		return errors.Join(err, kept.Remove())
	}
	return errors.Join(err, kept.RenameNew(origin)) // failing that, it is adopted as an orphan
}

// Copy is a copy of a file that is about to be changed in place: a plain one, or a list of pieces.
type Copy struct {
	draft
	// Cost is the bytes that it has added to the disk.
	Cost int64
	cut  *pieces.Cut // of a list
	sum  Sum
}

// CopyOut copies the open file fd, which m describes, for KeepCopy. It fails with ErrTooLarge if
// that would add over limit bytes. Call Done afterwards.
func (a *Archive) CopyOut(fd int, m *Meta, limit int64) (Copy, error) {
	source, whole := Location{Dir: fd}, min(m.Size, m.Stored)
	if m.Size < Large || a.lists.store == nil {
		d, err := a.draftCopy(source, m, limit, true)
		return Copy{draft: d, Cost: whole}, err
	}
	d, err := a.draftCopy(source, m, CloneOnly, true)
	if !errors.Is(err, ErrTooLarge) || limit == CloneOnly {
		return Copy{draft: d}, err
	}
	if limit == NoLimit {
		limit = math.MaxInt64
	}
	// A program waits for this. Pieces are the quickest while nearly all are there already. Otherwise
	// a plain copy is, which the cutter takes afterwards.
	if whole <= limit {
		if c, err := a.cutOut(source, m.Size, max(whole/32, 1<<20)); err == nil {
			return c, nil
		}
		d, err = a.draftCopy(source, m, NoLimit, true)
		if !noRoom(err) {
			return Copy{draft: d, Cost: whole}, err
		}
	}
	c, err := a.cutOut(source, m.Size, limit)
	if err != nil {
		return Copy{}, errors.Join(err, a.collect(false))
	}
	return c, nil
}

func (a *Archive) cutOut(source Location, size, limit int64) (Copy, error) {
	from, err := source.Reopen(os.O_RDONLY)
	if err != nil {
		return Copy{}, err
	}
	defer from.Close()
	c := Copy{cut: a.lists.store.Begin(nil)}
	err = c.cut.Run(from, size, limit, time.Time{})
	if err == nil {
		c.draft, c.sum, err = a.draftList(c.cut.List())
	}
	if err != nil {
		c.Done()
		return Copy{}, err
	}
	c.Cost = c.cut.Added()
	return c, nil
}

// Done frees c, unless it has been kept.
func (c Copy) Done() {
	c.discard()
	if c.cut != nil {
		c.cut.Close()
	}
}

// KeepCopy records e with c as its version. After SyncKept, the original may be changed.
func (a *Archive) KeepCopy(e *Entry, c Copy) error {
	e.Flags, e.Sum = e.Flags|Kept, c.sum.String()
	return a.Record(func() error {
		switch at := a.versionAt(e.ID); {
		case c.cut == nil:
			return takeInAs(c.Location, at.plain)
		case at.plain.exists():
			return errNumberTaken
		default:
			return takeInAs(c.Location, at.list)
		}
	}, e)
}

// SyncKept makes the name that KeepCopy has given c durable.
func (a *Archive) SyncKept(c Copy) error {
	folder := a.kept
	if c.cut != nil {
		folder = a.lists.dir
	}
	return a.attempt("keep: sync", func() error { return sys.SyncFolder(folder) })
}

// CopyHead makes a new file like the open file fd, which m describes, with only its first size
// bytes, for Shorten. Call Done afterwards.
func (a *Archive) CopyHead(fd int, m Meta, size int64) (Copy, error) {
	if a.apart {
		return Copy{}, syscall.EXDEV
	}
	m.Size = size
	d, err := a.draftCopy(Location{Dir: fd}, &m, NoLimit, true)
	if err == nil {
		err = sys.Chown(d.Dir, d.Name, int(m.UID), int(m.GID))
	}
	if err == nil {
		m.Mtime = time.Now()
		err = d.SetMeta(&m)
	}
	return Copy{draft: d}, err
}

// Shorten cuts the file at at, which e describes, without copying what is cut: the file itself
// is kept, and head takes its name.
func (a *Archive) Shorten(e *Entry, at Location, head Copy) error {
	e.Flags |= Kept
	return a.Move(nil, &Outgoing{Entry: e, at: at}, func() error { return head.replace(at) })
}

// Freeze swaps the version kept for entry id, if it is the open file fd, for a copy, so that
// what is written to fd from now on does not change it.
func (a *Archive) Freeze(id uint64, fd int) error {
	open, err := Location{Dir: fd}.Info()
	if err != nil {
		return err
	}
	kept := a.keptAt(id)
	isOpen := func() bool {
		st, err := kept.stat()
		return err == nil && st.Inode == open.Inode && st.Device == open.Device
	}
	if !isOpen() {
		return nil
	}
	d, err := a.draftCopy(Location{Dir: fd}, &open.Meta, NoLimit, true)
	if err != nil {
		return err
	}
	defer d.discard()
	a.mu.Lock() // pruning removes files under it
	defer a.mu.Unlock()
	if !isOpen() {
		return nil
	}
	return d.replace(kept)
}

// removeKept really deletes the file that entry id keeps. Its pieces wait for collect. The caller holds a.careMu.
func (a *Archive) removeKept(id uint64) error {
	if a.cutter.entry == id {
		a.stopCutting()
	}
	if list := a.keptListAt(id); list.exists() {
		if err := list.Remove(); err != nil {
			return err
		}
	}
	at := a.keptAt(id)
	// Pinned, a large file is freed after the lock, which keeps Freeze from bringing it back.
	err := sys.Pin(at.Dir, at.Name, func(int, string) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		return at.removeTree()
	})
	if errors.Is(err, syscall.ENOENT) {
		return nil
	}
	return err
}
