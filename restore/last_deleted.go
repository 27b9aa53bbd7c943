package restore

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// LastDeleted returns, newest first, the events that deleted something in scope between since
// and until, routine or not, each with the paths that no newer one deleted too.
func (p *Project) LastDeleted(scope journal.Scope, since, until time.Time) ([]journal.Event, [][]Deletion, error) {
	entries, err := p.Entries(journal.Query{Scope: scope, Since: since, Until: until})
	if err != nil {
		return nil, nil, err
	}
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return !e.Destroys() })
	byID, err := p.EventsOf(entries)
	// An editor's swap file, or what a recovery cleared away, is meant only if there is nothing else.
	notable := func(e journal.Entry) bool {
		return e.Deletes() && !e.Has(journal.Fresh|journal.Housekeeping) && !e.DropsBackup() && !byID[e.Event].Recovery
	}
	anyNotable := slices.ContainsFunc(entries, notable)
	byEvent := map[uint64][]journal.Entry{}
	var order []uint64
	for _, e := range slices.Backward(entries) {
		if !slices.Contains(order[max(len(order)-1, 0):], e.Event) && (!anyNotable && e.Deletes() || notable(e)) {
			order = append(order, e.Event)
		}
		byEvent[e.Event] = append(byEvent[e.Event], e)
	}
	var events []journal.Event
	var deletions [][]Deletion
	claimed := map[string]bool{}
	for _, id := range order {
		own := byEvent[id]
		delete(byEvent, id)
		slices.Reverse(own)
		found := slices.DeleteFunc(deletionsIn(own, scope, !anyNotable), func(d Deletion) bool {
			return claimed[d.Path] && !d.Entry.IsDir()
		})
		for _, d := range found {
			claimed[d.Path] = true
		}
		if len(found) > 0 {
			events, deletions = append(events, *byID[id]), append(deletions, found)
		}
	}
	if len(events) == 0 && err == nil {
		err = ErrNothing
	}
	return events, deletions, err
}

// FirstMissing returns which of the events from LastDeleted is meant: the first whose deletions
// are not all back, or else the first.
func (p *Project) FirstMissing(events []journal.Event, deletions [][]Deletion) (int, error) {
	for i, event := range events {
		goal, err := p.Undelete(deletions[i])
		if err != nil {
			return 0, err
		}
		// Files that were brought back once and edited since are no reason to stop at an event.
		if goal.addsFiles() || len(goal.problems) > 0 && !p.holds(event.UndeletedBy) && !p.holds(event.UndoneBy) {
			return i, nil
		}
	}
	return 0, nil
}

// holds reports whether recovery is the number of one that has not been undone in turn.
func (p *Project) holds(recovery uint64) bool {
	if recovery == 0 {
		return false
	}
	event, err := p.Event(recovery)
	return err != nil || event.UndoneBy <= recovery || !p.holds(event.UndoneBy)
}

// addsFiles reports whether g has a file that today's tree lacks.
func (g *Goal) addsFiles() bool {
	var adds func(dir *node) bool
	adds = func(dir *node) bool {
		for _, n := range dir.children {
			if n != nil && (n.origin == nil || adds(n)) {
				return true
			}
		}
		return false
	}
	return adds(g.tree.root)
}
