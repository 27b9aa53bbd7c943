package restore

import (
	"slices"

	"github.com/keepfs/keepfs/journal"
)

// noteLeftOut notes something generated that g cannot bring back whole, unless the project has it again.
func (g *Goal) noteLeftOut(path string) {
	known := slices.ContainsFunc(g.LeftOut, func(above string) bool { return journal.Under(path, above) })
	if !known && !g.project.Has(journal.Scope{Paths: []string{path}}) {
		g.LeftOut = append(g.LeftOut, path)
	}
}

// missLeftOut is noteLeftOut for one of the deletions that were asked for. If nothing else was, the
// request has failed.
func (g *Goal) missLeftOut(path string, deletions []Deletion) {
	if slices.ContainsFunc(deletions, func(d Deletion) bool { return !d.Entry.LeftOut() }) {
		g.noteLeftOut(path)
	} else {
		g.problems = append(g.problems, Problem{Path: path, Why: "it is generated, and checkpoints left it out"})
	}
}
