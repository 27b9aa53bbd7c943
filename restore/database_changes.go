package restore

import (
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore/sqlite"
)

// DatabaseChange is what one event did to a database before another changed it.
type DatabaseChange struct {
	Entries []journal.Entry
	// Before and After are the database with its journals, or nil where it was absent or is unknown.
	Before, After *Version
}

// DatabaseChanges returns, by path and oldest first, the changes to the SQLite databases that entries
// wrote to or replaced, from the first of entries until today. Changes that follow each other share a Version.
func (p *Project) DatabaseChanges(entries []*journal.Entry) (map[string][]DatabaseChange, error) {
	today, journalled, alone := newTree(newDisk(p)), suspects{}, map[string]bool{}
	for _, e := range entries {
		if gone := e.Deletes() && today.get(ThingAt(e.Path)) == nil; gone || e.Op == journal.Chmod {
			continue
		}
		journalled.add(e.Path, &e.Meta)
		if _, asked := alone[e.Path]; !asked && e.Has(journal.Kept) && mayBeDatabase(&e.Meta) {
			alone[e.Path] = sqlite.HasHeader(sourceAt{p.Store, versionOf(e).source})
		}
	}
	if len(journalled) == 0 {
		return nil, nil
	}
	databases, err := p.databases(journalled, entries[0].ID, today)
	if err != nil {
		return nil, err
	}
	changes := map[string][]DatabaseChange{}
	for path := range journalled {
		d := databases[path]
		if d == nil && alone[path] {
			d = &database{path: path, disk: today.disk}
			if err := d.load(entries[0].ID); err != nil {
				return nil, err
			}
		}
		if d != nil {
			changes[path] = d.allChanges()
		}
	}
	return changes, nil
}

func (d *database) allChanges() (changes []DatabaseChange) {
	known := func(s state) *Version {
		if v := s.version(d.path); v != nil && v.IsRegular() && v.Missing == "" && !s.torn() {
			return v
		}
		return nil
	}
	after := known(d.before(len(d.entries)))
	for end, start := len(d.entries), 0; end > 0; end = start {
		last := &d.entries[end-1]
		for start = end - 1; start > 0 && (d.entries[start-1].Event == last.Event || d.oneCheckpoint(&d.entries[start-1], last)); {
			start--
		}
		s := d.before(start)
		settled := !d.unsettled(s, d.entries[start].Time)
		if !settled {
			s, _ = d.settledBefore(start, d.entries[start].Time)
		}
		before := known(s)
		own := slices.DeleteFunc(slices.Clone(d.entries[start:end]), func(e journal.Entry) bool { return !d.changes(&e) })
		if len(own) > 0 {
			changes = append(changes, DatabaseChange{own, before, after})
		}
		// Where the end of a change is not known, the next state that is stands in for it.
		if settled && (before != nil || s[0] == nil) {
			after = before
		}
	}
	slices.Reverse(changes)
	return changes
}
