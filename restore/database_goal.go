package restore

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Each kind of goal says of which instant it wants a database, and putDatabase takes all of its
// files from there.

// wantedDatabase is what a goal has for a database.
type wantedDatabase struct {
	files state
	// entry names that version to the user, if it is not 0.
	entry uint64
	// withheld says that today's files stay as they are.
	withheld bool
	// stale are today's files beside the database that have to go before it is touched.
	stale []string
}

// putDatabase makes s the files of the database at file or, if one of them is unknown, none.
func (g *Goal) putDatabase(file string, s state, entry uint64) {
	files, shared := class.DatabaseFiles(file), file+class.SharedMemory
	g.scope = scopeWithDatabase(g.scope, file)
	g.withhold(file)
	wanted := g.databases[file]
	wanted.files, wanted.entry = s, entry
	if why := g.whyNotWhole(file, s); why != "" {
		if s[0].missing == "" && s[0].source.Entry != 0 {
			why += fmt.Sprintf(". 'keepfs show --id %d' prints what there is", s[0].source.Entry)
		}
		g.problems = append(g.problems, Problem{Path: file, Why: why})
		return
	}
	today := newTree(g.tree.disk)
	now := stateIn(today, file)
	if s[0] == nil && !g.exact { // a journal alone is of no use
		return
	}
	wanted.withheld = false
	for i, n := range s {
		if n != nil {
			g.tree.put(files[i], n)
		} else if there := g.tree.get(files[i]); there != nil && !there.IsDir() {
			g.tree.take(files[i])
		}
		if i > 0 && now[i] != nil && !g.tree.disk.same(n, now[i]) {
			wanted.stale = append(wanted.stale, files[i])
		}
	}
	if today.get(shared) != nil && !g.tree.disk.sameFiles(s, now) {
		wanted.stale = append(wanted.stale, shared)
	}
}

// whyNotWhole says which of s's files is unknown or damaged, or returns "".
func (g *Goal) whyNotWhole(file string, s state) string {
	v := s.version(file)
	if v == nil {
		return ""
	}
	for _, n := range s {
		if n != nil && len(v.Parts()) > 1 && n.missing == "" && n.source.Entry != 0 && n.Size > 0 {
			if _, err := g.project.Check(n.source.Entry); err != nil {
				n.missing = err.Error()
			}
		}
	}
	return s.version(file).Missing
}

// withhold leaves the database at file as it is today.
func (g *Goal) withhold(file string) {
	if g.databases == nil {
		g.databases = map[string]*wantedDatabase{}
	}
	g.databases[file] = &wantedDatabase{withheld: true}
}

// databaseAt returns the database of which file is a part, or nil.
func (g *Goal) databaseAt(file string) *wantedDatabase {
	if len(g.databases) == 0 {
		return nil
	}
	database, _ := class.DatabaseOf(file)
	return g.databases[database]
}

// leavesOut reports whether file is not to be brought back, whatever g has there.
func (g *Goal) leavesOut(file string) bool {
	if database, _ := class.DatabaseOf(file); g.databases[database] != nil {
		return g.databases[database].withheld || file == database+class.SharedMemory
	}
	return g.gitLock(file)
}

// rewindDatabases settles the databases among candidates for the instant at, after which later were recorded.
func (g *Goal) rewindDatabases(candidates suspects, at time.Time, later []journal.Entry) error {
	next := ^uint64(0)
	for i := range slices.Backward(later) {
		if e := &later[i]; g.scope.Covers(e.Path) {
			candidates.add(e.Path, &e.Meta)
		}
		next = later[i].ID
	}
	databases, err := g.project.databases(candidates, 0, g.tree, newTree(g.tree.disk))
	for _, file := range slices.Sorted(maps.Keys(databases)) {
		d := databases[file]
		s, i := d.settledBefore(d.indexOf(next), at)
		g.putDatabase(file, s, d.entryFrom(i))
	}
	return err
}

// entryFrom returns the number of the first change to d's files from entries[i] on, or 0.
func (d *database) entryFrom(i int) uint64 {
	for ; i < len(d.entries); i++ {
		if e := &d.entries[i]; d.changes(e) && HasVersion(e) {
			return e.ID
		}
	}
	return 0
}

