package restore

import (
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// ThingAt returns the path of the database whose journal file is, or else file. Those go back together.
func ThingAt(file string) string {
	database, _ := class.DatabaseOf(file)
	return database
}

// ChangedSince returns the things, by ThingAt, where versions would replace something else than what
// their own events left there. Where nothing is in the way, nothing is replaced.
func (p *Project) ChangedSince(versions []Deletion) (map[string]bool, error) {
	d := newDisk(p)
	today, past := newTree(d), newTree(d)
	changed := map[string]bool{}
	waiting := map[string]uint64{} // for the last entry that this event has there
	places := map[string]string{}  // where each of those would come back
	first, g := ^uint64(0), &Goal{project: p, tree: today}
	requests, err := g.newDatabaseRequests(versions)
	if err != nil {
		return nil, err
	}
	moves, err := g.movesSince(versions)
	if err != nil {
		return nil, err
	}
	for i := range versions {
		v := &versions[i]
		place := placeOf(today, v, moves)
		switch now := today.get(place); {
		case requests.take(v, place):
		case now == nil || d.same(now, versionOf(&v.Entry)):
		case now.IsDir() && len(today.names(now)) > 0:
			changed[ThingAt(v.Path)] = true
		default:
			waiting[v.Path], places[v.Path], first = v.Entry.Event, place, min(first, v.Entry.ID)
		}
	}
	for database, versions := range requests.versions {
		place := ThingAt(versions[0].Path)
		if e := decisive(versions, place); e != nil && database.changedSince(e, stateIn(today, place)) {
			changed[database.path] = true
		}
	}
	if len(waiting) == 0 {
		return changed, d.err
	}
	entries, err := p.Entries(journal.Query{First: first})
	if err != nil {
		return nil, err
	}
	h, err := p.newHistory(entries, past)
	if err != nil {
		return nil, err
	}
	compare := func(thing string, e *journal.Entry) {
		if waiting[thing] != e.Event {
			return
		}
		delete(waiting, thing)
		if then, now := past.get(thing), today.get(places[thing]); now != nil && (!d.same(now, then) || h.changedAfter(then, e)) {
			changed[ThingAt(thing)] = true
		}
	}
	for i := range slices.Backward(entries) {
		e := &entries[i]
		compare(e.Path, e)
		compare(e.From, e)
		if e.Op == journal.Rename && e.IsDir() {
			for thing := range waiting {
				if journal.Under(thing, e.Path) {
					compare(thing, e)
				}
			}
		}
		h.reverse(past, e, e.Path, e.From)
	}
	return changed, d.err
}
