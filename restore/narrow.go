package restore

import (
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Narrow makes a goal from Undo or Versions leave alone all that is outside scope. A file counts under
// each name that the undone events gave it, and a database with its journals. Call it before Merge and Plan.
func (g *Goal) Narrow(scope journal.Scope) {
	if scope.Whole() {
		return
	}
	for _, e := range g.undone {
		scope = acrossRename(scope, e)
	}
	for _, e := range slices.Backward(g.undone) {
		scope = acrossRename(scope, e)
	}
	for path := range g.databases {
		if coversDatabase(scope, path) {
			scope = scopeWithDatabase(scope, path)
		}
	}
	g.scope = scope
	outside := func(path string) bool { return path != "" && !scope.Covers(path) }
	g.problems = slices.DeleteFunc(g.problems, func(p Problem) bool { return outside(p.Path) })
	g.conflicts = slices.DeleteFunc(g.conflicts, func(c conflict) bool {
		return outside(c.Path) && (c.certain || !leadsInto(scope, c.Path))
	})
	// Only an event that is taken back in full counts as undone.
	inFull := map[uint64]bool{}
	for _, e := range g.undone {
		inFull[e.Event] = true
	}
	for _, e := range g.undone {
		if database, _ := class.DatabaseOf(e.Path); outside(e.Path) && outside(database) {
			delete(inFull, e.Event)
		}
	}
	g.recovers.Undeleted = nil
	g.recovers.Undone = slices.DeleteFunc(g.recovers.Undone, func(id uint64) bool { return !inFull[id] })
}

// acrossRename adds to scope the other names of what it covers at either end of e, if that is a rename.
func acrossRename(scope journal.Scope, e *journal.Entry) journal.Scope {
	if e.Op != journal.Rename {
		return scope
	}
	for _, ends := range [][2]string{{e.Path, e.From}, {e.From, e.Path}} {
		if scope.Covers(ends[0]) {
			scope = scopeWith(scope, ends[1])
		} else if e.IsDir() {
			for _, path := range scope.Paths {
				if journal.Under(path, ends[0]) {
					scope = scopeWith(scope, ends[1]+path[len(ends[0]):])
				}
			}
		}
	}
	return scope
}