// undoDatabases takes each database that the chosen events changed back to before they did. Pages
// cannot be merged, so whatever others have changed in it since is later work.
func (u *undoer) undoDatabases(chosen map[uint64]bool, moves []journal.Entry) error {
	candidates := suspects{}
	for _, e := range u.undone {
		if e.Op != journal.Chmod {
			candidates.add(e.Path, &e.Meta)
			candidates.add(e.Home(), &e.Meta)
			if e.Op == journal.Rename {
				candidates.add(e.From, &e.Meta)
			}
		}
	}
	databases, err := u.project.databases(candidates, 0, newTree(u.tree.disk), u.past)
	for _, name := range slices.Sorted(maps.Keys(databases)) {
		d := databases[name]
		spells := d.spells(chosen)
		first := slices.IndexFunc(spells, func(s spell) bool { return s.chosen && d.changedIn(s) })
		if first < 0 {
			u.withhold(name)
			continue
		}
		start := &d.entries[spells[first].start]
		later, _ := slices.BinarySearchFunc(moves, start.ID, func(e journal.Entry, id uint64) int { return cmp.Compare(e.ID, id) })
		file := follow(u.tree, name, moves[later:])
		s, i := d.settledBefore(spells[first].start, start.Time)
		u.conflicts = slices.DeleteFunc(u.conflicts, func(c conflict) bool {
			database, _ := class.DatabaseOf(c.Path)
			return database == file && c.Why != changedUnseen
		})
		if d.othersChanged(spells, i) && !u.tree.disk.sameDatabase(s, stateIn(newTree(u.tree.disk), file)) {
			u.conflict(file, nil, "the database has been changed since")
		}
		u.putDatabase(file, s, d.entryFrom(i))
	}
	return err
}

// spell is entries[start:end] of a database, which either are all by chosen events, or all by others.
type spell struct {
	start, end int
	chosen     bool
}

func (d *database) spells(chosen map[uint64]bool) (spells []spell) {
	for start, end := 0, 0; start < len(d.entries); start = end {
		end = start + 1
		for end < len(d.entries) && d.oneCheckpoint(&d.entries[start], &d.entries[end]) {
			end++
		}
		byChosen := slices.ContainsFunc(d.entries[start:end], func(e journal.Entry) bool { return chosen[e.Event] })
		if last := len(spells) - 1; last >= 0 && spells[last].chosen == byChosen {
			spells[last].end = end
		} else {
			spells = append(spells, spell{start, end, byChosen})
		}
	}
	return spells
}

// othersChanged reports whether events that are not chosen have changed the database from entries[i] on.
func (d *database) othersChanged(spells []spell, i int) bool {
	return slices.ContainsFunc(spells, func(s spell) bool { return !s.chosen && s.end > i && d.changedIn(s) })
}

// changedSince reports whether the version of e would replace what other events have made of the
// database, whose files are now.
func (d *database) changedSince(e *journal.Entry, now state) bool {
	spells := d.spells(map[uint64]bool{e.Event: true})
	return now != state{} && d.othersChanged(spells, d.indexOf(e.ID)) && !d.disk.sameDatabase(d.versionOf(e.ID), now)
}

// changedIn reports whether the database may have had other content after s than before. To open and
// close it changes its files, but not that.
func (d *database) changedIn(s spell) bool {
	entries := d.entries[s.start:s.end]
	if slices.ContainsFunc(entries, func(e journal.Entry) bool { return !e.IsDir() && !d.isFile(e.Path) }) {
		return true // under another name
	}
	if !slices.ContainsFunc(entries, func(e journal.Entry) bool { return !e.IsDir() }) {
		return false
	}
	after, before := d.before(s.end), d.before(s.start)
	return d.unsettled(before, entries[0].Time) || !d.disk.sameDatabase(before, after)
}

// databaseRequests gathers the versions of databases' files that are to come back.
type databaseRequests struct {
	databases map[string]*database
	versions  map[*database][]Deletion // with the paths that they are to have today
}

