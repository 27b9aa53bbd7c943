package project

import (
	"iter"

	"github.com/keepfs/keepfs/journal"
)

// Long lists cross the channel in pages, since gob holds a whole message in memory, and the daemon
// would hold the list as well.

type (
	entryPage struct {
		Page journal.Page
		Last bool
	}
	itemPage struct {
		Trees     [][]journal.Item
		Continued bool // the first is more of the last page's last
	}
)

var (
	// A query's pages follow one another as results, without being asked for.
	getEntryPages = newMethod("log pages", func(s *conversation, q journal.Query) (entryPage, error) {
		var held journal.Page // until it is known not to be the last
		for page, err := range s.archive.Pages(q) {
			if err == nil && len(held) > 0 {
				err = send(s.wire, reply{}, entryPage{Page: held})
			}
			if err != nil {
				return entryPage{}, err
			}
			held = page
		}
		return entryPage{held, true}, nil
	})
	// beginRecovery builds what has been staged before it.
	stageItems = newMethod("stage", func(s *conversation, page itemPage) (none, error) { return false, s.addToStage(page) })
)

// entriesInPages is Entries, from a daemon.
func (c *Client) entriesInPages(q journal.Query) ([]journal.Entry, error) {
	return overWire(c, func(w *wire) ([]journal.Entry, error) {
		page, err := getEntryPages.exchange(w, q, nil)
		pages := []journal.Page{page.Page}
		for err == nil && !page.Last {
			page, err = receive[entryPage](w, nil)
			pages = append(pages, page.Page)
		}
		if err != nil {
			return nil, err
		}
		return journal.EntriesIn(pages...)
	})
}

// beginInPages begins a recovery in a daemon.
func (c *Client) beginInPages(command string, trees [][]journal.Item) (beginResult, error) {
	for page := range itemPages(trees) {
		if _, err := stageItems.call(c, page); err != nil {
			return beginResult{}, err
		}
	}
	return beginRecovery.call(c, command)
}

// itemPages cuts trees into pages of about a megabyte of memory.
func itemPages(trees [][]journal.Item) iter.Seq[itemPage] {
	const pageBytes, itemBytes = 1 << 20, 256
	return func(yield func(itemPage) bool) {
		var page itemPage
		bytes := 0
		for _, tree := range trees {
			start := 0
			for i := range tree {
				bytes += itemBytes + len(tree[i].Path) + len(tree[i].Source.Live) + len(tree[i].Content)
				if bytes < pageBytes {
					continue
				}
				page.Trees = append(page.Trees, tree[start:i+1])
				if !yield(page) {
					return
				}
				page, bytes, start = itemPage{Continued: true}, 0, i+1
			}
			page.Trees = append(page.Trees, tree[start:])
		}
		yield(page)
	}
}
