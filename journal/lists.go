package journal

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/pieces"
	"github.com/keepfs/keepfs/journal/internal/sys"
)

// A list in lists/ is named by the number of the entry whose version it is, or with one of these.
const (
	slotPrefix  = "copy-"  // and a slot of the private copy
	begunPrefix = "begun-" // and a file's stamp: as much of it as there was time for
)

// lists is the folder of lists, and the pieces that they name.
type lists struct {
	dir, piecesDir int
	store          *pieces.Store // nil while the archive has format 1

	mu sync.Mutex // guards the rest, and the position of dir
	// The version that was opened last, since a long one is read in many calls.
	lastEntry  uint64
	lastCtime  time.Time
	lastLayout *pieces.Layout
}

func (a *Archive) listAt(name string) Location { return Location{a.lists.dir, name} }

func (a *Archive) keptListAt(id uint64) Location { return a.listAt(strconv.FormatUint(id, 10)) }

func (a *Archive) listNames() ([]string, error) {
	if a.lists.store == nil {
		return nil, nil
	}
	a.lists.mu.Lock()
	defer a.lists.mu.Unlock()
	return listFolder(a.lists.dir)
}

// readList returns the list at at, and its checksum. With pieces.ErrDamaged it has the lines that are sound.
func (a *Archive) readList(at Location) (pieces.List, Sum, error) {
	if a.lists.store == nil {
		return nil, Sum{}, syscall.ENOENT
	}
	file, err := at.Open()
	if err != nil {
		return nil, Sum{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, Sum{}, err
	}
	list, err := pieces.Parse(text)
	return list, sha256.Sum256(text), err
}

// openKeptList opens the version of entry id, if it is a list.
func (a *Archive) openKeptList(id uint64) (Content, error) {
	l, at := &a.lists, a.keptListAt(id)
	if l.store == nil {
		return nil, syscall.ENOENT
	}
	info, err := at.stat()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lastEntry != id || !l.lastCtime.Equal(info.Ctime) {
		list, _, err := a.readList(at)
		if err != nil {
			return nil, err
		}
		l.lastEntry, l.lastCtime, l.lastLayout = id, info.Ctime, list.Layout()
	}
	return l.store.Open(l.lastLayout), nil
}

// draftList syncs the pieces of list, and then writes it into the scratch folder.
func (a *Archive) draftList(list pieces.List) (draft, Sum, error) {
	text, d := list.Text(), draft{Location{a.scratch, "list-" + rand.Text()}}
	err := a.attempt("pieces: sync", a.lists.store.Sync)
	if err == nil {
		err = a.attempt("pieces: list", func() error {
			return d.Make(&Meta{Mode: typeRegular}, func(file *os.File) error {
				a.giveToOwner(int(file.Fd()))
				_, err := file.Write(text)
				return errors.Join(err, sys.OrderData(file))
			})
		})
	}
	if err != nil {
		d.discard()
		return draft{}, Sum{}, err
	}
	return d, sha256.Sum256(text), nil
}

// writeList makes list durable, and then names it at.
func (a *Archive) writeList(at Location, list pieces.List) (Sum, error) {
	d, sum, err := a.draftList(list)
	if err == nil {
		err = d.replace(at)
	}
	d.discard()
	return sum, err
}

// collect removes the pieces that no list names. With purge, unfinished copies go too, since they may
// be of a secret.
func (a *Archive) collect(purge bool) error { return a.collectBefore(time.Time{}, purge) }

// collectBefore is collect, but leaves it to the next one if deadline comes first.
func (a *Archive) collectBefore(deadline time.Time, purge bool) error {
	if a.lists.store == nil || a.readOnly {
		return nil
	}
	err := a.attempt("pieces: collect", func() error {
		if err := a.removeSpentLists(purge); err != nil {
			return err
		}
		return a.lists.store.Collect(func(keep func(pieces.List)) error {
			return a.eachList(deadline, func(_ string, list pieces.List) { keep(list) })
		})
	})
	if errors.Is(err, ErrOutOfTime) {
		return nil
	}
	return err
}

// removeSpentLists removes the lists of a private copy that is gone and, with begun, the unfinished ones.
func (a *Archive) removeSpentLists(begun bool) error {
	names, err := a.listNames()
	noCopy := !a.hasPrivateCopy()
	for _, name := range names {
		isBegun := strings.HasPrefix(name, begunPrefix)
		ofCopy := isBegun || strings.HasPrefix(name, slotPrefix)
		if isBegun && begun || ofCopy && noCopy {
			err = errors.Join(err, a.listAt(name).removeTree())
		}
	}
	return err
}

// eachList visits what is sound of each list. Unless deadline is zero, it fails then with ErrOutOfTime.
func (a *Archive) eachList(deadline time.Time, visit func(name string, list pieces.List)) error {
	names, err := a.listNames()
	for _, name := range names {
		if isPast(deadline) {
			return ErrOutOfTime
		}
		list, _, err := a.readList(a.listAt(name))
		if err != nil && !errors.Is(err, pieces.ErrDamaged) && !errors.Is(err, syscall.ENOENT) {
			return err
		}
		visit(name, list)
	}
	return err
}

func isPast(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }
