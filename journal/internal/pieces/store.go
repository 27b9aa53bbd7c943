package pieces

import (
	"crypto/rand"
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// Store is a folder of pieces. It is safe for concurrent use.
type Store struct {
	dir  int
	give func(fd int)

	// Lock order: collectMu, syncMu, mu.

	// collectMu is held by Collect. No Cut ends meanwhile, so its pieces are seen there or in its list.
	collectMu sync.Mutex
	syncMu    sync.Mutex // lets one Sync finish before the next returns

	mu       sync.Mutex // guards the rest, and each Cut's list
	unsynced []string
	cuts     map[*Cut]bool
}

// NewStore returns the store in the folder dir, which is open for listing. give is told of each new file.
func NewStore(dir int, give func(fd int)) *Store {
	return &Store{dir: dir, give: give, cuts: map[*Cut]bool{}}
}

// write makes the file of p.
func (s *Store) write(p Piece, packed []byte) error {
	draft := "new-" + rand.Text()
	file, err := sys.Create(s.dir, draft)
	if err != nil {
		return err
	}
	s.give(int(file.Fd()))
	_, err = file.Write(packed)
	if err = errors.Join(err, sys.Flush(file), file.Close()); err == nil {
		err = s.install(draft, p)
	}
	if err != nil {
		_ = sys.Unlink(s.dir, draft) // else Collect does
	}
	return err
}

// borrow gives this store a hard link to the piece p of the store in the folder lender, if that is sound.
func (s *Store) borrow(lender int, p Piece, buffer []byte) bool {
	draft := "new-" + rand.Text()
	if _, err := load(lender, p, buffer); err != nil || sys.Link(lender, p.name(), s.dir, draft) != nil {
		return false
	}
	defer sys.Unlink(s.dir, draft) //nolint:errcheck // it is gone if all went well
	return s.install(draft, p) == nil
}

// install gives draft the name of p. It replaces a damaged file, but not one that another Cut has just synced.
func (s *Store) install(draft string, p Piece) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := sys.RenameNew(s.dir, draft, s.dir, p.name())
	if errors.Is(err, syscall.EEXIST) {
		if _, unsound := load(s.dir, p, make([]byte, maxFile)); unsound == nil {
			return sys.Unlink(s.dir, draft)
		}
		err = sys.Rename(s.dir, draft, s.dir, p.name())
	}
	if err == nil {
		s.unsynced = append(s.unsynced, p.name())
	}
	return err
}

// Sync makes every piece durable.
func (s *Store) Sync() error {
	s.syncMu.Lock()
	defer s.syncMu.Unlock()
	s.mu.Lock()
	names := s.unsynced
	s.unsynced = nil
	s.mu.Unlock()
	if len(names) == 0 {
		return nil
	}
	err := sys.SyncFlushed(s.dir, names)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unsynced = append(s.unsynced, names...)
	}
	return err
}

// Sealed reports whether each of list's pieces can be built on. Unless deadline is zero, it fails then with ErrOutOfTime.
func (s *Store) Sealed(list List, deadline time.Time) (bool, error) {
	buffer := make([]byte, maxFile)
	for _, p := range list {
		if isPast(deadline) {
			return false, ErrOutOfTime
		}
		if _, err := load(s.dir, p, buffer); err != nil {
			return false, nil //nolint:nilerr // that is the answer
		}
	}
	return true, nil
}

// Takes returns the bytes of disk that p takes, and how many stores have it.
func (s *Store) Takes(p Piece) (bytes, stores int64) {
	info, _ := sys.Stat(s.dir, p.name()) // one that is missing takes nothing
	return info.Stored, max(int64(info.Links), 1)
}

// Collect removes the pieces that no Cut has, and that are in none of the lists which eachList
// passes to keep. If that fails, it removes nothing.
func (s *Store) Collect(eachList func(keep func(List)) error) error {
	s.collectMu.Lock()
	defer s.collectMu.Unlock()
	names, err := sys.Names(s.dir)
	if err != nil || len(names) == 0 {
		return err
	}
	needed := map[Piece]bool{}
	keep := func(list List) {
		for _, p := range list {
			needed[p] = true
		}
	}
	if err := eachList(keep); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	writing := false
	for cut := range s.cuts {
		keep(cut.list)
		writing = writing || cut.running
	}
	for _, name := range names {
		if p, isPiece := parseName([]byte(name)); needed[p] || !isPiece && writing {
			continue
		}
		if removeErr := sys.Unlink(s.dir, name); !errors.Is(removeErr, syscall.ENOENT) {
			err = errors.Join(err, removeErr)
		}
	}
	return err
}
