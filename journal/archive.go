package journal

import (
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// ErrBusy means that another process has the archive open.
var ErrBusy = errors.New("another keepfs is using the archive")

// Options say how to open an archive.
type Options struct {
	// Create makes an archive if there is none. Close removes one that holds no entry.
	Create bool
	// Inspect leaves a damaged index on disk as it is, for Verify to report.
	Inspect bool
	// Outside is the archive's folder, if it is not in the project. It may be on another disk,
	// where every version costs a copy and a sync. Unless Create is set, the project may be gone.
	Outside string
}

// Archive is an open archive. Only one process at a time has it open; within that process it is
// safe for concurrent use.
type Archive struct {
	project   string
	root      int // the bare project folder, or noFolder
	parent    int // the folder that holds the archive's
	lockFile  int // the lock between processes, unless that is on root
	dir       int
	kept      int
	scratch   int
	lists     lists
	name      string // in parent
	outside   string // the archive's path, if it is not in the project
	apart     bool   // no rename leads from the project to the archive
	shielded  bool   // dir is one level down, where git passes it by
	unsettled bool   // a crash has not been cleared up yet, which the next Open must still see
	halfDone  error  // why a checkpoint's intent is left for the next Open, until which no other may begin
	created   bool
	owner     int
	device    uint64
	readOnly  bool
	inspect   bool
	// fault lets a test fail, or crash at, the durable step with a given label.
	fault func(label string) error

	// Lock order: careMu, indexMu, syncMu, mu.

	// careMu is held by what removes or relies on kept files: pruning, repair and staging.
	careMu      sync.Mutex
	hasher      hasher
	cutter      cutter
	staging     int // recoveries under way, during which nothing is pruned
	maintenance maintenance

	// indexMu guards these three.
	indexMu    sync.Mutex
	index      *index
	distrusted bool     // the index on disk is damaged
	findings   []string // damage met since Open

	marksMu    sync.Mutex // held while a mark gets its number, before all other locks
	markMoment func() (time.Time, error)

	// syncMu lets one Sync finish before the next returns. Replacing log takes all three locks.
	syncMu sync.Mutex
	log    *os.File

	// mu guards the rest, and is held from appending an entry until its change is made.
	mu         sync.Mutex
	logSize    int64
	line       []byte
	nextEntry  uint64
	nextEvent  uint64
	lastChange time.Time
	urgent     bool         // the log has paths of lost or renamed files that are not synced
	unsynced   []uint64     // kept files whose bytes may not be on the disk yet
	uncut      []Entry      // whose versions wait for the cutter
	placed     []placedFile // by the last recovery, for the checkpoint that ends it
	copies     lineCopies
	blank      bool // the log is known to have neither an entry nor a mark
	mounted    bool
	closed     bool
}

// Open opens the archive of the project folder dir, which must not be mounted yet, and finishes
// whatever a crash left half done.
func Open(dir string, options Options) (*Archive, error) {
	a := &Archive{
		project: dir, outside: options.Outside, inspect: options.Inspect,
		root: noFolder, parent: noFolder, lockFile: noFolder, dir: noFolder, kept: noFolder, scratch: noFolder,
		copies: lineCopies{dir: noFolder}, lists: lists{dir: noFolder, piecesDir: noFolder},
	}
	if err := a.open(options.Create); err != nil {
		a.release()
		return nil, err
	}
	return a, nil
}

func (a *Archive) open(create bool) (err error) {
	err = a.openRoot()
	gone := errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR)
	if err != nil && (!gone || create || a.outside == "") {
		return err
	}
	if !gone && (Location{a.root, ControlName}).exists() {
		return ErrBusy // mounted since the caller looked
	}
	names, err := a.openParent(create)
	if err != nil {
		return err
	}
	a.name, err = findArchive(a.parent, names)
	if errors.Is(err, ErrNoArchive) && create {
		a.created, err = createArchive(a.parent, names)
		if err == nil {
			a.name, err = findArchive(a.parent, names)
		}
	}
	if err != nil {
		return err
	}
	mode, err := a.lock()
	if err != nil {
		return err
	}
	a.unsettled = mode != modeAtRest
	if a.readOnly && create {
		return syscall.EROFS
	}
	if err := a.openParts(); err != nil {
		return err
	}
	a.noteDisks()
	if a.outside != "" {
		a.finishMove()
	}
	if err := a.catchUp(mode); err != nil {
		return err
	}
	a.unsettled = false
	return nil
}

