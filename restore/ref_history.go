package restore

import (
	"maps"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
)

// refFiles returns the part of the git folder dir that holds the refs, their logs and HEAD.
func refFiles(dir string) journal.Scope {
	var scope journal.Scope
	for _, name := range []string{head, "refs", packedRefs, "reftable", "logs"} {
		scope.Paths = append(scope.Paths, join(dir, name))
	}
	return scope
}

// EventRefChange is what one event did to a ref.
type EventRefChange struct {
	RefChange
	Event uint64
	Today string // the ref's value now
}

// refHistory is what some events did to one repository's refs.
type refHistory struct {
	changes       []EventRefChange // oldest first
	before, today *refs
	past          *tree    // the files of refEntries before the first of the events
	files         []string // the ref files that the events changed
	changedSince  bool     // other events have changed ref files, between or after those
}

// refEntries returns the entries about the ref files, the index and the settings of dir, from the first of events on.
func (p *Project) refEntries(dir string, events map[uint64]bool) ([]journal.Entry, error) {
	list, err := p.Events(journal.EventQuery{IDs: slices.Collect(maps.Keys(events))})
	first := ^uint64(0)
	for _, event := range list.Events {
		if event.Tally.Entries > 0 {
			first = min(first, event.Tally.First)
		}
	}
	if err != nil || first == ^uint64(0) {
		return nil, err
	}
	scope := refFiles(dir)
	scope.Paths = append(scope.Paths, join(dir, "index"), join(dir, "config"))
	return p.Entries(journal.Query{Scope: scope, First: first})
}

// changesRefs reports whether e changed one of files, and not just a lock or a folder among them.
func changesRefs(e *journal.Entry, files journal.Scope) bool {
	return !e.IsDir() && files.Covers(e.Path) && !strings.HasSuffix(e.Path, ".lock") && e.Op != journal.Chmod
}

// refHistory takes entries, from refEntries, back, and reads the refs before and after each of events.
func (p *Project) refHistory(d *disk, dir string, entries []journal.Entry, events map[uint64]bool) (*refHistory, error) {
	past, today, reader, files := newTree(d), newTree(d), p.refReader(dir), refFiles(dir)
	all, err := p.newHistory(entries, past)
	if err != nil {
		return nil, err
	}
	h := &refHistory{past: past, today: reader.read(today)}
	h.before = h.today
	var others []string // the files that other events changed, of those taken back
	var current uint64  // the event that is being taken back, if it is one of events
	var after *refs
	leave := func() {
		if current != 0 {
			h.before = reader.read(past)
			h.changes = append(h.changesBetween(h.before, after, dir, current), h.changes...)
		}
		current = 0
	}
	// What other events did before the first of these stays.
	first := slices.IndexFunc(entries, func(e journal.Entry) bool { return events[e.Event] })
	for i := len(entries) - 1; first >= 0 && i >= first; i-- {
		e := &entries[i]
		switch {
		case events[e.Event] && e.Event != current:
			leave()
			current, after = e.Event, reader.read(past)
			differs := func(file string) bool { return h.files != nil || !d.same(past.get(file), today.get(file)) }
			h.changedSince, others = h.changedSince || slices.ContainsFunc(others, differs), nil
		case !events[e.Event] && changesRefs(e, files):
			leave()
			others = append(others, e.Path)
		}
		if events[e.Event] && changesRefs(e, files) {
			h.files = append(h.files, e.Path, e.From)
		}
		all.reverse(past, e, e.Path, e.From)
	}
	leave()
	slices.Sort(h.files)
	h.files = slices.DeleteFunc(slices.Compact(h.files), func(file string) bool { return file == "" || !files.Covers(file) })
	return h, d.err
}

// changesBetween returns what event did. If the files that it left are no longer kept, it takes the
// blame for the refs that are missing today.
func (h *refHistory) changesBetween(before, after *refs, dir string, event uint64) (changes []EventRefChange) {
	found := before.changesTo(after, dir)
	if len(after.unread) > 0 {
		found = append(found, slices.DeleteFunc(before.changesTo(h.today, dir), func(c RefChange) bool { return c.To != "" || after.knows(c.key()) })...)
	}
	for _, c := range found {
		changes = append(changes, EventRefChange{c, event, h.today.values[c.key()]})
	}
	return changes
}

// RefChanges returns what events did to the refs in the git folder dir, oldest first. It is the same
// however git stores them: packing a ref is no change.
func (p *Project) RefChanges(dir string, events map[uint64]bool) ([]EventRefChange, error) {
	entries, err := p.refEntries(dir, events)
	if err != nil {
		return nil, err
	}
	h, err := p.refHistory(newDisk(p), dir, entries, events)
	if err != nil {
		return nil, err
	}
	return h.changes, nil
}
