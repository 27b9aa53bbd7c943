package pieces

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/restic/chunker"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// polynomial decides where cuts fall. With another, new versions would share nothing with old ones.
const polynomial = chunker.Pol(0x3DA3358B4DC173)

var (
	// ErrOutOfTime means that a deadline has come before the end of a file.
	ErrOutOfTime = errors.New("out of time")
	// ErrOverLimit means that a file's new pieces would take more than they may.
	ErrOverLimit = errors.New("too large to copy")
)

// Cut is a file on its way into pieces, which are safe from Collect until Close.
type Cut struct {
	// Lenders are the folders of other stores. A piece that one of them has is linked, not written.
	Lenders []int

	store   *Store
	list    List
	running bool
	added   atomic.Int64
}

// Begin starts on a file whose first pieces are begun, which may be nil.
func (s *Store) Begin(begun List) *Cut {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &Cut{store: s, list: begun}
	s.cuts[c] = true
	return c
}

// Close ends c. By now, a list on the disk must name the pieces that are to stay.
func (c *Cut) Close() {
	s := c.store
	s.collectMu.Lock()
	defer s.collectMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.cuts, c)
}

// List returns the pieces so far. It is of no use if Run has failed other than with ErrOutOfTime.
func (c *Cut) List() List { return c.list }

// Added returns the bytes of the pieces that c has written.
func (c *Cut) Added() int64 { return c.added.Load() }

// job is a stretch of the file that is to become the piece at index. A hole has no data.
type job struct {
	index int
	size  int64
	data  []byte
}

// Run goes on through the first size bytes of from, and reads no holes. It stops once c would have
// added over limit bytes, and at deadline unless that is zero. After ErrOutOfTime it may be run again.
func (c *Cut) Run(from *os.File, size, limit int64, deadline time.Time) error {
	c.setRunning(true)
	defer c.setRunning(false)
	count := min(runtime.GOMAXPROCS(0), workers)
	jobs, spare := make(chan job, count), make(chan []byte, 2*count+2)
	failures := make([]error, count)
	var failed atomic.Bool
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() {
			buffer := make([]byte, maxFile)
			for j := range jobs {
				if !failed.Load() {
					failures[i] = c.keep(j, limit, buffer)
					failed.CompareAndSwap(false, failures[i] != nil)
				}
				if j.data != nil {
					spare <- j.data
				}
			}
		})
	}
	err := split(from, c.list.Size(), size, spare, func(data []byte, length int64) bool {
		c.store.mu.Lock()
		index := len(c.list)
		c.list = append(c.list, Piece{})
		c.store.mu.Unlock()
		jobs <- job{index, length, data}
		return !failed.Load() && !isPast(deadline)
	})
	close(jobs)
	group.Wait()
	if err = cmp.Or(cmp.Or(failures...), err); err == nil && c.list.Size() < size {
		return ErrOutOfTime
	}
	return err
}

func isPast(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

func (c *Cut) setRunning(running bool) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.running = running
}

// keep makes sure that the store has j's piece. A damaged one is written anew.
func (c *Cut) keep(j job, limit int64, buffer []byte) error {
	s, p := c.store, Piece{Size: j.size}
	if j.data != nil {
		p.Sum = sha256.Sum256(j.data)
	}
	s.mu.Lock()
	c.list[j.index] = p // first, so that Collect does not take what is found below
	s.mu.Unlock()
	if _, err := load(s.dir, p, buffer); err == nil {
		return nil
	}
	for _, lender := range c.Lenders {
		if s.borrow(lender, p, buffer) {
			return nil
		}
	}
	packed := pack(p, j.data, buffer)
	if c.added.Add(int64(len(packed))) > limit {
		return ErrOverLimit
	}
	return s.write(p, packed)
}

// split passes each stretch of from between offset and size to take, until that returns false. It
// fills the buffers that come back through spare.
func split(from *os.File, offset, size int64, spare <-chan []byte, take func(data []byte, length int64) bool) error {
	cutter := chunker.New(nil, polynomial)
	for offset < size {
		start, end := nextData(from, offset, size)
		for offset < start {
			hole := min(start-offset, maxHole)
			if offset += hole; !take(nil, hole) {
				return nil
			}
		}
		cutter.ResetWithBoundaries(io.NewSectionReader(from, start, end-start), polynomial, minPiece, maxPiece)
		cutter.SetAverageBits(cutBits)
		for offset < end {
			var buffer []byte
			select {
			case buffer = <-spare:
			default:
				buffer = make([]byte, maxPiece)
			}
			chunk, err := cutter.Next(buffer)
			if errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF // it has shrunk
			} else if err != nil {
				return err
			}
			if offset += int64(chunk.Length); !take(chunk.Data, int64(chunk.Length)) {
				return nil
			}
		}
	}
	return nil
}

// nextData is sys.NextData, but takes for data the holes that are too small to be pieces.
func nextData(file *os.File, offset, size int64) (start, end int64) {
	start, end = sys.NextData(file, offset, size)
	if start-offset < minPiece {
		start = offset
	}
	for end < size {
		next, nextEnd := sys.NextData(file, end, size)
		if next-end >= minPiece {
			break
		}
		end = nextEnd
	}
	return start, end
}