// openPart opens one of the archive's folders: for listing, unless a read-only disk prevents that.
func (a *Archive) openPart(at Location) (int, error) {
	fd, err := openFolder(at)
	if errors.Is(err, syscall.EACCES) {
		return OpenBeneath(at.Dir, at.Name, sys.ForLookup)
	}
	return fd, err
}

func (a *Archive) openParts() (err error) {
	a.log, err = a.openFile(logName, os.O_RDWR|os.O_CREATE)
	// A sandbox may allow chmod and still forbid writing.
	if forbidden(err) {
		a.readOnly = true
		a.log, err = a.openFile(logName, os.O_RDONLY)
	}
	if err != nil {
		return err
	}
	a.kept, err = a.openOwnFolder(keptName)
	if err == nil {
		a.scratch, err = a.openOwnFolder(scratchName)
	}
	if err != nil {
		return err
	}
	return a.openLists()
}

// openOwnFolder opens one of the archive's folders, which it makes if need be, and marks it as in use.
func (a *Archive) openOwnFolder(name string) (fd int, err error) {
	at := Location{a.dir, name}
	if a.readOnly {
		fd, _ = a.openPart(at) // without it, each read fails
		return fd, nil
	}
	fd, err = noFolder, a.withReserve(at.mkdir)
	if err == nil || errors.Is(err, syscall.EEXIST) {
		fd, err = openFolder(at)
	}
	if err == nil {
		a.giveToOwner(fd)
		err = Location{Dir: fd}.Chmod(modeInUse)
	}
	if err != nil {
		return fd, &os.PathError{Op: "open", Path: a.name + "/" + name, Err: err}
	}
	return fd, nil
}

// Root returns the descriptor of the bare project folder. It is the archive's to close.
// While the folder is gone it is negative, and nothing exists beneath it.
func (a *Archive) Root() int { return a.root }

// Name returns the name of the archive's folder in the project's, or "" if it is outside.
func (a *Archive) Name() string {
	if a.outside != "" {
		return ""
	}
	return a.name
}

// Outside returns the path of the archive's folder, or "" if it is in the project.
func (a *Archive) Outside() string { return a.outside }

// Created reports whether Open made the archive.
func (a *Archive) Created() bool { return a.created }

// Reserves reports whether a file of this name in the project's folder would be taken for keepfs's own.
func (a *Archive) Reserves(name string) bool {
	return name == a.Name() || name == fallbackName || name == ControlName
}

// Mounted records that every change is seen from now until Close.
func (a *Archive) Mounted() error {
	// A stuck daemon is known by this lock, which an archive in the project has already.
	_ = sys.Lock(a.root)
	a.fillReserve(reserveInUse)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.mounted = true
	return a.commit(nil, record{Session: &session{Time: time.Now(), Mounted: true}})
}

// noteUnmount records that a mount ended then, and whether checkpoints have taken over.
func (a *Archive) noteUnmount(then time.Time) error {
	return a.note(record{Session: &session{Time: then, Checkpoints: a.hasPrivateCopy()}})
}

// Close makes everything durable and leaves the archive at rest, or removes it if it is empty.
func (a *Archive) Close() error { return a.close(a.shieldFromGit) } // the project may have become a repository

