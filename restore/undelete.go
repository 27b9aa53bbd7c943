package restore

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Deletion is a deleted file, and the path to bring it back to.
type Deletion struct {
	Path  string
	Entry journal.Entry
}

// deletionsIn picks from one event's entries, oldest first, what it deleted in scope: each file
// where and as it was before the event. Transient files count only with transient.
func deletionsIn(entries []journal.Entry, scope journal.Scope, transient bool) []Deletion {
	deletions, seen := make([]Deletion, 0, len(entries)), make(map[string]bool, len(entries))
	add := func(path string, e *journal.Entry) {
		if e != nil && !seen[path] && scope.Covers(path) && new(class.Tree).Git(path).Part != class.Lock {
			seen[path] = true
			deletions = append(deletions, Deletion{path, *e})
		}
	}
	overwritten := map[string]*journal.Entry{} // shred, say, ruins a file before it deletes it
	for i := range entries {
		e := &entries[i]
		path := e.Home()
		switch {
		case e.Deletes() && (transient || !e.DropsBackup()):
			add(path, overwritten[path])
			add(e.Path, overwritten[e.Path])
			if !scope.Covers(path) || seen[path] && overwritten[path] == nil {
				path = e.Path
			}
			if transient || !e.Has(journal.Fresh) {
				add(path, e)
			}
		case e.Has(journal.Kept) && !e.Has(journal.Fresh) && overwritten[path] == nil && !e.Deletes():
			overwritten[path] = e
		}
	}
	return deletions
}

// Undelete returns the goal of today's tree with those of deletions that are still missing.
// A path that holds something else stays as it is, and is a problem.
func (p *Project) Undelete(deletions []Deletion) (*Goal, error) {
	g := &Goal{project: p, tree: newTree(newDisk(p))}
	return g, g.bringBack(deletions, false)
}

// Versions returns the goal of today's tree with each of versions at its path, in place of
// whatever is there.
func (p *Project) Versions(versions []Deletion) (*Goal, error) {
	g := &Goal{project: p, tree: newTree(newDisk(p))}
	return g, g.bringBack(versions, true)
}

// Alone returns the goal of a tree that has nothing but versions, for exporting.
func (p *Project) Alone(versions []Deletion) (*Goal, error) {
	g := &Goal{project: p, tree: newTree(newDisk(p))}
	g.tree.root.origin = nil
	return g, g.bringBack(versions, true)
}

// Add brings missing files back as well, as Undelete does.
func (g *Goal) Add(deletions []Deletion) error { return g.bringBack(deletions, false) }

func (g *Goal) bringBack(deletions []Deletion, replace bool) error {
	t := g.tree
	// Parents first, so that a folder that has come back is no obstacle.
	sorted := make([]*Deletion, len(deletions))
	for i := range deletions {
		sorted[i] = &deletions[i]
	}
	slices.SortStableFunc(sorted, func(a, b *Deletion) int { return len(a.Path) - len(b.Path) })
	moves, err := g.movesSince(deletions)
	if err != nil {
		return err
	}
	requests, err := g.newDatabaseRequests(deletions)
	if err != nil {
		return err
	}
	for _, deletion := range sorted {
		e, file := &deletion.Entry, deletion.Path
		if e.LeftOut() {
			g.missLeftOut(file, deletions)
			continue
		}
		file = placeOf(t, deletion, moves)
		e, err := g.project.stillKept(e)
		if err != nil {
			return err
		}
		version, now := versionOf(e), t.get(file)
		if t.root.origin != nil {
			g.noteVersion(e, replace)
		}
		switch obstacle := t.obstacle(file); {
		case g.gitLock(file):
			g.problems = append(g.problems, Problem{Path: file, Why: "git's locks are never brought back"})
		case obstacle != "":
			if !slices.ContainsFunc(g.problems, func(p Problem) bool { return p.Path == obstacle }) {
				g.problems = append(g.problems, Problem{Path: obstacle, Why: "it is no longer a folder, so what was in it stays in the archive"})
			}
		case requests.take(deletion, file):
		case now == nil:
			t.put(file, version)
		case now.IsDir() && version.IsDir():
			if now.implied {
				now.Meta, now.implied = version.Meta, false
			}
		case replace:
			t.put(file, version)
		case now.origin == nil || t.disk.same(now, version):
		default:
			problem := Problem{Path: file, Why: "it now holds something else", Entry: e.ID}
			if version.missing != "" {
				problem = Problem{Path: file, Why: version.missing}
			}
			g.problems = append(g.problems, problem)
		}
	}
	g.bringBackDatabases(requests, replace)
	if t.root.origin != nil && len(deletions) > 0 {
		earliest := slices.MinFunc(sorted, func(a, b *Deletion) int { return a.Entry.Time.Compare(b.Entry.Time) })
		if err := errors.Join(g.noteGaps([]journal.Entry{earliest.Entry}), g.noteRecovered(deletions)); err != nil {
			return err
		}
	}
	return errors.Join(g.dateVersions(deletions), g.recallFolders(t.root, ""))
}

