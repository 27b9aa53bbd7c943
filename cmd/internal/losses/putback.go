package losses

import (
	"path"
	"strings"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// PutBack returns the versions that mend a's open losses: the earliest of each path, with the
// folders, journals and parts of a ref that went with it. left are the open losses that those do not mend.
func (a *Account) PutBack() (versions []restore.Deletion, left []*Version) {
	chosen := map[string]*Version{}
	along := map[change]bool{}
	for _, v := range a.Versions {
		switch {
		case !v.Open() || v.IsDir():
			continue
		case chosen[v.Home()] != nil || v.sharesRefs():
			left = append(left, v)
			continue
		}
		chosen[v.Home()] = v
		for folder := path.Dir(v.Home()); folder != "." && !along[change{v.Event, folder}]; folder = path.Dir(folder) {
			along[change{v.Event, folder}] = true
		}
		if v.By.Checkpoint { // it copied them at one instant, and a database's latest rows are only there
			along[change{v.Event, v.Home() + "-wal"}], along[change{v.Event, v.Home() + "-journal"}] = true, true
		}
		if place := a.reading.tree.Git(v.Home()); v.facts.dropsCommits {
			ref := strings.TrimPrefix(place.Name, "logs/")
			along[change{v.Event, path.Join(place.Dir, ref)}], along[change{v.Event, path.Join(place.Dir, "logs", ref)}] = true, true
		}
	}
	// Outermost first, since a folder that comes back brings the empty ones in it.
	all := a.reading.versions
	for i := len(all) - 1; i >= 0; i-- {
		v := all[i]
		above := chosen[path.Dir(v.Home())]
		inFolder := v.IsDir() && above != nil && above.Event == v.Event && !v.facts.generated && a.reading.selects(v.Entry)
		if chosen[v.Home()] == nil && v.Restorable() && !v.Has(journal.Fresh) && (inFolder || along[change{v.Event, v.Home()}]) {
			chosen[v.Home()] = v
		}
	}
	for _, v := range all {
		database, isJournal := class.DatabaseOf(v.Home())
		switch {
		case chosen[v.Home()] != v:
		case isJournal && chosen[database] != nil && chosen[database].Event != v.Event: // it would ruin that version
			left = append(left, v)
		default:
			versions = append(versions, restore.Deletion{Path: v.Home(), Entry: *v.Entry})
		}
	}
	return versions, left
}

// Leftovers sorts out what PutBack leaves: the later versions of a path, and the losses that it
// cannot mend, because they were not kept or need a command of git's.
func (a *Account) Leftovers(left []*Version) (superseded []*Version, unmended []Loss) {
	beyond := Account{Versions: filter(a.Versions, func(v *Version) bool { return v.NotKept() || v.sharesRefs() })}
	return filter(left, func(v *Version) bool { return !v.sharesRefs() }), beyond.Losses()
}
