package journal

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// index is an open bbolt file.
type index struct {
	db       *bolt.DB
	file     *os.File
	inMemory bool // the disk is full or read-only, or the file on it is being inspected
	wrecked  bool // bbolt panicked, and may still hold its own locks
	used     time.Time
	folded   int64 // its summary's Offset is at least this, which spares decoding that for every view
	whole    bool  // the file had all its pages when it was opened, so bbolt has mapped them all
	touched  int   // bytes, since the mapped pages were last released
}

// indexVersion goes up whenever the same log would fold into another index, as when a Tally gains
// a count. An index of another version is rebuilt, and is no damage.
const indexVersion = 3

// summary is what the index knows of the log as a whole.
type summary struct {
	start
	Version  int
	Offset   int64 // the log is folded up to here
	Entries  int
	Versions int    // kept files
	Orphans  int    // among those
	Stored   int64  // bytes of disk that they would take as whole, separate files
	Saved    int64  // of those, by pieces, links and clones, when that was last measured
	Hashed   uint64 // no entry up to this one awaits a checksum
	Mounted  bool
	Retained retained
	Newest   time.Time     // of all entries
	Setback  time.Duration // the most by which an entry is older than one before it
	Last     time.Time     // of the last entry
}

// Buckets. Values are checksummed lines, since bbolt returns flipped bytes unnoticed.
const (
	metaBucket     = "meta"     // "summary" -> summary
	entriesBucket  = "entries"  // number -> the entry's line
	pathsBucket    = "paths"    // path, NUL, entry number -> nothing
	eventsBucket   = "events"   // number -> Event with its Tally: see index_event.go
	sessionsBucket = "sessions" // sequence -> session
	runsBucket     = "runs"     // sequence -> Run
	marksBucket    = "marks"    // number -> Mark
)

func allBuckets() []string {
	return []string{metaBucket, entriesBucket, pathsBucket, eventsBucket, sessionsBucket, runsBucket, marksBucket}
}

// wreckPrefix names a damaged index in scratch/.
const wreckPrefix = "wreck-"

var errBadIndex = errors.New("the index is damaged")

// guarded turns bbolt's panics and faults on a damaged file into errBadIndex.
func (x *index) guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if problem := recover(); problem != nil {
			x.wrecked = true
			err = fmt.Errorf("%w: %v", errBadIndex, problem)
		}
	}()
	err = use()
	if errors.Is(err, errBadLine) {
		return fmt.Errorf("%w: %w", errBadIndex, err)
	}
	return err
}

// openIndex takes over file, and closes it on failure.
func openIndex(file *os.File, readOnly bool) (*index, error) {
	x := &index{file: file, used: time.Now()}
	err := x.guarded(func() (err error) {
		x.db, err = bolt.Open(file.Name(), 0o600, &bolt.Options{
			OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
			ReadOnly: readOnly, Timeout: time.Second, FreelistType: bolt.FreelistMapType,
		})
		if err != nil {
			return err
		}
		return x.db.View(func(tx *bolt.Tx) error {
			info, err := file.Stat()
			x.whole = err == nil && info.Size() >= tx.Size()
			return nil
		})
	})
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%w: %w", errBadIndex, err)
	}
	return x, nil
}

func openMemoryIndex() (*index, error) {
	file, err := sys.Nameless(indexName)
	if err != nil {
		return nil, err
	}
	x, err := openIndex(file, false)
	if err == nil {
		x.inMemory = true
	}
	return x, err
}

func (x *index) view(read func(indexTx) error) error {
	x.used = time.Now()
	return x.guarded(func() error {
		return x.db.View(func(tx *bolt.Tx) error { return read(indexTx{tx, x}) })
	})
}

func (x *index) summary() (sum summary, err error) {
	err = x.view(func(tx indexTx) error {
		sum, err = tx.summary()
		return err
	})
	return sum, err
}

func (x *index) close() {
	if x.wrecked {
		x.file.Close()
	} else {
		_ = x.db.Close() // every transaction was synced when it ended
	}
}

