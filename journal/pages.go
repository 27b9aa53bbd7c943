package journal

import (
	"iter"
	"math"
)

// pageBytes is about how much memory the entries take that are handled at one go.
const pageBytes = 1 << 20

// footprint returns about how much memory e takes.
func (e *Entry) footprint() int {
	const fixed = 400 // the struct, and the rest of its line
	bytes := fixed + len(e.Path) + len(e.From) + len(e.Target)
	for _, x := range e.Xattrs {
		bytes += len(x.Name) + len(x.Value)
	}
	return bytes
}

// Entries returns the entries that q selects, oldest first.
func (a *Archive) Entries(q Query) ([]Entry, error) {
	for entries, err := range a.pages(q, math.MaxInt) {
		return entries, err
	}
	return nil, nil
}

// Pages yields what Entries would return, about a megabyte at a time. The archive is free between
// pages: entries made meanwhile are left out, and those pruned meanwhile may be.
func (a *Archive) Pages(q Query) iter.Seq2[[]Entry, error] { return a.pages(q, pageBytes) }

func (a *Archive) pages(q Query, bytes int) iter.Seq2[[]Entry, error] {
	return func(yield func([]Entry, error) bool) {
		for at := (bookmark{Query: q, done: a.unused()}); !at.done; {
			var page []Entry
			from := at
			err := a.view(func(tx indexTx) (err error) {
				at = from
				page, err = at.read(tx, bytes)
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
	index   *index   // that the last page came from, or nil
	numbers []uint64 // in that index, those still to look at, unless the scope is whole
}

// read returns the next page.
func (b *bookmark) read(tx indexTx, bytes int) (page []Entry, err error) {
	if b.index == nil {
		b.First, b.last, err = tx.bounds(b.Query)
		if err != nil {
			return nil, err
		}
		if b.Event == 0 { // not the next entry, which may be made before the last page is read
			b.last = max(b.last, 1) - 1
		}
	}
	if b.index != tx.index { // a prune or a repair makes a new one
		b.index = tx.index
		if !b.Scope.Whole() {
			b.numbers = tx.numbersIn(b.Scope)
		}
	}
	if b.Scope.Whole() && b.Event == 0 && b.Limit == 0 && !b.Folders && b.Until.IsZero() && b.First < b.last {
		const most = 1 << 16 // pruning may have left few of these numbers
		page = make([]Entry, 0, min(b.last-b.First+1, most, uint64(bytes/new(Entry).footprint()+1)))
	}
	b.done = true
	visit := func(e *Entry) bool {
		if e.ID <= b.last && b.selects(e) {
			page = append(page, *e)
			b.found, bytes = b.found+1, bytes-e.footprint()
		}
		more := e.ID < b.last && (b.Limit == 0 || b.found < b.Limit)
		if more && bytes <= 0 {
			b.First, b.done = e.ID+1, false
		}
		return more && b.done
	}
	if b.Scope.Whole() {
		err = tx.eachEntry(b.First, visit)
		return page, err
	}
	for i, id := range b.numbers {
		if id < b.First {
			continue
		}
		e, found, err := tx.entry(id)
		if !found && err == nil {
			err = errBadIndex
		}
		if err != nil || !visit(&e) {
			b.numbers = b.numbers[i:]
			return page, err
		}
	}
	return page, nil
}