func (g *Goal) newDatabaseRequests(versions []Deletion) (*databaseRequests, error) {
	candidates := suspects{}
	for i := range versions {
		candidates.add(versions[i].Path, &versions[i].Entry.Meta)
		candidates.add(versions[i].Entry.Home(), &versions[i].Entry.Meta)
		if n := g.tree.get(versions[i].Path); n != nil {
			candidates.add(versions[i].Path, &n.Meta)
		}
	}
	databases, err := g.project.databases(candidates, 0, newTree(g.tree.disk))
	return &databaseRequests{databases, map[*database][]Deletion{}}, err
}

// take reports whether version is of a database's file, and if so notes that it is wanted at file.
func (r *databaseRequests) take(version *Deletion, file string) bool {
	name, _ := class.DatabaseOf(version.Path)
	d := r.databases[name]
	if d == nil || version.Entry.IsDir() {
		return false
	}
	r.versions[d] = append(r.versions[d], Deletion{file, version.Entry})
	return true
}

// bringBackDatabases puts each requested database into g as it was at the instant of its version.
func (g *Goal) bringBackDatabases(requests *databaseRequests, replace bool) {
	for _, name := range slices.Sorted(maps.Keys(requests.databases)) {
		d := requests.databases[name]
		if len(requests.versions[d]) == 0 {
			continue
		}
		file, _ := class.DatabaseOf(requests.versions[d][0].Path)
		e := decisive(requests.versions[d], file)
		if e == nil {
			if g.databases[file] == nil {
				g.withhold(file)
			}
			continue
		}
		s, now := d.versionOf(e.ID), stateIn(g.tree, file)
		if s[0] == nil {
			g.problems = append(g.problems, Problem{Path: e.Home(), Why: "it comes back only with its database, of which no version of that time is kept"})
			continue
		}
		obstacle := -1
		if !replace {
			s, obstacle = g.besideTodays(s, now)
		}
		switch {
		case obstacle < 0:
			g.putDatabase(file, s, e.ID)
		case !d.takenIn(e) && !g.tree.disk.sameDatabase(s, now):
			why := "it now holds something else"
			if obstacle > 0 {
				why = "SQLite would apply the newer " + path.Base(class.DatabaseFiles(file)[obstacle]) + " to it"
			}
			problem := Problem{Path: file, Why: why, Entry: e.ID}
			if missing := s.version(file).Missing; missing != "" {
				problem = Problem{Path: file, Why: missing}
			}
			g.problems = append(g.problems, problem)
		}
	}
}

// decisive returns the one of versions that says of which instant the database at file is wanted:
// its own, unless a journal that belongs to that one was deleted earlier. It is nil if none says.
func decisive(versions []Deletion, file string) *journal.Entry {
	var own, earliest *journal.Entry
	if i := slices.IndexFunc(versions, func(v Deletion) bool { return v.Path == file }); i >= 0 {
		own = &versions[i].Entry
	}
	for i := range versions {
		e := &versions[i].Entry
		belongs := own == nil || e.Deletes() && e.Event != own.Event && !e.Time.Before(own.Mtime) && e.ID < own.ID
		if name := versions[i].Path; name != file && name != file+class.SharedMemory && belongs && (earliest == nil || e.ID < earliest.ID) {
			earliest = e
		}
	}
	return cmp.Or(earliest, own)
}

// besideTodays returns s as it can come back without replacing any of now, or the place of a file
// that is in the way. A log that has only grown since still belongs to the database.
func (g *Goal) besideTodays(s, now state) (_ state, obstacle int) {
	for i, n := range now {
		switch {
		case n == nil, i > 0 && n.Size == 0, g.tree.disk.same(s[i], n):
		case i > 0 && s[i] != nil && s[i].Size > 0 && s[i].missing == "" && s[i].source.Live == n.source.Live:
			s[i] = n
		default:
			return s, i
		}
	}
	return s, -1
}

// takenIn reports whether e removed a journal that had no more to give to its database.
func (d *database) takenIn(e *journal.Entry) bool {
	_, isJournal := class.DatabaseOf(e.Home())
	first := slices.IndexFunc(d.entries, func(other journal.Entry) bool { return other.Event == e.Event && other.Path == d.path })
	return isJournal && (e.Size == 0 || first >= 0 && d.entries[first].Op == journal.Write)
}
