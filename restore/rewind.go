package restore

import (
	"fmt"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Goal is a tree that a request asks for. Plan it, export it, or compare it with today's.
type Goal struct {
	project *Project
	tree    *tree
	scope   journal.Scope
	exact   bool // what it lacks is to be removed

	conflicts []conflict
	merged    map[*node][]byte // the content of the files that Merge has made
	problems  []Problem
	undone    []*journal.Entry // that Undo has taken back, oldest first
	goingOn   []string         // the logs in which it leaves their lines, since later ones follow

	databases map[string]*wantedDatabase // by path

	repositories map[string]*repository // by git folder
	surplus      []string               // ref files to remove, even if it is not exact

	classTree *class.Tree
	recovers  journal.Recovered
	plan      *Plan // planning uses up the model of the disk, so it is done once

	// Gaps are the unwatched stretches since the earliest version or instant that it goes back to.
	Gaps []journal.Gap
	// AsOf are the checkpoints, oldest first, that stand in for later moments which were asked for.
	AsOf []AsOf
	// LeftOut are the generated folders and files that it lacks, or has only in part, since checkpoints left them out.
	LeftOut []string
}

// noteGaps notes when the project was not watched since the earliest of entries.
func (g *Goal) noteGaps(entries []journal.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	earliest := slices.MinFunc(entries, func(a, b journal.Entry) int { return a.Time.Compare(b.Time) })
	overview, err := g.project.Overview(earliest.Time)
	if len(overview.Gaps) > len(g.Gaps) {
		g.Gaps = overview.Gaps
	}
	return err
}

// At returns the goal of scope as it was at the instant at. With exact, newer files are not in it.
func (p *Project) At(at time.Time, scope journal.Scope, exact bool) (*Goal, error) {
	overview, err := p.Overview(at)
	if err != nil {
		return nil, err
	}
	entries, err := p.Entries(journal.Query{Since: at.Add(time.Nanosecond), Limit: 1})
	if err == nil && len(entries) > 0 { // by number from here on, in case the clock has been set back
		entries, err = p.Entries(journal.Query{First: entries[0].ID})
	}
	if err != nil {
		return nil, err
	}
	g := &Goal{project: p, tree: newTree(newDisk(p)), scope: scope, exact: exact, Gaps: overview.Gaps}
	if at.Before(overview.Horizon) {
		g.problems = []Problem{{Why: "changes up to " + overview.Horizon.Local().Format(time.DateTime) +
			" have been pruned from the log, or lost, so some files may not be as they were"}}
	}
	h, err := p.newHistory(entries, g.tree)
	if err != nil {
		return nil, err
	}
	g.placeOrphans(entries, h.events)
	reachesOut, untimed := map[uint64]bool{}, map[uint64]bool{}
	for i := range slices.Backward(entries) {
		e := &entries[i]
		h.reverse(g.tree, e, e.Path, e.From)
		if e.LeftOut() && scope.Covers(e.Home()) {
			g.noteLeftOut(e.Home())
		}
		if !scope.Covers(e.Home()) && (!e.Routine() || h.events[e.Event].Recovery) {
			reachesOut[e.Event] = true
		}
		if event := h.events[e.Event]; event.AsOf.Time.Before(at) && scope.Covers(e.Path) {
			g.noteAsOf(event)
		}
		if event := h.events[e.Event]; event.Checkpoint && event.Time.Before(at) && scope.Covers(e.Path) && !e.Routine() && !untimed[e.Event] {
			untimed[e.Event] = true
			g.problems = append(g.problems, Problem{Why: fmt.Sprintf(
				"event %d was made beneath the mount, at a time that is not known, so this may take back too much", e.Event)})
		}
	}
	for id, event := range h.events {
		if !reachesOut[id] && event.Time.After(at) && !event.Routine() {
			g.recovers.Undone = append(g.recovers.Undone, id)
		}
	}
	candidates := suspects{}
	g.tree.walk(scope, func(path string, n *node) bool {
		candidates.add(path, &n.Meta)
		if err == nil && n.IsRegular() && (n.throttled || n.missing == "" && n.Mtime.After(at) && !n.Mtime.After(h.now)) {
			err = p.explain(path, n, at)
		}
		// These are large, and of no concern unless an entry touched them.
		return n.children != nil || n.origin == nil || !class.Generated(path) && !g.keepsObjects(path)
	})
	if err != nil {
		return nil, err
	}
	return g, g.rewindDatabases(candidates, at, entries)
}

// explain settles a file whose content is newer than the instant at: either a program was in
// the middle of writing it, or it was changed unseen.
func (p *Project) explain(path string, n *node, at time.Time) error {
	entries, err := p.Entries(journal.Query{Scope: journal.Scope{Paths: []string{path}}, Until: at})
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return e.Path != path })
	if err != nil || len(entries) == 0 {
		n.doubt = changedUnseen
		return err
	}
	last := entries[len(entries)-1]
	event, err := p.Event(last.Event)
	if err != nil {
		return err
	}
	if !n.throttled && !event.End.After(at) {
		// Its program may have given it an mtime that lay ahead.
		if last.Op != journal.Chmod && !last.Mtime.Equal(n.Mtime) {
			n.doubt = changedUnseen
		}
		return nil
	}
	skipped := n.throttled
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Op == journal.Chmod, e.Has(journal.Throttled), e.Has(journal.Append) && n.throttled:
			skipped = skipped || e.Has(journal.Throttled)
			continue
		case e.Has(journal.Append) && n.Size >= e.Size:
			n.Size, n.source.Size, n.Mtime, n.asOf = e.Size, e.Size, e.Mtime, e.Time
		case e.Op == journal.Write || e.Op == journal.Truncate:
			origin := n.origin
			*n = *versionOf(&e)
			n.origin, n.asOf = origin, e.Time
			// Writes in place without a pause share one version, however many states they pass through.
			skipped = skipped || e.Op == journal.Write && at.Sub(e.Time) > time.Second
		case !n.throttled:
			n.asOf = n.Mtime // it was new, and has no earlier version
		}
		break
	}
	if skipped && !n.asOf.IsZero() {
		n.doubt = "its version of that instant was not kept, because it was written too often: this one is of " + n.asOf.Local().Format(time.DateTime)
	}
	return nil
}