// adoptIndex opens the index on disk, if it is sound, and returns how far it has folded the log.
// With sealed, it must not have been written since it was last closed.
func (a *Archive) adoptIndex(sealed bool) int64 {
	flags := os.O_RDWR
	if a.readOnly {
		flags = os.O_RDONLY
	}
	file, err := a.openFile(indexName, flags)
	if err != nil {
		if sealed {
			a.distrust("the index was missing")
		}
		return 0
	}
	if info, err := file.Stat(); err != nil || sealed && info.ModTime().Nanosecond() != 0 {
		file.Close()
		a.distrust("the index was changed by something other than keepfs")
		return 0
	}
	x, err := openIndex(file, a.readOnly)
	if err != nil {
		a.distrust(err.Error())
		return 0
	}
	sum, err := x.summary()
	if err != nil {
		a.distrust(err.Error())
	}
	// A crash in a prune leaves the index of the log before.
	first, _, _ := newLogReader(a.log, 0, a.logEnd()).next()
	if err != nil || sum.Version != indexVersion || first.Start != nil && first.Start.Log != sum.Log {
		x.close()
		return 0
	}
	a.index = x
	return sum.Offset
}

// distrust notes that the index on disk must be rebuilt, and why.
func (a *Archive) distrust(why string) {
	a.distrusted = true
	a.findings = append(a.findings, why)
}

// closeIndex closes the index and seals it with an mtime of whole seconds. Any later write
// breaks that seal, which finds damage at rest without reading the file.
func (a *Archive) closeIndex() {
	a.indexMu.Lock()
	defer a.indexMu.Unlock()
	x := a.index
	if x == nil {
		return
	}
	a.dropIndex()
	at := Location{a.dir, indexName}
	if st, err := at.stat(); err == nil && !x.inMemory && !x.wrecked && st.Mtime.Nanosecond() != 0 {
		_ = at.SetMtime(time.Unix(st.Mtime.Unix(), 0)) // unsealed, it is only rebuilt
	}
}

func (a *Archive) dropIndex() {
	if a.index != nil {
		a.index.close()
		a.index = nil
	}
}

// view reads an index that holds the whole log. read is called again if the index turns out
// to be damaged, so it must start afresh each time.
func (a *Archive) view(read func(indexTx) error) error {
	a.indexMu.Lock()
	defer a.indexMu.Unlock()
	return a.viewLocked(read)
}

func (a *Archive) viewLocked(read func(indexTx) error) error {
	if a.index == nil && !a.distrusted {
		a.adoptIndex(false)
	}
	if a.index != nil {
		err := a.fold(a.index)
		if err == nil {
			err = a.index.view(read)
			if !errors.Is(err, errBadIndex) {
				return err
			}
		}
		if errors.Is(err, errBadIndex) {
			a.distrust(err.Error())
		}
	}
	if err := a.rebuildIndex(); err != nil {
		return fmt.Errorf("rebuild the archive's index: %w", err)
	}
	return a.index.view(read)
}

// rebuildIndex makes a new index from the log: on disk if it can, else in memory.
func (a *Archive) rebuildIndex() error {
	a.dropIndex()
	if !a.readOnly && (!a.inspect || !a.distrusted) && a.rebuildOnDisk() == nil {
		a.distrusted = false
		return nil
	}
	x, err := openMemoryIndex()
	if err != nil {
		return err
	}
	a.index = x
	return a.fold(x)
}

func (a *Archive) rebuildOnDisk() error {
	const draftName = indexName + ".new"
	draft := Location{a.dir, draftName}
	// The old one goes first: it is of no use, and a full disk needs its room.
	old := Location{a.dir, indexName}
	err := old.removeTree()
	if err != nil { // bbolt leaves a file mapped when it panics, which Windows will only rename
		err = old.RenameNew(Location{a.scratch, wreckPrefix + rand.Text()})
	}
	if err := errors.Join(err, draft.removeTree()); err != nil {
		return err
	}
	file, err := a.openFile(draftName, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	x, err := openIndex(file, false)
	if err != nil {
		return errors.Join(err, draft.removeTree())
	}
	x.db.NoSync, x.db.NoGrowSync = true, true
	err = a.fold(x)
	if err == nil {
		err = a.attempt("index: sync", x.db.Sync)
	}
	x.db.NoSync, x.db.NoGrowSync = false, false
	if err == nil {
		err = draft.replace(old)
	}
	if err != nil {
		x.close()
		return errors.Join(err, draft.removeTree())
	}
	a.index = x
	return nil
}

func (a *Archive) summary() (sum summary, err error) {
	err = a.view(func(tx indexTx) error {
		sum, err = tx.summary()
		return err
	})
	return sum, err
}
