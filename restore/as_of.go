package restore

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// AsOf is a checkpoint that versions are of. Their files may have changed after it.
type AsOf struct {
	journal.Moment           // zero if an earlier release took it
	Next           time.Time // when the files were found changed or gone
}

// AsOfEvent returns the checkpoint that the versions of event are of, unless they were kept as they went.
func AsOfEvent(event *journal.Event) (AsOf, bool) {
	return AsOf{event.AsOf, event.End}, event.Checkpoint
}

// noteAsOf notes that g has versions of event.
func (g *Goal) noteAsOf(event *journal.Event) {
	asOf, ok := AsOfEvent(event)
	i, known := slices.BinarySearchFunc(g.AsOf, asOf, func(a, b AsOf) int { return a.Next.Compare(b.Next) })
	if ok && !known {
		g.AsOf = slices.Insert(g.AsOf, i, asOf)
	}
}

// dateVersions notes the checkpoints that the files of deletions are of.
func (g *Goal) dateVersions(deletions []Deletion) error {
	var files []journal.Entry // one of each event
	for i := range deletions {
		e := &deletions[i].Entry
		if e.IsRegular() && e.Restorable() && (len(files) == 0 || files[len(files)-1].Event != e.Event) {
			files = append(files, *e)
		}
	}
	events, err := g.project.EventsOf(files)
	for _, event := range events {
		g.noteAsOf(event)
	}
	return err
}

// placeOrphans deals with the versions among entries that have no place in their order, and so
// could not be taken back. One whose path is known casts doubt on that path alone, and none if an
// earlier checkpoint has the file as it was.
func (g *Goal) placeOrphans(entries []journal.Entry, events map[uint64]*journal.Event) {
	nameless := false
	for i := range entries {
		orphan := &entries[i]
		switch {
		case !orphan.Has(journal.Orphan):
		case journal.Under(orphan.Path, journal.OrphanFolder):
			nameless = true
		case g.scope.Covers(orphan.Path) && !slices.ContainsFunc(entries[:i], func(e journal.Entry) bool {
			return e.Path == orphan.Path && events[e.Event].Checkpoint && e.Destroys() && !e.Has(journal.Orphan)
		}):
			g.problems = append(g.problems, Problem{Path: orphan.Path, Why: changedUnseen, Entry: orphan.ID})
		}
	}
	if nameless {
		g.problems = append(g.problems, Problem{Why: "some files were kept whose record has been lost: 'keepfs verify' lists them"})
	}
}
