package losses

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
	"github.com/keepfs/keepfs/restore/sqlite"
)

const (
	// countPatience is how long a person waits for the rows of all databases, or anyone for a sample of one.
	// After exactPatience, a count gives way to an estimate.
	countPatience, exactPatience = 8 * time.Second, time.Second
	// Databases are read in blocks, of which the states of one share most. Where the block before has
	// been read too, so are some that follow.
	databaseBlock, blocksAhead, mostBlocks = 8 << 10, 32, 4096
)

// sourceReader reads kept versions, and today's files. It takes no lock on them.
type sourceReader interface {
	ReadAt(source journal.Source, offset int64, length int) ([]byte, error)
}

// counter counts the rows of databases, in a bounded time.
type counter struct {
	reader   sourceReader
	deadline time.Time // for the piece of work in hand
	blocks   map[blockKey][]byte
	counted  map[*restore.Version]*sqlite.Census // nil for one whose bytes cannot be read
}

type blockKey struct {
	journal.Source
	offset int64
}

func newCounter(reader sourceReader) *counter {
	return &counter{
		reader: reader, blocks: map[blockKey][]byte{}, counted: map[*restore.Version]*sqlite.Census{},
	}
}

// census returns nil for a database that is nil, not kept or too slow to read.
func (c *counter) census(database *restore.Version) *sqlite.Census {
	census, known := c.counted[database]
	if known || database == nil {
		return census
	}
	c.deadline = time.Now().Add(countPatience)
	content, err := database.Combine(func(source journal.Source) io.ReaderAt { return blockReader{c, source} })
	if err == nil {
		census, err = sqlite.TakeCensus(content)
	}
	if errors.Is(err, sqlite.ErrUnreadable) {
		census = &sqlite.Census{Unreadable: true}
	}
	c.counted[database] = census
	return census
}

// compare returns the tables that lost rows, and whether both databases could be counted.
func (c *counter) compare(before, after *restore.Version) (lost []sqlite.Loss, counted bool) {
	was, is := c.census(before), c.census(after)
	if was == nil || is == nil || was.Unreadable { // then its bytes are judged, as any other file's
		return nil, false
	}
	c.deadline = time.Now().Add(exactPatience)
	lost = was.Losses(is)
	// Without a lock, a file that a program is writing may show pages of different times.
	if len(lost) > 0 && slices.ContainsFunc(after.Parts(), func(part *restore.Version) bool { return part.Source.Entry == 0 }) {
		clear(c.blocks)
		delete(c.counted, after)
		if again := c.census(after); again != nil {
			c.deadline = time.Now().Add(exactPatience)
			lost = alsoIn(lost, was.Losses(again))
		}
	}
	return lost, true
}

func alsoIn(lost, others []sqlite.Loss) []sqlite.Loss {
	return filter(lost, func(loss sqlite.Loss) bool {
		return slices.ContainsFunc(others, func(other sqlite.Loss) bool { return other.Table == loss.Table })
	})
}

// lostByEvent returns those of lost, the losses of changes[i], that its event as a whole has too. A
// server's writes may part the steps of a migration.
func (c *counter) lostByEvent(changes []restore.DatabaseChange, i int, lost []sqlite.Loss) []sqlite.Loss {
	own := filter(changes, func(other restore.DatabaseChange) bool { return other.Entries[0].Event == changes[i].Entries[0].Event })
	was, is := c.census(own[0].Before), c.census(own[len(own)-1].After)
	if len(own) == 1 || was == nil || is == nil || was.Unreadable {
		return lost
	}
	c.deadline = time.Now().Add(exactPatience)
	return alsoIn(lost, was.Losses(is))
}

// has reports whether database has the rows of all of lost.
func (c *counter) has(database *restore.Version, lost []sqlite.Loss) bool {
	census := c.census(database)
	c.deadline = time.Now().Add(exactPatience)
	return census != nil && !slices.ContainsFunc(lost, func(loss sqlite.Loss) bool { return !census.Has(loss) })
}

// blockReader reads one source for a counter, and fails at its deadline.
type blockReader struct {
	*counter
	source journal.Source
}

func (b blockReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		if time.Now().After(b.deadline) {
			return n, os.ErrDeadlineExceeded
		}
		within := (offset + int64(n)) % databaseBlock
		key := blockKey{b.source, offset + int64(n) - within}
		if b.blocks[key] == nil {
			err = b.fetch(key.offset)
		}
		block := b.blocks[key]
		if err != nil || within >= int64(len(block)) {
			return n, cmp.Or(err, io.ErrUnexpectedEOF)
		}
		n += copy(p[n:], block[within:])
	}
	return n, nil
}

func (b blockReader) fetch(offset int64) error {
	length := databaseBlock
	if b.blocks[blockKey{b.source, offset - databaseBlock}] != nil {
		length *= blocksAhead
	}
	data, err := b.reader.ReadAt(b.source, offset, length)
	if len(b.blocks) >= mostBlocks {
		clear(b.blocks)
	}
	for block := range slices.Chunk(data, databaseBlock) {
		b.blocks[blockKey{b.source, offset}] = block
		offset += databaseBlock
	}
	return err
}