// close is Close, with last as its last step under the lock.
func (a *Archive) close(last func() error) error {
	a.careMu.Lock()
	defer a.careMu.Unlock()
	defer a.release()
	if a.readOnly {
		return nil
	}
	err := a.clearScratch()
	if a.mounted {
		err = errors.Join(err, a.noteUnmount(time.Now()))
	}
	if err == nil && a.empty() {
		return a.remove()
	}
	if !a.lastChange.IsZero() {
		err = errors.Join(err, a.lastCare(), a.Sync())
	}
	if a.lists.store != nil { // the next process builds on whatever pieces there are
		err = errors.Join(err, a.lists.store.Sync())
	}
	err = errors.Join(err, a.retireCopies())
	a.fillReserve(reserveAtRest)
	_, indexErr := a.summary()
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.closeIndex()
	return errors.Join(err, indexErr, last())
}

// lastCare cuts and checksums versions for a moment and, at the end of a mount, for longer while that
// frees room. The caller holds a.careMu.
func (a *Archive) lastCare() error {
	const moment, longest = 200 * time.Millisecond, 8 * time.Second
	end := time.Now().Add(longest)
	err := a.cutSome(end)
	if a.cutter.cut != nil {
		a.stopCutting()
		err = errors.Join(err, a.collect(false))
	}
	for again := err == nil; again; {
		shared := a.hasher.shared
		err = a.hashSome(time.Now().Add(moment))
		again = err == nil && a.mounted && a.hasher.shared > shared && !isPast(end)
	}
	return err
}

// unused reports whether the archive has never had an entry. Such a one is not worth an index,
// whose syncs would slow down a run that changes nothing.
func (a *Archive) unused() bool { return a.entryCount() == 1 }

// empty reports whether the archive holds no entry, no mark and no file.
func (a *Archive) empty() bool {
	if a.hasPrivateCopy() {
		return false
	}
	if !a.blank {
		sum, err := a.summary()
		marks, marksErr := a.Marks()
		if err != nil || marksErr != nil || sum.Entries > 0 || len(marks) > 0 {
			return false
		}
	}
	kept, err := listFolder(a.kept)
	lists, listsErr := a.listNames()
	return err == nil && listsErr == nil && len(kept)+len(lists) == 0
}

// remove deletes the archive's folder, under another name so that a crash leaves no half of one.
func (a *Archive) remove() error {
	a.closeParts()
	if !sys.OpenFilesMove {
		closeFolder(&a.lockFile) // whoever opens it next keeps the folder from moving
	}
	at, doomed := Location{a.parent, a.name}, Location{a.parent, ".keepfs-removed-" + rand.Text()}
	_ = at.Chmod(modeInUse) // macOS renames only a folder that is writable
	err := at.RenameNew(doomed)
	switch {
	case err == nil:
		return doomed.removeTree()
	case !sys.OpenFilesMove:
		return nil
	case noRoom(err):
		return at.removeTree()
	}
	return err
}

func (a *Archive) closeParts() {
	a.closeIndex()
	if a.log != nil {
		a.log.Close()
	}
	closeFolder(&a.copies.dir)
	if !sys.FoldersHaveModes && a.dir != noFolder && !a.unsettled {
		_ = Location{a.dir, inUseName}.Remove() // as below
	}
	for _, fd := range []*int{&a.kept, &a.scratch, &a.lists.dir, &a.lists.piecesDir, &a.dir} {
		if *fd != noFolder && !a.unsettled {
			_ = Location{Dir: *fd}.Chmod(modeAtRest) // failing only makes the next Open look for a crash
		}
		closeFolder(fd)
	}
}

func (a *Archive) release() {
	a.closeParts()
	a.unlock()
	for _, fd := range []*int{&a.lockFile, &a.parent, &a.root} {
		closeFolder(fd)
	}
}

// attempt runs a durable step, which a test can fail before it is taken, and after.
func (a *Archive) attempt(label string, take func() error) error {
	if a.fault == nil {
		return take()
	}
	if err := a.fault(label); err != nil {
		return err
	}
	return errors.Join(take(), a.fault(label+", taken"))
}

// step marks a point between durable steps, at which a test can fail.
func (a *Archive) step(label string) error {
	if a.fault == nil {
		return nil
	}
	return a.fault(label)
}
