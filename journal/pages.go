package journal

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strconv"
	"sync"
)

// pageBytes is about how much memory the entries take that are handled at one go.
const pageBytes = 1 << 20

// footprint returns about how much memory e takes.
func (e *Entry) footprint() int {
	const fixed = 400 // the struct, and the rest of its line
	size := fixed + len(e.Path) + len(e.From) + len(e.Target)
	for _, x := range e.Xattrs {
		size += len(x.Name) + len(x.Value)
	}
	return size
}

// A Page is some entries as the log has them, which is the quickest form to send.
type Page []byte

// EntriesIn returns the entries in pages.
func EntriesIn(pages ...Page) ([]Entry, error) {
	counts, total := make([]int, len(pages)), 0
	for i, page := range pages {
		counts[i] = bytes.Count(page, []byte{'\n'})
		total += counts[i]
	}
	if total == 0 {
		return nil, nil
	}
	entries, failures := make([]Entry, total), make([]error, len(pages))
	var parsers sync.WaitGroup
	rest := entries
	for i, page := range pages {
		own := rest[:counts[i]]
		rest = rest[counts[i]:]
		parsers.Go(func() { failures[i] = page.parseInto(own) })
	}
	parsers.Wait()
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	return entries, nil
}

func (p Page) parseInto(entries []Entry) (err error) {
	clear(entries) // a new page of memory that is read before it is written costs two faults
	for i := 0; i < len(entries) && err == nil; i++ {
		end := bytes.IndexByte(p, '\n') + 1
		entries[i], err = parseEntry(p[:end])
		p = p[end:]
	}
	return err
}

// Entries returns the entries that q selects, oldest first.
func (a *Archive) Entries(q Query) (entries []Entry, err error) {
	if a.unused() {
		return nil, nil
	}
	err = a.view(func(tx indexTx) error {
		var pages []Page
		for at := (bookmark{Query: q}); !at.done; {
			page, err := at.read(tx, pageBytes)
			if err != nil {
				return err
			}
			pages = append(pages, page)
		}
		entries, err = EntriesIn(pages...)
		return err
	})
	return entries, err
}

// Pages yields what Entries would return, a megabyte at a time. The archive is free between
// pages: entries made meanwhile are left out, and those pruned meanwhile may be.
func (a *Archive) Pages(q Query) iter.Seq2[Page, error] { return a.pages(q, pageBytes) }

func (a *Archive) pages(q Query, size int) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		for at := (bookmark{Query: q, done: a.unused()}); !at.done; {
			var page Page
			from := at
			err := a.view(func(tx indexTx) (err error) {
				at = from
				page, err = at.read(tx, size)
				return err
			})
			if !yield(page, err) || err != nil {
				return
			}
		}
	}
}

// bookmark is how far a query has been answered. Its First moves on with each page.
type bookmark struct {
	Query
	last    uint64
	found   int
	done    bool
	all     bool     // the bounds, the event and Folders are all that there is to check
	index   *index   // that the last page came from, or nil
	numbers []uint64 // in that index, those to look at, unless the scope is whole
}

// read returns the next page, which ends with the entry that takes it to size bytes.
func (b *bookmark) read(tx indexTx, size int) (page Page, err error) {
	if b.index == nil {
		sum, sumErr := tx.summary()
		b.First, b.last, err = tx.bounds(b.Query)
		if err := cmp.Or(sumErr, err); err != nil {
			return nil, err
		}
		if b.Event == 0 { // not the next entry, which may be made before the last page is read
			b.last = max(b.last, 1) - 1
		}
		if b.End != 0 {
			b.last = min(b.last, b.End-1)
		}
		// Numbers follow time unless the clock was set back. A later index may no longer show that it was.
		b.all = b.Scope.Whole() && b.Until.IsZero() && (b.Since.IsZero() || sum.Setback == 0)
	}
	if b.index != tx.index { // a prune or a repair makes a new one
		b.index = tx.index
		if !b.Scope.Whole() {
			b.numbers = tx.numbersIn(b.Scope)
		}
	}
	b.done = true
	page = make(Page, 0, min(size+usualLine, usualLine*b.linesLeft()))
	ofEvent := strconv.AppendUint(nil, b.Event, 10)
	for id, line := range b.lines(tx) {
		tx.touch(len(line))
		if err := checkLine(id, line); err != nil {
			return nil, err
		} else if id > b.last || b.Limit > 0 && b.found == b.Limit {
			break
		} else if len(page) >= size {
			b.First, b.done = id, false
			break
		}
		if b.Event != 0 && !bytes.Equal(eventColumn(line), ofEvent) || b.Folders && !movesFolder(line) {
			continue
		}
		if !b.all {
			if e, err := parseEntry(line); err != nil {
				return nil, err
			} else if !b.Selects(&e) {
				continue
			}
		}
		page, b.found = append(page, line...), b.found+1
	}
	return page, nil
}

// usualLine is more bytes than most entries' lines have.
const usualLine = 256

// linesLeft returns how many more entries b can select at most.
func (b *bookmark) linesLeft() int {
	left := int(min(max(b.last+1, b.First)-b.First, pageBytes))
	if !b.Scope.Whole() {
		left = min(left, len(b.numbers))
	}
	return min(left, cmp.Or(b.Limit, left))
}

// eventColumn returns that of an entry's whole line.
func eventColumn(line []byte) []byte {
	c := columns{rest: line[len(unsealed):]}
	c.next()
	return c.next()
}

// movesFolder is MovesFolder for an entry's whole line.
func movesFolder(line []byte) bool {
	c := columns{rest: line[len(unsealed):]}
	_, _, _, op, flags, _, _ := c.next(), c.next(), c.next(), c.op(), c.next(), c.next(), c.next()
	e := Entry{Op: op, Flags: parseFlags(string(flags)), Meta: Meta{Mode: uint32(c.number(8, 32))}}
	return e.MovesFolder()
}

// lines yields the entries that may be selected, by number, from b.First on.
func (b *bookmark) lines(tx indexTx) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		entries := tx.bucket(entriesBucket)
		if !b.Scope.Whole() {
			first, _ := slices.BinarySearch(b.numbers, b.First)
			for _, id := range b.numbers[first:] {
				if !yield(id, entries.Get(key(id))) {
					return
				}
			}
			return
		}
		cursor := entries.Cursor()
		for k, line := cursor.Seek(key(b.First)); k != nil && yield(numberOf(k), line); {
			k, line = cursor.Next()
		}
	}
}

// checkLine fails unless line is whole, and is that of entry id.
func checkLine(id uint64, line []byte) error {
	body, err := unframe(line)
	if err == nil && !bytes.HasPrefix(body, append(strconv.AppendUint(make([]byte, 0, 24), id, 10), '\t')) {
		err = errBadLine
	}
	return err
}