// movesSince returns what has been done to folders since the first of deletions, if one's folder is not in g.
func (g *Goal) movesSince(deletions []Deletion) ([]journal.Entry, error) {
	homeless := func(d Deletion) bool { return g.tree.get(parentOf(d.Path)) == nil }
	if g.tree.root.origin == nil || !slices.ContainsFunc(deletions, homeless) {
		return nil, nil
	}
	first := slices.MinFunc(deletions, func(a, b Deletion) int { return cmp.Compare(a.Entry.ID, b.Entry.ID) })
	return g.project.Entries(journal.Query{First: first.Entry.ID, Folders: true})
}

// placeOf returns where in t a deletion comes back: in its folder, wherever moves have taken that.
func placeOf(t *tree, d *Deletion, moves []journal.Entry) string {
	later := sort.Search(len(moves), func(i int) bool { return moves[i].ID >= d.Entry.ID })
	return follow(t, d.Path, moves[later:])
}

// noteRecovered notes the events all of whose losses are among deletions.
func (g *Goal) noteRecovered(deletions []Deletion) error {
	covered := map[uint64]int{}
	var samples []journal.Entry // one of each event
	for i := range deletions {
		if e := &deletions[i].Entry; !e.Routine() {
			if covered[e.Event]++; covered[e.Event] == 1 {
				samples = append(samples, *e)
			}
		}
	}
	events, err := g.project.EventsOf(samples)
	for id, n := range covered {
		lost := events[id].Tally.Real
		switch {
		case n < lost.Deleted+lost.Folders+lost.Overwritten:
		case lost.Overwritten > 0 && lost.Renamed+lost.Chmodded == 0 && len(g.problems) == 0:
			g.recovers.Undone = append(g.recovers.Undone, id)
		case lost.Overwritten == 0:
			g.recovers.Undeleted = append(g.recovers.Undeleted, id)
		}
	}
	return err
}

// stillKept returns e or, if its file went back into the project and has been kept again
// unchanged, that later entry.
func (p *Project) stillKept(e *journal.Entry) (*journal.Entry, error) {
	if !e.Has(journal.Moved) {
		return e, nil
	}
	later, err := p.Entries(journal.Query{Scope: journal.Scope{Paths: []string{e.Home()}}, First: e.ID})
	for i := range later {
		if later[i].Has(journal.Kept) && later[i].Identity() == e.Identity() {
			return &later[i], err
		}
	}
	return e, err
}

// recallFolders gives implied folders the mode and mtime with which they were deleted.
func (g *Goal) recallFolders(dir *node, dirPath string) error {
	for name, n := range dir.children {
		if n == nil || !n.IsDir() {
			continue
		}
		folder := join(dirPath, name)
		if n.implied {
			entries, err := g.project.Entries(journal.Query{Scope: journal.Scope{Paths: []string{folder}}, Folders: true})
			if err != nil {
				return err
			}
			for _, e := range entries {
				if e.Path == folder && e.Op == journal.Rmdir {
					n.Meta = e.Meta
				}
			}
		}
		if err := g.recallFolders(n, folder); err != nil {
			return err
		}
	}
	return nil
}

// UndeleteEvent returns the goal of Undelete for what event deleted in scope, or ErrNothing.
func (p *Project) UndeleteEvent(event *journal.Event, scope journal.Scope) (*Goal, error) {
	entries, err := p.Entries(journal.Query{Event: event.ID, Scope: scope})
	if err != nil {
		return nil, err
	}
	deletions := deletionsIn(entries, scope, false)
	if len(deletions) == 0 && event.Routine() {
		deletions = deletionsIn(entries, scope, true)
	}
	if len(deletions) == 0 {
		return nil, ErrNothing
	}
	g, err := p.Undelete(deletions)
	if scope.Whole() {
		g.recovers.Undeleted, g.problems = []uint64{event.ID}, append(g.problems, dropped(event)...)
	}
	return g, err
}

// Newest returns the newest kept version of each file that scope names itself, from between
// since and until, and the rest of the scope: its folders.
func (p *Project) Newest(scope journal.Scope, since, until time.Time) ([]Deletion, journal.Scope, error) {
	entries, err := p.Entries(journal.Query{Scope: scope, Since: since, Until: until})
	newest := map[string]*journal.Entry{}
	var folders journal.Scope
	for i := range entries {
		e := &entries[i]
		for _, path := range []string{e.Path, e.Home()} {
			if !e.Restorable() || !scope.Covers(path) {
				continue
			}
			named := scope.Named(path)
			if named != path || e.IsDir() {
				delete(newest, named)
				if !slices.Contains(folders.Paths, named) {
					folders.Paths = append(folders.Paths, named)
				}
			} else if old := newest[path]; old == nil || old.Has(journal.Fresh) || !e.Has(journal.Fresh) && (e.Size > 0 || e.Event != old.Event) {
				newest[path] = e
			}
		}
	}
	if err == nil {
		err = p.newestDatabases(newest, scope, since, until)
	}
	var versions []Deletion
	for path, e := range newest {
		versions = append(versions, Deletion{path, *e})
	}
	folders.Paths = slices.DeleteFunc(folders.Paths, func(path string) bool { return newest[path] != nil })
	return versions, folders, err
}
