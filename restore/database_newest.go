package restore

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// newestDatabases corrects newest, by path, for the databases that scope names.
func (p *Project) newestDatabases(newest map[string]*journal.Entry, scope journal.Scope, since, until time.Time) error {
	named := journal.Scope{Paths: slices.Clone(scope.Paths)}
	for path, e := range newest {
		if len(scope.Globs) > 0 && mayBeDatabase(&e.Meta) {
			named.Paths = append(named.Paths, path)
		}
	}
	databases, err := p.databasesNamed(named)
	for path, d := range databases {
		if !scope.Covers(path) {
			continue
		}
		if e := d.newest(since, until); e != nil {
			maps.DeleteFunc(newest, func(file string, _ *journal.Entry) bool { return d.isFile(file) })
			newest[path] = e
		}
	}
	return err
}

// newest returns the entry with d's newest version from between since and until, or nil. It passes
// over those with today's content, such as the one before SQLite moved the log into the database.
func (d *database) newest(since, until time.Time) (newest *journal.Entry) {
	today := d.before(len(d.entries))
	for i, tries := len(d.entries)-1, 20; i >= 0 && tries > 0; i-- {
		e := &d.entries[i]
		inPeriod := !e.Time.Before(since) && (until.IsZero() || !e.Time.After(until))
		if !inPeriod || !d.changes(e) || !HasVersion(e) || e.Has(journal.Fresh) {
			continue
		}
		s := d.versionOf(e.ID)
		if s[0] == nil || s[0].Size == 0 {
			continue
		}
		if !d.disk.sameDatabase(s, today) {
			return e
		}
		newest, tries = cmp.Or(newest, e), tries-1
	}
	return newest
}

// EarliestAsToday returns the first entry that changed the database at path while its files had the
// sizes and mtimes that they have today, as they do again after a recovery. It returns nil if there
// is none, or path is not a database with a journal.
func (p *Project) EarliestAsToday(path string) (earliest *journal.Entry, err error) {
	databases, err := p.databasesNamed(journal.Scope{Paths: []string{path}})
	d := databases[path]
	if d == nil {
		return nil, err
	}
	today := d.before(len(d.entries))
	alike := func(one, other *node) bool {
		return one == other || one != nil && other != nil && one.Size == other.Size && one.Mtime.Equal(other.Mtime)
	}
	for i := range slices.Backward(d.entries) {
		if s := d.before(i); slices.EqualFunc(s[:], today[:], alike) {
			earliest = &d.entries[i]
		}
	}
	return earliest, nil
}
