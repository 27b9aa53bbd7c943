package restore

import (
	"path"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// SQLite applies the journal beside a database to whatever file has the database's name, so the
// two must be of one instant.

// mayBeDatabase goes by whole pages, since an encrypted database has no header.
func mayBeDatabase(m *journal.Meta) bool {
	const smallestPage = 512
	return m.IsRegular() && m.Size%smallestPage == 0
}

// followsDatabase reports whether name in dir, at file, is a journal that a rewind has to take
// back with its database, even if it is newer or was not asked for.
func (p *planner) followsDatabase(dir *node, name, file string) bool {
	database, ok := class.DatabaseOf(name)
	if !ok || !p.rewind || !p.scope.Covers(join(parentOf(file), database)) {
		return false
	}
	n := p.tree.child(dir, database)
	return n != nil && mayBeDatabase(&n.Meta) && n.missing == ""
}

// withJournals adds to deletions the journals that were deleted along with a database that scope
// names by itself. They may hold its latest commits.
func (p *Project) withJournals(deletions []Deletion, scope journal.Scope) ([]Deletion, error) {
	if scope.Whole() {
		return deletions, nil
	}
	for _, d := range deletions {
		if !d.Entry.Has(journal.Kept) || d.Entry.Size == 0 || !mayBeDatabase(&d.Entry.Meta) || scope.Named(d.Path) != d.Path {
			continue
		}
		journals := journal.Scope{Paths: slices.DeleteFunc([]string{d.Path + "-wal", d.Path + "-journal"}, scope.Covers)}
		if len(journals.Paths) == 0 {
			continue
		}
		entries, err := p.Entries(journal.Query{Event: d.Entry.Event, Scope: journals})
		if err != nil {
			return nil, err
		}
		for _, candidate := range deletionsIn(entries, journals, false) {
			if belongTogether(&d.Entry, &candidate.Entry, entries) {
				deletions = append(deletions, candidate)
			}
		}
	}
	return deletions, nil
}

// belongTogether reports whether versions of a database and of its journal, both kept by one event,
// are of one instant. changes are what that event did to the journal.
func belongTogether(database, log *journal.Entry, changes []journal.Entry) bool {
	if !database.Deletes() { // it is from before the event, whose own commits must not be applied to it
		return !slices.ContainsFunc(changes, func(e journal.Entry) bool { return e.Has(journal.Append) && e.ID < log.ID })
	}
	// A journal that went first is stale if the database was written afterwards.
	const coarsestMtime = 20 * time.Millisecond
	return log.ID > database.ID || database.Mtime.Add(coarsestMtime).Before(log.Time)
}

// warnOfJournals names the journals that stay beside a replaced file. Only the user can know
// which version they belong to.
func (p *planner) warnOfJournals() {
	today := newTree(p.disk)
	for _, step := range p.Steps {
		if !step.Replace || p.rewind || p.expendable(step.Path) {
			continue
		}
		for _, file := range []string{step.Path + "-wal", step.Path + "-journal"} {
			if n := today.get(file); n != nil && n.Size > 0 && !p.touched[file] {
				p.Problems = append(p.Problems, Problem{Path: file, Why: "SQLite would apply it to the restored " + path.Base(step.Path) +
					", and could ruin that: move it away first, or use 'keepfs restore --at T', which takes both back"})
			}
		}
	}
}
