package restore

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore/sqlite"
)

// SQLite applies the journal beside a database to whatever file has the database's name, so files
// of different instants ruin it. This file finds the instants of which all of a database's files
// are known.

// database is the recorded life of a SQLite database and its journals.
type database struct {
	path string
	// entries are those about its files, under whatever names, and all renames of folders.
	entries []journal.Entry

	disk     *disk
	history  *history
	past     *tree // as it was before entries[position]
	position int
}

// state is a database's files at one instant, in the order of class.DatabaseFiles, and nil where absent.
type state [3]*node

func stateIn(t *tree, path string) (s state) {
	for i, file := range class.DatabaseFiles(path) {
		if n := t.get(file); n != nil && !n.IsDir() {
			copied := *n
			s[i] = &copied
		}
	}
	return s
}

// torn reports whether one of s's files was written while it was copied.
func (s state) torn() bool {
	return slices.ContainsFunc(s[:], func(n *node) bool { return n != nil && n.torn })
}

// mayBeDatabase goes by whole pages, since an encrypted database has no header.
func mayBeDatabase(m *journal.Meta) bool { return m.IsRegular() && sqlite.WholePages(m.Size) }

// HasVersion reports whether what e changed can be had as it was before: either that is kept, or e
// added to a write-ahead log, which changes a database without destroying a byte.
func HasVersion(e *journal.Entry) bool {
	adds := e.Has(journal.Append) || e.Op == journal.Create
	return e.Restorable() || adds && e.IsRegular() && strings.HasSuffix(e.Path, class.WriteAhead)
}

// suspects are the paths of files that may be databases.
type suspects map[string]bool

// add notes file, or its database if it is named like a journal.
func (s suspects) add(file string, m *journal.Meta) {
	if path, isJournal := class.DatabaseOf(file); isJournal || mayBeDatabase(m) {
		s[path] = true
	}
}

// databases returns, by path, those of candidates that are databases with a journal: in one of
// trees, or in the log from entry first on. Any other database is just one file.
func (p *Project) databases(candidates suspects, first uint64, trees ...*tree) (map[string]*database, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	var journals journal.Scope
	journalled := map[string]bool{}
	for path := range candidates {
		for _, file := range []string{path + class.Rollback, path + class.WriteAhead, path + class.SharedMemory} {
			journals.Paths = append(journals.Paths, file)
			if slices.ContainsFunc(trees, func(t *tree) bool { return t.get(file) != nil }) {
				journalled[path] = true
			}
		}
	}
	entries, err := p.Entries(journal.Query{Scope: journals, First: first})
	if err != nil {
		return nil, err
	}
	for i := range entries {
		for _, file := range []string{entries[i].Path, entries[i].From} {
			if path, _ := class.DatabaseOf(file); candidates[path] {
				journalled[path] = true
			}
		}
	}
	found := map[string]*database{}
	for path := range journalled {
		d := &database{path: path, disk: trees[0].disk}
		if err := d.load(first); err != nil {
			return nil, err
		}
		inTree := func(t *tree) bool { return t.get(path) != nil && mayBeDatabase(&t.get(path).Meta) }
		inLog := func(e journal.Entry) bool { return (e.Path == path || e.From == path) && mayBeDatabase(&e.Meta) }
		if slices.ContainsFunc(trees, inTree) || slices.ContainsFunc(d.entries, inLog) {
			found[path] = d
		}
	}
	return found, nil
}

// databasesNamed returns the databases of which scope names a file.
func (p *Project) databasesNamed(scope journal.Scope) (map[string]*database, error) {
	named, today := suspects{}, newTree(newDisk(p))
	for _, file := range scope.Paths {
		if n := today.get(file); n == nil || !n.IsDir() {
			path, _ := class.DatabaseOf(file)
			named[path] = true
		}
	}
	return p.databases(named, 0, today)
}

// WithJournals returns scope with the journals of the databases that it names.
func (p *Project) WithJournals(scope journal.Scope) (journal.Scope, error) {
	databases, err := p.databasesNamed(scope)
	for path := range databases {
		scope = scopeWith(scope, path, path+class.Rollback, path+class.WriteAhead)
	}
	for _, glob := range scope.Globs {
		scope.Globs = append(slices.Clip(scope.Globs), glob+class.Rollback, glob+class.WriteAhead)
	}
	return scope, err
}

// coversDatabase reports whether scope covers the database at path, or one of its journals.
func coversDatabase(scope journal.Scope, path string) bool {
	files := class.DatabaseFiles(path)
	return slices.ContainsFunc(files[:], scope.Covers)
}

func scopeWithDatabase(scope journal.Scope, path string) journal.Scope {
	return scopeWith(scope, path, path+class.Rollback, path+class.WriteAhead, path+class.SharedMemory)
}

// scopeWith returns a scope that covers files too.
func scopeWith(scope journal.Scope, files ...string) journal.Scope {
	for _, file := range files {
		if !scope.Covers(file) {
			scope.Paths = append(slices.Clip(scope.Paths), file)
		}
	}
	return scope
}

// load reads d's entries from number first on.
func (d *database) load(first uint64) error {
	p, files := d.disk.project, class.DatabaseFiles(d.path)
	moves, err := p.Entries(journal.Query{First: first, Folders: true})
	if err != nil {
		return err
	}
	moves = slices.DeleteFunc(moves, func(e journal.Entry) bool { return e.Op != journal.Rename })
	names := map[string]bool{files[0]: true, files[1]: true, files[2]: true}
	const mostRenames = 8
	for known, round := 0, 0; len(names) > known && round < mostRenames; round++ {
		known = len(names)
		entries, err := p.Entries(journal.Query{Scope: journal.Scope{Paths: slices.Collect(maps.Keys(names))}, First: first})
		if err != nil {
			return err
		}
		entries = append(entries, moves...)
		slices.SortFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(a.ID, b.ID) })
		d.entries = slices.CompactFunc(entries, func(a, b journal.Entry) bool { return a.ID == b.ID })
		for i := range d.entries {
			e := &d.entries[i]
			if e.Op != journal.Rename {
				continue
			}
			for _, name := range slices.Collect(maps.Keys(names)) {
				if journal.Under(name, e.From) && !journal.Under(name, e.Path) {
					names[e.Path+name[len(e.From):]] = true
				}
			}
		}
	}
	d.history, err = p.newHistory(d.entries)
	return err
}

// isFile reports whether the database or one of its journals has the path file.
func (d *database) isFile(file string) bool {
	path, _ := class.DatabaseOf(file)
	return path == d.path && file != d.path+class.SharedMemory
}

// changes reports whether e changed the bytes under one of d's names.
func (d *database) changes(e *journal.Entry) bool {
	return e.Op != journal.Chmod && (d.isFile(e.Path) || d.isFile(e.From))
}

// indexOf returns the place in d.entries of the first whose number is at least id.
func (d *database) indexOf(id uint64) int {
	i, _ := slices.BinarySearchFunc(d.entries, id, func(e journal.Entry, id uint64) int { return cmp.Compare(e.ID, id) })
	return i
}

// before returns d's files as they were before entries[i], or today's if i is past the last. It is
// quickest if asked for ever earlier ones.
func (d *database) before(i int) state {
	if d.past == nil || i > d.position {
		d.past, d.position = newTree(d.disk), len(d.entries)
	}
	for ; d.position > i; d.position-- {
		e := &d.entries[d.position-1]
		d.history.reverse(d.past, e, e.Path, e.From)
	}
	return stateIn(d.past, d.path)
}

// oneCheckpoint reports whether one checkpoint found both entries. No instant lies between such.
func (d *database) oneCheckpoint(one, other *journal.Entry) bool {
	return d.history.events[one.Event].Checkpoint && one.Time.Equal(other.Time)
}

// startOf returns the place of the entry with which the change began that destroyed the version in
// entries[i]: a command that removes the journal and then the database has taken both.
func (d *database) startOf(i int) int {
	for e := &d.entries[i]; i > 0; i-- {
		earlier := &d.entries[i-1]
		if d.oneCheckpoint(earlier, e) {
			continue
		}
		if grewFirst := earlier.Has(journal.Append) && earlier.Path == d.path && earlier.Event == e.Event; grewFirst && e.Path == d.path && !e.Deletes() {
			e = earlier
			continue
		}
		movedAside := earlier.Op == journal.Rename && !d.isFile(earlier.Path)
		madeVersion := earlier.Path == e.Path && !movedAside || earlier.Time.Before(e.Mtime)
		committed := earlier.Has(journal.Fresh) && earlier.Destroys() && strings.HasSuffix(earlier.Path, class.Rollback)
		if earlier.Event != e.Event || madeVersion || committed {
			break
		}
	}
	return i
}

// unsettled reports whether one of s's files was written after the instant at without a version of
// its own, as a mount's are that a program writes without a pause.
func (d *database) unsettled(s state, at time.Time) bool {
	return slices.ContainsFunc(s[:], func(n *node) bool {
		return n != nil && (n.throttled || n.missing == "" && n.Mtime.After(at) && !n.Mtime.After(time.Now()))
	})
}

// settledBefore returns d's files at the instant at, which lies just before entries[i]. If those
// were not kept, it returns the latest earlier ones that were, with a doubt, and the place of those.
func (d *database) settledBefore(i int, at time.Time) (state, int) {
	asked := d.before(i)
	if asked[0] == nil || !d.unsettled(asked, at) {
		return asked, i
	}
	for j := i; j > 0; {
		j = d.startOf(j - 1)
		s, asOf := d.before(j), d.entries[j].Time
		if s[0] != nil && !d.unsettled(s, asOf) {
			s[0].doubt = cmp.Or(s[0].doubt, "it was being written at that instant: this is the database as of "+asOf.Local().Format(time.DateTime))
			return s, j
		}
	}
	asked[0].missing = "it was being written, and no version of it is kept with the journal of the same instant"
	return asked, i
}

// versionOf returns d's files at the last instant before entry id at which the database was there.
func (d *database) versionOf(id uint64) state {
	for i := min(d.indexOf(id), len(d.entries)-1); i >= 0; i-- {
		i = d.startOf(i)
		if s, _ := d.settledBefore(i, d.entries[i].Time); s[0] != nil {
			return s
		}
	}
	return state{}
}
